"""What clips set through components: visibility, and fields of materials, lights and cameras."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.model.material import Material
from engine.scene import Camera, Hidden, Light
from engine.scene.scene import Scene

# A range that is infinite, or None, fades as if it were this far. The second number says which.
_FAR = 1000.0
_UNBOUNDED = {1: math.inf, 2: None}


class PropertyKey(NamedTuple):
    """What one track sets, in terms that hold for every instance of a model."""

    property: str
    name: str  # Of the node or the material.
    holders: tuple[int, ...]  # One node; or for a material, places in `ClipTargets.surfaces`.
    by_material: bool = False  # Whether only materials called `name` are meant.


class AnimatedProperty:
    """Reads and writes one property on some entities. An `AnimationRig` makes and keeps it."""

    def __init__(
        self,
        scene: Scene,
        key: PropertyKey,
        entities: Sequence[int],
        copies: dict[Material, Material],
        stand_in: Material | None,
    ) -> None:
        """`copies` has the rig's own materials by their originals, and by themselves.

        `stand_in` is read while no entity shows the material, as when it is a variant's.
        """
        self._scene, self._key, self._entities = scene, key, entities
        self._copies, self._stand_in = copies, stand_in
        self._owner, *self._path = key.property.split(".")

    def _components(self, own: bool) -> Iterator[Any]:
        """With `own`, a shared material is first replaced by a copy that no other model has."""
        scene, key = self._scene, self._key
        for entity in filter(scene.exists, self._entities):
            if self._owner != "material":
                yield scene.try_get(entity, Light if self._owner == "light" else Camera)
                continue
            material = scene.try_get(entity, Material) or Material()
            if key.by_material and material.name != key.name:
                continue
            if own and self._copies.get(material) is not material:
                copy = self._copies.get(material) or material.replace()
                self._copies[material] = self._copies[copy] = material = copy
                scene.add(entity, copy)
            yield material

    def rest(self, width: int) -> Floats:
        """(width, 4): the present value, as the rest values of its slots."""
        rest = np.zeros((width, 4), np.float32)
        if self._owner == "visible":
            rest[0, 0] = not self._scene.has(self._entities[0], Hidden)
            return rest
        value: Any = next(self._components(own=False), self._stand_in)
        for name in self._path:
            value = getattr(value, name, None)
        if value in _UNBOUNDED.values():
            rest[:, :2] = _FAR, 1 + (value is None)
        else:
            rest[:, 0] = (*value.linear, value.a)[:width] if isinstance(value, Color) else value
        return rest

    def write(self, numbers: Floats, unbounded: float = 0) -> None:
        """Set the value from a number for each slot. `unbounded` is the flag that `rest` gave."""
        if self._owner == "visible":
            return self._show(self._entities[0], numbers[0] >= 0.5)
        value: Any = numbers.item(0) if len(numbers) == 1 else tuple(numbers.tolist())
        if unbounded:
            value = _UNBOUNDED.get(int(unbounded))
        elif len(numbers) > 2:
            value = Color.from_linear(*np.clip(value, 0, (1e30, 1e30, 1e30, 1)[: len(value)]))
        for component in dict.fromkeys(filter(None, self._components(own=True))):
            name, old, new = self._path[0], getattr(component, self._path[0]), value
            if len(self._path) == 2:  # Of a texture, whose settings are fixed.
                if old is None or getattr(old, self._path[1]) == value or unbounded:
                    continue
                new = old.replace(**{self._path[1]: value})
            elif isinstance(new, float) and not unbounded:  # A spline may overshoot the range.
                limits = component.fields[name]
                new = float(np.clip(new, limits.low, limits.high or math.inf))
            if new != old:
                with contextlib.suppress(ValueError):  # Such as a camera's fov of 0.
                    setattr(component, name, new)

    def _show(self, entity: int, visible: bool) -> None:
        if visible:
            self._scene.try_remove(entity, Hidden)
        elif self._scene.exists(entity) and not self._scene.has(entity, Hidden):
            self._scene.add(entity, Hidden())
