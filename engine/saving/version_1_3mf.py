"""The materials that a 3MF file had in format 1, when each object was read with only one."""

from __future__ import annotations

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from engine.formats.files import read_bytes
from engine.formats.threemf.package import Package
from engine.model import Model


class FormerMaterial(NamedTuple):
    """The nodes that were drawn wholly in it, and its `displaycolor` if it has one."""

    nodes: list[int]
    color: str


def former_materials(model: Model) -> list[FormerMaterial]:
    """In the order of their indices in a scene. Empty if the file is not there."""
    if not (model.nodes and model.path and model.path.is_file()):
        return []
    package = Package(read_bytes(model.path))
    resources = {e.get("id"): e for e in package.xml(package.root_model()).iterfind("resources/*")}
    first = next((e for e in resources.values() if e.tag in ("basematerials", "texture2d")), None)
    usual = first[0] if first is not None and len(first) else first
    users: dict[Element | None, list[int]] = {}
    for index, node in enumerate(model.nodes):
        if node.parts:  # A slicer's volume is a child of its object.
            owner = resources.get((node.extras or model.nodes[node.parent].extras)["id"])
            own = None if owner is None else _material_of(owner, resources)
            users.setdefault(usual if own is None else own, []).append(index)
    return [FormerMaterial(nodes, _color_of(material)) for material, nodes in users.items()]


def _color_of(material: Element | None) -> str:
    found = material is not None and re.match("#[0-9a-fA-F]{6}", material.get("displaycolor", ""))
    return found[0] if found else ""


def _material_of(owner: Element, resources: dict[str | None, Element]) -> Element | None:
    """The one that an object names, or else the last that one of its triangles does."""
    for user in (owner, *reversed(owner.findall("mesh/triangles/triangle"))):
        group, pick = resources.get(user.get("pid", "")), user.get("pindex") or user.get("p1")
        if group is not None and pick:
            if group.tag == "texture2dgroup":
                return resources.get(group.get("texid"))
            if group.tag == "basematerials":
                return group[int(pick)]
    return None
