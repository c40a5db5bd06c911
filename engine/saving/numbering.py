"""Control of a world's entity counter, so that entities keep their numbers in a file."""

import itertools
from collections.abc import Iterable
from typing import cast

from engine.scene.scene import Scene

MAX_ENTITY = 2**53  # Every JSON reader keeps whole numbers up to here.


def next_number(scene: Scene) -> int:
    return int(repr(scene._esper.ids).removeprefix("count(").removesuffix(")"))  # Takes none.


def use_numbers(scene: Scene, numbers: Iterable[int]) -> None:
    """Give the next entities these numbers. `count_from` must follow."""
    scene._esper.ids = cast("itertools.count[int]", iter(numbers))


def count_from(scene: Scene, number: int) -> None:
    context = scene._esper
    context.ids = itertools.count(number)
    context._state = (context.ids, *context._state[1:])
