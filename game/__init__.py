"""The demo game."""
