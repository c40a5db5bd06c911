"""Where an entity is."""

from __future__ import annotations

import copy
import math
import struct
from collections.abc import Mapping
from math import atan2, cos, sin
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.scene.matrices import Axes, Matrix, axes_flip, checked_matrix, pose_of
from engine.scene.orientation import HALF_RADIAN, UP, aim, euler_of, euler_to_xyzw, half_turn_about
from engine.scene.tree import NO_PARENT, Cells, Tree, loose_row
from engine.schema import Component, Field, checks, field
from engine.schema.vectors import (
    LiveVec3,
    Quat,
    Rotation,
    Vec3,
    Vector,
    live,
    set_source,
    xyz,
    xyzw,
)

length2, normalize = glm.length2, glm.normalize  # Quicker to look up.
_UNSCALED = 1.0
_AXES = glm.vec3(1, 0, 0), glm.vec3(0, 1, 0), glm.vec3(0, 0, 1)
_WRITE_3, _WRITE_4 = struct.Struct("3f").pack_into, struct.Struct("4f").pack_into


def _coordinate(axis: int) -> Any:
    def read(self: Transform) -> Any:
        return self._cells.axes[axis][self.row]

    def write(self: Transform, value: float) -> None:
        if value > -3e38 and value < 3e38:  # Spelt out: this is the hottest line of a game.
            cells, row = self._cells, self.row
            cells.axes[axis][row] = value
            cells.dirty[row] = 1
        else:
            raise ValueError(f"Transform.position must be finite, not {value!r}")

    return property(read, write, doc=f"`position.{'xyz'[axis]}`, and quicker to set.")


def _angle(index: int, doc: str) -> Any:
    def read(self: Transform) -> Any:
        return self._euler()[index]

    def write(self: Transform, degrees: float) -> None:
        angles = list(self._euler())
        angles[index] = degrees
        self._turn_to(*angles)

    return property(read, write, doc=doc)


