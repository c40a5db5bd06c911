"""The editor, and the inspector of a running game. Opening either needs the `editor` extra."""

from engine.editor.opening import edit, inspect_game

__all__ = ["edit", "inspect_game"]
