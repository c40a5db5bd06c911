"""From `load` to a first frame, beside panda3d-gltf: python benchmarks/models.py FILE.glb...

Each time is the median of seven processes, the two sides taking turns. Each process first shows
one of our small models, so that neither side is charged for imports or for opening a context.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timing

SMALL = str(Path(__file__).parents[1] / "assets/models/rock.glb")


def ours() -> Callable[[str], None]:
    from engine import Light, Renderer, World, load

    renderer = Renderer(timing.SIZE, samples=1)

    def show(path: str) -> None:
        world = World()
        world.environment = None
        world.spawn(Light.sun(shadows=False))
        world.spawn(load(path))
        renderer.render(world)

    return show


def panda3d() -> Callable[[str], None]:
    import peers
    from panda3d import core

    base = peers.panda_base(shadows=False)
    base.render.set_light(base.render.attach_new_node(core.DirectionalLight("sun")))
    stage = base.render.attach_new_node("stage")

    def show(path: str) -> None:
        stage.node().remove_all_children()
        model = base.loader.load_model(core.Filename.from_os_specific(path))
        model.reparent_to(stage)
        sphere = model.get_bounds()
        base.cam.set_pos(sphere.get_center() + core.Vec3(0, -2.6 * sphere.get_radius(), 0))
        base.camLens.set_near(sphere.get_radius() / 10)
        base.task_mgr.step()

    return show


def compare(paths: list[str]) -> None:
    from run import measure

    sides = {"ours": sys.executable, "panda3d": os.environ.get("PEERS_PYTHON", sys.executable)}
    print("| Model | Ours | panda3d-gltf | |\n| --- | --- | --- | --- |")
    for path in map(Path, paths):
        rounds = [
            [
                measure(python, "models.py", f"--{side}", path.absolute())["ms"]
                for side, python in sides.items()
            ]
            for _ in range(7)
        ]
        our, their = np.median(rounds, axis=0)
        print(f"| {path.stem} | {our:.0f} | {their:.0f} | {their / our:.1f}x |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] in ("--ours", "--panda3d"):
        show = ours() if sys.argv[1] == "--ours" else panda3d()
        show(SMALL)
        start = time.perf_counter()
        show(sys.argv[2])
        timing.report({"ms": 1000 * (time.perf_counter() - start)})
    else:
        compare(sys.argv[1:])
