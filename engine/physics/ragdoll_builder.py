"""Fitting capsules and joints to a humanoid skeleton."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import arc, decompose
from engine.model.humanoid import ESSENTIAL, SIDES, match_humanoid
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.joint import Joint
from engine.physics.ragdoll import Ragdoll, write_pose
from engine.physics.values import MOST, positive
from engine.scene import Name, Skeleton, Transform
from engine.scene.scene import Scene

# For each kind of limb: its share of the mass, and the degrees of its joint's cone and twist.
_BUILD = {
    "hips": (0.24, 0, 0),
    "chest": (0.24, 30, 25),
    "head": (0.08, 40, 50),
    "upper_arm": (0.035, 100, 60),
    "lower_arm": (0.025, 0, 0),
    "upper_leg": (0.1, 70, 25),
    "lower_leg": (0.06, 0, 0),
}
_BEND = (-5.0, 140.0)  # Of an elbow or a knee.
_MOST_POINTS = 5000  # Of the skin, to measure limbs by.


@dataclass(eq=False)
class _Limb:
    """A capsule, in world space with the skeleton at rest. Its joint is at `start`."""

    kind: str
    bone: int
    parent: str | None
    start: Floats
    end: Floats
    radius: float = 0.0

    @property
    def way(self) -> Floats:
        return normalized(self.end - self.start)

    def distances(self, points: Floats) -> Floats:
        along = np.clip((points - self.start) @ self.way, 0, np.linalg.norm(self.end - self.start))
        return np.asarray(np.linalg.norm(points - self.start - along[:, None] * self.way, axis=1))


def make_ragdoll(scene: Scene, entity: int, mass: float) -> Ragdoll:
    """See `Physics.ragdoll`. It is built at rest, for the joints' limits, and then posed."""
    mass = positive(mass, "a ragdoll's mass")
    holder, skeleton, roles = _find_humanoid(scene, entity)
    scene.try_remove(entity, Ragdoll)
    pose, posed = skeleton.local_poses, skeleton.world_matrices
    write_pose(scene, skeleton.rows, skeleton.rest)
    rest, skin = skeleton.world_matrices, scene.triangles(entity).mean(axis=1)
    write_pose(scene, skeleton.rows, pose)
    points: dict[str, Floats] = {
        role: rest[bone, :3, 3].astype(np.float64) for role, bone in roles.items()
    }
    limbs = _lay_out(roles, points)
    _measure(limbs, skin[:: len(skin) // _MOST_POINTS + 1])
    left = normalized(points["left_upper_leg"] - points["right_upper_leg"])
    mirrored = glm.determinant(scene.get(holder, Transform).world_matrix) < 0
    forward = normalized(np.cross(left, limbs["hips"].way)) * (-1 if mirrored else 1)

    velocity = _take_over(scene, entity)
    group = scene.spawn(Name("ragdoll"), Transform(scene.get(entity, Transform).world_position))
    scene.set_parent(group, entity, keep_world=True)
    total = sum(_BUILD[limb.kind][0] for limb in limbs.values())
    bodies = {}
    for name, limb in limbs.items():
        body = RigidBody(
            mass=mass * _BUILD[limb.kind][0] / total, velocity=velocity, angular_damping=2
        )
        bodies[name] = _spawn_capsule(scene, group, limb, body)
    for joint in _joints(limbs, bodies, forward):
        scene.spawn(joint, parent=group)

    places = [scene.get(body, Transform) for body in bodies.values()]
    bones = [limb.bone for limb in limbs.values()]
    at_rest = np.array([np.array(place.world_matrix) for place in places], np.float64)
    offsets = np.linalg.inv(at_rest) @ rest[bones]
    positions, rotations, _ = decompose(posed[bones] @ np.linalg.inv(offsets))
    for place, position, rotation in zip(places, positions, rotations, strict=True):
        place.world_position, place.world_rotation = position, rotation
    ragdoll = Ragdoll(
        bodies, group=group, skeleton=holder, bones=bones, offsets=offsets, pose=np.hstack(pose)
    )
    scene.add(entity, ragdoll)
    return ragdoll


def _find_humanoid(scene: Scene, entity: int) -> tuple[int, Skeleton, dict[str, int]]:
    missing: list[str] = []
    for holder in (entity, *scene.descendants(entity)):
        if skeleton := scene.try_get(holder, Skeleton):
            at_rest = Skeleton(
                skeleton.names, skeleton.parents, list(map(Transform, *skeleton.rest))
            )
            roles = match_humanoid(
                skeleton.names, skeleton.parents, at_rest.world_matrices[:, :3, 3]
            )
            if not (missing := [role for role in ESSENTIAL if role not in roles]):
                return holder, skeleton, roles
    cause = f"no bone was found for {', '.join(missing)}" if missing else "it has no Skeleton"
    raise ValueError(f"a ragdoll needs a humanoid, and entity {entity} is none: {cause}")


def _take_over(scene: Scene, entity: int) -> glm.vec3:
    """Remove what has moved the entity and collided for it. Gives the velocity that it had."""
    scene.try_remove(entity, Collider)
    if character := scene.try_remove(entity, CharacterController):
        return character.velocity + glm.vec3(character.platform_velocity)
    body = scene.try_remove(entity, RigidBody)
    return body.velocity if body else glm.vec3()


def _lay_out(roles: dict[str, int], points: dict[str, Floats]) -> dict[str, _Limb]:
    """The limbs, parents first."""
    shoulders = (points["left_upper_arm"] + points["right_upper_arm"]) / 2
    seat = (points["left_upper_leg"] + points["right_upper_leg"]) / 2
    waist = (seat + shoulders) / 2
    spine = [role for role in ("spine", "chest", "upper_chest") if role in roles]
    chest = min(spine, key=lambda role: np.linalg.norm(points[role] - waist), default=None)
    limbs = {"hips": _Limb("hips", roles["hips"], None, seat, waist if chest else shoulders)}
    if chest:
        limbs["chest"] = _Limb("chest", roles[chest], "hips", points[chest], shoulders)
    trunk = "chest" if chest else "hips"
    if "head" in roles:
        crown = points["head"] + 0.4 * (shoulders - seat)
        limbs["head"] = _Limb("head", roles["head"], trunk, points["head"], crown)
    for side in SIDES:
        for top, limb, tip in ((trunk, "arm", "hand"), ("hips", "leg", "foot")):
            upper, lower = f"{side}_upper_{limb}", f"{side}_lower_{limb}"
            start, middle = points[upper], points[lower]
            end = middle + 1.2 * (points.get(f"{side}_{tip}", 2 * middle - start) - middle)
            limbs[upper] = _Limb(f"upper_{limb}", roles[upper], top, start, middle)
            limbs[lower] = _Limb(f"lower_{limb}", roles[lower], upper, middle, end)
    return limbs


def _measure(limbs: dict[str, _Limb], skin: Floats) -> None:
    """Make each limb as thick as the skin that is nearest to it, or else as thick as a person's."""
    trunk = 2 * float(np.linalg.norm(limbs["hips"].end - limbs["hips"].start))
    for limb in limbs.values():
        limb.radius = trunk * (0.22 if limb.kind in ("hips", "chest", "head") else 0.1)
    for _ in range(2 if len(skin) else 0):
        owners = np.argmin([limb.distances(skin) - limb.radius for limb in limbs.values()], axis=0)
        for index, limb in enumerate(limbs.values()):
            if len(own := skin[owners == index]) >= 8:
                if limb.kind == "head":
                    height = np.percentile((own - limb.start) @ limb.way, 95)
                    limb.end = limb.start + limb.way * max(height, 0.1 * trunk)
                limb.radius = max(float(np.median(limb.distances(own))), 0.05 * trunk)


def _spawn_capsule(scene: Scene, group: int, limb: _Limb, body: RigidBody) -> int:
    height = max(float(np.linalg.norm(limb.end - limb.start)), 2 * limb.radius)
    entity = scene.spawn(body, Collider.capsule(limb.radius, height, friction=0.8), parent=group)
    place = scene.get(entity, Transform)
    place.world_position = (limb.start + limb.end) / 2
    place.world_rotation = arc(np.array([[0.0, 1.0, 0.0]]), limb.way[None])[0]
    return entity


def _joints(limbs: dict[str, _Limb], bodies: dict[str, int], forward: Floats) -> list[Joint]:
    joints = []
    for name, limb in limbs.items():
        if limb.parent is None:
            continue
        _, cone, twist = _BUILD[limb.kind]
        pair = bodies[limb.parent], bodies[name]
        if cone:
            limits, turn = (-cone, cone), (-twist, twist)
            joints.append(
                Joint.ball(*pair, anchor=limb.start, axis=limb.way, limits=limits, twist=turn)
            )
        else:
            axis = np.cross(limb.way, forward if limb.kind == "lower_arm" else -forward)
            joints.append(
                Joint.hinge(*pair, anchor=limb.start, axis=normalized(axis), limits=_BEND)
            )
    for (a, first), (b, second) in itertools.combinations(limbs.items(), 2):
        gap = first.distances(np.linspace(second.start, second.end, 8)).min()
        if second.parent != a and gap < first.radius + second.radius:
            # Limbs that overlap at rest must not collide, and a slack rope says so.
            joints.append(Joint.rope(bodies[a], bodies[b], length=MOST, collide=False))
    return joints
