"""The node tree, with its skins, cameras and lights."""

import math

import numpy as np

from engine.formats.gltf import schema
from engine.formats.gltf.extensions import lights, variants, visibility
from engine.formats.gltf.writer.meshes import MeshWriter
from engine.formats.gltf.writer.output import Output, append, text
from engine.geometry.arrays import normalized
from engine.geometry.rotations import IDENTITY
from engine.model import CameraData, Model, Node, Skin

_FARTHEST = 1e6  # metres; an orthographic camera must end somewhere.


def add_nodes(output: Output, model: Model) -> dict[int, list[int]]:
    """Nodes keep their indices. Returns, for each with morphs, the glTF nodes that hold them."""
    gltf, all_lights = output.json, list[lights.Light]()
    rotations = np.array([node.rotation for node in model.nodes], np.float64).reshape(-1, 4)
    for node, rotation in zip(model.nodes, normalized(rotations, IDENTITY).tolist(), strict=True):
        written = schema.lean(
            schema.Node,
            name=text(node.name),
            translation=tuple(map(float, node.position)),
            rotation=tuple(rotation),
            scale=tuple(map(float, node.scale)),
            camera=node.camera and append(gltf.cameras, _camera(node.camera)),
            extensions=output.extensions(
                lights.write(all_lights, node.light) | visibility.write(node.hidden)
            ),
            extras=output.extras(node.extras),
        )
        if node.parent >= 0:
            gltf.nodes[node.parent].children.append(len(gltf.nodes))
        gltf.nodes.append(written)

    variant_names = model.variants
    meshes, skins = MeshWriter(output, variant_names), dict[Skin, int]()
    morphed = {i: _add_parts(output, meshes, skins, node, i) for i, node in enumerate(model.nodes)}
    meshes.materials.textures.finish()
    names = variants.write_names([text(name) or "variant" for name in variant_names])
    gltf.extensions = output.extensions(lights.write_all(all_lights) | names)
    roots = _roots(output, model, list(skins))
    gltf.scene = append(gltf.scenes, schema.Scene(roots, name=text(model.name)))
    return morphed


def _add_parts(
    output: Output, meshes: MeshWriter, skins: dict[Skin, int], node: Node, index: int
) -> list[int]:
    """A glTF mesh is skinned as a whole, so rigid parts beside skinned ones go to a child."""
    nodes, morphed = output.json.nodes, []
    drawn = [part for part in node.parts if part.mesh.indices.size]
    for skinned in (True, False):
        parts = [p for p in drawn if skinned == bool(node.skin and p.mesh.joints is not None)]
        if not parts:
            continue
        holder = index if nodes[index].mesh is None else _add_child(output, index, "rigid")
        nodes[holder].mesh = meshes.index(parts, skinned)
        if skinned and node.skin:
            if node.skin not in skins:
                skins[node.skin] = append(output.json.skins, _skin(output, node.skin))
            nodes[holder].skin = skins[node.skin]
        if count := max(len(part.mesh.morphs) for part in parts):
            nodes[holder].weights = (*map(float, node.weights), *[0.0] * count)[:count]
            morphed.append(holder)
    return morphed


def _add_child(output: Output, parent: int, role: str) -> int:
    nodes = output.json.nodes
    child = append(nodes, schema.Node(name=f"{nodes[parent].name or 'node'}_{role}"))
    nodes[parent].children.append(child)
    return child


def _skin(output: Output, skin: Skin) -> schema.Skin:
    if skin.dual_quaternion:
        output.note("dual-quaternion skins become linear ones")
    joints: dict[int, None] = {}
    for joint in skin.joints.tolist():  # glTF wants each once; a child moves just as it does.
        joints[_add_child(output, joint, "again") if joint in joints else joint] = None
    binds = skin.inverse_binds.astype(np.float32)
    binds[:, 3] = 0, 0, 0, 1
    return schema.Skin(list(joints), output.accessor(binds.swapaxes(1, 2).reshape(-1, 16)))


def _roots(output: Output, model: Model, skins: list[Skin]) -> list[int]:
    """The model's own; or one above them, since the joints of a skin must share a root."""
    root_of: list[int] = []
    for index, node in enumerate(model.nodes):
        root_of.append(index if node.parent < 0 else root_of[node.parent])
    roots = list(dict.fromkeys(root_of))
    if all(len({root_of[joint] for joint in skin.joints.tolist()}) == 1 for skin in skins):
        return roots
    return [append(output.json.nodes, schema.Node(roots, name=text(model.name)))]


def _camera(camera: CameraData) -> schema.Camera:
    if camera.height is None:
        far = camera.far if camera.far < math.inf else None
        lens = schema.Perspective(math.radians(camera.fov), camera.near, far)
        return schema.Camera("perspective", lens)
    half, far = camera.height / 2, camera.far if camera.far < math.inf else _FARTHEST
    box = schema.Orthographic(half, half, max(camera.near, 0.0), far)
    return schema.Camera("orthographic", orthographic=box)
