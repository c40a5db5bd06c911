"""Ribbons that moving entities leave behind."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Floats
from engine.model.color import Color
from engine.model.fields import ColorField
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Component, field

_AGE, _JOINED = 3, 4  # Columns of `Trail.points`.
_MOST_POINTS = 256  # So that a long trail costs no more than a short one.


class Trail(Component):
    """A component: an unlit ribbon along the way that its entity came in the last `seconds`.

    It faces the camera. Toward its tail it goes from `width` to `end_width`, and from `color` to
    `end_color`, which by default is the same but clear. While not `emitting`, it leaves a gap.
    """

    requires = (Transform,)

    seconds: float = field(0.5, above=0, unit="s")
    width: float = field(0.2, low=0, unit="m")
    _: KW_ONLY
    end_width: float = field(0.0, low=0, unit="m")
    color: ColorField = ColorField(Color(1, 1, 1))
    end_color: ColorField = ColorField(None)
    additive: bool = field(False, doc="Adds its light to what is behind, as a glow does.")
    emitting: bool = True
    # (n, 5), oldest first: x, y, z in world space, the age, and whether the next point joins on.
    points: NDArray[np.float64] = field(
        factory=lambda: np.zeros((0, 5)),
        convert=lambda value, _: np.array(value, float).reshape(-1, 5),
        internal=True,
    )

    def clear(self) -> None:
        """Forget the way so far, as after a teleport."""
        self.points = np.zeros((0, 5))

    def forget_place(self) -> None:
        self.clear()


def extend_trails(scene: Scene, dt: float) -> None:
    for _, (trail, transform) in scene.query(Trail, Transform) if dt else ():
        points = trail.points
        points[:, _AGE] += dt
        expired = np.count_nonzero(points[:, _AGE] >= trail.seconds)
        # One point past the end stays, so that the tail shortens smoothly.
        points = points[expired if expired == len(points) else max(expired - 1, 0) :]
        if not trail.emitting:
            points[-1:, _JOINED] = 0
        else:
            ages = points[-2:, _AGE]
            if len(ages) == 2 and ages[0] - ages[1] < trail.seconds / _MOST_POINTS:
                points = points[:-1] if points[-2:, _JOINED].all() else points
            points = np.vstack([points, (*transform.world_position, 0, 1)])
        vars(trail)["points"] = points


def ribbon(trail: Trail, eye: Floats | None, forward: Floats) -> tuple[Floats, Floats, Floats]:
    """The two ends of each segment: (n, 2, 3) centres, vectors to one edge, and (n, 2, 4) colours.

    With no `eye`, the camera is orthographic.
    """
    points = trail.points
    steps = np.diff(points[:, :3], axis=0) * points[:-1, _JOINED, None]
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    firsts = np.flatnonzero(lengths[:, 0] > 1e-6)
    pairs = np.stack([firsts, firsts + 1], axis=1)
    centres, ages = points[pairs, :3], points[pairs, _AGE]
    past_the_end = np.maximum(ages[:, 0] - trail.seconds, 0) / np.maximum(
        ages[:, 0] - ages[:, 1], 1e-9
    )
    centres[:, 0] += steps[firsts] * past_the_end.clip(max=1)[:, None]
    # Neighbouring segments share their direction at the point between them, so no gap opens.
    directions = np.pad(steps / np.maximum(lengths, 1e-6), ((1, 1), (0, 0)))
    sides = np.cross(
        (directions[:-1] + directions[1:])[pairs], forward if eye is None else centres - eye
    )
    worn = np.minimum(ages / trail.seconds, 1)[..., None]
    half_widths = (trail.width + (trail.end_width - trail.width) * worn) / 2
    sides *= half_widths / np.maximum(np.linalg.norm(sides, axis=2, keepdims=True), 1e-12)
    start = np.array(trail.color)
    return centres, sides, start + (np.array(trail.end_color or (*start[:3], 0)) - start) * worn
