"""Declared fields, and the vectors and rotations that the engine hands out."""

import copy
import dataclasses
import math
import pickle
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import pytest
from pyglm import glm

import engine
from engine import (
    Camera,
    ColorField,
    Component,
    Entity,
    Fog,
    Light,
    Material,
    Mesh,
    Record,
    Texture,
    Transform,
    Vec3Field,
    World,
    field,
    fields,
)


class Turret(Component):
    requires = (Transform,)

    target: Entity | None = None
    reach: float = field(10.0, above=0, unit="m", doc="How far it sees.")
    _: KW_ONLY
    mode: Literal["idle", "alert"] = "idle"
    rounds: int = field(6, low=0, high=6)
    armed: bool = True
    muzzle: Vec3Field = Vec3Field((0.0, 0.0, 1.0))
    beam: ColorField = ColorField((1, 0, 0))
    victims: list[Entity] = field(factory=list)
    serial: str = field("A1", readonly=True)
    heat: float = field(0.0, internal=True)


def test_fields_describe_a_class_in_order():
    found = {each.name: each for each in fields(Turret)}
    assert list(found)[:3] == ["target", "reach", "mode"] and "heat" not in found
    reach = found["reach"]
    assert (reach.default, reach.type, reach.above, reach.unit) == (10.0, float, 0, "m")
    assert (found["mode"].choices, found["victims"].default) == (("idle", "alert"), [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("target", 0), ("target", "hero"), ("reach", 0), ("reach", math.nan), ("reach", math.inf),
        ("reach", "far"), ("reach", None), ("mode", "asleep"), ("rounds", 7), ("rounds", 1.5),
        ("armed", "no"), ("armed", 2), ("muzzle", (1, 2)), ("beam", "rde"), ("victims", [None]),
    ],
)  # fmt: skip
def test_a_bad_value_names_its_field_and_changes_nothing(name, value):
    turret = Turret()
    with pytest.raises((TypeError, ValueError), match=f"Turret.{name}"):
        setattr(turret, name, value)
    with pytest.raises((TypeError, ValueError), match=f"Turret.{name}"):
        Turret(**{name: value})
    assert turret.to_state() == Turret().to_state()


def test_misspelt_and_read_only_fields_are_refused():
    with pytest.raises(TypeError, match="nearest: 'reach'"):
        Turret(raech=1)
    with pytest.raises(AttributeError, match="nearest: 'reach'"):
        Turret().raech = 1
    with pytest.raises(AttributeError, match="read-only"):
        Turret(serial="B2").serial = "C3"
    with pytest.raises(TypeError, match="by position"):
        Turret(None, 1, "idle")


def test_an_element_write_reaches_the_field_or_changes_nothing():
    turret = Turret()
    turret.muzzle.y += 2
    held = turret.muzzle
    with pytest.raises(ValueError, match="finite"):
        held.x = math.inf
    assert held == turret.muzzle == (0, 2, 1)
    assert repr(turret) == "Turret(muzzle=(0.0, 2.0, 1.0))"


def test_a_write_is_undone_if_what_it_triggers_fails():
    class Valve(Record):
        flow: float = field(0.0, changed=lambda self: 1 / (self.flow - 5))

    valve = Valve()
    valve.flow = 2
    with pytest.raises(ZeroDivisionError):
        valve.flow = 5
    assert valve.flow == 2


def test_a_dataclass_has_fields_from_its_annotations():
    @dataclass
    class Chaser:
        prey: Entity
        speed: float = dataclasses.field(default=2.0, metadata={"low": 0, "formerly": ["pace"]})
        mood: Literal["calm", "wild"] = "calm"

    prey, speed, mood = fields(Chaser)
    assert prey.required and (speed.default, speed.formerly) == (2.0, ["pace"])
    assert mood.choices == ("calm", "wild") and speed.check(3) == 3.0
    with pytest.raises(ValueError, match=r"Chaser\.speed must be at least 0"):
        speed.check(-1)


