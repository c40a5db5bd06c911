from dataclasses import dataclass

import numpy as np
import pytest

from engine import (
    Animator,
    Clip,
    Material,
    Mesh,
    Model,
    ModelInstance,
    Node,
    Part,
    Skin,
    Track,
    Transform,
    World,
)  # fmt: skip
from engine.app.swapping import swap_model


@dataclass
class Health:
    points: int = 3


def puppet(reach, hand="hand"):
    parts = [Part(Mesh.cube(), Material(), {"gold": Material("gold")}) for _ in range(2)]
    skin = Skin(np.array([1]), np.eye(4, dtype=np.float32)[None])
    nodes = [Node("body", parts=parts, skin=skin), Node(hand, 0, (reach, 0, 0))]
    rise = Track("body", "position", [0, 1], [(0, 0, 0), (0, reach, 0)])
    return Model(nodes, [Clip("rise", [rise])])


def test_what_the_program_did_survives():
    world, red = World(), Material("red")
    root = world.spawn(puppet(1))
    world.get(root, ModelInstance).variant = "gold"
    world.get(root, Animator).play("rise")
    sword = world.spawn(Transform((0, 0, 5)), parent=world.find("hand"))
    world.add(world.find("body"), health := Health())
    world.add(world.get(root, ModelInstance).parts[1][0], red)
    world.step(0.25)

    swap_model(world, root, new := puppet(2))
    world.step(0.25)
    assert tuple(world.get(sword, Transform).world_position) == pytest.approx((2, 1, 5))
    assert world.get(world.find("body"), Health) is health
    materials = [world.get(e, Material) for e, _ in world.get(root, ModelInstance).parts]
    assert materials == [new.nodes[0].parts[0].variants["gold"], red]


def test_a_child_outlives_its_node():
    world = World()
    root = world.spawn(puppet(1))
    sword = world.spawn(Mesh.cube(), parent=world.find("hand"))
    swap_model(world, root, puppet(1, hand="claw"))
    assert world.parent(sword) == root
