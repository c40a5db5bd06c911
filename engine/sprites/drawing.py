"""The passes that draw sprites, world text and trails."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints
from engine.model.texture import Texture
from engine.render import FrameContext, RenderPass
from engine.render.context import SQUARE
from engine.sprites.cards import ADDITIVE, FACING, LAYER, Cards
from engine.sprites.trails import Trail, ribbon

_GLSL = '#include "card.frag"', '#include "card.vert"'
_MOST_SORTED_DRAWS = 64


class _Batches(list[tuple[Texture, Floats]]):
    """What one camera sees of the cards, kept from the first pass for the second."""

    def __init__(self, device: object) -> None:
        super().__init__()


def draw_solid_parts(frame: FrameContext) -> None:
    """These write depth, so that glass and particles are rightly in front of them or behind."""
    cards, batches = frame.world.resource(Cards), frame.kept(_Batches)
    cards.update()
    batches[:] = _batches(frame, cards) if len(cards.rows) else ()
    _draw_cards(frame, solid=True)


def draw_soft_parts(frame: FrameContext) -> None:
    _draw_cards(frame, solid=False)
    _draw_trails(frame)


def _draw_cards(frame: FrameContext, solid: bool) -> None:
    glyphs = frame.world.resource(Cards).glyphs
    for texture, instances in frame.kept(_Batches):
        image = frame.drawer.images.sampled(texture, "premultiplied", frame.drawer.anisotropy)
        frame.draw(
            *_GLSL, mesh=SQUARE, instances=instances, uniforms={"u_image": image},
            defines=("SOLID",) * solid + ("GLYPHS",) * (texture is glyphs),
            depth="write" if solid else "test", blend=True,
        )  # fmt: skip


def _batches(frame: FrameContext, cards: Cards) -> Iterator[tuple[Texture, Floats]]:
    graph, view = frame.world.graph, frame.view
    depths = (graph.tree.matrix[cards.rows, :3, 3] - view.eye) @ view.axes[2]
    shown = np.flatnonzero(~_unseen(frame)[cards.rows] & (depths < (frame.camera.far or np.inf)))
    order = _draw_order(cards, shown[np.argsort(-depths[shown], kind="stable")])
    table, matrices = cards.table[order], graph.tree.matrix[cards.rows[order]]
    right, up = _axes(table[:, FACING], matrices, view.axes)
    instances = np.empty((len(order), 4, 4), np.float32)
    instances[:, 0, :3] = matrices[:, :3, 3] + right * table[:, 0:1] - up * table[:, 1:2]
    instances[:, 1, :3] = right * (table[:, 2:3] - table[:, 0:1])
    instances[:, 2, :3] = up * (table[:, 1:2] - table[:, 3:4])
    instances[:, 0, 3] = np.where(table[:, ADDITIVE], -table[:, 11], table[:, 11])
    instances[:, 1, 3], instances[:, 2, 3] = _packed(table[:, 8:11]), table[:, LAYER]
    instances[:, 3] = table[:, 4:8]
    images = cards.images[order]
    cuts = [*np.flatnonzero(np.diff(images, prepend=-1)), len(order)]
    for start, end in itertools.pairwise(cuts):
        yield cards.textures[images[start]], instances[start:end].reshape(-1, 16)


def _draw_order(cards: Cards, far_to_near: Ints) -> Ints:
    """Where sorting would take many draws, cut-outs go by image: their depth orders them."""
    images, table = cards.images[far_to_near], cards.table[far_to_near]
    if np.count_nonzero(np.diff(images)) < _MOST_SORTED_DRAWS:
        return far_to_near
    blended = [n for n in np.unique(images) if cards.textures[n].image.alpha_mode == "blend"]
    soft = np.isin(images, blended) | (table[:, 11] < 1) | (table[:, ADDITIVE] > 0)
    return far_to_near[np.argsort(np.where(soft, len(cards.textures), images), kind="stable")]


def _axes(facings: Floats, matrices: Floats, view: Floats) -> tuple[Floats, Floats]:
    """(n, 3) vectors for a metre to the right and a metre up. `view` is right, up and forward."""
    level = view[0] * (1, 0, 1)
    level = level / length if (length := np.linalg.norm(level)) > 1e-6 else view[1]
    turned = np.array([view[:2], (level, (0, 1, 0))], np.float32)[facings.clip(max=1).astype(int)]
    own = matrices[:, :3, :2].transpose(0, 2, 1)
    axes = np.where(
        facings[:, None, None] == 2, own, turned * np.linalg.norm(own, axis=2, keepdims=True)
    )
    return axes[:, 0], axes[:, 1]


def _draw_trails(frame: FrameContext) -> None:
    graph, view, unseen, segments = frame.world.graph, frame.view, _unseen(frame), []
    for entity, trail in frame.world.query(Trail):
        if len(trail.points) > 1 and not unseen[graph.row(entity)]:
            centres, sides, colors = ribbon(
                trail, view.eye if view.perspective else None, view.axes[2]
            )
            alphas = colors[..., 3:] * (-1 if trail.additive else 1)
            ends = np.dstack([centres, alphas]), np.dstack([sides, _packed(colors[..., :3])])
            segments.append(np.hstack(ends).reshape(-1, 16))
    if segments and len(instances := np.concatenate(segments)):
        instances = instances[np.argsort(-instances[:, :3] @ view.axes[2])]
        frame.draw(
            *_GLSL, mesh=SQUARE, instances=instances, defines=["TRAIL"], depth="test", blend=True
        )


def _unseen(frame: FrameContext) -> Bools:
    """By tree row: whether it is hidden, or on a layer that this camera leaves out."""
    hidden, left_out = frame.world.graph.drawables.hidden, frame.world.unseen_by(frame.camera)
    return hidden if left_out is None else hidden | left_out


def _packed(colors: Floats) -> Floats:
    """Eight bits each of red, green and blue in one number, which a float holds exactly."""
    return np.asarray(np.rint(colors.clip(0, 1) * 255) @ (65536, 256, 1))


PASSES = [
    RenderPass("solid_sprites", draw_solid_parts, before="transparent"),
    RenderPass("sprites", draw_soft_parts, after="transparent"),
]
