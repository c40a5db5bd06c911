"""Playing clips on bones, nodes and morph weights: fades, blends, layers, root motion and IK."""

from engine.animation.animator import Animator
from engine.animation.events import ClipEnded, MarkPassed
from engine.animation.ik import LookAtIK, TwoBoneIK
from engine.animation.layer import AnimationLayer
from engine.animation.plugin import PLUGIN as PLUGIN
from engine.animation.system import AnimationSystem

__all__ = [
    "AnimationLayer",
    "AnimationSystem",
    "Animator",
    "ClipEnded",
    "LookAtIK",
    "MarkPassed",
    "TwoBoneIK",
]
