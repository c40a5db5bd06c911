"""An FBX file as a description (see `description.assembly`), with its meshes still polygons."""

import codecs
import math
import re
import statistics
from typing import Any

import numpy as np
import ufbx

from engine.formats.description.packing import Tree
from engine.formats.fbx import bindings
from engine.formats.fbx.clips import describe_clips, is_visibility_inherited
from engine.formats.fbx.materials import describe_materials
from engine.formats.fbx.meshes import describe_mesh, describe_skin, rest_weights
from engine.geometry.arrays import Bytes

_LEFT_OUT = {
    "nurbs_surfaces": "NURBS surfaces are left out: convert them to polygons before exporting",
    "cache_deformers": "geometry caches are not played",
    "constraints": "constraints are not applied: bake the animation when exporting",
}


def describe(content: Bytes, encoding: str) -> Tree:
    scene = _load(content.tobytes().removeprefix(codecs.BOM_UTF8))
    warnings = [message for kind, message in _LEFT_OUT.items() if len(getattr(scene, kind))]
    kept = [node for node in scene.nodes if not _is_plain_root(node)]  # Parents come first.
    places = {node.typed_id: index for index, node in enumerate(kept)}
    nodes = [_node(node, places, scene) for node in kept]
    _hide(scene, nodes, places)
    return {
        "nodes": nodes,
        "meshes": [describe_mesh(mesh, warnings) for mesh in scene.meshes],
        "clips": describe_clips(scene, kept),
        **describe_materials(scene, encoding, warnings),
        "warnings": warnings,
    }


def _load(data: bytes) -> Any:
    conversion = _unit_conversion(data)
    try:
        scene = bindings.load(data, space_conversion=conversion)
    except ValueError as error:  # ufbx does not say why, but the file's outline was sound.
        raise ValueError(
            "a mesh or a curve is damaged: an index is out of range, or an array is cut short"
        ) from error
    if scene.metadata.ascii and not _is_whole(data):  # ufbx would give what it had read so far.
        raise ValueError("the file is cut short, or is not FBX")
    return scene


def _is_whole(text: bytes) -> bool:
    if text.count(b"{") != text.count(b"}"):  # Names and comments may hold braces too.
        text = re.sub(rb'"[^"\n]*"|;[^\n]*', b"", text)
    last_section = re.search(rb"Connections:\s*\{", text)
    return last_section is not None and text.count(b"{") <= text.count(b"}")


def _unit_conversion(data: bytes) -> Any:
    """The way to metres that leaves bones, or else meshes, with a scale nearest to 1.

    Most files hold centimetres. Blender's say so too, but hold metres under a scale of 100.
    """
    bake, adjust = ufbx.SpaceConversion.MODIFY_GEOMETRY, ufbx.SpaceConversion.ADJUST_TRANSFORMS
    outline = bindings.load(data, space_conversion=bake, ignore_all_content=True)
    nodes = [n for n in outline.nodes if n.bone] or [n for n in outline.nodes if n.mesh]
    scales = [math.hypot(*node.node_to_world.c0) for node in nodes or outline.nodes]
    scale = statistics.median([scale for scale in scales if 0 < scale < math.inf] or [1.0])
    adjusted = scale * outline.metadata.geometry_scale
    return adjust if adjusted > 0 and abs(math.log(adjusted)) < abs(math.log(scale)) else bake


def _is_plain_root(node: Any) -> bool:
    return bool(node.is_root) and np.allclose(node.node_to_parent, np.eye(4, 3), 0, 1e-9)


def _node(node: Any, places: dict[int, int], scene: Any) -> Tree:
    position, rotation, scale = node.local_transform
    fields = {
        "name": _name(node),
        "parent": places.get(node.parent.typed_id, -1) if node.parent else -1,
        "position": position,
        "rotation": rotation,
        "scale": scale,
    }
    if node.mesh:
        fields["mesh"] = node.mesh.typed_id
        fields["materials"] = [material.typed_id for material in node.materials]
        fields["weights"] = rest_weights(node.mesh)
        if skin := describe_skin(node, places):
            fields["skin"] = skin
    if node.camera:
        fields["camera"] = _camera(node.camera)
    if node.light and node.light.cast_light:
        fields["light"] = _light(node.light, scene)
    return fields


def _hide(scene: Any, nodes: list[Tree], places: dict[int, int]) -> None:
    """Hidden nodes, those of hidden layers, and all levels of detail but the finest."""
    hidden = [node for node in scene.nodes if not node.visible]
    hidden += [node for layer in scene.display_layers if not layer.visible for node in layer.nodes]
    inherited = is_visibility_inherited(scene)
    for node in (node for node in hidden if node.typed_id in places):
        fields = nodes[places[node.typed_id]]
        if inherited or all(child.is_geometry_transform_helper for child in node.children):
            fields["hidden"] = True
        elif helper := node.geometry_transform_helper:
            nodes[places[helper.typed_id]]["hidden"] = True
        elif node.mesh and not fields["weights"]:  # Its children show, so its mesh moves to one.
            own = {key: fields.pop(key) for key in ("mesh", "materials", "skin") if key in fields}
            name = f"{fields['name']}_geometry"
            nodes.append(own | {"name": name, "parent": places[node.typed_id], "hidden": True})
    for holder in (node for group in scene.lod_groups for node in group.instances):
        levels = [child for child in holder.children if not child.is_geometry_transform_helper]
        for level in levels[1:]:
            nodes[places[level.typed_id]]["hidden"] = True


def _name(node: Any) -> str:
    if node.is_geometry_transform_helper or node.is_scale_helper:
        return f"{_name(node.parent)}_{'scale' if node.is_scale_helper else 'geometry'}"
    return node.name or ("root" if node.is_root else f"node_{node.typed_id}")


def _camera(camera: Any) -> Tree:
    fields = {}
    if camera.projection_mode == ufbx.ProjectionMode.ORTHOGRAPHIC:
        if 0 < camera.orthographic_size.y < math.inf:
            fields["height"] = camera.orthographic_size.y
    elif 0 < camera.field_of_view_deg.y < 180:
        fields["fov"] = camera.field_of_view_deg.y
    if 0 < camera.near_plane < camera.far_plane:
        fields |= {"near": camera.near_plane, "far": camera.far_plane}
    return fields


def _light(light: Any, scene: Any) -> Tree:
    if not math.isfinite(
        sum((*light.color, light.intensity, light.outer_angle, light.inner_angle))
    ):
        raise ValueError(f"light {light.name!r}: it has a number that is not finite")
    kind = {"DIRECTIONAL": "sun", "SPOT": "spot", "AREA": "spot"}.get(light.type.name, "point")
    # FBX gives lights no unit. Blender writes the watts that a lamp sends in all directions.
    watts = kind != "sun" and scene.metadata.exporter == ufbx.Exporter.BLENDER_BINARY
    fields = {
        "kind": kind,
        "color": [min(max(channel, 0.0), 1.0) for channel in light.color],
        "intensity": max(light.intensity, 0.0) / (4 * math.pi if watts else 1),
    }
    if light.type.name == "AREA":  # It shines from one side, and from afar as this spot does.
        fields["outer_angle"] = 90.0
    elif kind == "spot" and light.outer_angle > 0:
        outer = min(light.outer_angle / 2, 90.0)
        inner = min(max(light.inner_angle / 2, 0.0), outer * 0.99)
        fields |= {"inner_angle": inner, "outer_angle": outer}
    return fields
