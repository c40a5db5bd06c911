"""What happens in the game. Rules emit these, and need not know what hears them."""

from dataclasses import dataclass

from pyglm import glm

from engine.game.components import Phase


@dataclass(frozen=True)
class Happening:
    at: glm.vec3


class Jumped(Happening):
    pass


class Collected(Happening):
    """The hero took a gem."""


class Stomped(Happening):
    """The hero landed on a slime."""


class Hurt(Happening):
    """The hero is to lose a heart."""


class Opened(Happening):
    """The portal appeared."""


class Escaped(Happening):
    """The hero entered the portal."""


@dataclass(frozen=True)
class Ended:
    """The round was won or lost."""

    phase: Phase
