"""Bones and morph weights: what poses a mesh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EntityError, nearest
from engine.geometry.arrays import Floats, Ints, grown
from engine.geometry.rotations import compose, decompose
from engine.model.mesh import Mesh
from engine.model.nodes import Skin
from engine.scene.transform import Transform
from engine.scene.tree import Tree
from engine.schema.record import Owned
from engine.schema.vectors import xyzw

Pose = tuple[Floats, Floats, Floats]  # Positions (n, 3), rotations (n, 4) and scales (n, 3).


class Skeleton(Owned):
    """An owned component: a tree of bones that deforms skinned meshes on its entity and below.

    `parents` are indices, with -1 for a root. `rest` has, for each bone, a `Transform` or a
    position relative to its parent. `inverse_binds` are (n, 4, 4), by default those of the rest
    pose. `skeleton["elbow"]` is that bone's Transform; to pose it over a clip, do so in `LATE`.
    """

    requires = (Transform,)

    def __init__(
        self,
        names: Sequence[str],
        parents: Sequence[int] | Ints,
        rest: Sequence[Any] | Floats,
        inverse_binds: ArrayLike | None = None,
    ) -> None:
        bones = [_rest_transform(bone) for bone in rest]
        above = np.array([-1 if parent is None else parent for parent in parents], np.intp)
        if not len(names) == len(above) == len(bones) > 0:
            raise ValueError("a Skeleton needs a name, a parent and a rest pose for each bone")
        pose = _pose_of(bones)
        binds = _model_matrices(above, pose)
        if inverse_binds is None:
            binds = np.linalg.inv(binds)
        else:
            binds = np.array([np.asarray(matrix) for matrix in inverse_binds])  # type: ignore[union-attr]
        if binds.shape != (len(bones), 4, 4) or not np.isfinite(binds).all():
            raise ValueError(f"inverse_binds must be finite, of shape ({len(bones)}, 4, 4)")
        self._define(tuple(names), above, pose, binds.astype(np.float32))

    def _define(self, names: tuple[str, ...], parents: Ints, rest: Pose, binds: Floats) -> None:
        self.names, self.parents, self.rest, self.inverse_binds = names, parents, rest, binds
        parents.flags.writeable = binds.flags.writeable = False
        self.skin = Skin(np.arange(len(names)), binds)
        self.rows: Ints = np.zeros(0, np.intp)  # In the world's tree, while it is on an entity.
        self.borrowed = False  # Whether the rows are a model instance's.
        self._tree: Tree | None = None
        self._handles: dict[int, Transform] = {}

    @classmethod
    def of_model(cls, definition: tuple[Any, ...], rows: Ints) -> Skeleton:
        """The skeleton of a model's instance, whose bones have their rows already."""
        skeleton = cls.__new__(cls)
        skeleton._define(*definition)
        skeleton.rows, skeleton.borrowed = rows, True
        return skeleton

    def move_in(self, tree: Tree, root: int) -> None:
        self._tree = tree
        if self.borrowed:
            tree.hold(self.rows)
            return
        self.rows = tree.allocate_tree(self.parents.tolist(), self.rest, root)
        for index, handle in self._handles.items():
            handle.move_to(tree.cells, int(self.rows[index]))

    def move_out(self) -> None:
        assert self._tree
        for handle in self._handles.values():
            handle.move_out()
        for row in self.rows.tolist():
            self._tree.release(row)
        self.rows, self.borrowed, self._tree = self.rows[:0], False, None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def index(self, name: str) -> int:
        """The number of the first bone of this name."""
        if name not in self.names:
            raise EntityError(f"there is no bone {name!r}{nearest(name, self.names)}")
        return self.names.index(name)

    def __getitem__(self, bone: str | int) -> Transform:
        index = self.index(bone) if isinstance(bone, str) else range(len(self))[bone]
        if index not in self._handles:
            self._handles[index] = (
                Transform.at_row(self._tree, int(self.rows[index]))
                if self._tree
                else Transform(*(column[index] for column in self.rest))
            )
            self._handles[index]._entity = -1
        return self._handles[index]

    @property
    def local_poses(self) -> Pose:
        """Copies of the bones' positions, rotations (x, y, z, w) and scales, as posed now."""
        if self._tree is None:
            return _pose_of([self[index] for index in range(len(self))])
        tree = self._tree
        return tree.position[self.rows], tree.rotation[self.rows], tree.scale[self.rows]

    @property
    def world_matrices(self) -> Floats:
        """(n, 4, 4): from each bone's space to the world's, as posed now."""
        if self._tree is None:
            return _model_matrices(self.parents, self.local_poses)
        self._tree.propagate()
        return self._tree.matrix[self.rows]

    def reset(self) -> None:
        """Go back to the rest pose."""
        self.__setstate__(self.rest)

    def __reduce__(self) -> tuple[Any, ...]:
        rest = list(map(Transform, *self.rest))
        return type(self), (self.names, self.parents, rest, self.inverse_binds), self.local_poses

    def __setstate__(self, pose: Pose) -> None:
        for index in range(len(self)):
            bone = self[index]
            bone.position, bone.rotation, bone.scale = (column[index] for column in pose)

    def __repr__(self) -> str:
        return f"<Skeleton of {len(self)} bones>"


