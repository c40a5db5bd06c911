"""Bones and morph weights: what poses a mesh."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EntityError, nearest
from engine.geometry.arrays import Floats, Ints, grown
from engine.geometry.rotations import compose, decompose
from engine.model.mesh import Mesh
from engine.model.nodes import Skin
from engine.scene.transform import Transform
from engine.scene.tree import Tree
from engine.schema import Component, checks, field, private
from engine.schema.record import set_entity
from engine.schema.vectors import xyzw

Pose = tuple[Floats, Floats, Floats]  # Positions (n, 3), rotations (n, 4) and scales (n, 3).


def _names(value: Any, label: str) -> tuple[str, ...]:
    if isinstance(value, str):
        raise TypeError(f"{label} takes several names, not {value!r}")
    return tuple(checks.instance(str)(name, f"each of {label}") for name in value)


def _parents(value: Any, label: str) -> Ints:
    return np.array([-1 if parent is None else parent for parent in value], np.intp)


def _pose(value: Any, label: str) -> Pose:
    """From three columns, or from one array that has them side by side."""
    table = np.array(value if isinstance(value, np.ndarray) else np.hstack(value), np.float32)
    if table.shape[1:] != (10,) or not (
        np.isfinite(table).all() and table[:, 3:7].any(axis=1).all()
    ):
        raise ValueError(f"{label} needs a finite position, rotation and scale for each bone")
    lengths = np.linalg.norm(table[:, 3:7], axis=1, keepdims=True)
    table[:, 3:7] /= np.where(np.abs(lengths - 1) < 1e-5, 1, lengths)
    return table[:, :3].copy(), table[:, 3:7].copy(), table[:, 7:].copy()


def _matrices(value: Any, label: str) -> Floats:
    return np.array([np.asarray(matrix) for matrix in value], np.float32)


class Skeleton(Component):
    """An owned component: a tree of bones that deforms skinned meshes on its entity and below.

    `parents` are indices, with -1 for a root. `rest` has, for each bone, a `Transform` or a
    position relative to its parent. `inverse_binds` are (n, 4, 4), by default those of the rest
    pose. `skeleton["elbow"]` is that bone's Transform; to pose it over a clip, do so in `LATE`.
    """

    requires = (Transform,)
    properties: ClassVar = {"local_poses": field(None, convert=_pose, internal=True)}

    names: tuple[str, ...] = field(convert=_names, readonly=True)
    parents: Ints = field(convert=_parents, readonly=True)
    rest: Pose = field(convert=_pose, readonly=True, doc="Positions, rotations and scales.")
    inverse_binds: Floats = field(None, convert=_matrices, readonly=True)

    _tree: Tree | None = private(default=None)
    _rows: Ints = private(default=np.zeros(0, np.intp))
    _borrowed = False

    def __init__(
        self,
        names: Sequence[str],
        parents: Sequence[int] | Ints,
        rest: Sequence[Any] | Floats,
        inverse_binds: ArrayLike | None = None,
    ) -> None:
        pose = (
            _pose_of([_rest_transform(bone) for bone in rest]) if len(rest) else np.zeros((0, 10))
        )
        Component.__init__(self, names, parents, pose, inverse_binds)  # type: ignore[call-arg]

    def __post_init__(self) -> None:
        count = len(self.names)
        if not count == len(self.parents) == len(self.rest[0]) > 0:
            raise ValueError("a Skeleton needs a name, a parent and a rest pose for each bone")
        matrices = _model_matrices(self.parents, self.rest)
        if self.inverse_binds is None:
            vars(self)["inverse_binds"] = np.linalg.inv(matrices).astype(np.float32)
        if self.inverse_binds.shape != (count, 4, 4) or not np.isfinite(self.inverse_binds).all():
            raise ValueError(f"inverse_binds must be finite, of shape ({count}, 4, 4)")
        self._freeze()

    def _freeze(self) -> None:
        for array in (self.parents, self.inverse_binds, *self.rest):
            array.flags.writeable = False
        self._handles: dict[int, Transform] = {}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Internal: a new skeleton, on no entity, from what `to_state` gave."""
        skeleton = super().from_state({k: v for k, v in state.items() if k != "local_poses"})
        if state.get("local_poses") is not None:
            skeleton.local_poses = state["local_poses"]
        return skeleton

    @classmethod
    def of_model(cls, definition: tuple[Any, ...], rows: Ints) -> Skeleton:
        """Internal: the skeleton of a model's instance, whose bones have their rows already."""
        skeleton = cls.__new__(cls)
        vars(skeleton).update(zip(cls.fields, definition, strict=False), _rows=rows, _borrowed=True)
        skeleton._freeze()
        return skeleton

    @property
    def rows(self) -> Ints:
        """Internal: the bones' rows in the world's tree, while it is on an entity."""
        return self._rows

    @property
    def borrowed(self) -> bool:
        """Internal: whether the rows are a model instance's."""
        return self._borrowed

    @functools.cached_property
    def _skin(self) -> Skin:
        return Skin(np.arange(len(self.names)), self.inverse_binds)

    @property
    def skin(self) -> Skin:
        """Internal: what a mesh's joints mean under it."""
        return self._skin

    def move_in(self, tree: Tree, root: int) -> None:
        self._tree = tree
        if self.borrowed:
            tree.hold(self.rows)
            return
        self._rows = tree.allocate_tree(self.parents.tolist(), self.rest, root)
        for index, handle in self._handles.items():
            handle.move_to(tree.cells, int(self.rows[index]))

    def move_out(self) -> None:
        assert self._tree
        for handle in self._handles.values():
            handle.move_out()
        for row in self.rows.tolist():
            self._tree.release(row)
        self._rows, self._borrowed, self._tree = self.rows[:0], False, None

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
            set_entity(self._handles[index], -1)
        return self._handles[index]

    @property
    def local_poses(self) -> Pose:
        """Copies of the bones' positions, rotations (x, y, z, w) and scales, as posed now."""
        if self._tree is None:
            pose = self.rest[0].copy(), self.rest[1].copy(), self.rest[2].copy()
            for index, handle in self._handles.items():
                for column, own in zip(pose, _pose_of([handle]), strict=True):
                    column[index] = own[0]
            return pose
        tree = self._tree
        return tree.position[self.rows], tree.rotation[self.rows], tree.scale[self.rows]

    @local_poses.setter
    def local_poses(self, pose: Pose) -> None:
        pose = _pose(pose, "Skeleton.local_poses")
        if len(pose[0]) != len(self):
            raise ValueError(f"Skeleton.local_poses needs a pose for each of {len(self)} bones")
        for index in (np.hstack(pose) != np.hstack(self.local_poses)).any(axis=1).nonzero()[0]:
            bone = self[int(index)]
            bone.position, bone.rotation, bone.scale = (column[index] for column in pose)

    @property
    def world_matrices(self) -> Floats:
        """(n, 4, 4): from each bone's space to the world's, as posed now."""
        if self._tree is None:
            return _model_matrices(self.parents, self.local_poses)
        self._tree.propagate()
        return self._tree.matrix[self.rows]

    def reset(self) -> None:
        """Go back to the rest pose."""
        self.local_poses = self.rest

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


