"""The hero: a fox in a tunic and scarf, 1.45 metres to the tips of its ears, facing +Z."""

from math import cos, sin, tau

from engine import Material, Model
from engine.assets.make.noise import mix, ramp
from engine.assets.make.rigging import Pose, Rig, Triple
from engine.assets.make.shapes import Shape, ball, box, joined, lathe

FUR, CREAM, DARK = "#ee7a24", "#fff1dc", "#3b2620"
TUNIC, SCARF, LEATHER, GOLD = "#22709e", "#d62f39", "#7a4a2a", "#ffcf4a"
SIDES = (("left", 1), ("right", -1))


def _bones() -> dict[str, tuple[str | None, Triple]]:
    bones: dict[str, tuple[str | None, Triple]] = {
        "hips": (None, (0, 0.45, 0)),
        "chest": ("hips", (0, 0.6, 0)),
        "head": ("chest", (0, 0.85, 0)),
        "scarf": ("chest", (0.07, 0.83, -0.15)),
        "tail": ("hips", (0, 0.45, -0.13)),
        "tail_tip": ("tail", (0, 0.53, -0.42)),
    }
    for side, x in SIDES:
        bones |= {
            f"{side}_ear": ("head", (0.15 * x, 1.2, -0.02)),
            f"{side}_arm": ("chest", (0.19 * x, 0.76, 0)),
            f"{side}_forearm": (f"{side}_arm", (0.19 * x, 0.61, 0)),
            f"{side}_thigh": ("hips", (0.095 * x, 0.43, 0)),
            f"{side}_shin": (f"{side}_thigh", (0.095 * x, 0.23, 0)),
        }
    return bones


RIG = Rig(_bones())


def fox() -> Model:
    """With the clips "idle", "run", "jump", "cheer" and "faint"."""
    body = joined(*_head(), *_torso(), *(s for side in SIDES for s in _limbs(*side)))
    parts = [
        body.part(Material(name="fur", roughness=0.75)),
        _eyes().part(Material(name="eyes", roughness=0.2)),
    ]
    clips = [
        RIG.clip("idle", 2.4, _idle),
        RIG.clip("run", 0.5, _run),
        RIG.clip("jump", 0.6, _jump),
        RIG.clip("cheer", 0.7, _cheer),
        RIG.clip("faint", 0.6, _faint),
    ]
    return Model(RIG.nodes("fox", parts), clips, name="fox")


def _blob(color: str, at: Triple, size: Triple | float, sides: int = 10) -> Shape:
    return ball(sides).placed(at, scale=size).painted(color)


def _head() -> list[Shape]:
    skull = ball(20).placed((0, 1.05, 0), scale=(0.26, 0.22, 0.23))
    skull = skull.painted(lambda p: mix(FUR, CREAM, ramp(0.25 * p[:, 2] - p[:, 1], -1, -0.95)))
    snout = lathe([(0.115, 0), (0.095, 0.07), (0.06, 0.15), (0.035, 0.19), (0, 0.2)], 12)
    snout = snout.placed((0, 0.995, 0.15), (92, 0, 0), (1.1, 1, 0.8))
    face = [skull, snout.painted(lambda p: mix(CREAM, FUR, ramp(p[:, 1], 0.99, 1.03)))]
    ears = []
    for side, x in SIDES:
        cheek = lathe([(0.09, 0), (0.065, 0.08), (0, 0.18)], 8)
        face.append(cheek.placed((0.17 * x, 0.985, 0.04), (0, 0, -104 * x)).painted(CREAM))
        cone = lathe([(0.095, -0.03), (0.1, 0.05), (0.07, 0.14), (0.045, 0.2), (0, 0.28)], 10)
        outer = cone.placed(scale=(1, 1, 0.55))
        outer = outer.painted(lambda p: mix(FUR, DARK, ramp(p[:, 1], 0.13, 0.21)))
        inner = cone.placed((0, 0.01, 0.035), scale=(0.62, 0.7, 0.3)).painted(CREAM)
        ear = joined(outer, inner).placed((0.145 * x, 1.18, -0.02), (0, 0, -17 * x))
        ears.append(RIG.bind(ear, f"{side}_ear"))
    return [RIG.bind(joined(*face), "head"), *ears]