def _rest_transform(bone: Any) -> Transform:
    if isinstance(bone, Transform):
        return bone.copy()
    if np.shape(bone) == (4, 4):
        return Transform(*(column[0] for column in decompose(np.array(bone)[None])))
    return Transform(bone)


def _pose_of(bones: list[Transform]) -> Pose:
    return (
        np.array([tuple(bone.position) for bone in bones], np.float32),
        np.array([xyzw(bone.rotation) for bone in bones], np.float32),
        np.array([tuple(bone.scale) for bone in bones], np.float32),
    )


def _model_matrices(parents: Ints, pose: Pose) -> Floats:
    if parents.min() < -1 or parents.max() >= len(parents):
        raise ValueError(f"a bone's parent is -1 or one of the {len(parents)} bones")
    matrices, above = compose(*pose).astype(np.float64), parents.copy()
    for _ in range(len(parents).bit_length() + 1):
        climbing = above >= 0
        matrices[climbing] = matrices[above[climbing]] @ matrices[climbing]
        above[climbing] = above[above[climbing]]
    if above.max() >= 0:
        raise ValueError("the bones' parents form a cycle")
    return matrices


class Morph(Owned):
    """An owned component: the weights of the morph targets of meshes on its entity and below.

    A model's nodes that have targets come with one. Set a weight with `morph["smile"] = 1`.
    """

    __slots__ = ("names", "start", "values")

    requires = (Transform,)

    def __init__(self, weights: ArrayLike = (), names: Sequence[str] = ()) -> None:
        self.names = tuple(names)
        self.values: Floats = np.zeros(max(np.size(weights), len(names)), np.float32)
        self.start = -1  # Of `values` in the world's pool of weights.
        if np.size(weights):
            self.weights = weights

    @property
    def weights(self) -> Floats:
        """A read-only copy of all the weights; assign to change them."""
        copy = self.values.copy()
        copy.flags.writeable = False
        return copy

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        if np.shape(weights) != self.values.shape or not np.isfinite(weights).all():
            raise ValueError(f"expected {len(self.values)} finite weights, not {weights!r}")
        self.values[:] = weights

    def fit(self, mesh: Mesh) -> None:
        """Make room for a mesh's targets, and take their names if there are none yet."""
        self.names = self.names or tuple(target.name for target in mesh.morphs)
        if len(self.values) < len(mesh.morphs):
            self.values = grown(self.values, len(mesh.morphs))

    def _index(self, target: str | int) -> int:
        if isinstance(target, str) and target not in self.names:
            raise EntityError(f"there is no morph target {target!r}{nearest(target, self.names)}")
        return self.names.index(target) if isinstance(target, str) else target

    def __getitem__(self, target: str | int) -> float:
        return float(self.values[self._index(target)])

    def __setitem__(self, target: str | int, weight: float) -> None:
        weights = self.values.copy()
        weights[self._index(target)] = weight
        self.weights = weights

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values.copy(), self.names)

    def __repr__(self) -> str:
        return f"Morph({self.values.tolist()}, names={self.names})"
