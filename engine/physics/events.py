"""What touched what."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from pyglm import glm

Pair: TypeAlias = tuple[int, int, bool]  # Two entities, and whether the first is a trigger.


@dataclass(frozen=True, slots=True)
class _Collision:
    a: int
    b: int

    def __contains__(self, entity: int) -> bool:
        return entity in (self.a, self.b)

    def other(self, entity: int) -> int | None:
        """What `entity` met, or None if this event is not about it."""
        return self.b if entity == self.a else self.a if entity == self.b else None


class CollisionStarted(_Collision):
    """An event: the colliders or characters of entities `a` and `b` began to touch."""

    __slots__ = ()


class CollisionEnded(_Collision):
    """An event: `a` and `b` parted, or one of them lost its collider or was despawned."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class TriggerEntered:
    """An event: `entity`'s collider or character began to overlap the entity `trigger`."""

    trigger: int
    entity: int


@dataclass(frozen=True, slots=True)
class TriggerExited:
    """An event: `entity` left `trigger`, or one of them lost its collider or was despawned."""

    trigger: int
    entity: int


@dataclass(frozen=True, slots=True)
class JointBroke:
    """An event: the Joint of entity `joint`, between `a` and `b`, was loaded past its strength."""

    joint: int
    a: int | None
    b: int | None


def solid_pair(a: int, b: int) -> Pair:
    return (a, b, False) if a < b else (b, a, False)


class Touches:
    """Counts the reasons that each pair touches, and tells only of what a whole step changed."""

    def __init__(self) -> None:
        self.announced: set[Pair] = set()
        self._counts: dict[Pair, int] = {}
        self._changed: set[Pair] = set()

    def count(self, pair: Pair, change: int) -> None:
        total = self._counts.pop(pair, 0) + change
        if total > 0:
            self._counts[pair] = total
        self._changed.add(pair)

    def assume(self, pairs: Iterable[Pair]) -> None:
        """Take these as told already, as they were before a scene was saved."""
        self.announced.update(pairs)
        self._changed |= self.announced

    def changes(self) -> list[object]:
        """The events since the last call."""
        changed, self._changed = sorted(self._changed), set()
        ended = [p for p in changed if p in self.announced and p not in self._counts]
        begun = [p for p in changed if p in self._counts and p not in self.announced]
        self.announced.difference_update(ended)
        self.announced.update(begun)
        events: list[object]
        events = [(TriggerExited if trigger else CollisionEnded)(a, b) for a, b, trigger in ended]
        events += [(TriggerEntered if t else CollisionStarted)(a, b) for a, b, t in begun]
        return events


@dataclass(frozen=True)
class Contact:
    """Where `entity` pressed in the last fixed step, along `normal`, with `impulse` in N s."""

    entity: int
    point: glm.vec3
    normal: glm.vec3
    impulse: float
