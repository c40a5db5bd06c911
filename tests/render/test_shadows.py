"""Shadows against rays traced toward the light."""

import numpy as np
import pytest
from optics import camera_rays, decode, floor_points, interior, rgb, stage, trace, unit, wall

from engine import (
    Camera,
    Hidden,
    Light,
    Material,
    Mesh,
    Morph,
    MorphTarget,
    Renderer,
    Shader,
    Skeleton,
    Texture,
    Transform,
)

SIZE = (96, 64)
SUN = (2.0, 3.0, 1.0)


def add_light(world, light, place=SUN, target=(0, 0, 0)):
    return world.spawn(light, Transform.looking_at(target, position=place))


def visibility(world, size=SIZE):
    """The share of light that shadows leave at each pixel, and where there is light to judge."""
    lights = [light for _, light in world.query(Light)]
    shadowed = rgb(world, size)[..., 0]
    for light in lights:
        light.shadows = False
    open_ = rgb(world, size)[..., 0]
    for light in lights:
        light.shadows = True
    return decode(shadowed / 255) / decode(open_ / 255).clip(1e-6), (open_ > 25) & (open_ < 255)


def assert_shadows(world, to_light, *, lamp=False, casters=None, margin=1):
    """`to_light` is a direction, or the place of a lamp."""
    triangles = world.triangles().astype(float)
    origins, directions = camera_rays(world, SIZE)
    depth = trace(triangles, origins, directions)
    seen = np.isfinite(depth)
    points = origins + directions * np.where(seen, depth, 0)[..., None] * (1 - 1e-7)
    rays = np.subtract(to_light, points) if lamp else unit(to_light)
    blocked = trace(triangles if casters is None else casters, points, rays) < (1 if lamp else 1e9)
    share, judged = visibility(world)
    judged &= seen & interior(blocked, margin + lamp)  # Edges are soft, and a lamp's spread.
    assert (judged & blocked).sum() >= 15
    assert share[judged & blocked].max(initial=0) < 0.15, "light leaks"
    assert share[judged & ~blocked].min() > 0.85, "acne"


def yard(scale=1.0, floor=8.0, eye=(-1.5, 2.5, 3), **lens):
    """A box that stands on a floor."""
    world = stage(np.multiply(eye, scale), **lens)
    world.spawn(Mesh.plane(floor * scale))
    world.spawn(Mesh.cube(scale), Transform((0, scale / 2, 0)))
    return world


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize(
    ("scale", "floor"), [(0.02, 8), (1, 8), (60, 8), (1, 500), (0.02, 25_000)], ids=str
)
def test_no_acne_or_floating_at_any_scale(scale, floor, orthographic):
    world = yard(scale, floor, height=3.0 * scale if orthographic else None)
    add_light(world, Light.sun())
    assert_shadows(world, SUN)


@pytest.mark.parametrize("sun", [(3, 0.26, 1), (0, 1, 0), (1, 7.05, 0), (0.1, 1, -3)], ids=str)
def test_grazing_and_overhead_suns(sun):
    world = stage((-1.5, 2.5, 3))
    world.spawn(Mesh.plane(8))
    world.spawn(
        Mesh.cube((1.5, 0.2, 1.5)),
        Transform((0, 0.8 if sun[1] > abs(sun[0]) + abs(sun[2]) else 0.1, 0)),
    )
    add_light(world, Light.sun(), sun)
    assert_shadows(world, sun, margin=2)


def test_a_level_has_shadows_from_the_feet_to_the_distance():
    world = stage((0, 1.7, 0), (0, 1, -10))
    world.spawn(Mesh.plane(500))
    for x, z, size in [(1.2, -4.5, 0.7), (-1, -12, 2), (14, -50, 8), (-60, -200, 60)]:
        world.spawn(Mesh.cube(size), Transform((x, size / 2, z)))
        world.spawn(Mesh.cube(size * np.array([1, 0.1, 2])), Transform((x, size, z)))
    add_light(world, Light.sun())
    assert_shadows(world, SUN)


