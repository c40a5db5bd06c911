"""Which systems run, and in what order."""

from engine import App, Stage, World
from engine.game import effects, ferries, hero, hud, level, menu, rules, slimes, treasure

SYSTEMS = {
    Stage.INPUT: [menu.obey],
    # Whatever decides the game is here, so that the frame rate cannot change the outcome.
    Stage.FIXED: [
        ferries.sail,
        hero.steer,
        hero.jump,
        hero.catch_falls,
        hero.recover,
        slimes.prowl,
        slimes.fight,
        treasure.collect,
        rules.keep_score,
        rules.take_hearts,
        rules.judge,
        treasure.open_portal,
        hero.retire,
    ],
    Stage.UPDATE: [
        hero.animate,
        hero.blink,
        effects.play_sounds,
        effects.throw_sparks,
        hud.update,
        menu.show,
    ],
}


def build() -> World:
    """The game at the start of a round. It needs no window."""
    world = World()
    menu.bind_controls(world)
    level.build(world)
    level.start_round(world)
    for stage, systems in SYSTEMS.items():
        for system in systems:
            world.add_system(system, stage)
    return world


def main() -> None:
    """Play in a window."""
    world = build()
    world.step()  # Builds the slimes' navigation mesh before there is a window to freeze.
    App(world, title="Sky Ruins", size=(960, 540), min_fps=20).run()
