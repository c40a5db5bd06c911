"""The build of a 3MF file as a description, with its objects from whichever part holds them."""

import functools
from typing import TypeAlias
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.description.nodes import Z_UP_TO_Y_UP, add_node, check_instancing
from engine.formats.description.packing import Tree
from engine.formats.description.reading import reader
from engine.formats.threemf.meshes import Meshes
from engine.formats.threemf.package import Package, part_name
from engine.formats.threemf.slicers import Project, Setting
from engine.formats.xml_text import numbers

_METRES = {"micron": 1e-6, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048, "meter": 1.0}
_Key: TypeAlias = tuple[str, str]  # An object's part, and its id there.


def describe(content: bytes, encoding: str) -> Tree:
    return _Build(Package(content)).describe()


class _Build:
    def __init__(self, package: Package) -> None:
        self.model, self.root = functools.cache(package.xml), package.root_model()
        self.resources = functools.cache(self._read_resources)
        self.mesh = functools.cache(self._read_mesh)
        self.metres = _METRES.get(self.model(self.root).get("unit", ""), 0.001)
        self.project = Project(package)
        self.builder = Meshes(package, self.project)
        self.nodes: list[Tree] = []
        self.meshes: list[Tree] = []

    def describe(self) -> Tree:
        top = (self.root, "")
        uses, waiting = {}, [top]
        while waiting:
            if (key := waiting.pop()) not in uses:
                uses[key] = self._uses(key)
                waiting += [target for target, _ in uses[key]]
        check_instancing({key: [target for target, _ in used] for key, used in uses.items()})
        add_node(self.nodes, "3MF", -1, Z_UP_TO_Y_UP)
        placing = [(use, top, 0, 0) for use in reversed(uses[top])]
        while placing:
            (key, element), holder, parent, filament = placing.pop()
            about = (key[1], None) if holder == top else (holder[1], key[1])
            setting = self.project.settings.get(about, Setting())
            filament = setting.filament or filament
            index = self._place(key, element, parent, setting._replace(filament=filament))
            placing += [(use, key, index, filament) for use in reversed(uses[key])]
        if not self.meshes:
            raise ValueError("its build holds no meshes")
        for node in self.nodes:
            if "mesh" in node:
                node["materials"] = range(len(self.builder.materials))
        surfaces = {"materials": self.builder.materials, "images": self.builder.images}
        scene = {"nodes": self.nodes, "meshes": self.meshes}
        return scene | surfaces

    def _read_resources(self, part: str) -> dict[str, Element]:
        return {each.get("id", ""): each for each in self.model(part).iterfind("resources/*")}

    def _object(self, key: _Key) -> Element:
        if (found := self.resources(key[0]).get(key[1])) is None:
            raise ValueError(f"{key[0]} has no object {key[1][:40]!r}")
        return found

    def _uses(self, key: _Key) -> list[tuple[_Key, Element]]:
        """The components of an object, or the items of the build, each with what it names."""
        part, uses = key[0], []
        owner = self._object(key) if key[1] else self.model(part)
        for use in owner.iterfind("components/component" if key[1] else "build/item"):
            path = next((v for k, v in use.attrib.items() if k.endswith(":path")), None)
            uses.append(((part_name(path) if path else part, use.get("objectid") or "?"), use))
        return uses

    def _place(self, key: _Key, use: Element, parent: int, setting: Setting) -> int:
        owner, matrix = self._object(key), np.eye(4)
        if use.get("transform"):
            matrix[:3] = numbers(use.get("transform"), 12).reshape(4, 3).T
            matrix[:3, 3] *= self.metres
        name = setting.name or f"Object_{key[1]}"
        index = add_node(self.nodes, name, parent, matrix)
        self.nodes[index] |= {"hidden": not setting.printed, "extras": {"id": key[1]}}
        volumes = self.project.volumes.get(key[1], []) if key[0] == self.root else []
        if owner.find("mesh") is not None and not volumes:
            self.nodes[index]["mesh"] = self.mesh(key, None, None, setting.filament)
        for span, volume in volumes:
            if len(volumes) > 1:
                self.nodes.append({"name": volume.name or name, "parent": index})
            mesh = self.mesh(key, span.start, span.stop, volume.filament or setting.filament)
            self.nodes[-1] |= {"mesh": mesh, "hidden": not volume.printed}
        return index

    def _read_mesh(self, key: _Key, start: int | None, stop: int | None, filament: int) -> int:
        owner, resources = self._object(key), self.resources(key[0])
        mesh = self.builder.build(owner, resources, slice(start, stop), filament)
        self.meshes.append(mesh | {"positions": mesh["positions"] * self.metres})
        return len(self.meshes) - 1


read = reader(describe)
