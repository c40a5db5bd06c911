"""`Clip`s as glTF animations."""

import numpy as np

from engine.formats.gltf import schema
from engine.formats.gltf.writer.output import Output, append, text
from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import IDENTITY
from engine.model import Clip, Model, Track

_PATHS = {ours: glTF for glTF, ours in schema.PROPERTIES.items()}
_INTERPOLATIONS = {ours: glTF for glTF, ours in schema.INTERPOLATIONS.items()}


def add_clips(output: Output, model: Model, morphed: dict[int, list[int]]) -> None:
    """`morphed` lists, for each of the model's nodes, the glTF nodes that hold its morphs."""
    by_name = {node.name: index for index, node in reversed(list(enumerate(model.nodes)))}
    for name, clip in model.clips.items():
        bound: dict[tuple[int, str], Track] = {}
        for track in clip.tracks:
            own = track.node is not None and 0 <= track.node < len(model.nodes)
            node = track.node if own else by_name.get(track.target)
            if node is None:
                output.note(f"clip {name!r}: tracks of nodes that the model lacks are left out")
                continue
            for target in morphed[node] if track.property == "weights" else [node]:
                bound[target, track.property] = track
        if not bound and model.nodes:  # glTF has no empty animation.
            bound[0, "position"] = Track("", "position", [0], [model.nodes[0].position])
        if bound:
            output.json.animations.append(_animation(output, name, clip, bound))
        else:
            output.note(f"clip {name!r} is left out: the model has no nodes")


def _animation(
    output: Output, name: str, clip: Clip, bound: dict[tuple[int, str], Track]
) -> schema.Animation:
    if clip.marks:
        output.note(f"clip {name!r}: its marks are left out")
    last_key = max(float(track.times[-1]) for track in bound.values())
    if last_key > clip.duration + 1e-4:
        output.note(f"clip {name!r} lasts until its last key, at {last_key:g} s")
    animation = schema.Animation(name=text(name))
    for (node, kind), track in bound.items():
        # An animation is as long as its keys, so the first track holds its end until then.
        end = clip.duration if not animation.channels and clip.duration > last_key + 1e-6 else None
        times, values, interpolation = _keys(track, end)
        if kind == "weights":
            count = len(output.json.nodes[node].weights)
            values = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, count)])[..., :count]
        sampler = schema.AnimationSampler(
            output.accessor(times[:, None], bounds=True),
            output.accessor(values.reshape(-1, 1 if kind == "weights" else values.shape[-1])),
            interpolation,
        )
        target = schema.ChannelTarget(_PATHS[track.property], node)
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
