"""Calibrated cameras and the arrays beside a frame's colour, against formulas."""

import pickle

import numpy as np
import pytest

from engine import Camera, Environment, Light, Material, Mesh, Renderer, Transform, World

SIZE = 96, 64
K = np.array([[120.0, 0, 20.3], [0, 90, 41.7], [0, 0, 1]])  # Far off centre, with oblong pixels.
POSE = Transform.looking_at((0.4, 0.6, 0), position=(1, 2, 5))


@pytest.fixture(scope="module")
def renderer():
    with Renderer(SIZE, samples=1) as renderer:
        yield renderer


def pinhole(points):
    """OpenCV's model: K [R | t] X."""
    seen = (np.linalg.inv(POSE.to_matrix("opencv")) @ np.insert(points, 3, 1, axis=1).T)[:3]
    return (K @ seen / seen[2]).T[:, :2]


def furnished():
    world = World()
    world.spawn(Mesh.plane(8), Material())
    pair = world.spawn(Transform((0.5, 0.5, 0)))
    ball = world.spawn(Mesh.sphere(0.5, segments=96), Material(), parent=pair)
    cube = world.spawn(
        Mesh.cube(), Material(), Transform((1.5, 0, 0), scale=(1, 1, -0.5)), parent=pair
    )
    return world, pair, ball, cube


def test_points_project_as_opencv_has_it():
    camera, points = (
        Camera.from_intrinsics(K, SIZE),
        np.random.default_rng(1).uniform(-2, 2, (50, 3)),
    )
    np.testing.assert_allclose(camera.intrinsics(SIZE), K, atol=1e-9)
    np.testing.assert_allclose(
        camera.project_points(POSE, points, SIZE), pinhole(points), atol=1e-3
    )
    origins, directions = camera.rays(POSE, SIZE, pinhole(points))
    assert np.abs(np.cross(points - origins, directions)).max() < 1e-5
    assert np.isnan(camera.project_points(POSE, (1, 2, 9), SIZE)).all()
    with pytest.raises(ValueError, match="intrinsics are"):
        Camera.from_intrinsics(K.T, SIZE)


@pytest.mark.parametrize("height", [None, 4.0])
def test_every_label_agrees_with_rays_through_the_pixels(renderer, height):
    world, pair, ball, cube = furnished()
    camera = Camera.from_intrinsics(K, SIZE, height=height)
    frame = renderer.render(world, (camera, POSE), depth=True, ids=True, normals=True)
    hits = world.raycast_many(*camera.rays(POSE, SIZE))
    same = (frame.ids == hits.entity) & (hits.entity > 0)
    assert (frame.ids == hits.entity).mean() > 0.998 and same.mean() > 0.3
    assert np.quantile(np.abs(frame.points() - hits.point)[same], 0.99) < 5e-3
    assert np.quantile((frame.normals * hits.normal).sum(axis=2)[same], 0.01) > 0.995
    np.testing.assert_allclose(np.linalg.norm(frame.normals, axis=2), frame.ids > 0, atol=1e-5)
    assert np.isnan(frame.points()[frame.ids == 0]).all()

    world.despawn(pair)
    frame = pickle.loads(pickle.dumps(frame))
    assert (frame.mask(pair) == np.isin(frame.ids, [ball, cube])).all()
    left, top, right, bottom = frame.box(ball)
    inside = frame.mask(ball)[top:bottom, left:right]
    assert inside.sum() == (frame.ids == ball).sum() and inside.any(0).all() and inside.any(1).all()
    assert frame.box(999) is None


def test_an_off_centre_picture_is_a_crop_of_a_centred_one():
    world, *_ = furnished()
    world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 2)))
    for x in np.linspace(-3, 3, 20):
        world.spawn(Light.point(intensity=0.3), Transform((x, 0.3, 1)))

    def picture(size, centre):
        camera = Camera.from_intrinsics([[90, 0, centre[0]], [0, 90, centre[1]], [0, 0, 1]], size)
        with Renderer(size, samples=1) as renderer:
            return renderer.render(world, (camera, POSE)).color.astype(int)

    whole, part = picture((160, 100), (79.5, 49.5)), picture((60, 70), (-10.5, 19.5))
    assert np.abs(whole[30:, 90:150] - part).mean() < 1


def test_linear_colour_is_the_light_before_exposure(renderer):
    world = World()
    world.environment = Environment(background="transparent", intensity=0)
    world.spawn(Mesh.cube(), Material("black", emissive="white", emissive_strength=7))
    frame = renderer.render(world, (Camera(exposure=0.01), Transform((0, 0, 3))), linear=True)
    assert frame.linear[32, 48] == pytest.approx((7, 7, 7, 1), abs=0.01)
    assert not frame.linear[0, 0].any() and frame.color[32, 48, 0] < 100
    for label, advice in ((frame.points, "depth=True"), (lambda: frame.mask(1), "ids=True")):
        with pytest.raises(ValueError, match=advice):
            label()
