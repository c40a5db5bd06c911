"""What `engine info` prints, as plain lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from pathlib import Path
from typing import TYPE_CHECKING

from engine.model import Bounds, Color, Material, Mesh, Model, Node, Texture

if TYPE_CHECKING:
    from engine.world import World

_DEEPEST_INDENT = 24  # Past it the depth is a number, or a long chain would fill a disk.


def model_lines(model: Model) -> Iterator[str]:
    meshes = {mesh: index for index, mesh in enumerate(model.meshes)}
    materials = {material: index for index, material in enumerate(model.materials)}
    triangles = sum(len(part.mesh.triangles) for node in model.nodes for part in node.parts)
    vertices = sum(len(mesh.positions) for mesh in meshes)
    yield f"{model.path}: {_count(triangles, 'triangle')}, {_count(vertices, 'vertex', 'vertices')}"
    yield _bounds(model.bounds)
    bones = {
        joint for skin in {n.skin for n in model.nodes} if skin for joint in skin.joints.tolist()
    }
    labels = [_node(node, i in bones, meshes, materials) for i, node in enumerate(model.nodes)]
    yield from _section("Nodes", labels, _tree(labels, [node.parent for node in model.nodes]))
    yield from _section("Meshes", meshes, (f"{i}: {_mesh(m)}" for m, i in meshes.items()))
    described = (f"{i}: {_material(material)}" for material, i in materials.items())
    yield from _section("Materials", materials, described)
    yield from _section("Variants", model.variants, model.variants)
    clips = (
        f"{name}: {clip.duration:.3f} s, {_count(len(clip.tracks), 'track')}"
        for name, clip in model.clips.items()
    )
    yield from _section("Clips", model.clips, clips)
    yield from _section("Warnings", model.warnings, model.warnings)


def world_lines(world: World, file: Path) -> Iterator[str]:
    from engine.scene import ModelInstance, Name, Transform

    yield str(file.absolute())
    yield _bounds(world.bounds())
    entities = world.entities()
    above = [world.parent(entity) for entity in entities]
    while (now := world.entities()) != entities:  # Asking for a parent can make a bone an entity.
        entities, above = now, [world.parent(entity) for entity in now]
    labels = []
    for entity in entities:
        kinds = [
            f"model {held.model.path or held.model.name}"
            if isinstance(held, ModelInstance)
            else type(held).__name__
            for held in world.components(entity)
            if not isinstance(held, Name | Transform)
        ]
        labels.append(_label(world.try_get(entity, Name) or f"entity {entity}", kinds))
    place = {entity: index for index, entity in enumerate(entities)}
    yield from _section("Entities", labels, _tree(labels, [place.get(e or 0, -1) for e in above]))


def _section(title: str, items: Sized, lines: Iterable[str]) -> Iterator[str]:
    if len(items):
        yield from ("", f"{title} ({len(items):,})")
        yield from (f"  {line}" for line in lines)


def _tree(labels: list[str], parents: list[int]) -> Iterator[str]:
    children: dict[int, list[int]] = {}
    for index, parent in enumerate(parents):
        children.setdefault(parent, []).append(index)
    stack = [(root, 0) for root in reversed(children.get(-1, []))]
    while stack:
        index, depth = stack.pop()
        note = f"[depth {depth}] " if depth > _DEEPEST_INDENT else ""
        yield "  " * min(depth, _DEEPEST_INDENT) + note + labels[index]
        stack += [(child, depth + 1) for child in reversed(children.get(index, []))]


def _node(node: Node, bone: bool, meshes: dict[Mesh, int], materials: dict[Material, int]) -> str:
    notes = ["bone"] if bone else []
    notes += [f"mesh {meshes[p.mesh]} with material {materials[p.material]}" for p in node.parts]
    notes += [f"skin of {_count(len(node.skin.joints), 'bone')}"] if node.skin else []
    notes += [f"{node.light.kind} light"] if node.light else []
    notes += ["camera"] if node.camera else []
    return _label(node.name, notes)


def _label(name: str, notes: list[str]) -> str:
    return f"{name}  ({', '.join(notes)})" if notes else name


def _mesh(mesh: Mesh) -> str:
    notes = [_count(len(mesh.positions), "vertex", "vertices")]
    whole = mesh.topology == "triangles"
    notes += [_count(len(mesh.triangles), "triangle") if whole else mesh.topology]
    notes += [
        name for name in ("uvs", "uvs2", "colors", "joints") if getattr(mesh, name) is not None
    ]
    notes += [_count(len(mesh.morphs), "morph target")] if mesh.morphs else []
    return ", ".join(notes)


def _material(material: Material) -> str:
    notes: list[str] = [material.shading]
    for name, value in material.settings.items():
        if isinstance(value, Texture):
            file = f" {value.image.path.name}" if value.image.path else ""
            notes.append(f"{name}{file} {value.size[0]}x{value.size[1]}")
        elif isinstance(value, Color):
            channels = (min(round(255 * c), 255) for c in value[: 3 if value.a == 1 else 4])
            notes.append(f"{name} #{bytes(channels).hex()}")
        elif isinstance(value, float):
            notes.append(f"{name} {value:.3g}")
        elif name in ("alpha_mode", "double_sided"):
            notes.append(f"{name} {value}")
    return _label(material.name or "unnamed", notes)


def _bounds(box: Bounds) -> str:
    low, high, size = ([f"{value + 0:.4g}" for value in point] for point in (*box, box.size))
    return f"Bounds: ({', '.join(low)}) to ({', '.join(high)}), {' x '.join(size)} m"


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