def test_shadows_in_map_coordinates_are_those_at_the_origin():
    pictures = []
    for far in np.array([(0, 0, 0), (412_345, 80, -5_412_346)]):  # float32 has half metres there.
        world = stage(np.add(far, (-1.5, 2.5, 3)), far)
        world.spawn(Mesh.plane(8), Transform(far))
        world.spawn(Mesh.cube(), Transform(np.add(far, (0, 0.5, 0))))
        add_light(world, Light.sun())
        pictures.append(visibility(world)[0])
    assert (pictures[0] < 0.1).sum() > 30
    assert (abs(pictures[0] - pictures[1]) > 0.5).sum() < 5


def test_shadows_far_from_the_origin():
    far = np.array([10_000, 0, -10_000])
    world = stage(np.add(far, (-1.5, 2.5, 3)), far)
    world.spawn(Mesh.plane(8), Transform(far))
    world.spawn(Mesh.cube(), Transform(np.add(far, (0, 0.5, 0))))
    add_light(world, Light.sun())
    assert_shadows(world, SUN)


@pytest.mark.parametrize("scale", [0.02, 1, 60])
@pytest.mark.parametrize("angle", [None, 40, 80])
def test_spot_and_point_shadows(scale, angle):
    world, place = yard(scale), np.multiply((1.5, 2.2, 1.2), scale)
    settings = {"intensity": 12 * scale**2, "shadows": True}
    light = Light.spot(outer_angle=angle, **settings) if angle else Light.point(**settings)
    add_light(world, light, place)
    assert_shadows(world, place, lamp=True)


@pytest.mark.parametrize("toward", [*np.eye(3), *-np.eye(3)], ids=str)
def test_a_point_light_casts_all_around(toward):
    world = stage(np.roll(toward, 1) * 0.6 - toward, toward * 2, fov=70)
    room = Mesh.cube(5)
    world.spawn(Mesh(room.positions, room.indices[:, ::-1]))
    world.spawn(Mesh.cube(0.4), Transform(toward + np.roll(toward, 2) * 0.3))
    world.spawn(Light.point(intensity=8, shadows=True))
    assert_shadows(world, (0, 0, 0), lamp=True)


def test_a_lamps_own_mesh_does_not_shut_it_in():
    world = yard()
    casters = world.triangles()
    world.spawn(Light.point(intensity=12, shadows=True), Mesh.cube(0.1), Transform(SUN))
    assert_shadows(world, SUN, lamp=True, casters=casters)


def test_two_suns_and_listed_lamps_each_have_their_own_shadow():
    world = yard(floor=60)
    lights = [(Light.sun(intensity=0.7), SUN), (Light.sun(intensity=0.7), (-2, 2, -1))]
    lights += [(Light.point(intensity=2, shadows=True), (x, 2.5, -2)) for x in (-2, 0, 2)]
    for light, place in lights:
        add_light(world, light, place)
    points, _ = floor_points(world, SIZE)
    box = world.triangles()[np.ptp(world.triangles(), axis=1).max(axis=1) < 2]
    on_floor = np.isinf(trace(box, *camera_rays(world, SIZE)))
    for index, (light, place) in enumerate(lights):
        for other, _ in lights:
            other.color = "white" if other is light else "black"
        blocked = np.isfinite(trace(box, points, place if index < 2 else place - points))
        share, judged = visibility(world)
        judged &= on_floor & interior(blocked)
        assert (judged & blocked).sum() > 15
        np.testing.assert_allclose(share[judged], ~blocked[judged], atol=0.15)


def test_a_ball_does_not_shadow_its_lit_side():
    world = stage((0, 1, 2))
    world.spawn(Mesh.sphere(0.7))
    add_light(world, Light.sun())
    share, judged = visibility(world)
    assert share[judged & (rgb(world, SIZE)[..., 0] > 80)].min() > 0.9


