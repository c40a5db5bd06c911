"""Worlds and components for the tests of scene files."""

import enum
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine import (
    Animator,
    Camera,
    CharacterController,
    Clip,
    Collider,
    Column,
    Environment,
    Fog,
    Label,
    Light,
    LightData,
    Material,
    Mesh,
    Model,
    Morph,
    MorphTarget,
    Name,
    Node,
    Orbit,
    Packed,
    Part,
    RigidBody,
    Skeleton,
    Skin,
    Text,
    Texture,
    Track,
    Transform,
    World,
)


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@dataclass(frozen=True)
class Weapon:
    damage: float = 1.0


@dataclass
class Enemy:
    target: int = 0
    mood: Mood = Mood.CALM
    weapons: list[Weapon] = field(default_factory=list)


@dataclass
class Holder:
    value: Any = None


class Motion(Packed):
    velocity = Column((0.0, 0.0, 0.0))
    reach = Column(math.inf)
    lives = Column(3)


class Player:
    pass


def robot():
    """A skinned, morphing, textured model with variants, two nodes of one name, and a lamp."""
    cube = Mesh.cube()
    count = len(cube.positions)
    high = (cube.positions[:, 1:2] > 0) * 0.7
    skin = Mesh(
        **cube.arrays,
        joints=np.tile([0, 1], (count, 1)),
        weights=np.hstack([1 - high, high]),
        morphs=[MorphTarget("fat", cube.positions)],
    )
    checks = Texture(np.array([[0, 255], [255, 0]], np.uint8), filter="nearest")
    paint, gold = Material(color_map=checks, name="paint"), Material("gold", name="gold")
    binds = np.tile(np.eye(4, dtype=np.float32), (2, 1, 1))
    nodes = [
        Node("hips"),
        Node("hand", 0, (0, 1, 0)),
        Node("body", parts=[Part(skin, paint, {"rich": gold})], skin=Skin(np.arange(2), binds)),
        Node("wheel", -1, (1, 0, 0), parts=[Part(cube, paint), Part(Mesh.plane(), gold)]),
        Node("wheel", -1, (-1, 0, 0), parts=[Part(cube, gold)], extras={"spare": True}),
        Node("lamp", 4, light=LightData("point")),
    ]
    wave = Track("hand", "position", [0, 1], [(0, 1, 0), (2, 1, 0)])
    nod = Track("hips", "rotation", [0, 2], [(0, 0, 0, 1), (0.6, 0, 0, 0.8)])
    return Model(nodes, [Clip("wave", [wave]), Clip("nod", [nod])])


def showcase(model):
    """Some of everything, part of the way through a step."""
    world = World()
    world.environment, world.fog = Environment(background="navy"), Fog("grey", 30)
    world.spawn(Name("floor"), Mesh.plane(20), Material("green"), Collider())
    hero = world.spawn(Name("héro"), model, CharacterController(), Player())
    world.get(hero, CharacterController).move((1, 0, 0))
    world.get(hero, Animator).play("wave")
    world.get(world.find("body"), Morph)["fat"] = 0.25
    world.spawn(Name("sword"), Mesh.cube(0.25), parent=world.find("hand"))
    world.spawn(Name("crate"), Mesh.cube(), Collider(), RigidBody(mass=2), Transform((5, 9, 0)))
    enemy = Enemy(hero, Mood.ANGRY, [Weapon(2.5)])
    world.spawn(Name("enemy"), enemy, Motion((1, 2, 3)), Label("Grr"), Transform((0, 0, 4)))
    world.spawn(Name("tail"), Skeleton(["a", "b"], [-1, 0], [(0, 0, 0), (0, 1, 0)]))
    world.get(world.find("tail"), Skeleton)["b"].x = 0.5
    world.spawn(Light.sun("orange"), Transform.looking_at((0, 0, 0), (3, 5, 2)))
    world.spawn(Camera(fov=60), Orbit(target=hero))
    world.spawn(Text("Score: 0", anchor="top"))
    for _ in range(51):
        world.step(0.01)
    return world
