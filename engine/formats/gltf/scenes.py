"""Which of a file's nodes go into the model, and in what order."""

from typing import NamedTuple

from engine.errors import nearest
from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.formats.limits import MAX_DEPTH, MAX_NODES, require_within


class Selection(NamedTuple):
    """All in the file's node indices."""

    scene: schema.Scene
    order: list[int]  # Parents first. Besides those shown: their joints, and all their ancestors.
    parents: list[int]  # Of every node; -1 for a root.
    shown: set[int]  # Those in the scene.


def select(document: Document, choice: int | str | None) -> Selection:
    gltf = document.json
    if not gltf.nodes:  # A library of meshes.
        gltf.nodes = [schema.Node(name=m.name, mesh=index) for index, m in enumerate(gltf.meshes)]
    require_within(document.path, len(gltf.nodes), MAX_NODES, "nodes", "nodes")
    parents = _parents(document)
    roots = [index for index, parent in enumerate(parents) if parent < 0]
    scene = _scene(document, choice) or schema.Scene(nodes=roots)
    for index in scene.nodes:
        document.item(gltf.nodes, index, "node", "the scene")
    first = [index for index in scene.nodes if parents[index] < 0]
    order = _depth_first(document, list(dict.fromkeys(first + roots)))

    shown = set(scene.nodes)
    for index in order:
        if parents[index] in shown:
            shown.add(index)
    needed = set(shown)
    for skin, user in {gltf.nodes[index].skin: index for index in sorted(shown)}.items():
        if skin is not None:
            joints = document.item(gltf.skins, skin, "skin", f"nodes[{user}]").joints
            document.item(gltf.nodes, max(joints), "node", f"skins[{skin}]")
            needed.update(joints)
    for index in reversed(order):
        if index in needed:
            needed.add(parents[index])
    return Selection(scene, [index for index in order if index in needed], parents, shown)


def _scene(document: Document, choice: int | str | None) -> schema.Scene | None:
    scenes = document.json.scenes
    if choice is None:
        return document.item(scenes, document.json.scene or 0, "scene", "scene") if scenes else None
    names = [scene.name or "" for scene in scenes]
    if isinstance(choice, str):
        if choice not in names:
            hint = nearest(choice, filter(None, names))
            raise document.error("scenes", f"none is named {choice!r}{hint}")
        return scenes[names.index(choice)]
    if not 0 <= choice < len(scenes):
        raise document.error("scenes", f"scene {choice} is out of range: there are {len(scenes)}")
    return scenes[choice]


def _parents(document: Document) -> list[int]:
    nodes = document.json.nodes
    parents = [-1] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.children:
            document.item(nodes, child, "node", f"nodes[{index}].children")
            if parents[child] >= 0:
                cause = f"is a child of both node {parents[child]} and node {index}"
                raise document.error(f"nodes[{child}]", f"{cause}: a cycle or a second parent")
            parents[child] = index
    return parents


def _depth_first(document: Document, roots: list[int]) -> list[int]:
    nodes = document.json.nodes
    order, stack = [], [(root, 1) for root in reversed(roots)]
    while stack:
        index, depth = stack.pop()
        if depth > MAX_DEPTH:
            raise document.error(f"nodes[{index}]", f"is nested past the limit of {MAX_DEPTH:,}")
        order.append(index)
        stack += [(child, depth + 1) for child in reversed(nodes[index].children)]
    if len(order) < len(nodes):
        lost = min(set(range(len(nodes))).difference(order))
        raise document.error(f"nodes[{lost}]", "its parents form a cycle")
    return order
