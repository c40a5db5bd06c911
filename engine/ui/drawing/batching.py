"""From the overlay's trees to batches of quads, drawing again only what changed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.texture import Texture
from engine.scene.scene import Scene
from engine.ui.drawing import looks
from engine.ui.drawing.atlas import Atlas, AtlasFullError
from engine.ui.drawing.pen import Pen
from engine.ui.layout.followers import Sighting
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.overlay import Overlay
from engine.ui.quad_batches import QuadBatch, clipped, merged, outside


class _FollowerQuads:
    """Every follower's quads about its own point, in one array."""

    def __init__(self, trees: list[list[QuadBatch]]) -> None:
        batches = list(itertools.chain.from_iterable(trees))
        self._textures = [texture for texture, _ in batches]
        arrays = [quads for _, quads in batches]
        lengths = np.fromiter(map(len, arrays), np.intp)
        first: dict[Texture, int] = {}
        self._texture_of = np.repeat(
            [*map(first.setdefault, self._textures, itertools.count())], lengths
        )
        self._quads = np.concatenate([np.zeros((0, 12), np.float32), *arrays])
        edges = np.cumsum([0, *lengths])[np.cumsum([0, *map(len, trees)])]
        self._starts, self._counts = edges[:-1], np.diff(edges)

    def placed(self, sighting: Sighting, ratio: float) -> list[QuadBatch]:
        counts = self._counts[sighting.indices]
        firsts = np.repeat(self._starts[sighting.indices] - (np.cumsum(counts) - counts), counts)
        picked = firsts + np.arange(len(firsts))
        quads: Floats = self._quads.take(picked, axis=0)
        quads[:, :4] += np.repeat(np.tile(np.rint(sighting.points * ratio), 2), counts, axis=0)
        textures = self._texture_of[picked]
        cuts = [*np.flatnonzero(np.diff(textures, prepend=-1)), len(quads)]
        return [(self._textures[textures[a]], quads[a:b]) for a, b in itertools.pairwise(cuts)]


class Batcher:
    """A resource: the overlay's atlas, and what was last drawn with it."""

    def __init__(self, scene: Scene) -> None:
        self._overlay, self._atlas = scene.resource(Overlay), Atlas()
        self._ratio: float | None = None  # Of all that is kept.
        self._screen: tuple[object, list[QuadBatch]] = None, []
        self._followers: tuple[object, _FollowerQuads] | None = None
        self._placed: tuple[list[object], list[QuadBatch]] = [], []

    def batches(
        self, size: tuple[int, int], ratio: float, cameras: Sequence[int | None]
    ) -> list[QuadBatch]:
        self._overlay.update((size[0] / ratio, size[1] / ratio))
        for attempt in itertools.count():
            if self._ratio != ratio:
                self._ratio, self._screen, self._followers = ratio, (None, []), None
                for node in self._overlay.nodes.values():
                    node.drawn = node.tree_drawn = None
            try:
                behind = self._over_entities(ratio, cameras)
                screen = self._on_screen(ratio, cameras)
                break
            except AtlasFullError:
                self._atlas.start_over(again=attempt > 0)
                self._ratio = None
        return behind + screen if behind else screen

    def _on_screen(self, ratio: float, cameras: Sequence[int | None]) -> list[QuadBatch]:
        overlay = self._overlay
        if self._screen[0] != (as_of := (overlay.version, cameras)):
            batches = []
            for root in overlay.roots:
                if not root.camera or root.camera in cameras:
                    batches += self._tree(root, ratio)
            if overlay.open_list:
                looks.draw_options(pen := Pen(self._atlas, overlay.theme, ratio), overlay.open_list)
                batches += pen.batches
            self._screen = as_of, merged(batches)
        return self._screen[1]

    def _over_entities(self, ratio: float, cameras: Sequence[int | None]) -> list[QuadBatch]:
        overlay, followers = self._overlay, self._overlay.followers
        if not followers.roots:
            return []
        if not self._followers or self._followers[0] != overlay.follower_version:
            trees = [self._tree(root, ratio) for root in followers.roots]
            self._followers = overlay.follower_version, _FollowerQuads(trees)
        sightings = [followers.seen_by(overlay.scene, each, overlay.screen) for each in cameras]
        sources: list[object] = [self._followers, *sightings]
        if list(map(id, sources)) != list(map(id, self._placed[0])):
            batches: list[QuadBatch] = []
            for sighting in sightings:
                own, view = self._followers[1].placed(sighting, ratio), sighting.viewport
                if batches or view != overlay.screen:
                    edges = [round(edge * ratio) for edge in (*view[:2], view.right, view.bottom)]
                    hidden = [(texture, outside(quads, edges)) for texture, quads in batches]
                    own = merged([*hidden, *((t, clipped(quads, edges)) for t, quads in own)])
                batches = own
            self._placed = sources, batches
        return self._placed[1]

    def _tree(self, root: LayoutNode, ratio: float) -> list[QuadBatch]:
        if root.tree_drawn is None:
            batches, theme = [], self._overlay.theme
            nodes = list(root.painted()) if root.children else [root]
            for node in nodes:
                as_of = node.rect, node.clip, node.activity, node.area, node.on_background
                if not node.drawn or node.drawn[0] != as_of:
                    looks.draw(pen := Pen(self._atlas, theme, ratio, node.clip), node)
                    node.drawn = as_of, pen.batches
                batches += node.drawn[1]
            for node in nodes:
                if node.overflow:
                    looks.draw_scroll_bar(pen := Pen(self._atlas, theme, ratio, node.clip), node)
                    batches += pen.batches
            root.tree_drawn = merged(batches)
        return root.tree_drawn


def quads(
    scene: Scene, size: tuple[int, int], pixel_ratio: float, *cameras: int | None
) -> list[QuadBatch]:
    """The overlay in draw order, for a frame of `size` real pixels that `cameras` drew in turn.

    The arrays are kept from frame to frame, and must not be written.
    """
    scene.registry.sync()
    if not scene.resource(Overlay).nodes:
        return []
    return scene.resource(Batcher).batches(size, pixel_ratio, cameras)
