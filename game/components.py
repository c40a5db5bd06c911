"""The game's state, as plain data."""

from dataclasses import dataclass
from enum import Enum

from engine.game.scenery import Point

HEARTS = 3


class Phase(Enum):
    PLAYING = "playing"
    WON = "won"
    LOST = "lost"


@dataclass
class Round:
    """One attempt at the level. The actors are below its entity, and so end with it."""

    total: int  # Gems.
    found: int = 0
    hearts: int = HEARTS
    seconds: float = 0.0
    phase: Phase = Phase.PLAYING


@dataclass
class Hero:
    checkpoint: Point  # Where a fall brings it back.
    safe_for: float = 0.0  # Seconds until a slime can hurt it again.
    airborne_for: float = 0.0
    jump_wanted_for: float = 0.0


@dataclass
class Slime:
    """Circles its post, and chases a hero who comes within `reach` metres of that."""

    post: Point
    reach: float = 4.0


@dataclass
class Ferry:
    """A platform that goes from `start` to `end` and back in each `period` of seconds."""

    start: Point
    end: Point
    period: float
    time: float = 0.0


@dataclass
class Checkpoint:
    """Ground that, once stood on, is where falls lead back to."""

    at: Point


class Gem:
    """A trigger to collect."""


class Portal:
    """A trigger that wins the round."""


class Gate:
    """Where the portal opens once every gem is found."""
