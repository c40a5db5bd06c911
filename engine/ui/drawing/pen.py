"""Turning text, boxes and pictures into quads."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from engine.geometry.arrays import Bytes, Floats
from engine.model.color import Color
from engine.model.texture import Texture
from engine.ui.drawing.atlas import Atlas
from engine.ui.drawing.lettering import lettering
from engine.ui.quad_batches import QuadBatch, clipped
from engine.ui.rect import Pair, Rect
from engine.ui.theme import Theme

_ICONS = {  # Lines through points of a unit square.
    "chevron": ((0.1, 0.3), (0.5, 0.7), (0.9, 0.3)),
    "tick": ((0.1, 0.52), (0.38, 0.8), (0.9, 0.2)),
}
_LARGEST_RADIUS = 64
_CLAMPED: WeakKeyDictionary[Texture, Texture] = WeakKeyDictionary()


class Lettered(Protocol):
    @property
    def font(self) -> Path | None: ...
    @property
    def font_size(self) -> float: ...


class Pen:
    """Collects the quads of one element. It takes logical pixels, and snaps them to real ones."""

    def __init__(self, atlas: Atlas, theme: Theme, ratio: float, clip: Rect | None = None) -> None:
        self.theme, self.opacity = theme, 1.0
        self._atlas, self._ratio, self._clip = atlas, ratio, clip
        self.batches: list[QuadBatch] = []  # All that was drawn, in order.

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        """Cut off what is drawn meanwhile outside a rectangle."""
        before, self._clip = self._clip, rect.intersection(self._clip)
        yield
        self._clip = before

    def text(
        self,
        style: Lettered,
        text: str,
        rect: Rect,
        color: Color,
        pivot: tuple[float | None, float],
        wrap: float = math.inf,
        outline: bool = False,
    ) -> None:
        """Text at a point of `rect`, in fractions. None is the side where its lines begin."""
        em, (across, down) = style.font_size, pivot
        quads, (width, height), side = lettering(
            self._atlas, text, style.font, em * self._ratio, color, across, wrap / em, outline
        )
        x = round(rect.left * self._ratio + (rect.width * self._ratio - width) * side)
        y = round(rect.top * self._ratio + (rect.height * self._ratio - height) * down)
        quads += np.array((x, y, x, y, 0, 0, 0, 0, 0, 0, 0, 0), np.float32)  # Quicker than a slice.
        self._add(self._atlas.texture, quads)

    def picture(self, texture: Texture, rect: Rect, color: Color) -> None:
        """The part of an image that a texture's offset and scale pick."""
        (u, v), (across, down) = texture.offset, texture.scale
        quad = (*self._edges(rect), u, v, u + across, v + down, *color)
        self._add(_clamped(texture), np.array([quad], np.float32))

    def box(self, rect: Rect, color: Color, radius: float = 0, border: float = 0) -> None:
        """A box with round corners or, with a `border`, only its rim."""
        self._sliced(
            self._edges(rect), color, radius, border and max(round(border * self._ratio), 1), 1
        )

    def shadow(self, rect: Rect, color: Color, radius: float, blur: float) -> None:
        """A box whose edge fades out over `blur` pixels to either side."""
        soft = min(round(2 * blur * self._ratio), _LARGEST_RADIUS)
        self._sliced(self._edges(rect.inset(-blur)), color, radius + 2 * blur, 0, soft)

    def icon(self, name: str, center: Pair, size: float, color: Color) -> None:
        side = min(max(round(size * self._ratio), 1), self._atlas.largest_glyph)
        region = self._atlas.add((name, side), partial(_icon, name, side))
        quad = np.array([(*region[:8], *color)], np.float32)
        quad[0, :4] += [round(at * self._ratio - side / 2) for at in center * 2]
        self._add(self._atlas.texture, quad)

    def _edges(self, rect: Rect) -> list[int]:
        left, top, width, height = (round(length * self._ratio) for length in rect)
        return [left, top, left + width, top + height]

    def _sliced(
        self, edges: list[int], color: Color, radius: float, border: float, soft: int
    ) -> None:
        """A disc cut in nine, with its middle stretched."""
        left, top, right, bottom = edges
        if right <= left or bottom <= top or not color.a:
            return
        most = min((right - left) // 2, (bottom - top) // 2, _LARGEST_RADIUS)
        r = round(min(max(radius * self._ratio, border), most))
        atlas = self._atlas
        u, v = atlas.add((r, border, soft), partial(_disc, r, border, soft))[4:6]
        texels = np.array([(0, r), (r + 1.5, r + 1.5), (r + 3, 2 * r + 3)])
        quads = np.empty((3, 3, 12), np.float32)
        quads[..., 0:4:2] = (left, left + r), (left + r, right - r), (right - r, right)
        quads[..., 1:4:2] = [(top, top + r)], [(top + r, bottom - r)], [(bottom - r, bottom)]
        quads[..., 4:8:2] = u + texels / atlas.width
        quads[..., 5:8:2] = v + texels[:, None] / atlas.height
        quads[..., 8:] = color
        nine = quads.reshape(9, 12)
        self._add(atlas.texture, np.delete(nine, 4, axis=0) if border else nine if r else nine[4:5])

    def _add(self, texture: Texture, quads: Floats) -> None:
        if self.opacity < 1:
            quads[:, 11] *= self.opacity
        if self._clip:
            quads = clipped(quads, self._edges(self._clip))
        self.batches.append((texture, quads))


def _clamped(texture: Texture) -> Texture:
    """Always the same object, so that pictures of one texture share a draw."""
    if texture not in _CLAMPED:
        _CLAMPED[texture] = texture.replace(wrap="clamp")
    return _CLAMPED[texture]


def _disc(radius: int, border: float, soft: int) -> tuple[Bytes, int, int]:
    """Four quarter discs around a cross three texels wide. The edge fades over `soft` texels."""
    outward = np.maximum(np.abs(np.arange(2 * radius + 3) - (radius + 1)) - 1.5, 0)
    depth = radius - np.hypot(outward, outward[:, None])  # How far inside the edge.
    coverage = np.clip((depth + 0.5) / soft, 0, 1) if radius else np.ones_like(depth)
    if soft > 1:
        coverage = (coverage**2 * (3 - 2 * coverage)) ** 1.5
    if border:
        coverage -= np.clip(depth + 0.5 - border, 0, 1)
    return (coverage * 255 + 0.5).astype(np.uint8), 0, 0


def _icon(name: str, side: int) -> tuple[Bytes, int, int]:
    corners = np.array(_ICONS[name]) @ (1, 1j) * side  # Points are complex numbers here.
    centres = np.arange(side) + 0.5
    to_texels = (centres + 1j * centres[:, None])[..., None] - corners[:-1]
    strokes = np.diff(corners)
    distance = np.abs(to_texels - np.clip((to_texels / strokes).real, 0, 1) * strokes).min(axis=2)
    return (np.clip(0.08 * side + 0.5 - distance, 0, 1) * 255).astype(np.uint8), 0, 0
