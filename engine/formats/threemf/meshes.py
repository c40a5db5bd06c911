"""A 3MF object's triangles, with the materials, colours and textures that they name."""

import contextlib
import copy
import operator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.threemf.package import Package
from engine.formats.threemf.slicers import Project, painted_pieces
from engine.formats.xml_text import numbers
from engine.geometry.arrays import Floats, Ints
from engine.model.color import to_linear, to_srgb

_WRAPS = {"wrap": "repeat", "mirror": "mirror"}


class _Group(NamedTuple):
    """What each index of a group of properties stands for."""

    materials: Ints
    colors: Floats | None = None
    uvs: Floats | None = None


class Meshes:
    """Builds one file's meshes, and collects the description's `materials` and `images`.

    Material 0 is the plain one, and those that follow are the slicer's filaments.
    """

    def __init__(self, package: Package, project: Project) -> None:
        self._package, self._filaments = package, len(project.colors)
        self._groups: dict[Element, _Group | None] = {}
        self.materials: list[Tree] = []
        self.images: list[Tree] = []
        self._add("DefaultMaterial", "#CCCCCC")
        for number, color in enumerate(project.colors, 1):
            self._add(f"filament_{number}", color[:7])

    def build(
        self, owner: Element, resources: dict[str, Element], span: slice, filament: int
    ) -> Tree:
        """A span of an object's triangles, as `description.polygons` takes them."""
        triangles = owner.findall("mesh/triangles/triangle")[span]
        positions = _table(owner.findall("mesh/vertices/vertex"), "x", "y", "z")
        corners: Ints = _table(triangles, "v1", "v2", "v3").astype(np.int64)
        if corners.size and not 0 <= corners.min() <= corners.max() < len(positions):
            raise ValueError(f"object {owner.get('id')}: an index is out of range of its vertices")
        base = (filament or 1) if (filament or 1) <= self._filaments else 0
        slots, attributes = np.full(len(corners), base), {}
        codes = [t.get("paint_color") or t.get("slic3rpe:mmu_segmentation") for t in triangles]
        if self._filaments and any(codes):
            positions, corners, paint = _painted(positions[corners], codes)
            slots = np.where((paint > 0) & (paint <= self._filaments), paint, base)
        else:
            attributes = self._properties(owner, triangles, resources, slots)
        mesh = {"name": owner.get("name", ""), "positions": positions, "attributes": attributes}
        mesh |= {"corners": corners.ravel(), "face_sizes": np.full(len(corners), 3)}
        mesh["face_slots"] = slots
        if beams := owner.findall("mesh/beamlattice/beams/beam"):
            mesh |= _with_beams(mesh, _table(beams, "v1", "v2").astype(np.int64), base)
        return mesh

    def _properties(
        self, owner: Element, triangles: list[Element], resources: dict[str, Element], slots: Ints
    ) -> Tree:
        """The corners' colours and UVs. Each triangle's material goes into `slots`."""
        default = owner.get("pid")
        named: dict[str | None, list[tuple[int | str, ...]]] = {}
        for number, triangle in enumerate(triangles):
            if key := triangle.get("pid", default):
                first = triangle.get("p1") or owner.get("pindex", "0")
                row = number, first, triangle.get("p2", first), triangle.get("p3", first)
                named.setdefault(key, []).append(row)
        attributes: Tree = {}
        for key, rows in named.items():
            if group := self._group(resources.get(key or ""), resources):
                table = np.array(rows, float).astype(np.int64)
                faces, picks = table[:, 0], table[:, 1:].clip(0, len(group.materials) - 1)
                slots[faces] = group.materials[picks[:, 0]]
                for name, values in (("colors", group.colors), ("uvs", group.uvs)):
                    if values is not None:
                        if name not in attributes:
                            attributes[name] = np.ones((len(slots), 3, values.shape[1]), "f4")
                        attributes[name][faces] = values[picks]
        return {name: values.reshape(3 * len(slots), -1) for name, values in attributes.items()}

    def _group(self, element: Element | None, resources: dict[str, Element]) -> _Group | None:
        if element is None or not len(element):
            return None
        if element not in self._groups:
            self._groups[element] = None  # Until it is read, so that it cannot name itself.
            self._groups[element] = self._read_group(element, resources)
        return self._groups[element]

    def _read_group(self, element: Element, resources: dict[str, Element]) -> _Group | None:
        if element.tag == "basematerials":
            made = [self._add(e.get("name", ""), e.get("displaycolor", "")) for e in element]
            return _Group(np.array(made))
        if element.tag == "colorgroup":
            colors = np.array([_rgba(entry.get("color", "")) for entry in element])
            return _Group(np.full(len(element), self._add("colors", "#FFFFFF")), colors[:, :3])
        if element.tag == "texture2dgroup":
            material = self._textured(resources.get(element.get("texid", ""), element))
            return _Group(np.full(len(element), material), uvs=_table(list(element), "u", "v"))
        return self._layered(element, resources) if element.tag == "multiproperties" else None

    def _layered(self, element: Element, resources: dict[str, Element]) -> _Group | None:
        """The top layer; or the top picture, over the colour of the layer below it."""
        keys, layers = element.get("pids", "").split(), []
        lists = [entry.get("pindices", "").split() + ["0"] * len(keys) for entry in element]
        for number, key in enumerate(keys):
            if group := self._group(resources.get(key), resources):
                picks = np.array([row[number] for row in lists], float).astype(np.int64)
                picks = picks.clip(0, len(group.materials) - 1)
                layers.append(_Group(*(a if a is None else a[picks] for a in group)))  # type: ignore[arg-type]
        pictures = [number for number, layer in enumerate(layers) if layer.uvs is not None]
        if not pictures or pictures[-1] == 0:
            return layers[pictures[-1] if pictures else -1] if layers else None
        below, top = layers[pictures[-1] - 1 : pictures[-1] + 1]
        linear = self.materials[below.materials[0]]["settings"]["color"][:3]
        backdrop = to_srgb(np.array(linear)) if below.colors is None else below.colors[0]
        material = copy.deepcopy(self.materials[top.materials[0]])
        material["maps"]["color_map"]["backdrop"] = backdrop.tolist()
        self.materials.append(material)
        return top._replace(materials=np.full(len(element), len(self.materials) - 1))

    def _add(self, name: str, color: str) -> int:
        *rgb, alpha = _rgba(color)
        linear = [*to_linear(np.array(rgb)).tolist(), alpha or 1.0]
        self.materials.append({"settings": {"name": name, "color": linear}, "maps": {}})
        return len(self.materials) - 1

    def _textured(self, texture: Element) -> int:
        path = texture.get("path", "")
        content = np.frombuffer(self._package.read(path) or b"", np.uint8)
        wrap = [_WRAPS.get(texture.get(f"tilestyle{axis}", "wrap"), "clamp") for axis in "uv"]
        use = {"image": len(self.images), "sampling": {"wrap": wrap}}
        self.images.append({"reference": path, "content": content})
        index = self._add(path.rpartition("/")[2], "#FFFFFF")
        self.materials[index]["maps"]["color_map"] = use | {"settings": {"alpha_mode": "opaque"}}
        return index


