"""Hearts, gems, the clock and hints. They are read from the game's state in every frame."""

from dataclasses import dataclass

from engine import Picture, Text, World
from engine.game import library
from engine.game.components import HEARTS, Phase, Round

HINT_SECONDS = 8
CONTROLS = "WASD: run    Space: jump    Drag: look    Esc: pause"
FULL, EMPTY = "white", "#20203066"


@dataclass
class Hud:
    hearts: list[Picture]
    gems: Text
    clock: Text
    hint: Text


def spawn(world: World) -> Hud:
    heart, gem = library.picture("heart.png"), library.picture("gem.png")
    hud = Hud(
        hearts=[Picture(heart, size=(44, 44), offset=(48 * i, 0)) for i in range(HEARTS)],
        gems=Text(anchor="top_right", offset=(-54, 0), font_size=32),
        clock=Text(anchor="top", font_size=26),
        hint=Text(anchor="bottom", font_size=20),
    )
    icon = Picture(gem, anchor="top_right", size=(44, 44))
    for widget in (*hud.hearts, hud.gems, hud.clock, hud.hint, icon):
        world.spawn(widget)
    return hud


def update(world: World, dt: float) -> None:
    hud = world.resource(spawn)
    for _, attempt in world.query(Round):
        for number, heart in enumerate(hud.hearts):
            heart.color = FULL if number < attempt.hearts else EMPTY
        hud.gems.text = f"{attempt.found} / {attempt.total}"
        hud.clock.text = minutes(attempt.seconds)
        hud.hint.text = hint(attempt)


def minutes(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def hint(attempt: Round) -> str:
    if attempt.phase is not Phase.PLAYING:
        return ""
    if attempt.found == attempt.total:
        return "The gate is open. Go through the arch!"
    if attempt.seconds < HINT_SECONDS:
        return f"Find every gem to open the gate\n{CONTROLS}"
    return ""
