"""Things of wood, metal and crystal."""

import numpy as np

from engine import Clip, Material, Mesh, Model, Node, Part, Track
from engine.assets.make import surfaces
from engine.assets.make.noise import mix
from engine.assets.make.shapes import (
    Shape,
    box,
    joined,
    lathe,
    mapped_from_above,
    model,
    rotation_of,
)


def crate() -> Model:
    """A cube of 1 metre that stands on its origin."""

    def batten(length: float, thickness: float) -> Shape:
        plank = box((thickness, length, thickness), 0.012)
        return plank.having(uvs=plank.vertices["uvs"] + (0.055, 0))  # Clear of the gaps.

    pieces = [box((0.9, 0.9, 0.9), 0.01, tile=0.9)]
    for yaw in (0, 90, 180, 270):
        side = [
            batten(1, 0.14).placed((0.43, 0, 0.43)),
            batten(1.1, 0.12).placed((0, 0, 0.42), (0, 0, 45)),
        ]
        side += [batten(0.73, 0.135).placed((0, y, 0.43), (0, 0, 90)) for y in (-0.43, 0.43)]
        pieces.append(joined(*side).placed(turn=(0, yaw, 0)))
    return model("crate", joined(*pieces).placed((0, 0.5, 0)).part(surfaces.planks()))


def barrel() -> Model:
    """1.1 metres tall."""

    def radius(y: float) -> float:
        return 0.45 - 0.33 * (y - 0.55) ** 2

    rim = [(radius(1.1), 1.1), (0.31, 1.1), (0.31, 1.1), (0.31, 1.04)]
    staves = lathe([(radius(y), y) for y in np.linspace(0, 1.1, 7)] + rim, 16, (4, 1))
    lid = mapped_from_above(lathe([(0.31, 1.04), (0, 1.04)]), tile=0.62)
    section = [(-0.01, -0.045), (0.014, -0.035), (0.014, 0.035), (-0.01, 0.045)]
    hoops = [
        lathe([(radius(y + up) + out, y + up) for out, up in section])
        for y in (0.12, 0.37, 0.73, 0.98)
    ]
    iron = Material("#5b5d66", name="iron", metallic=1, roughness=0.45)
    return model("barrel", joined(staves, lid).part(surfaces.planks()), joined(*hoops).part(iron))


def brazier() -> Model:
    """A bowl of embers at a height of 1.2 metres."""
    foot = [
        (0.34, 0),
        (0.34, 0.12),
        (0.34, 0.12),
        (0.18, 0.24),
        (0.14, 0.75),
        (0.24, 0.9),
        (0, 0.9),
    ]
    bowl = [(0.1, 0.88), (0.32, 0.98), (0.42, 1.18), (0.46, 1.22), (0.42, 1.25), (0.35, 1.14)]
    embers = Material("#401005", name="embers", emissive="#ff6a1a", emissive_strength=2)
    return model(
        "brazier",
        lathe(foot, 12).part(surfaces.limestone()),
        lathe(bowl, 14).part(Material("#c98f4a", name="bronze", metallic=1, roughness=0.35)),
        lathe([(0.37, 1.16), (0, 1.24)], 14).part(embers),
    )


def gem() -> Model:
    """Around its origin, with a clip, "spin"."""
    cut = lathe([(0, -0.34), (0.27, 0.06), (0.16, 0.22), (0, 0.22)], 6)
    glints = np.random.default_rng(1).random(len(cut.triangles)).repeat(3)
    corners = cut.positions[cut.triangles].reshape(-1, 3)
    colors = mix("#0868e0", "#a8ffff", 0.6 * glints + corners[:, 1] + 0.1)
    facets = Mesh(corners.round(4), colors=colors.round(3))
    crystal = Material(name="crystal", metallic=0.5, roughness=0.3, emissive="#06506e")
    phase = np.linspace(0, 1, 13)
    spin = [
        Track("gem", "rotation", 3 * phase, [rotation_of((0, 360 * p, 0)) for p in phase]),
        Track("gem", "position", 3 * phase, np.outer(np.sin(2 * np.pi * phase), (0, 0.1, 0))),
    ]
    return Model([Node("gem", parts=[Part(facets, crystal)])], [Clip("spin", spin)], name="gem")
