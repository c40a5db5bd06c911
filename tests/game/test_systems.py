"""One system at a time, each with only the entities that it needs."""

import pytest
from pyglm import glm

from engine import Animator, CharacterController, Collider, Joint, Stage, Transform
from engine.game import ferries, hero, hud, rules, slimes, treasure
from engine.game.components import Checkpoint, Ferry, Gate, Phase, Portal, Round
from engine.game.events import Collected, Ended, Hurt, Jumped, Stomped
from engine.testing import hold, record_events, run, run_until


@pytest.fixture
def fox(world):
    """A hero who stands at the origin of a floor 20 metres square."""
    world.spawn(Collider.cube((20, 1, 20)), Transform((0, -0.5, 0)))
    entity = hero.spawn(world, (0, 0, 0))
    run(world, 0.1)
    return entity


def use(world, *systems):
    for system in systems:
        world.add_system(system, Stage.FIXED)


@pytest.mark.parametrize("keys", ["w", "wd"])
def test_diagonals_are_no_faster(world, fox, keys):
    use(world, hero.steer)
    hold(world, *keys, seconds=1)
    speed = glm.length(world.get(fox, CharacterController).velocity)
    assert speed == pytest.approx(hero.SPEED, rel=0.01)


def test_a_jump_reaches_its_height_and_cannot_be_repeated_in_the_air(world, fox):
    use(world, hero.jump)
    jumps, heights = record_events(world, Jumped), []
    for _ in range(30):
        hold(world, "jump", seconds=1 / 60)
        heights.append(world.get(fox, Transform).y)
    assert len(jumps) == 1
    assert max(heights) == pytest.approx(hero.JUMP_HEIGHT, abs=0.08)


@pytest.mark.parametrize(("late", "allowed"), [(0.05, True), (0.3, False)])
def test_a_jump_just_past_a_ledge_is_forgiven(world, fox, late, allowed):
    use(world, hero.jump)
    jumps = record_events(world, Jumped)
    world.get(fox, Transform).x = 20
    run(world, late)
    hold(world, "jump", seconds=0.05)
    assert bool(jumps) == allowed


def test_a_fall_leads_back_to_the_last_checkpoint(world):
    use(world, hero.catch_falls)
    world.spawn(Collider.cube(4), Transform((0, -2, 0)), Checkpoint((1, 0, 1)))
    transform = world.get(hero.spawn(world, (0, 0, 0)), Transform)
    run(world, 0.1)
    transform.x = 10
    run_until(world, lambda: world.events(Hurt))
    assert tuple(transform.position) == pytest.approx((1, 0, 1), abs=0.05)


def test_the_clip_and_the_heading_follow_the_motion(world, fox):
    use(world, hero.steer, hero.jump, hero.animate)
    animator = world.get(fox, Animator)
    hold(world, "d", seconds=0.6)
    assert animator.current == "run"
    assert world.get(fox, Transform).yaw == pytest.approx(90, abs=1)
    hold(world, "jump", seconds=0.2)
    assert animator.current == "jump"
    run(world, 1)
    assert animator.current == "idle"


@pytest.mark.parametrize(("post", "chases"), [(3, True), (6, False)])
def test_a_slime_chases_only_within_its_reach(world, fox, post, chases):
    use(world, slimes.prowl)
    transform = world.get(slimes.spawn(world, (post, 0, 0), reach=4), Transform)
    run(world, 8, dt=1 / 15)
    if chases:
        assert glm.length(transform.position) < 0.2
    else:
        assert glm.distance(transform.position, (post, 0, 0)) == pytest.approx(2, abs=0.1)


def test_a_slime_finds_its_way_round_a_wall(world, fox):
    use(world, slimes.prowl)
    world.spawn(Collider.cube((0.4, 4, 5)), Transform((1.5, 0, 0)))
    transform = world.get(slimes.spawn(world, (3, 0, 0), reach=4), Transform)
    assert 2.4 < run_until(world, lambda: glm.length(transform.position) < 0.2) < 3.2


def test_the_gate_bars_the_way_until_every_gem_is_found(world, fox):
    use(world, hero.steer, treasure.open_portal)
    world.spawn(attempt := Round(total=1))
    treasure.spawn_gate(world, (0, 0, -4))
    transform = world.get(fox, Transform)
    hold(world, "w", seconds=2)
    assert transform.z == pytest.approx(-3, abs=0.1)
    attempt.found = 1
    hold(world, "w", seconds=3)
    assert transform.z < -5
    assert [round(hinge.position) for _, hinge in world.query(Joint)] == [105, 105]


def test_a_slime_takes_one_heart_and_then_another_after_a_while(world, fox):
    use(world, hero.recover, slimes.prowl, slimes.fight, rules.take_hearts)
    world.spawn(attempt := Round(total=1, hearts=3))
    slimes.spawn(world, (0.5, 0, 0))
    run(world, 0.1)
    assert attempt.hearts == 2
    world.get(fox, CharacterController).move((0, 0, 0))  # Nothing steers out of the knockback.
    seconds = run_until(world, lambda: attempt.hearts == 1)
    assert seconds == pytest.approx(rules.SAFE_SECONDS - 0.1, abs=0.05)


def test_landing_on_a_slime_squashes_it_and_bounces(world, fox):
    use(world, slimes.fight)
    hurts, slime = record_events(world, Hurt), slimes.spawn(world, (0, 0, 0))
    world.get(fox, Transform).y = 2
    run_until(world, lambda: world.events(Stomped))
    assert world.get(fox, CharacterController).vertical_speed > 0
    run(world, 1)
    assert not world.exists(slime) and not hurts


def test_only_the_hero_collects_gems(world, fox):
    use(world, treasure.collect)
    collected = record_events(world, Collected)
    near, far = (treasure.spawn_gem(world, (x, 0.8, 0)) for x in (0, 5))
    slimes.spawn(world, (5, 0, 0))
    run(world, 0.2)
    assert (world.exists(near), world.exists(far), len(collected)) == (False, True, 1)


def test_the_portal_opens_with_the_last_gem(world):
    use(world, rules.keep_score, treasure.open_portal)
    world.spawn(Round(total=2))
    gate = world.spawn(Gate(), Transform())
    for is_last in (False, True):
        world.emit(Collected(glm.vec3()))
        run(world, 0.1)
        assert world.has(gate, Portal) == is_last


def test_a_round_ends_once(world):
    use(world, rules.judge)
    ended = record_events(world, Ended)
    world.spawn(Round(total=1, hearts=0))
    run(world, 0.2)
    assert list(ended) == [Ended(Phase.LOST)]


def test_a_ferry_carries_the_hero_across(world):
    use(world, ferries.sail)
    ferries.spawn(world, Ferry((0, 0, 0), (6, 0, 0), period=4))
    transform = world.get(hero.spawn(world, (0, 0, 0)), Transform)
    run(world, 2)
    assert tuple(transform.position) == pytest.approx((6, 0, 0), abs=0.1)


def test_the_hud_shows_the_round(world):
    world.spawn(Round(total=7, found=2, hearts=1, seconds=65.9))
    hud.update(world, 0)
    shown = world.resource(hud.spawn)
    assert (shown.gems.text, shown.clock.text) == ("2 / 7", "1:05")
    assert [heart.color.a == 1 for heart in shown.hearts] == [True, False, False]
