"""What games do, a frame at a time. Each fills a world and returns its per-frame change.

Every world starts with the default sky and a sun with shadows.
"""

import collections
import math
from collections.abc import Callable

import numpy as np
import timing

import engine
from engine import Animator, Camera, Light, Material, Mesh, Transform, World

Update = Callable[[float], object]
ASSETS = engine.assets.path("models/fox.glb").parent


def stage() -> World:
    world = World()
    world.spawn(Light.sun(), Transform.looking_at(timing.SUN))
    lens = Camera(fov=timing.FOV, near=timing.NEAR, far=timing.FAR)
    world.spawn(lens, Transform.looking_at(timing.TARGET, timing.EYE))
    return world


def _eye(world: World) -> Transform:
    return next(world.query(Camera, Transform))[1][1]


def _cubes(
    world: World, count: int, material: Callable[[int], Material] | None = None
) -> list[Transform]:
    cube, plain = Mesh.cube(), Material("tan")
    transforms = [Transform(place) for place in timing.scatter(count).tolist()]
    for index, transform in enumerate(transforms):
        world.spawn(transform, cube, material(index) if material else plain)
    return transforms


def still(world: World, count: int) -> Update:
    _cubes(world, count)
    return lambda t: None


def camera_turns(world: World, count: int) -> Update:
    _cubes(world, count)
    eye = _eye(world)
    return lambda t: eye.rotate((0, 1, 0), 0.5)


def one_mover(world: World, count: int) -> Update:
    mover = _cubes(world, count)[0]
    return lambda t: setattr(mover, "position", (5 * math.sin(t), 2, 0))


def one_mover_without_sky(world: World, count: int) -> Update:
    """As its peer draws it. On a software rasteriser, the sky is most of a small frame."""
    world.environment = None
    return one_mover(world, count)


def all_move_in_a_loop(world: World, count: int) -> Update:
    transforms = _cubes(world, count)

    def update(t: float) -> None:
        height = 1 + math.sin(t)
        for transform in transforms:
            transform.y = height

    return update


def all_move_by_arrays(world: World, count: int) -> Update:
    _cubes(world, count)

    def update(t: float) -> None:
        with world.arrays(Transform, having=Mesh) as cubes:
            cubes.position[:, 1] = 1 + np.sin(t + cubes.position[:, 0])

    return update


def spawn_100_a_frame(world: World, count: int) -> Update:
    _cubes(world, count)
    shard, material, places = Mesh.cube(0.3), Material("red"), timing.scatter(100).tolist()
    waves: collections.deque[list[int]] = collections.deque()

    def update(t: float) -> None:
        waves.append(
            [world.spawn(shard, material, Transform((x, 2, z + t % 1))) for x, _, z in places]
        )
        for entity in waves.popleft() if len(waves) > 3 else ():
            world.despawn(entity)

    return update


def own_colours(world: World, count: int) -> Update:
    _cubes(world, count, lambda index: Material())
    phases = np.random.default_rng(2).uniform(0, 6, (count, 3)).astype(np.float32)

    def update(t: float) -> None:
        with world.arrays(Material) as materials:
            materials.color = 0.5 + 0.5 * np.sin(phases + t)

    return update


def own_colours_in_a_loop(world: World, count: int) -> Update:
    _cubes(world, count, lambda index: Material())

    def update(t: float) -> None:
        for _, material in world.query(Material):
            material.color = (t % 1, 0.5, 0.2)

    return update


def different_meshes(world: World, count: int) -> Update:
    material = Material("tan")
    for index, place in enumerate(timing.scatter(count, 0.7).tolist()):
        world.spawn(Mesh.cube((0.4, 0.3 + index / count, 0.4)), material, Transform(place))
    eye = _eye(world)
    return lambda t: setattr(eye, "x", math.sin(t))


def different_textures(world: World, count: int) -> Update:
    random = np.random.default_rng(3)
    _cubes(world, count, lambda index: Material(color_map=random.random((128, 128, 3))))
    eye = _eye(world)
    return lambda t: setattr(eye, "x", math.sin(t))


def wide_hierarchy(world: World, count: int) -> Update:
    root, cube = Transform(), Mesh.cube()
    parent = world.spawn(root)
    for place in timing.scatter(count).tolist():
        world.spawn(cube, Transform(place), parent=parent)
    return lambda t: root.rotate((0, 1, 0), 0.2)


def deep_hierarchy(world: World, count: int) -> Update:
    root, link = Transform(), Mesh.cube(0.3)
    parent = world.spawn(root)
    for index in range(count):
        bend = Transform((0.5, 0, 0), euler=(40 / (index + 1) ** 0.5, 0, 0))
        parent = world.spawn(link, bend, parent=parent)
    return lambda t: root.rotate((0, 1, 0), 0.2)


