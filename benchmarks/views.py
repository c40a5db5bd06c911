"""Views of a furnished room with colour, depth and masks, beside pyrender on the same driver.

    python benchmarks/views.py PYTHON_WITH_PYRENDER [VIEWS]

Each side runs in a process of its own, from the same file, with a sun that casts shadows. The time
is from the first view's start to the last one's masks, so it includes compiling shaders.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIZE, FOV = (640, 480), 60.0


def pose(eye, target):
    back = np.subtract(eye, target) / np.linalg.norm(np.subtract(eye, target))
    right = np.cross((0, 1, 0), back) / np.hypot(back[0], back[2])
    return np.vstack([np.column_stack([right, np.cross(back, right), back, eye]), (0, 0, 0, 1)])


def poses(count):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [pose((3.6 * np.sin(t), 1.6, 3.6 * np.cos(t)), (0, 0.6, 0)) for t in turns]


SUN = pose((2, 6, 3), (0, 0, 0))


def furnish(path):
    """An open-topped room with nine tables, each with four chairs and three things on it."""
    from engine import Material, Mesh, Transform, World

    world, cube, rng = World(), Mesh.cube(), np.random.default_rng(0)

    def put(mesh, color, position, scale):
        world.spawn(mesh, Material(color), Transform(position, scale=scale))

    def table(x, z, width, height, color):
        put(cube, color, (x, height, z), (width, 0.04, width))
        for dx, dz in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * width * 0.45:
            put(cube, color, (x + dx, height / 2, z + dz), (0.04, height, 0.04))

    put(cube, "tan", (0, -0.05, 0), (8, 0.1, 8))
    sides = (1, 0), (-1, 0), (0, 1), (0, -1)
    things = Mesh.sphere(segments=48), Mesh.torus(), Mesh.cylinder()
    for dx, dz in sides:
        put(cube, "linen", (4 * dx, 1.3, 4 * dz), (0.1 + 8 * abs(dz), 2.6, 0.1 + 8 * abs(dx)))
    for x, z in (np.indices((3, 3)).reshape(2, -1).T - 1) * 2.2:
        table(x, z, 0.9, 0.75, "sienna")
        for dx, dz in sides:
            table(x + 0.7 * dx, z + 0.7 * dz, 0.4, 0.45, "teal")
        for thing, dx in zip(things, (-0.3, 0, 0.3), strict=True):
            put(thing, tuple(rng.random(3)), (x + dx, 0.87, z), 0.2)
    world.to_model().save(path)


def ours(path, count):
    from engine import Camera, Light, Transform, World, load, render_views

    world = World()
    world.spawn(load(path))
    world.spawn(Light.sun(), Transform.from_matrix(SUN))
    views = [(Camera(fov=FOV), Transform.from_matrix(each)) for each in poses(count)]
    started = time.perf_counter()
    for frame in render_views(world, views, SIZE, depth=True, ids=True, progress=False):
        assert frame.ids.any()
    return time.perf_counter() - started


def theirs(path, count):
    os.environ["PYOPENGL_PLATFORM"] = "egl"
    np.infty = np.inf  # pyrender is older than numpy 2.
    import pyrender
    import trimesh

    scene = pyrender.Scene.from_trimesh_scene(trimesh.load(path), ambient_light=(0.3,) * 3)
    scene.add(pyrender.DirectionalLight(intensity=3), pose=SUN)
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(FOV)))
    labels = {node: (n % 256, n // 256, 0) for n, node in enumerate(scene.mesh_nodes, 1)}
    renderer, flags = pyrender.OffscreenRenderer(*SIZE), pyrender.RenderFlags
    started = time.perf_counter()
    for each in poses(count):
        scene.set_pose(camera, each)
        renderer.render(scene, flags.SHADOWS_DIRECTIONAL)
        assert renderer.render(scene, flags.SEG, labels)[0].any()
    return time.perf_counter() - started


def main(peer, count="200"):
    with tempfile.TemporaryDirectory() as folder:
        furnish(path := Path(folder, "room.glb"))
        for name, side, python in (
            ("scene-engine", "ours", sys.executable),
            ("pyrender", "theirs", peer),
        ):
            seconds = subprocess.check_output([python, __file__, side, path, count], text=True)
            print(f"{name}: {float(seconds):.2f} s for {count} views")


if __name__ == "__main__":
    if side := {"ours": ours, "theirs": theirs}.get(sys.argv[1]):
        print(side(sys.argv[2], int(sys.argv[3])))
    else:
        main(*sys.argv[1:])
