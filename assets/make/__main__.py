"""Regenerates the assets, and the shaders' table of albedos, in place."""

from pathlib import Path

from engine import assets, shaders
from engine.assets.make import make
from engine.assets.make.albedos import albedo_table

make(assets.path(""))
albedo_table().astype("<f4").tofile(Path(shaders.__file__).with_name("albedos.f32"))
