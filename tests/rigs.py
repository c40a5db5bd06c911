"""Small rigs and clips for the animation tests, and the glTF sampling formulas in plain form."""

import math

import numpy as np

from engine import Animator, Clip, Skeleton, Track, World

BONES = ["hips", "spine", "arm", "leg"]
REST = [(0, 1, 0), (0, 0.5, 0), (0.5, 0, 0), (0, -0.5, 0)]


def skeleton(prefix=""):
    return Skeleton([prefix + name for name in BONES], [-1, 0, 1, 0], REST)


def character(*clips, world=None, **options):
    """A world, with the animator and the skeleton of a character in it."""
    world, animator, bones = world or World(), Animator(clips, **options), skeleton()
    world.spawn(bones, animator)
    return world, animator, bones


def slide(name, bone, start, end, duration=1.0, marks=None):
    """A clip that takes a bone along x."""
    keys = [(start, 0, 0), (end, 0, 0)]
    return Clip(name, [Track(bone, "position", [0, duration], keys)], marks=marks)


def about_z(degrees):
    return 0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)


def random_clip(rng, name):
    tracks, shared = [], np.cumsum(rng.uniform(0.05, 0.4, 5))
    for bone in BONES:
        for what, width in (("position", 3), ("rotation", 4), ("scale", 3)):
            if tracks and rng.random() < 0.3:
                continue
            method = rng.choice(["linear", "step", "cubic"])
            own = np.cumsum(rng.uniform(0.05, 0.4, rng.integers(1, 6)))
            times = shared if rng.random() < 0.5 else own
            values = rng.normal(size=(len(times), *[3] * int(method == "cubic"), width))
            if rng.random() < 0.2:
                values[:] = values[0]
            tracks.append(Track(bone, what, times, values, str(method)))
    return Clip(name, tracks)


def slerp(a, b, t):
    dot = np.dot(a, b)
    angle = math.acos(min(abs(dot), 1))
    if angle < 1e-3:
        return (1 - t) * a + t * math.copysign(1, dot) * b
    ends = math.sin(angle * (1 - t)) * a + math.copysign(math.sin(angle * t), dot) * b
    return ends / math.sin(angle)


def sample(track, time):
    """Appendix C of the glTF 2.0 specification."""
    times, keys = track.times.astype(float), track.values.astype(float)
    values = keys[:, 1] if track.interpolation == "cubic" else keys
    k = np.searchsorted(times, time, "right") - 1
    if k < 0 or k == len(times) - 1 or track.interpolation == "step":
        value = values[max(k, 0)]
    else:
        span = times[k + 1] - times[k]
        t = (time - times[k]) / span
        if track.interpolation == "cubic":
            value = (2 * t**3 - 3 * t**2 + 1) * values[k] + (3 * t**2 - 2 * t**3) * values[k + 1]
            value += span * ((t**3 - 2 * t**2 + t) * keys[k, 2] + (t**3 - t**2) * keys[k + 1, 0])
        elif track.property == "rotation":
            value = slerp(values[k], values[k + 1], t)
        else:
            value = (1 - t) * values[k] + t * values[k + 1]
    return value / np.linalg.norm(value) if track.property == "rotation" else value


def expected_pose(clip, time):
    pose = [column.astype(float) for column in skeleton().rest]
    for track in clip.tracks:
        what = ["position", "rotation", "scale"].index(track.property)
        pose[what][BONES.index(track.target)] = sample(track, time)
    return pose


def assert_pose(bones, pose, tolerance=1e-4):
    position, rotation, scale = bones.local_poses
    rotation = rotation * np.sign((rotation * pose[1]).sum(axis=1, keepdims=True))
    for actual, expected in zip((position, rotation, scale), pose, strict=True):
        np.testing.assert_allclose(actual, expected, atol=tolerance)
