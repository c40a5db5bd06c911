"""The CPU time of a fixed step for a hundred walking characters: `python characters.py`."""

import math
import time

import numpy as np

from engine import CharacterController, Collider, Mesh, Transform, World

COUNT, STEPS = 100, 300


def level(name: str) -> World:
    world = World()
    if name == "hills":
        flat = Mesh.plane(200, 100)
        x, _, z = flat.positions.T
        points = np.stack([x, np.sin(x / 5) * np.cos(z / 7) - 1, z], axis=1)
        world.spawn(Mesh(points, flat.triangles), Collider.mesh())
    elif name == "tiles":
        for x, z in np.ndindex(40, 40):
            world.spawn(Collider.cube((2, 1, 2)), Transform((2 * x - 39, -0.5, 2 * z - 39)))
    else:
        world.spawn(Mesh.plane(200), Collider.mesh() if name == "mesh floor" else Collider())
    if name == "pillars":
        for x, z in np.random.default_rng(0).uniform(-25, 25, (100, 2)):
            world.spawn(Collider.cube((1, 3, 1)), Transform((x, 1.5, z)))
    return world


def milliseconds(world: World) -> float:
    """Each character walks round a circle of its own, which crosses its neighbours'."""
    characters = [CharacterController() for _ in range(COUNT)]
    for index, character in enumerate(characters):
        world.spawn(character, Transform((index % 10 * 4 - 18, 0, index // 10 * 4 - 18)))
    spent = 0.0
    for step in range(-60, STEPS):
        for index, character in enumerate(characters):
            heading = index + step / 60
            character.move((2 * math.cos(heading), 0, 2 * math.sin(heading)))
        start = time.process_time()
        world.step()
        spent += (time.process_time() - start) * (step >= 0)
    return 1000 * spent / STEPS


if __name__ == "__main__":
    for name in ("floor", "mesh floor", "tiles", "hills", "pillars"):
        print(f"{name}: {milliseconds(level(name)):.2f} ms")
