"""One esper world. This is the only module that knows how esper stores them.

esper keeps its worlds in a module global, which would keep alive any world that one of its own
components refers to. So a context sits in that global only while it is current.
"""

import itertools
from typing import Any

import esper

_names = itertools.count(1)


class _Unused:
    """esper returns the same list for this type until anything structural changes."""


class EsperContext:
    def __init__(self) -> None:
        self._name = f"scene-engine-{next(_names)}"
        self._outer: list[str] = []
        self._probe: object = None
        self.active = False
        previous = esper.current_world
        esper.switch_world(self._name)
        self._stow(previous)

    def _stow(self, next_world: str) -> None:
        esper.switch_world(next_world)
        self._state = esper._context_map.pop(self._name)
        self.ids = self._state[0]
        self.members: dict[type, set[int]] = self._state[1]
        self.entities: dict[int, dict[type, Any]] = self._state[2]

    def enter(self, stale: bool) -> None:
        """Make this esper's current world; `stale` says that its query caches are."""
        self._outer.append(esper.current_world)
        esper._context_map.setdefault(self._name, self._state)
        esper.switch_world(self._name)
        self.active = True
        if stale:
            esper.clear_cache()
        if len(self._outer) == 1:
            self._probe = esper.get_component(_Unused)

    def leave(self) -> None:
        previous = self._outer.pop()
        if self._outer:
            esper.switch_world(previous)
        else:
            self.active = False
            self._stow(previous)

    def put(self, entity: int, key: type, component: object) -> None:
        self.entities[entity][key] = component
        try:
            self.members[key].add(entity)
        except KeyError:
            self.members[key] = {entity}

    def take(self, entity: int, key: type) -> Any:
        members = self.members[key]
        members.remove(entity)
        if not members:
            del self.members[key]
        return self.entities[entity].pop(key)

    def may_have_changed(self) -> bool:
        """A quicker test than `changed_outside`, for once per call or per item of a query."""
        cache = esper._get_component_cache
        return bool(esper._dead_entities or esper._cache_dirty or _Unused not in cache)

    def changed_outside(self) -> bool:
        """Whether plain esper calls changed this world since `acknowledge`."""
        if not self.may_have_changed() or esper.current_world != self._name:
            return False
        esper._dead_entities.intersection_update(self.entities)  # esper trips on a second delete.
        esper.clear_dead_entities()
        if esper._entity_count is not self.ids:  # `clear_database` would reuse numbers.
            first = max(next(self.ids), next(esper._entity_count))
            self.ids = esper._entity_count = itertools.count(first)
        return esper.get_component(_Unused) is not self._probe

    def acknowledge(self) -> None:
        """Tell esper of changes that were made straight to its tables."""
        if esper.current_world == self._name:
            esper.clear_cache()
            self._probe = esper.get_component(_Unused)
        else:  # Another world is being stepped from inside one of our systems.
            self._state[4].clear()
            self._state[5].clear()
