"""Polygons, skins and blend shapes, copied out of ufbx."""

from typing import Any

import numpy as np
import ufbx

from engine.formats.description.packing import Tree
from engine.formats.fbx.bindings import integers, numbers
from engine.geometry.arrays import Floats, ranges

_WIDTHS = {"normals": 3, "uvs": 2, "uvs2": 2, "colors": 4}


def describe_mesh(mesh: Any, warnings: list[str]) -> Tree:
    """What `polygons.split_meshes` takes. `attributes` have a row for each corner."""
    name = _name(mesh)
    starts, sizes = numbers(mesh.faces, np.int64).reshape(-1, 2).T
    corners = ranges(starts, sizes)
    layers = {"normals": mesh.vertex_normal, "colors": mesh.vertex_color}
    layers |= zip(("uvs", "uvs2"), (uvs.vertex_uv for uvs in mesh.uv_sets), strict=False)
    attributes = {}
    for kind, layer in layers.items():
        if layer.exists:
            values = numbers(layer.values).reshape(-1, _WIDTHS[kind])
            indices = integers(layer.indices)[corners]
            if (indices >= len(values)).any():  # How exporters mark a face that was never mapped.
                warnings.append(f"mesh {name!r}: some corners have no {kind}")
            absent = np.full((1, _WIDTHS[kind]), kind == "colors", np.float32)
            attributes[kind] = np.vstack([values, absent])[np.minimum(indices, len(values))]
    skin = _skin_of(mesh)
    if skin and 0 < (shares := _dual_shares(skin, mesh)).mean() < 1:
        attributes["linear_share"] = 1 - shares[integers(mesh.vertex_indices)[corners], None]
    return {
        "name": name,
        "positions": numbers(mesh.vertices, np.float64).reshape(-1, 3),
        "corners": integers(mesh.vertex_indices)[corners],
        "face_sizes": sizes,
        "face_slots": integers(mesh.face_material),
        "attributes": attributes,
        "influences": [
            {"vertices": integers(cluster.vertices), "weights": numbers(cluster.weights)}
            for cluster in _clusters(skin)
        ],
        "morphs": [
            _morph(channel, key.shape) for channel in channels(mesh) for key in channel.keyframes
        ],
    }


def _name(mesh: Any) -> str:
    """Most exporters name only the node."""
    holders = (n.parent if n.is_geometry_transform_helper else n for n in mesh.instances)
    return str(mesh.name or next((node.name for node in holders), ""))


def describe_skin(node: Any, places: dict[int, int]) -> Tree | None:
    """`Skin`'s fields. The last joint is the mesh's own node, for vertices with no weights."""
    skin = _skin_of(node.mesh)
    if not skin:
        return None
    clusters = _clusters(skin)
    columns = [*(cluster.geometry_to_bone for cluster in clusters), node.geometry_to_node]
    binds = np.tile(np.eye(4, dtype=np.float32), (len(columns), 1, 1))
    with np.errstate(over="ignore"):
        binds[:, :3] = np.array(columns).swapaxes(1, 2)
    bones = [*(cluster.bone_node for cluster in clusters), node]
    return {
        "joints": np.array([places[bone.typed_id] for bone in bones], np.int32),
        "inverse_binds": binds,
        "dual_quaternion": bool(_dual_shares(skin, node.mesh).any()),
    }


def _dual_shares(skin: Any, mesh: Any) -> Floats:
    """For each vertex, how much of its skinning is by dual quaternions, from 0 to 1."""
    dual = skin.skinning_method == ufbx.SkinningMethod.DUAL_QUATERNION
    shares = np.full(max(mesh.num_vertices, 1), dual, np.float32)
    if skin.skinning_method == ufbx.SkinningMethod.BLENDED_DQ_LINEAR:
        vertices, weights = integers(skin.dq_vertices), numbers(skin.dq_weights)
        known = vertices < len(shares)
        shares[vertices[known]] = np.nan_to_num(weights[known]).clip(0, 1)
    return shares


def _skin_of(mesh: Any) -> Any:
    return next((skin for skin in mesh.skin_deformers if _clusters(skin)), None)


def _clusters(skin: Any) -> list[Any]:
    clusters = skin.clusters if skin else ()
    return [cluster for cluster in clusters if cluster.bone_node and not cluster.bone_node.is_root]


def channels(mesh: Any) -> list[Any]:
    """The mesh's sliders. Each drives one shape and its in-betweens: one morph target apiece."""
    sliders = [channel for deformer in mesh.blend_deformers for channel in deformer.channels]
    return [channel for channel in sliders if len(channel.keyframes)]


def rest_weights(mesh: Any) -> list[float]:
    return [key.effective_weight for channel in channels(mesh) for key in channel.keyframes]


def shape_weights(channel: Any, slider: Floats) -> Floats:
    """(n, shapes) weights at (n,) slider values: the two nearest shapes, mixed or extrapolated."""
    stops = np.array([*(key.target_weight for key in channel.keyframes), 0.0])  # Last: no shape.
    order = np.argsort(stops, kind="stable")
    above = np.clip(np.searchsorted(stops[order], slider), 1, len(stops) - 1)
    low, high = order[above - 1], order[above]
    span = stops[high] - stops[low]
    mix = (slider - stops[low]) / np.where(span > 0, span, np.inf)
    weights, rows = np.zeros((len(slider), len(stops))), np.arange(len(slider))
    weights[rows, low], weights[rows, high] = np.where(span > 0, 1 - mix, 0), mix
    return weights[:, :-1]


def _morph(channel: Any, shape: Any) -> Tree:
    vertices = integers(shape.offset_vertices)
    offsets = {
        "positions": numbers(shape.position_offsets).reshape(-1, 3),
        "normals": numbers(shape.normal_offsets).reshape(-1, 3),
    }
    if len(offsets["normals"]) != len(vertices) or not offsets["normals"].any():
        del offsets["normals"]
    if len(shape.offset_weights) == len(vertices):
        offsets["positions"] *= numbers(shape.offset_weights)[:, None]
    # Maya names a slider "deformer.shape".
    name = (
        channel.name.rpartition(".")[2] if channel.name.endswith(f".{shape.name}") else channel.name
    )
    full = shape.element_id == channel.target_shape.element_id
    return {"name": name if full else shape.name, "vertices": vertices, "offsets": offsets}
