"""The game's files, each loaded once and shared by every world."""

from functools import cache

import numpy as np

from engine import Environment, Model, Sound, Texture, assets, load


@cache
def model(file: str) -> Model:
    return load(assets.path(f"models/{file}"))


@cache
def sound(name: str) -> Sound:
    return Sound(assets.path(f"sounds/{name}.wav"))


@cache
def picture(file: str) -> Texture:
    return Texture(assets.path(f"pictures/{file}"))


def sky() -> Environment:
    light = np.linspace(0, 1, 256, dtype=np.float32) ** 2.2  # For each level of the picture.
    return Environment(light[picture("sky.jpg").pixels[..., :3]])
