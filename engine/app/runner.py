"""Stepping the current world and doing what it asks, with a window or without."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from engine.audio import PLUGIN as AUDIO
from engine.cameras import Orbit
from engine.cameras.system import place_cameras
from engine.input.recording import record
from engine.scene.camera import Camera
from engine.scene.requests import Quit, SwitchWorld
from engine.world import World


class Guest:
    """A resource: another world that runs inside this one, and is heard in its place."""

    def __init__(self, host: World) -> None:
        self.world: World | None = None


class WorldRunner:
    """Steps the world that is shown, and obeys its `Quit` and `SwitchWorld`. Each App has one."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.quitting = False
        self.on_inspect: Callable[[], object] | None = None  # For F12, unless the game binds it.
        self._next: World | None = None
        self._lent_camera: int | None = None
        self._attached = ExitStack()

    @contextmanager
    def running(self, path: Path | None) -> Iterator[Self]:
        """Listen to the world, and record its input to `path`. Afterwards, it is as it was."""
        self.quitting, self._next = False, None
        with ExitStack() as cleanup:
            if path:  # Also after a crash, which is when it is wanted most.
                cleanup.callback(cleanup.enter_context(record(self.world)).save, path)
            cleanup.push(self._attached)
            self._attach()
            yield self

    def _attach(self) -> None:
        self.world.add_plugin(AUDIO)  # To hear `PlaySound` from the first step.
        on, undo = self.world.on, self._attached.callback
        undo(on(Quit, lambda _: setattr(self, "quitting", True)))
        undo(on(SwitchWorld, lambda event: setattr(self, "_next", event.world)))
        undo(self._take_camera_back)

    def step(self, dt: float) -> None:
        self.world.step(dt)
        self.provide_camera()
        controls = self.world.input
        is_asked = controls.pressed("f12") and Guest not in self.world.resources
        if is_asked and self.on_inspect and not controls.is_bound("f12"):
            self.on_inspect()

    @property
    def heard(self) -> World:
        guest = self.world.resources.get(Guest)
        return guest.world if guest and guest.world else self.world

    def switch(self) -> None:
        """Change to the world that was asked for, if one was."""
        if self._next is not None and self._next is not self.world:
            self._attached.close()
            self.world = self._next
            self._attach()
        self._next = None

    def provide_camera(self) -> None:
        """Lend the world an orbiting camera for as long as it has none of its own."""
        world, lent = self.world, self._lent_camera
        if any(e != lent and c.active and not c.target for e, c in world.query(Camera)):
            self._take_camera_back()
        elif lent is None or not world.exists(lent):
            self._lent_camera = world.spawn(Camera(), Orbit())
            place_cameras(world)

    def _take_camera_back(self) -> None:
        if self._lent_camera is not None:
            self.world.despawn(self._lent_camera)
            self._lent_camera = None
