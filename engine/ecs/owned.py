"""Components that belong to one entity."""

from typing import Any, ClassVar, Self


class Owned:
    """A component that only one entity can have at a time.

    `requires` names component types that its entity is given if it lacks them.
    """

    __slots__ = ("_entity",)

    requires: ClassVar[tuple[type[Any], ...]] = ()
    _entity: int  # 0 while it is free, and -1 if it is part of another component.

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        component = object.__new__(cls)
        component._entity = 0
        return component
