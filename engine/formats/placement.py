"""Moving a whole model that has just been read."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.arrays import Floats, normalized
from engine.geometry.map_coordinates import FAR, local_origin
from engine.geometry.rotations import IDENTITY, rotate
from engine.model import Model, Node
from engine.schema import checks
from engine.schema.checks import require_choice

_FAR_WARNING = "it lies so far from the origin that things near it move in coarse steps"
_HALF = math.sqrt(0.5)
_TO_Y_UP = {
    "x": (0, 0, _HALF, _HALF), "-x": (0, 0, -_HALF, _HALF), "y": IDENTITY, "-y": (1, 0, 0, 0),
    "z": (-_HALF, 0, 0, _HALF), "-z": (_HALF, 0, 0, _HALF),
}  # fmt: skip
_POWERS = {  # Of the scale, for the tracks that `rescale` has a bearing on.
    "light.intensity": 2, "light.range": 1, "camera.near": 1, "camera.far": 1, "camera.height": 1,
}  # fmt: skip


@dataclass
class Placement:
    """The keywords of one `load` that move its model, checked before the file is read."""

    origin: Any = None
    up: str = "y"
    scale: float = 1.0
    height: float | None = None
    lights: bool = True

    def __post_init__(self) -> None:
        if self.origin is not None:
            self.origin = list(checks.numbers(3)(self.origin, "origin"))
        self.up = self.up.lower().removeprefix("+") if isinstance(self.up, str) else self.up
        require_choice("up", self.up, tuple(_TO_Y_UP))
        self.scale = checks.positive(self.scale, "scale")
        self.height = None if self.height is None else checks.positive(self.height, "height")
        self.lights = checks.flag(self.lights, "lights")
        if self.height and self.scale != 1:
            raise ValueError("give a height or a scale, not both")

    def apply(self, model: Model) -> None:
        """Raises `ValueError` if the model has no height to fit."""
        if not model.nodes and self != Placement():
            raise ValueError("it has no nodes to place: spawn it with a Transform instead")
        if not self.lights:
            for node in model.nodes:
                node.light = None
        origin = far_origin(model) if self.height and not self.origin else self.origin
        if origin is not None:
            move_origin(model, origin)
        if not self.height and (far := far_origin(model)) is not None:
            middle = ", ".join(f"{x:.0f}" for x in far + (self.origin or 0))
            advice = f"give load origin=({middle}), and the same for its neighbours"
            model.warnings.append(f"{_FAR_WARNING}: {advice}")
        if (self.up, self.scale, self.height) == ("y", 1, None):
            return
        add_root(model, root := Node("placement", rotation=_TO_Y_UP[self.up]))
        scale = self.scale
        if self.height:
            box = model.bounds
            if not box.size.y > 1e-6 * max(box.size):
                raise ValueError("it has no height to fit: if it lies flat, give up= too")
            scale = self.height / box.size.y
            root.position = (-box.center.x * scale, -box.min.y * scale, -box.center.z * scale)
        root.scale = (scale, scale, scale)
        for node in model.nodes:
            node.light, node.camera = copy.copy(node.light), copy.copy(node.camera)
            rescale(node.light, node.camera, scale)
        for track in {track for clip in model.clips.values() for track in clip.tracks}:
            if power := _POWERS.get(track.property):
                light = None if track.node is None else model.nodes[track.node].light
                if not (light and light.kind == "sun"):
                    track.values = track.values * np.float32(scale**power)


def rescale(light: Any, camera: Any, scale: float) -> None:
    """Keep a scaled model's light and camera, as data or components, doing what they did."""
    if light and light.kind != "sun":
        light.intensity, light.range = min(light.intensity * scale**2, 1e30), light.range * scale
    # In an order that keeps near before far.
    for name in ("far", "near", "height")[:: 1 if scale > 1 else -1] if camera else ():
        if (length := getattr(camera, name)) is not None:
            setattr(camera, name, length * scale)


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


def bring_to_origin(model: Model) -> None:
    """If a loaded model lies far out, make it as if it had been loaded with `origin=`."""
    if (origin := far_origin(model)) is not None:
        move_origin(model, origin)
        model.load_options["origin"] = origin.tolist()  # For when it is reloaded.
        model.warnings = [note for note in model.warnings if not note.startswith(_FAR_WARNING)]


def move_origin(model: Model, origin: ArrayLike) -> None:
    """Measure the model from this point of its space.

    The move goes down to the nodes that hold the large numbers, and is made in 64 bits: a root
    that only cancelled them would do so in 32.
    """
    moving = {
        t.node for c in model.clips.values() for t in c.tracks if t.property[:9] != "material."
    }
    parents = {node.parent for node in model.nodes}
    # For the children of each node that stays, in its space.
    shifts = {-1: np.array(origin, float)}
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
