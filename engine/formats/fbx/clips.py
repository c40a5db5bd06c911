"""Animation stacks, baked into linear tracks."""

import math
import re
from typing import Any

import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.fbx import bindings
from engine.formats.fbx.meshes import channels, shape_weights
from engine.geometry.arrays import Floats

_LEAST_RATE = 60  # Samples a second, along curves whose keys are far apart.
_MOST_SAMPLES = 4096  # Between two keys.
_PROPERTIES = ("position", "rotation", "scale")


def describe_clips(scene: Any, nodes: list[Any]) -> list[Tree]:
    """A clip for each stack, in the file's order. Tracks index `nodes`."""
    fps = scene.settings.frames_per_second
    rate = fps * math.ceil(_LEAST_RATE / fps) if 1 <= fps <= 240 else _LEAST_RATE
    skeleton = _skeleton(scene)
    return [_clip(scene, stack, nodes, skeleton, rate) for stack in scene.anim_stacks]


def is_visibility_inherited(scene: Any) -> bool:
    """Whether hiding a node hides its children, as in Maya. Blender and 3ds Max hide it alone."""
    about = scene.metadata
    return not re.search("(?i)blender|3ds ?max", about.creator + about.original_application.name)


def _skeleton(scene: Any) -> set[int]:
    """The bones and what carries them; in a file with no mesh, every node."""
    bones = [node for node in scene.nodes if node.bone or not len(scene.meshes)]
    found: set[int] = set()
    for node in [*bones, *(cluster.bone_node for cluster in scene.skin_clusters)]:
        while node and node.typed_id not in found:
            found.add(node.typed_id)
            node = node.parent
    return found


def _clip(scene: Any, stack: Any, nodes: list[Any], skeleton: set[int], rate: float) -> Tree:
    baked = bindings.bake(
        scene,
        stack.anim,
        resample_rate=float(rate),
        max_keyframe_segments=_MOST_SAMPLES,
        key_reduction_enabled=True,
    )
    begin, end = stack.time_begin, stack.time_end
    if end <= begin:  # No range was saved.
        begin, end = sorted((baked.key_time_min, baked.key_time_max))
    moved = {node.typed_id: node for node in baked.nodes}
    sliders, switches = (
        {
            element.element_id: _keys(prop.keys, begin, end)
            for element in baked.elements
            for prop in element.props
            if prop.name == name
        }
        for name in ("DeformPercent", "Visibility")
    )
    tracks, inherited = [], is_visibility_inherited(scene)
    for index, node in enumerate(nodes):
        curves = {}
        if keys := moved.get(node.typed_id):
            lists = (keys.translation_keys, keys.rotation_keys, keys.scale_keys)
            curves = {p: _keys(k, begin, end) for p, k in zip(_PROPERTIES, lists, strict=True)}
        elif moved and node.typed_id in skeleton:
            # Exporters drop still curves, but a character in another file may rest differently.
            held = zip(_PROPERTIES, node.local_transform, strict=True)
            curves = {name: (np.zeros(1), np.array([value])) for name, value in held}
        if sliders and node.mesh and (weights := _weights(channels(node.mesh), sliders)):
            curves["weights"] = weights
        times, shown = switches.get(node.element_id, (np.zeros(1), np.ones((1, 1))))
        # Exporters key every node's visibility, so a constant one is no track.
        if np.ptp(shown[:, 0]) and (inherited or node.mesh or node.geometry_transform_helper):
            curves["visible"] = times, (shown[:, :1] > 0).astype(float)
        tracks += [_track(index, name, *curve) for name, curve in curves.items()]
    return {"name": stack.name, "duration": end - begin, "tracks": tracks}


def _keys(keys: Any, begin: float, end: float) -> tuple[Floats, Floats]:
    """(n,) times from `begin` and (n, width) values, cut to the clip's range."""
    rows = np.array([(key.time, *key.value) for key in keys])
    times, values = rows[:, 0], rows[:, 1:]
    if not np.isfinite(rows).all():
        raise ValueError("an animation curve has a key that is not finite")
    kept = np.unique(np.clip(times, begin, end))
    return kept - begin, np.column_stack([np.interp(kept, times, lane) for lane in values.T])


def _weights(
    mesh_channels: list[Any], sliders: dict[int, tuple[Floats, Floats]]
) -> tuple[Floats, Floats] | None:
    """One curve for all of a mesh's morph targets, if any of its sliders moves."""
    if not any(channel.element_id in sliders for channel in mesh_channels):
        return None
    curves, moments = [], []
    for channel in mesh_channels:
        held = np.zeros(1), np.array([[100 * channel.weight]])
        times, percent = sliders.get(channel.element_id, held)
        values = percent[:, 0] / 100
        curves.append((times, values))
        moments.append(times)
        if len(channel.keyframes) > 1:  # The weights turn a corner at each in-between.
            stops = [0.0, *(key.target_weight for key in channel.keyframes)]
            moments += [_crossings(times, values, stop) for stop in stops]
    times = np.unique(np.concatenate(moments))
    pairs = zip(mesh_channels, curves, strict=True)
    return times, np.hstack([shape_weights(c, np.interp(times, *curve)) for c, curve in pairs])


def _crossings(times: Floats, values: Floats, level: float) -> Floats:
    """The times between keys at which a linear curve passes `level`."""
    at = np.flatnonzero((values[:-1] - level) * (values[1:] - level) < 0)
    fraction = (level - values[at]) / (values[at + 1] - values[at])
    return np.asarray(times[at] + fraction * (times[at + 1] - times[at]))


def _track(node: int, name: str, times: Floats, values: Floats) -> Tree:
    with np.errstate(over="ignore"):
        times, values = times.astype(np.float32), values.astype(np.float32)
    if (values == values[0]).all():
        times, values = np.zeros(1, np.float32), values[:1]
    return {"node": node, "property": name, "times": times, "values": values}
