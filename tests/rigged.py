"""Small skinned and morphed things for tests of the scene."""

import numpy as np

from engine import Material, Mesh, Model, MorphTarget, Node, Part, Skeleton, Skin


def limb(bones=2, targets=0, seed=0):
    """A soup of triangles along +Y, blended at random between bones."""
    rng = np.random.default_rng(seed)
    morphs = [MorphTarget(f"shape{i}", rng.normal(size=(12, 3)) / 3) for i in range(targets)]
    positions = rng.uniform((-0.5, 0, -0.5), (0.5, 2, 0.5), (12, 3))
    if not bones:
        return Mesh(positions, morphs=morphs)
    joints = rng.integers(0, bones, (12, 2))
    joints[0] = bones - 1
    return Mesh(positions, joints=joints, weights=rng.uniform(0.1, 1, (12, 2)), morphs=morphs)


def chain(bones=2):
    """Bones named bone0, bone1, ..., one metre apart up +Y."""
    names = [f"bone{i}" for i in range(bones)]
    return Skeleton(names, range(-1, bones - 1), [(0, min(i, 1), 0) for i in range(bones)])


def character(dual_quaternion=False, parts=2):
    """A model with three bones and a body of skinned, morphed parts."""
    binds = np.tile(np.eye(4, dtype=np.float32), (3, 1, 1))
    binds[:, 1, 3] = 0, -1, -2
    skin = Skin(np.arange(3), binds, dual_quaternion)
    body = [Part(limb(3, 1, seed), Material()) for seed in range(parts)]
    return Model(
        [
            Node("hips"),
            Node("arm", 0, (0, 1, 0)),
            Node("hand", 1, (0, 1, 0)),
            Node("body", parts=body, skin=skin, weights=(0.25,)),
        ]
    )
