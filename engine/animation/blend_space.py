"""Choosing clips' weights from where one or two parameters lie among them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.schema import Record, checks, field


def one_or_more_names(value: Any, label: str) -> tuple[str, ...]:
    return tuple(
        checks.listed(checks.instance(str))([value] if isinstance(value, str) else value, label)
    )


def _points(value: Any, label: str) -> dict[str, tuple[float, ...]]:
    return {
        checks.instance(str)(name, f"each key of {label}"): tuple(
            checks.finite(number, label) for number in np.atleast_1d(point).tolist()
        )
        for name, point in checks.instance(Mapping)(value, label).items()
    }


class BlendSpace(Record, eq=True):
    """Clips placed along one parameter or more, such as speed, for a `StateMachine` to blend.

    `BlendSpace("speed", {"idle": 0, "walk": 1.5, "run": 4})`, or with two parameters,
    `BlendSpace(("x", "z"), {"idle": (0, 0), "forward": (0, 1), ...})`.
    """

    parameters: str | Sequence[str] = field(convert=one_or_more_names, readonly=True)
    clips: Mapping[str, float | Sequence[float]] = field(convert=_points, readonly=True)
    sync: bool = field(True, doc="Whether the clips keep in step, as a walk and a run must.")

    def __post_init__(self) -> None:
        points = set(self.clips.values())
        if {np.size(point) for point in points} != {len(self.parameters)}:
            raise ValueError(
                f"a BlendSpace needs clips with a number for each of {self.parameters}"
            )
        if len(points) < len(self.clips):
            raise ValueError("two clips of a BlendSpace are at the same point")

    def weights(self, *point: float) -> dict[str, float]:
        """Each clip's share at a point, as `Animator.blend` takes them.

        These are Johansen's gradient bands ("Automated Semi-Procedural Animation for Character
        Locomotion", 2009). Along one parameter they are plain linear interpolation.
        """
        checks.numbers(len(self.parameters))(point, "a point of this BlendSpace")
        points = np.array([*self.clips.values()], float)
        toward = points[None] - points[:, None]  # [i, j]: from clip i to clip j.
        lengths = (toward**2).sum(axis=2) + np.eye(len(points))
        progress = np.einsum("ik,ijk->ij", point - points, toward) / lengths
        shares = (1 - progress).min(axis=1).clip(0)
        return dict(zip(self.clips, (shares / shares.sum()).tolist(), strict=True))
