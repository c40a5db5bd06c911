import pytest

from engine.app.runner import WorldRunner


@pytest.mark.parametrize(("binding", "opens"), [("f11", 1), ("f12", 0), (("f11", "f12"), 0)])
def test_f12_opens_the_inspector_unless_the_game_binds_it(world, binding, opens):
    runner, opened = WorldRunner(world), []
    runner.on_inspect = lambda: opened.append(True)
    world.input.bind("zoom", binding)
    world.input.tap("f12")
    runner.step(0.1)
    assert len(opened) == opens
