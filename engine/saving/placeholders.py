"""What stands in for an asset whose file is missing, so that the rest of a scene still opens."""

import weakref
from pathlib import Path
from typing import Any

import numpy as np

from engine.model import Clip, Material, Mesh
from engine.model.pixels import Pixels

# A save writes only the reference of these, never their content.
PLACEHOLDERS: weakref.WeakSet[Any] = weakref.WeakSet()

# By a component's id, while it lives: the fields that it goes without, and their files.
MISSING_FILES: dict[int, dict[str, Path]] = {}

CHECKS = np.array([[(255, 0, 255), (0, 0, 0)], [(0, 0, 0), (255, 0, 255)]], np.uint8)


def placeholder(group: str, name: str = "") -> Any:
    """For one of a model's "meshes", "materials", "images" or "clips"."""
    made: Any
    if group == "meshes":
        made = Mesh.cube()
    elif group == "materials":
        made = Material("magenta", name=name)
    elif group == "images":
        made = Pixels(CHECKS)
    elif group == "clips":
        made = Clip(name, ())
    else:
        raise ValueError(f"a model has no {group!r:.40}")
    PLACEHOLDERS.add(made)
    return made
