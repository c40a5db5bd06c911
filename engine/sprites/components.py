"""Pictures and text that stand in the world."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Any, Literal

from engine.model.color import Color
from engine.model.fields import ColorField, TextureField
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Component, Field, checks, field, private
from engine.ui.fields import AnchorName, FontField, pivot_of, to_anchor, to_text
from engine.ui.rect import Pair


class Billboard(Component, kw_only=True):
    """The base of what is flat, unlit and sized in metres. Its entity's scale multiplies its size.

    It turns to face the `"camera"`, does so but stays `"upright"`, or is `"fixed"` to its entity
    and faces that one's +Z. `anchor` is the point of it that is at its entity.
    """

    requires = (Transform,)

    facing: Literal["camera", "upright", "fixed"] = "camera"
    anchor: AnchorName | Pair = field("center", convert=to_anchor)
    color: ColorField = ColorField(Color(1, 1, 1))

    _edited: dict[Billboard, None] | None = private()  # Where its world hears of changes.

    @property
    def pivot(self) -> Pair:
        """The anchor as fractions, right and down."""
        return pivot_of(self.anchor)

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        if self._edited is not None and value != self.get_field(declared):
            self._edited[self] = None
        super().set_field(declared, value)


def _to_size(value: Any, label: str) -> Any:
    pair = hasattr(value, "__len__")
    return (checks.numbers(2, checks.not_negative) if pair else checks.not_negative)(value, label)


def _to_frames(value: Any, label: str) -> tuple[int, ...]:
    if not isinstance(value, Iterable):
        raise TypeError(f"{label} takes several frames' numbers, such as range(4), not {value!r}")
    return tuple(checks.whole(0)(frame, f"each of {label}") for frame in value)


def _check_frames(sprite: Sprite) -> None:
    count, last = sprite.sheet[0] * sprite.sheet[1], max((sprite.frame, *sprite.frames))
    if last >= count:
        raise ValueError(f"Sprite.sheet has frames 0 to {count - 1}, so there is no frame {last}")


class Sprite(Billboard):
    """A component: a picture in the world, `size` metres high, or (width, height).

    A `sheet` of (columns, rows) is cut into frames that count from 0, along each row from the top.
    `frame` shows; if there are `frames`, it goes through those at `fps`.
    """

    texture: TextureField = TextureField(None)
    size: float | Pair = field(1.0, convert=_to_size, unit="m")
    _: KW_ONLY
    sheet: tuple[int, int] = field(
        (1, 1), convert=checks.numbers(2, checks.whole(1)), changed=_check_frames
    )
    frame: int = field(0, low=0, changed=_check_frames)
    frames: Iterable[int] = field((), convert=_to_frames, changed=_check_frames)
    fps: float = field(12.0, low=0)
    loop: bool = True
    flip: bool = field(False, doc="Mirrors the picture from left to right.")
    additive: bool = field(False, doc="Adds its light to what is behind, as a glow does.")
    progress: float = field(0.0, low=0, internal=True)  # Through `frames`, in frames.

    def __post_init__(self) -> None:
        _check_frames(self)
        self._advance(0)

    @property
    def finished(self) -> bool:
        """Whether it has shown the last of `frames` for its whole time, and does not loop."""
        return not self.loop and self.progress >= len(tuple(self.frames))

    def play(self, frames: Iterable[int], *, loop: bool = True) -> None:
        """Start these frames, unless they are running already: call it as often as you like."""
        before, ended = self.frames, self.finished
        loop = self.fields["loop"].check(loop)
        self.frames, self.loop = frames, loop
        if ended or self.frames != before:
            self.progress = 0.0
            self._advance(0)

    def _advance(self, dt: float) -> None:
        if frames := tuple(self.frames):
            progress = self.progress + dt * self.fps
            progress = progress % len(frames) if self.loop else min(progress, len(frames))
            vars(self)["progress"] = progress
            if (frame := frames[min(int(progress + 1e-6), len(frames) - 1)]) != self.frame:
                self.frame = frame


class WorldText(Billboard):
    """A component: text in the world, whose letters are `size` metres to the em.

    Unlike a `Label`, it shrinks with distance and is hidden by walls. Lines wrap at `width`.
    """

    text: str = field("", convert=to_text)
    size: float = field(0.3, above=0, unit="m")
    _: KW_ONLY
    font: FontField = FontField(None)
    outline: bool = True
    align: Literal["left", "center", "right"] = "center"
    width: float | None = field(None, above=0, unit="m")


def animate_sprites(scene: Scene, dt: float) -> None:
    for sprite in scene.registry.by_entity(Sprite).values():
        if sprite.frames:
            sprite._advance(dt)
