"""What a reader is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]  # The fraction done, and what is going on.


@dataclass(frozen=True)
class Request:
    """The arguments of one `load`, as a reader hands them on. `path` is a regular file."""

    path: Path
    cache: bool = True
    encoding: str = "utf-8"  # Of names in text formats.
    progress: Progress = lambda fraction, doing: None
    keep_order: bool = False
