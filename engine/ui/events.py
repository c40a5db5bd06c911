"""What the player did to a control. A program's own writes emit none of these."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Clicked:
    """An event: this entity's `Button` was clicked, or pressed while it had the focus."""

    entity: int


@dataclass(frozen=True)
class ValueChanged:
    """An event: the player changed this entity's `Slider`, `Toggle`, `Dropdown` or `TextField`."""

    entity: int
    value: Any


@dataclass(frozen=True)
class Submitted:
    """An event: the player pressed Enter in this entity's `TextField`."""

    entity: int
    value: str
