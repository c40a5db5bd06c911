"""Keys, mouse and gamepads as a world sees them, and recordings of them."""

from engine.input.gamepad import Gamepad as Gamepad
from engine.input.recording import Recording
from engine.input.state import Input

__all__ = ["Input", "Recording"]
