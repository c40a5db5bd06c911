"""Sky Ruins, the demo game. It uses only the engine's public names."""

from engine.game.wiring import build, main

__all__ = ["build", "main"]
