"""Where everything is. The way leads north, along -Z, over three islands."""

from engine import Camera, Collider, Follow, Name, SoundSource, Transform, World
from engine.game import ferries, hero, library, scenery, slimes, treasure
from engine.game.components import Checkpoint, Ferry, Round
from engine.game.scenery import place

START = (0.0, 0.0, 2.5)
GEMS = [
    (0, 0.8, -2), (3.6, 2.8, -2.5), (2.5, 1.8, -14), (2, 2.4, -25), (-3.2, 4.3, -27),
    (2, 2.4, -38.5), (5.5, 2.3, -50),
]  # fmt: skip
SLIMES = [((0.5, 1.6, -24), 4), ((4, 1.6, -27), 4), ((2, 1.6, -50.5), 3.6)]  # Posts and reaches.
GATE = (2.0, 1.5, -54.5)

BOX, HULL = Collider(), Collider.hull()
TRUNK = Collider.cylinder(0.3, 3, offset=(0, 1.5, 0))


def build(world: World) -> None:
    """Spawn all that lasts from round to round."""
    scenery.daylight(world)
    _landing(world)
    _ruins(world)
    _shrine(world)
    for at, radius in (
        ((-30, -4, -30), 5),
        ((32, -1, -46), 6),
        ((-20, 1, -72), 6),
        ((24, -6, -8), 4),
    ):
        scenery.far_island(world, at, radius)
    world.spawn(SoundSource(library.sound("music"), volume=0.25, positional=False))


def start_round(world: World) -> None:
    """Spawn all that moves or can be taken, in place of the last round's."""
    for entity, _ in world.query(Round):
        world.despawn(entity)
    root = world.spawn(Name("round"), Round(total=len(GEMS)), Transform())
    player = hero.spawn(world, START, root)
    follow = Follow(player, distance=7.5, yaw=0, pitch=-19, offset=(0, 1.4, 0), avoid_walls=True)
    world.spawn(Camera(fov=50), follow, parent=root)
    for at in GEMS:
        treasure.spawn_gem(world, at, root)
    for post, reach in SLIMES:
        slimes.spawn(world, post, reach, root)
    ferries.spawn(world, Ferry((2, 1.5, -35), (2, 1.5, -42), period=8), root)
    treasure.spawn_gate(world, GATE, root)
    world.paused = False


def _landing(world: World) -> None:
    scenery.island(world, (0, 0, 0), 7, HULL, Checkpoint(START))
    place(world, "tree.glb", (-4.4, 0, -2.4), TRUNK)
    place(world, "rock.glb", (-4.6, 0, 0.8), HULL, yaw=40)
    place(world, "barrel.obj", (4.6, 0, -0.6), HULL)
    place(world, "barrel.obj", (5.2, 0, 0.3), HULL, yaw=50, scale=0.85)
    for at, yaw in (((2.5, 0, -2.3), 8), ((3.6, 0, -2.5), -4), ((3.6, 1, -2.5), 15)):
        place(world, "crate.obj", at, BOX, yaw=yaw)
    for x in (-1.9, 1.9):
        place(world, "stump.glb", (x, 0, -5.6), HULL, yaw=47 * x, scale=0.8)
    scenery.island(world, (0, 0.4, -10), 1.8, HULL)
    scenery.island(world, (2.5, 1, -14), 1.8, HULL)


def _ruins(world: World) -> None:
    checkpoint = Checkpoint((2, 1.5, -18.6))
    scenery.island(world, (2, 1.5, -25), 8, HULL, checkpoint, bare=5)
    place(world, "plaza.glb", (2, 1.58, -25), HULL, checkpoint, scale=(1.2, 1, 1.2))
    for at in ((-2.6, 1.5, -21), (6.8, 1.5, -21.4), (-0.6, 1.5, -30.6), (4.6, 1.5, -30.6)):
        place(world, "column.glb", at, BOX)
    place(world, "stump.glb", (8, 1.5, -24.6), HULL)
    place(world, "tree.glb", (7.4, 1.5, -28.4), TRUNK, yaw=100, scale=1.1)
    for y, z in ((1.5, -25), (1.5, -27), (2.5, -27)):
        for x in (-3.2, -4.2):
            place(world, "wall.obj", (x, y, z), BOX, yaw=90)


def _shrine(world: World) -> None:
    checkpoint = Checkpoint((2, 1.5, -45.6))
    scenery.island(world, (2, 1.5, -51), 7, HULL, checkpoint, bare=4)
    place(world, "plaza.glb", (2, 1.58, -51), HULL, checkpoint)
    place(world, "arch.glb", GATE, Collider.mesh())
    for x in (-1.0, 5.0):
        place(world, "wall.obj", (x, 1.5, -54.5), BOX)
    for x in (-0.4, 4.4):
        scenery.brazier(world, (x, 1.55, -53.1), HULL)
    place(world, "tree.glb", (-3, 1.5, -51.8), TRUNK, yaw=200)
    place(world, "column.glb", (7.2, 1.5, -52.6), BOX)
    place(world, "rock.glb", (6.4, 1.5, -47.4), HULL, yaw=120)
