"""From laid-out elements to textured quads."""
