"""Hinges and the other ways to hold two bodies together."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack

from engine.physics.values import MOST, Simulated, Triple, retune, vector
from engine.scene.transform import Transform
from engine.schema import Entity, Field, checks, field
from engine.schema.vectors import Vector

Range: TypeAlias = tuple[float, float]
Frame: TypeAlias = tuple[float, ...]  # A position, then a rotation whose X is the joint's axis.
_Point: TypeAlias = Field[Triple | None, Vector | None]

_SPARE = {  # The settings that only some kinds have.
    "limits": ("hinge", "ball", "slider"),
    "twist": ("ball",),
    "motor": ("hinge", "ball", "slider"),
    "target": ("hinge", "slider"),
    "end": ("rope", "spring"),
    "length": ("rope", "spring"),
}


def _range(value: Any, what: str) -> Range:
    low, high = checks.numbers(2, checks.number(-MOST, MOST))(value, what)
    if low > high:
        raise ValueError(f"{what} is (lowest, highest), not {value!r}")
    return low, high


def _axis(value: Any, what: str) -> Triple:
    if not any(axis := vector(value, what)):
        raise ValueError(f"{what} cannot be zero")
    return axis


def _changed(joint: Joint) -> None:
    joint.__post_init__()
    retune(joint)


def _setting(default: Any, low: float | None = 0, high: float = MOST, **options: Any) -> Any:
    return field(default, low=low, high=high, changed=_changed, **options)


class _Placed(TypedDict, total=False):
    anchor: Vector | None
    collide: bool
    break_force: float
    break_torque: float


class _Driven(_Placed, total=False):
    axis: Vector
    limits: Range | None
    motor: float | None
    target: float | None
    motor_force: float


class _Stretched(_Placed, total=False):
    end: Vector | None
    length: float | None


class Joint(Simulated):
    """A component, on an entity of its own, that holds `b` to `a`. Either is None for the world.

    `anchor`, `end` and `axis` are in world space as it is spawned. From then on they go with the
    bodies, and the world's end goes with the joint's own entity. Angles and travel are those of
    `b`, or of the only body, from where it began; they are in degrees and metres.
    """

    requires = (Transform,)

    kind: Literal["hinge", "ball", "slider", "fixed", "rope", "spring"] = field(readonly=True)
    a: Entity | None = field(readonly=True)
    b: Entity | None = field(None, readonly=True)
    _: KW_ONLY
    anchor: _Point = field(None, convert=vector, readonly=True, doc="The pivot, or the first end.")
    end: _Point = field(None, convert=vector, readonly=True, doc="A rope's or spring's on `b`.")
    axis: Field[Triple, Vector] = field((0.0, 1.0, 0.0), convert=_axis, readonly=True)
    limits: Range | None = _setting(None, convert=_range, doc="A ball's are a cone round its axis.")
    twist: Range | None = _setting(None, convert=_range, doc="A ball's limits about its axis.")
    motor: float | None = _setting(None, -MOST, doc="The speed to drive at; 0 is a brake.")
    target: float | None = _setting(None, -MOST, doc="The angle or travel to go to, and hold.")
    motor_force: float = _setting(math.inf, high=math.inf, doc="The motor's most N or N m.")
    length: float | None = _setting(None, unit="m", doc="By default, as it is spawned.")
    stiffness: float = _setting(100.0, unit="N/m", doc="A spring's.")
    damping: float = _setting(1.0, unit="N s/m", doc="A spring's.")
    collide: bool = field(False, changed=_changed, doc="Whether `a` and `b` still collide.")
    break_force: float = _setting(math.inf, high=math.inf, unit="N")
    break_torque: float = _setting(math.inf, high=math.inf, unit="N m")
    broken: bool = field(False, changed=_changed, doc="It holds nothing while this is true.")
    frame_a: Frame | None = field(None, convert=checks.numbers(7), internal=True)
    frame_b: Frame | None = field(None, convert=checks.numbers(7), internal=True)

    def __post_init__(self) -> None:
        if self.a == self.b:
            raise ValueError("a joint holds two different entities, or one and None for the world")
        for name, kinds in _SPARE.items():
            if getattr(self, name) is not None and self.kind not in kinds:
                raise TypeError(f"a {self.kind} joint has no {name}")

    @classmethod
    def hinge(cls, a: int | None, b: int | None = None, **settings: Unpack[_Driven]) -> Self:
        """Turns about `axis`: a door or a wheel."""
        return cls("hinge", a, b, **settings)

    @classmethod
    def ball(
        cls,
        a: int | None,
        b: int | None = None,
        *,
        twist: Range | None = None,
        **settings: Unpack[_Driven],
    ) -> Self:
        """Turns every way about `anchor`: a shoulder, or a link of a chain."""
        return cls("ball", a, b, twist=twist, **settings)

    @classmethod
    def slider(cls, a: int | None, b: int | None = None, **settings: Unpack[_Driven]) -> Self:
        """Slides along `axis`: a drawer or a piston."""
        return cls("slider", a, b, **settings)

    @classmethod
    def fixed(cls, a: int | None, b: int | None = None, **settings: Unpack[_Placed]) -> Self:
        """Allows no motion: a weld that can break."""
        return cls("fixed", a, b, **settings)

    @classmethod
    def rope(cls, a: int | None, b: int | None = None, **settings: Unpack[_Stretched]) -> Self:
        """Keeps `anchor` and `end` within `length`. The bodies collide unless told not to."""
        settings.setdefault("collide", True)
        return cls("rope", a, b, **settings)

    @classmethod
    def spring(
        cls,
        a: int | None,
        b: int | None = None,
        *,
        stiffness: float = 100.0,
        damping: float = 1.0,
        **settings: Unpack[_Stretched],
    ) -> Self:
        """Pulls and pushes `anchor` and `end` toward `length` apart."""
        settings.setdefault("collide", True)
        return cls("spring", a, b, stiffness=stiffness, damping=damping, **settings)

    @property
    def position(self) -> float:
        """A hinge's or ball's angle about its axis, a slider's travel, or the ends' distance."""
        if not self._space:
            return 0.0
        self._space.forces.note_true_read(self.a, self.b)
        return float(self._space.joints.position(self))

    @property
    def force(self) -> float:
        """The newtons that it carried in the last fixed step."""
        return self._space.joints.load(self)[0] if self._space else 0.0

    @property
    def torque(self) -> float:
        """The newton metres that it carried in the last fixed step."""
        return self._space.joints.load(self)[1] if self._space else 0.0

    def to_state(self) -> dict[str, Any]:
        """Internal: its fields, with the world's end as it now lies from the joint's entity."""
        if self._space:
            self._space.joints.update_world_frame(self)
        return super().to_state()
