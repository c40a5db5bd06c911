"""The menu that shows in a pause and after a round: its settings, and what leads from it."""

from dataclasses import dataclass

from engine import (
    Button,
    Clicked,
    IndirectLight,
    Light,
    Panel,
    Quit,
    Slider,
    SoundSource,
    Text,
    Toggle,
    World,
)
from engine.game import level
from engine.game.components import Phase, Round
from engine.game.hud import minutes

# Each button does the same as an input action.
BUTTONS = {"pause": "Resume (Esc)", "restart": "Play again (R)", "quit": "Quit (Q)"}


@dataclass
class Menu:
    title: str


def settings(world: World) -> tuple[Slider, Toggle, Toggle]:
    """A resource. Every pause shows these same widgets, so they keep their values."""
    return Slider("Music", 0.5, step=0.05), Toggle("Shadows", True), Toggle("Bounced light")


def bind_controls(world: World) -> None:
    world.input.bind("pause", "escape", "p", "pad_start")
    world.input.bind("restart", "r", "pad_y")
    world.input.bind("quit", "q", "pad_back")


def obey(world: World, dt: float) -> None:
    """Restarting and quitting work only while a menu shows, so that a slip loses nothing."""
    clicked = [world.get(event.entity, Button).text for event in world.events(Clicked)]

    def chosen(action: str) -> bool:
        return world.input.pressed(action) or BUTTONS[action] in clicked

    playing = all(attempt.phase is Phase.PLAYING for _, attempt in world.query(Round))
    if playing and chosen("pause"):
        world.paused = not world.paused
    elif world.paused or not playing:
        if chosen("restart"):
            level.start_round(world)
        elif chosen("quit"):
            world.emit(Quit())


def show(world: World, dt: float) -> None:
    music, shadows, bounce = world.resource(settings)
    if bounce.value != bool(world.indirect_light):
        world.indirect_light = IndirectLight() if bounce.value else None
    for _, source in world.query(SoundSource):
        source.volume = music.value / 2
    for _, light in world.query(Light):
        light.shadows = shadows.value and light.kind == "sun"
    for _, attempt in world.query(Round):
        won = f"You escaped in {minutes(attempt.seconds)}!"
        titles = {Phase.WON: won, Phase.LOST: "Out of hearts"}
        title = titles.get(attempt.phase, "Paused" if world.paused else None)
        for entity, shown in world.query(Menu):
            if shown.title != title:
                world.despawn(entity)
        if title and not any(world.query(Menu)):
            _spawn(world, title)


def _spawn(world: World, title: str) -> None:
    menu = world.spawn(Menu(title), Panel(modal=True, anchor="center" if world.paused else "left"))
    heading = Text(title, align="center", font_size=40, color="#ffe9a8")
    resume, *others = map(Button, BUTTONS.values())
    pausing = [resume, *world.resource(settings)] if world.paused else []
    for widget in (heading, *pausing, *others):
        world.spawn(widget, parent=menu)
