"""Keyframed motion."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import IDENTITY
from engine.model.texture import require_choice
from engine.model.vectors import QUATS, xyzw

Property: TypeAlias = Literal["position", "rotation", "scale", "weights"]
Interpolation: TypeAlias = Literal["linear", "step", "cubic"]


class Track:
    """Keys for one property of the node or bone named `target`.

    `times` are ascending seconds. `values` has a row per key: three numbers, a rotation (a
    `glm.quat` or x, y, z, w), or one weight per morph target. For "cubic" it is (keys, 3, width):
    in-tangent, value and out-tangent, as in glTF. `node` is the target's index in the model that
    the clip came with, which tells apart nodes of one name.
    """

    def __init__(
        self,
        target: str,
        property: Property,
        times: ArrayLike,
        values: Any,
        interpolation: Interpolation = "linear",
        node: int | None = None,
    ) -> None:
        require_choice("property", property, get_args(Property))
        require_choice("interpolation", interpolation, get_args(Interpolation))
        self.target, self.property, self.interpolation = target, property, interpolation
        self.node = node
        if not isinstance(values, np.ndarray):
            values = [xyzw(value) if isinstance(value, QUATS) else value for value in values]
        self.times: Floats = np.array(times, np.float32).reshape(-1)
        self.values: Floats = np.array(values, np.float32)
        if property == "weights" and self.values.ndim == 1:
            self.values = self.values[:, None]
        self._check()
        if property == "rotation" and interpolation != "cubic":
            self.values = normalized(self.values.astype(np.float64), IDENTITY).astype(np.float32)
        self.times.flags.writeable = self.values.flags.writeable = False

    def _check(self) -> None:
        what = f"the {self.property} track of {self.target!r}"
        if not len(self.times):
            raise ValueError(f"{what} has no keys")
        width = {"rotation": (4,), "weights": self.values.shape[-1:]}.get(self.property, (3,))
        shape = (len(self.times), *[3] * (self.interpolation == "cubic"), *width)
        if self.values.shape != shape:
            raise ValueError(f"{what} needs values of shape {shape}, not {self.values.shape}")
        if not (np.isfinite(self.times).all() and np.isfinite(self.values).all()):
            raise ValueError(f"{what} has a key that is not finite")
        if self.times[0] < 0 or (self.times[1:] < self.times[:-1]).any():
            raise ValueError(f"{what} needs times that ascend from 0 or later")


class Clip:
    """Tracks that play together. `marks` names times at which an `Animator` emits an event."""

    def __init__(
        self,
        name: str,
        tracks: Iterable[Track],
        duration: float | None = None,
        marks: dict[str, float] | None = None,
    ) -> None:
        self.name, self.tracks, self.marks = name, tuple(tracks), dict(marks or {})
        last_key = max((float(track.times[-1]) for track in self.tracks), default=0.0)
        self.duration = last_key if duration is None else float(duration)
        if not 0 <= self.duration < np.inf:
            raise ValueError(f"a clip's duration must be finite and not negative: {duration}")

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {self.duration:.3g} s, {len(self.tracks)} tracks>"
