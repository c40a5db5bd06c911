"""The kinds of field that the interface's components have."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from engine.schema import Field, checks
from engine.ui.rect import Pair
from engine.ui.text.fonts import load_font

AnchorName: TypeAlias = Literal[
    "top_left", "top", "top_right", "left", "center", "right",
    "bottom_left", "bottom", "bottom_right",
]  # fmt: skip

ANCHORS: dict[str, Pair] = {
    "top_left": (0, 0), "top": (0.5, 0), "top_right": (1, 0),
    "left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5),
    "bottom_left": (0, 1), "bottom": (0.5, 1), "bottom_right": (1, 1),
}  # fmt: skip
SIDES = {"start": 0.0, "left": 0.0, "center": 0.5, "end": 1.0, "right": 1.0}
MOST_CHARACTERS = 100_000

to_pair, to_size = checks.numbers(2), checks.numbers(2, checks.not_negative)


def to_anchor(value: Any, label: str) -> Any:
    return (checks.choice(*ANCHORS) if isinstance(value, str) else to_pair)(value, label)


def pivot_of(anchor: str | Pair) -> Pair:
    """An anchor as fractions, right and down."""
    return ANCHORS[anchor] if isinstance(anchor, str) else anchor


def to_text(value: Any, label: str) -> str:
    if len(text := str(value)) > MOST_CHARACTERS:
        raise ValueError(f"{label} holds up to {MOST_CHARACTERS:,} characters, not {len(text):,}")
    return text


def to_font(value: Any) -> Path:
    load_font(path := Path(value).absolute())  # A bad file raises here, not when it is drawn.
    return path


class FontField(Field[Path | None, str | Path | None]):
    """A field that takes the path of a font file, or None."""

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        self.convert = checks.naming(to_font)
        return super().bind(owner, name, Path | None)
