"""The screen that shows in a pause and after a round, and the controls that lead from it."""

from dataclasses import dataclass

from engine import Button, Clicked, Picture, Quit, Text, World
from engine.game import level
from engine.game.components import Phase, Round
from engine.game.hud import minutes


@dataclass
class Menu:
    title: str


@dataclass
class Choice:
    """A button that does the same as an input action."""

    action: str


def bind_controls(world: World) -> None:
    world.input.bind("pause", "escape", "p", "pad_start")
    world.input.bind("restart", "r", "pad_y")
    world.input.bind("quit", "q", "pad_back")


def obey(world: World, dt: float) -> None:
    """Restarting and quitting work only while a menu shows, so that a slip loses nothing."""
    clicked = [world.try_get(event.entity, Choice) for event in world.events(Clicked)]

    def chosen(action: str) -> bool:
        return world.input.pressed(action) or Choice(action) in clicked

    playing = all(attempt.phase is Phase.PLAYING for _, attempt in world.query(Round))
    if playing and chosen("pause"):
        world.paused = not world.paused
    elif world.paused or not playing:
        if chosen("restart"):
            level.start_round(world)
        elif chosen("quit"):
            world.emit(Quit())


def show(world: World, dt: float) -> None:
    for _, attempt in world.query(Round):
        title = _title(attempt, world.paused)
        shown = list(world.query(Menu))
        if title != (shown[0][1].title if shown else None):
            for entity, _ in shown:
                world.despawn(entity)
            if title:
                _spawn(world, title)


def _title(attempt: Round, paused: bool) -> str | None:
    if attempt.phase is Phase.WON:
        return f"You escaped in {minutes(attempt.seconds)}!"
    if attempt.phase is Phase.LOST:
        return "Out of hearts"
    return "Paused" if paused else None


def _spawn(world: World, title: str) -> None:
    menu = world.spawn(Menu(title), Picture(fill=True, color="#14102850", z=-1))
    world.spawn(Text(title, anchor=(0.5, 0.14), font_size=56, color="#ffe9a8"), parent=menu)
    choices = {"restart": "Play again (R)", "quit": "Quit (Q)"}
    if world.paused:
        choices = {"pause": "Resume (Esc)"} | choices
    for place, (action, label) in enumerate(choices.items()):
        across = 220 * (place - (len(choices) - 1) / 2)
        button = Button(label, anchor=(0.5, 0.9), offset=(across, 0), size=(200, 52))
        world.spawn(button, Choice(action), parent=menu)
