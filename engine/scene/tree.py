"""A world's transforms as columns: one row for each entity with a Transform, and for each bone."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.geometry.arrays import (
    Bools,
    Floats,
    Ints,
    all_finite,
    as_slice,
    grown,
    normalized,
    put_rows,
    take_rows,
)
from engine.scene.propagation import Plan, plan_for, run

NO_PARENT = -1


_viewed_by_glm: Any = glm.array.as_reference
_FLAGS = ("dirty", "turned")
_POSE, _NUMBERS = ("position", "rotation", "scale"), ("parent", "entity", "holds")


class Cells:
    """The columns as flat memoryviews, through which one number is read or written quickly."""

    __slots__ = (
        *_FLAGS,
        *_POSE,
        *_NUMBERS,
        "axes",
        "xs",
        "zs",
        "points",
        "turns",
        "matrix",
        "tree",
    )

    position: Any
    axes: Any  # The x, y and z of `position`, each by row.
    xs: Any  # The first and the last of those.
    zs: Any
    points: Any  # `position` as a `glm.vec3` for each row.
    rotation: Any
    turns: Any  # `rotation` as a `glm.vec4` for each row.
    scale: Any
    matrix: Any  # As bytes.
    dirty: Any
    turned: Any
    parent: Any
    entity: Any
    holds: Any
    tree: Tree | None

    def show(self, position: Floats, rotation: Floats, scale: Floats) -> None:
        self.position, self.rotation, self.scale = (
            a.ravel().data for a in (position, rotation, scale)
        )
        self.axes = self.xs, _, self.zs = tuple(lane.data for lane in position.T)
        self.points, self.turns = map(_viewed_by_glm, (position, rotation))

    def local_matrix(self, row: int) -> glm.mat4x4:
        """From a row's space to its parent's."""
        turn, scale, at = self.turns[row], self.scale, 3 * row
        turned = glm.mat4_cast(glm.quat(turn.w, turn.x, turn.y, turn.z))
        local = glm.scale(turned, glm.vec3(scale[at], scale[at + 1], scale[at + 2]))
        local[3] = glm.vec4(self.points[row], 1)
        return local


_PAGE = 256
_UNSCALED, _UNTURNED = np.ones(3, "f").data, np.array([0, 0, 0, 1], "f").data
_IDENTITIES = [np.tile(np.array(row, "f"), (_PAGE, 1)) for row in ((0, 0, 0), _UNTURNED, _UNSCALED)]
_spare: Iterator[tuple[Cells, int]] = iter(())


def loose_row() -> tuple[Cells, int]:
    """An identity row for a Transform in no world, on a page that goes when its last user does.

    Cells of its own for each would double the work of the garbage collector during a big spawn.
    """
    global _spare
    try:
        return next(_spare)
    except StopIteration:
        (page := Cells()).show(*(column.copy() for column in _IDENTITIES))
        page.dirty, page.turned = bytearray(_PAGE), bytearray(_PAGE)
        page.parent, page.tree = (NO_PARENT,) * _PAGE, None
        _spare = zip(itertools.repeat(page), range(1, _PAGE))
        return page, 0


class Tree:
    """Rows are counted references: one stays out of reuse while anything `hold`s it."""

    names = _POSE

    def __init__(self) -> None:
        self.position: Floats = np.zeros((0, 3), np.float32)
        self.rotation: Floats = np.zeros((0, 4), np.float32)  # x, y, z, w
        self.scale: Floats = np.zeros((0, 3), np.float32)
        self.matrix: Floats = np.zeros((0, 4, 4), np.float32)  # World space, as of `propagate`.
        self.parent: Ints = np.zeros(0, np.intp)
        self.entity: Ints = np.zeros(0, np.int64)  # 0 for a bone that nobody has asked for.
        self.holds: Ints = np.zeros(0, np.int32)
        self.dirty: Bools = np.zeros(0, bool)  # Changed since `propagate`...
        self.turned: Bools = np.zeros(0, bool)  # ...in more than its position.
        self.has_children: Bools = np.zeros(0, bool)
        self.children: dict[int, dict[int, None]] = {}
        self.cells = Cells()
        self.cells.tree = self
        self.count = 0  # No row past this has been used.
        self.links = 0  # Counts changes to the hierarchy.
        self.relinked: set[int] = set()  # Rows that changed parent since the scene last looked.
        # Told of the rows whose world matrices changed, and those that did more than translate.
        # Both ascend.
        self.on_moved: list[Callable[[Ints, Ints], None]] = []
        self.on_grown: list[Callable[[int], None]] = []
        self._free: list[int] = []
        self._planned: tuple[object, Plan | None] = None, None
        self._grow(64)

    def _grow(self, capacity: int) -> None:
        for name in ("matrix", "has_children", *_POSE, *_NUMBERS):
            setattr(self, name, grown(getattr(self, name), capacity))
        for name in _NUMBERS:
            setattr(self.cells, name, getattr(self, name).data)
        self.cells.show(self.position, self.rotation, self.scale)
        self.cells.matrix = self.matrix.data.cast("B")
        for name in _FLAGS:  # A bytearray is set in half the time of a memoryview.
            flags = bytearray(getattr(self, name)).ljust(capacity, b"\0")
            setattr(self.cells, name, flags)
            setattr(self, name, np.frombuffer(flags, bool))
        self.parent[self.count :] = NO_PARENT
        self.scale[self.count :] = self.rotation[self.count :, 3] = 1
        for listener in self.on_grown:
            listener(capacity)

    def allocate(self) -> int:
        """A root row, held once, with no rotation or scale. The caller writes its position."""
        if self._free:
            row = self._free.pop()
            self.cells.scale[3 * row : 3 * row + 3] = _UNSCALED
            self.cells.rotation[4 * row : 4 * row + 4] = _UNTURNED
        else:
            row = self.count
            if row == len(self.parent):
                self._grow(2 * row)
            self.count += 1
        self.cells.holds[row] = 1
        return row

    def allocate_tree(
        self, parents: list[int], pose: tuple[Floats, Floats, Floats], root: int
    ) -> Ints:
        """Rows for nodes whose `parents` index each other, or are -1 for children of `root`."""
        fresh = None if self._free else slice(self.count, self.count + len(parents))
        rows = [self.allocate() for _ in parents]
        for row, parent in zip(rows, parents, strict=True):
            self.link(row, root if parent < 0 else rows[parent])
        block = np.array(rows, np.intp)
        where = fresh or block  # A slice is several times quicker.
        self.position[where], self.rotation[where], self.scale[where] = pose
        return block

    def hold(self, rows: Ints) -> None:
        np.add.at(self.holds, rows, 1)

    def release(self, row: int) -> None:
        cells = self.cells
        cells.holds[row] -= 1
        if not cells.holds[row]:
            if row in self.children:
                for child in list(self.children[row]):
                    self.link(child, NO_PARENT)
            if cells.parent[row] != NO_PARENT:
                self.link(row, NO_PARENT)
            cells.dirty[row] = cells.turned[row] = False
            self._free.append(row)

    def link(self, row: int, parent: int) -> None:
        cells = self.cells
        old = cells.parent[row]
        if old == parent:
            return
        if old != NO_PARENT:
            del self.children[old][row]
            if not self.children[old]:
                del self.children[old]
                self.has_children[old] = False
        if parent != NO_PARENT:
            if parent not in self.children:
                self.children[parent] = {}
                self.has_children[parent] = True
            self.children[parent][row] = None
        cells.parent[row] = parent
        cells.dirty[row] = cells.turned[row] = True
        self.links += 1
        self.relinked.add(row)

    def subtree(self, row: int) -> Iterator[int]:
        """`row` and all below it, each before its children."""
        stack = [row]
        while stack:
            row = stack.pop()
            yield row
            if row in self.children:
                stack.extend(reversed(self.children[row]))

    def ancestry(self, row: int) -> Iterator[int]:
        """`row`, its parent, and so on up."""
        parents = self.cells.parent
        while row != NO_PARENT:
            yield row
            row = parents[row]

    def propagate(self) -> None:
        """Bring `matrix` up to date, at the cost of what changed."""
        flags = self.cells.dirty
        if (first := flags.find(1, 0, self.count)) < 0:
            return
        span = slice(first, flags.rfind(1, 0, self.count) + 1)
        changes = first, flags[span], self.cells.turned[span], self.links
        planned, plan = self._planned
        if plan is None or planned != changes:
            plan = plan_for(self, first + self.dirty[span].nonzero()[0], plan)
            self._planned = changes, plan
        run(self, plan)
        self.dirty[span] = self.turned[span] = False
        for listener in self.on_moved:
            listener(plan.moved, plan.turned)

    @staticmethod
    def row_of(transform: Any) -> int:
        return transform.row  # type: ignore[no-any-return]

    def read(self, name: str, rows: Ints | slice) -> NDArray[Any]:
        column: NDArray[Any] = getattr(self, name)
        return take_rows(column, as_slice(rows))

    def valid(self, name: str, values: NDArray[Any]) -> bool:
        if name != "rotation":
            return all_finite(values)
        squares = np.einsum("ij,ij->i", values, values)
        return bool(0 < squares.min(initial=1) <= squares.max(initial=1) < np.inf)

    def write(self, name: str, rows: Ints | slice, values: NDArray[Any]) -> None:
        """Set the local "position", "rotation" or "scale" of many rows."""
        where = as_slice(rows)
        put_rows(getattr(self, name), where, normalized(values) if name == "rotation" else values)
        self.dirty[where] = True
        if name != "position":
            self.turned[where] = True