@pytest.mark.parametrize("kind", ["instanced", "skinned", "morphed", "masked", "displaced"])
def test_a_caster_out_of_view_casts_its_true_shape(kind):
    world, sun = stage(), np.array([0.2, 1, 0.1])
    world.spawn(Mesh.plane(8))
    add_light(world, Light.sun(), sun)
    sheet, high = Mesh.plane(1), sun * 30
    casters = sheet.positions[sheet.indices] + high
    if kind == "instanced":
        for x in (-1, 1):
            world.spawn(sheet, Transform(np.add(high, (x, 0, 0))))
        casters = None
    elif kind == "skinned":
        sheet.update(joints=[[0]] * 4, weights=[[1]] * 4)
        skeleton = Skeleton(["root"], [-1], [(0, 0, 0)])
        world.spawn(sheet, skeleton)
        skeleton["root"].position = high
    elif kind == "morphed":
        sheet.update(morphs=[MorphTarget("up", np.tile(high / 2, (4, 1)))])
        world.spawn(sheet, Morph([2]))
    elif kind == "masked":
        half = Texture(np.array([[(255, 255), (255, 0)]], np.uint8), filter="nearest")
        world.spawn(
            Mesh.plane((2, 1)), Material(color_map=half), Transform(np.add(high, (0.5, 0, 0)))
        )
    else:
        code = "void vertex(inout Vertex v) { v.position.x -= 100.0; }"
        world.spawn(
            sheet, Material(shader=Shader(vertex=code)), Transform(np.add(high, (100, 0, 0)))
        )
    assert_shadows(world, sun, casters=casters)


def test_hidden_things_and_cast_shadows_false_cast_nothing():
    world = stage()
    world.spawn(Mesh.plane(8))
    world.spawn(Mesh.cube(), Material(cast_shadows=False), Transform((1, 1, 0)))
    world.spawn(Mesh.cube(), Hidden(), Transform((0, 1, 1)))
    add_light(world, Light.sun())
    share, judged = visibility(world)
    assert share[judged].min() > 0.95


def test_edges_are_soft_and_do_not_crawl_as_the_camera_moves():
    """The camera slides by whole pixels, so the picture must only slide."""
    world = stage((0, 3, 0), height=0.25)
    world.spawn(Mesh.plane(500))
    world.spawn(wall(), Transform((0.6, 0.5, 0.7)))
    add_light(world, Light.sun(), (0.37, 1, 1.3))
    eye, pictures = world.get(world.main_camera(), Transform), []
    eye.x = -0.15
    with Renderer((64, 64), 1) as renderer:
        for step in range(0, 24, 3):
            picture = renderer.render(world).color[..., 0].astype(int)
            pictures.append(picture[:, 24 - step : 64 - step])
            eye.x += 3 * 0.25 / 64
    assert len(np.unique(pictures[0])) > 10 and pictures[0].min() == 0
    assert np.ptp(pictures, axis=0).max() <= 6


def test_maps_are_reused_until_something_that_they_show_changes():
    world, paint = yard(), Material("red")
    box = world.spawn(Mesh.cube(0.3), paint, Transform((1, 0.5, 1)))
    distant = world.spawn(Mesh.cube(0.3), Transform((-0.7, 0.2, -1)))
    spot = add_light(world, Light.spot(shadows=True), (1, 3, 1), (1, 0, 1))
    sun = add_light(world, Light.sun())
    with Renderer((16, 16), 1) as renderer:

        def drawn():
            world.step()
            renderer.render(world)
            return renderer.stats.shadow_maps_drawn

        everything = drawn()
        assert everything >= 2 and drawn() == 0
        paint.color, world.get(sun, Light).intensity = "blue", 1
        assert drawn() == 0
        world.get(world.main_camera(), Transform).x += 1e-3
        assert drawn() == 0
        world.get(box, Transform).y += 0.1
        assert drawn() == everything
        world.get(distant, Transform).x += 0.1
        assert 0 < drawn() < everything
        world.get(spot, Transform).x += 0.1
        assert (drawn(), drawn()) == (1, 0)


