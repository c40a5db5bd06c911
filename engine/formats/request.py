"""What a reader is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]  # The fraction done, and what is going on.


@dataclass(frozen=True)
class Request:
    """The arguments of one `load`, as the OBJ reader hands them on. `path` is a regular file."""

    path: Path
    encoding: str  # Of the names in it.
    progress: Progress
    keep_order: bool
