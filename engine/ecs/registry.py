"""Entities and their components, stored in an esper world and indexed beside it."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, TypeAlias, TypeVar

from engine.ecs.archetype import Archetype
from engine.ecs.callbacks import CallbackQueue
from engine.ecs.component_info import Callback, ComponentInfo
from engine.ecs.esper_context import EsperContext
from engine.ecs.packed import Packed, Table
from engine.ecs.redefining import converted, require_convertible, superseded_by
from engine.ecs.selection import Selection
from engine.errors import EntityError
from engine.schema.record import Component, get_entity, set_entity

T = TypeVar("T")
Checked: TypeAlias = dict[ComponentInfo, Any]  # Components, by the info of their family.
Held: TypeAlias = tuple[int, ComponentInfo]  # An entity, and the family of one of its components.
Types: TypeAlias = tuple[type, ...]

_MOST_ROUNDS = 100  # For a watcher that gives back whatever is taken.
_NOT_COMPONENTS = (type(None), bool, int, float, str, tuple, list, dict, set)


class Registry:
    """A world's entities. Their numbers start at 1 and are never reused.

    The world gives it `family_of`, the class that a new type counts as, and `replay`, which takes
    up plain esper calls. It knows no hierarchy: to make, change or despawn, use the world's calls.
    """

    def __init__(self, family_of: Callable[[type], type], replay: Callable[[], None]) -> None:
        self.esper, self.callbacks = EsperContext(), CallbackQueue()
        self.alive: set[int] = set()
        self.infos: dict[type, ComponentInfo] = {}
        self.archetypes: dict[Types, Archetype] = {}  # By the types that `create` was given.
        self.before_drop: list[Callable[[int, ComponentInfo], None]] = []
        self.on_destroyed: list[Callable[[int], None]] = []
        self.watches_removals = False
        self._family_of, self._replay = family_of, replay
        self._selections: dict[tuple[Types, Types, Types], Selection] = {}
        self._for_adding: dict[tuple[Any, ...], Archetype] = {}
        self._removal_orders: dict[Types, list[ComponentInfo]] = {}
        self._announced: set[Held] = set()
        self._removals = 0

    def sync(self) -> None:
        """Catch up with plain esper calls. It costs next to nothing if there were none."""
        context = self.esper
        if context.active and context.may_have_changed() and context.changed_outside():
            self._replay()

    def info(self, cls: type) -> ComponentInfo:
        """The index and callbacks of one component type."""
        if cls not in self.infos:
            if not isinstance(cls, type):
                raise TypeError(f"expected a component class, not the instance {cls!r}")
            family = self._family_of(cls)  # It may add a plugin, which asks for this type too.
            if cls not in self.infos:
                older = [self.infos[old] for old in superseded_by(cls, self.infos)]
                for component in (each for info in older for each in info.components.values()):
                    require_convertible(component, cls)
                self.infos[cls] = self._new_info(cls, family)
                for info in dict.fromkeys(older):
                    self._take_over(info, self.infos[cls])
        return self.infos[cls]

    def _take_over(self, old: ComponentInfo, new: ComponentInfo) -> None:
        """For a class that was defined again. Watchers carry on, and the old class still works."""
        with self.callbacks:
            for entity, component in list(old.components.items()):
                self.drop(entity, old.family, replacing=True)
                self.give(entity, {new.family: converted(component, new.type)})
        new.watch_added, new.watch_removed = old.watch_added, old.watch_removed
        self.infos.update({cls: new for cls, info in self.infos.items() if info is old})
        self.archetypes.clear()
        self._for_adding.clear()
        for key in [key for key in self._selections if new in map(self.info, sum(key, ()))]:
            del self._selections[key]

    def _new_info(self, cls: type, family: type) -> ComponentInfo:
        owned = issubclass(cls, Component)
        info = ComponentInfo(cls, owned, getattr(cls, "requires", ()) if owned else ())
        bases = [base for base in reversed(cls.__mro__[1:]) if issubclass(base, family)]
        info.lineage = (*map(self.info, bases), info)
        info.family = info.lineage[0]
        if family is cls and issubclass(cls, Packed):
            table = info.columns = Table(cls)
            info.attach, info.detach = table.attach, table.detach
        return info

    def families(self) -> list[ComponentInfo]:
        """The types that components are kept under, in the order to remove them."""
        return sorted(
            (i for cls, i in self.infos.items() if i.family.type is cls), key=_removal_rank
        )

    def by_entity(self, cls: type[T]) -> Mapping[int, T]:
        """Every component of a type, in a mapping that stays current."""
        self.sync()
        return self.info(cls).components

    def held_by(self, entity: int) -> Mapping[type, Any]:
        """An entity's components by the type, family or esper alias that each is kept under."""
        self.require(entity)
        return self.esper.entities[entity]

    def exists(self, entity: int) -> bool:
        if self.esper.active:
            self.sync()
        return entity in self.alive

    def require(self, entity: int) -> None:
        """Raise `EntityError` unless an entity exists."""
        if not self.exists(entity):
            raise EntityError(f"entity {entity!r} does not exist: despawned, or never spawned")

    def hook(
        self,
        cls: type[T],
        added: Callable[[int, T], object] | None = None,
        removed: Callable[[int, T], object] | None = None,
    ) -> None:
        """For a plugin's bookkeeping: as `world.watch`, but in mid-change, and it cannot raise."""
        info = self.info(cls)
        info.added += [added] if added else []
        info.removed += [removed] if removed else []
        self._note_listeners()

    def watch(self, cls: type, added: Callback | None, removed: Callback | None) -> None:
        info = self.info(cls)
        info.watch_added += [added] if added else []
        info.watch_removed += [removed] if removed else []
        self.watches_removals |= bool(removed)
        self._note_listeners()

    def _note_listeners(self) -> None:
        for archetype in (*self.archetypes.values(), *self._for_adding.values()):
            archetype.find_listeners(self.callbacks)

    def selection(self, types: Types, having: Types = (), without: Types = ()) -> Selection:
        """The cached set of entities with all of `types` and `having`, and none of `without`."""
        if self.esper.active:
            self.sync()
        selection = self._selections.get((types, having, without))
        if selection is None:
            if not types:
                raise TypeError("name at least one component type")
            needed, barred = ([self.info(t) for t in group] for group in (types + having, without))
            columns = [info.components for info in needed], [info.components for info in barred]
            selection = self._selections[types, having, without] = Selection(*columns, len(types))
            for listeners in [i.including for i in needed] + [i.excluding for i in barred]:
                listeners.append(selection)
            self._note_listeners()
        return selection

    def query(self, types: Types, without: Types) -> Iterator[Any]:
        selection = self.selection(types, (), without)
        return self._still_there(selection, selection.snapshot(), self._removals)

    def _still_there(self, selection: Selection, items: list[Any], removals: int) -> Iterator[Any]:
        context = self.esper
        for item in items:
            if context.active and context.may_have_changed():
                self.sync()
            if self._removals == removals or (item := selection.item(item[0])):
                yield item

    def checked(self, components: Iterable[Any]) -> Checked:
        """Components by family. Raises before anything has changed."""
        if self.esper.active:
            self.sync()
        checked: Checked = {}
        for component in components:
            info = self.infos.get(cls := type(component))
            if info is None or not info.accepted:
                _require_component(component)
                info = self.info(cls)
                info.accepted = True
            if info.type is not cls:  # Its class has been defined again.
                require_convertible(component, info.type)
                component = converted(component, info.type)
            if (family := info.family) in checked:
                raise ValueError(f"an entity can have only one {family.type.__name__}")
            if info.owned and (owner := get_entity(component)):
                whose = f"entity {owner}" if owner > 0 else "another component"
                raise ValueError(f"this {info.type.__name__} belongs to {whose}: make a new one")
            if family.check:
                family.check(component)
            checked[family] = component
        return checked

    def _new_archetype(self, components: Checked, held: Container[type] = ()) -> Archetype:
        """Of these components, on an entity that has the `held` types already."""
        lineages = [self._lineage(family, each) for family, each in components.items()]
        for lineage in lineages:  # It grows, with what these require.
            for needed in (self.info(cls) for info in lineage for cls in info.requires):
                if needed.family.type not in held and all(needed not in each for each in lineages):
                    lineages.append(needed.lineage)
        (archetype := Archetype(lineages, len(components))).find_listeners(self.callbacks)
        return archetype

    def give(self, entity: int, components: Checked) -> None:
        """Give an entity checked components of types that it lacks."""
        given, known = tuple(components.values()), self._for_adding
        if (key := (*components, *map(type, given))) not in known:
            known[key] = self._new_archetype(components)
        had = tuple(filter(self.esper.entities[entity].__contains__, known[key].missing))
        if had and (key := (key, had)) not in known:
            known[key] = self._new_archetype(components, had)
        self.insert(entity, known[key], given)

    def create(self, components: Checked) -> int:
        given = tuple(components.values())
        if (types := tuple(map(type, given))) not in self.archetypes:
            self.archetypes[types] = self._new_archetype(components)
        return self.insert(0, self.archetypes[types], given)

    def replace(self, entity: int, components: Checked) -> None:
        with self.callbacks:
            self.announce_removal(lambda: [(entity, info) for info in components])
            if entity in self.alive:
                for info in components:
                    self.drop(entity, info, replacing=True)
                self.give(entity, components)

    def add_as(self, entity: int, alias: type, component: object) -> None:
        """Give an entity a plain component under another type, as esper's `type_alias` does."""
        self.replace(entity, {self.info(alias).family: component})

    def _lineage(self, family: ComponentInfo, component: object) -> tuple[ComponentInfo, ...]:
        own = self.infos.get(type(component))
        return own.lineage if own and own.family is family else (family,)

    def insert(self, entity: int, archetype: Archetype, components: tuple[Any, ...]) -> int:
        """Give checked components to an entity, or with 0 to a new one."""
        context, callbacks = self.esper, self.callbacks
        if archetype.missing:
            components += tuple(cls() for cls in archetype.missing)
        if entity:
            held = context.entities[entity]
        else:
            entity = next(context.ids)
            held = context.entities[entity] = {}
            self.alive.add(entity)
        members = context.members
        for place, cls, index in archetype.kept:
            index[entity] = held[cls] = components[place]
            try:
                members[cls].add(entity)
            except KeyError:
                members[cls] = {entity}
        for place, attach in archetype.attached:
            attach(entity, components[place])
        if archetype.derived or archetype.queried:
            for place, index in archetype.derived:
                index[entity] = components[place]
            for info in archetype.queried:
                self._reselect(entity, info.excluding, info.including)
        if context.active or not context.stale:
            context.acknowledge()
        callbacks.depth += 1  # As `with callbacks`, but quicker.
        try:
            for place, hooks in archetype.hooks:
                for hook in hooks:
                    hook(entity, components[place])
        finally:
            callbacks.leave()
        return entity

    def insert_many(self, archetype: Archetype, columns: list[list[Any]]) -> list[int]:
        """As `insert`, for a new entity on each row of these columns. Use it in a `with`."""
        context, entities = self.esper, list(itertools.islice(self.esper.ids, len(columns[0])))
        columns = columns + [[cls() for _ in entities] for cls in archetype.missing]
        rows = map(zip, itertools.repeat(archetype.types), zip(*columns, strict=True))
        context.entities.update(zip(entities, map(dict, rows), strict=True))
        self.alive.update(entities)
        calls = [map(attach, entities, columns[place]) for place, attach in archetype.attached]
        for place, cls, index in archetype.kept:
            index.update(zip(entities, columns[place], strict=True))
            context.members.setdefault(cls, set()).update(entities)
        for place, index in archetype.derived:
            index.update(zip(entities, columns[place], strict=True))
        for selection in (each for info in archetype.queried for each in info.including):
            selection.touched.update(entities)
        for place, hooks in archetype.hooks:
            calls += [map(hook, entities, columns[place]) for hook in hooks]
        context.acknowledge()
        deque(itertools.chain(*calls), maxlen=0)  # Makes them, with no Python loop.
        return entities

    def _reselect(self, entity: int, lost: list[Selection], gained: list[Selection]) -> None:
        for selection in lost:
            selection.forget(entity)
            self._removals += 1
        for selection in gained:
            selection.touched.add(entity)

    def announce_removal(self, leaving: Callable[[], Iterable[Held]]) -> None:
        """Tell watchers, once each, of the components that are about to go. Use it in a `with`.

        Watchers can change what those are, so `leaving` is asked again after they have run.
        """
        waiting = self.callbacks.waiting
        if not (self.watches_removals or waiting):
            return
        for _ in range(_MOST_ROUNDS):
            present = [(entity, info) for entity, info in leaving() if entity in info.components]
            for entity, family in present:
                if (entity, family) not in self._announced:
                    self._announced.add((entity, family))
                    component = family.components[entity]
                    for info in self._lineage(family, component):
                        waiting.extend((call, (entity, component)) for call in info.watch_removed)
            if not (present and waiting):
                return
            self.callbacks.call_waiting()

    def all_held(self, entities: Iterable[int]) -> list[Held]:
        held = self.esper.entities
        return [(e, self.infos[key]) for e in entities for key in held.get(e, ())]

    def drop(self, entity: int, family: ComponentInfo, replacing: bool = False) -> None:
        """Take off a component, if it is there. Hooks see it still in place."""
        if entity not in family.components:
            return
        component = family.components[entity]
        lineage = (family,) if type(component) is family.type else self._lineage(family, component)
        for listener in self.before_drop:
            listener(entity, family)
        for info in lineage:
            for hook in info.removed:
                hook(entity, component)
        if family.detach:
            family.detach(entity, component, replacing)
        self.esper.take(entity, family.type)
        if family.owned:
            set_entity(component, 0)
        for info in lineage:
            del info.components[entity]
            if info.including or info.excluding:
                self._reselect(entity, info.including, info.excluding * (entity in self.alive))
        if self._announced:
            self._announced.discard((entity, family))

    def destroy(self, entity: int) -> None:
        """Take one entity apart. The caller has told its watchers, and then tells esper."""
        if entity not in self.alive:  # A hook was first.
            return
        self.alive.remove(entity)
        types = tuple(self.esper.entities[entity])
        if types not in self._removal_orders:
            self._removal_orders[types] = sorted(map(self.info, types), key=_removal_rank)
        for family in self._removal_orders[types]:
            self.drop(entity, family)
        del self.esper.entities[entity]
        for listener in self.on_destroyed:
            listener(entity)


def _removal_rank(info: ComponentInfo) -> int:
    """What has storage goes last, so that hooks can still use a Transform."""
    return 0 if info.detach is None else 1 if info.requires else 2


def _require_component(component: object) -> None:
    name = getattr(component, "__name__", type(component).__name__)
    if isinstance(component, type):
        raise TypeError(f"{name} is a class, and a component is an instance: write {name}(...)")
    if advice := getattr(type(component), "not_a_component", ""):
        raise TypeError(f"a {name} is not a component: {advice}")
    if type(component) in _NOT_COMPONENTS or isinstance(component, PurePath):
        hint = "; to spawn a file, load() it" if isinstance(component, str | PurePath) else ""
        raise TypeError(f"{component!r} is not a component{hint}")
