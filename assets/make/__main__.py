"""Regenerates the assets in place."""

from engine import assets
from engine.assets.make import make

make(assets.path(""))
