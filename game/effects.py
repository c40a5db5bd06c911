"""Sound and sparks. Nothing here changes how the game goes."""

from engine import ParticleEmitter, PlaySound, Transform, World
from engine.game import library
from engine.game.components import Phase
from engine.game.events import Collected, Ended, Escaped, Happening, Hurt, Jumped, Opened, Stomped

SOUNDS = {Jumped: "jump", Collected: "gem", Stomped: "stomp", Hurt: "hurt", Opened: "gate"}
SPARKS = {  # A colour, a count and a greatest speed.
    Jumped: ("#f2ecd8", 8, 2),
    Collected: ("#7fe9ff", 40, 6),
    Stomped: ("#a545dd", 40, 6),
    Hurt: ("#f2404f", 20, 5),
    Escaped: ("#ffd84a", 160, 11),
}


def play_sounds(world: World, dt: float) -> None:
    for event in world.events(Happening):
        if name := SOUNDS.get(type(event)):
            world.emit(PlaySound(library.sound(name), 0.6, position=event.at, distance=12))
    for ended in world.events(Ended):
        world.emit(PlaySound(library.sound("win" if ended.phase is Phase.WON else "lose"), 0.7))


def throw_sparks(world: World, dt: float) -> None:
    for event in world.events(Happening):
        if type(event) in SPARKS:
            color, count, speed = SPARKS[type(event)]
            sparks = ParticleEmitter(
                rate=0,
                bursts=[(0, count)],
                lifetime=(0.4, 0.9),
                speed=(speed / 3, speed),
                spread=110,
                gravity=(0, -5, 0),
                drag=2.5,
                size=(0.3, 0.05),
                color=color,
                despawn_when_done=True,
            )
            world.spawn(sparks, Transform(event.at))
