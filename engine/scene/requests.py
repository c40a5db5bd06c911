"""Events by which a world asks something of the App that runs it."""

from dataclasses import dataclass

from engine.scene.scene import Scene


@dataclass(frozen=True)
class Quit:
    """An event: close the window and return from `App.run`."""


@dataclass(frozen=True)
class SwitchWorld:
    """An event: from the next frame, step and show `world` in place of the one that emits this."""

    world: Scene

    def __post_init__(self) -> None:
        if not isinstance(self.world, Scene):
            raise TypeError(f"SwitchWorld takes a World, not {self.world!r}")