def test_a_material_swapped_twice_between_frames_updates_its_shadow():
    world = stage()
    world.spawn(Mesh.plane(8))
    box = world.spawn(Mesh.cube(), Material("red"), Transform((0, 1, 0)))
    add_light(world, Light.sun())
    with Renderer(SIZE, 1) as renderer:
        renderer.render(world)
        world.remove(box, Material)
        world.add(box, Material("red", cast_shadows=False))
        np.testing.assert_array_equal(renderer.render(world).color[..., :3], rgb(world, SIZE))


def field(count=300):
    """Boxes on kilometres of ground, with the camera's Transform."""
    world, box = stage((0, 1.7, 0), (0, 1, -10)), Mesh.cube()
    world.spawn(Mesh.plane(4000))
    for x, z in np.random.default_rng(0).uniform(-40, 40, (count, 2)):
        world.spawn(box, Transform((x, 0.5, z)))
    add_light(world, Light.sun())
    return world, world.get(world.main_camera(), Transform)


def test_a_walk_slides_the_maps_and_draws_few_casters_again():
    (world, eye), triangles = field(), []
    mover = Transform((0, 0.5, -6))
    world.spawn(Mesh.cube(), mover)
    with Renderer((48, 32), 1) as renderer:
        for step in range(30):
            eye.position, eye.yaw = (0.3 * step, 1.7, -0.2 * step), 3 * step
            mover.position = eye.position + 5 * eye.forward
            kept = renderer.render(world).color[..., :3]
            triangles.append(renderer.stats.triangles)
        assert np.abs(kept - rgb(world)).max() <= 1
    with Renderer((48, 32), 1) as fresh:
        fresh.render(world)
    assert np.mean(triangles[2:]) < 0.7 * fresh.stats.triangles


def test_a_walk_among_a_crowd_ends_with_only_the_crowd_drawn_again():
    (world, eye), crowd = field(), [Transform((x / 4, 0.5, -6)) for x in range(-40, 40)]
    small = Mesh([(0, 0, 0), (0.2, 0, 0), (0, 0.2, 0.2)])
    for mover in crowd:
        world.spawn(small, mover)
    with Renderer((48, 32), 1) as renderer:
        for step in range(24):
            eye.position, eye.yaw = (0.1 * min(step, 12), 1.7, 0), min(step, 12)
            for mover in crowd:
                mover.y += 0.01
            kept = renderer.render(world).color[..., :3]
            assert step % 4 or np.abs(kept - rgb(world)).max() <= 1
        for mover in crowd:
            mover.y += 0.01
        renderer.render(world)
        with_shadows, maps = renderer.stats, renderer.stats.shadow_maps_drawn
        renderer.render(world)
    instances = with_shadows.instances - renderer.stats.instances
    assert 0 < instances == with_shadows.triangles - renderer.stats.triangles <= maps * len(crowd)


def triangles_in_shadow_maps(renderer, world):
    renderer.render(world)
    with_shadows = renderer.stats.triangles
    renderer.render(world)
    return with_shadows - renderer.stats.triangles


def test_still_casters_are_not_drawn_again_for_one_that_moves_among_them():
    world, mover = yard(), Transform((0.7, 0.5, 0))
    world.spawn(Mesh.cube(0.3), mover)
    add_light(world, Light.sun())
    add_light(world, Light.spot(shadows=True), (1, 3, 1))
    limb = Mesh.cube(0.4)
    limb.update(joints=[[0]] * 24, weights=[[1]] * 24)
    dancer, statue = (Skeleton(["root"], [-1], [(x, 1, 0)]) for x in (-0.3, 0.3))
    for skeleton in (dancer, statue):
        world.spawn(limb, skeleton)
    with Renderer(SIZE, 1) as renderer:
        for _ in range(3):
            mover.x += 0.01
            dancer["root"].yaw += 10
            drawn = triangles_in_shadow_maps(renderer, world)
        mover.x += 0.01
        renderer.render(world)
        assert drawn == 2 * 12 * renderer.stats.shadow_maps_drawn


