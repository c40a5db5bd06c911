"""One esper world. This is the only module that knows how esper stores them.

esper keeps its worlds in a module global, which would keep alive any world that one of its own
components refers to. So a context sits in that global only while it is current.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import esper

_names = itertools.count(1)


class _Unused:
    """esper returns the same list for this type until anything structural changes."""


class EsperContext:
    """esper's tables for one `Registry`, which writes straight to them."""

    def __init__(self) -> None:
        self._name = f"scene-engine-{next(_names)}"
        self._outer: list[str] = []
        self._probe: object = None
        self.active = self.stale = False  # `stale` says that its query caches are.
        previous = esper.current_world
        esper.switch_world(self._name)
        self._stow(previous)
        self.ids: Iterator[int] = self._state[0]
        self.members: dict[type, set[int]] = self._state[1]
        self.entities: dict[int, dict[type, Any]] = self._state[2]
        self.processors: list[Any] = self._state[6]
        self.processors_by_type: dict[Any, Any] = self._state[7]

    def _stow(self, next_world: str) -> None:
        esper.switch_world(next_world)
        self._state: Any = esper._context_map.pop(self._name)

    def enter(self) -> None:
        """Make this esper's current world."""
        self._outer.append(esper.current_world)
        esper._context_map.setdefault(self._name, self._state)
        esper.switch_world(self._name)
        self.active = True
        if self.stale:
            esper.clear_cache()
            self.stale = False
        if len(self._outer) == 1:
            self._probe = esper.get_component(_Unused)

    def leave(self) -> None:
        previous = self._outer.pop()
        if self._outer:
            esper.switch_world(previous)
        else:
            self.active = False
            self._stow(previous)

    @property
    def next_number(self) -> int:
        """The number of the next entity. Setting it changes where counting goes on."""
        self.next_number = number = next(self.ids)
        return number

    @next_number.setter
    def next_number(self, number: int) -> None:
        self.ids = itertools.count(number)
        self._state = (self.ids, *self._state[1:])
        if esper.current_world == self._name:
            esper._entity_count = self.ids
        elif self.active:
            esper._context_map[self._name] = (self.ids, *esper._context_map[self._name][1:])

    def put(self, entity: int, key: type, component: object) -> None:
        self.entities[entity][key] = component
        self.members.setdefault(key, set()).add(entity)

    def take(self, entity: int, key: type) -> Any:
        members = self.members[key]
        members.remove(entity)
        if not members:
            del self.members[key]
        return self.entities[entity].pop(key)

    def may_have_changed(self) -> bool:
        """A quicker test than `changed_outside`, for once per call or per item of a query."""
        cache = esper._get_component_cache
        return bool(
            esper._dead_entities or esper._cache_dirty or cache.get(_Unused) is not self._probe
        )

    def changed_outside(self) -> bool:
        """Whether plain esper calls changed this world since `acknowledge`."""
        if esper.current_world != self._name:
            return False
        esper._dead_entities.intersection_update(self.entities)  # esper trips on a second delete.
        esper.clear_dead_entities()
        return esper.get_component(_Unused) is not self._probe

    def was_cleared(self) -> bool:
        """Whether `clear_database` has run, which starts esper's numbers again."""
        cleared = esper._entity_count is not self._state[0]
        if cleared:
            self.next_number = max(next(self.ids), next(esper._entity_count))
        return cleared

    def acknowledge(self) -> None:
        """Tell esper of changes that were made straight to its tables."""
        if not self.active:
            self.stale = True
        elif esper.current_world == self._name:
            esper.clear_cache()
            self._probe = esper.get_component(_Unused)
        else:  # Another world is being stepped from inside one of our systems.
            self._state[4].clear()
            self._state[5].clear()
