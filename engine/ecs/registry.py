"""Entities and their components, stored in an esper world and indexed beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from pathlib import PurePath
from typing import Any, ClassVar, TypeVar, overload

from engine.ecs.esper_context import EsperContext
from engine.ecs.kind import Kind
from engine.ecs.owned import Owned
from engine.ecs.selection import Selection
from engine.errors import EntityError

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")

_NOT_COMPONENTS = (type(None), bool, int, float, str, tuple, list, dict, set)


class Registry:
    """The part of a world that holds entities. Entity numbers start at 1 and are never reused."""

    families: ClassVar[tuple[type, ...]] = ()  # A subclass of one of these counts as it.

    def __init__(self) -> None:
        self._esper = EsperContext()
        self._kinds: dict[type, Kind] = {}
        self._alive: set[int] = set()
        self._selections: dict[tuple[tuple[type, ...], tuple[type, ...]], Selection] = {}
        self._removal_orders: dict[tuple[type, ...], list[Kind]] = {}
        self._before_drop: list[Callable[[int, Kind], None]] = []
        self._removals = 0
        self._esper_stale = False

    def kind(self, component_type: type) -> Kind:
        """The index and hooks of one component type."""
        kind = self._kinds.get(component_type)
        if kind is None:
            if not isinstance(component_type, type):
                raise TypeError(f"expected a component class, not the instance {component_type!r}")
            kind = self._kinds[component_type] = self._new_kind(component_type)
        return kind

    def _new_kind(self, component_type: type) -> Kind:
        for base in component_type.__mro__[1:]:
            if base in self.families:
                return self.kind(base)
        return Kind(component_type)

    def watch(
        self,
        component_type: type[A],
        added: Callable[[int, A], None] | None = None,
        removed: Callable[[int, A], None] | None = None,
    ) -> None:
        """Call back when an entity gains or loses a component; replacing does both."""
        kind = self.kind(component_type)
        kind.added += [added] if added else []
        kind.removed += [removed] if removed else []

    def spawn(self, *components: object) -> int:
        """Make an entity."""
        return self._create(self._checked(components))

    def _create(self, components: dict[Kind, Any]) -> int:
        entity = next(self._esper.ids)
        self._esper.entities[entity] = {}
        self._alive.add(entity)
        self._insert(entity, components)
        return entity

    def add(self, entity: int, *components: object) -> None:
        """Give an entity components, replacing any of the same type. It is all or nothing."""
        self.require(entity)
        held = set(map(id, self._esper.entities[entity].values()))
        new = [c for c in components if id(c) not in held]
        self._replace(int(entity), self._checked(new))

    def _replace(self, entity: int, components: dict[Kind, Any]) -> None:
        for kind in components:
            if entity in kind.components:
                self._drop(entity, kind, replacing=True)
        self._insert(entity, components)

    def remove(self, entity: int, component_type: type[A]) -> A:
        """Take a component off an entity and return it."""
        component = self.get(entity, component_type)
        kind = self.kind(component_type)
        for other in self._esper.entities[entity]:
            if kind.type in self.kind(other).requires:
                raise ValueError(
                    f"entity {entity} needs its {kind.type.__name__} for its {other.__name__}"
                )
        self._drop(entity, kind)
        self._changed()
        return component

    def try_remove(self, entity: int, component_type: type[A]) -> A | None:
        """Take a component off an entity and return it, or None if it has none or is gone."""
        return self.remove(entity, component_type) if self.has(entity, component_type) else None

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants. Does nothing if it is gone already."""
        if self.exists(entity):
            self._destroy(entity)
            self._changed()
        elif not isinstance(entity, Integral):
            raise TypeError(f"an entity is the number that spawn returned, not {entity!r}")

    def exists(self, entity: int) -> bool:
        """Whether an entity has been spawned and not despawned."""
        if self._esper.active:
            self._catch_up()
        return entity in self._alive

    def require(self, entity: int) -> None:
        """Raise `EntityError` unless an entity exists."""
        if not self.exists(entity):
            raise EntityError(f"entity {entity!r} does not exist: despawned, or never spawned")

    def try_get(self, entity: int, component_type: type[A]) -> A | None:
        """An entity's component, or None if it has none or is gone."""
        if self._esper.active:
            self._catch_up()
        return (self._kinds.get(component_type) or self.kind(component_type)).components.get(entity)

    def get(self, entity: int, component_type: type[A]) -> A:
        """An entity's component. Raises `EntityError`, a `KeyError`, if there is none."""
        component = self.try_get(entity, component_type)
        if component is None:
            held = ", ".join(type(c).__name__ for c in self.components(entity)) or "nothing"
            raise EntityError(f"entity {entity} has no {component_type.__name__}; it has {held}")
        return component

    def has(self, entity: int, component_type: type) -> bool:
        """Whether an entity exists and has a component of this type."""
        return self.try_get(entity, component_type) is not None

    def components(self, entity: int) -> list[Any]:
        """All of an entity's components."""
        self.require(entity)
        return list(self._esper.entities[entity].values())

    def entities(self) -> list[int]:
        """Every entity, ascending."""
        self.exists(0)
        return sorted(self._alive)

    @overload
    def query(self, a: type[A], /) -> Iterator[tuple[int, A]]: ...
    @overload
    def query(self, a: type[A], b: type[B], /) -> Iterator[tuple[int, tuple[A, B]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], /
    ) -> Iterator[tuple[int, tuple[A, B, C]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /
    ) -> Iterator[tuple[int, tuple[A, B, C, D]]]: ...
    @overload
    def query(self, *types: type) -> Iterator[tuple[int, Any]]: ...
    def query(self, *types: type) -> Iterator[tuple[int, Any]]:
        """Each entity that has all the types, ascending, with its component or components.

        Entities despawned meanwhile are skipped; those spawned meanwhile wait for the next query.
        """
        selection = self.selection(types)
        return self._still_there(selection, selection.snapshot(), self._removals)

    def _still_there(self, selection: Selection, items: list[Any], removals: int) -> Iterator[Any]:
        context = self._esper
        for item in items:
            if context.active and context.may_have_changed():
                self._catch_up()
            if self._removals == removals or (item := selection.item(item[0])):
                yield item

    def selection(self, types: tuple[type, ...], having: tuple[type, ...] = ()) -> Selection:
        """The cached set of entities with all of `types` and `having`."""
        if self._esper.active:
            self._catch_up()
        selection = self._selections.get((types, having))
        if selection is None:
            if not types:
                raise TypeError("name at least one component type")
            kinds = [self.kind(component_type) for component_type in types + having]
            selection = Selection([kind.components for kind in kinds], len(types))
            self._selections[types, having] = selection
            for kind in kinds:
                kind.selections.append(selection)
        return selection

    def _checked(self, components: Iterable[Any]) -> dict[Kind, Any]:
        """Components by kind. Raises before anything has changed."""
        if self._esper.active:
            self._catch_up()
        checked: dict[Kind, Any] = {}
        for component in components:
            kind = self._kinds.get(type(component))
            if kind is None or not kind.accepted:
                _require_component(component)
                kind = self.kind(type(component))
                kind.accepted = True
            if kind in checked:
                raise ValueError(f"an entity can have only one {kind.type.__name__}")
            if kind.owned and component._entity:
                _refuse_owned(component)
            if kind.check:
                kind.check(component)
            checked[kind] = component
        return checked

    def _insert(self, entity: int, components: dict[Kind, Any]) -> None:
        held, members = self._esper.entities[entity], self._esper.members
        for kind in tuple(components):
            for needed in kind.requires:
                required = self._kinds.get(needed) or self.kind(needed)
                if required not in components and needed not in held:
                    components[required] = needed()
        for kind, component in components.items():
            key = kind.type
            kind.components[entity] = held[key] = component
            if key in members:
                members[key].add(entity)
            else:
                members[key] = {entity}
            if kind.owned:
                component._entity = entity
            for selection in kind.selections:
                selection.touched.add(entity)
            if kind.attach:
                kind.attach(entity, component)
        self._changed()
        for kind, component in components.items():
            for hook in kind.added:
                hook(entity, component)

    def _drop(self, entity: int, kind: Kind, replacing: bool = False) -> None:
        """Hooks see the component still in place."""
        for watcher in self._before_drop:
            watcher(entity, kind)
        component = kind.components[entity]
        for hook in kind.removed:
            hook(entity, component)
        if kind.detach:
            kind.detach(entity, component, replacing)
        del kind.components[entity]
        self._esper.take(entity, kind.type)
        if kind.owned:
            component._entity = 0
        for selection in kind.selections:
            selection.forget(entity)
        self._removals += 1

    def _destroy(self, entity: int) -> None:
        if entity not in self._alive:  # A hook was first.
            return
        self._alive.remove(entity)
        types = tuple(self._esper.entities[entity])
        if types not in self._removal_orders:
            self._removal_orders[types] = sorted(map(self._kinds.__getitem__, types), key=_stored)
        for kind in self._removal_orders[types]:
            if entity in kind.components:
                self._drop(entity, kind)
        del self._esper.entities[entity]

    def _changed(self) -> None:
        if self._esper.active:
            self._esper.acknowledge()
        else:
            self._esper_stale = True

    def _catch_up(self) -> None:
        """Undo what plain esper calls did, and do it again with checks and hooks. O(n) if any."""
        if not self._esper.changed_outside():
            return
        dead = sorted(self._alive - self._esper.entities.keys())
        self._alive.update(self._esper.entities)
        self._esper.entities.update({entity: {} for entity in dead})
        given = self._take_back_given()
        taken = self._put_back_taken()
        self._esper.acknowledge()
        for entity in dead:
            self.despawn(entity)
        calls: list[tuple[Callable[[int, Any], object], int, Any]] = [
            (self.remove, entity, kind.type)
            for entity, kind in taken
            if kind not in given.get(entity, ())
        ]
        calls += [(self._adopt, entity, given[entity]) for entity in sorted(given)]
        refusals = []
        for call, entity, what in calls:
            try:
                call(entity, what)
            except EntityError:
                pass  # It went with its parent, or with another component.
            except (TypeError, ValueError) as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def _take_back_given(self) -> dict[int, dict[Kind, Any]]:
        """Take from esper the components that the index lacks."""
        given: dict[int, dict[Kind, Any]] = {}
        entities = self._esper.entities
        for key, members in list(self._esper.members.items()):
            kind = self.kind(key)
            known = kind.components if kind.type is key else {}
            for entity in [e for e in members if known.get(e, self) is not entities[e][key]]:
                given.setdefault(entity, {})[kind] = self._esper.take(entity, key)
        return given

    def _put_back_taken(self) -> list[tuple[int, Kind]]:
        """Give esper the components that only the index has."""
        taken = []
        for kind in sorted(dict.fromkeys(self._kinds.values()), key=_stored):
            for entity in sorted(kind.components.keys() - self._esper.members.get(kind.type, ())):
                self._esper.put(entity, kind.type, kind.components[entity])
                taken.append((entity, kind))
        return taken

    def _adopt(self, entity: int, components: dict[Kind, Any]) -> None:
        aliased = {  # By esper's `type_alias`.
            kind: component
            for kind, component in components.items()
            if kind is not self.kind(type(component)) and not isinstance(component, Owned)
        }
        self.add(entity, *[c for kind, c in components.items() if kind not in aliased])
        self._replace(entity, aliased)


def _stored(kind: Kind) -> int:
    """Orders removals: what has storage goes last, so that hooks can still use a Transform."""
    return 0 if kind.detach is None else 1 if kind.requires else 2


def _require_component(component: object) -> None:
    if isinstance(component, type):
        name = component.__name__
        raise TypeError(f"{name} is a class, and a component is an instance: write {name}(...)")
    if type(component) in _NOT_COMPONENTS or isinstance(component, PurePath):
        hint = "; to spawn a file, load() it" if isinstance(component, str | PurePath) else ""
        raise TypeError(f"{component!r} is not a component{hint}")


def _refuse_owned(component: Owned) -> None:
    owner = f"entity {component._entity}" if component._entity > 0 else "another component"
    raise ValueError(f"this {type(component).__name__} belongs to {owner}: make a new one")
