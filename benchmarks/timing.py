"""Clocks and inputs that every case shares. It imports no engine, so that peers can use it."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SIZE = (640, 360)
DT = 1 / 60
SUN = (-0.5, -0.8, -0.35)
EYE, TARGET = (0.0, 14.0, 30.0), (0.0, 0.0, 0.0)
FOV, NEAR, FAR = 50.0, 0.3, 120.0
WARM_UP, SECONDS, LEAST_FRAMES = 5, 1.0, 12

Figures = dict[str, float]


def summary(seconds: list[float]) -> Figures:
    median, worst = 1000 * np.percentile(seconds, [50, 99])
    return {"median_ms": float(median), "p99_ms": float(worst)}


def time_frames(frame: Callable[[float], object], seconds: float = SECONDS) -> Figures:
    """Call `frame(t)` for a while, after a few frames that compile shaders."""
    for index in range(WARM_UP):
        frame(index * DT)
    samples: list[float] = []
    while len(samples) < LEAST_FRAMES or sum(samples) < seconds:
        start = time.perf_counter()
        frame((WARM_UP + len(samples)) * DT)
        samples.append(time.perf_counter() - start)
    return summary(samples)


def time_calls(task: Callable[[], object], repeats: int = 3) -> Figures:
    samples = []
    for _ in range(repeats):
        start = time.perf_counter()
        task()
        samples.append(time.perf_counter() - start)
    return {"median_ms": summary(samples)["median_ms"]}


def time_steps(step: Callable[[], object]) -> Figures:
    """The mean over two simulated seconds, after a first step that sets things up."""
    step()
    return {"median_ms": time_calls(lambda: [step() for _ in range(120)], 1)["median_ms"] / 120}


def report(figures: Figures) -> None:
    print(json.dumps(figures))


def scatter(count: int, spacing: float = 2.5) -> NDArray[np.float64]:
    """(count, 3) places on the ground at a fixed density, so a larger world is mostly unseen."""
    reach = spacing * count**0.5 / 2
    return np.random.default_rng(1).uniform((-reach, 0.5, -reach), (reach, 0.5, reach), (count, 3))


def picking_rays() -> Iterator[NDArray[np.float64]]:
    return itertools.cycle(scatter(400, 4) - EYE)


def hills(triangles: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The positions and faces of a rolling 100 m square."""
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.mgrid[-50 : 50 : side * 1j, -50 : 50 : side * 1j].reshape(2, -1)
    cells = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (cells + np.array([0, 1, side, side, 1, side + 1])).reshape(-1, 3)
    return np.column_stack([x, np.sin(x / 3) * np.cos(z / 4), z]), faces


def write_hills(path: Path, triangles: int) -> Path:
    """As an OBJ file with UVs and normals."""
    if not path.exists():
        positions, faces = hills(triangles)
        normals = np.cos(positions) * (0.2, 0, 0.2) + (0, 0.96, 0)
        with path.open("w") as file:
            np.savetxt(file, positions, "v %.6f %.6f %.6f")
            np.savetxt(file, positions[:, ::2] / 100 + 0.5, "vt %.6f %.6f")
            np.savetxt(file, normals, "vn %.4f %.4f %.4f")
            np.savetxt(file, np.repeat(faces + 1, 3, axis=1), "f" + " %d/%d/%d" * 3)
    return path


def surface_maps(size: int = 1024) -> tuple[NDArray[np.uint8], ...]:
    """Colour, normal and metallic-roughness images for the full-screen case."""
    v, u = np.mgrid[0 : 40 : size * 1j, 0 : 40 : size * 1j]
    waves = np.dstack([np.sin(u), np.sin(v), np.sin(u + v)])
    images = 0.5 + 0.3 * waves, waves * (0.2, 0.2, 0) + (0.5, 0.5, 0.95), 0.5 + 0.2 * waves
    return tuple((255 * image).astype(np.uint8) for image in images)


def stacked(count: int) -> NDArray[np.float64]:
    """(count, 3) places in loose layers of a hundred, above the ground."""
    cells = np.column_stack(np.unravel_index(np.arange(count), (count, 10, 10)))[:, [1, 0, 2]]
    return np.asarray(1.6 * cells + np.random.default_rng(4).uniform(1.5, 2, (count, 3)))
