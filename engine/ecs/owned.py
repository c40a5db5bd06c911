"""Components that belong to one entity."""

from typing import Any, ClassVar, Self


class Owned:
    """A component that only one entity can have at a time.

    `requires` names component types that its entity is given if it lacks them.
    """

    __slots__ = ("_entity",)

    requires: ClassVar[tuple[type[Any], ...]] = ()
    _entity: int

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        component = object.__new__(cls)
        component._entity = 0
        return component
