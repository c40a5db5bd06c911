"""Moving a whole model that has just been read."""

import numpy as np
from numpy.typing import ArrayLike

from engine.formats.origin import FAR, local_origin
from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import IDENTITY, rotate
from engine.model import Model, Node


def add_root(model: Model, root: Node) -> None:
    """Put `root` above the model's roots, as its first node."""
    for node in model.nodes:
        node.parent += 1
    for skin in {node.skin for node in model.nodes if node.skin}:
        skin.joints = skin.joints + 1
    for track in {track for clip in model.clips.values() for track in clip.tracks}:
        if track.node is not None and not track.property.startswith("material."):
            track.node += 1
    model.nodes.insert(0, root)


def far_origin(model: Model) -> Floats | None:
    """The middle of a model that lies too far from the origin for its size, or else None."""
    points = [node.position for node in model.nodes]
    points += [mesh.positions[0] for mesh in model.meshes if len(mesh.positions)]
    if not np.abs(np.array(points)).max(initial=0) > FAR:
        return None
    with np.errstate(all="ignore"):
        return local_origin(np.array(model.bounds, float))


def move_origin(model: Model, origin: ArrayLike) -> None:
    """Measure the model from this point of its space.

    The move goes down to the nodes that hold the large numbers, and is made in 64 bits: a root
    that only cancelled them would do so in 32.
    """
    moving = {
        t.node for c in model.clips.values() for t in c.tracks if t.property[:9] != "material."
    }
    parents = {node.parent for node in model.nodes}
    shifts = {
        -1: np.array(origin, float)
    }  # For the children of each node that stays, in its space.
    for index, node in enumerate(model.nodes):
        if (shift := shifts.get(node.parent)) is None:
            continue
        holds = node.parts or node.light or node.camera or index in moving or index not in parents
        if not holds and all(node.scale) and np.abs(node.position).max() < FAR:
            back = normalized(np.array(node.rotation, float), IDENTITY) * (-1, -1, -1, 1)
            shifts[index] = rotate(back, shift) / node.scale
            continue
        node.position = tuple(np.subtract(node.position, shift).tolist())
        for track in {t for clip in model.clips.values() for t in clip.tracks if t.node == index}:
            if track.property == "position":
                keys = np.array([0, 1, 0])[:, None] if track.interpolation == "cubic" else 1
                track.values = (track.values - keys * shift).astype(np.float32)
