"""One measurement of the engine, in a process of its own: ours.py NAME COUNT HOW FOLDER"""

import itertools
import resource
import sys
import time
from pathlib import Path

import scenes
import tasks
import timing

import engine


def offscreen(world: engine.World, update: scenes.Update) -> timing.Figures:
    with engine.Renderer(timing.SIZE, samples=1) as renderer:
        return timing.time_frames(lambda t: (update(t), world.step(), renderer.render(world)))


def in_window(world: engine.World, update: scenes.Update) -> timing.Figures:
    starts: list[float] = []

    def drive(world: engine.World, dt: float) -> None:
        starts.append(time.perf_counter())
        update(len(starts) * timing.DT)
        timed = starts[timing.WARM_UP :]
        if len(timed) > timing.LEAST_FRAMES and timed[-1] - timed[0] > timing.SECONDS:
            world.emit(engine.Quit())

    world.add_system(drive)
    engine.App(world, size=timing.SIZE, samples=1, vsync=False).run()
    timed = starts[timing.WARM_UP :]
    return timing.summary([after - before for before, after in itertools.pairwise(timed)])


def main(name: str, count: str, how: str, folder: str) -> timing.Figures:
    if how == "task":
        figures: timing.Figures = getattr(tasks, name)(int(count), Path(folder))
        return figures
    world = scenes.stage()
    update = getattr(scenes, name)(world, int(count))
    return in_window(world, update) if how == "window" else offscreen(world, update)


if __name__ == "__main__":
    figures = main(*sys.argv[1:])
    timing.report(figures | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024})
