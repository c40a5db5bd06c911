"""An animator's state as plain data."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from engine.animation.playback import Playback, Playheads
from engine.animation.stack import NEVER, LayerStack, LayerState, fraction, mask_of
from engine.model.clip import Clip
from engine.schema import checks

_NUMBERS = ("clock", "weight", "goal", "fade")


def clips_in_use(stack: LayerStack) -> dict[str, Clip]:
    clips = dict(stack.own_clips)
    for playback in stack.playbacks:
        if playback.clip in clips.values():
            continue
        name, number = playback.name, 1
        while name in clips or stack.model_clips.get(name, playback.clip) is not playback.clip:
            number += 1
            name = f"{playback.name}_{number}"
        clips[name] = playback.clip
    return clips


def export(stack: LayerStack) -> dict[str, Any]:
    """Parts that are as in a new animator are left out, so an idle one gives an empty dict."""
    labels = {clip: name for name, clip in clips_in_use(stack).items()}
    layers = [_export_layer(layer, labels) for layer in stack.layers]
    state = {
        "clips": list(stack.own_clips),
        "layers": layers if layers != [{"name": ""}] else [],
        "root_motion": stack.root_motion,
        "in_place": stack.in_place,
        "rest": stack.rig.saved_rest() if stack.rig else list(stack.saved_rest or ()),
    }
    return {key: value for key, value in state.items() if value}


def _export_layer(layer: LayerState, labels: dict[Clip, str]) -> dict[str, Any]:
    playing = [
        {"clip": labels[p.clip], "name": p.name, "speed": p.speed, "loop": p.loop}
        | {field: getattr(p, field) for field in _NUMBERS}
        | {"ended": p.ended, "leaving": p.leaving, "due": list(p.due)}
        | ({"travel": p.travel.tolist()} if p.travel.any() else {})
        for p in layer.playbacks
    ]
    fields: tuple[tuple[str, object, object], ...] = (
        ("weight", layer.weight, 1),
        ("mask", None if layer.mask is None else dict(layer.mask), None),
        ("speed", layer.speed, 1),
        ("paused", layer.paused, False),
        ("sync", layer.sync, False),
        ("additive", layer.additive, False),
        ("fade_at_end", layer.fade_at_end, None),
        ("asked_at", list(layer.asked_at), list(NEVER)),
        ("playing", playing, []),
    )
    return {"name": layer.name} | {key: value for key, value, usual in fields if value != usual}


def restore(stack: LayerStack, state: Mapping[str, Any], clips: Mapping[str, Clip]) -> None:
    """It reads all before it sets anything, so that a bad state changes nothing."""

    def find(name: str) -> Clip:
        return clips.get(name) or stack.clip(name)

    try:
        added = {name: find(name) for name in state.get("clips", ())}
        read = {"": LayerState()}
        read |= {str(f["name"]): _read_layer(f, find) for f in state.get("layers", ())}
        rest = [
            [
                str(name),
                str(what),
                int(part),
                [checks.finite(n, "a rest pose") for n in (x, y, z, w)],
            ]
            for name, what, part, (x, y, z, w) in state.get("rest", ())
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"this state does not fit the Animator: {error}") from error
    for layer in stack.layers:
        layer.fade_to({}, 0)
    stack.unbind()
    stack.commit()
    stack.own_clips.update(added)
    bone = state.get("root_motion", False)
    stack.root_motion = bone if isinstance(bone, str) else bool(bone)
    stack.in_place, stack.saved_rest = bool(state.get("in_place")), rest
    stack.unchecked = False
    old = {layer.name: layer for layer in stack.layers}  # Users may have handles on these.
    stack.layers = [old.get(name, layer) for name, layer in read.items()]
    for layer in stack.layers:
        for field in dataclasses.fields(layer):
            setattr(layer, field.name, getattr(read[layer.name], field.name))
    for playback in stack.playbacks:
        playback.move_to(stack.heads)
    stack.commit()


def _read_layer(fields: Mapping[str, Any], find: Callable[[str], Clip]) -> LayerState:
    step, time = fields.get("asked_at", NEVER)
    return LayerState(
        str(fields["name"]),
        tuple(_read_playback(each, find(each["clip"])) for each in fields.get("playing", ())),
        mask_of(fields.get("mask")),
        fraction(fields.get("weight", 1), "a layer's weight"),
        checks.finite(fields.get("speed", 1), "speed"),
        bool(fields.get("paused")),
        bool(fields.get("sync")),
        (float(step), float(time)),
        bool(fields.get("additive")),
        checks.not_negative(fields["fade_at_end"], "a fade") if "fade_at_end" in fields else None,
    )


def _read_playback(fields: Mapping[str, Any], clip: Clip) -> Playback:
    playback = Playback(Playheads(), clip, str(fields["name"]))
    playback.steer(bool(fields["loop"]), checks.finite(fields["speed"], "speed"))
    for field in _NUMBERS:
        setattr(playback, field, checks.finite(fields[field], field))
    playback.ended, playback.leaving = bool(fields["ended"]), bool(fields["leaving"])
    playback.due = [str(mark) for mark in fields["due"]]
    playback.travel[:] = [checks.finite(n, "travel") for n in fields.get("travel", (0, 0, 0))]
    playback.arm()
    return playback
