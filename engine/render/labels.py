"""A drawn frame on its way to becoming arrays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Ints
from engine.gpu.device import Rectangle
from engine.gpu.targets import Readback
from engine.render.frame import Frame, straighten
from engine.render.viewpoint import Viewpoint

GEOMETRY = frozenset({"depth", "ids", "normals"})  # The labels that one pass draws together.


class ViewLabels(NamedTuple):
    """What one camera drew besides its picture, and where in the frame."""

    box: Rectangle
    view: Viewpoint
    geometry: Readback | None
    radiance: Readback | None


@dataclass
class UnreadFrame:
    """A frame that the GPU may still be drawing. A `Renderer` makes it, and `decode` ends it."""

    color: Readback
    wanted: Collection[str]  # Of "depth", "ids", "normals" and "linear".
    transparent: bool
    views: list[ViewLabels] = field(default_factory=list)
    tree: tuple[Ints, Ints] | None = None  # The entity and the parent of each row, as drawn.

    def settle(self) -> None:
        """Make it safe to draw the next frame."""
        self.color.settle()
        for view in self.views:
            settle(view)

    def read(self) -> None:
        """Wait for the GPU, whose context must be current."""
        for each in (self.color, *(part for view in self.views for part in view[2:])):
            if each:
                each.pixels()

    def decode(self) -> Frame:
        """After `read`."""
        frame, wanted = Frame(self.color.pixels()), self.wanted
        if self.transparent:
            straighten(frame.color)
        if "linear" in wanted:
            frame.linear = light = self._joined("radiance")
            np.divide(light[..., :3], light[..., 3:], out=light[..., :3], where=light[..., 3:] > 0)
        if self.tree is None:
            return frame
        geometry = self._joined("geometry")
        rows = geometry[..., 1]  # From 1, and 0 where nothing is.
        if "depth" in wanted:
            frame.depth = np.where(rows, geometry[..., 0].view(np.float32), np.float32(np.inf))
            frame._views = [(each.box, each.view) for each in self.views]
        if "ids" in wanted:
            frame.ids, frame._tree = np.append(0, self.tree[0]).take(rows), self.tree
        if "normals" in wanted:
            normals = geometry.view(np.int16)[..., 4:7].astype(np.float32)
            lengths = np.sqrt(np.einsum("ijk,ijk->ij", normals, normals))
            frame.normals = normals / np.maximum(lengths, 1)[..., None]
        return frame

    def _joined(self, name: str) -> NDArray[Any]:
        parts = [(view.box, getattr(view, name).pixels()) for view in self.views]
        shape, last = self.color.pixels().shape[:2], parts[-1][1]
        if last.shape[:2] == shape:
            return np.asarray(last)
        whole = np.zeros((*shape, last.shape[2]), last.dtype)
        for (x, y, width, height), pixels in parts:
            whole[y : y + height, x : x + width] = pixels
        return whole


def settle(view: ViewLabels) -> None:
    for each in view[2:]:
        if each:
            each.settle()