class Morph(Component):
    """An owned component: the weights of the morph targets of meshes on its entity and below.

    A model's nodes that have targets come with one. Set a weight with `morph["smile"] = 1`.
    """

    requires = (Transform,)
    properties: ClassVar = {"weights": field(())}

    names: tuple[str, ...] = field((), convert=_names)
    values: Floats = field(None, internal=True, saved=False)  # A view of the world's pool...
    start: int = field(-1, internal=True, saved=False)  # ...from this place in it.

    def __init__(self, weights: ArrayLike = (), names: Sequence[str] = ()) -> None:
        self.names = tuple(names)
        self.values = np.zeros(max(np.size(weights), len(names)), np.float32)
        if np.size(weights):
            self.weights = weights

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Internal: a new one, on no entity, from what `to_state` gave."""
        morph = super().from_state({k: v for k, v in state.items() if k != "weights"})
        weights = state.get("weights", ())
        morph.values = np.zeros(np.size(weights) or len(morph.names), np.float32)
        morph.weights = weights if np.size(weights) else morph.values
        return morph

    @property
    def weights(self) -> Floats:
        """A read-only copy of all the weights; assign to change them."""
        copy = self.values.copy()
        copy.flags.writeable = False
        return copy

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        if np.shape(weights) != self.values.shape or not np.isfinite(weights).all():
            raise ValueError(
                f"Morph.weights takes {len(self.values)} finite numbers, not {weights!r}"
            )
        self.values[:] = weights

    def fit(self, mesh: Mesh) -> None:
        """Internal: make room for a mesh's targets, and take their names if there are none yet."""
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

    def __repr__(self) -> str:
        return f"Morph({self.values.tolist()}, names={self.names})"
