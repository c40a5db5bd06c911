"""Models, pictures and sounds, and in `make` the scripts that generate them."""

from importlib import resources
from pathlib import Path

__all__ = ["path"]


def path(name: str) -> Path:
    """Where a file such as "models/crate.obj" is installed."""
    return Path(str(resources.files(__name__).joinpath(name)))
