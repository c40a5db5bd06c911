"""glTF primitives as `Mesh`es."""

import itertools
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError
from engine.formats.gltf import schema, topology
from engine.formats.gltf.accessors import Accessors, as_floats
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import draco
from engine.formats.limits import MAX_TRIANGLES, require_within
from engine.formats.mending import mend_attributes
from engine.geometry.arrays import Ints
from engine.geometry.distinct import distinct_rows
from engine.model import Mesh, MorphTarget

Columns: TypeAlias = dict[str, NDArray[Any]]  # (vertices, width) arrays, by `Mesh`'s keywords.

_WIDTHS = {"POSITION": (3,), "NORMAL": (3,), "TEXCOORD": (2,), "COLOR": (3, 4)}  # Others have 4.
_MORPHED = ("POSITION", "NORMAL", "TANGENT")
_SMALL_POOL = 1024  # vertices


class Meshes:
    """Primitives that name the same accessors give one `Mesh`, so they are drawn together."""

    def __init__(self, document: Document, accessors: Accessors, keep_order: bool) -> None:
        self._keep_order = keep_order
        self._document, self._accessors = document, accessors
        self._made: dict[object, Mesh] = {}
        primitives = [primitive for mesh in document.json.meshes for primitive in mesh.primitives]
        pairs = {(p.attributes.get("POSITION"), p.indices) for p in primitives}
        self._index_lists = Counter(positions for positions, _ in pairs)

    def mesh(self, owner: int, primitive: schema.Primitive, place: str) -> Mesh | None:
        """A primitive of the file's mesh `owner`; None if it has nothing to draw."""
        if "POSITION" not in primitive.attributes:
            self._document.warn(place, "has no POSITION, and is left out")
            return None
        mesh = self._document.json.meshes[owner]
        names = _target_names(mesh, len(primitive.targets))
        packed = draco.packing(self._document, primitive, place)
        accessors = [tuple(group.items()) for group in (primitive.attributes, *primitive.targets)]
        key = (*accessors, *names, primitive.indices, primitive.mode, packed and packed.buffer_view)
        if key not in self._made:
            try:
                name = mesh.name or f"mesh_{owner}"
                self._made[key] = self._build(primitive, packed, name, names, place)
            except ValueError as error:
                raise self._document.error(place, str(error)) from error
        return self._made[key]

    def _build(
        self,
        primitive: schema.Primitive,
        packed: draco.Packed | None,
        name: str,
        target_names: list[str],
        place: str,
    ) -> Mesh:
        document, accessors, mode = self._document, self._accessors, primitive.mode
        unpacked, indices = (
            draco.decode(document, accessors, packed, place) if packed else ({}, None)
        )
        if indices is not None:
            mode = schema.TRIANGLES  # Draco gives a list, also of what was a strip.
        elif primitive.indices is not None:
            indices = accessors.integers(primitive.indices, 1, f"{place}.indices")
        columns = self._columns(primitive, unpacked, place)
        count = len(columns["positions"])
        targets = self._targets(primitive, columns, place)
        groups = [columns, *targets]

        kept, indices = self._vertices(primitive, groups, indices)
        rows = count if kept is None else len(kept)
        document.spend(4 * rows * sum(a.shape[1] for g in groups for a in g.values()), place)
        if kept is not None:
            columns, *targets = [{k: a.take(kept, axis=0) for k, a in g.items()} for g in groups]
        kind, faces = topology.as_list(indices, mode)
        require_within(document.path, len(faces), MAX_TRIANGLES, kind, place)
        arrays: dict[str, Any] = {"indices": faces, **_with_influences(columns)}
        for note in mend_attributes(arrays):
            document.warn(place, note)
        still = {"positions": np.zeros((rows, 3), np.float32)} if targets else {}
        document.spend(12 * rows * sum("positions" not in target for target in targets), place)
        return Mesh(
            **arrays,
            morphs=[
                MorphTarget(n, **still | t) for n, t in zip(target_names, targets, strict=True)
            ],
            topology=kind,
            flat="normals" not in arrays,
            linear_colors=True,
            name=name,
            copy=False,
        )

    def _columns(self, primitive: schema.Primitive, unpacked: Columns, place: str) -> Columns:
        """The vertex attributes; sets of joints and weights keep their glTF names."""
        attributes = primitive.attributes
        names = {glTF: ours for glTF, ours in schema.ATTRIBUTES.items() if glTF in attributes}
        if "NORMAL" not in names:
            names.pop("TANGENT", None)  # As the specification says.
        for number in itertools.count():
            pair = {f"{kind}_{number}" for kind in ("JOINTS", "WEIGHTS")}
            if not pair & attributes.keys():
                break
            if pair - attributes.keys():
                self._document.warn(place, f"has only one of {' and '.join(sorted(pair))}")
                break
            names |= {name: name for name in pair}
        columns: Columns = {}
        for name, ours in names.items():
            at, index = f"{place}.attributes.{name}", attributes[name]
            if name == "POSITION" or not ours.islower() or self._fits(name, index, primitive, at):
                columns[ours] = self._column(name, index, unpacked.get(name), at)
                self._check_length(columns[ours], columns, at)
        return columns

    def _fits(self, name: str, index: int, primitive: schema.Primitive, place: str) -> bool:
        """Whether an attribute that the mesh can do without is usable. If not, it is a warning."""
        count = self._document.json.accessors[primitive.attributes["POSITION"]].count
        try:
            own = self._accessors.declared(index, _WIDTHS.get(name.partition("_")[0], (4,)), place)
            if own.count != count:
                raise self._document.error(place, f"has {own.count} rows, but POSITION has {count}")
        except AssetError as error:
            self._document.warnings[f"{error}, so it is left out"] = None
            return False
        return True

    def _column(
        self, name: str, index: int, unpacked: NDArray[Any] | None, place: str
    ) -> NDArray[Any]:
        kind = name.partition("_")[0]
        widths = _WIDTHS.get(kind, (4,))
        accessor = self._accessors.declared(index, widths, place)
        if kind == "COLOR":
            accessor.normalized = True  # Integers can mean nothing else, flagged or not.
        if unpacked is None:
            if kind == "JOINTS":
                return self._accessors.integers(index, 4, place)
            return self._accessors.floats(index, widths, place)
        if unpacked.shape[1] not in widths:
            raise self._document.error(place, f"has {unpacked.shape[1]} numbers a vertex in Draco")
        return unpacked.astype(np.int64) if kind == "JOINTS" else as_floats(unpacked, accessor)

    def _targets(self, primitive: schema.Primitive, columns: Columns, place: str) -> list[Columns]:
        targets: list[Columns] = []
        for number, target in enumerate(primitive.targets):
            targets.append({})
            for name, index in target.items():
                at = f"{place}.targets[{number}].{name[:40]}"
                if name not in _MORPHED:
                    self._document.warn(place, f"morphs of {name[:40]} are ignored")
                elif schema.ATTRIBUTES[name] in columns:
                    offsets = self._accessors.floats(
                        index, (3, 4) if name == "TANGENT" else (3,), at
                    )
                    self._check_length(offsets, columns, at)
                    offsets = offsets if name == "POSITION" else np.nan_to_num(offsets)
                    targets[-1][schema.ATTRIBUTES[name]] = offsets[:, :3]
        return targets

    def _check_length(self, column: NDArray[Any], columns: Columns, place: str) -> None:
        if len(column) != (count := len(columns["positions"])):
            raise self._document.error(place, f"has {len(column)} rows, but POSITION has {count}")

    def _vertices(
        self, primitive: schema.Primitive, groups: list[Columns], indices: Ints | None
    ) -> tuple[Ints | None, Ints]:
        """The vertices to keep (None for all), and the (n,) indices among them."""
        count = len(groups[0]["positions"])
        if indices is None:
            if primitive.mode != schema.TRIANGLES or self._keep_order:
                return None, np.arange(count, dtype=np.uint32)
            columns = [column for group in groups for column in group.values()]
            self._document.spend(sum(column.nbytes for column in columns), "meshes")
            return distinct_rows(columns)
        indices = indices.reshape(-1)
        # Some exporters put a whole scene in one pool; a copy of it for each part is quadratic.
        shared = self._index_lists[primitive.attributes["POSITION"]] > 1 and not self._keep_order
        if not (shared and count > max(_SMALL_POOL, len(indices) // 2) and len(indices)):
            return None, indices
        kept, renumbered = np.unique(indices, return_inverse=True)
        if kept[0] < 0 or kept[-1] >= count:
            return None, indices  # For `Mesh` to refuse.
        return kept, renumbered


def _with_influences(columns: Columns) -> Columns:
    """`columns`, with all sets of joints and of weights side by side in one array each."""
    arrays = {name: array for name, array in columns.items() if name.islower()}
    if sets := range((len(columns) - len(arrays)) // 2):
        weights = np.concatenate([columns[f"WEIGHTS_{n}"] for n in sets], axis=1)
        joints = np.concatenate([columns[f"JOINTS_{n}"] for n in sets], axis=1)
        weights[~((weights > 0) & (weights < np.inf))] = 0
        joints[weights == 0] = 0  # Exporters leave any number beside a weight of nothing.
        arrays |= {"joints": joints, "weights": weights}
    return arrays


def _target_names(mesh: schema.Mesh, count: int) -> list[str]:
    """By the convention of `extras.targetNames`."""
    names = mesh.extras.get("targetNames") if isinstance(mesh.extras, dict) else None
    given = dict(enumerate(names[:count])) if isinstance(names, list) else {}
    return [
        name if isinstance(name := given.get(index), str) and name else f"morph_{index}"
        for index in range(count)
    ]
