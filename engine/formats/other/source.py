"""A file as assimp is to see it, with what we know of it that assimp does not tell."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Source:
    content: bytes
    metres: float = 1.0  # In one of its units, where assimp does not convert them.
    z_up: bool = False
    linear_colors: bool = False
    flat: bool = True  # For meshes with no normals.
    use_normals: bool = True
    use_material: bool = True  # False where assimp makes one up.
    animated: bool = False
    name: Callable[[str], str] = str  # Undoes whatever was done to its names.
    labels: dict[str, str] = field(default_factory=dict)  # For nodes that assimp names by id.
    embedded: Callable[[str], bytes | None] = lambda reference: None
    warnings: list[str] = field(default_factory=list)
