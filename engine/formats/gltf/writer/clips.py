"""`Clip`s as glTF animations."""

from typing import Any, NamedTuple

import numpy as np

from engine.formats.gltf import schema
from engine.formats.gltf.extensions import animation_pointer as pointers
from engine.formats.gltf.extensions import lights
from engine.formats.gltf.writer.output import Output, append, text
from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import IDENTITY
from engine.model import Clip, Model, Track
from engine.model.origin import ORIGINS, RECORDS
from engine.model.track import bare_name

_PATHS = {ours: glTF for glTF, ours in schema.PROPERTIES.items()}
_INTERPOLATIONS = {ours: glTF for glTF, ours in schema.INTERPOLATIONS.items()}


class _Place(NamedTuple):
    """What a channel sets: `/{array}/{index}/{path}`."""

    array: str
    number: int
    path: str
    factor: float = 1.0


def add_clips(output: Output, model: Model, morphed: dict[int, list[int]]) -> None:
    """`morphed` lists, for each of the model's nodes, the glTF nodes that hold its morphs."""
    names = [(index, node.name) for index, node in enumerate(model.nodes)][::-1]
    by_name = {bare_name(name): i for i, name in names} | {name: i for i, name in names}
    materials = model.materials
    for name, clip in model.clips.items():
        bound: dict[_Place, Track] = {}
        for track in clip.tracks:
            node = _node_of(track, clip, model, by_name)
            if track.property.startswith("material."):
                named = {i: m for i, m in enumerate(materials) if m.name == track.target}
                parts = () if node is None or named else model.nodes[node].parts
                used = [named[track.node]] if track.node in named else named.values()
                used = [*used, *(part.material for part in parts)]
                numbers = [output.materials[m] for m in used if m in output.materials]
            elif node is None:
                numbers = []
            else:
                numbers = morphed[node] if track.property.startswith("weights") else [node]
            places = [p for number in numbers for p in _places(output, track.property, number)]
            if not places:
                output.note(f"clip {name!r}: tracks of what the model lacks are left out")
            bound |= dict.fromkeys(places, track)
        if not bound and model.nodes:  # glTF has no empty animation.
            still = Track("", "position", [0], [model.nodes[0].position])
            bound[_Place("nodes", 0, "translation")] = still
        if bound:
            output.json.animations.append(_animation(output, name, clip, bound))
        else:
            output.note(f"clip {name!r} is left out: the model has no nodes")


def _node_of(track: Track, clip: Clip, model: Model, by_name: dict[str, int]) -> int | None:
    """As an `Animator` finds it: the indices in a clip from another file are that file's."""
    index = track.node if track.node is not None and 0 <= track.node < len(model.nodes) else None
    if index is not None and model.nodes[index].name == track.target:
        return index
    # The model's own clip still drives a node that was renamed.
    own = clip in ORIGINS and ORIGINS[clip].record is RECORDS.get(model)
    return by_name.get(track.target, by_name.get(bare_name(track.target), index if own else None))


def _places(output: Output, what: str, number: int) -> list[_Place]:
    """Where a property of the glTF node or material of this number is, if it has it."""
    if what in _PATHS:
        return [_Place("nodes", number, _PATHS[what])]
    if what.startswith("weights."):
        there = int(what.removeprefix("weights.")) < len(output.json.nodes[number].weights)
        return [_Place("nodes", number, what.replace(".", "/"))] * there
    index: int | None = number
    if what.startswith("camera."):
        index = output.json.nodes[number].camera
    elif what.startswith("light."):
        use = (output.json.nodes[number].extensions or {}).get(lights.NAME)
        index = use and use.light
    if index is None:
        return []
    places = (_Place(a, index, path, k) for a, path, to, k in pointers.MAPPINGS if to == what)
    return [place for place in places if _define(output, place)]


def _define(output: Output, place: _Place) -> bool:
    """Whether a pointer leads anywhere. Extensions that held only defaults are put back in."""
    item: Any = output.json
    keys = f"{place.array}/{place.number}/{place.path}".split("/")
    for depth, key in enumerate(keys):
        if isinstance(item, schema.Struct):
            name = item.__struct_fields__[item.__struct_encode_fields__.index(key)]
            if key == "extensions":
                setattr(item, name, {keys[depth + 1]: {}} | (getattr(item, name) or {}))
                output.extensions({keys[depth + 1]: {}})
            item = getattr(item, name)
        else:
            item = item[int(key)] if isinstance(item, list) else item.get(key, {})
        if item is None:
            return False
    return True


def _animation(
    output: Output, name: str, clip: Clip, bound: dict[_Place, Track]
) -> schema.Animation:
    if clip.marks:
        output.note(f"clip {name!r}: its marks are left out")
    last_key = max(float(track.times[-1]) for track in bound.values())
    if last_key > clip.duration + 1e-4:
        output.note(f"clip {name!r} lasts until its last key, at {last_key:g} s")
    animation = schema.Animation(name=text(name))
    for (array, node, path, factor), track in bound.items():
        # An animation is as long as its keys, so the first track holds its end until then.
        end = clip.duration if not animation.channels and clip.duration > last_key + 1e-6 else None
        times, values, interpolation = _keys(track, end)
        values = values.astype(np.uint8) if track.property == "visible" else values / factor
        if path == "weights":
            count = len(output.json.nodes[node].weights)
            values = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, count)])[..., :count]
        sampler = schema.AnimationSampler(
            output.accessor(times[:, None], bounds=True),
            output.accessor(values.reshape(-1, 1 if path == "weights" else values.shape[-1])),
            interpolation,
        )
        target = schema.ChannelTarget(path, node)
        if track.property not in _PATHS:
            pointer = {pointers.NAME: pointers.Pointer(f"/{array}/{node}/{path}")}
            target = schema.ChannelTarget("pointer", extensions=output.extensions(pointer))
        animation.channels.append(schema.Channel(append(animation.samplers, sampler), target))
    return animation


def _keys(track: Track, end: float | None) -> tuple[Floats, Floats, str]:
    """Times, values and interpolation within glTF's rules, the last value held until `end`."""
    times, values, interpolation = track.times, track.values, track.interpolation
    if end is not None:
        times = np.append(times, np.float32(end))
        values = np.concatenate([values, values[-1:]])
    if interpolation == "cubic":
        values = values.copy()
        if end is not None:
            values[-2, 2] = values[-1, 0] = 0
        if track.property == "rotation":
            values[:, 1] = normalized(values[:, 1], IDENTITY)
        if len(times) == 1:  # A spline needs two keys.
            values, interpolation = values[:, 1], "step"
    # Times must rise strictly. Positive floats are ordered as their bits, so that a repeated time
    # can move on to the next float.
    steps = np.arange(len(times), dtype=np.int32)
    bits = np.maximum.accumulate(np.abs(times).view(np.int32) - steps) + steps
    return bits.view(np.float32), values, _INTERPOLATIONS[interpolation]
