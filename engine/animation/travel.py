"""Taking a bone's travel over the ground out of a clip, for root motion."""

from __future__ import annotations

import functools

import numpy as np

from engine.animation.targets import ClipBinding, ClipTargets
from engine.geometry.rotations import compose
from engine.model.clip import Clip
from engine.model.curves import Curves
from engine.model.sampler import sample_tracks
from engine.model.track import Track

_GROUND = np.diag([1.0, 0.0, 1.0])


def bind_in_place(targets: ClipTargets, clip: Clip, bone: str | bool) -> ClipBinding:
    """Bind a clip without the travel of a bone; given True, of the highest one that moves."""
    found = _travelling(targets, clip, bone)
    if found is None:
        return targets.bind(clip)
    node, track = found
    above = targets.lineage(node)[:0:-1]
    matrices = compose(*(column[above] for column in targets.pose))[:, :3, :3]
    to_entity = functools.reduce(np.matmul, matrices, np.eye(3))
    offsets = track.values.astype(np.float64)
    points = offsets[:, 1] if track.interpolation == "cubic" else offsets
    points -= points[0].copy()
    path = offsets @ (_GROUND @ to_entity).T
    stay = track.values - path @ np.linalg.pinv(to_entity).T
    pinned = Track(track.target, "position", track.times, stay, track.interpolation, track.node)
    binding = targets.bind(Clip(clip.name, [pinned if t is track else t for t in clip.tracks]))
    travel = Track("", "position", track.times, path, track.interpolation)
    binding.travel, binding.travelling = Curves([travel]), node
    binding.stride = tuple(sample_tracks([travel], np.array([clip.duration]))[0][0].tolist())
    return binding


def _travelling(targets: ClipTargets, clip: Clip, bone: str | bool) -> tuple[int, Track] | None:
    tracks = {}
    for track in clip.tracks:
        points = track.values[:, 1] if track.interpolation == "cubic" else track.values
        node = targets.node_of(track)
        if track.property == "position" and node is not None and (points != points[0]).any():
            tracks[node] = track
    if isinstance(bone, str):
        node = next(iter(targets.called(bone)), None)
    else:
        node = min(tracks, key=lambda n: len(targets.lineage(n)), default=None)
    if node is None or node not in tracks or node == targets.root:
        return None
    return node, tracks[node]
