"""Playing clips on bones, nodes and morph weights: fades, blends, layers, root motion and IK."""

from engine.animation.animator import Animator
from engine.animation.blend_space import BlendSpace
from engine.animation.events import ClipEnded, MarkPassed, StateEntered
from engine.animation.ik import LookAtIK, TwoBoneIK
from engine.animation.layer import AnimationLayer
from engine.animation.plugin import PLUGIN as PLUGIN
from engine.animation.state_machine import AnimationState, StateMachine, Transition
from engine.animation.system import AnimationSystem

__all__ = [
    "AnimationLayer",
    "AnimationState",
    "AnimationSystem",
    "Animator",
    "BlendSpace",
    "ClipEnded",
    "LookAtIK",
    "MarkPassed",
    "StateEntered",
    "StateMachine",
    "Transition",
    "TwoBoneIK",
]
