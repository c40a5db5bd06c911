"""How animation joins a world."""

from engine.animation.animator import Animator
from engine.animation.ik import LookAtIK, TwoBoneIK
from engine.animation.state_machine import StateMachine, run_state_machines
from engine.animation.system import AnimationSystem, attach_animators
from engine.ecs import Plugin, Stage, System

PLUGIN = Plugin(
    "animation",
    components=[Animator, LookAtIK, StateMachine, TwoBoneIK],
    systems=[
        System(run_state_machines, Stage.LATE, "before"),
        System(AnimationSystem, Stage.LATE, "before"),
    ],
    setup=attach_animators,
)
