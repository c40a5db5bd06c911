"""Materials with colour, normal and roughness maps that tile."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from engine import Material, Texture
from engine.assets.make.noise import Array, cells, coordinates, mix, noise, ramp


def normals_of(height: Array) -> Array:
    """A tangent-space normal map, green up, from heights in widths of the tile."""
    along_v, along_u = (
        (np.roll(height, -1, axis) - np.roll(height, 1, axis)) * len(height) / 2 for axis in (0, 1)
    )
    normals = np.stack([-along_u, along_v, np.ones_like(height)], -1)
    return np.asarray(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=-1, keepdims=True))


def _jpeg(values: Array, shrink: int = 1) -> Texture:
    """Goes by way of a file, because a saved model keeps a texture's own encoding."""
    image = Image.fromarray((np.clip(values, 0, 1) * 255 + 0.5).astype(np.uint8)).reduce(shrink)
    with tempfile.TemporaryDirectory() as folder:
        image.save(file := Path(folder, "map.jpg"), quality=80, subsampling=0, optimize=True)
        return Texture(file)


def _surface(name: str, color: Array, height: Array, roughness: Array | float) -> Material:
    """An even `roughness` needs no map, which spares a software driver a third of its sampling."""
    material = Material(name=name, color_map=_jpeg(color), normal_map=_jpeg(normals_of(height)))
    if isinstance(roughness, np.ndarray):
        return material.replace(roughness=1, roughness_map=_jpeg(roughness, shrink=4))
    return material.replace(roughness=roughness)


def _masonry(name: str, edge: Array, shade: Array, dark: str, light: str) -> Material:
    """Worn stones with moss in their joints; `edge` is the way to a joint, in tile widths."""
    size = len(edge)
    pits, patches = noise(size, 1, 14, 1.7), noise(size, 2, 2.5, 1.5)
    edge = edge + 0.0016 * noise(size, 3, 9, 1.8)
    face = ramp(edge, 0.001, 0.02)
    color = mix(dark, light, 0.75 * shade + 0.1 + 0.1 * patches) * (1 + 0.03 * pits[..., None])
    color = mix("#51463a", color, 0.75 * ramp(edge, 0.002, 0.009) + 0.25 * face)
    moss = ramp(patches + 0.3 * pits - 55 * edge, 0.1, 0.9)
    color = mix(color, mix("#4c6a26", "#7f9c3c", 0.5 + 0.25 * pits), 0.85 * moss)
    height = face * (0.009 + 0.005 * shade) + 0.0008 * pits + 0.0015 * patches
    return _surface(name, color, height, 0.95 - 0.3 * face * (1 - moss) + 0.03 * pits)


@cache
def bricks() -> Material:
    u, v = coordinates(448)
    row, down = np.divmod(v * 4, 1)
    column, across = np.divmod((u * 2 + row / 2) % 2, 1)
    sides = np.minimum(across, 1 - across) / 2, np.minimum(down, 1 - down) / 4
    edge = -np.logaddexp(*(-120 * side for side in sides)) / 120  # A minimum that rounds corners.
    shades = np.random.default_rng(4).random((4, 2))[row.astype(int), column.astype(int)]
    return _masonry("bricks", edge, shades, "#a38a6a", "#d8c4a0")


@cache
def paving() -> Material:
    stones = cells(*coordinates(448), 5, 5, seed=5)
    return _masonry("paving", stones.edge / 5, stones.shade, "#9a9083", "#d6c7aa")


@cache
def limestone() -> Material:
    pits, stains = noise(256, 6, 10, 1.5), noise(256, 7, 2.5, 1.7)
    crack = ramp(abs(noise(256, 8, 1.5, 2.2)), 0.06, 0) * ramp(stains, -0.4, 0.8)
    color = mix("#b9a88c", "#e0d5bd", 0.6 + 0.18 * stains + 0.08 * pits)
    color = mix(
        mix(color, "#7e9250", 0.6 * ramp(0.4 * pits - stains, 1, 2.2)), "#6b5d4b", crack / 2
    )
    return _surface("limestone", color, 0.0012 * pits - 0.004 * crack, 0.65 + 0.06 * stains)


@cache
def cliff() -> Material:
    u, v = coordinates(384)
    grit, drift = noise(384, 9, 8, 1.7), noise(384, 10, 2, 2.2)
    slabs = cells(u + 0.012 * drift, v + 0.004 * grit, 4, 7, seed=11)
    face = ramp(slabs.edge, 0, 0.16)
    tilt = slabs.offset[..., 0] * np.cos(40 * slabs.shade) + slabs.offset[..., 1] * slabs.shade
    color = mix("#85796c", "#b8a990", 0.2 + 0.55 * slabs.shade + 0.08 * (grit + drift))
    color = mix("#564a45", color, 0.3 + 0.7 * ramp(slabs.edge, 0, 0.07))
    return _surface("cliff", color, face * (0.014 + 0.022 * tilt) + 0.0016 * grit, 0.85)


@cache
def grass() -> Material:
    blades, patches = noise(384, 12, 36, 1.8), noise(384, 13, 2.5, 2)
    color = mix("#558538", "#93b24c", 0.5 + 0.15 * patches + 0.1 * blades)
    return _surface("grass", color, 0.0007 * blades + 0.003 * patches, 0.92)


@cache
def planks() -> Material:
    u, _ = coordinates(256)
    plank, across = np.divmod(u * 4, 1)
    grain = noise(256, 14, 22, 1.6, stretch=14)
    face = ramp(np.minimum(across, 1 - across), 0.005, 0.06)
    color = mix("#8a5a30", "#c9955a", 0.5 + 0.2 * np.sin(plank * 2.4) + 0.13 * grain)
    height = 0.012 * face + 0.0011 * grain
    return _surface("planks", mix("#3a2616", color, face), height, 0.68 - 0.06 * grain)


@cache
def bark() -> Material:
    ridges = noise(192, 15, 9, 2, stretch=5)
    color = mix("#4a3324", "#8a6746", 0.5 + 0.22 * ridges)
    return _surface("bark", color, 0.008 * ridges, 0.88)
