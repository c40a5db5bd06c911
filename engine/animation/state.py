"""An animator's state as plain data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from engine.animation.curves import PROPERTIES, WEIGHTS
from engine.animation.playback import Playback, Playheads
from engine.animation.rig import Rig
from engine.model.clip import Clip

if TYPE_CHECKING:
    from engine.animation.animator import Animator
    from engine.animation.layer import AnimationLayer

_NUMBERS = ("clock", "weight", "goal", "fade")


def clips_in_use(animator: Animator) -> dict[str, Clip]:
    clips = dict(animator._own_clips)
    for playback in animator._all_playbacks():
        if playback.clip in clips.values():
            continue
        name, number = playback.name, 1
        while name in clips or animator._model_clips.get(name, playback.clip) is not playback.clip:
            number += 1
            name = f"{playback.name}_{number}"
        clips[name] = playback.clip
    return clips


def export(animator: Animator) -> dict[str, Any]:
    """Parts that are as in a new animator are left out, so an idle one gives an empty dict."""
    labels = {clip: name for name, clip in clips_in_use(animator).items()}
    layers = [_export_layer(layer, labels) for layer in animator._layers()]
    rig = animator._rig
    rest = [[*_address(rig, s), rig.rest[s].tolist()] for s in _loose(rig)] if rig else []
    state = {
        "clips": list(animator._own_clips),
        "layers": layers if layers != [{"name": ""}] else [],
        "root_motion": animator.root_motion,
        "in_place": animator.in_place,
        "rest": list(animator._saved_rest or rest),
    }
    return {key: value for key, value in state.items() if value}


def _export_layer(layer: AnimationLayer, labels: dict[Clip, str]) -> dict[str, Any]:
    playing = [
        {"clip": labels[p.clip], "name": p.name, "speed": p.speed, "loop": p.loop}
        | {field: getattr(p, field) for field in _NUMBERS}
        | {"ended": p.ended, "leaving": p.leaving, "due": list(p.due)}
        for p in layer._playbacks
    ]
    fields: tuple[tuple[str, object, object], ...] = (
        ("weight", layer.weight, 1),
        ("mask", layer.mask, None),
        ("speed", layer.speed, 1),
        ("paused", layer.paused, False),
        ("sync", layer._synced, False),
        ("playing", playing, []),
    )
    return {"name": layer.name} | {key: value for key, value, usual in fields if value != usual}


def _loose(rig: Rig) -> list[int]:
    return sorted(rig.driven & rig.loose)


def _address(rig: Rig, slot: int) -> tuple[str, str, int]:
    """A slot as its node's name, its property and its morph target."""
    targets = rig.targets
    node, what = int(targets.nodes[slot]), int(targets.properties[slot])
    part = slot - targets.morph_slots[node].start if what == WEIGHTS else 0
    return "" if node == targets.root else targets.names[node], PROPERTIES[what], part


def restore_rest(rig: Rig, rest: Iterable[Any]) -> None:
    """Loose slots were saved in mid-clip, so they cannot tell where they rest."""
    values = {tuple(address): value for *address, value in rest}
    for slot in _loose(rig):
        rig.rest[slot] = values.get(_address(rig, slot), rig.rest[slot])


def restore(animator: Animator, state: Mapping[str, Any], clips: Mapping[str, Clip]) -> None:
    """Read into a spare animator first, so that a bad state changes nothing."""

    def find(name: str) -> Clip:
        return clips.get(name) or animator._clip(name)

    spare = type(animator)()
    try:
        added = {name: find(name) for name in state.get("clips", ())}
        for fields in state.get("layers", ()):
            layer = spare.layer(str(fields["name"]), fields.get("mask"), fields.get("weight"))
            layer.speed = fields.get("speed", 1)
            layer._paused, layer._synced = bool(fields.get("paused")), bool(fields.get("sync"))
            layer._playbacks = tuple(_read(p, find(p["clip"])) for p in fields.get("playing", ()))
        rest = [
            [str(name), str(what), int(part), [_finite(n) for n in (x, y, z, w)]]
            for name, what, part, (x, y, z, w) in state.get("rest", ())
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"this state does not fit the Animator: {error}") from error
    animator._saved_rest = None
    animator.stop()
    animator._unbind()
    animator._own_clips.update(added)
    bone = state.get("root_motion", False)
    animator._root_motion = bone if isinstance(bone, str) else bool(bone)
    animator._in_place, animator._saved_rest = bool(state.get("in_place")), rest
    old = {layer.name: layer for layer in animator._layers()}  # Users may hold on to these.
    layers = [old.get(source.name, source) for source in spare._layers()]
    animator._upper, animator._unchecked = tuple(layers[1:]), True
    for layer, source in zip(layers, spare._layers(), strict=True):
        for field in ("_playbacks", "_mask", "_weight", "_speed", "_paused", "_synced"):
            setattr(layer, field, getattr(source, field))
        if layer is not animator:
            layer._animator = animator
        for playback in layer._playbacks:
            playback.move_to(animator._heads())
    for layer in layers:
        layer._update()


def _read(fields: Mapping[str, Any], clip: Clip) -> Playback:
    playback = Playback(Playheads(), clip, str(fields["name"]))
    playback.steer(bool(fields["loop"]), _finite(fields["speed"]))
    for field in _NUMBERS:
        setattr(playback, field, _finite(fields[field]))
    playback.ended, playback.leaving = bool(fields["ended"]), bool(fields["leaving"])
    playback.due = [str(mark) for mark in fields["due"]]
    playback.arm()
    return playback


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"{number!r} is not finite")
    return float(number)
