"""Keys, mouse and gamepads as a world sees them, and recordings of them."""
