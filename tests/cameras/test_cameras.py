import itertools
import math

import pytest
from pyglm import glm

import engine
from engine import (
    Camera,
    CharacterController,
    Collider,
    EntityError,
    FirstPerson,
    Fly,
    Follow,
    Material,
    Mesh,
    ModelSource,
    Orbit,
    RigidBody,
    Stage,
    Transform,
    World,
)
from engine.cameras.system import place_cameras
from engine.testing import hold, run


def near(*values, within=1e-4):
    return pytest.approx(values, abs=within)


def rigged(world, control, *more):
    return world.get(world.spawn(Camera(), control, *more), Transform)


def fill(world, eye, target=None, size=(1280, 720)):
    """How far from the middle of the view the box's corners reach: 1 is the edge."""
    corners = itertools.product(*zip(*world.bounds(target), strict=True))
    pixels = [Camera().project(eye, glm.vec3(corner), size) for corner in corners]
    return max(abs(2 * pixel[i] / size[i] - 1) for pixel in pixels for i in (0, 1))


@pytest.mark.parametrize("size", [0.02, 1, 500])
@pytest.mark.parametrize("whole_scene", [False, True])
def test_orbit_frames_any_size_without_a_step(size, whole_scene):
    world = World()
    cube = world.spawn(Mesh.cube(size), Transform((3 * size, size, 0)))
    eye = rigged(world, Orbit(None if whole_scene else cube))
    place_cameras(world)
    assert 0.8 < fill(world, eye) < 1
    before = eye.world_matrix
    world.graph.refresh()
    version = world.graph.drawables.version
    place_cameras(world)
    world.step()
    assert eye.world_matrix == before and world.graph.drawables.version == version


def test_orbit_fits_the_pictures_shape_until_the_player_zooms():
    world = World()
    world.spawn(Mesh.cube())
    eye = rigged(world, orbit := Orbit())
    world.step()
    place_cameras(world, aspect=0.5)
    world.step()
    assert 0.8 < fill(world, eye, size=(100, 200)) < 1
    world.input.scroll(1)
    world.step()
    zoomed = orbit.distance
    place_cameras(world, aspect=2)
    assert orbit.distance == zoomed


@pytest.mark.parametrize("whole_scene", [False, True])
def test_orbit_frames_a_model_that_loads_later_and_then_holds_still(tmp_path, whole_scene):
    (tmp_path / "big.obj").write_text("v 100 0 0\nv 300 0 90\nv 100 200 0\nf 1 2 3\n")
    world = World()
    world.spawn(Mesh.cube())
    model = world.spawn(ModelSource(tmp_path / "big.obj"))
    target = None if whole_scene else model
    eye = rigged(world, Orbit(target))
    place_cameras(world)
    run(world, 0.05)
    assert 0.8 < fill(world, eye, target) < 1
    before = eye.world_matrix
    world.spawn(Mesh.cube(5000))
    world.step()
    assert eye.world_matrix == before


def test_orbit_tracks_what_late_systems_move_and_outlives_its_target():
    world = World()
    cube = world.spawn(Mesh.cube(), body := Transform())
    eye = rigged(world, Orbit(cube))
    world.step()
    start = glm.vec3(eye.position)
    world.add_system(lambda w, dt: setattr(body, "x", 7), Stage.LATE)
    world.step()
    assert tuple(eye.position - start) == near(7, 0, 0)
    world.despawn(cube)
    run(world, 0.1)
    assert tuple(eye.position - start) == near(7, 0, 0)


def test_orbit_frames_a_new_target():
    world = World()
    small, big = world.spawn(Mesh.cube()), world.spawn(Mesh.cube(30), Transform((90, 0, 0)))
    eye = rigged(world, orbit := Orbit(small))
    world.step()
    orbit.target = big
    world.step()
    assert 0.8 < fill(world, eye, big) < 1


@pytest.mark.parametrize("targeted", [False, True])
@pytest.mark.parametrize("position", [(4, 3, 6), (0, 9, 0), (0, 0.3, 5)])
def test_orbit_keeps_a_pose_that_the_user_aimed(targeted, position):
    world = World()
    cube = world.spawn(Mesh.cube())
    given = Transform.looking_at((0, 0.2, 0), position=position)
    forward, up = given.forward, given.up
    eye = rigged(world, Orbit(cube if targeted else None), given)
    run(world, 0.1)
    assert (*eye.position, *eye.forward, *eye.up) == near(*position, *forward, *up)


def test_orbit_looks_at_its_target_from_a_position_given_at_the_start_or_later():
    world = World()
    eye = rigged(world, Orbit(world.spawn(Mesh.cube())), Transform((3, 4, 0)))
    world.step()
    assert (*eye.position, *eye.forward) == near(3, 4, 0, -0.6, -0.8, 0)
    eye.position = (0, 0, -2)
    world.step()
    assert (*eye.position, *eye.forward) == near(0, 0, -2, 0, 0, 1)


