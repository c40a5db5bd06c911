"""pyglet's GL bindings, imported once the back end has been chosen."""

import importlib
from typing import Any

from engine.gpu.backend import configure_pyglet

configure_pyglet()

# Untyped: pyglet annotates none of these functions' arguments.
gl: Any = importlib.import_module("pyglet.gl")
