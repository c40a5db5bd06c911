"""Hooks that say where a module is."""
