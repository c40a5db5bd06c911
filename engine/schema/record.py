"""Classes that are made of fields."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import operator
import sys
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from engine.errors import nearest
from engine.schema.declaration import CONTAINERS, Field

T = TypeVar("T")

_OPTIONS = {each.name for each in dataclasses.fields(Field)}
_of_others: weakref.WeakKeyDictionary[type, Any] = weakref.WeakKeyDictionary()


class Strict:
    """A base that refuses a misspelt attribute. The class's own methods can add any."""

    __slots__ = ()

    shared: ClassVar[bool] = False  # Whether clones of an entity have the same object.

    if not TYPE_CHECKING:  # Or type checkers would allow every name.

        def __setattr__(self, name, value):
            require_attribute(self, name)
            object.__setattr__(self, name, value)


def require_attribute(owner: object, name: str) -> None:
    """For a `__setattr__`: raise for a new public name, unless the owner's own method sets it."""
    if name[0] == "_" or hasattr(type(owner), name) or name in getattr(owner, "__dict__", ()):
        return
    if sys._getframe(2).f_locals.get("self") is not owner:
        known = (each for each in dir(owner) if each[0] != "_")
        raise AttributeError(f"{type(owner).__name__} has no field {name!r}{nearest(name, known)}")


def private(*, default: Any = None, init: Literal[False] = False) -> Any:
    """The value for a `Record`'s annotated `_attribute`, so that type checkers see no keyword."""
    return default


@dataclass_transform(eq_default=False, field_specifiers=(private,))
class Record(Strict):
    """A base for a class that is declared as a dataclass is, and checks whatever is written.

    It gets its constructor, `repr`, copying and saving from its fields. `__post_init__` runs once
    they are set, in a copy or a loaded scene too. `properties` declares fields that the class
    keeps by itself, behind properties.
    `class A(Record, eq=True)` compares by value, and `kw_only=True` is as for a dataclass.
    """

    __slots__ = ()

    fields: ClassVar[dict[str, Field[Any, Any]]] = {}
    properties: ClassVar[dict[str, Field[Any, Any]]] = {}
    _positional: ClassVar[tuple[str, ...]] = ()
    _required: ClassVar[tuple[str, ...]] = ()
    _uses_dict: ClassVar[bool] = True  # Whether values are kept in `__dict__`.

    def __init_subclass__(cls, *, kw_only: bool = False, eq: bool = False) -> None:
        again = cls.fields
        inherited = [vars(base).get("fields", {}) for base in reversed(cls.__mro__[1:])]
        cls.fields = {name: copy.copy(f) for each in inherited for name, f in each.items()}
        for name, each in cls.fields.items():
            each.label = f"{cls.__name__}.{name}"
        own, annotations = dict(vars(cls)), inspect.get_annotations(cls)
        if "__dataclass_fields__" in own:  # `@dataclass(slots=True)` makes its class again.
            own |= {name: each for name, each in again.items() if name in annotations}
        for name in annotations | own:
            annotation, value = annotations.get(name), own.get(name, dataclasses.MISSING)
            if annotation is dataclasses.KW_ONLY or str(annotation).endswith("KW_ONLY"):
                kw_only = True
            if name[0] == "_" or "ClassVar" in str(annotation) or isinstance(value, property):
                continue
            if name in cls.fields and not isinstance(value, Field):  # Only the default is new.
                old = cls.fields[name]
                value = dataclasses.replace(old, default=value, factory=None)
                annotation = annotation or old.type
            elif annotation is None and not isinstance(value, Field):
                continue
            declared = _as_field(value).bind(cls, name, annotation)
            if not (kw_only or declared.internal or name in cls.fields):
                cls._positional += (name,)
            cls.fields[name] = declared
            setattr(cls, name, declared)
        for name, declared in own.get("properties", {}).items():
            getter = own[name].fget
            declared.doc = declared.doc or inspect.getdoc(own[name]) or ""
            cls.fields[name] = declared.bind(cls, name, getter.__annotations__.get("return"))
        cls._required = tuple(name for name, each in cls.fields.items() if each.required)
        cls._uses_dict = cls.get_field is Record.get_field
        for name in ("__init__", "__repr__"):  # So that a `@dataclass` on top keeps ours.
            setattr(cls, name, getattr(cls, name))
        if eq:
            cls.__eq__, cls.__hash__ = _equal, None  # type: ignore[method-assign, assignment]

    if not TYPE_CHECKING:

        def __init__(self, *values, **named):
            kind = type(self).__name__
            if len(values) > len(self._positional):
                raise TypeError(f"{kind} takes only {len(self._positional)} fields by position")
            for name, value in zip(self._positional, values, strict=False):
                if name in named:
                    raise TypeError(f"{kind} was given {name!r} twice")
                named[name] = value
            self._fill(named)

        def __setattr__(self, name, value):
            declared = self.fields.get(name)
            if declared is None or name in self.properties:
                require_attribute(self, name)
                object.__setattr__(self, name, value)
            else:
                self._write(declared, value)

    def _write(self, declared: Field[Any, Any], value: Any) -> None:
        if declared.readonly:
            raise AttributeError(f"{declared.label} is read-only")
        if declared.changed is None:
            return self.set_field(declared, declared.check(value))
        before = self.get_field(declared)
        self.set_field(declared, declared.check(value))
        try:
            declared.changed(self)
        except BaseException:
            self.set_field(declared, before)
            raise

    def _fill(self, values: Mapping[str, Any]) -> None:
        for name in self._required:
            if name not in values:
                raise TypeError(f"{type(self).__name__} needs its {name}")
        for name, value in values.items():
            if name not in self.fields:
                known = nearest(name, (each.name for each in fields(self)))
                raise TypeError(f"{type(self).__name__} has no field {name!r}{known}")
            self.set_field(self.fields[name], self.fields[name].check(value))
        self.__post_init__()

    def __post_init__(self) -> None:
        """For checks on several fields together, and for making private attributes."""

    def get_field(self, declared: Field[Any, Any]) -> Any:
        """A field's value as it is kept. With `set_field`, it decides where that is."""
        if declared.name in self.properties:
            return getattr(self, declared.name)
        if declared.factory and declared.key not in self.__dict__:
            self.__dict__[declared.key] = declared.factory()
        return self.__dict__.get(declared.key, declared.default)

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        """Keep a value that has been checked, with no call to `changed`."""
        if declared.name in self.properties:
            setattr(self, declared.name, value)
        else:
            self.__dict__[declared.key] = value

    def to_state(self) -> dict[str, Any]:
        """Each saved field's value, by name."""
        return {name: self.get_field(each) for name, each in self.fields.items() if each.saved}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """A new one from what `to_state` gave, checked. A subclass's `__init__` does not run."""
        made = cls.__new__(cls)
        made._fill(state)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the saved fields and a subclass's own attributes, but no entity."""
        state = {k: v.copy() if type(v) in CONTAINERS else v for k, v in self.to_state().items()}
        attributes = getattr(self, "__dict__", {}).items()
        others = {k: v for k, v in attributes if k[0] != "_" and k not in self.fields}
        return type(self).from_state, (state,), others or None

    def __repr__(self) -> str:
        values = ((each, self.get_field(each)) for each in fields(self))
        unusual = (
            f"{each.name}={value!r}"
            for each, value in values
            if repr(value) != repr(each.new_default())
        )
        return f"{type(self).__name__}({', '.join(unusual)})"


