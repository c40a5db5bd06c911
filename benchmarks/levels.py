"""Time whole levels: xvfb-run -a python benchmarks/levels.py [NAME...]

Prints a Markdown table of each level's mean and 99th percentile, offscreen and in a window, at two
sizes. Every figure comes from a process of its own, over the same frames of a moving camera.
"""

import itertools
import math
import sys
import time

import numpy as np
import timing
from run import measure
from scenes import Update

import engine
from engine import Camera, Light, Material, Mesh, Texture, Transform, World

FRAMES, SETTLING = 60, 10
HEIGHTS = (360, 1080)


def _walk(world: World, height: float, speed: float, pitch: float = -8) -> Update:
    world.spawn(Light.sun(), Transform.looking_at(timing.SUN))
    world.spawn(Camera(fov=55), eye := Transform())

    def update(t: float) -> None:
        eye.position, eye.euler = (speed * t, height, 30 - speed * t), (20 * t, pitch, 0)

    return update


def forest() -> tuple[World, Update]:
    """3,000 trees, each with 150 cut-out cards of leaves, seen from the ground."""
    rng, world = np.random.default_rng(1), World()
    v, u = np.mgrid[-1:1:128j, -1:1:128j]
    leaves = (np.sin(9 * u) * np.sin(9 * v) > 0) & (u * u + v * v < 1)
    image = np.dstack([0.2 + 0 * u, 0.5 + 0.2 * v, 0.1 + 0 * u, leaves])
    middles, sides = rng.normal((0, 5, 0), 1.1, (150, 1, 3)), rng.normal(0, 0.5, (150, 2, 3))
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    faces = np.arange(150)[:, None] * 4 + (0, 1, 2, 0, 2, 3)
    corners = (middles + (2 * square - 1) @ sides).reshape(-1, 3)
    crown = Mesh(corners, faces.reshape(-1, 3), uvs=np.tile(square, (150, 1)))
    places = timing.scatter(3000, 5) * (1, 0, 1)
    green = Material(color_map=Texture(image), alpha_mode="mask", double_sided=True)
    world.spawn_many(crown, green, positions=places)
    world.spawn_many(Mesh.cylinder(0.25, 8), Material("saddlebrown"), positions=places)
    world.spawn(Mesh.plane(300), Material("darkolivegreen"))
    return world, _walk(world, 1.7, 3, pitch=0)


def _chunk(x: int, z: int, dug: int = 0) -> Mesh:
    """The tops and two sides of 16 by 16 columns of blocks."""
    i, k = np.indices((16, 16)).reshape(2, -1)
    tops = np.floor(4 * np.sin((x + i) / 13) * np.cos((z + k) / 17)) - (i + 16 * k < dug)
    quads = [
        [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)],
        [(0, -1, 1), (1, -1, 1), (1, 0, 1), (0, 0, 1)],
        [(0, -1, 0), (0, -1, 1), (0, 0, 1), (0, 0, 0)],
    ]
    corners = (np.column_stack([i, tops, k])[:, None] + np.reshape(quads, (-1, 3))).reshape(-1, 3)
    faces = np.arange(len(corners) // 4)[:, None] * 4 + (0, 1, 2, 0, 2, 3)
    return Mesh(corners, faces.reshape(-1, 3), flat=True)


def voxels() -> tuple[World, Update]:
    """1,024 different chunks, one of which is made again in every frame."""
    world, grass, dug = World(), Material("yellowgreen"), itertools.count()
    chunks = {
        (x, z): world.spawn(_chunk(x, z), grass, Transform((x, 0, z)))
        for x, z in itertools.product(range(-256, 256, 16), repeat=2)
    }
    walk = _walk(world, 9, 6)
    return world, lambda t: (walk(t), world.add(chunks[0, 0], _chunk(0, 0, next(dug) % 256)))


def scan() -> tuple[World, Update]:
    """One mesh of two million coloured triangles, seen from just above it."""
    world, (positions, faces) = World(), timing.hills(2_000_000)
    positions[:, 1] += np.random.default_rng(2).normal(0, 0.004, len(positions))
    world.spawn(Mesh(positions, faces, colors=0.55 + 0.2 * np.sin(positions * (1, 3, 2))))
    return world, _walk(world, 4, 3, pitch=-15)


def demo() -> tuple[World, Update]:
    """The demo game, with its hero running in a circle."""
    from engine.game import build

    world = build()
    return world, lambda t: world.input.set_axis("left_stick", (math.sin(4 * t), math.cos(4 * t)))


LEVELS = {level.__name__: level for level in (forest, voxels, scan, demo)}


def time_level(name: str, how: str, height: int) -> timing.Figures:
    world, update = LEVELS[name]()
    size, starts = (height * 16 // 9, height), list[float]()

    def drive(world: World, dt: float) -> None:
        starts.append(time.perf_counter())
        update(len(starts) / 30)
        if len(starts) > SETTLING + FRAMES:
            world.emit(engine.Quit())

    world.add_system(drive)
    if how == "window":
        engine.App(world, size=size, samples=1, vsync=False).run()
    else:
        with engine.Renderer(size, samples=1) as renderer:
            while len(starts) <= SETTLING + FRAMES:
                world.step()
                renderer.render(world)
    frames = 1000 * np.diff(starts[SETTLING:])
    return {"mean_ms": float(frames.mean()), "p99_ms": float(np.percentile(frames, 99))}


def main(names: list[str]) -> None:
    columns = list(itertools.product(HEIGHTS, ("offscreen", "window")))
    print(
        "| Level |", " | ".join(f"{height}p {how}" for height, how in columns), "| Engine alone |"
    )
    print("|" + " --- |" * (len(columns) + 2))
    for name in names or LEVELS:
        runs = [measure(sys.executable, "levels.py", "--one", name, how, h) for h, how in columns]
        runs += [
            measure(
                sys.executable, "levels.py", "--one", name, "offscreen", 360, discard_draws=True
            )
        ]
        cells = (
            " / ".join(f"{ms:.3g}" if ms < 1000 else f"{ms:,.0f}" for ms in run.values())
            for run in runs
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        timing.report(time_level(sys.argv[2], sys.argv[3], int(sys.argv[4])))
    else:
        main(sys.argv[1:])
