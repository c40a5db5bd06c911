"""A model's bones as a body: its roles, facing, reference pose and contact with the ground."""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from engine.errors import EntityError, nearest
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import compose, from_matrices, transform_points
from engine.model.deform import skinned
from engine.model.humanoid import ESSENTIAL, PARENTS, SIDES, match_humanoid
from engine.model.nodes import Node
from engine.model.sampler import sample_tracks
from engine.model.track import Track, bare_name

_TRANSFORM = ("position", "rotation", "scale")
# What the body stands on, and what it kneels or lies on.
SOLES = [f"{side}_{part}" for side in SIDES for part in ("foot", "toes")]
_BULK = ["hips", "spine", "chest", "head", "left_lower_leg", "right_lower_leg"]
_AROUND = np.indices((3, 3, 3)).reshape(3, -1).T - 1  # Directions.
_HANDS = ("left_hand", "right_hand")  # What they hold is no part of the body.


class Rigged(Protocol):
    """What retargeting reads of a `Model`."""

    name: str
    nodes: list[Node]

    def rest_pose(self) -> tuple[Floats, Floats, Floats]: ...
    def node_matrices(self) -> Floats: ...


def orientation(matrices: Floats) -> Floats:
    """The nearest matrices with no scale or shear. A mirror stays one."""
    left, _, right = np.linalg.svd(matrices[..., :3, :3])
    return np.asarray(left @ right)


def _axis(vector: Floats) -> Floats:
    """The signed axis that is nearest to a direction."""
    return np.asarray(np.sign(vector) * (np.arange(3) == np.abs(vector).argmax()))


