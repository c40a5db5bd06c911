"""Binding shapes to bones, and turning poses into clips."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from engine import Clip, Node, Part, Skin, Track
from engine.assets.make.noise import ramp
from engine.assets.make.shapes import Shape, rotation_of

Triple: TypeAlias = tuple[float, float, float]
# By bone: degrees about X, Y and Z. "bone.position" is a shift from rest; "bone.scale" a scale.
Pose: TypeAlias = dict[str, Triple]


class Rig:
    """Bones by name, each with its parent's name and its joint's place in the model."""

    def __init__(self, bones: dict[str, tuple[str | None, Triple]]) -> None:
        self.names = list(bones)
        self.parents = [self.names.index(above) if above else -1 for above, _ in bones.values()]
        self.joints = np.array([joint for _, joint in bones.values()], float)
        self.offsets = self.joints - np.vstack([self.joints, (0, 0, 0)])[self.parents]

    def bind(self, shape: Shape, bone: str, child: str | None = None, soft: float = 0.06) -> Shape:
        """To a bone; or to two, blended over `soft` metres on each side of the child's joint."""
        pair = self.names.index(bone), self.names.index(child or bone)
        share = np.zeros(len(shape.positions))
        if child:
            along = self.offsets[pair[1]] / np.linalg.norm(self.offsets[pair[1]])
            share = ramp((shape.positions - self.joints[pair[1]]) @ along, -soft, soft)
        weights = np.stack([1 - share, share], -1)
        return shape.having(joints=np.broadcast_to(pair, weights.shape), weights=weights)

    def nodes(self, name: str, parts: Sequence[Part]) -> list[Node]:
        """The bones, and a node of this name with the skinned parts."""
        bones = [
            Node(bone, parent, (x, y, z))
            for bone, parent, (x, y, z) in zip(
                self.names, self.parents, self.offsets.tolist(), strict=True
            )
        ]
        inverse_binds = np.tile(np.eye(4, dtype=np.float32), (len(bones), 1, 1))
        inverse_binds[:, :3, 3] = -self.joints
        skin = Skin(np.arange(len(bones)), inverse_binds)
        return [*bones, Node(name, parts=list(parts), skin=skin)]

    def clip(self, name: str, seconds: float, pose: Callable[[float], Pose]) -> Clip:
        """Samples `pose(progress)` from 0 to 1."""
        progress = np.linspace(0, 1, 25)
        poses, times, tracks = [pose(p) for p in progress], progress * seconds, []
        for key in poses[0]:
            bone, _, kind = key.partition(".")
            values = np.array([each[key] for each in poses]).round(4)
            if kind == "position":
                rest = self.offsets[self.names.index(bone)]
                tracks.append(Track(bone, "position", times, values + rest))
            elif kind == "scale":
                tracks.append(Track(bone, "scale", times, values))
            else:
                tracks.append(Track(bone, "rotation", times, [rotation_of(v) for v in values]))
        return Clip(name, tracks)
