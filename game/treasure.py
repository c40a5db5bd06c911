"""The gems, and the gate and portal that they open."""

from engine import (
    Animator,
    Collider,
    Joint,
    Material,
    Mesh,
    ParticleEmitter,
    RigidBody,
    Transform,
    TriggerEntered,
    World,
)
from engine.game.components import Gate, Gem, Hero, Portal, Round
from engine.game.events import Collected, Escaped, Opened
from engine.game.scenery import Point, place


def spawn_gem(world: World, at: Point, parent: int | None = None) -> int:
    gem = place(
        world, "gem.glb", at, Gem(), Collider.sphere(0.5, trigger=True), scale=1.2, parent=parent
    )
    world.get(gem, Animator).play("spin")
    return gem


def spawn_gate(world: World, at: Point, parent: int | None = None) -> None:
    """Two leaves on hinges, which their motors hold shut."""
    x, y, z = at
    world.spawn(Gate(), Transform((x, y + 1.5, z)), parent=parent)
    for side in (-1, 1):
        foot, body = (x + 0.61 * side, y + 0.15, z + 0.66), (Collider(), RigidBody(mass=30))
        leaf = place(world, "crate.obj", foot, *body, scale=(1.2, 2.1, 0.1), parent=parent)
        pin, axis = (x + 1.2 * side, y, z + 0.66), (0, side, 0)
        world.spawn(Joint.hinge(leaf, anchor=pin, axis=axis, target=0), parent=parent)


def collect(world: World, dt: float) -> None:
    for event in world.events(TriggerEntered):
        if world.exists(event.trigger) and world.has(event.entity, Hero):
            at = world.get(event.trigger, Transform).world_position
            if world.has(event.trigger, Gem):
                world.despawn(event.trigger)
                world.emit(Collected(at))
            elif world.has(event.trigger, Portal):
                world.emit(Escaped(at))


def open_portal(world: World, dt: float) -> None:
    """Once every gem is found, the gate swings open on a portal."""
    if not any(attempt.found == attempt.total for _, attempt in world.query(Round)):
        return
    for gate, (_, transform) in world.query(Gate, Transform):
        world.remove(gate, Gate)
        for _, hinge in world.query(Joint):
            world.tween(hinge, 1.5, "in_out_cubic", target=105)
        motes = ParticleEmitter(
            rate=40, spread=180, radius=1, size=(0.2, 0.05), color=["white", "#3fdcff00"]
        )
        world.add(gate, Portal(), Collider.cube((2, 3, 0.5), trigger=True), motes)
        glow = Material("#3fdcffb0", shading="unlit", cast_shadows=False)
        veil = Transform(scale=0.01)
        world.spawn(Mesh.capsule(1.3, 5, 20), glow, veil, parent=gate)
        world.tween(veil, 0.8, "out_cubic", scale=(1, 1, 0.05), y=-0.6)
        world.emit(Opened(transform.world_position))