class BodyRig:
    """A model's bones, with the pose that turns are measured from. It serves one retargeting.

    That `reference` is the pose that its skin was bound in, if it has one: a file's rest pose is
    often just a frame of some clip.
    """

    def __init__(self, model: Rigged) -> None:
        self.model, self.rest = model, model.node_matrices().astype(np.float64)
        self.names = [node.name for node in model.nodes]
        self.parents = [node.parent for node in model.nodes]
        declared = [node.human_bone for node in model.nodes]
        labels = declared if any(declared) else self.names
        self.roles = match_humanoid(labels, self.parents, self.rest[:, :3, 3])
        self.reference = self.rest.copy()
        self.facing = np.eye(3)  # Its columns are left, up and forward.
        self.origin = np.zeros(3)  # The ground below it.
        self._soles: dict[str, Floats] = {}  # By role: (4, n) outermost points, in its own space.
        self.radii: dict[str, float] = {}  # By role: how far above the ground it is when on it.

    @property
    def humanoid(self) -> bool:
        return self.roles.keys() >= set(ESSENTIAL)

    def find(self, name: str) -> int:
        for names in (self.names, [bare_name(each) for each in self.names]):
            if (wanted := name if names is self.names else bare_name(name)) in names:
                return names.index(wanted)
        raise EntityError(f"{self.model.name!r} has no bone {name!r}{nearest(name, self.names)}")

    def measure(self) -> None:
        """Once the roles are settled: find its facing, its reference pose and the ground."""
        if not self.humanoid:
            return
        left = _axis(self._across(self.rest) * (1, 0, 1))
        self.facing = np.column_stack([left, (0, 1, 0), np.cross(left, (0, 1, 0))])
        self._use_bind_pose()
        points, owners = self._vertices()
        legs = [bone for role, bone in self.roles.items() if role.endswith(("leg", "foot", "toes"))]
        leg, lowest = self.size(()), self.reference[legs, 1, 3].min()
        if len(points) and points[:, 1].min() <= lowest + 0.1 * leg:
            ground = points[:, 1].min()
        else:  # With no soles to go by, it stands at y = 0 if its feet are near that.
            ground = 0 if 0 <= lowest < 0.6 * leg else lowest - 0.1 * leg
        strays = np.ptp((self.reference - self.rest)[legs, :3, 3], axis=0).max()
        if strays < 0.05 * leg:  # It rests standing, and is to stay where that is.
            height = self.centre(self.reference, 0)[1] - ground
            self.origin = self.centre(self.rest, 0) - (0, height, 0)
        for role in self.roles.keys() & {*SOLES, *_BULK}:
            height = self.reference[self.roles[role], 1, 3] - ground
            depths = points[owners == self.roles[role]] @ self.facing[:, 2]
            half = np.ptp(np.percentile(depths, [5, 95])) / 2 if len(depths) else 0.1 * leg
            self.radii[role] = height if role in SOLES else min(half, 0.6 * height)
            if role in SOLES and len(own := points[owners == self.roles[role]]):
                outermost = np.c_[own, np.ones(len(own))][(own @ _AROUND.T).argmax(axis=0)]
                self._soles[role] = np.linalg.pinv(self.reference[self.roles[role]]) @ outermost.T

    def _across(self, matrices: Floats) -> Floats:
        left, right = (matrices[self.roles[f"{side}_upper_leg"], :3, 3] for side in SIDES)
        return np.asarray(left - right)

    def _use_bind_pose(self) -> None:
        essential = {self.roles[role] for role in ESSENTIAL}
        skins = [n for n in self.model.nodes if n.skin and essential <= set(n.skin.joints.tolist())]
        skin = skins[0].skin if skins else None
        if skin is None or not np.linalg.det(skin.inverse_binds).all():
            return
        bound = self.rest.copy()
        bound[skin.joints] = np.linalg.inv(skin.inverse_binds.astype(np.float64))
        # The mesh's own space may have any axes and unit.
        at = {role: bound[bone, :3, 3] for role, bone in self.roles.items()}
        left = _axis(self._across(bound))
        up = _axis((at["left_upper_arm"] - at["left_upper_leg"]) * (left == 0))
        hip = self.roles["left_upper_leg"]
        volume = np.linalg.det(self.rest[hip]) / np.linalg.det(bound[hip])
        to_model = np.eye(4)
        axes = np.array([left, up, np.cross(left, up) * np.sign(volume)])
        to_model[:3, :3] = self.facing @ axes * np.cbrt(abs(volume))
        joints = set(skin.joints.tolist())
        for bone, parent in enumerate(self.parents):
            if bone in joints:
                self.reference[bone] = to_model @ bound[bone]
            elif parent >= 0:
                local = np.linalg.pinv(self.rest[parent]) @ self.rest[bone]
                self.reference[bone] = self.reference[parent] @ local

    def _vertices(self) -> tuple[Floats, Ints]:
        """The body's points in the reference pose, and the node that each follows most."""
        points: list[Floats] = [np.zeros((0, 3))]
        owners, bones = [np.zeros(0, int)], set(self.roles.values())
        for index, node in enumerate(self.model.nodes):
            carrier = index if index in bones else self.carrier(index, bones)
            for mesh in (part.mesh for part in node.parts):
                if node.skin and mesh.joints is not None and mesh.weights is not None:
                    palette = self.reference[node.skin.joints] @ node.skin.inverse_binds
                    points.append(skinned(mesh, mesh.positions, palette, False))
                    heaviest = np.take_along_axis(mesh.joints, mesh.weights.argmax(1)[:, None], 1)
                    owners.append(node.skin.joints[heaviest[:, 0]])
                elif carrier is not None and carrier not in map(self.roles.get, _HANDS):
                    points.append(transform_points(self.reference[index], mesh.positions))
                    owners.append(np.full(len(mesh.positions), carrier))
        return np.concatenate(points), np.concatenate(owners)

    def above(self, bone: int, among: Mapping[int, int]) -> int | None:
        """The bone among these that one hangs from, in the body if not in the hierarchy."""
        role = next((role for role, own in self.roles.items() if own == bone), None)
        while role in PARENTS:
            if self.roles.get(role := PARENTS[role]) in among:
                return self.roles[role]
        while (bone := self.parents[bone]) >= 0 and role is None:
            if bone in among:
                return bone
        return None

    def line(self, start: int, end: int) -> Floats:
        return np.asarray((self.reference[end] - self.reference[start])[:3, 3])

    def size(self, bones: Iterable[int]) -> float:
        """The length of a leg; of a rig with none, how far some bones spread."""
        if not self.humanoid:
            return float(np.linalg.norm(np.ptp(self.rest[list(bones), :3, 3], axis=0))) or 1.0
        hip, knee = self.roles["left_upper_leg"], self.roles["left_lower_leg"]
        shin = (knee, self.roles["left_foot"]) if "left_foot" in self.roles else (hip, knee)
        return float(np.linalg.norm([self.line(hip, knee), self.line(*shin)], axis=1).sum()) or 1.0

    def centre(self, world: Any, hips: int) -> Floats:
        """The point between the thighs, since rigs put their hips at all sorts of heights."""
        bones = [self.roles[f"{side}_upper_leg"] for side in SIDES] if self.humanoid else [hips]
        return np.asarray(np.mean([world[bone][..., :3, 3] for bone in bones], axis=0))

    def clearance(self, world: Mapping[int, Floats], roles: Iterable[str]) -> Floats:
        """How far the lowest of its soles and some parts of `radii` is above the ground."""
        soles = [(role, own) for role, own in self._soles.items() if self.roles[role] in world]
        heights = [(world[self.roles[r]][:, 1] @ own).min(axis=1) for r, own in soles]
        others = (role for role in roles if not (soles and role in SOLES))
        heights += [world[self.roles[role]][:, 1, 3] - self.radii[role] for role in others]
        return np.asarray(np.min(heights, axis=0) - self.origin[1])

    def pose(self, tracks: Sequence[Track], times: Floats) -> dict[int, Floats]:
        """Each node's matrices in the model's space, under a clip."""
        moved: dict[tuple[int, str], Track] = {}
        for track in (track for track in tracks if track.property in _TRANSFORM):
            node = -1 if track.node is None else track.node
            own = node in range(len(self.names)) and self.names[node] == track.target
            with contextlib.suppress(EntityError):
                moved[node if own else self.find(track.target), track.property] = track
        if not moved:
            raise ValueError(f"the clip moves no bone of {self.model.name!r}, its source")
        samples = dict(zip(moved, sample_tracks(list(moved.values()), times), strict=True))
        rest = self.model.rest_pose()
        world: dict[int, Floats] = {-1: np.eye(4)}
        for bone, parent in enumerate(self.parents):
            local = [
                samples.get((bone, what), column[bone : bone + 1].repeat(len(times), axis=0))
                for what, column in zip(_TRANSFORM, rest, strict=True)
            ]
            world[bone] = world[parent] @ compose(*local)
        return world

    def carrier(self, bone: int, among: Container[int]) -> int | None:
        """The nearest of these bones that is above one in the hierarchy."""
        while (bone := self.parents[bone]) >= 0 and bone not in among:
            pass
        return bone if bone >= 0 else None

    def place(
        self, turns: Mapping[int, Floats], above: Mapping[int, int | None]
    ) -> dict[int, Floats]:
        """The matrices of bones turned so, each at the end of the one that it hangs from."""
        world: dict[int, Floats] = {}
        for bone, turn in turns.items():
            matrices = world[bone] = np.tile(self.rest[bone], (len(turn), 1, 1))
            from_rest = orientation(self.reference[bone]) @ orientation(self.rest[bone]).T
            matrices[:, :3, :3] = turn @ from_rest @ self.rest[bone, :3, :3]
            if (top := above[bone]) is not None:
                pose = self.rest if self.carrier(bone, turns) == top else self.reference
                matrices[:, :, 3] = world[top] @ np.linalg.pinv(pose[top]) @ pose[bone, :, 3]
        return world

    def tracks(
        self, world: Mapping[int, Floats], above: Mapping[int, int | None], times: Floats
    ) -> list[Track]:
        """Those that give these matrices. A bone is given a position only if nothing carries it."""
        tracks = []
        for bone, matrices in world.items():
            node, carrier = self.model.nodes[bone], self.carrier(bone, world)
            space = self.rest[node.parent] if node.parent >= 0 else np.eye(4)
            if carrier is not None:
                space = world[carrier] @ np.linalg.pinv(self.rest[carrier]) @ space
            local = np.linalg.pinv(space) @ matrices
            rotations = from_matrices(orientation(local) * np.where(np.less(node.scale, 0), -1, 1))
            tracks.append(Track(node.name, "rotation", times, rotations, node=bone))
            if carrier is None or carrier != above[bone]:
                tracks.append(Track(node.name, "position", times, local[:, :3, 3], node=bone))
        return tracks