def test_orbit_turns_pans_and_zooms():
    world = World()
    eye = rigged(world, Orbit((0, 0, 0), distance=5, yaw=0, pitch=0))
    world.input.move_mouse(by=(50, 50))
    world.step()
    assert tuple(eye.position) == near(0, 0, 5)
    world.input.move_mouse(by=(300, 0))
    hold(world, "mouse_left", seconds=0.05)
    assert tuple(eye.position) == near(-5, 0, 0)
    world.input.move_mouse(by=(40, -25))
    hold(world, "mouse_right", seconds=0.05)
    assert Camera().project(eye, glm.vec3(), (1280, 720)) == near(680, 335, within=0.01)
    world.input.scroll(2)
    world.step()
    assert eye.x == pytest.approx(-5 * 0.88**2)
    world.input.move_mouse(by=(0, 10_000))
    hold(world, "mouse_left", seconds=0.05)
    assert eye.pitch == pytest.approx(-89, abs=0.01)


def test_scrolling_zooms_an_orthographic_camera():
    world = World()
    world.spawn(camera := Camera.orthographic(10), Orbit())
    world.input.scroll(1)
    world.step()
    assert camera.height == pytest.approx(8.8)


@pytest.mark.parametrize("make", [Orbit, Follow, FirstPerson, lambda _: Fly()])
def test_the_settings_give_the_same_pose_in_another_world(make):
    first, second = World(), World()
    for world in (first, second):
        cube = world.spawn(Mesh.cube(), Transform((1, 2, 3)))
    eye = rigged(first, control := make(cube))
    first.input.move_mouse(by=(70, 30))
    hold(first, "mouse_left", seconds=0.1)
    fields = [f.name for f in engine.fields(control)]
    twin = rigged(second, type(control)(**{n: getattr(control, n) for n in fields}), eye.copy())
    place_cameras(second)
    assert (*twin.position, *twin.forward) == near(*eye.position, *eye.forward)


@pytest.mark.parametrize("paused", [False, True])
def test_fly_goes_where_it_looks(paused):
    world = World()
    eye = rigged(world, Fly(speed=5), Transform.looking_at((3, 4, 0)))
    world.paused = paused
    hold(world, "w", seconds=1)
    hold(world, "q", seconds=0.2)
    assert tuple(eye.position) == near(3, 3, 0)


def test_fly_frames_the_scene_and_scales_its_speed():
    world = World()
    world.spawn(Mesh.cube(400))
    eye = rigged(world, fly := Fly())
    place_cameras(world)
    assert 0.8 < fill(world, eye) < 1 and 100 < fly.speed < 400


def test_first_person_captures_the_mouse_and_walks_level():
    world = World()
    eye = rigged(world, FirstPerson(speed=2, sensitivity=0.1))
    world.input.move_mouse(by=(900, -450))
    hold(world, "w", seconds=1)
    assert (*eye.position, eye.pitch) == near(2, 1.6, 0, 45, within=1e-3)
    assert tuple(world.move_direction()) == near(0, 0, 0)
    world.input.press("d")
    assert tuple(world.move_direction()) == near(0, 0, 1)
    assert world.input.captured
    world.input.tap("escape")
    run(world, 0.1)
    assert not world.input.captured


def test_first_person_rides_its_target():
    world = World()
    eye = rigged(world, FirstPerson(world.spawn(Transform((1, 0, 2))), eye_height=1))
    hold(world, "w", seconds=0.1)
    assert tuple(eye.position) == near(1, 1, 2)


@pytest.mark.parametrize("rate", [10, 60, 240])
def test_follow_lags_as_its_equation_says_at_any_frame_rate(rate):
    world = World()
    hero = world.spawn(body := Transform())
    eye = rigged(world, follow := Follow(hero, distance=4, pitch=0, lag=0.5))
    place_cameras(world)
    assert tuple(eye.position) == near(0, 1, -4)
    world.add_system(lambda w, dt: setattr(body, "x", 3 * w.time))
    run(world, 1, dt=1 / rate)
    assert tuple(eye.position) == near(3 - 3 * 0.5 * (1 - math.exp(-1 / 0.5)), 1, -4)
    follow.snap()
    place_cameras(world)
    world.despawn(hero)
    world.step()
    assert tuple(eye.position) == near(3, 1, -4)


def test_a_chase_camera_swings_behind_by_the_short_way():
    world = World()
    hero = world.spawn(body := Transform(euler=(-10, 0, 0)))
    eye = rigged(world, Follow(hero, distance=4, pitch=0, chase=True))
    world.step()
    body.yaw = 30
    for _ in range(120):
        world.step()
        assert eye.z < -3.4
    assert tuple(eye.position) == near(-2, 1, -4 * math.cos(math.radians(30)))


def test_follow_stays_in_front_of_walls_and_eases_back():
    world = World()
    hero = world.spawn(Mesh.cube(2.1))
    wall = world.spawn(Mesh.cube(2), Transform((0, 1, -4)))
    eye = rigged(world, Follow(hero, distance=6, pitch=0, avoid_walls=True))
    world.step()
    assert -3 < eye.z < -2.5
    world.despawn(wall)
    world.step()
    assert -3.2 < eye.z < -2.7
    run(world, 4)
    assert eye.z == pytest.approx(-6, abs=1e-3)


