"""Scoring, winning and losing."""

from engine import World
from engine.game.components import Hero, Phase, Round
from engine.game.events import Collected, Ended, Escaped, Hurt

SAFE_SECONDS = 1.5  # After being hurt.


def keep_score(world: World, dt: float) -> None:
    for _, attempt in world.query(Round):
        attempt.found += len(world.events(Collected))
        if attempt.phase is Phase.PLAYING:
            attempt.seconds += dt


def take_hearts(world: World, dt: float) -> None:
    if world.events(Hurt):
        for _, attempt in world.query(Round):
            attempt.hearts -= 1
        for _, hero in world.query(Hero):
            hero.safe_for = SAFE_SECONDS


def judge(world: World, dt: float) -> None:
    for _, attempt in world.query(Round):
        if attempt.phase is not Phase.PLAYING:
            continue
        if world.events(Escaped):
            attempt.phase = Phase.WON
        elif attempt.hearts <= 0:
            attempt.phase = Phase.LOST
        else:
            continue
        world.emit(Ended(attempt.phase))