class Component(Record):
    """A `Record` that belongs to one entity at a time.

    `requires` names the component types that its entity is given if it lacks them.
    """

    __slots__ = ()

    requires: ClassVar[tuple[type[Any], ...]] = ()
    _entity = 0

    @property
    def entity(self) -> int:
        """The entity that has it; 0 if none does, and -1 if it is part of another component."""
        return self._entity

    def forget_place(self) -> None:
        """Drop state that holds only where it was saved. A prefab calls this on each copy."""


get_entity = operator.attrgetter("_entity")  # A user's field can hide `entity`.


def set_entity(component: Component, entity: int) -> None:
    object.__setattr__(component, "_entity", entity)


def _equal(a: Any, b: Any) -> bool:
    return type(a) is type(b) and a.to_state() == b.to_state()


def _as_field(value: Any) -> Field[Any, Any]:
    """From whatever follows the `=` of a declaration."""
    if isinstance(value, dataclasses.Field):
        options = {key: option for key, option in value.metadata.items() if key in _OPTIONS}
        if isinstance(value.default, Field):
            return value.default
        if value.default_factory is not dataclasses.MISSING:
            options["factory"] = value.default_factory
        return Field(value.default, **options)
    return value if isinstance(value, Field) else Field(value)


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _bound(cls: type, name: str, declared: Field[Any, Any]) -> Field[Any, Any]:
    """To the class that annotates it, in whose module the annotation's names are."""
    owner = next((base for base in cls.__mro__ if name in inspect.get_annotations(base)), cls)
    return declared.bind(owner, name, inspect.get_annotations(owner).get(name, Any))


def all_fields(cls: Any) -> tuple[Field[Any, Any], ...]:
    """As `fields`, with the internal ones. A named tuple has only those."""
    cls = cls if isinstance(cls, type) else type(cls)
    if issubclass(cls, Record):
        return tuple(cls.fields.values())
    if cls not in _of_others:
        declared: list[tuple[str, Field[Any, Any]]] = []
        if dataclasses.is_dataclass(cls):
            declared = [(each.name, _as_field(each)) for each in dataclasses.fields(cls)]
        elif is_named_tuple(cls):
            defaults = dict.fromkeys(cls._fields, dataclasses.MISSING) | cls._field_defaults
            declared = [(name, Field(each, internal=True)) for name, each in defaults.items()]
        _of_others[cls] = tuple(_bound(cls, *each) for each in declared)
    return _of_others[cls]  # type: ignore[no-any-return]


def fields(cls: Any) -> tuple[Field[Any, Any], ...]:
    """The fields of an engine component, a `Record` or a dataclass, in order.

    A dataclass gives a `Field`'s options as metadata: `field(default=1.0, metadata={"low": 0})`.
    """
    return tuple(each for each in all_fields(cls) if not each.internal)


class TakesFields:
    """Tells type checkers that a method takes its class's fields, as the constructor does."""

    if TYPE_CHECKING:

        def __init__(self, method: object) -> None: ...
        def __get__(self, owner: object, cls: T) -> T: ...

    else:

        def __new__(cls, method):
            return method
