"""The player's character."""

import math

from pyglm import glm

from engine import Animator, CharacterController, Follow, Name, Tint, Transform, World
from engine.game.components import Checkpoint, Hero, Phase
from engine.game.events import Ended, Hurt, Jumped
from engine.game.scenery import Point, place

SPEED = 5.5  # Metres a second.
JUMP_HEIGHT = 1.6
GRIP, AIR_GRIP = 14.0, 6.0  # The rates, per second, at which speed follows the controls.
FORGIVENESS = 0.12  # Seconds by which a jump may come before a landing or after a ledge.
ABYSS = -9.0  # The height at which a fall ends.


def spawn(world: World, at: Point, parent: int | None = None) -> int:
    body = CharacterController(1.25, 0.3, gravity_scale=2.2, layer="hero"), Tint()
    return place(world, "fox.glb", at, Name("hero"), Hero(at), *body, yaw=180, parent=parent)


def steer(world: World, dt: float) -> None:
    """Run the way that the controls point, as the camera sees it."""
    wanted = world.move_direction() * SPEED
    for _, (_, body) in world.query(Hero, CharacterController):
        grip = GRIP if body.grounded else AIR_GRIP
        body.move(wanted + (body.move_velocity - wanted) * math.exp(-grip * dt))


def jump(world: World, dt: float) -> None:
    for _, (hero, body, transform) in world.query(Hero, CharacterController, Transform):
        hero.airborne_for = 0 if body.grounded else hero.airborne_for + dt
        hero.jump_wanted_for -= dt
        if world.input.pressed("jump"):
            hero.jump_wanted_for = FORGIVENESS
        if hero.jump_wanted_for > 0 and hero.airborne_for < FORGIVENESS:
            body.jump(JUMP_HEIGHT, in_air=True)
            hero.jump_wanted_for, hero.airborne_for = 0, FORGIVENESS
            world.emit(Jumped(transform.world_position))


def catch_falls(world: World, dt: float) -> None:
    """A fall costs a heart, and leads back to the last checkpoint."""
    for _, (hero, body, transform) in world.query(Hero, CharacterController, Transform):
        if body.ground and (checkpoint := world.try_get(body.ground, Checkpoint)):
            hero.checkpoint = checkpoint.at
        if transform.y < ABYSS:
            transform.position = hero.checkpoint
            body.move((0, 0, 0))
            body.vertical_speed = 0
            world.emit(Hurt(transform.world_position))
            for _, camera in world.query(Follow):
                camera.snap()


def recover(world: World, dt: float) -> None:
    for _, hero in world.query(Hero):
        hero.safe_for = max(hero.safe_for - dt, 0)


def animate(world: World, dt: float) -> None:
    """Turn to face the way ahead, and play the clip that fits."""
    for _, (hero, body, transform, animator) in world.query(
        Hero, CharacterController, Transform, Animator
    ):
        way = body.move_velocity
        speed = glm.length(way)
        if speed > 0.3:
            transform.turn_toward(transform.world_position + way, 800 * dt)
        if hero.airborne_for >= FORGIVENESS:
            animator.play("jump", loop=False, fade=0.1)
        elif speed > 0.3:
            animator.play("run", speed=0.4 + 0.6 * speed / SPEED, fade=0.12)
        else:
            animator.play("idle", fade=0.2)


def blink(world: World, dt: float) -> None:
    """Flash for as long as the hero cannot be hurt."""
    for _, (hero, tint) in world.query(Hero, Tint):
        tint.flash = 0.8 * (hero.safe_for % 0.25 > 0.15)


def retire(world: World, dt: float) -> None:
    """When the round ends, cheer or faint. Without its `Hero`, no system drives or hurts it."""
    for ended in world.events(Ended):
        for entity, (_, body, animator) in world.query(Hero, CharacterController, Animator):
            world.remove(entity, Hero)
            world.get(entity, Tint).flash = 0
            body.move((0, 0, 0))
            won = ended.phase is Phase.WON
            animator.play("cheer" if won else "faint", loop=won, fade=0.15)
            if won:
                world.get(entity, Transform).euler = (0, 0, 0)  # Toward the player.
