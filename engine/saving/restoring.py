"""Entity numbers and packed values, as saving needs them."""

from collections.abc import Iterable

from engine.scene.scene import Scene
from engine.schema.record import Owned, get_entity


def next_number(world: Scene) -> int:
    return world.registry.esper.next_number


def use_numbers(world: Scene, numbers: Iterable[int]) -> None:
    """Give the next entities these numbers. `count_from` must follow."""
    world.registry.esper.ids = iter(numbers)


def count_from(world: Scene, number: int) -> None:
    world.registry.esper.next_number = number


def has_owner(component: Owned) -> bool:
    return bool(get_entity(component))
