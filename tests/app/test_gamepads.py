"""A pyglet Controller on a made-up device."""

import pytest

from engine import World
from engine.app import gamepads
from engine.gpu.backend import configure_pyglet


@pytest.fixture
def rig(monkeypatch):
    configure_pyglet()
    import pyglet.window  # noqa: F401 (pyglet.input counts on it, display or not)
    from pyglet.input import base
    from pyglet.input.controller import Relation

    class Device(base.Device):
        def get_controls(self):
            return list(controls.values())

    controls = {
        "a": base.Button("a"), "dpup": base.Button("up"),
        "lefty": base.AbsoluteAxis("y", -100, 100), "righttrigger": base.AbsoluteAxis("rz", 0, 255),
    }  # fmt: skip
    kinds = ("button", 0), ("button", 1), ("axis", 0), ("axis", 1)
    mapping = {name: Relation(*kind) for name, kind in zip(controls, kinds, strict=True)}
    pad = base.Controller(Device(None, "pad"), mapping | {"name": "pad"})
    monkeypatch.setattr(gamepads, "_manager", lambda: None)
    pads = gamepads.Gamepads()
    pads.on_connect(pad)
    controls["a"].value = controls["dpup"].value = True
    controls["lefty"].value, controls["righttrigger"].value = -100, 255  # Pushed away.
    return pads, pad, World()


def test_a_pad_plays_until_it_is_unplugged(rig):
    pads, pad, world = rig
    pads.feed(world.input, focused=True)
    assert world.input.down("jump") and world.input.down("pad_up")
    assert tuple(world.input.vector("move")) == (0, 1) and world.input.axis("right_trigger") == 1
    assert [(each.number, each.name) for each in world.input.gamepads] == [(0, "pad")]
    assert world.input.gamepad(0).down("jump") and not world.input.gamepad(1).down("jump")
    world.step()
    pads.on_disconnect(pad)
    pads.feed(world.input, focused=True)
    world.step()
    assert not any(map(world.input.down, ("jump", "pad_up", "right_trigger")))
    assert tuple(world.input.vector("move")) == (0, 0) and not world.input.gamepads


def test_a_pad_is_ignored_while_another_window_has_the_focus(rig):
    pads, _, world = rig
    pads.feed(world.input, focused=False)
    pads.feed(world.input, focused=True)
    assert not world.input.down("jump")
