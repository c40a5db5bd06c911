"""Edits that can be undone and redone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from engine.saving.subtrees import Subtrees
from engine.schema import Record, all_fields
from engine.world import World

Target: TypeAlias = Callable[[], Any]  # Finds an object afresh, since undoing may have remade it.


class Edit(Protocol):
    def swap(self) -> None:
        """Exchange the state that it keeps with the world's. It both undoes and redoes."""


class FieldEdit:
    """Keeps some fields of some components, resources or settings."""

    def __init__(self, targets: list[Target], names: Iterable[str]) -> None:
        self._targets, self._names = targets, list(names)
        self._kept = self._read()

    def _read(self) -> list[dict[str, Any]]:
        found = (target() for target in self._targets)
        return [{name: read_field(each, name) for name in self._names} for each in found]

    def swap(self) -> None:
        now = self._read()
        for target, values in zip(self._targets, self._kept, strict=True):
            for name, value in values.items():
                _write_exactly(target(), name, value)
        self._kept = now


def read_field(owner: Any, name: str) -> Any:
    """As it is kept, which may not be how it is shown."""
    if isinstance(owner, Record) and name in owner.fields:
        return owner.get_field(owner.fields[name])
    return getattr(owner, name)


def _write_exactly(owner: Any, name: str, value: Any) -> None:
    declared = next((each for each in all_fields(owner) if each.name == name), None)
    if isinstance(owner, Record) and declared and name in owner.properties:
        owner.set_field(declared, value)  # A rotation is not normalised again.
    else:
        setattr(owner, name, value)


class TreeEdit:
    """Keeps which components some entities have, their parents, and whether they exist.

    Entities that are spawned before `finish` count among them.
    """

    def __init__(self, world: World, entities: Iterable[int]) -> None:
        self._world, self._kept = world, Subtrees(world, entities)
        self._numbers = [world.registry.esper.next_number] * 2  # Kept, and the world's.
        self._present = set(self._kept.entities)

    def finish(self) -> None:
        self._numbers[1] = self._world.registry.esper.next_number
        self._present.update(range(*self._numbers))

    def abandon(self) -> None:
        self.finish()
        self._restore(self._present)

    def swap(self) -> None:
        now, returning = Subtrees(self._world, self._present), self._kept.entities
        self._restore(now.entities)
        self._kept, self._present = now, returning

    def check(self) -> None:
        """Raise if the world could no longer be saved, or this undone."""
        Subtrees(self._world, self._present)

    def _restore(self, instead_of: set[int]) -> None:
        esper = self._world.registry.esper
        is_latest = esper.next_number == self._numbers[1]  # Or a game has spawned more since.
        self._kept.restore(instead_of)
        if is_latest:
            esper.next_number = self._numbers[0]
            self._numbers.reverse()


class History:
    """One world's edits, in order. `version` counts edits, undos and redos."""

    def __init__(self, world: World) -> None:
        self._world, self.version = world, 0
        self.done: list[tuple[str, Edit]] = []
        self.undone: list[tuple[str, Edit]] = []
        self._gesture: object = None

    @property
    def latest(self) -> Edit | None:
        """The same object whenever the world is in the same state."""
        return self.done[-1][1] if self.done else None

    def end_gesture(self) -> None:
        """Have the next edit be one of its own."""
        self._gesture = None

    @contextmanager
    def changing_fields(
        self, label: str, targets: list[Target], names: Iterable[str], gesture: object = None
    ) -> Iterator[None]:
        """Inside, write these fields. Edits with one `gesture`, as in a drag, are undone as one."""
        edit = FieldEdit(targets, names)
        try:
            yield
        except BaseException:
            edit.swap()
            raise
        self._add(label, edit, gesture)

    @contextmanager
    def changing_tree(
        self, label: str, entities: Iterable[int], gesture: object = None
    ) -> Iterator[None]:
        """Inside, spawn, or despawn, reparent or replace components of these and those below."""
        edit = TreeEdit(self._world, entities)
        try:
            yield
            edit.finish()
            edit.check()
        except BaseException:
            edit.abandon()
            raise
        self._add(label, edit, gesture)

    def _add(self, label: str, edit: Edit, gesture: object) -> None:
        if gesture is None or gesture != self._gesture:
            self.done.append((label, edit))
        self.undone.clear()
        self._gesture = gesture
        self.version += 1

    def undo(self) -> None:
        self._move(self.done, self.undone)

    def redo(self) -> None:
        self._move(self.undone, self.done)

    def _move(self, source: list[tuple[str, Edit]], goal: list[tuple[str, Edit]]) -> None:
        if source:
            self._gesture = None
            self.version += 1
            entry = source.pop()  # One that a running game has made impossible is dropped.
            entry[1].swap()
            goal.append(entry)
