"""One island to look at: what `engine view` shows when it is given no file."""

from engine import Animator, Camera, Orbit, World
from engine.game import scenery
from engine.game.scenery import place


def build() -> World:
    """A ruined shrine of normal-mapped models, with a sun and an orbiting camera."""
    world = World()
    scenery.daylight(world)
    scenery.island(world, (0, 0, 0), 6.6, bare=3.7)
    scenery.far_island(world, (-29, -1, -27), 4)
    scenery.far_island(world, (14.5, -2.5, -48), 4.6)
    _furnish(world)
    for file, clip, at, yaw, scale in (
        ("fox.glb", "idle", (0.1, 0.08, 1.9), 5, 1.35),
        ("slime.glb", "hop", (2.6, 0.08, 1.2), -15, 1),
        ("gem.glb", "spin", (0, 1.8, -2.6), 0, 1.8),
    ):
        world.get(place(world, file, at, yaw=yaw, scale=scale), Animator).play(clip)
    world.spawn(Camera(fov=36), Orbit((0, 1.35, 0), 13.5, yaw=14, pitch=-13, offset=(0, 0, 0)))
    world.step(1.4)  # Lets the fires catch.
    return world


def _furnish(world: World) -> None:
    place(world, "plaza.glb", (0, 0.08, 0), scale=0.9)
    place(world, "arch.glb", (0, 0, -2.6))
    place(world, "column.glb", (3.7, 0, -2.4), yaw=-20)
    place(world, "stump.glb", (5.1, 0, -0.2), yaw=140)
    place(world, "tree.glb", (-4.4, 0, -2.5), yaw=20)
    for at in ((-3, 0, -3.3), (3, 0, -3.6), (2.8, 1, -3.6)):
        place(world, "wall.obj", at)
    for x in (-2.1, 2.1):
        scenery.brazier(world, (x, 0.08, -1.3))
    place(world, "crate.obj", (-4.2, 0, 0.9), yaw=25)
    place(world, "crate.obj", (-4.15, 1, 0.9), yaw=50, scale=0.7)
    place(world, "barrel.obj", (-3.2, 0, 2.2))
    place(world, "crate.obj", (-4.2, 0, 2.5), yaw=-10, scale=0.6)
    place(world, "rock.glb", (4.7, 0, 2.2), yaw=30)
    place(world, "rock.glb", (4.1, 0, 3.2), yaw=170, scale=0.5)
