"""Building a navigation mesh, crossing it and steering a crowd: `python navigation.py [DIR]`.

DIR has a `levels.py` whose `dungeon()` places downloaded models, each of which gets a mesh
collider. Without it the rooms are made of boxes. Each figure is wall time, then CPU time.
"""

import functools
import sys
import time

import numpy as np

from engine import Collider, NavAgent, Transform, World, load

ROOMS, SIDE, AGENTS, STEPS = 10, 12.0, 200, 600


def boxes(world: World) -> None:
    rng = np.random.default_rng(0)
    for x, z in SIDE * np.indices((ROOMS, ROOMS)).reshape(2, -1).T:
        world.spawn(Collider.cube((SIDE, 1, SIDE)), Transform((x, -0.5, z)))
        for along in rng.permutation((-4, 0, 4))[:2]:
            world.spawn(Collider.cube((4, 4, 1)), Transform((x + along, 2, z + 6)))
        for along in rng.permutation((-4, 0, 4))[:2]:
            world.spawn(Collider.cube((1, 4, 4)), Transform((x + 6, 2, z + along)))
        for a, b in ((-3.5, -3.5), (3.5, -3.5), (-3.5, 3.5), (3.5, 3.9), (0, -3.8)):
            turn = (rng.uniform(0, 360), 0, 0)
            world.spawn(Collider.cube(1.5), Transform((x + a, 0.75, z + b), euler=turn))


def models(world: World, directory: str) -> None:
    sys.path.insert(0, directory)
    from levels import dungeon

    model = functools.cache(load)
    for piece in dungeon().pieces:
        place = Transform(piece.position, scale=piece.scale, euler=(piece.yaw, piece.pitch, 0))
        world.spawn(model(piece.file), place, Collider.mesh())


def report(name: str, calls: list) -> None:
    spent = []
    for call in calls:
        start = np.array([time.perf_counter(), time.process_time()])
        call()
        spent.append(1000 * ([time.perf_counter(), time.process_time()] - start))
    mean, worst = np.mean(spent, axis=0), np.max(spent, axis=0)
    print(f"{name}: mean {mean[0]:.2f}, {mean[1]:.2f} ms; worst {worst[0]:.2f}, {worst[1]:.2f} ms")


def main() -> None:
    warm = World()  # Loads the kernels.
    warm.spawn(Collider.cube(4))
    warm.spawn(NavAgent((1, 2, 0)), Transform((0, 2, 0)))
    warm.step()

    world, rng, far = World(), np.random.default_rng(1), SIDE * (ROOMS - 1)
    models(world, sys.argv[1]) if len(sys.argv) > 1 else boxes(world)
    world.step()  # The physics makes its own shapes.
    path = world.navigation.path
    report("build", [lambda: path((0, 0, 0), (0, 0, 1))])
    for ends in (((0, 0, 0), (far, 0, far)), ((far, 0, 0), (0, 0, far))):
        length = np.linalg.norm(np.diff(path(*ends), axis=0), axis=1).sum()
        report(f"path across, {length:.1f} m", [functools.partial(path, *ends)] * 50)

    def somewhere() -> np.ndarray:
        return (SIDE * rng.integers(ROOMS, size=3) + rng.uniform(-1.5, 1.5, 3)) * (1, 0, 1)

    report("any path", [functools.partial(path, somewhere(), somewhere()) for _ in range(200)])
    door = world.get(world.spawn(Collider.cube((4, 4, 0.3)), Transform((0, 2, 6))), Transform)

    def move_door() -> None:
        door.x += 0.5
        path((0, 0, 0), (0, 0, 1))

    report("door", [move_door] * 8)
    agents = [NavAgent(somewhere()) for _ in range(AGENTS)]
    for agent in agents:
        world.spawn(agent, Transform(somewhere()))
    report(f"step of {AGENTS} agents", [world.step] * STEPS)
    hero = world.spawn(Transform((48, 0, 48)))
    world.add_system(
        lambda world, dt: setattr(world.get(hero, Transform), "x", 48 + np.sin(world.time))
    )
    for agent in agents:
        agent.target = hero
    report(f"step of {AGENTS} chasers", [world.step] * 2 * STEPS)


if __name__ == "__main__":
    main()
