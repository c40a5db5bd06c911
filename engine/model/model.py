"""What a file holds, ready to be spawned any number of times."""

from __future__ import annotations

import importlib
import os
import pkgutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import AssetError
from engine.geometry.arrays import Floats, normalized
from engine.geometry.map_coordinates import local_origin
from engine.geometry.rotations import IDENTITY, compose, decompose, transform_points, without_shear
from engine.model.bounds import Bounds
from engine.model.clip import Clip
from engine.model.deform import morphed, skinned
from engine.model.format_table import WRITERS, handler_for
from engine.model.material import Material
from engine.model.mesh import Mesh
from engine.model.nodes import Node, Part
from engine.model.texture import Texture
from engine.schema import Strict


class Model(Strict):
    """A tree of nodes with their meshes, materials, skins and clips. It needs no GL.

    `path` is the file it was loaded from, `sources` every file that was read for it, and
    `warnings` what could not be used.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        clips: Iterable[Clip] = (),
        *,
        name: str = "model",
        warnings: Iterable[str] = (),
        sources: Iterable[Path] = (),
        extras: Any = None,
    ) -> None:
        self.nodes, self.name, self.extras = list(nodes), name, extras
        self.warnings, self.sources = list(warnings), list(sources)
        self.path: Path | None = None
        self.load_options: dict[str, Any] = {}
        self.clips: dict[str, Clip] = {}
        repeats: dict[str, int] = {}
        for index, clip in enumerate(clips):
            clip.name = wanted = clip.name or f"clip_{index}"
            while clip.name in self.clips:
                repeats[wanted] = repeats.get(wanted, 1) + 1
                clip.name = f"{wanted}_{repeats[wanted]}"
            self.clips[clip.name] = clip
        self.check()

    def check(self) -> None:
        """Raise `ValueError` unless the nodes and their skins fit together."""
        for index, node in enumerate(self.nodes):
            if not -1 <= node.parent < index:
                raise ValueError(f"node {node.name!r} must come after its parent")
            if node.skin is None:
                continue
            joints, binds = node.skin.joints, node.skin.inverse_binds
            if not len(joints) or joints.min() < 0 or joints.max() >= len(self.nodes):
                raise ValueError(f"the skin of {node.name!r} names a node that is not there")
            if binds.shape != (len(joints), 4, 4) or not np.isfinite(binds).all():
                raise ValueError(f"the skin of {node.name!r} needs a finite matrix for each joint")
            for part in node.parts:
                if part.mesh.joints is not None and part.mesh.joints.max(initial=0) >= len(joints):
                    raise ValueError(f"{node.name!r} uses a joint past its skin's {len(joints)}")
        if not all(np.isfinite(column).all() for column in self.rest_pose()):
            raise ValueError("a node's position, rotation or scale is not finite")

    @property
    def meshes(self) -> list[Mesh]:
        """Each mesh once, in the order of first use."""
        return list(dict.fromkeys(part.mesh for node in self.nodes for part in node.parts))

    @property
    def materials(self) -> list[Material]:
        """Each material once, in the order of first use."""
        parts = [part for node in self.nodes for part in node.parts]
        return list(dict.fromkeys(m for p in parts for m in (p.material, *p.variants.values())))

    @property
    def variants(self) -> list[str]:
        """The names of the sets of materials that an instance can switch between."""
        return list(dict.fromkeys(v for n in self.nodes for p in n.parts for v in p.variants))

    @property
    def bounds(self) -> Bounds:
        """Around what shows of the model as stored, with skins and morphs applied."""
        boxes = [
            Bounds.around(p[part.mesh.used])
            for _, part, p in self.posed()
            if part.mesh.indices.size
        ]
        return Bounds.around(np.array(boxes, np.float32))

    def rest_pose(self) -> tuple[Floats, Floats, Floats]:
        """The nodes' local positions (n, 3), rotations (n, 4) and scales (n, 3)."""
        with np.errstate(over="ignore", invalid="ignore"):
            rotations = np.array([n.rotation for n in self.nodes], np.float64).reshape(-1, 4)
            return (
                np.array([n.position for n in self.nodes], np.float32).reshape(-1, 3),
                normalized(rotations, IDENTITY).astype(np.float32),
                np.array([n.scale for n in self.nodes], np.float32).reshape(-1, 3),
            )

    def node_matrices(self) -> Floats:
        """(n, 4, 4): each node in the model's space, as stored."""
        matrices = compose(*self.rest_pose())
        for index, node in enumerate(self.nodes):
            if node.parent >= 0:
                matrices[index] = matrices[node.parent] @ matrices[index]
        return matrices

    def posed(self) -> Iterator[tuple[int, Part, Floats]]:
        """Each part that shows, with its node's index and its positions in the model's space."""
        matrices, hidden = self.node_matrices(), set()
        for index, node in enumerate(self.nodes):
            if node.hidden or node.parent in hidden:
                hidden.add(index)
                continue
            for part in node.parts:
                positions = morphed(part.mesh, np.array(node.weights, np.float32))
                if node.skin is None or part.mesh.joints is None:
                    yield index, part, transform_points(matrices[index], positions)
                else:
                    palette = matrices[node.skin.joints] @ node.skin.inverse_binds
                    dual = node.skin.dual_quaternion
                    yield index, part, skinned(part.mesh, positions, palette, dual)

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Write a .glb, an .obj or a registered format. Returns what the format could not hold."""
        write = handler_for(file := Path(path), WRITERS)
        if self.was_read_from(file):
            raise AssetError(file, "the model was read from this file: save it under another name")
        for texture in (v for material in self.materials for v in material.settings.values()):
            if isinstance(texture, Texture) and texture.image.foreign:
                cause = f"its model names {texture.image.foreign}, which is outside its folder"
                raise AssetError(file, f"{cause} and is not exported: put a copy beside the model")
        return list(write(self, file) or ())

    def to_trimesh(self) -> Any:
        """A trimesh Scene of the parts that show, as posed at rest, with their materials."""
        scene, matrices = importlib.import_module("trimesh").Scene(), self.node_matrices()
        for index, part, positions in self.posed():
            node, mesh = self.nodes[index], part.mesh
            painted = mesh.colors is not None and not part.material.color_map
            shape, matrix = mesh.to_trimesh(None if painted else part.material), matrices[index]
            if mesh.deforms:
                shape.vertices, matrix = positions, np.eye(4)
            scene.add_geometry(shape, geom_name=node.name, transform=matrix)
        return scene

    @staticmethod
    def from_trimesh(source: Any) -> Model:
        """From a trimesh Scene, Trimesh or PointCloud, with its materials and textures."""
        from engine.model.trimesh_conversion import material_of, mesh_arguments

        parts, shifts = {}, {}
        for key, shape in getattr(source, "geometry", {"mesh": source}).items():
            arguments, shifts[key] = mesh_arguments(shape), np.eye(4)
            if (origin := local_origin(shape.vertices)) is not None:
                arguments["positions"], shifts[key][:3, 3] = shape.vertices - origin, origin
            parts[key] = Part(Mesh(**arguments), material_of(shape))
        placed = {"mesh": (np.eye(4), "mesh")}
        if graph := getattr(source, "graph", None):
            placed = {name: graph[name] for name in graph.nodes_geometry}
        nodes: list[Node] = []
        for name, (matrix, key) in placed.items():
            parent = -1
            for factor in without_shear(matrix @ shifts[key]):
                at, turn, scale = (tuple(column[0].tolist()) for column in decompose(factor[None]))
                nodes.append(Node(f"{name}_shear", parent, at, turn, scale))
                parent = len(nodes) - 1
            nodes[-1].name, nodes[-1].parts = str(name), [parts[key]]
        return Model(nodes)

    def was_read_from(self, path: Path) -> bool:
        """Internal: whether `path` is one of `sources`, under any name."""
        return _identity(path) in set(map(_identity, self.sources)) - {None}

    def _repr_png_(self) -> bytes:
        return bytes(pkgutil.resolve_name("engine.notebook:picture")(self))  # A layer above.

    def __repr__(self) -> str:
        counts = f"{len(self.nodes)} nodes, {len(self.meshes)} meshes, {len(self.clips)} clips"
        return f"<Model {self.name!r}: {counts}>"


def _identity(path: Path) -> tuple[int, int | Path] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino or path.resolve()  # Some drives number no files.