def _table(elements: list[Element], *names: str) -> Floats:
    try:
        rows = map(operator.itemgetter(*names), (element.attrib for element in elements))
        return numbers(" ".join(map(" ".join, rows)), len(elements) * len(names)).reshape(
            -1, len(names)
        )
    except KeyError as error:
        raise ValueError(f"a <{elements[0].tag}> has no {error}") from error


def _with_beams(mesh: Tree, ends: Ints, slot: int) -> Tree:
    """A lattice's beams as lines, beside the triangles."""
    return {
        "corners": np.append(mesh["corners"], ends),
        "face_sizes": np.append(mesh["face_sizes"], np.full(len(ends), 2)),
        "face_slots": np.append(mesh["face_slots"], np.full(len(ends), slot)),
        "attributes": {
            name: np.pad(rows, ((0, ends.size), (0, 0)), constant_values=1)
            for name, rows in mesh["attributes"].items()
        },
    }


def _rgba(text: str) -> list[float]:
    """From #RRGGBB or #RRGGBBAA; grey if it is neither."""
    with contextlib.suppress(ValueError):
        if len(channels := bytes.fromhex(text.strip().lstrip("#"))) in (3, 4):
            return [channel / 255 for channel in (*channels, 255)[:4]]
    return [0.8, 0.8, 0.8, 1.0]


def _painted(triangles: Floats, codes: list[str | None]) -> tuple[Floats, Ints, Ints]:
    """The positions, (t, 3) corners and filaments of triangles that are cut by their paint."""
    pairs = zip(codes, triangles, strict=True)
    pieces, paint = zip(*(p for c, t in pairs for p in painted_pieces(c or "", t)), strict=True)
    positions, corners = np.unique(np.concatenate(pieces), axis=0, return_inverse=True)
    return positions, corners.reshape(-1, 3), np.array(paint)
