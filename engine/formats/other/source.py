"""A file as assimp is to see it, with what we know of it that assimp does not tell."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Source:
    """Made in the worker for one file, before assimp reads its `content`."""

    content: bytes
    smoothed: bool = True  # False if assimp smooths every edge for want of smoothing groups.
    animated: bool = False
    name: Callable[[str], str] = str  # Undoes whatever was done to its names.
    warnings: list[str] = field(default_factory=list)
