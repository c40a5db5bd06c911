"""The calls that every world has, over the registry, schedule and scene graph that it holds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Self, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs import Clock, EngineSystem, Plugin, Stage, View
from engine.ecs.arrays import open_arrays
from engine.ecs.esper_replay import replay_esper_calls
from engine.ecs.plugin import plugin_of
from engine.ecs.registry import Registry
from engine.ecs.schedule import Processor, Schedule, When
from engine.errors import EntityError
from engine.geometry.arrays import Bools, Floats
from engine.model import Bounds, Color, Material, Mesh, Model
from engine.model.color import ColorLike
from engine.scene import queries
from engine.scene.camera import Camera
from engine.scene.cloning import clone
from engine.scene.environment import Atmosphere, Environment, Fog, IndirectLight
from engine.scene.graph import Hidden, SceneGraph
from engine.scene.hierarchy import Name
from engine.scene.instance import Extras, ModelInstance
from engine.scene.layers import LayerMasks, RenderLayer
from engine.scene.light import Light
from engine.scene.queries import Hit
from engine.scene.rays import Hits, raycast_many
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.spawning import Spawner
from engine.scene.transform import Transform
from engine.schema import Strict, all_fields, checks
from engine.schema.record import get_entity
from engine.schema.vectors import Vec3, Vector

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Types: TypeAlias = type | tuple[type, ...]

CORE = Plugin(
    "scene",
    components=(
        Transform, Name, Hidden, Extras, Mesh, Material, Light, Camera, Skeleton, Morph, Model,
        ModelInstance, RenderLayer, Atmosphere,
    ),
)  # fmt: skip


class Scene(Strict):
    """A `World` without its shortcuts to the built-in plugins, which are written against this.

    `registry`, `schedule` and `graph` are for plugins; games need only the methods.
    """

    not_a_component = "to bring in another world's entities, save it and spawn the file"

    def __init__(self) -> None:
        self.plugins: tuple[Plugin, ...] = (CORE,)
        self.resources: dict[Any, Any] = {}
        self.registry = Registry(self._family_of, lambda: replay_esper_calls(self))
        self.schedule = Schedule(self, self.registry)
        self.graph = SceneGraph(self.registry)
        self._layer_masks = LayerMasks(self.graph)
        self._spawner = Spawner(self, self.graph)
        self._environment: Environment | None = Environment()
        self._fog: Fog | None = None
        self._indirect_light: IndirectLight | None = None

    # Plugins and resources

    def add_plugin(self, plugin: Plugin) -> None:
        """Add a feature's resources and systems. Does nothing the second time."""
        if checks.instance(Plugin)(plugin, "add_plugin") in self.plugins:
            return
        if any(plugin.name == other.name for other in self.plugins):
            raise ValueError(f"this world has another plugin named {plugin.name!r}")
        self.plugins += (plugin,)
        for factory in plugin.resources:
            self.resource(factory)
        for each in plugin.systems:
            system = each.run(self) if isinstance(each.run, type) else each.run
            self.schedule.add(system, each.stage, each.when, plugin.name, each.after)
        if plugin.setup:
            plugin.setup(self)

    def _add_plugin_of(self, thing: object) -> Plugin | None:
        if plugin := plugin_of(thing):
            self.add_plugin(plugin)
        return plugin

    def _family_of(self, cls: type) -> type:
        plugin = self._add_plugin_of(cls)
        return next((base for base in cls.__mro__ if plugin and base in plugin.components), cls)

    @overload
    def resource(self, factory: type[A]) -> A: ...
    @overload
    def resource(self, factory: Callable[[Self], A]) -> A: ...
    def resource(self, factory: Callable[..., A]) -> A:
        """This world's one `factory(world)`, made on first use: state that is on no entity.

        A dataclass or `Record` is made from its defaults instead, unless it has a field `world`.
        """
        if factory not in self.resources:
            self._add_plugin_of(factory)
        if factory not in self.resources:
            declared = all_fields(factory) if isinstance(factory, type) else ()
            plain = declared and not any(f.required or f.name == "world" for f in declared)
            self.resources[factory] = factory() if plain else factory(self)
        return cast(A, self.resources[factory])

    # Entities and components

    def spawn(self, *components: object, parent: int | None = None) -> int:
        """Make an entity, under `parent` if given. A `Model` given is built below it.

        A Mesh, Light or Camera without a Transform gets one.
        """
        registry = self.registry
        archetype = registry.archetypes.get((*map(type, components),))
        if archetype is None or parent is not None or Skeleton in archetype.types:
            return self._spawner.spawn(components, parent)
        # These types have been spawned together before, and need no check on the whole.
        if registry.esper.active:
            registry.sync()
        for place in archetype.owned:
            if get_entity(components[place]):
                registry.checked(components)  # It raises, and says whose it is.
        if archetype.checked:
            for place, check in archetype.checked:
                check(components[place])
        return registry.insert(0, archetype, components)

    def spawn_many(
        self,
        *components: object,
        positions: ArrayLike,
        rotations: ArrayLike = (0, 0, 0, 1),
        scales: ArrayLike = 1.0,
        parent: int | None = None,
    ) -> list[int]:
        """Make an entity at each of (n, 3) `positions`. It is all or nothing.

        Each gets a copy of every component, or the same Mesh, Material or Model; a list gives each
        its own. `rotations` are (n, 4) as x, y, z, w, and `scales` are (n, 3) or (n,); one
        rotation, one number or a tuple of three serves for all.
        """
        columns = {"position": positions, "rotation": rotations, "scale": scales}
        return self._spawner.spawn_many(components, columns, parent)

    def clone(self, entity: int) -> int:
        """A copy of an entity and all below it, under the same parent. It shares their assets.

        Fields annotated `Entity` that lead to one of the originals lead to its copy.
        """
        return clone(self.graph, self._spawner, entity)

    def add(self, entity: int, *components: object) -> None:
        """Give an entity components, replacing any of the same type. It is all or nothing."""
        self.registry.require(entity)
        self._spawner.add(int(entity), components)

    def remove(self, entity: int, component_type: type[A]) -> A:
        """Take a component off an entity and return it."""
        component = self.get(entity, component_type)
        self._spawner.remove(entity, component_type)
        return component

    def try_remove(self, entity: int, component_type: type[A]) -> A | None:
        """Take a component off an entity and return it, or None if it has none or is gone."""
        return self.remove(entity, component_type) if self.has(entity, component_type) else None

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants. Does nothing if it is gone already."""
        self.graph.despawn(entity)

    def exists(self, entity: int) -> bool:
        """Whether an entity has been spawned and not despawned."""
        return self.registry.exists(entity)

    def try_get(self, entity: int, component_type: type[A]) -> A | None:
        """An entity's component, or None if it has none or is gone."""
        registry = self.registry
        if registry.esper.active:
            registry.sync()
        info = registry.infos.get(component_type) or registry.info(component_type)
        return info.components.get(entity)

    def get(self, entity: int, component_type: type[A]) -> A:
        """An entity's component. Raises `EntityError`, a `KeyError`, if there is none."""
        component = self.try_get(entity, component_type)
        if component is None:
            held = ", ".join(type(c).__name__ for c in self.components(entity)) or "nothing"
            raise EntityError(f"entity {entity} has no {component_type.__name__}; it has {held}")
        return component

    def has(self, entity: int, component_type: type) -> bool:
        """Whether an entity exists and has a component of this type."""
        return self.try_get(entity, component_type) is not None

    def components(self, entity: int) -> list[Any]:
        """All of an entity's components."""
        return list(self.registry.held_by(entity).values())

    def entities(self) -> list[int]:
        """Every entity, ascending."""
        self.registry.sync()
        return sorted(self.registry.alive)

    @overload
    def query(self, a: type[A], /, *, without: Types = ()) -> Iterator[tuple[int, A]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], /, *, without: Types = ()
    ) -> Iterator[tuple[int, tuple[A, B]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], /, *, without: Types = ()
    ) -> Iterator[tuple[int, tuple[A, B, C]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /, *, without: Types = ()
    ) -> Iterator[tuple[int, tuple[A, B, C, D]]]: ...
    @overload
    def query(self, *types: type, without: Types = ()) -> Iterator[tuple[int, Any]]: ...
    def query(self, *types: type, without: Types = ()) -> Iterator[tuple[int, Any]]:
        """Each entity with all the types and none of `without`, ascending, and its components.

        Entities despawned meanwhile are skipped; those spawned meanwhile wait for the next query.
        """
        return self.registry.query(types, _several(without))

    @overload
    def arrays(
        self, a: type, /, *, having: Types = (), without: Types = ()
    ) -> AbstractContextManager[View]: ...
    @overload
    def arrays(
        self, a: type, b: type, /, *more: type, having: Types = (), without: Types = ()
    ) -> AbstractContextManager[tuple[View, ...]]: ...
    def arrays(
        self, *types: type, having: Types = (), without: Types = ()
    ) -> AbstractContextManager[Any]:
        """Numpy columns for every entity with these types (and those in `having`), ascending.

        Use it in a `with`: writes take effect as the block ends, unless it raises. Several types
        give a tuple of aligned views.
        """
        return open_arrays(self.registry, types, _several(having), _several(without))

    def watch(
        self,
        component_type: type[A],
        added: Callable[[int, A], object] | None = None,
        removed: Callable[[int, A], object] | None = None,
    ) -> None:
        """Call back when an entity gains or loses a component; replacing does both.

        Both see a whole entity: `added` runs once a change is complete, and `removed` before it.
        """
        self.registry.watch(component_type, added, removed)

    # Systems and events

    @property
    def clock(self) -> Clock:
        """The world's time, its speed and its fixed step."""
        return self.schedule.clock

    @property
    def time(self) -> float:
        """Seconds of world time so far."""
        return self.clock.time

    @property
    def paused(self) -> bool:
        """Whether world time stands still. Systems still run, with a `dt` of 0."""
        return self.clock.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.clock.paused = paused

    def add_system(
        self,
        system: Callable[[Self, float], object] | Processor,
        stage: Stage = Stage.UPDATE,
        *,
        when: When = "during",
    ) -> None:
        """Run `system(world, dt)`, or a processor's `process(dt)`, in every step.

        Systems run in the order added; `when` puts one before or after a stage's ordinary ones.
        """
        self._add_plugin_of(system)
        self.schedule.add(system, stage, when)

    def remove_system(self, system: object) -> None:
        """Stop running a system, given itself or a processor's class."""
        self._add_plugin_of(system)
        self.schedule.remove(system)

    def step(self, dt: float = 1 / 60) -> None:
        """Advance by `dt` seconds, running every stage. Needs no window and no GL."""
        self.graph.lines.clear()
        self.schedule.step(dt)

    def active(self) -> AbstractContextManager[Self]:
        """In a `with`, plain esper calls reach this world, as they do inside its systems."""
        return self.schedule

    def emit(self, *events: object) -> None:
        """Send events: to handlers now, and to each system the next time that it starts.

        If a handler raises, the others still run; the exception then comes out of this call.
        """
        self.schedule.log.emit(events)

    def events(self, event_type: type[A]) -> list[A]:
        """In a system, the events that are new to it; outside one, those of the last step."""
        return self.schedule.events(event_type)

    def on(self, event_type: type[A], handler: Callable[[A], object]) -> Callable[[], None]:
        """Call `handler(event)` as each such event is emitted. Returns a function that stops it."""
        return self.schedule.log.subscribe(event_type, handler)

    # Hierarchy and names

    def set_parent(self, entity: int, parent: int | None, *, keep_world: bool = False) -> None:
        """Put an entity under another, or under none. A cycle raises `ValueError`.

        Its local values stay as they are, unless `keep_world` asks that it does not move.
        """
        with self.registry.callbacks:
            self.graph.set_parent(entity, parent, keep_world=keep_world)

    def parent(self, entity: int) -> int | None:
        """The entity above, or None."""
        return self.graph.parent(entity)

    def children(self, entity: int) -> list[int]:
        """The entities directly below, in the order they were put there."""
        return self.graph.children(entity)

    def descendants(self, entity: int) -> list[int]:
        """All entities below, each before its children. Bones not yet asked for are left out."""
        return self.graph.descendants(entity)

    def find(self, name: str, under: int | None = None) -> int:
        """The first entity, node or bone of this name. Raises `EntityError` with the nearest."""
        return self.graph.find(name, under)

    def find_all(self, name: str, under: int | None = None) -> list[int]:
        """Every entity, node and bone of this name."""
        return self.graph.find_all(name, under)

    # What there is to see

    @property
    def environment(self) -> Environment | None:
        """The light from all around, and the background. None leaves only the Lights."""
        return self._environment

    @environment.setter
    def environment(self, environment: Environment | None) -> None:
        self._environment = checks.optional(Environment)(environment, "world.environment")

    @property
    def fog(self) -> Fog | None:
        """Haze with distance, or None."""
        return self._fog

    @fog.setter
    def fog(self, fog: Fog | None) -> None:
        self._fog = checks.optional(Fog)(fog, "world.fog")

    @property
    def indirect_light(self) -> IndirectLight | None:
        """Set it to have walls block the sky and surfaces bounce light."""
        return self._indirect_light

    @indirect_light.setter
    def indirect_light(self, light: IndirectLight | None) -> None:
        self._indirect_light = checks.optional(IndirectLight)(light, "world.indirect_light")

    def triangles(self, entity: int | None = None) -> Floats:
        """(n, 3, 3) world-space corners of an entity and its descendants, or of all that shows."""
        return queries.triangles(self.graph, queries.rows_under(self.graph, entity))

    def bounds(self, entity: int | None = None) -> Bounds:
        """The world-space box around an entity and its descendants, or around all that shows.

        With no mesh to measure, it is the entity's position.
        """
        transform = None if entity is None else self.try_get(entity, Transform)
        point = transform.world_position if transform else (0, 0, 0)
        box = queries.bounds(self.graph, queries.rows_under(self.graph, entity))
        return box or Bounds(Vec3(point), Vec3(point))

    def raycast(
        self,
        origin: Vector,
        direction: Vector,
        max_distance: float = math.inf,
        ignore: int | Iterable[int] | None = None,
    ) -> Hit | None:
        """The nearest triangle along a ray, as posed now. `ignore` skips descendants too."""
        return queries.raycast(self.graph, origin, direction, max_distance, ignore)

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = math.inf,
        ignore: int | Iterable[int] | None = None,
    ) -> Hits:
        """As `raycast`, for (..., 3) arrays that broadcast together. The first call compiles."""
        return raycast_many(self.graph, origins, directions, max_distance, ignore)

    def main_camera(self) -> int | None:
        """The first active camera that draws to the frame, or None."""
        usable = (e for e, camera in self.query(Camera) if camera.active and not camera.target)
        return next(usable, None)

    def unseen_by(self, camera: Camera) -> Bools | None:
        """Internal: the tree rows on layers that a camera leaves out, if there are any."""
        return self._layer_masks.unseen_by(camera)

    def draw_line(self, start: ArrayLike, end: ArrayLike, color: ColorLike = "yellow") -> None:
        """Show a line, or (n, 3) of them, in world space until the next step."""
        ends = np.stack(np.broadcast_arrays(np.asarray(start), np.asarray(end)), axis=-2)
        if ends.shape[-1] != 3 or not np.isfinite(ends).all():
            raise ValueError("a line's ends are finite points of three numbers")
        self.graph.lines.append((ends.astype(np.float32).reshape(-1, 2, 3), Color.of(color)))


def _several(types: Types) -> tuple[type, ...]:
    return tuple(types) if isinstance(types, tuple | list) else (types,)


class TransformSystem(EngineSystem[Scene]):
    """Computes world matrices, bone palettes and bounds for whatever changed.

    A world does this by itself whenever they are needed, so steps that nobody looks at skip it.
    """

    def process(self, dt: float = 0.0) -> None:
        self.world.graph.refresh()
