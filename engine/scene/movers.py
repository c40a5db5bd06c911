"""Who carries out a move that an animation asks of an entity."""

from collections.abc import Callable

from pyglm import glm


class Movers(dict[int, Callable[[glm.vec3], None]]):
    """A world's resource: by entity, a function that takes its root motion, in world space.

    Physics lists each character here, so that walls stop it. Other entities are simply moved.
    """

    def __init__(self, world: object) -> None:
        super().__init__()
