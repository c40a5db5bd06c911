"""Pictures worked out in numpy, to hold the renderer's against: rays, BRDFs and sRGB."""

import numpy as np

from engine import Camera, Mesh, Renderer, Transform, World

SIZE = (48, 32)
ABOVE = (0.0, 3.0, 2.0)


def decode(srgb):
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def encode(light):
    """Linear light as sRGB from 0 to 255."""
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def unit(vectors):
    vectors = np.asarray(vectors, float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return np.sum(np.multiply(a, b), axis=-1, keepdims=True)


def stage(eye=ABOVE, target=(0, 0, 0), **lens):
    """A dark world with a camera that has no tone curve."""
    world = World()
    world.environment = None
    world.spawn(Camera(**{"tone_map": "none"} | lens), Transform.looking_at(target, position=eye))
    return world


def lens_of(world):
    return world.get(world.main_camera(), Camera)


def shoot(world, size=SIZE, samples=1, **asked):
    with Renderer(size, samples) as renderer:
        return renderer.render(world, **asked)


def rgb(world, size=SIZE):
    return shoot(world, size).color[..., :3].astype(float)


def assert_shows(picture, light, where=..., within=2.0):
    """A picture is this linear light, to `within` sRGB steps."""
    expected = np.broadcast_to(encode(light), (*picture.shape[:2], 3))[where]
    assert expected.size
    np.testing.assert_allclose(picture[..., :3][where], expected, atol=within, rtol=0)


def camera_rays(world, size=SIZE):
    """Origins and directions (height, width, 3), scaled to advance one metre of depth."""
    lens, matrix = lens_of(world), np.array(world.get(world.main_camera(), Transform).world_matrix)
    right, up, back, eye = matrix[:3].T.astype(float)
    half = np.tan(np.radians(lens.fov / 2)) if lens.height is None else lens.height / 2
    x, y = np.meshgrid(*((2 * np.arange(n) + 1 - n) / size[1] * half for n in size))
    across = x[..., None] * right - y[..., None] * up
    if lens.height is None:
        return eye + 0 * across, across - back
    return eye + across, 0 * across - back


def floor_points(world, size=SIZE):
    """Where each pixel meets y = 0, and the direction from there to the eye."""
    origins, directions = camera_rays(world, size)
    return origins - directions * origins[..., 1:2] / directions[..., 1:2], unit(-directions)


def trace(triangles, origins, directions):
    """For each ray, the least t > 0 at which it meets a triangle, or inf (Moller and Trumbore)."""
    origins, directions = np.broadcast_arrays(origins, directions)
    nearest = np.full(origins.shape[:-1], np.inf)
    with np.errstate(all="ignore"):
        for a, b, c in np.asarray(triangles, float):
            p, q = np.cross(directions, c - a), np.cross(origins - a, b - a)
            scale = 1 / (p @ (b - a))
            u, v = dot(origins - a, p)[..., 0] * scale, dot(directions, q)[..., 0] * scale
            t = q @ (c - a) * scale
            hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0)
            nearest = np.where(hit, np.minimum(nearest, t), nearest)
    return nearest


def interior(labels, margin=1):
    """The pixels that have no other label within a margin."""
    padded = np.pad(labels, margin, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * margin + 1,) * 2)
    return (windows == labels[..., None, None]).all(axis=(2, 3))


def wall(width=1.0, height=None, **arrays):
    """A rectangle that faces +Z, with UV (0, 0) at its top left."""
    corners = np.array([(-1, 1, 0), (-1, -1, 0), (1, -1, 0), (1, 1, 0)]) / 2
    uvs = [(0, 0), (0, 1), (1, 1), (1, 0)]
    return Mesh(corners * (width, height or width, 1), [(0, 1, 2), (0, 2, 3)], uvs=uvs, **arrays)


def lamp(points, position):
    """The direction to a lamp, and the distance."""
    offsets = np.subtract(position, points)
    return unit(offsets), np.linalg.norm(offsets, axis=-1, keepdims=True)


def microfacets(normal, view, light, roughness):
    """GGX times Smith's height-correlated visibility, times n.l."""
    a2 = roughness**4
    nl, nv = dot(normal, light).clip(0), np.abs(dot(normal, view))
    nh = dot(normal, unit(light + view)).clip(0)
    masking = nl * np.sqrt(a2 + (1 - a2) * nv**2) + nv * np.sqrt(a2 + (1 - a2) * nl**2)
    return a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2) * 0.5 / masking * nl


def pbr(normal, view, light, color, metallic=0.0, roughness=0.5, f0=0.04, f90=1.0):
    """The BRDF of glTF's appendix B times n.l. `color` is linear."""
    color, grazing = np.asarray(color), (1 - dot(view, unit(light + view)).clip(0, 1)) ** 5
    fresnel = f0 + (f90 - f0) * grazing
    gloss = microfacets(normal, view, light, roughness)
    diffuse = color / np.pi * dot(normal, light).clip(0)
    dielectric = (1 - fresnel.max(axis=-1, keepdims=True)) * diffuse + fresnel * gloss
    return (1 - metallic) * dielectric + metallic * (color + (1 - color) * grazing) * gloss
