"""Every public component is checked, copied, cloned, saved and documented in the same way."""

import copy
import dataclasses
import inspect
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import engine
from engine import Material, Mesh, Model, Node, Part, Transform, World, assets, fields
from engine.ecs.plugin import BUILT_IN, built_in_plugin
from engine.scene.assets import ASSETS
from engine.scene.scene import CORE

PLUGINS = [CORE, ASSETS, *map(built_in_plugin, BUILT_IN)]
COMPONENTS = [cls for plugin in PLUGINS for cls in plugin.components if cls is not Model]
REFERENCE = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
OTHER = 1  # An entity that each test's world has.

# What the classes that have no default need.
ARGUMENTS = {
    "Extras": lambda: [{"hp": 3}],
    "Follow": lambda: [OTHER],
    "Joint": lambda: ["hinge", OTHER],
    "LookAtIK": lambda: [(0, 0, 1)],
    "Mesh": lambda: [np.eye(3)],
    "ModelInstance": lambda: [Model([Node("box", parts=[Part(Mesh.cube(), Material())])])],
    "ModelSource": lambda: [assets.path("models/gem.glb")],
    "Name": lambda: ["hero"],
    "Skeleton": lambda: [["hip", "knee"], [-1, 0], [(0, 1, 0), (0, 1, 0)]],
    "SoundSource": lambda: [engine.Sound(np.zeros(8))],
    "StateMachine": lambda: [{"idle": "idle"}],
    "TwoBoneIK": lambda: [(0, 0, 1)],
    "Vehicle": lambda: [[(0, 0, 1), (0, 0, -1)]],
}


def unusual(cls):
    """One whose every plain field that can be written has left its default."""
    made = cls(*ARGUMENTS.get(cls.__name__, list)())
    for each in fields(cls) if isinstance(made, engine.Record) else ():
        now = getattr(made, each.name)
        if each.readonly or not each.saved:
            continue
        if each.choices:
            setattr(made, each.name, next(c for c in reversed(each.choices) if c != now))
        elif each.type is bool:
            setattr(made, each.name, not now)
        elif each.type is float and np.isfinite(now):
            setattr(made, each.name, now - 0.125 if now == each.high else now + 0.125)
        elif each.type is engine.Color:
            setattr(made, each.name, (0.25, 0.5, 0.75))
    return made


def state(component):
    """Its declared values, as text that two equal components share."""
    if not fields(component):
        return repr(component)
    values = {each.name: getattr(component, each.name) for each in fields(component) if each.saved}
    if isinstance(component, engine.ModelSource):
        del values["state"]  # It loads.
    return re.sub(r" at 0x\w+", "", repr(values))


def subclass_of(cls):
    return type("Mine", (cls,), {"__module__": __name__})


@pytest.mark.parametrize("cls", COMPONENTS, ids=lambda cls: cls.__name__)
def test_a_component_is_checked_copied_cloned_saved_and_in_the_reference(cls, tmp_path):
    assert getattr(engine, cls.__name__) is cls
    for base in [base for base in cls.__mro__ if issubclass(base, engine.Record)]:
        for name, rest in re.findall(r"^    (_\w+): (.*)", inspect.getsource(base), re.M):
            assert re.search(r"ClassVar|private\(", rest), f"type checkers take {name} for a field"
    component = unusual(cls)
    before = state(component)

    with pytest.raises(AttributeError):
        component.misspelt = 1
    for each in fields(cls):
        takes_anything = each.name == "text" or (each.type is Any and not each.convert)
        if not takes_anything or dataclasses.is_dataclass(cls):
            with pytest.raises((AttributeError, TypeError, ValueError), match=f"(?i){each.name}"):
                setattr(component, each.name, Ellipsis)
                pytest.fail(f"{each.label} takes anything")
    assert state(component) == before

    for twin in (
        copy.copy(component),
        copy.deepcopy(component),
        pickle.loads(pickle.dumps(component)),
    ):
        assert type(twin) is cls and state(twin) == before

    world = World()
    world.spawn(Transform())
    entity = world.spawn(component)
    world.wait_for_assets()
    assert state(world.get(world.clone(entity), cls)) == before
    world.save(tmp_path / "all.scene")
    assert state(World.load(tmp_path / "all.scene").get(entity, cls)) == before

    mine = subclass_of(cls)(*ARGUMENTS.get(cls.__name__, list)())
    assert world.get(world.spawn(mine), cls) is mine

    entry = REFERENCE.partition(f"\n### {cls.__name__}\n")[2].partition("\n### ")[0]
    assert entry and all(f"- `{each.name}: " in entry for each in fields(cls))


def test_every_public_class_that_an_entity_can_own_is_a_plugins_component():
    public = [getattr(engine, name) for name in engine.__all__]
    owned = {c for c in public if isinstance(c, type) and issubclass(c, engine.Component)}
    assert owned - {engine.Component, engine.Packed} <= set(COMPONENTS)
