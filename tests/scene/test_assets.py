"""Loading in the background."""

import threading

import pytest

import engine.formats
from engine import (
    AssetError,
    AssetSystem,
    LightData,
    Mesh,
    Model,
    ModelFailed,
    ModelLoaded,
    ModelSource,
    Node,
    Transform,
    World,
)  # fmt: skip


@pytest.fixture
def gate(monkeypatch):
    """Holds up every load until it is set, and lists the files asked for."""
    opened, triangle = threading.Event(), Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    opened.paths = []

    def load(path, progress):
        opened.paths.append(path)
        assert opened.wait(30)
        light = LightData("sun", intensity=-1) if path.stem == "bad" else None
        return Model([Node("face", parts=[engine.Part(triangle, engine.Material())], light=light)])

    monkeypatch.setattr(engine.formats, "load", load)
    yield opened
    opened.set()


def test_a_file_becomes_the_entitys_model(tmp_path):
    (tmp_path / "one.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    world = World()
    entity = world.spawn(ModelSource(tmp_path / "one.obj"), Transform(scale=2))
    AssetSystem(world).process(wait=True)
    world.step()
    assert [event.entity for event in world.events(ModelLoaded)] == [entity]
    assert (world.get(entity, ModelSource).state, world.bounds(entity).max) == ("loaded", (2, 2, 0))


def test_frames_go_on_and_a_file_is_read_once_for_all_who_still_want_it(gate):
    world = World()
    entities = [world.spawn(ModelSource("a.obj")) for _ in range(4)]
    world.step()
    assert not len(world.triangles())
    world.despawn(entities[0])
    world.on(ModelLoaded, lambda event: world.despawn(entities[3]))
    gate.set()
    world.wait_for_assets()
    world.step()
    assert [event.entity for event in world.events(ModelLoaded)] == entities[1:3]
    assert (len(world.triangles()), len(gate.paths)) == (2, 1)


def test_waiting_includes_the_loads_that_handlers_start(gate):
    world, second = World(), ModelSource("b.obj")
    first = world.spawn(ModelSource("a.obj"))
    world.on(ModelLoaded, lambda event: event.entity == first and world.spawn(second))
    gate.set()
    world.wait_for_assets()
    assert second.state == "loaded"


def test_a_new_source_replaces_the_model(gate):
    world = World()
    entity = world.spawn(ModelSource("a.obj"))
    own = world.spawn(parent=entity)
    gate.set()
    world.wait_for_assets()
    old = world.find("face")
    world.add(entity, ModelSource("b.obj"))
    world.wait_for_assets()
    assert world.children(entity) == [own, world.find("face")]
    assert not world.exists(old)


@pytest.mark.parametrize("name", ["missing.obj", "bad.obj"])
def test_a_failure_is_an_event(name, tmp_path, request):
    if name == "bad.obj":
        request.getfixturevalue("gate").set()
    world = World()
    entity = world.spawn(ModelSource(tmp_path / name))
    world.wait_for_assets()
    world.step()
    [event] = world.events(ModelFailed)
    assert isinstance(event.error, AssetError) and name in str(event.error)
    assert (event.entity, world.get(entity, ModelSource).state) == (entity, "failed")
    assert world.entities() == [entity]


def test_bad_options_raise_at_once():
    with pytest.raises(TypeError, match="cahce"):
        ModelSource("a.obj", cahce=False)
    with pytest.raises(LookupError, match="utf-99"):
        ModelSource("a.obj", encoding="utf-99")


def test_a_load_with_a_bad_option_raises_and_does_not_stay_loading(tmp_path):
    (tmp_path / "a.obj").write_bytes(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    world, source = World(), ModelSource(tmp_path / "a.obj", up="sideways")
    world.spawn(source)
    with pytest.raises(ValueError, match="sideways"):
        world.wait_for_assets()
    assert source.state == "failed"