def test_a_caster_whose_shadow_misses_the_view_is_not_drawn():
    world = stage(fov=20)
    world.spawn(Mesh.plane(8))
    add_light(world, Light.sun(), (0, 1, 0.01))
    with Renderer(SIZE, 1) as renderer:
        renderer.render(world)
        world.spawn(Mesh.cube(0.3), Transform((2.5, 1, 0)))
        assert triangles_in_shadow_maps(renderer, world) == 0
        world.spawn(Mesh.cube(0.3), Transform((0, 30, 0)))
        assert triangles_in_shadow_maps(renderer, world) >= 12


@pytest.mark.parametrize("lamp", [False, True])
@pytest.mark.parametrize(
    ("glass", "through"),
    [
        ({"color": (1, 0, 0, 0.4)}, (0.6, 0.6, 0.6)),
        ({"color": (1, 0.5, 0), "transmission": 1}, 0.96 * decode((1, 0.5, 0))),
        ({"transmission": 0.5}, (0.48, 0.48, 0.48)),
        ({"alpha_mode": "blend"}, (0, 0, 0)),
    ],
    ids=str,
)
def test_a_pane_tints_the_light_behind_it_and_none_before_it(glass, through, lamp):
    world = stage((0, 1, 2.5))
    world.spawn(Mesh.plane(8))
    add_light(world, Light.spot(intensity=150, shadows=True) if lamp else Light.sun(), (0, 9, 0))
    clear = decode(rgb(world, SIZE)[32, 48] / 255)
    pane = world.spawn(Mesh.plane(1), Material(**glass), Transform((0, 3, 0)))
    np.testing.assert_allclose(decode(rgb(world, SIZE)[32, 48] / 255) / clear, through, atol=0.02)
    world.get(pane, Transform).y = -0.5
    np.testing.assert_allclose(decode(rgb(world, SIZE)[32, 48] / 255), clear, atol=0.01)


@pytest.mark.parametrize("ground", [20, 20_000])
@pytest.mark.parametrize("sun", [(-3, 4, -2), (1, 1, 3), (4, 1, -1)], ids=str)
def test_no_light_gets_through_walls_ten_centimetres_thick(ground, sun):
    world = stage((1.5, 1.6, 1.5), (-2, 1, -2), fov=70)
    world.spawn(Mesh.plane(ground))
    for axis, side in ((0, 2), (0, -2), (2, 2), (2, -2), (1, 1.5)):
        across = np.eye(3)[axis]
        size = np.where(across, 0.1, (4.1, 3, 4.1))
        world.spawn(Mesh.cube(size), Transform(np.add(side * across, (0, 1.5, 0))))
    add_light(world, Light.sun(), sun)
    assert rgb(world, SIZE).max() < 30