class Transform(Component):
    """An owned component: position, rotation and scale relative to the parent.

    Values are copied in and out. Those named `world_...` are right whenever they are read.
    """

    if not TYPE_CHECKING:  # mypy takes the properties that functions make for missing slots.
        __slots__ = ("_cells", "_entity", "_tilt", "_typed", "_yaw", "row")
        __setattr__ = object.__setattr__  # Slots refuse a misspelling.

    properties: ClassVar[dict[str, Field[Any, Any]]] = {
        "position": field((0.0, 0.0, 0.0), unit="m", convert=xyz),
        "rotation": field((0.0, 0.0, 0.0, 1.0), convert=lambda v, label: _unit(v, label)),
        "scale": field((1.0, 1.0, 1.0), convert=lambda v, label: _scale(v)),
        "angles": field(None, internal=True, convert=xyz),
        **{
            name: field(0.0, unit="degrees", periodic=True, internal=True, saved=False)
            for name in ("euler", "yaw", "pitch", "roll")
        },
    }

    def __init__(
        self,
        position: Vector = (0.0, 0.0, 0.0),
        rotation: Rotation | None = None,
        scale: Vector | float = _UNSCALED,
        *,
        euler: Vector | None = None,
    ) -> None:
        if euler is not None and rotation is not None:
            raise TypeError("give a Transform either rotation or euler, not both")
        x, y, z = xyz(position, "Transform.position")
        cells, row = loose_row()
        _WRITE_3(cells.position, 12 * row, x, y, z)
        self._cells: Cells = cells
        self.row: int = row
        self._entity = 0
        self._typed: Any = None  # A rotation that was given as `_yaw` and `_tilt`.
        self._tilt: tuple[float, ...] = ()  # Pitch and roll, unless both are 0.
        if rotation is not None:
            self.rotation = rotation
        if scale is not _UNSCALED:
            self.scale = scale
        if euler is not None:
            self.euler = euler

    def _fill(self, values: Mapping[str, Any]) -> None:
        Transform.__init__(self)
        super()._fill(values)

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        if declared.name == "rotation":  # Normalising it again could change its last bit.
            _WRITE_4(self._cells.rotation, 16 * self.row, *value)
            self._cells.dirty[self.row] = self._cells.turned[self.row] = True
        else:
            super().set_field(declared, value)

    def get_field(self, declared: Field[Any, Any]) -> Any:
        value = super().get_field(declared)
        return tuple(value) if isinstance(value, Vec3 | Quat) else value

    @classmethod
    def at_row(cls, tree: Tree, row: int) -> Self:
        """Internal: a handle on a row that has its values already."""
        handle = cls.__new__(cls)
        handle._cells, handle.row, handle._entity = tree.cells, int(row), 0
        handle._typed, handle._tilt = None, ()
        return handle

    def move_to(self, cells: Cells, row: int, fresh: bool = False) -> None:
        """Internal: keep the values in another row. A `fresh` one has no rotation or scale."""
        old, at = self._cells, self.row
        cells.points[row] = old.points[at]
        if old.turned[at] or not fresh:
            cells.turns[row] = old.turns[at]
            cells.scale[3 * row : 3 * row + 3] = old.scale[3 * at : 3 * at + 3]
        cells.dirty[row] = cells.turned[row] = True
        self._cells, self.row = cells, row

    def move_out(self) -> None:
        """Internal: let go of the row, so that this can never touch its next owner."""
        self.move_to(*loose_row())

    @classmethod
    def looking_at(cls, target: Vector, position: Vector = (0, 0, 0), up: Vector = UP) -> Self:
        """A transform at `position` whose -Z points at `target`, as cameras and lights need."""
        transform = cls(position)
        transform.look_at(target, up)
        return transform

    @classmethod
    def from_matrix(cls, matrix: Matrix, axes: Axes = "opengl") -> Self:
        """From a 4x4 as numpy writes it, with the position in its last column. It cannot shear.

        With `axes="opencv"` it is the camera-to-world pose of a camera that has Y down and Z ahead.
        """
        transform = cls()
        transform.matrix = checked_matrix(matrix) @ axes_flip(axes)
        return transform

    def to_matrix(self, axes: Axes = "opengl") -> Floats:
        """`world_matrix` as a numpy array. `from_matrix` takes it back."""
        return np.asarray(np.array(self.world_matrix, float) @ axes_flip(axes))

    x: float = _coordinate(0)
    y: float = _coordinate(1)
    z: float = _coordinate(2)

    @property
    def position(self) -> glm.vec3:
        """In the parent's space. `t.position.x += 1` writes through."""
        vector = LiveVec3(self._cells.points[self.row])
        set_source(vector, (self, "position"))
        return vector

    @position.setter
    def position(self, value: Vector) -> None:
        cells, row = self._cells, self.row
        if type(value) is LiveVec3 and length2(value) < 3e38:  # As `position +=` gives it.
            cells.points[row] = value
        else:
            x, y, z = xyz(value, "Transform.position")
            _WRITE_3(cells.position, 12 * row, x, y, z)
        cells.dirty[row] = 1

    @property
    def rotation(self) -> glm.quat:
        """Relative to the parent. Assign it whole; it lists, and takes, (x, y, z, w)."""
        x, y, z, w = self._cells.turns[self.row]
        return Quat(w, x, y, z)

    @rotation.setter
    def rotation(self, value: Rotation) -> None:
        cells, at = self._cells, 4 * self.row
        values = cells.rotation
        values[at], values[at + 1], values[at + 2], values[at + 3] = xyzw(
            value, "Transform.rotation"
        )
        cells.dirty[self.row] = cells.turned[self.row] = True

    @property
    def scale(self) -> glm.vec3:
        """Along the entity's own axes. It can also be set from one number."""
        return live(self, "scale", *self._cells.scale[3 * self.row : 3 * self.row + 3])

    @scale.setter
    def scale(self, value: Vector | float) -> None:
        cells, at = self._cells, 3 * self.row
        cells.scale[at], cells.scale[at + 1], cells.scale[at + 2] = _scale(value)
        cells.dirty[self.row] = cells.turned[self.row] = True

    @property
    def euler(self) -> glm.vec3:
        """(yaw, pitch, roll) in degrees: about Y, then the turned X, then the turned Z."""
        return live(self, "euler", *self._euler())

    @euler.setter
    def euler(self, value: Vector) -> None:
        self._turn_to(*xyz(value, "euler"))

    def _quat(self) -> glm.quat:
        x, y, z, w = self._cells.turns[self.row]
        return glm.quat(w, x, y, z)

    def _euler(self) -> tuple[float, float, float]:
        """The angles as they were set, for as long as nothing else turns it."""
        if self._typed == self._cells.turns[self.row]:
            pitch, roll = self._tilt or (0.0, 0.0)
            return self._yaw, pitch, roll
        return euler_of(self._quat())

    def _turn_to(self, yaw: float, pitch: float, roll: float) -> None:
        if not -3e38 < yaw + pitch + roll < 3e38:
            raise ValueError(f"a Transform's angles must be finite, not {(yaw, pitch, roll)}")
        cells, row = self._cells, self.row
        _WRITE_4(cells.rotation, 16 * row, *euler_to_xyzw(yaw, pitch, roll))
        cells.dirty[row] = cells.turned[row] = 1
        self.angles = yaw, pitch, roll

    @property
    def angles(self) -> tuple[float, float, float] | None:
        """Internal: `euler` as it was set, where the rotation alone would not give it back."""
        if self._typed is None:
            return None
        angles = self._euler()
        return None if math.dist(angles, euler_of(self._quat())) <= 0.01 else angles

    @angles.setter
    def angles(self, angles: tuple[float, float, float] | None) -> None:
        self._typed = angles and self._cells.turns[self.row]
        if angles:
            self._yaw, self._tilt = angles[0], angles[1:] if angles[1] or angles[2] else ()

    @property
    def yaw(self) -> float:
        """Degrees to the left, about Y."""
        return self._yaw if self._typed == self._cells.turns[self.row] else self._euler()[0]

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        cells, row = self._cells, self.row
        turn = cells.turns[row]  # Spelt out for what stands upright, as most that games turn do.
        if turn.x or turn.z or self._tilt or not (degrees > -3e38 and degrees < 3e38):
            return self._turn_to(degrees, *self._euler()[1:])
        turn.y, turn.w = sin(half := degrees * HALF_RADIAN), cos(half)
        cells.turns[row] = self._typed = turn
        cells.dirty[row] = cells.turned[row] = 1
        self._yaw = degrees

    pitch: float = _angle(1, "Degrees up.")
    roll: float = _angle(2, "Degrees about Z.")

    def rotate(self, axis: Vector, degrees: float, local: bool = False) -> None:
        """Turn about an axis of the parent's space or, if `local`, of the entity's own."""
        half_turn = half_turn_about(axis if type(axis) is tuple else xyz(axis, "an axis"), local)
        if not (degrees > -3e38 and degrees < 3e38):
            raise ValueError(f"a turn's degrees must be finite, not {degrees}")
        cells, row, half = self._cells, self.row, degrees * HALF_RADIAN
        now = cells.turns[row]
        cells.turns[row] = normalize(now * cos(half) + half_turn * now * sin(half))
        cells.dirty[row] = cells.turned[row] = 1

    def look_at(self, target: Vector, up: Vector = UP) -> None:
        """Point -Z, the way that cameras and lights look, at a point in world space."""
        self._aim(glm.vec3(xyz(target, "a target")) - self.world_position, up)

    def face(self, target: Vector, upright: bool = True) -> None:
        """Point +Z, the front of a model, at a point in world space; if `upright`, by yaw alone."""
        cells, row = self._cells, self.row
        try:  # Spelt out for an upright root, and a target that is finite and to one side.
            x, y, z = target
            half = 0.5 * atan2(x := x - cells.xs[row], z := z - cells.zs[row])
            if upright and (x or z) and (x + y + z) * 0.0 == 0.0 and cells.parent[row] < 0:
                _WRITE_4(cells.rotation, 16 * row, 0.0, sin(half), 0.0, cos(half))
                cells.dirty[row] = cells.turned[row] = 1
                return
        except (TypeError, ValueError):
            pass
        away = self.world_position - glm.vec3(xyz(target, "a target"))
        self._aim(away * glm.vec3(1, not upright, 1), UP)

    def turn_toward(self, target: Vector, degrees: float, *, upright: bool = True) -> bool:
        """As `face`, but by no more than `degrees`, such as `speed * dt`. True once it faces it."""
        checks.not_negative(degrees, "a turn's degrees")
        start = self._quat()
        self.face(target, upright=upright)
        whole = 2 * math.degrees(math.acos(min(abs(glm.dot(start, self._quat())), 1)))
        if whole > degrees:
            self.rotation = glm.slerp(start, self._quat(), degrees / whole)
        return whole <= degrees

    def _aim(self, direction: glm.vec3, up: Vector) -> None:
        if any(direction):
            above = _AXES[1] if up is UP else glm.vec3(xyz(up, "up"))
            if self._cells.parent[self.row] != NO_PARENT:
                to_parent = glm.mat3(self._from_world())
                direction, above = to_parent * direction, to_parent * above
            self.rotation = aim(direction, above)

    @property
    def forward(self) -> glm.vec3:
        """The world direction of -Z, where a camera or light looks. A model faces the other way."""
        return Vec3(-self._world_axis(2))

    @property
    def right(self) -> glm.vec3:
        """The world direction of +X."""
        return self._world_axis(0)

    @property
    def up(self) -> glm.vec3:
        """The world direction of +Y."""
        return self._world_axis(1)

    def _world_axis(self, index: int) -> glm.vec3:
        cells, row = self._cells, self.row
        if cells.parent[row] == NO_PARENT and cells.scale[3 * row + index] > 0:
            return Vec3(self._quat() * _AXES[index])
        axis = glm.vec3(self.world_matrix[index])
        if not glm.length2(axis):
            axis = glm.vec3(glm.mat3_cast(self.world_rotation)[index])
        return Vec3(glm.normalize(axis))

    @property
    def world_matrix(self) -> glm.mat4x4:
        """From the entity's space to the world's."""
        return world_matrix(self._cells, self.row)

    @world_matrix.setter
    def world_matrix(self, matrix: Matrix) -> None:
        self.matrix = np.array(self._from_world(), float) @ checked_matrix(matrix)

    @property
    def matrix(self) -> glm.mat4x4:
        """From the entity's space to its parent's."""
        return self._cells.local_matrix(self.row)

    @matrix.setter
    def matrix(self, matrix: Matrix) -> None:
        self.position, self.rotation, self.scale = pose_of(checked_matrix(matrix))

    @property
    def world_position(self) -> glm.vec3:
        """In world space."""
        if self._cells.parent[self.row] == NO_PARENT:
            x, y, z = self._cells.points[self.row]
        else:
            x, y, z, _ = self.world_matrix[3]
        return live(self, "world_position", x, y, z)

    @world_position.setter
    def world_position(self, value: Vector) -> None:
        self.position = glm.vec3(
            self._from_world() * glm.vec4(*xyz(value, "Transform.position"), 1)
        )

    @property
    def world_rotation(self) -> glm.quat:
        """The product of the rotations down to here; scales play no part."""
        total = self._parent_rotation() * self._quat()
        return Quat(total.w, total.x, total.y, total.z)

    @world_rotation.setter
    def world_rotation(self, value: Rotation) -> None:
        x, y, z, w = xyzw(value)
        self.rotation = glm.conjugate(self._parent_rotation()) * glm.quat(w, x, y, z)

    def _parent_rotation(self) -> glm.quat:
        cells, total = self._cells, glm.quat()
        row = cells.parent[self.row]
        while row != NO_PARENT:
            x, y, z, w = cells.rotation[4 * row : 4 * row + 4]
            total, row = glm.quat(w, x, y, z) * total, cells.parent[row]
        return total

    def _from_world(self) -> glm.mat4x4:
        matrix = world_matrix(self._cells, self._cells.parent[self.row])
        if not glm.determinant(matrix):
            raise ValueError(f"entity {self.entity} is under a parent whose scale is zero")
        return glm.inverse(matrix)

    def copy(self) -> Self:
        """The same local values, belonging to no entity."""
        return copy.copy(self)

    def __repr__(self) -> str:
        position, rotation, scale = (
            tuple(round(number, 5) for number in values)
            for values in (self.position, self.rotation, self.scale)
        )
        return f"Transform({position=}, {rotation=}, {scale=})"


def _unit(value: Any, label: str) -> tuple[float, ...]:
    """As `xyzw`, but four numbers that are a unit quaternion already keep every bit."""
    unit = xyzw(value, label)
    return tuple(value) if type(value) in (tuple, list) and math.dist(value, unit) < 1e-5 else unit


def _scale(value: Vector | float) -> tuple[float, float, float]:
    if isinstance(value, (float, int, np.number)):
        value = (value, value, value)
    return xyz(value, "Transform.scale")


def world_matrix(cells: Cells, row: int) -> glm.mat4x4:
    """By walking up, which stays cheap between writes. A long way is left to the bulk update."""
    total, start = glm.mat4(), row
    for _ in range(32):
        if row == NO_PARENT:
            return total
        total, row = cells.local_matrix(row) * total, cells.parent[row]
    assert cells.tree
    cells.tree.propagate()
    return glm.mat4(*cells.tree.matrix[start].T.ravel().tolist())
