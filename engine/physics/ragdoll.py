"""A skeleton that follows bodies."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import decompose
from engine.scene import Skeleton, Transform
from engine.scene.movers import Movers
from engine.scene.scene import Scene
from engine.schema import Component, Entity, field


class Ragdoll(Component):
    """A component that poses a skeleton from jointed bodies. `world.physics.ragdoll` makes it.

    Removing it despawns the bodies, and gives the bones back to the entity's Animator.
    """

    requires = (Transform,)

    limbs: dict[str, Entity] = field(factory=dict, readonly=True, doc="The bodies, by name.")
    group: Entity | None = field(None, internal=True)  # The parent of the bodies and joints.
    skeleton: Entity | None = field(None, internal=True)
    bones: list[int] = field(factory=list, internal=True)  # The one that each limb moves.
    offsets: Floats | None = field(None, internal=True)  # (limbs, 4, 4): each bone, from its limb.
    pose: Floats | None = field(None, internal=True)  # (bones, 10): local, as it went limp.


def setup_ragdolls(scene: Scene) -> None:
    """Have a world drop a ragdoll's root motion, and clear up after one that is removed."""

    def added(entity: int, ragdoll: Ragdoll) -> None:
        scene.resource(Movers)[entity] = _stay

    def removed(entity: int, ragdoll: Ragdoll) -> None:
        if scene.resource(Movers).get(entity) is _stay:
            del scene.resource(Movers)[entity]
        if ragdoll.group:
            scene.despawn(ragdoll.group)

    scene.watch(Ragdoll, added, removed)


def _stay(offset: object) -> None:
    pass


def pose_ragdolls(scene: Scene, dt: float) -> None:
    """Put each limb's bone where its body is shown. The other bones keep their last pose."""
    tree, rows_of = scene.graph.tree, scene.graph.rows
    limp = []
    for ragdoll in scene.registry.by_entity(Ragdoll).values():
        skeleton = scene.try_get(ragdoll.skeleton or 0, Skeleton)
        if skeleton and ragdoll.pose is not None and len(skeleton) == len(ragdoll.pose):
            write_pose(scene, skeleton.rows, np.split(ragdoll.pose, [3, 7], axis=1))
            limp.append((ragdoll, skeleton))
    if limp:
        tree.propagate()
    for ragdoll, skeleton in limp:
        left = [i for i, limb in enumerate(ragdoll.limbs.values()) if limb in rows_of]
        if not left or ragdoll.offsets is None:
            continue
        bodies = [rows_of[limb] for limb in ragdoll.limbs.values() if limb in rows_of]
        rows = skeleton.rows[np.array(ragdoll.bones)[left]]
        goals = tree.matrix[bodies] @ ragdoll.offsets[left]
        # A bone's parent moves with the nearest limb at or above it.
        moves = dict(zip(rows.tolist(), goals @ np.linalg.pinv(tree.matrix[rows]), strict=True))
        parents = [
            next((moves[r] for r in tree.ancestry(row) if r in moves), np.eye(4)) @ tree.matrix[row]
            for row in tree.parent[rows].tolist()
        ]
        write_pose(scene, rows, decompose(np.linalg.pinv(np.array(parents)) @ goals))


def write_pose(scene: Scene, rows: Ints, pose: Sequence[Floats]) -> None:
    """Set the local positions, rotations and scales of bones."""
    for name, values in zip(("position", "rotation", "scale"), pose, strict=True):
        scene.graph.tree.write(name, rows, values.astype(np.float32))
