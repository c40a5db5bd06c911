"""The enemy: a horned slime, about 0.9 metres across, facing +Z."""

from math import cos, pi, sin, tau

from engine import Material, Model
from engine.assets.make.noise import mix
from engine.assets.make.rigging import Pose, Rig
from engine.assets.make.shapes import ball, joined, lathe

RIG = Rig({"base": (None, (0, 0, 0)), "crown": ("base", (0, 0.4, 0))})


def slime() -> Model:
    """With the clips "hop" and "squash"."""
    profile = [
        (0, 0), (0.36, 0.01), (0.47, 0.1), (0.49, 0.24), (0.44, 0.42), (0.33, 0.58),
        (0.17, 0.69), (0, 0.72),
    ]  # fmt: skip
    shapes = [lathe(profile, 18).painted(lambda p: mix("#56209a", "#b955e6", p[:, 1] / 0.7))]
    for x in (-1, 1):
        horn = lathe([(0.08, 0), (0.06, 0.12), (0, 0.27)], 8).painted("#ffe9b8")
        fang = lathe([(0, -0.08), (0.03, 0)], 5).painted("white")
        shapes += [
            horn.placed((0.22 * x, 0.58, 0.04), (8, 0, -30 * x)),
            fang.placed((0.07 * x, 0.235, 0.505)),
            ball(10).placed((0.16 * x, 0.41, 0.38), scale=(0.1, 0.11, 0.07)).painted("#fff6c8"),
            ball(8).placed((0.15 * x, 0.4, 0.435), scale=(0.045, 0.055, 0.025)).painted("#1a0c24"),
            ball(8)
            .placed((0.16 * x, 0.5, 0.39), (0, 20 * x, 24 * x), (0.14, 0.035, 0.05))
            .painted("#34125c"),
        ]
    shapes.append(ball(8).placed((0, 0.21, 0.465), scale=(0.16, 0.05, 0.04)).painted("#1a0c24"))
    body = RIG.bind(joined(*shapes), "base", "crown", soft=0.35)
    nodes = RIG.nodes("slime", [body.part(Material(name="jelly", roughness=0.22))])
    return Model(
        nodes, [RIG.clip("hop", 0.7, _hop), RIG.clip("squash", 0.2, _squash)], name="slime"
    )


def _hop(progress: float) -> Pose:
    height = 1 - 0.2 * cos(tau * progress)
    return {
        "base.position": (0, 0.3 * max(sin(pi * (progress - 0.2) / 0.65), 0), 0),
        "base.scale": (height**-0.5, height, height**-0.5),  # Keeps its volume.
        "crown": (10 * sin(tau * progress), 0, 0),
    }


def _squash(progress: float) -> Pose:
    return {"base.scale": (1 + 0.6 * progress, 1 - 0.85 * progress, 1 + 0.6 * progress)}
