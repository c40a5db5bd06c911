"""The settings of lights, cameras and environments."""

import numpy as np
import pytest

from engine import Camera, Environment, Light, Transform, World


def test_lights_are_one_type_with_columns():
    world = World()
    classic = Light.point("red", range=5, ambient=(0.1, 0.1, 0.1), attenuation=(1, 0.1, 0.01))
    for light in (Light.sun(), classic, Light.spot()):
        world.spawn(light)
    with world.arrays(Light) as lights:
        assert lights.shadows.tolist() == [True, False, False]
        lights.intensity = 7
    assert [light.kind for _, light in world.query(Light)] == ["sun", "point", "spot"]
    assert (classic.color, classic.intensity, classic.range) == ((1, 0, 0, 1), 7, 5)
    assert classic.attenuation == (1, 0.1, 0.01)


@pytest.mark.parametrize(
    ("error", "message", "make"),
    [
        (TypeError, "'color'", lambda: Light.point(colour="red")),
        (AttributeError, "'intensity'", lambda: setattr(Light.sun(), "intesnity", 1)),
        (ValueError, "intensity", lambda: Light.sun(intensity=np.nan)),
        (ValueError, "255", lambda: Light.sun((255, 0, 0))),
        (ValueError, "zero", lambda: Light.point(attenuation=(0, 0, 0))),
        (TypeError, "fvo", lambda: Camera(fvo=3)),
        (ValueError, "fov", lambda: Camera(fov=180)),
        (ValueError, "far", lambda: Camera(near=2, far=1)),
        (ValueError, "'aces'", lambda: Camera(tone_map="filmic")),
        (ValueError, "color", lambda: Environment(background="skyy")),
    ],
)
def test_bad_settings_raise(error, message, make):
    with pytest.raises(error, match=message):
        make()


def test_fov_is_vertical():
    _, direction = Camera(fov=90).ray(Transform(), (100, 0), (200, 100))
    np.testing.assert_allclose(direction, np.array([0, 1, -1]) / 2**0.5, atol=1e-6)


@pytest.mark.parametrize("camera", [Camera(viewport=(0.5, 0, 0.5, 1)), Camera.orthographic(4)])
def test_project_undoes_ray(camera):
    place, size = Transform((1, 2, 3), euler=(40, -20, 10), scale=3), (640, 360)
    origin, direction = camera.ray(place, (500, 70), size)
    assert camera.project(place, origin + direction * 6, size) == pytest.approx((500, 70), abs=0.01)
    assert camera.project(place, origin - direction, size) is None
