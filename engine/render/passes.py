"""The named steps of a frame, and the order that they run in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from engine.errors import nearest
from engine.render.context import FrameContext


@dataclass(frozen=True)
class RenderPass:
    """One step of drawing: `draw` is called with the `FrameContext` in every frame.

    A plugin lists its own, each `before` or `after` the name of another. The engine's are "cull",
    "lighting", "ambient_occlusion", "opaque", "sky", "transparent", "resolve", "bloom", "effects"
    and "composite". A pass runs once for each camera or, if after "composite", once for the frame.
    """

    name: str
    draw: Callable[[FrameContext], None]
    _: KW_ONLY
    before: str | None = None
    after: str | None = None


def in_order(fixed: Sequence[RenderPass], added: Sequence[RenderPass]) -> list[RenderPass]:
    """`fixed`, with each added pass next to the one that it names. Ties keep the order given."""
    names = [each.name for each in (*fixed, *added)]
    for each in added:
        anchor = each.before or each.after
        if names.count(each.name) > 1:
            raise ValueError(f"two render passes are called {each.name!r}")
        if not anchor or (each.before and each.after):
            raise ValueError(f"the render pass {each.name!r} needs one of before= and after=")
        if anchor not in names:
            raise ValueError(
                f"{each.name!r} names no render pass: {anchor!r}{nearest(anchor, names)}"
            )

    def around(centre: RenderPass) -> list[RenderPass]:
        earlier = [p for each in added if each.before == centre.name for p in around(each)]
        later = [p for each in added if each.after == centre.name for p in around(each)]
        return [*earlier, centre, *later]

    order = [each for centre in fixed for each in around(centre)]
    if circle := [each.name for each in added if each not in order]:
        raise ValueError(f"the render passes {circle} are placed only by each other")
    return order
