"""The animation system, and its wiring into a world."""

from engine.animation.animator import Animator
from engine.animation.ik import Solver
from engine.animation.player import AnimationPlayer
from engine.ecs.simulation import EngineSystem, Stage
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene
from engine.scene.skeleton import Skeleton


class AnimationSystem(EngineSystem[Scene]):
    """Advances every `Animator`, poses its bones, applies IK, then emits the clips' events.

    It runs between `UPDATE` and `LATE`.
    """

    def process(self, dt: float = 0.0) -> None:
        scene = self.world
        scene.exists(0)  # Catches up with plain esper calls.
        solver = scene.resource(Solver)
        solver.undo()
        events = scene.resource(AnimationPlayer).step(dt)
        solver.solve()
        for event in events:
            scene.emit(event)


def install(scene: Scene) -> None:
    """Add this package's hooks and systems to a new world."""
    player = scene.resource(AnimationPlayer)
    scene.resource(Solver)
    animators, instances = scene.kind(Animator).components, scene.kind(ModelInstance).components

    def add_animator(entity: int, animator: Animator) -> None:
        animator._stack.move_to(player.context, entity)
        animator._stack.use_model(instances[entity].model.clips if entity in instances else {})

    def add_model(entity: int, instance: ModelInstance) -> None:
        if entity in animators:
            animators[entity]._stack.use_model(instance.model.clips)
        else:
            scene.add(entity, Animator())

    def unbind(entity: int, component: object) -> None:
        if entity in animators:
            animators[entity]._stack.unbind()

    scene.watch(Animator, add_animator, lambda _, animator: animator._stack.move_to(None))
    scene.watch(ModelInstance, add_model, unbind)
    scene.watch(Skeleton, unbind, unbind)
    scene.add_system(AnimationSystem(scene), Stage.LATE, when="before")
