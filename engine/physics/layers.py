"""Layers' names as the solver's bits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from engine.physics.values import Layer

MAX_LAYERS = 31
QUERY_BIT = 1 << MAX_LAYERS  # Every collider accepts this one, whatever else it ignores.
EVERY_BIT = 2 * QUERY_BIT - 1


class LayerBits:
    """One world's layers, numbered as they are first named."""

    def __init__(self) -> None:
        self._bits: dict[Layer, int] = {}

    def known(self, names: Iterable[Layer]) -> int:
        return sum({self._bits.get(name, 0) for name in names})

    def of(self, component: Any) -> tuple[int, int]:
        """The bit that a collider or character is on, and those it meets."""
        own, wanted = component.layer, component.collides_with
        ignored = component.ignores or ()
        for name in (own, *(wanted or ()), *ignored):
            if name not in self._bits:
                if len(self._bits) == MAX_LAYERS:
                    raise ValueError(
                        f"a world has at most {MAX_LAYERS} layers; {name!r} is past it"
                    )
                self._bits[name] = 1 << len(self._bits)
        meets = EVERY_BIT if wanted is None else self.known(wanted)
        return self._bits[own], meets & ~self.known(ignored) | QUERY_BIT
