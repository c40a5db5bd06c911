"""A file as assimp is to see it, with what we know of it that assimp does not tell."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Source:
    """Made in the worker for one file, before assimp reads its `content`."""

    content: bytes
    smoothed: bool = True  # False if assimp smooths every edge for want of smoothing groups.
    name: Callable[[str], str] = str  # Undoes whatever was done to its names.