@pytest.mark.parametrize("camera", [Camera, Camera.orthographic])
def test_pick_finds_what_is_under_the_cursor(camera):
    world = World()
    cube = world.spawn(Mesh.cube(), Material(), Transform((2, 1, 0)))
    world.spawn(lens := camera(), eye := Transform((0, 0, 10)))
    world.input.size = (400, 300)
    assert world.pick() is None
    world.input.move_mouse(lens.project(eye, glm.vec3(2.2, 1.1, 0.5), (400, 300)))
    hit = world.pick()
    assert hit.entity == cube and tuple(hit.point) == near(2.2, 1.1, 0.5)
    assert world.pick(ignore=cube) is None
    lens.far = 9
    assert world.pick() is None


def test_pick_goes_through_the_viewport_under_the_cursor():
    world = World()
    with pytest.raises(EntityError, match="spawn a Camera"):
        world.pick()
    cubes = [world.spawn(Mesh.cube(), Transform((x, 0, 0))) for x in (0, 100)]
    for cube, left in zip(cubes, (0, 0.5), strict=True):
        world.spawn(Camera(viewport=(left, 0, 0.5, 1)), Orbit(cube))
    assert [world.pick((x, 360)).entity for x in (320, 960)] == cubes


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: setattr(Orbit(), "distnace", 1), AttributeError, "nearest: 'distance'"),
        (lambda: Orbit(distance=0), ValueError, "Orbit.distance must be more than 0"),
        (lambda: Orbit("fox"), TypeError, "Orbit.target"),
        (lambda: Orbit(yaw=math.nan), ValueError, "finite"),
        (lambda: Follow(Transform()), TypeError, "an entity"),
        (lambda: Fly(speed=-1), ValueError, "at least 0"),
    ],
)
def test_mistakes_raise(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


class Ghost:
    blocks_camera = False


@pytest.mark.parametrize(
    ("make", "wall_at"),
    [
        (lambda: Collider(trigger=True), 5),
        (CharacterController, 5),
        (RigidBody, 5),
        (Ghost, 5),
        (RigidBody.kinematic, 1.5),
        (Collider, 1.5),
    ],
)
def test_follow_passes_pickups_and_enemies_but_not_the_wall_behind(make, wall_at):
    world = World()
    hero, thing = world.spawn(Transform()), world.spawn(make(), Transform((0, 1, -2)))
    world.spawn(Mesh.cube(), parent=thing)
    world.spawn(Mesh.cube(2), Transform((0, 1, -6)))
    eye = rigged(world, Follow(hero, distance=6, pitch=0, avoid_walls=True))
    world.step()
    assert wall_at - 0.5 < -eye.z < wall_at


@pytest.mark.parametrize("size", [(0.02, 0.01, 0.01), (500, 9, 40), (1, 80, 1)])
def test_orbit_fits_an_orthographic_camera_unless_it_was_given_a_height(size):
    world = World()
    world.spawn(Mesh.cube(size))
    cameras = [world.spawn(camera, Orbit()) for camera in (Camera.orthographic(), Camera(height=3))]

    def reach(entity):
        lens, eye = world.get(entity, Camera), world.get(entity, Transform)
        corners = itertools.product(*zip(*world.bounds(), strict=True))
        pixels = [lens.project(eye, glm.vec3(corner), (1280, 720)) for corner in corners]
        return max(max(abs(x / 640 - 1), abs(y / 360 - 1)) for x, y in pixels)

    world.step()
    assert 0.85 < reach(cameras[0]) < 1 and world.get(cameras[1], Camera).height == 3
    world.get(cameras[1], Orbit).reframe()
    world.step()
    assert 0.85 < reach(cameras[1]) < 1


def test_a_picture_casts_no_wall_ray_again_unless_a_mesh_has_changed(monkeypatch):
    world, wall, rays = World(), Transform((9, 1, -4)), []
    hero = world.spawn(Mesh.cube())
    world.spawn(Mesh.cube(2), wall)
    eye = rigged(world, Follow(hero, distance=6, pitch=0, avoid_walls=True))
    cast = World.raycast
    monkeypatch.setattr(World, "raycast", lambda *given: rays.append(given) or cast(*given))
    world.step()
    world.pick()
    assert len(rays) == 1 and eye.z == pytest.approx(-6)
    wall.x = 0
    world.pick()
    assert -3 < eye.z < -2.5
    world.spawn(Mesh.cube((2, 2, 0.2)), Transform((0, 1, -2.1)))
    world.pick()
    assert -2 < eye.z < -1.5


def test_a_wall_at_the_heros_back_lifts_the_camera_over_it():
    world = World()
    world.spawn(Mesh.cube((10, 20, 1)), Transform((0, 0, -1)))
    hero = world.spawn(Transform())
    world.spawn(Mesh.capsule(0.4, 2), Transform((0, 1, 0)), parent=hero)
    eye = Transform()
    world.spawn(Camera(), eye, Follow(hero, avoid_walls=True))
    world.step()
    assert eye.z > -0.5 and glm.distance(eye.position, glm.vec3(0, 1, 0)) > 1.7