def _eyes() -> Shape:
    shapes = [_blob("#1c1212", (0, 1.003, 0.345), (0.036, 0.027, 0.027), 8)]
    for _, x in SIDES:
        shapes.append(_blob("#1c1212", (0.108 * x, 1.09, 0.19), (0.035, 0.052, 0.028)))
        shapes.append(_blob("white", (0.112 * x + 0.008, 1.112, 0.212), 0.011, 6))
    return RIG.bind(joined(*shapes), "head")


def _torso() -> list[Shape]:
    tunic = [
        (0, 0.38),
        (0.21, 0.35),
        (0.21, 0.35),
        (0.175, 0.5),
        (0.175, 0.62),
        (0.16, 0.76),
        (0.08, 0.86),
    ]
    belt = [(0.17, 0.47), (0.19, 0.48), (0.188, 0.53), (0.17, 0.54)]
    collar = [(0.11, 0.77), (0.175, 0.79), (0.19, 0.83), (0.16, 0.875), (0.1, 0.88)]
    clothes = joined(
        lathe(tunic, 14).painted(TUNIC),
        lathe(belt, 14).painted(LEATHER),
        lathe(collar, 14).painted(SCARF),
        box((0.08, 0.07, 0.03), 0.01).placed((0, 0.505, 0.185)).painted(GOLD),
    ).placed(scale=(1, 1, 0.9))
    brush = [
        (0.03, 0),
        (0.075, 0.1),
        (0.125, 0.24),
        (0.135, 0.35),
        (0.12, 0.42),
        (0.07, 0.54),
        (0, 0.65),
    ]
    tail = lathe(brush, 12).painted(lambda p: mix(FUR, CREAM, ramp(p[:, 1], 0.35, 0.42)))
    loose_end = lathe([(0.03, 0), (0.06, 0.12), (0.075, 0.28), (0, 0.36)], 6).painted(SCARF)
    return [
        RIG.bind(clothes, "hips", "chest", soft=0.12),
        RIG.bind(tail.placed((0, 0.44, -0.12), (-74, 0, 0)), "tail", "tail_tip", soft=0.18),
        RIG.bind(loose_end.placed((0.07, 0.84, -0.14), (-150, -25, 0), (1, 1, 0.25)), "scarf"),
    ]


def _limbs(side: str, x: int) -> list[Shape]:
    arm = lathe([(0.04, 0.5), (0.043, 0.56), (0.046, 0.61), (0.048, 0.68)], 8)
    sleeve = lathe([(0, 0.66), (0.066, 0.65), (0.066, 0.74), (0.045, 0.79), (0, 0.805)], 8)
    arm = joined(arm.painted(FUR), sleeve.painted(TUNIC), _blob(DARK, (0, 0.475, 0), 0.06, 8))
    leg = lathe([(0.05, 0.14), (0.055, 0.23), (0.066, 0.31), (0.078, 0.43)], 8).painted(FUR)
    boot = lathe([(0.06, 0.04), (0.06, 0.13), (0.075, 0.17), (0, 0.18)], 8).painted(LEATHER)
    leg = joined(leg, boot, _blob(LEATHER, (0, 0.055, 0.04), (0.072, 0.056, 0.12)))
    return [
        RIG.bind(arm.placed((0.19 * x, 0, 0)), f"{side}_arm", f"{side}_forearm"),
        RIG.bind(leg.placed((0.095 * x, 0, 0)), f"{side}_thigh", f"{side}_shin"),
    ]


