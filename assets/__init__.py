"""Models, textures and sounds, and the scripts that make them."""
