"""A world's sprites and text as cards: rectangles of an image, placed about their entities."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.model.pixels import Pixels
from engine.model.texture import Texture
from engine.scene.scene import Scene
from engine.sprites.components import Billboard, Sprite, WorldText
from engine.ui.drawing.atlas import Atlas, AtlasFullError
from engine.ui.drawing.lettering import lettering
from engine.ui.fields import SIDES

# A card's columns: left, top, right and bottom in metres, right and down from its entity; those
# four as UVs; sRGB red, green, blue and alpha; then these.
FACING, ADDITIVE, LAYER = 12, 13, 14
FACINGS = ("camera", "upright", "fixed")

_EM = 96  # Texels. Text is drawn once at this size, then filtered down or sharpened up.
_GLYPH_MARGIN = 4  # Clear texels around each glyph, for its mipmaps to spread into.
_PLAIN = Texture(np.ones((1, 1, 4)))


class _Drawn(NamedTuple):
    texture: Texture
    cards: Floats


class Cards:
    """A resource, made when a world is first drawn: the cards of all its billboards, as columns.

    `rows` are their entities' rows in the transform tree, and `images` index `textures`.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._atlas: Atlas | None = None
        self._drawn: dict[Billboard, _Drawn | None] = {}
        self._starts: dict[Billboard, int] = {}
        self._edited: dict[Billboard, None] = {}  # In order, so that the atlas packs alike.
        self._stale, self._images_as_of = True, Pixels.edits
        self.table: Floats = np.zeros((0, 15), np.float32)
        self.rows: Ints = np.zeros(0, np.intp)
        self.images: Ints = np.zeros(0, np.intp)
        self.textures: list[Texture] = []
        for kind in (Sprite, WorldText):
            scene.registry.hook(kind, self._add, self._remove)
            for entity, billboard in scene.query(kind):
                self._add(entity, billboard)

    @property
    def glyphs(self) -> Texture | None:
        """The texture that text is in."""
        return self._atlas.texture if self._atlas else None

    def _add(self, entity: int, billboard: Billboard) -> None:
        self._drawn[billboard], billboard._edited = None, self._edited
        self._edited[billboard] = None

    def _remove(self, entity: int, billboard: Billboard) -> None:
        del self._drawn[billboard]
        self._edited.pop(billboard, None)
        billboard._edited, self._stale = None, True

    def update(self) -> None:
        """Make the cards of what changed. The columns are rebuilt only if their lengths change."""
        if self._images_as_of != Pixels.edits:  # An image's shape sets its sprite's width.
            self._images_as_of = Pixels.edits
            self._edited |= {each: None for each in self._drawn if isinstance(each, Sprite)}
        for attempt in itertools.count():
            try:
                for billboard in self._edited:
                    self._redraw(billboard)
                break
            except AtlasFullError:
                assert self._atlas
                self._atlas.start_over(again=attempt > 0)
                self._edited |= {each: None for each in self._drawn if isinstance(each, WorldText)}
        self._edited.clear()
        if self._stale:
            self._gather()

    def _redraw(self, billboard: Billboard) -> None:
        if isinstance(billboard, WorldText):
            self._atlas = self._atlas or Atlas(margin=_GLYPH_MARGIN)
            new = _Drawn(self._atlas.texture, _letters(billboard, self._atlas))
        else:
            assert isinstance(billboard, Sprite)
            new = _Drawn(billboard.texture or _PLAIN, _picture(billboard))
        old, self._drawn[billboard] = self._drawn[billboard], new
        self._stale |= not old or old.texture is not new.texture or len(old.cards) != len(new.cards)
        if not self._stale:
            self.table[self._starts[billboard] :][: len(new.cards)] = new.cards

    def _gather(self) -> None:
        billboards = sorted(
            self._drawn, key=lambda each: (each.entity, isinstance(each, WorldText))
        )
        drawn = list(filter(None, map(self._drawn.get, billboards)))
        counts = np.array([len(each.cards) for each in drawn], np.intp)
        self._starts = dict(zip(billboards, (np.cumsum(counts) - counts).tolist(), strict=True))
        self.table = np.concatenate([self.table[:0], *(each.cards for each in drawn)])
        rows = [self._scene.graph.row(each.entity) for each in billboards]
        self.rows = np.array(rows, np.intp).repeat(counts)
        self.textures = [each.texture for each in drawn]
        first: dict[object, int] = {}  # Parts of one image can share a draw.
        images = [first.setdefault((t.image, t.filter), n) for n, t in enumerate(self.textures)]
        self.images, self._stale = np.array(images, np.intp).repeat(counts), False


def _picture(sprite: Sprite) -> Floats:
    texture, (columns, rows) = sprite.texture or _PLAIN, sprite.sheet
    across, down = texture.scale[0] / columns, texture.scale[1] / rows
    u = texture.offset[0] + sprite.frame % columns * across
    v = texture.offset[1] + sprite.frame // columns * down
    aspect = abs(across * texture.size[0] / (down * texture.size[1] or 1))
    width, height = (
        sprite.size if isinstance(sprite.size, tuple) else (sprite.size * aspect, sprite.size)
    )
    left, top = -width * sprite.pivot[0], -height * sprite.pivot[1]
    u0, u1 = (u + across, u) if sprite.flip else (u, u + across)
    style = *sprite.color, FACINGS.index(sprite.facing), sprite.additive, 1
    return np.array(
        [(left, top, left + width, top + height, u0, v, u1, v + down, *style)], np.float32
    )


def _letters(text: WorldText, atlas: Atlas) -> Floats:
    side, wrap = SIDES[text.align], (text.width or math.inf) / text.size
    quads, extent, _ = lettering(
        atlas, text.text, text.font, _EM, text.color, side, wrap, text.outline
    )
    cards = np.zeros((len(quads), 15), np.float32)
    cards[:, :12], cards[:, FACING] = quads, FACINGS.index(text.facing)
    cards[:, :4] = (quads[:, :4] - np.tile(np.multiply(extent, text.pivot), 2)) * text.size / _EM
    outlines = len(quads) // 2 * text.outline
    cards[:outlines, LAYER], cards[outlines:, LAYER] = 1, 2
    cards[:outlines, 11] = text.color.a**3  # Solid until the text fades, so overlaps do not show.
    return cards
