"""A COLLADA file's visual scene as a description, in metres with Y up."""

import functools
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from engine.formats.collada.clips import read_clips
from engine.formats.collada.controllers import read_influences, read_joints, read_morphs
from engine.formats.collada.document import Document
from engine.formats.collada.geometry import Slot, read_geometry
from engine.formats.collada.materials import Materials, is_double_sided
from engine.formats.collada.transforms import local_matrices
from engine.formats.description.nodes import Z_UP_TO_Y_UP, add_node, check_instancing
from engine.formats.description.packing import Tree
from engine.formats.description.reading import reader

_TO_Y_UP = {
    "Z_UP": Z_UP_TO_Y_UP,
    "X_UP": np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]),
}


def describe(content: bytes, encoding: str) -> Tree:
    return _Scene(Document(content, encoding)).describe()


class _Scene:
    def __init__(self, document: Document) -> None:
        self.document, self.materials = document, Materials(document)
        self.nodes: list[Tree] = []
        self.meshes: list[Tree] = []
        self.places: dict[Element, list[int]] = {}  # Of each <node>, and each <morph>'s users.
        self.mesh = functools.cache(self._read_mesh)
        self.joints_under = functools.cache(self._read_joints_under)
        # Blender instances the plain geometry even where a morph is made for it.
        morphs = document.root.iterfind("library_controllers/controller/morph")
        self.morphs = {document.find("geometry", m.get("source")): m for m in morphs}

    def describe(self) -> Tree:
        document, top = self.document, self._visual_scene()
        children, waiting = {}, [top]
        while waiting:
            if (node := waiting.pop()) not in children:
                children[node] = self._children(node)
                waiting += children[node]
        check_instancing(children)
        animated = {c.get("target", "").partition("/")[0] for c in document.root.iter("channel")}
        up = _TO_Y_UP.get((document.root.findtext("asset/up_axis") or "").strip(), np.eye(4))
        placing = [(top, -1)]
        while placing:
            node, parent = placing.pop()
            name = (self.nodes and node.get("name")) or node.get("id") or node.get("sid")
            name = name or (f"node_{len(self.nodes)}" if self.nodes else "root")
            matrix = local_matrices(node, document.metres, {})[0] if self.nodes else up
            if not np.isfinite(matrix).all() and node.find("instance_camera") is not None:
                matrix = np.eye(4)  # SketchUp writes such views, and they are not drawn.
            index = add_node(self.nodes, name, parent, matrix, node.get("id") not in animated)
            if (node.findtext("extra/technique/visibility") or "").strip() in ("0", "false"):
                self.nodes[index]["hidden"] = True
            self.places.setdefault(node, []).append(index)
            placing += [(child, index) for child in reversed(children[node])]
        for node, indices in list(self.places.items()):
            for use in node:
                if use.tag in ("instance_geometry", "instance_controller"):
                    for index in indices:
                        self._attach(use, index)
        clips = read_clips(document, self.places, self.nodes)
        return {
            "nodes": self.nodes,
            "meshes": self.meshes,
            "clips": clips,
            "materials": self.materials.described,
            "images": self.materials.images,
            "warnings": document.warnings,
            "edges_apart": True,
        }

    def _visual_scene(self) -> Element:
        """The one that the file chooses; or its first; or else one made of all its geometries."""
        root = self.document.root
        chosen = (use.get("url") for use in root.iterfind("scene/instance_visual_scene"))
        scene = self.document.find("visual_scene", next(chosen, None))
        scene = root.find("library_visual_scenes/visual_scene") if scene is None else scene
        if scene is None:
            scene = Element("visual_scene")
            for geometry in root.iter("geometry"):
                SubElement(scene, "instance_geometry", url=geometry.get("id", ""))
        if not len(scene):
            raise ValueError("it holds no nodes and no meshes")
        return scene

    def _children(self, node: Element) -> list[Element]:
        children = node.findall("node")
        for url in (use.get("url", "") for use in node.findall("instance_node")):
            if (found := self.document.find("node", url)) is None:
                self.document.warnings.append(f"node {url[:80]!r} is not in this file")
            else:
                children.append(found)
        return children

    def _attach(self, use: Element, index: int) -> None:
        """Give a node the mesh that an instance names, or a child for it if they deform apart."""
        document, url, skin = self.document, use.get("url", ""), None
        for _ in range(2 if use.tag == "instance_controller" else 0):  # A skin may hold a morph.
            controller = document.find("controller", url)
            for each in () if controller is None else controller:
                if each.tag in ("skin", "morph"):
                    url, skin = each.get("source", ""), each if each.tag == "skin" else skin
        geometry = document.find("geometry", url)
        if geometry is None or geometry.find("mesh") is None:
            document.warnings.append(f"geometry {url[:80]!r} is not a mesh in this file")
            return
        node = self.nodes[index]
        if "mesh" in node:
            rigid = skin is None and geometry not in self.morphs
            if rigid and not node.keys() & {"skin", "weights"}:
                mesh, slots, _ = self.mesh(geometry, None)
                materials = [self._material(use, slot, geometry) for slot in slots]
                node.setdefault("more_meshes", []).append((mesh, materials))
                return
            index = add_node(self.nodes, f"{node['name']}_part", index, np.eye(4))
            node = self.nodes[index]
        if skin is not None:
            names, binds = read_joints(document, skin)
            known = self.joints_under(tuple(each.text for each in use.findall("skeleton")))
            if missing := [name for name in names if name not in known]:
                document.warnings.append(f"joint {missing[0][:80]!r} of a skin is not in the scene")
            binds[[name not in known for name in names] + [False]] = binds[-1]
            joints = np.array([*(known.get(name, index) for name in names), index])
            node["skin"] = {"joints": joints, "inverse_binds": binds}
        node["mesh"], slots, weights = self.mesh(geometry, skin)
        if skin is not None and len(joints) == 1:
            del node["skin"]
        if weights:
            node["weights"] = weights
            self.places.setdefault(self.morphs[geometry], []).append(index)
        node["materials"] = [self._material(use, slot, geometry) for slot in slots]

    def _read_mesh(
        self, geometry: Element, skin: Element | None
    ) -> tuple[int, list[Slot], list[float]]:
        document, weights = self.document, list[float]()
        mesh, slots = read_geometry(document, geometry)
        if geometry in self.morphs:
            mesh["morphs"], weights = read_morphs(
                document, self.morphs[geometry], mesh["positions"]
            )
        if skin is not None:
            count = len(read_joints(document, skin)[0])
            mesh["influences"] = read_influences(document, skin, count) if count else []
        self.meshes.append(mesh | {"linear_colors": self.materials.linear_colors})
        return len(self.meshes) - 1, slots, weights

    def _read_joints_under(self, skeletons: tuple[str | None, ...]) -> dict[str | None, int]:
        """Nodes by what a skin may call them. A sid is unique only within one skeleton."""
        roots = [self.document.find("node", url) for url in skeletons]
        near = [node for root in roots if root is not None for node in root.iter("node")]
        every = list(self.places)
        order = [("name", every), ("sid", every), ("id", every), ("sid", near)]
        return {
            node.get(key): self.places[node][0]
            for key, nodes in order
            for node in reversed(nodes)
            if node.tag == "node" and node in self.places
        }

    def _material(self, use: Element, slot: Slot, geometry: Element) -> int:
        bound = use.findall("bind_material/technique_common/instance_material")
        named = [each for each in bound if each.get("symbol") == slot.symbol]
        binding = next(iter(named or bound), Element("none", target=slot.symbol))
        second = frozenset(
            each.get("semantic", "")
            for each in binding.findall("bind_vertex_input")
            if slot.second_uv_set and each.get("input_set") == slot.second_uv_set
        )
        return self.materials.index(binding.get("target"), second, is_double_sided(geometry))


read = reader(describe)
