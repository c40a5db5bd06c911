"""Columns, and users' packed components."""

import copy
import pickle

import numpy as np
import pytest
from pyglm import glm

from engine import Column, Light, Material, Mesh, Packed, Transform, Vec3Field, World, field


class Velocity(Packed):
    linear = Column((0.0, 0.0, 0.0))
    drag = Column(0.5)
    bounces = Column(0)


class Tag:
    pass


def test_views_are_aligned_ascending_and_written_back():
    world = World()
    entities = [world.spawn(Transform((i, 0, 0))) for i in range(40)]
    for entity in entities[::-2]:
        world.add(entity, Velocity((0, entity, 0)))
    with world.arrays(Transform, Velocity) as (places, speeds):
        assert places.entities.tolist() == speeds.entities.tolist() == entities[1::2]
        places.position += speeds.linear
        speeds.bounces += 2
    assert [tuple(t.position) for _, t in world.query(Transform)] == [
        (e - 1, 0 if e % 2 else e, 0) for e in entities
    ]
    assert {v.bounces for _, v in world.query(Velocity)} == {2}


def test_having_selects_and_rotations_are_xyzw():
    world = World()
    world.spawn(Transform())
    tagged = world.spawn(Transform(), Tag())
    with world.arrays(Transform, having=Tag) as view:
        assert (view.entities.tolist(), view.rotation.tolist()) == ([tagged], [[0, 0, 0, 1]])
        view.rotation = glm.angleAxis(glm.pi() / 2, glm.vec3(0, 1, 0))
    np.testing.assert_allclose(world.get(tagged, Transform).forward, (-1, 0, 0), atol=1e-6)


def test_an_empty_selection_works():
    with World().arrays(Transform, Velocity, Material, Light) as (places, speeds, paints, lights):
        places.rotation *= 2
        paints.color *= 0.5
        lights.intensity *= 2
        assert speeds.linear.shape == (0, 3)


def test_a_row_that_changes_hands_inside_a_block_is_not_written():
    world = World()
    gone, kept = world.spawn(Transform(), Velocity()), world.spawn(Transform(), Velocity())
    with world.arrays(Transform, Velocity) as (places, speeds):
        world.despawn(gone)
        fresh = [world.spawn(Transform((7, 7, 7)), Velocity(drag=7)) for _ in range(100)]
        places.position += 1
        speeds.drag = 1
    assert (world.get(kept, Transform).position, world.get(kept, Velocity).drag) == ((1, 1, 1), 1)
    assert {(world.get(e, Transform).x, world.get(e, Velocity).drag) for e in fresh} == {(7, 7)}


def test_writes_through_a_component_inside_a_block_are_kept():
    world, place = World(), Transform()
    world.spawn(place)
    with world.arrays(Transform) as view:
        view.position[:, 0] = 1
        place.y = 2
    assert place.position == (1, 2, 0)


@pytest.mark.parametrize(
    ("name", "value"), [("position", np.nan), ("rotation", 0), ("rotation", 1e30)]
)
def test_a_bad_value_names_its_entity_and_nothing_is_written(name, value):
    world = World()
    world.spawn(Transform()), world.spawn(Transform())
    with pytest.raises(ValueError, match="entity 2"), world.arrays(Transform) as view:
        view.scale *= 2
        getattr(view, name)[1] = value
    assert world.get(1, Transform).scale == (1, 1, 1)


def test_no_write_is_silently_lost():
    world = World()
    world.spawn(Velocity())
    with world.arrays(Velocity) as view:
        drag = view.drag
        with pytest.raises(AttributeError, match="'drag'"):
            view.darg = 1
        with pytest.raises(TypeError):
            view.bounces = 0.5
    with pytest.raises(ValueError, match="read-only"):
        drag[0] = 1
    with pytest.raises(TypeError, match="Packed"):
        world.arrays(Tag)


@pytest.mark.parametrize("option", [{"readonly": True}, {"changed": print}])
def test_arrays_refuse_a_write_that_would_pass_by_a_fields_rule(option):
    class Guarded(Packed):
        value = Column(1.0, **option)

    world = World()
    world.spawn(guarded := Guarded())
    with pytest.raises(ValueError, match="read-only"), world.arrays(Guarded) as view:
        view.value += 1
    assert guarded.value == 1


def test_material_columns_are_srgb():
    world, material = World(), Material((0.2, 0.4, 0.6, 0.5))
    world.spawn(Mesh.cube(), material)
    with world.arrays(Material) as view:
        np.testing.assert_allclose(view.color, [(0.2, 0.4, 0.6)], atol=1e-6)
        view.color[:, 0] = 1
    np.testing.assert_allclose(material.replace().color, (1, 0.4, 0.6, 0.5), atol=1e-6)


def test_packed_fields_are_checked():
    velocity = Velocity()
    velocity.linear.y += 2
    assert velocity.linear == (0, 2, 0)
    for settings in ({"darg": 1}, {"linear": 1}, {"drag": "a"}):
        with pytest.raises(TypeError):
            Velocity(**settings)
    with pytest.raises(TypeError, match="twice"):
        Velocity((0, 0, 0), linear=(1, 1, 1))
    for settings in ({"drag": np.nan}, {"bounces": 0.5}):
        with pytest.raises(ValueError, match="cannot be"):
            Velocity(**settings)


def test_packed_fields_come_from_every_base():
    class Heavy(Packed):
        mass = Column(2.0)

    class Both(Velocity, Heavy):
        pass

    assert (Both().mass, Both(drag=3).drag) == (2, 3)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))]
)
def test_a_copy_of_a_packed_component_is_free_and_separate(clone):
    world, velocity = World(), Velocity(drag=3)
    world.spawn(Velocity()), world.spawn(velocity)
    twin = clone(velocity)
    velocity.drag = 4
    assert world.get(world.spawn(twin), Velocity).drag == 3


class Ballast(Packed):
    mass: float = field(1.0, above=0, below=9)
    volume = Column(1.0, above=0, below=9)


@pytest.mark.parametrize("value", [-1.0, 0.0, 9.0])
@pytest.mark.parametrize("name", ["mass", "volume"])
def test_strict_limits_hold_for_columns(name, value):
    world = World()
    world.spawn(ballast := Ballast())
    with pytest.raises(ValueError, match=name):
        setattr(ballast, name, value)
    with pytest.raises(ValueError, match=name), world.arrays(Ballast) as columns:
        setattr(columns, name, value)
    assert getattr(ballast, name) == 1


def test_a_packed_float_with_a_whole_default_keeps_fractions():
    class Boat(Packed):
        speed: float = 1
        drift: Vec3Field = Vec3Field((0, 0, 0))
        size: tuple[float, float] = (1, 1)
        oars: int = 2

    boat = Boat(2.5, (0.5, 0, 0), (1.5, 1))
    assert (boat.speed, boat.drift.x, boat.size) == (2.5, 0.5, (1.5, 1))
    assert type(boat.oars) is int