@pytest.mark.parametrize("slots", [False, True])
def test_a_dataclass_can_extend_an_engine_component(slots):
    @dataclass(slots=slots)
    class Minimap(Camera):
        zoom: float = 2.0
        marks: list[str] = dataclasses.field(default_factory=list)

    made = Minimap(fov=60, zoom=3)
    made.marks.append("here")
    twin = copy.copy(made)
    assert (twin.fov, twin.zoom, twin.marks, Minimap().marks) == (60, 3, ["here"], [])


def test_a_subclass_keeps_attributes_that_its_own_methods_set():
    class Tagged(Material):
        def __init__(self, tag):
            super().__init__("red")
            self.tag = tag

    twin = copy.copy(Tagged("lava"))
    assert (twin.tag, twin.color) == ("lava", (1, 0, 0, 1))


@pytest.mark.parametrize("thing", [Fog(), World().environment, World().clock, Texture([[0]])])
def test_what_is_no_component_says_where_it_goes(thing):
    with pytest.raises(TypeError, match="not a component: "):
        World().spawn(thing)


def test_a_subclass_of_a_light_can_add_fields():
    class Torch(Light):
        flicker: float = 0.5

    world = World()
    torch = Torch("point", flicker=0.25)
    world.spawn(Light.sun())
    entity = world.spawn(torch)
    with world.arrays(Light) as lights:
        lights.intensity = 7
    torch.flicker += 1
    world.despawn(entity)
    assert (torch.intensity, torch.flicker) == (7, 1.25)


def handed_out():
    world, transform = World(), Transform((1, 2, 3), euler=(30, 20, 10))
    world.spawn(Mesh.cube(), transform)
    hit, box = world.raycast((1, 9, 3), (0, -1, 0)), world.bounds()
    names = "position rotation scale euler world_position world_rotation forward right up"
    return [getattr(transform, name) for name in names.split()] + [
        *(hit.point, hit.normal, box.min, box.max, box.center, box.size),
        *Camera().ray(transform, (3, 4), (10, 10)),
        world.move_direction(),
    ]


@pytest.mark.parametrize("index", range(18))
def test_a_value_survives_numpy_lists_approx_and_copies(index):
    value = handed_out()[index]
    numbers = [value.x, value.y, value.z, *([value.w] if len(value) == 4 else [])]
    assert (
        list(value) == np.array(value).tolist() == [value[i] for i in range(len(value))] == numbers
    )
    assert value == pytest.approx(numbers) and value != pytest.approx([n + 1 for n in numbers])
    assert not (value != pytest.approx(numbers))  # noqa: SIM202
    assert copy.deepcopy(value) == pickle.loads(pickle.dumps(value)) == value


@pytest.mark.parametrize(
    "use",
    [
        glm.quat, glm.mat4_cast, glm.inverse, glm.angle, glm.axis, glm.eulerAngles,
        lambda q: glm.slerp(q, glm.quat(), 0.3), lambda q: glm.angleAxis(1, glm.vec3(1, 0, 0)) * q,
        lambda q: q * q, lambda q: q * glm.vec3(1, 2, 3), lambda q: -q,
    ],
)  # fmt: skip
def test_glm_reads_a_rotation_as_it_does_its_own(use):
    rotation = Transform(euler=(30, 20, 10)).rotation
    assert use(rotation) == use(glm.quat(rotation.w, rotation.x, rotation.y, rotation.z))


def test_a_rotation_is_never_written_to_no_effect_or_in_the_wrong_order():
    transform = Transform(euler=(30, 0, 0))
    with pytest.raises(AttributeError, match="rotation"):
        transform.rotation.x = 0.5
    with pytest.raises(TypeError, match="vec4"):
        transform.rotation = glm.normalize(transform.rotation)
    transform.rotation *= glm.angleAxis(math.radians(15), glm.vec3(0, 1, 0))
    assert transform.yaw == pytest.approx(45, abs=1e-4)


