"""Whole rounds, played through the controls alone."""

import pytest
from game_player import Player
from pyglm import glm

from engine import (
    Animator,
    Follow,
    Light,
    PlaySound,
    Quit,
    SoundSource,
    Text,
    Transform,
    game,
    testing,
)
from engine.game import level
from engine.game.components import HEARTS, Gem, Phase, Portal, Round, Slime
from engine.game.events import Hurt
from engine.testing import hold, record, record_events, replay, run, run_until


@pytest.fixture
def world():
    return game.build()


def attempt(world):
    return world.get(world.find("round"), Round)


def count(world, component_type):
    return len(list(world.query(component_type)))


def screen(world):
    return "\n".join(text.text for _, text in world.query(Text))


def click(world, label):
    testing.click(world, label)
    run(world, 0.1)


def lose(world):
    world.input.press("s")  # Off the back of the first island, again and again.
    run_until(world, lambda: attempt(world).phase is Phase.LOST, dt=1 / 20)
    world.input.release("s")


@pytest.mark.parametrize("fps", [15, 40])
def test_finding_every_gem_and_entering_the_portal_wins(world, fps):
    sounds = record_events(world, PlaySound)
    player = Player(world, dt=1 / fps)
    player.collect_every_gem()
    assert (count(world, Gem), count(world, Portal)) == (0, 1)
    assert "7 / 7" in screen(world) and attempt(world).phase is Phase.PLAYING

    player.go(2, -51)
    player.go(2, -56, until=lambda: attempt(world).phase is not Phase.PLAYING)
    assert attempt(world).phase is Phase.WON
    assert "You escaped" in screen(world)
    assert world.get(player.hero, Animator).current == "cheer"
    heard = [event.sound.path.stem for event in sounds]
    assert (heard.count("gem"), heard.count("gate"), heard.count("win")) == (7, 1, 1)


def test_falling_three_times_loses_and_the_controls_then_do_nothing(world):
    hurts = record_events(world, Hurt)
    lose(world)
    assert len(hurts) == HEARTS and "Out of hearts" in screen(world)
    hero, seconds = world.get(world.find("hero"), Transform), attempt(world).seconds
    run(world, 0.2)
    lying = hero.position
    hold(world, "w", "space", seconds=0.5)
    assert (hero.position, attempt(world).seconds) == (lying, seconds)


@pytest.mark.parametrize("control", ["r", "pad_y", "mouse"])
def test_restarting_brings_everything_back_and_leaves_nothing_over(world, control):
    run(world, 0.1)
    entities = len(list(world.entities()))
    hold(world, "w", seconds=1)
    assert attempt(world).found == 1
    attempt(world).hearts = 1
    lose(world)
    if control == "mouse":
        click(world, "Play again (R)")
    else:
        world.input.tap(control)
    run(world, 1.2, dt=1 / 20)  # The last sparks die.
    fresh = attempt(world)
    assert (fresh.phase, fresh.found, fresh.hearts) == (Phase.PLAYING, 0, HEARTS)
    assert (count(world, Gem), count(world, Slime)) == (len(level.GEMS), len(level.SLIMES))
    assert len(list(world.entities())) == entities
    hero = world.get(world.find("hero"), Transform)
    assert tuple(hero.position) == pytest.approx(level.START, abs=0.05)


def test_a_pause_stops_the_game_until_it_is_resumed(world):
    world.input.tap("escape")
    hold(world, "w", seconds=1)
    assert "Paused" in screen(world) and attempt(world).seconds < 0.02 and attempt(world).found == 0
    click(world, "Resume (Esc)")
    hold(world, "w", seconds=1)
    assert "Paused" not in screen(world) and attempt(world).found == 1


def test_settings_last_from_round_to_round(world):
    hold(world, "escape", seconds=0.1)
    testing.set_value(world, "Music", 0)
    testing.set_value(world, "Shadows", False)
    testing.set_value(world, "Bounced light", True)
    click(world, "Play again (R)")
    assert world.indirect_light
    assert [source.volume for _, source in world.query(SoundSource)] == [0]
    assert not any(light.shadows for _, light in world.query(Light))


def test_quitting_and_restarting_need_a_menu(world):
    quits, first = record_events(world, Quit), attempt(world)
    hold(world, "q", "r", seconds=0.1)
    assert not quits and attempt(world) is first
    hold(world, "pad_start", seconds=0.1)
    click(world, "Quit (Q)")
    assert len(quits) == 1


def test_forward_follows_a_camera_that_the_mouse_has_turned(world):
    run(world, 0.1)
    world.input.press("mouse_right")
    world.input.move_mouse(by=(450, 0))  # A quarter turn to the right.
    run(world, 0.1)
    hold(world, "w", seconds=0.4)
    hero = world.get(world.find("hero"), Transform)
    assert hero.x > 1.5 and hero.z == pytest.approx(level.START[2], abs=0.01)


def test_a_tree_does_not_hide_the_hero(world):
    [(_, (follow, eye))] = world.query(Follow, Transform)
    follow.yaw = -138  # Puts the first island's tree between them.
    run(world, 0.1)
    chest = glm.vec3(level.START) + glm.vec3(0, 0.7, 0)
    assert world.raycast(eye.position, chest - eye.position).root == world.find("hero")


def test_a_replay_ends_in_the_same_place(world):
    with record(world) as recording:
        hold(world, "w", "d", "space", seconds=1)
    again = game.build()
    replay(again, recording)
    first, second = (w.get(w.find("hero"), Transform).position for w in (world, again))
    assert first == second != level.START


def test_the_hero_and_a_gem_are_in_the_first_frame(world, renderer):
    seen = set(renderer.render(world, ids=True).ids.ravel().tolist())
    assert seen & set(world.children(world.find("fox")))
    assert world.find("gem") in seen
