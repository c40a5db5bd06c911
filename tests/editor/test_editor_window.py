"""The editor and the inspector in real windows."""

import textwrap

import pytest
from virtual_display import SCAN_CODES, eventually, virtual_display

from engine import World


@pytest.fixture
def display(monkeypatch):
    monkeypatch.setitem(SCAN_CODES, "f12", 88)
    with virtual_display() as display:
        yield display


def test_a_killed_editor_offers_its_edits_again(display, tmp_path):
    command = "-m", "engine", "edit", "a.scene", "--size", "640x420"
    recovery = tmp_path / ".a.recovery.scene"
    world = World()
    world.environment = None  # With nothing to draw, it starts sooner.
    world.save(tmp_path / "a.scene")
    world.save(tmp_path / "gem.scene")
    with display.start(*command, "gem.scene", cwd=tmp_path):
        eventually(recovery.exists)
    with display.start(*command, cwd=tmp_path) as program:
        display.focus("a.scene - engine edit")

        def recover_and_save():
            display.keys("enter", "+left_ctrl", "s", "-left_ctrl")
            return not recovery.exists()

        eventually(recover_and_save)
        display.close_window()
        assert program.finish()[0] == 0
    assert World.load(tmp_path / "a.scene").find("gem") == 1


def test_f12_opens_the_inspector_and_goes_back(display, tmp_path):
    code = """
        import sys
        from engine import App, World

        def report(world, dt):
            print("inspected" if app.world is not world else "alone", "imgui_bundle" in sys.modules)

        world = World()
        world.environment = None
        world.add_system(report)
        app = App(world, title="inspected game", size=(640, 420), samples=1)
        app.run()
    """
    with display.start("-c", textwrap.dedent(code), cwd=tmp_path) as program:
        display.focus("inspected game")
        assert program.expect("alone") == "False"
        for shown in ("inspected", "alone", "inspected"):
            display.keys("f12")
            assert program.expect(shown) == "True"
        display.close_window()
        assert program.finish()[0] == 0
