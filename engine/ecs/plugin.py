"""How a feature joins a world."""

from __future__ import annotations

import pkgutil
import weakref
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

from engine.ecs.schedule import Stage, When

# Each is the `PLUGIN` of the package of its name, which is imported only once it is used.
BUILT_IN = (
    "animation",
    "audio",
    "cameras",
    "highlights",
    "navigation",
    "particles",
    "physics",
    "sprites",
    "tasks",
    "ui",
)
FOR_MODELS = "animation"  # A world adds this one with its first model.

PLUGINS: dict[str, Plugin] = {}  # The latest of each name, which is the one that a scene means.
_BY_MEMBER: weakref.WeakKeyDictionary[Any, Plugin] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class System:
    """A plugin's system: `fn(world, dt)`, or an `EngineSystem` class that is made for each world.

    It runs ahead of users' systems of the same `stage` and `when`. Plugins' systems that tie run
    in the order of the plugins' names, unless `after` names the plugins that must go first.
    """

    run: Callable[..., object]
    stage: Stage = Stage.UPDATE
    when: When = "during"
    after: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Plugin:
    """A feature. A world adds it by itself on meeting one of its components, resources or systems.

    Each of `resources` is made with `world.resource`, and then `setup(world)` runs. Scenes hold
    components and resources by their fields; for anything else, `save(world)` gives a value that
    `load(world, value)` gets back once every entity is there. `passes()` gives `RenderPass`es.
    `before_view(world, aspect)` runs before a picture is drawn or a pixel is picked.
    """

    name: str
    _: KW_ONLY
    components: Sequence[type] = ()
    resources: Sequence[Callable[..., object]] = ()
    systems: Sequence[System] = ()
    setup: Callable[[Any], object] | None = None
    save: Callable[[Any], Any] | None = None
    load: Callable[[Any, Any], object] | None = None
    passes: Callable[[], Sequence[Any]] | None = None
    before_view: Callable[[Any, float | None], object] | None = None

    def __post_init__(self) -> None:
        runs = [system.run for system in self.systems if isinstance(system.run, type)]
        _BY_MEMBER.update(dict.fromkeys([*self.components, *self.resources, *runs], self))
        PLUGINS[self.name] = self


@cache
def built_in_plugin(name: str) -> Plugin:
    return pkgutil.resolve_name(f"engine.{name}.plugin:PLUGIN")  # type: ignore[no-any-return]


def plugin_of(thing: Any) -> Plugin | None:
    """The plugin that declares a component class, a resource or a system; subclasses count."""
    lineage = thing.__mro__ if isinstance(thing, type) else (thing, *type(thing).__mro__)
    return next(
        (_BY_MEMBER[each] for each in lineage if callable(each) and each in _BY_MEMBER), None
    )
