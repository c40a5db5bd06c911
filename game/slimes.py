"""The enemies."""

import math

from pyglm import glm

from engine import Animator, CharacterController, NavAgent, Transform, World
from engine.game.components import Hero, Slime
from engine.game.events import Hurt, Stomped
from engine.game.scenery import Point, place

PATROL_SPEED, CHASE_SPEED = 1.3, 2.6  # Metres a second.
PATROL_TURN = 0.55  # Radians a second, round its post.
TOUCH = 0.8  # Metres between a slime and a hero, across and up alike.
BOUNCE_HEIGHT = 1.2
KNOCKBACK = 9.0  # Metres a second.


def spawn(world: World, post: Point, reach: float = 4.0, parent: int | None = None) -> int:
    body = CharacterController(0.9, 0.45, ignores=("hero", "ferry"))
    slime = place(world, "slime.glb", post, Slime(post, reach), body, NavAgent(), parent=parent)
    world.get(slime, Animator).play("hop", start=abs(post[0]) % 0.7)  # Out of step with the rest.
    return slime


def prowl(world: World, dt: float) -> None:
    """Say where to go. The agent finds the way there, round walls and other slimes."""
    heroes = [transform.position for _, (_, transform) in world.query(Hero, Transform)]
    for _, (slime, agent) in world.query(Slime, NavAgent):
        post, angle = glm.vec3(slime.post), world.time * PATROL_TURN + slime.post[0]
        beat = post + glm.vec3(math.sin(angle), 0, math.cos(angle)) * slime.reach / 2
        near = [hero for hero in heroes if glm.distance(hero, post) < slime.reach]
        agent.target, agent.speed = (near[0], CHASE_SPEED) if near else (beat, PATROL_SPEED)


def fight(world: World, dt: float) -> None:
    """A hero who comes down on a slime squashes it. Any other touch hurts."""
    for _, (hero, body, transform) in world.query(Hero, CharacterController, Transform):
        for entity, (_, other) in world.query(Slime, Transform):
            gap = transform.position - other.position
            if math.hypot(gap.x, gap.z) > TOUCH or abs(gap.y) > TOUCH:
                continue
            if body.vertical_speed < 0 and not body.grounded:
                body.jump(BOUNCE_HEIGHT, in_air=True)
                world.emit(Stomped(other.world_position))
                _squash(world, entity)
            elif not hero.safe_for:
                away = math.atan2(gap.x, gap.z)
                body.move(KNOCKBACK * glm.vec3(math.sin(away), 0, math.cos(away)))
                world.emit(Hurt(transform.world_position))
                break


def _squash(world: World, slime: int) -> None:
    for role in (Slime, NavAgent, CharacterController):
        world.remove(slime, role)
    world.get(slime, Animator).play("squash", loop=False)
    world.after(0.5, world.despawn, slime)