@pytest.mark.parametrize(("name", "axis"), [("yaw", 1), ("pitch", 0), ("roll", 2)])
def test_an_angle_can_be_added_to_through_a_whole_turn_and_in_a_copy(name, axis):
    transform = Transform()
    for degrees in range(10, 730, 10):
        transform = transform.copy()
        setattr(transform, name, getattr(transform, name) + 10)
        expected = glm.angleAxis(math.radians(degrees), glm.vec3(np.eye(3)[axis]))
        assert abs(glm.dot(glm.quat(transform.rotation), expected)) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("start", "end", "halfway"),
    [(170, -170, 180), (0, 270, -45), (0, 720, 360), (740, 0, 730), (740, 20, 380)],
)
def test_an_angle_is_tweened_the_short_way_unless_it_is_whole_turns(start, end, halfway):
    world, transform = World(), Transform(euler=(start, 0, 0))
    world.tween(transform, 1, yaw=end)
    world.step(0.5)
    assert transform.yaw == pytest.approx(halfway)
    world.step(0.5)
    assert transform.yaw == end


class Bag(Component):
    items: list[str] = ["map"]  # noqa: RUF012
    counts: dict[str, int] = field({})
    seen: set[int] = field(factory=set)
    corner: tuple[float, float] = (0.0, 0.0)


def test_a_container_as_a_default_is_not_shared():
    first, second = Bag(), Bag()
    first.items.append("key")
    first.counts["key"] = 1
    assert (second.items, second.counts, Bag().items) == (["map"], {}, ["map"])
    assert first.items == ["map", "key"]


def test_a_copy_has_its_own_containers():
    original = Bag(counts={"key": 1}, seen={1})
    made = copy.copy(original)
    made.counts.clear()
    made.seen.clear()
    assert (original.counts, original.seen) == ({"key": 1}, {1})


@pytest.mark.parametrize("name", ["items", "counts", "seen", "corner"])
def test_a_container_field_refuses_another_kind(name):
    with pytest.raises(TypeError, match=f"Bag.{name}"):
        Bag(**{name: "text"})


def test_a_list_given_for_a_tuple_becomes_one():
    assert Bag(corner=[1, 2]).corner == (1, 2)


def test_a_task_refuses_an_attribute_that_nothing_would_read():
    with pytest.raises(AttributeError, match="paused"):
        World().after(1, print).paused = True


@pytest.mark.parametrize(
    ("made", "misspelt"),
    [
        (engine.Node("lid"), "postion"),
        (engine.Part(engine.Mesh.cube(), engine.Material()), "materal"),
        (engine.Recording(), "step"),
        (engine.FrameStats(), "draws"),
    ],
)
def test_plain_data_refuses_a_misspelt_attribute(made, misspelt):
    with pytest.raises(AttributeError, match=misspelt):
        setattr(made, misspelt, 1)


def test_every_kind_of_glm_value_can_be_pickled():
    values = [glm.vec3(1, 2, 3), glm.ivec2(4, 5), glm.dquat(1, 2, 3, 4), glm.mat3x2(*range(6))]
    values.append(glm.mat4()[1])
    assert pickle.loads(pickle.dumps(values)) == values
    numbers = glm.array.from_numbers(glm.float32, 1, 2)
    assert copy.deepcopy(numbers) == numbers


def test_a_vector_or_array_as_a_default_is_each_owners_own():
    class Drift(Component):
        velocity: glm.vec3 = glm.vec3()
        history: np.ndarray = np.zeros(2)

    first, second = Drift(), Drift()
    first.velocity += (1, 0, 0)
    first.history[0] = 1
    assert (first.velocity.x, first.history[0]) == (1, 1)
    assert (second.velocity.x, second.history[0]) == (0, 0)
