"""What a scene calls a class."""

from typing import Any


def is_ours(cls: Any) -> bool:
    """Whether the engine defines it. The demo's classes are as a user's."""
    module: str = cls.__module__
    return module.startswith("engine.") and not module.startswith("engine.game")


def name_of(cls: Any) -> str:
    """The engine's classes go by their bare names, and others have their module's in front."""
    if is_ours(cls):
        return str(cls.__name__)
    return f"{cls.__module__}.{cls.__qualname__.rpartition('<locals>.')[2]}"
