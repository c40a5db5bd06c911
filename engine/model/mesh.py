"""Vertices and the triangles, lines or points between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.geometry.arrays import Floats, Ints
from engine.geometry.normals import smooth_normals
from engine.geometry.simplify.surface import MOST_LEVELS
from engine.model import primitives
from engine.model.bounds import Bounds
from engine.model.material import Material
from engine.model.material_table import MaterialKey
from engine.model.mesh_arrays import CORNERS, MorphTarget, checked_arrays
from engine.schema import Strict, checks
from engine.schema.checks import require_choice

Topology: TypeAlias = Literal["triangles", "lines", "points"]
TangentSolver: TypeAlias = Callable[[Floats, Floats, Floats, Ints], tuple[Floats, Ints, Ints]]
T = TypeVar("T")


def solve_tangents(
    positions: Floats, normals: Floats, uvs: Floats, triangles: Ints
) -> tuple[Floats, Ints, Ints]:
    from engine.geometry.tangents import tangent_frames  # Loads numba.

    return tangent_frames(positions, normals, uvs, triangles)


class Mesh(Strict):
    """A shared component: geometry in metres, front faces wound anticlockwise.

    Arrays are copied in and read-only; `update` changes them. With no `indices`, vertices are
    taken in order. Missing normals are made smooth, unless `flat` shades each face as a plane.
    UV (0, 0) is a texture's top left. `colors` are sRGB unless `linear_colors` says otherwise.
    `joints` and `weights` are (n, k): the bones that move each vertex, and by how much. Under a
    dual-quaternion skin, `linear_share` (n, 1) says how far each is skinned linearly instead.
    `custom` is for your own shaders. `copy=False` adopts arrays that nothing else will write to.
    """

    shared = True
    edits: ClassVar[int] = 0  # Of all meshes, so that a still frame need look at none of them.

    name: str
    version: int
    deforms: bool
    _topology: Topology
    _flat: bool
    _linear_colors: bool
    _arrays: dict[str, NDArray[Any]]
    _morphs: tuple[MorphTarget, ...]
    _levels: tuple[tuple[Mesh, float], ...] | None
    _derived: dict[object, Any]

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        tangents: ArrayLike | None = None,
        uvs2: ArrayLike | None = None,
        linear_share: ArrayLike | None = None,
        custom: ArrayLike | None = None,
        morphs: Sequence[MorphTarget] = (),
        levels: Sequence[tuple[Mesh, float]] | None = None,
        topology: Topology = "triangles",
        flat: bool = False,
        linear_colors: bool = False,
        name: str = "",
        copy: bool = True,
    ) -> None:
        require_choice("topology", topology, tuple(CORNERS))
        given = {
            "positions": positions, "indices": indices, "normals": normals, "uvs": uvs,
            "colors": colors, "joints": joints, "weights": weights, "tangents": tangents,
            "uvs2": uvs2, "linear_share": linear_share, "custom": custom,
        }  # fmt: skip
        arrays, morphs = checked_arrays({}, given, morphs, topology, copy)
        vars(self).update(  # Past `Strict`, since a file can hold thousands of meshes.
            name=name, version=0, deforms=bool(morphs) or "joints" in arrays,
            _topology=topology, _flat=flat, _linear_colors=linear_colors, _arrays=arrays,
            _morphs=morphs, _levels=_checked_levels(levels, arrays, morphs, topology), _derived={},
        )  # fmt: skip

    def update(self, positions: ArrayLike | None = None, **arrays: Any) -> None:
        """Replace arrays, named as in the constructor; None removes one. All or nothing.

        Normals and tangents that are not given along with new positions are made afresh.
        """
        if positions is not None:
            arrays["positions"] = positions
        if arrays.keys() & {"positions", "indices"}:
            arrays.setdefault("normals", None)
        if arrays.keys() & {"normals", "uvs"}:
            arrays.setdefault("tangents", None)
        morphs = arrays.pop("morphs", self._morphs) or ()
        levels = arrays.pop("levels", self._levels)
        checked = checked_arrays(self._arrays, arrays, morphs, self.topology)
        self._levels = _checked_levels(levels, *checked, self.topology, self)
        self._arrays, self._morphs = checked
        self._derived, self.deforms = {}, bool(self._morphs) or "joints" in self._arrays
        self.version += 1
        Mesh.edits += 1

    def derived(self, key: object, make: Callable[[], T]) -> T:
        """Internal: something computed from the arrays, kept until they change."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]  # type: ignore[no-any-return]

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Internal: the arrays that were given, by their constructor names; none that were made."""
        return dict(self._arrays)

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's other keywords."""
        names: tuple[str, ...] = ("morphs", "topology", "flat", "linear_colors", "name")
        names += ("levels",) * (self._levels is not None)
        return {name: getattr(self, name) for name in names}

    @property
    def positions(self) -> Floats:
        """(n, 3) float32."""
        return self._arrays["positions"]

    @property
    def indices(self) -> Ints:
        """(m, 3) uint32; (m, 2) for lines and (m, 1) for points."""
        if "indices" in self._arrays:
            return self._arrays["indices"]
        count, corners = len(self.positions), CORNERS[self.topology]
        return self._made("indices", lambda: np.arange(count, dtype=np.uint32).reshape(-1, corners))

    @property
    def triangles(self) -> Ints:
        """`indices` if they are triangles, else none."""
        return self.indices if self.topology == "triangles" else np.empty((0, 3), np.uint32)

    @property
    def normals(self) -> Floats:
        """(n, 3) unit vectors."""
        return self._made("normals", lambda: smooth_normals(self.positions, self.triangles))

    @property
    def tangents(self) -> Floats:
        """(n, 4) by MikkTSpace: the direction of growing u, and the bitangent's sign."""
        return self._made("tangents", lambda: self.with_tangents().tangents[: len(self.positions)])

    @property
    def bitangents(self) -> Floats:
        """(n, 3), pointing up the texture, as a normal map's green does."""
        return self._made(
            "bitangents",
            lambda: np.cross(self.normals, self.tangents[:, :3]) * self.tangents[:, 3:],
        )

    @property
    def uvs(self) -> Floats | None:
        """(n, 2)."""
        return self._arrays.get("uvs")

    @property
    def uvs2(self) -> Floats | None:
        """(n, 2), for textures with `uv_set=1`."""
        return self._arrays.get("uvs2")

    @property
    def colors(self) -> Floats | None:
        """(n, 3) or (n, 4), multiplying the material's colour."""
        return self._arrays.get("colors")

    @property
    def custom(self) -> Floats | None:
        """(n, 1) to (n, 4) numbers that a `Shader` reads as `custom`."""
        return self._arrays.get("custom")

    @property
    def joints(self) -> Ints | None:
        """(n, k) indices into the skin's bones."""
        return self._arrays.get("joints")

    @property
    def weights(self) -> Floats | None:
        """(n, k), each row summing to 1."""
        return self._arrays.get("weights")

    @property
    def morphs(self) -> tuple[MorphTarget, ...]:
        """The morph targets, in the order of a `Morph`'s weights."""
        return self._morphs

    @property
    def levels(self) -> Sequence[tuple[Mesh, float]] | None:
        """Simpler meshes to draw from afar, each with the most metres by which it strays.

        With None, the default, the engine makes its own; with none, it is always drawn whole.
        """
        return self._levels

    @levels.setter
    def levels(self, levels: Sequence[tuple[Mesh, float]] | None) -> None:
        self.update(levels=levels)

    @property
    def topology(self) -> Topology:
        """Whether `indices` make "triangles", "lines" or "points"."""
        return self._topology

    @property
    def flat(self) -> bool:
        """Whether, with no normals given, each face is shaded flat."""
        return self._flat

    @property
    def linear_colors(self) -> bool:
        """Whether `colors` are linear light, as in glTF, rather than sRGB."""
        return self._linear_colors

    @property
    def bounds(self) -> Bounds:
        """Around the vertices in use, unposed, in the mesh's own space."""
        low, high = self.derived("bounds", lambda: Bounds.around(self.positions[self.used]))
        return Bounds(+low, +high)

    @property
    def used(self) -> Ints | slice:
        """Internal: selects the vertices that some index names."""

        def find() -> Ints | slice:
            named = np.zeros(len(self.positions), bool)
            named[self.indices.ravel()] = True
            return slice(None) if named.all() else np.flatnonzero(named)

        return self.derived("used", find)

    def with_tangents(self, uv_set: int = 0, solver: TangentSolver | None = None) -> Mesh:
        """Internal: this mesh if it was given tangents; else one that has them.

        A vertex whose triangles disagree, as on a mirror seam, is split; copies go at the end.
        """
        if "tangents" in self._arrays:
            return self
        key = "with_tangents", uv_set
        return self.derived(key, lambda: self._split_for_tangents(uv_set, solver or solve_tangents))

    def shaded_by(self, key: MaterialKey, solver: TangentSolver | None = None) -> Mesh:
        """Internal: this mesh, with tangents if that material needs them and they can be made."""
        if key.tangent_uv_set is None or self._flat or self.uvs is None:
            return self
        return self.with_tangents(key.tangent_uv_set, solver)

    def _split_for_tangents(self, uv_set: int, solver: TangentSolver) -> Mesh:
        count = len(self.positions)
        uvs = self._arrays.get("uvs2" if uv_set else "uvs", self.uvs)
        uvs = np.zeros((count, 2), np.float32) if uvs is None else uvs
        tangents, triangles, copied = solver(self.positions, self.normals, uvs, self.triangles)
        arrays = self._arrays | {"normals": self.normals}
        arrays.pop("indices", None)
        morphs = self._morphs
        if len(copied):
            source = np.concatenate([np.arange(count), copied])
            arrays = {name: array[source] for name, array in arrays.items()}
            morphs = tuple(morph.take(source) for morph in morphs)
        arrays["indices"] = triangles if self.topology == "triangles" else self.indices
        arrays["tangents"] = tangents
        for array in arrays.values():
            array.flags.writeable = False
        mesh = object.__new__(Mesh)  # These arrays are checked already.
        mesh.__dict__ = self.__dict__ | {"_arrays": arrays, "_morphs": morphs, "_derived": {}}
        return mesh

    def _made(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if name in self._arrays:
            return self._arrays[name]
        array = self.derived(name, make)
        array.flags.writeable = False
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        keywords: dict[str, Any] = self.settings | self._arrays
        return partial(Mesh, **keywords), ()  # A copy is read-only too.

    def __repr__(self) -> str:
        counts = f"{len(self.positions)} vertices, {len(self.indices)} {self.topology}"
        return f"<Mesh {self.name!r}: {counts}>"

    def to_trimesh(self, material: Material | None = None) -> Any:
        """A Trimesh with the vertices in this order, and their colours or UVs and material."""
        from engine.model.trimesh_conversion import make_trimesh

        return make_trimesh(self, material)

    @staticmethod
    def from_trimesh(shape: Any) -> Mesh:
        """From a Trimesh or a PointCloud, with its vertices' order, colours and UVs."""
        from engine.model.trimesh_conversion import mesh_arguments

        return Mesh(**mesh_arguments(shape))

    @staticmethod
    def cube(size: float | Sequence[float] = 1.0) -> Mesh:
        """A box around the origin; `size` is one side or (x, y, z)."""
        return Mesh(**primitives.cube(size), name="cube")

    @staticmethod
    def plane(size: float | Sequence[float] = 1.0, segments: int = 1) -> Mesh:
        """A level square facing up; `size` is one side or (x, z)."""
        return Mesh(**primitives.plane(size, segments), name="plane")

    @staticmethod
    def sphere(radius: float = 0.5, segments: int = 32) -> Mesh:
        """A ball around the origin."""
        return Mesh(**primitives.capsule(radius, 2 * radius, segments), name="sphere")

    @staticmethod
    def cylinder(radius: float = 0.5, height: float = 1.0, segments: int = 32) -> Mesh:
        """Upright and closed, around the origin."""
        return Mesh(**primitives.cylinder(radius, height, segments), name="cylinder")

    @staticmethod
    def capsule(radius: float = 0.5, height: float = 2.0, segments: int = 32) -> Mesh:
        """Upright, around the origin; `height` includes both caps."""
        return Mesh(**primitives.capsule(radius, height, segments), name="capsule")

    @staticmethod
    def torus(radius: float = 0.5, tube: float = 0.2, segments: int = 32) -> Mesh:
        """A level ring; `radius` reaches the middle of a tube of radius `tube`."""
        return Mesh(**primitives.torus(radius, tube, segments), name="torus")


def _checked_levels(
    levels: Any,
    arrays: dict[str, NDArray[Any]],
    morphs: Sequence[MorphTarget],
    topology: str,
    owner: Mesh | None = None,
) -> tuple[tuple[Mesh, float], ...] | None:
    """In order of error. They must be posed by the same bones and morph weights as their mesh."""
    if levels is None:
        return None
    if not isinstance(levels, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], Mesh)
        for pair in levels
    ):
        raise TypeError(f"levels are a list of (mesh, error in metres), not {levels!r}")
    if len(levels) > MOST_LEVELS:
        raise ValueError(f"a mesh has at most {MOST_LEVELS} levels, not {len(levels)}")
    for mesh, _ in levels:
        if mesh is owner or mesh.levels:
            raise ValueError(f"{mesh!r} cannot both have levels and be one")
        skinned_alike = (mesh.joints is not None) == ("joints" in arrays)
        if not skinned_alike or len(mesh.morphs) != len(morphs) or mesh.topology != topology:
            raise ValueError(
                f"the level {mesh!r} needs its mesh's topology, skin and morph targets"
            )
    pairs = [(mesh, checks.not_negative(error, "a level's error")) for mesh, error in levels]
    return tuple(sorted(pairs, key=lambda pair: pair[1]))
