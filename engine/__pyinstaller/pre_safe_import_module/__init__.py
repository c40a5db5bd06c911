"""Hooks that run just before a module is analysed."""
