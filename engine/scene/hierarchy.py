"""Parents, children and names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np

from engine.ecs.registry import Registry
from engine.errors import EntityError, nearest
from engine.geometry.arrays import Floats
from engine.geometry.rotations import decompose
from engine.scene.transform import Transform, world_matrix
from engine.scene.tree import NO_PARENT, Tree

_FEW_NAMESAKES = 16  # Asking what is above each of these is quicker than searching below.


class Name(str):
    """A component: the text that `world.find` looks for. To rename, add another."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Name({str(self)!r})"


class Hierarchy:
    """Gives each Transform a row of `tree`, and keeps entities' parents and names.

    It is the base of a world's `SceneGraph`.
    """

    def __init__(self, registry: Registry) -> None:
        self.registry, self.tree = registry, Tree()
        self.latent: dict[int, str] = {}  # The names of rows that become entities when asked for.
        self._named: dict[str, dict[int, None]] = {}
        self._latent_named: dict[str, dict[int, None]] = {}
        self.rows: dict[int, int] = {}  # By entity.
        self._names = registry.by_entity(Name)
        info = self.transforms = registry.info(Transform)
        info.attach, info.detach, info.columns = self._attach, self._detach, self.tree
        registry.hook(Name, self._index_name, self._unindex_name)

    def row(self, entity: int) -> int:
        """An entity's row in `tree`. One that has no Transform is given one."""
        self.registry.require(entity)
        if entity not in self.rows:
            self.registry.replace(entity, {self.transforms: Transform()})
        return self.rows[entity]

    def _attach(self, entity: int, transform: Transform) -> None:
        cells = self.tree.cells
        if transform._cells.tree:
            cells.holds[row := transform.row] += 1
        elif entity in self.rows:
            transform.move_to(cells, row := self.rows[entity])
        else:
            transform.move_to(cells, row := self.tree.allocate(), True)
        self.rows[entity] = row
        transform._entity = cells.entity[row] = entity

    def _detach(self, entity: int, transform: Transform, replacing: bool) -> None:
        transform.move_out()
        if not replacing:
            self._vacate(entity)

    def _vacate(self, entity: int) -> None:
        row = self.rows.pop(entity)
        self.tree.cells.entity[row] = 0
        self.tree.release(row)

    def despawn(self, entity: int) -> None:
        registry = self.registry
        if not registry.exists(entity):
            if not isinstance(entity, Integral):
                raise TypeError(f"an entity is the number that spawn returned, not {entity!r}")
            return
        with registry.callbacks:
            registry.announce_removal(lambda: registry.all_held(self._family(entity)[::-1]))
            if self.rows.get(entity) in self.tree.children:
                self.clear_rows(list(self.tree.subtree(self.rows[entity]))[1:])
            registry.destroy(entity)
            registry.esper.acknowledge()

    def clear_rows(self, rows: list[int]) -> None:
        """Despawn the entities on rows that are listed parents first."""
        entities = [entity for row in reversed(rows) if (entity := self.tree.cells.entity[row])]
        with self.registry.callbacks:
            self.registry.announce_removal(lambda: self.registry.all_held(entities))
            for row in rows:
                if row in self.latent:
                    self._claim(row)
            for entity in entities:
                self.registry.destroy(entity)
            self.registry.esper.acknowledge()

    def _clear_own_rows(self, entity: int, rows: list[int]) -> None:
        """Despawn an entity's nodes or bones. Those moved out from under it become entities."""
        own = set(rows)
        for top in [row for row in self.tree.children.get(self.rows[entity], ()) if row in own]:
            self.clear_rows(list(self.tree.subtree(top)))
        for row in rows:
            self.entity_at(row)

    def set_parent(self, entity: int, parent: int | None, *, keep_world: bool = False) -> None:
        self.registry.require(entity)
        if parent is None and entity not in self.rows:
            return
        if parent is not None:
            self.registry.require(parent)
        row, above = self.rows.get(entity, NO_PARENT), self.row_or_none(parent)
        if entity == parent or (row in self.tree.children and row in self.tree.ancestry(above)):
            raise ValueError(f"entity {parent} cannot be the parent of {entity}: that is a cycle")
        self._check_move(entity, above)
        pose = self._pose_under(row, above) if keep_world else None
        row, above = self.row(entity), NO_PARENT if parent is None else self.row(parent)
        if pose:
            transform = self.transforms.components[entity]
            transform.position, transform.rotation, transform.scale = pose
        self.tree.link(row, above)
        self._reparented(row)

    def row_or_none(self, entity: int | None) -> int:
        return NO_PARENT if entity is None else self.rows.get(entity, NO_PARENT)

    def _pose_under(self, row: int, above: int) -> list[Floats]:
        """The local values that would keep a row where it is in the world."""
        own, parents = (np.array(world_matrix(self.tree.cells, r), float) for r in (row, above))
        try:
            return [values[0] for values in decompose(np.linalg.solve(parents, own)[None])]
        except np.linalg.LinAlgError:
            raise ValueError("nothing can keep its place under a parent of scale zero") from None

    def _check_move(self, entity: int, above: int) -> None:
        """Raise to refuse an entity a new place."""

    def _reparented(self, row: int) -> None:
        """For what depends on the things above a row."""

    def parent(self, entity: int) -> int | None:
        self.registry.require(entity)
        if entity not in self.rows:
            return None
        above = self.tree.cells.parent[self.rows[entity]]
        return None if above == NO_PARENT else self.entity_at(above) or None

    def children(self, entity: int) -> list[int]:
        self.registry.require(entity)
        rows = list(self.tree.children.get(self.rows.get(entity, NO_PARENT), ()))
        return list(filter(None, map(self.entity_at, rows)))

    def descendants(self, entity: int) -> list[int]:
        self.registry.require(entity)
        return self._family(entity)[1:]

    def _family(self, entity: int) -> list[int]:
        """An entity and its descendants."""
        rows = self.tree.subtree(self.rows[entity]) if entity in self.rows else ()
        return list(filter(None, map(self.tree.cells.entity.__getitem__, rows))) or [entity]

    def find(self, name: str, under: int | None = None) -> int:
        for entity in self._matches(name, under):
            return entity
        known: Iterable[str | None] = [*self._named, *self._latent_named]
        if under in self.rows:
            known = map(self.name_at, self.tree.subtree(self.rows[under]))
        elif under is not None:
            known = [self._names.get(under)]
        where = "" if under is None else f" under entity {under}"
        hint = nearest(name, map(str, filter(None, known)))
        raise EntityError(f"nothing{where} is named {name!r}{hint}")

    def find_all(self, name: str, under: int | None = None) -> list[int]:
        return list(self._matches(name, under))

    def _matches(self, name: str, under: int | None) -> Iterator[int]:
        if under is None:
            self.registry.sync()
            yield from self._named.get(name, ())
            yield from map(self.entity_at, list(self._latent_named.get(name, ())))
            return
        self.registry.require(under)
        is_named = self._names.get(under) == name
        if under in self.rows:
            yield from map(self.entity_at, self._rows_named(name, self.rows[under]))
        if is_named:  # Last, since a model's root and one of its nodes often share a name.
            yield under

    def _rows_named(self, name: str, top: int) -> Iterable[int]:
        """The rows of this name below `top`, each before its children."""
        entities, latent = self._named.get(name, {}), self._latent_named.get(name, {})
        if len(entities) + len(latent) <= _FEW_NAMESAKES:
            rows = [*map(self.row_or_none, entities), *latent]
            rows = [row for row in rows if row != top and top in self.tree.ancestry(row)]
            if len(rows) < 2:
                return rows
        return (row for row in self.tree.subtree(top) if row != top and self.name_at(row) == name)

    def name_row(self, row: int, name: str) -> None:
        """Have a row that has no entity become one when it is asked for."""
        self.latent[row] = name
        self._latent_named.setdefault(name, {})[row] = None

    def _claim(self, row: int) -> str:
        name = self.latent.pop(row)
        _unlist(self._latent_named, name, row)
        return name

    def name_at(self, row: int) -> str | None:
        """The name of the entity or bone on a row."""
        return self.latent.get(row) or self._names.get(self.tree.cells.entity[row])

    def entity_at(self, row: int) -> int:
        """The entity on a row, or 0. A bone that has none yet is given one."""
        if row in self.latent:
            return self.spawn_at(row, Name(self._claim(row)))
        return int(self.tree.cells.entity[row])

    def spawn_at(self, row: int, *components: object) -> int:
        """Make an entity of a row that has none."""
        handle = Transform.at_row(self.tree, row)
        return self.registry.create({self.transforms: handle} | self.registry.checked(components))

    def _index_name(self, entity: int, name: Name) -> None:
        self._named.setdefault(name, {})[entity] = None

    def _unindex_name(self, entity: int, name: Name) -> None:
        _unlist(self._named, name, entity)


def _unlist(index: dict[str, dict[int, None]], name: str, member: int) -> None:
    del index[name][member]
    if not index[name]:
        del index[name]