class Editor:
    """Random edits of every kind that could leave a renderer's caches stale."""

    def __init__(self, seed):
        self.random, self.world = np.random.default_rng(seed), stage((0, 4, 6))
        self.world.spawn(Mesh.plane(30))
        self.sun = add_light(self.world, Light.sun())
        self.lamp = add_light(self.world, Light.spot(shadows=True, outer_angle=50), (-2, 4, 1))
        self.meshes, self.holes = [Mesh.cube(), Mesh.cube((2, 0.2, 0.5))], Texture(self.alphas())
        limb = Mesh.cube()
        limb.update(joints=[[0]] * 24, weights=[[1]] * 24, morphs=[MorphTarget("", limb.positions)])
        self.skeleton, self.morph = Skeleton(["root"], [-1], [(0, 0, 0)]), Morph([0])
        self.world.spawn(limb, self.skeleton, self.morph)
        self.things = []

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def place(self):
        return self.random.uniform((-3, 0.3, -3), (3, 2, 3))

    def alphas(self):
        return np.dstack([np.ones((4, 4)), self.random.random((4, 4))])

    def material(self):
        masked = {"color_map": self.holes, "alpha_mode": "mask"}
        blended = {"color_map": self.holes, "alpha_mode": "blend"}
        kinds = [{}, {}, {"cast_shadows": False}, masked, blended, {"transmission": 1}]
        return Material(self.random.random(3), **self.pick(kinds))

    def spawn(self):
        parts = self.pick(self.meshes), self.material(), Transform(self.place())
        self.things.append(self.world.spawn(*parts))

    def edit(self):
        world, random = self.world, self.random
        self.things = [entity for entity in self.things if world.exists(entity)]
        while len(self.things) < 4:
            self.spawn()
        thing, light = self.pick(self.things), self.pick([self.sun, self.lamp])
        transform, material = world.get(thing, Transform), world.get(thing, Material)
        mesh, eye = self.pick(self.meshes), world.get(world.main_camera(), Transform)
        edits = {
            "spawn": self.spawn,
            "despawn": lambda: world.despawn(thing),
            "move": lambda: setattr(transform, "world_position", self.place()),
            "leave": lambda: setattr(transform, "x", 200),
            "turn": lambda: transform.rotate(random.normal(size=3), 50),
            "scale": lambda: setattr(transform, "scale", random.uniform(0.5, 1.5, 3) * (-1, 1, 1)),
            "parent": lambda: world.set_parent(self.things[-1], self.pick([None, self.things[0]])),
            "hide": lambda: (
                world.remove(thing, Hidden)
                if world.has(thing, Hidden)
                else world.add(thing, Hidden())
            ),
            "swap mesh": lambda: world.add(thing, mesh),
            "edit mesh": lambda: mesh.update(mesh.positions * random.uniform(0.7, 1.4, 3)),
            "swap material": lambda: world.add(thing, self.material()),
            "colour": lambda: setattr(material, "color", random.random(3)),
            "casting": lambda: setattr(material, "cast_shadows", not material.cast_shadows),
            "cutoff": lambda: setattr(material, "alpha_cutoff", random.random()),
            "texture": lambda: self.holes.update(self.alphas()),
            "bone": lambda: setattr(self.skeleton["root"], "position", self.place()),
            "morph": lambda: self.morph.__setitem__(0, random.random()),
            "aim light": lambda: world.get(light, Transform).look_at(self.place() * (1, 0, 1)),
            "shadows": lambda: setattr(world.get(light, Light), "shadows", random.random() < 0.8),
            "camera": lambda: setattr(eye, "position", np.add(self.place(), (0, 2, 6))),
            "walk": lambda: setattr(eye, "position", eye.position + random.normal(0, 0.7, 3)),
            "aim camera": lambda: eye.look_at(self.pick([self.place()] * 3 + [(0, 99, 0)])),
            "lens": lambda: setattr(
                world.get(world.main_camera(), Camera), "height", self.pick([None, 7.0])
            ),
            "step": world.step,
        }
        name = self.pick(list(edits))
        edits[name]()
        return name


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_an_old_renderer_agrees_with_a_fresh_one(seed):
    editor = Editor(seed)
    with Renderer((48, 32), 1) as renderer:
        for step in range(40):
            edits = [editor.edit() for _ in range(editor.random.integers(1, 4))]
            kept = renderer.render(editor.world).color[..., :3]
            assert np.abs(kept - rgb(editor.world)).max() <= 1, (step, edits)


def test_of_many_suns_the_brightest_cast_shadows_and_a_warning_says_so(caplog):
    world = stage()
    world.spawn(Mesh.plane(9))
    world.spawn(Mesh.cube(), Transform((0, 1, 0)))
    faint = [Light.sun(intensity=1e-4) for _ in range(4)]
    for light in (*faint, Light.sun()):
        add_light(world, light)
    picture = rgb(world, SIZE)
    assert len(caplog.records) == 1 and "shadows=False" in caplog.text
    for light in faint:
        light.shadows = False
    assert np.abs(picture - rgb(world, SIZE)).max() <= 1
