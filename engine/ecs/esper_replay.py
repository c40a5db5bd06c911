"""Catching up with plain esper calls: undo them, then make them again with checks and hooks."""

from collections.abc import Callable
from typing import Any, Protocol

from engine.ecs.registry import Registry
from engine.errors import EntityError
from engine.schema.record import Component


class _World(Protocol):
    registry: Registry

    def add(self, entity: int, *components: object) -> None: ...
    def remove(self, entity: int, component_type: type[Any]) -> Any: ...
    def despawn(self, entity: int) -> None: ...


def replay_esper_calls(world: _World) -> None:
    """Its cost follows the world's size. Raises the first refusal, having done the rest."""
    registry, context = world.registry, world.registry.esper
    cleared = context.was_cleared()
    dead = sorted(registry.alive if cleared else registry.alive - context.entities.keys())
    present = list(context.entities)
    given = _take_back_given(registry, everything=cleared)
    context.entities.update({entity: {} for entity in dead})
    taken = _put_back_taken(registry)
    context.acknowledge()
    calls: list[tuple[Callable[[int, Any], object], int, Any]] = []
    if not cleared:
        calls += [(world.remove, e, key) for e, key in taken if key not in given.get(e, ())]
    calls += [(lambda e, c: _adopt(world, e, c), e, given[e]) for e in sorted(given)]
    refusals = []
    with registry.callbacks:
        born = [entity for entity in present if cleared or entity not in registry.alive]
        registry.alive.update(born)
        for entity in dead:
            world.despawn(entity)
        for entity in born if cleared else ():  # It may have the number of one that has just gone.
            registry.alive.add(entity)
            context.entities.setdefault(entity, {})
        for call, entity, what in calls:
            try:
                call(entity, what)
            except EntityError:
                pass  # It went with its parent, or with another component.
            except (TypeError, ValueError) as error:
                refusals.append(error)
    if refusals:
        raise refusals[0]


def _take_back_given(registry: Registry, everything: bool) -> dict[int, dict[type, Any]]:
    """Take from esper the components that the index lacks."""
    given: dict[int, dict[type, Any]] = {}
    context = registry.esper
    for key, members in list(context.members.items()):
        info = registry.info(key).family
        known = info.components if info.type is key and not everything else {}
        for entity in [e for e in members if known.get(e, given) is not context.entities[e][key]]:
            given.setdefault(entity, {})[info.type] = context.take(entity, key)
    return given


def _put_back_taken(registry: Registry) -> list[tuple[int, type]]:
    """Give esper the components that only the index has."""
    taken = []
    for info in registry.families():
        for entity in sorted(info.components.keys() - registry.esper.members.get(info.type, ())):
            registry.esper.put(entity, info.type, info.components[entity])
            taken.append((entity, info.type))
    return taken


def _adopt(world: _World, entity: int, components: dict[type, Any]) -> None:
    aliased = {  # By esper's `type_alias`.
        key: component
        for key, component in components.items()
        if key is not world.registry.info(type(component)).family.type
        and not isinstance(component, Component)
    }
    world.add(entity, *[c for key, c in components.items() if key not in aliased])
    for key, component in aliased.items():
        world.registry.add_as(entity, key, component)