def _idle(progress: float) -> Pose:
    sway, breath = sin(tau * progress), sin(2 * tau * progress)
    pose: Pose = {
        "hips.position": (0, 0.006 * breath - 0.006, 0),
        "chest": (2 * breath, 0, 0),
        "head": (-2 * breath, 9 * sway, 3 * sway),
        "tail": (8, 20 * sway, 0),
        "tail_tip": (22, -22 * cos(tau * progress), 0),
        "scarf": (5 * breath, 0, 0),
    }
    for side, x in SIDES:
        pose[f"{side}_arm"] = (0, 0, x * (17 + 2 * breath))
        pose[f"{side}_forearm"] = (-22, 0, 0)
        pose[f"{side}_ear"] = (0, 0, 4 * x * breath)
    return pose


def _run(progress: float) -> Pose:
    angle = tau * progress
    stride, bounce = sin(angle), -cos(2 * angle)
    pose: Pose = {
        "hips.position": (0, 0.02 + 0.035 * bounce, 0),
        "hips": (10, -8 * stride, 0),
        "chest": (5, 18 * stride, 0),
        "head": (-11 + 2 * bounce, -9 * stride, 0),
        "tail": (-10 - 8 * bounce, 16 * stride, 0),
        "tail_tip": (10 * sin(2 * angle), -20 * cos(angle), 0),
        "scarf": (50 + 12 * sin(3 * angle), 0, 0),
    }
    for side, x in SIDES:
        pose[f"{side}_thigh"] = (-18 - 52 * x * stride, 0, 0)
        pose[f"{side}_shin"] = (45 + 42 * x * cos(angle + 0.5), 0, 0)
        pose[f"{side}_arm"] = (55 * x * stride, 0, 20 * x)
        pose[f"{side}_forearm"] = (-70, 0, 0)
        pose[f"{side}_ear"] = (-16 - 7 * bounce, 0, 0)
    return pose


def _jump(progress: float) -> Pose:
    """From the push off to the fall, which is held."""
    pose: Pose = {
        "chest": (-8 + 16 * progress, 0, 0),
        "head": (-10 + 14 * progress, 0, 0),
        "tail": (-30 + 60 * progress, 0, 0),
        "tail_tip": (-20 + 50 * progress, 0, 0),
        "scarf": (100 * progress, 0, 0),
    }
    for side, x in SIDES:
        pose[f"{side}_thigh"] = (-20 - 45 * x * (1 - 0.6 * progress), 0, 5 * x)
        pose[f"{side}_shin"] = (70 - 40 * progress, 0, 0)
        pose[f"{side}_arm"] = (25 * x, 0, x * (55 + 50 * progress))
        pose[f"{side}_forearm"] = (-30, 0, 0)
        pose[f"{side}_ear"] = (-30 + 40 * progress, 0, 0)
    return pose


def _cheer(progress: float) -> Pose:
    hop = sin(tau * progress / 2)
    pose: Pose = {
        "hips.position": (0, 0.3 * hop, 0),
        "head": (-14 * hop, 0, 0),
        "tail": (20, 30 * sin(tau * progress), 0),
    }
    for side, x in SIDES:
        pose[f"{side}_arm"] = (-20, 0, x * (95 + 35 * hop))
        pose[f"{side}_thigh"] = (-15 * hop, 0, 14 * x * hop)
        pose[f"{side}_shin"] = (55 * hop, 0, 0)
    return pose


def _faint(progress: float) -> Pose:
    fallen = progress**2
    pose: Pose = {
        "hips.position": (0, -0.27 * fallen, 0),
        "hips": (84 * fallen, 0, 0),
        "head": (-15 * fallen, 65 * fallen, 0),
        "tail": (-60 * fallen, 0, 0),
    }
    for side, x in SIDES:
        pose[f"{side}_arm"] = (0, 0, x * (17 + 70 * fallen))
        pose[f"{side}_thigh"] = (0, 0, 16 * x * fallen)
    return pose
