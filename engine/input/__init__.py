"""Keys, mouse and gamepads as a world sees them, and recordings of them."""

from engine.input.gamepad import Gamepad
from engine.input.recording import Recording
from engine.input.state import Input

__all__ = ["Gamepad", "Input", "Recording"]
