"""What the mouse, the keyboard and gamepads do to controls."""
