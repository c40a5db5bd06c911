"""Sounds, and the components and events that play them."""
