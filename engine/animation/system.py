"""The animation system, and its wiring into a world."""

from engine.animation.animator import Animator
from engine.animation.ik import IKSolver
from engine.animation.player import AnimationPlayer
from engine.ecs.schedule import EngineSystem
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene
from engine.scene.skeleton import Skeleton


class AnimationSystem(EngineSystem[Scene]):
    """Advances every `Animator`, poses its bones, applies IK, then emits the clips' events.

    It runs between `UPDATE` and `LATE`.
    """

    def process(self, dt: float = 0.0) -> None:
        scene = self.world
        scene.registry.sync()
        solver = scene.resource(IKSolver)
        solver.undo()
        events = scene.resource(AnimationPlayer).step(dt)
        try:
            solver.solve()
        finally:
            scene.emit(*events)


def attach_animators(scene: Scene) -> None:
    """Give each model an Animator, and each Animator its model's clips."""
    player = scene.resource(AnimationPlayer)
    scene.resource(IKSolver)
    animators = (info := scene.registry.info(Animator)).components
    instances = scene.registry.by_entity(ModelInstance)

    def add_animator(entity: int, animator: Animator) -> None:
        animator._stack.move_to(player.context, entity)
        animator._stack.use_model(instances[entity].model.clips if entity in instances else {})

    def add_model(entity: int, instance: ModelInstance) -> None:
        if entity in animators:
            animators[entity]._stack.use_model(instance.model.clips)
        else:
            scene.registry.give(entity, {info: Animator()})

    def unbind(entity: int, component: object) -> None:
        if entity in animators:
            animators[entity]._stack.unbind()

    scene.registry.hook(Animator, add_animator, lambda _, animator: animator._stack.move_to(None))
    scene.registry.hook(ModelInstance, add_model, unbind)
    scene.registry.hook(Skeleton, unbind, unbind)
