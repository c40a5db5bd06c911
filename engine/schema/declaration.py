"""One field of a component, resource or setting."""

from __future__ import annotations

import builtins
import copy
import dataclasses
import sys
import types
import typing
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.schema import checks
from engine.schema.vectors import LARGEST, Vector, live, xyz

Read = TypeVar("Read")
Written = TypeVar("Written")
Options = typing.ParamSpec("Options")

Entity: TypeAlias = Annotated[int, "an entity"]

CONTAINERS = (list, dict, set)
# As a default, one of these too is copied for each owner.
_CHANGEABLE = (*CONTAINERS, deque, np.ndarray, glm.vec2, glm.vec3, glm.vec4, glm.quat, glm.mat4x4)


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union; or else the hint alone."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


@dataclass(eq=False, repr=False)
class Field(Generic[Read, Written]):
    """What is known of one field. `fields(T)` gives them, and `field(...)` declares one.

    Its annotation says what it takes: a number, flag, `Literal`, `Entity`, class or list, or one
    of those or None. `low` and `high` bound a number, and `above` and `below` do so strictly.
    `convert(value, label)` checks in the annotation's place, and gives what is kept.
    `changed(owner)` runs after each write, which is undone if it raises. `formerly` has the names
    that older scenes use. An `internal` field is running state: copied and saved, but not shown.
    A `periodic` one is an angle in degrees that is tweened the short way.
    """

    default: Any = dataclasses.field(default_factory=lambda: MISSING)
    factory: Callable[[], Any] | None = None
    low: float | None = None
    high: float | None = None
    above: float | None = None
    below: float | None = None
    unit: str = ""
    doc: str = ""
    convert: checks.Check | None = None
    changed: Callable[[Any], object] | None = None
    saved: bool = True
    readonly: bool = False
    internal: bool = False
    periodic: bool = False
    formerly: Sequence[str] = ()

    def bind(self, owner: builtins.type, name: str, annotation: Any) -> Self:
        """Internal: make this the field `name` of a class."""
        self.owner, self.name, self.annotation = owner, name, annotation
        self.label, self.key = f"{owner.__name__}.{name}", name
        self._shown_as_kept = type(self).shown is Field.shown
        is_changeable = self._shown_as_kept and isinstance(self.default, _CHANGEABLE)
        if self.factory is None and (is_changeable or type(self.default) in CONTAINERS):
            self.factory = partial(copy.deepcopy, self.default)
        if self.factory in CONTAINERS:  # Any other factory might have side effects.
            self.default = self.factory()
        return self

    @cached_property
    def type(self) -> Any:
        """The annotation, evaluated; `Any` if it names something that cannot be found."""
        holder = types.SimpleNamespace(__annotations__={"field": self.annotation})
        names = getattr(sys.modules.get(self.owner.__module__), "__dict__", {})
        try:
            own = {self.owner.__name__: self.owner}
            return typing.get_type_hints(holder, names, own, include_extras=True)["field"]
        except (NameError, TypeError, AttributeError):
            return Any

    @cached_property
    def _alternatives(self) -> tuple[Any, ...]:
        return alternatives(self.type)

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is MISSING and self.factory is None

    def new_default(self) -> Any:
        """Internal: the default, made afresh if it has a factory."""
        return self.factory() if self.factory else self.default

    @cached_property
    def optional(self) -> bool:
        """Whether it can be None."""
        return self.default is None or type(None) in self._alternatives

    @property
    def choices(self) -> tuple[Any, ...]:
        """The values of its `Literal`, if it has one."""
        literals = (each for each in self._alternatives if typing.get_origin(each) is Literal)
        return tuple(choice for literal in literals for choice in typing.get_args(literal))

    def check(self, value: Any) -> Any:
        """What is kept for a value. Raises `TypeError` or `ValueError`, naming the field."""
        try:
            return None if value is None and self.optional else self._check(value, self.label)
        except (TypeError, ValueError) as error:
            if self.label in str(error):
                raise
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{self.label}: {error}") from None

    @cached_property
    def _check(self) -> checks.Check:
        kinds = [each for each in self._alternatives if each is not type(None)]
        return self.convert or checks.any_of(*map(self._check_for, kinds))

    def _check_for(self, kind: Any) -> checks.Check:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin is Literal:
            return checks.choice(*arguments)
        if origin is list:
            return checks.listed(self._check_for(arguments[0]))
        if origin in (dict, set, tuple):  # What they hold is not checked.
            return checks.as_tuple if origin is tuple else checks.instance(origin)
        if kind is float:
            return checks.number(self.low, self.high, self.above, self.below)
        if kind is int:
            return checks.whole(self.low, self.high)
        if kind is bool or kind == Entity:
            return checks.flag if kind is bool else checks.entity
        is_class = isinstance(kind, type) and kind is not Any and not issubclass(kind, Field)
        return checks.instance(kind) if is_class else checks.anything

    def shown(self, owner: object, value: Any) -> Any:
        """Internal: what a reader gets for a value that is kept."""
        return value

    def pack(self, value: Any) -> Any:
        """Internal: a value as the numbers of a column."""
        return self.choices.index(value) if self.choices else value

    def unpack(self, numbers: NDArray[Any]) -> Any:
        """Internal: the inverse of `pack`."""
        if numbers.ndim:
            return tuple(numbers.tolist())
        return self.choices[int(numbers)] if self.choices else numbers.item()

    def valid(self, column: NDArray[Any]) -> bool:
        """Internal: whether a column of packed values keeps to the limits."""
        low, high = (0, len(self.choices) - 1) if self.choices else (self.low, self.high)
        least, most = -LARGEST if low is None else low, LARGEST if high is None else high
        above = column >= least if self.above is None else column > self.above
        below = column <= most if self.below is None else column < self.below
        return bool(np.all(above & below))

    @typing.overload
    def __get__(self, owner: None, cls: Any = None) -> Self: ...
    @typing.overload
    def __get__(self, owner: object, cls: Any = None) -> Read: ...
    def __get__(self, owner: Any, cls: Any = None) -> Any:
        """A value that was written is most often found in the owner's `__dict__` before this."""
        if owner is None:
            return self
        if not self._shown_as_kept:
            return self.shown(owner, owner.get_field(self))
        return self.default if owner._uses_dict and not self.factory else owner.get_field(self)

    if TYPE_CHECKING:  # `Record.__setattr__` does it.

        def __set__(self, owner: object, value: Written) -> None: ...

    def __repr__(self) -> str:
        return f"<Field {self.label}>"


def _returning_any(declare: Callable[Options, object]) -> Callable[Options, Any]:
    return declare


field = _returning_any(Field)  # So that `speed: float = field(2.0, low=0)` is well typed.


class Vec3Field(Field[glm.vec3, Vector]):
    """A field of three numbers, read as a `glm.vec3` whose element writes go back to it."""

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        super().bind(owner, name, glm.vec3)
        self.key, self.convert = f"_{name}", self.convert or xyz
        return self

    def shown(self, owner: object, value: Any) -> Any:
        return None if value is None else live(owner, self.name, *value)