def characters_in_mid_fade(world: World, count: int) -> Update:
    models = [model for path in sorted(ASSETS.glob("*.glb")) if (model := engine.load(path)).clips]
    animators = [
        world.get(world.spawn(models[index % len(models)], Transform(place)), Animator)
        for index, place in enumerate(timing.scatter(count).tolist())
    ]
    for index, animator in enumerate(animators):
        clips = list(animator.clips)
        animator.play(clips[index % len(clips)], start=index % 7 / 10)
        animator.play(clips[(index + 1) % len(clips)], fade=1000)
    return lambda t: None


def blended(world: World, count: int) -> Update:
    glass = [Material((red, 0.5, 0.8, 0.4)) for red in (0.1, 0.5, 0.9)]
    _cubes(world, count, lambda index: glass[index % 3])
    eye = _eye(world)
    return lambda t: setattr(eye, "x", math.sin(t))


def read_100_between_writes(world: World, count: int) -> Update:
    _cubes(world, count)
    pairs = [(Transform(place), Transform((0, 1, 0))) for place in timing.scatter(100).tolist()]
    cube = Mesh.cube(0.3)
    for arm, hand in pairs:
        world.spawn(hand, cube, parent=world.spawn(arm))

    def update(t: float) -> None:
        for arm, hand in pairs:
            arm.y = 1 + math.sin(t + hand.world_position.x)

    return update


def hud_text(world: World, count: int) -> Update:
    _cubes(world, count)
    text = engine.Text("")
    world.spawn(text)
    return lambda t: setattr(text, "text", f"Score {round(t * 977)}  Time {t:.2f}")


def point_lights(world: World, count: int) -> Update:
    world.spawn(Mesh.plane(80))
    for place in timing.scatter(count, 3).tolist():
        world.spawn(Light.point(intensity=3, range=3), Transform(place))
    return lambda t: None


def particles(world: World, count: int) -> Update:
    world.spawn(engine.ParticleEmitter(rate=count, lifetime=1.0, speed=10, spread=60))
    for _ in range(60):
        world.step()
    return lambda t: None


def new_materials(world: World, count: int) -> Update:
    """Every tenth frame, one that needs a shader variant which the world has not used yet."""
    _cubes(world, count)
    ball, image = world.spawn(Mesh.sphere(3)), engine.Texture(timing.surface_maps(64)[1])
    options = [{"color_map": image}, {"normal_map": image}, {"emissive": "red"}, {"clearcoat": 1}]

    def update(t: float) -> None:
        number, frame = divmod(round(t / timing.DT), 10)
        if not frame:
            chosen = [option for bit, option in enumerate(options) if number >> bit & 1]
            world.add(ball, Material(**{k: v for option in chosen for k, v in option.items()}))

    return update


def background_loads(world: World, count: int) -> Update:
    """One model after another arrives through ModelSource."""
    _cubes(world, count)
    paths = collections.deque(sorted([*ASSETS.glob("*.glb"), *ASSETS.glob("*.obj")]))
    holder = world.spawn(engine.ModelSource(paths[0]), Transform((0, 3, 15)))

    def update(t: float) -> None:
        if world.get(holder, engine.ModelSource).state != "loading":
            paths.rotate()
            world.add(holder, engine.ModelSource(paths[0]))

    return update


def full_screen_pbr(world: World, count: int) -> Update:
    """A turning textured ball that fills the frame, under the sun alone."""
    color, normal, finish = (engine.Texture(image) for image in timing.surface_maps())
    material = Material(
        color_map=color, normal_map=normal, roughness_map=finish, metallic_map=finish
    )
    ball = Transform()
    world.environment = None
    world.spawn(Mesh.sphere(24, 64), material, ball)
    return lambda t: ball.rotate((0, 1, 0), 1)


ALL_SIZES = (10, 1_000, 100_000)
SCENES: dict[Callable[[World, int], Update], tuple[int, ...]] = {
    still: ALL_SIZES,
    camera_turns: ALL_SIZES,
    one_mover: ALL_SIZES,
    one_mover_without_sky: (10, 1_000),
    all_move_in_a_loop: ALL_SIZES,
    all_move_by_arrays: ALL_SIZES,
    spawn_100_a_frame: ALL_SIZES,
    own_colours: ALL_SIZES,
    own_colours_in_a_loop: (10, 1_000),
    read_100_between_writes: ALL_SIZES,
    wide_hierarchy: ALL_SIZES,
    deep_hierarchy: ALL_SIZES,
    hud_text: ALL_SIZES,
    different_meshes: (2_000,),
    different_textures: (200,),
    blended: (2_000,),
    characters_in_mid_fade: (10, 1_000),
    point_lights: (256,),
    particles: (1_000, 100_000),
    new_materials: (1_000,),
    background_loads: (1_000,),
    full_screen_pbr: (1,),
}
