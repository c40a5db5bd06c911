"""GLSL sources, read by `engine.render`."""
