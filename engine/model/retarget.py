"""Carrying motion over to a rig with other names, bone axes, proportions and rest pose.

Each bone of the target turns, in the space of its body, as its counterpart turns from its own
reference pose. Limbs also point exactly as their counterparts do. The hips' path is scaled by leg
length, at the height that puts the lowest part as far from the ground as the source's is.
Matrices are (frames, 4, 4) or, for orientations, (frames, 3, 3).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from engine.geometry.arrays import Floats
from engine.geometry.rotations import arc, compose
from engine.model.body_rig import SOLES, BodyRig, Rigged, orientation
from engine.model.humanoid import ESSENTIAL, PARENTS, SIDES
from engine.model.track import Track

_RATE = 30  # Keys a second, at least; at most four times as many.
_MOST_KEYS = 200_000
# The bones that point as their counterparts do, each with the one that it points at.
_AIMS = {above: role for role, above in PARENTS.items() if above.endswith(("arm", "leg", "1", "2"))}
_AIMS |= {f"{side}_hand": f"{side}_middle_1" for side in SIDES}


def retarget_tracks(
    tracks: Sequence[Track],
    duration: float,
    source: Rigged,
    target: Rigged,
    bones: Mapping[str, str],
) -> list[Track]:
    """See `Clip.retarget`."""
    old, new = BodyRig(source), BodyRig(target)
    pairs = _pair(old, new, bones)
    for body in (old, new):
        body.measure()
    times = _key_times(tracks, duration)
    posed = old.pose(tracks, times)
    to_new = new.facing @ old.facing.T
    roles = {bone: role for role, bone in new.roles.items()}
    above = {bone: new.above(bone, pairs) for bone in pairs}
    hips = new.roles.get("hips", min(pairs))

    turns: dict[int, Floats] = {}  # From the target's reference pose, in its model's space.
    aligned: dict[int | None, Floats] = {}  # What makes that pose like the source's.
    for bone in _top_down(above):
        own = pairs[bone]
        turn = to_new @ orientation(posed[own]) @ orientation(old.reference[own]).T @ to_new.T
        align = aligned.get(above[bone], np.eye(3))
        role, below = roles.get(bone), [b for b in pairs if above[b] == bone]
        aim = new.roles.get(_AIMS.get(role, "")) if role else below[0] if len(below) == 1 else None
        if role in SOLES:  # Feet are flat in any reference pose.
            align = np.eye(3)
        if aim in pairs and bone != hips:
            line = new.line(bone, aim)
            align = _arc(align @ line, to_new @ old.line(own, pairs[aim])) @ align
            wanted = (posed[pairs[aim]] - posed[own])[:, :3, 3] @ to_new.T
            turn = _arc(turn @ align @ line, wanted) @ turn
        turns[bone], aligned[bone] = turn @ align, align

    world = new.place(turns, above)
    scale = new.size(pairs) / old.size(pairs.values())
    path = (old.centre(posed, pairs[hips]) - old.origin) @ to_new.T * scale + new.origin
    shift = path - new.centre(world, hips)
    if old.humanoid and new.humanoid:
        contacts = old.radii.keys() & new.radii.keys()
        heights = old.clearance(posed, contacts) * scale
        # A little below the ground is the source's own flaw; far below, it swims or hangs.
        heights -= heights.clip(-0.5 * new.size(pairs), 0)
        shift[:, 1] = heights - new.clearance(world, contacts)
    for bone in world:
        world[bone][:, :3, 3] += shift
    return new.tracks(world, above, times)


def _pair(old: BodyRig, new: BodyRig, bones: Mapping[str, str]) -> dict[int, int]:
    """For each bone of the target that is to move, the source's bone that it follows."""
    given = {new.find(theirs): old.find(ours) for ours, theirs in bones.items()}
    for bone, own in given.items():
        for known, other, key, value in ((old, new, own, bone), (new, old, bone, own)):
            if role := next((role for role, b in known.roles.items() if b == key), None):
                other.roles = {r: b for r, b in other.roles.items() if b != value} | {role: value}
                break
    for body in (old, new):
        if not body.humanoid and not given:
            lacking = ", ".join(role for role in ESSENTIAL if role not in body.roles)
            raise ValueError(
                f"no bones of {body.model.name!r} were recognised as {lacking}: "
                "give bones={'name in the source': 'name in the target', ...}"
            )
    pairs = {bone: old.roles[role] for role, bone in new.roles.items() if role in old.roles}
    tops = [
        [b.roles[r] for r in ("spine", "chest", "upper_chest") if r in b.roles] for b in (old, new)
    ]
    if all(tops):  # What carries the arms must agree, however many bones each back has.
        pairs[tops[1][-1]] = tops[0][-1]
    return pairs | given


def _top_down(above: Mapping[int, int | None]) -> list[int]:
    def depth(bone: int | None) -> int:
        return 0 if bone is None else 1 + depth(above[bone])

    return sorted(above, key=depth)


def _key_times(tracks: Sequence[Track], duration: float) -> Floats:
    count = int(min(np.ceil(duration * _RATE - 1e-3), _MOST_KEYS)) + 1
    keys = np.unique(np.concatenate([[0, duration], *(t.times.clip(0, duration) for t in tracks)]))
    if len(keys) > 4 * count:
        return np.linspace(0, duration, 4 * count)
    even = np.linspace(0, duration, count)
    gaps = np.diff(keys, append=duration)[keys.searchsorted(even, "right") - 1]
    return np.union1d(keys, even[gaps > 1.5 / _RATE])


def _arc(start: Floats, end: Floats) -> Floats:
    """The matrices of the shortest turns between directions."""
    turns = arc(*np.broadcast_arrays(np.atleast_2d(start), end))
    matrices = compose(np.zeros((len(turns), 3)), turns, np.ones((len(turns), 3)))[:, :3, :3]
    return matrices.astype(np.float64).reshape(*np.broadcast_shapes(start.shape, end.shape), 3)
