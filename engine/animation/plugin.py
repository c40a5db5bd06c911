"""How animation joins a world."""

from engine.animation.animator import Animator
from engine.animation.ik import LookAtIK, TwoBoneIK
from engine.animation.system import AnimationSystem, attach_animators
from engine.ecs import Plugin, Stage, System

PLUGIN = Plugin(
    "animation",
    components=[Animator, LookAtIK, TwoBoneIK],
    systems=[System(AnimationSystem, Stage.LATE, "before")],
    setup=attach_animators,
)
