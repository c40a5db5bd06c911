"""Every edit can be undone and redone, and none is lost."""

import random
from contextlib import suppress

import pytest
from scene_samples import Enemy, Holder, Mood, Motion, Weapon, robot

from engine import (
    Animator,
    AssetError,
    Camera,
    Collider,
    EntityError,
    Fog,
    Light,
    Material,
    Mesh,
    ModelInstance,
    Morph,
    Name,
    RigidBody,
    Skeleton,
    Transform,
    World,
)
from engine.editor.document import Document, Import
from engine.editor.scene_file import OpenScene
from engine.editor.tree_panel import list_rows


@pytest.fixture
def path(tmp_path):
    robot().save(tmp_path / "robot.glb")
    camp = World()
    camp.spawn(Name("tent"), Mesh.cube(), parent=camp.spawn(Name("camp"), Enemy()))
    camp.save(tmp_path / "camp.scene")
    return tmp_path / "a.scene"


def random_edit(document, rng, folder):
    world = document.world

    def having(cls):
        return rng.choice([entity for entity, _ in world.query(cls)])

    def move():
        with document.moving("Move") as transforms:
            for transform in transforms.values():
                transform.rotate((1, 2, 3), 99 * rng.random())

    def strip(entity):
        document.remove(entity, rng.choice(list(world.registry.held_by(entity))))

    entities, number = world.entities(), rng.random()
    entity = rng.choice(entities)
    document.selection = rng.sample(entities, min(2, len(entities)))
    parts = [Enemy(), Weapon(), Motion(), Light.point(), Camera(), Collider(), RigidBody()]
    rng.choice([
        lambda: document.spawn("cube", Mesh.cube(), Material("red"), at=(number, 0, 0)),
        lambda: document.bring_in(folder / "robot.glb", fit=Import("z", height=2)),
        lambda: document.bring_in(folder / "camp.scene"),
        document.delete, document.duplicate, document.drop, move,
        lambda: document.reparent(document.topmost(), entity),
        lambda: document.reparent(document.topmost(), None),
        lambda: document.rename(entity, str(number)),
        lambda: document.hide(document.selection),
        lambda: document.put(entity, rng.choice(parts)),
        lambda: document.put(entity, rng.choice(parts)),
        lambda: strip(entity),
        lambda: document.reveal_bones(having(Skeleton)),
        lambda: document.set_variant(having(ModelInstance), "rich"),
        lambda: document.pose(having(Animator), rng.choice(["wave", "nod", None]), number),
        lambda: document.set_field(having(Transform), Transform, "euler", (400 * number, 130, 0)),
        lambda: document.set_field(having(Material), Material, "clearcoat", number),
        lambda: document.set_field(having(Morph), Morph, "weights", [number]),
        lambda: document.set_field(having(Light), Light, "intensity", number),
        lambda: document.set_field(having(Collider), Collider, "friction", number),
        lambda: document.set_field(having(Weapon), Weapon, "damage", number),
        lambda: document.set_field(having(Enemy), Enemy, "mood", Mood.ANGRY),
        lambda: document.write(lambda: world, "fog", Fog(distance=1 + number)),
        document.history.undo,
    ])()  # fmt: skip
    document.history.end_gesture()


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 7])
def test_undoing_all_gives_the_first_text_and_redoing_all_the_last(path, seed):
    start = Document(World())
    for _ in range(2):
        start.bring_in(path.with_name("robot.glb"))
    start.spawn("data", Holder([1]))
    start.world.save(path)
    document, rng = Document(World.load(path)), random.Random(seed)

    def text():
        document.world.save(path)
        return path.read_text("utf-8")

    first, history = path.read_text("utf-8"), document.history
    for _ in range(40):
        with suppress(IndexError, ValueError, EntityError, AssetError):  # It changes nothing.
            random_edit(document, rng, path.parent)
    last, count = text(), len(history.done)
    assert count > 10
    for _ in range(2):
        for _ in range(count):
            history.undo()
        assert text() == first
        for _ in range(count):
            history.redo()
        assert text() == last


def test_a_drag_is_one_edit_and_a_refused_value_is_none():
    document = Document(World())
    entity = document.spawn("eye", Camera(far=10))
    for near in (1, 2, 3):
        document.set_field(entity, Camera, "near", near)
    with pytest.raises(ValueError, match="past its near"):
        document.set_field(entity, Camera, "near", 20)
    assert document.world.get(entity, Camera).near == 3 and len(document.history.done) == 2
    document.history.undo()
    assert document.world.get(entity, Camera).near is None


def test_what_is_brought_in_is_fitted_and_can_be_dropped(path):
    document = Document(World())
    document.spawn("table", Mesh.cube((9, 1, 9)))
    entity = document.bring_in(path.with_name("robot.glb"), (0, 5, 0), Import("z", height=3))
    box = document.world.bounds(entity)
    assert (box.min.y, box.max.y) == pytest.approx((5, 8))
    document.drop()
    assert document.world.bounds(entity).min.y == pytest.approx(1)


def test_an_unchanged_scene_is_not_rewritten_and_a_recovery_file_holds_the_edits(path):
    path.write_text(written := '{"scene":1,"entities":{"1":{"game.Boss":{"hp":3}}}}')
    scene = OpenScene(path)
    scene.save()
    assert path.read_text() == written and not scene.is_modified
    scene.document.rename(1, "boss")
    scene.keep_safe(at_once=True)
    after_a_crash = OpenScene(path)
    assert after_a_crash.can_recover and not after_a_crash.document.world.find_all("boss")
    after_a_crash.recover()
    after_a_crash.keep_safe(at_once=True)
    assert after_a_crash.is_modified and after_a_crash.recovery.exists()
    after_a_crash.save()
    assert '"game.Boss": {"hp": 3}' in path.read_text() and '"boss"' in path.read_text()
    assert not after_a_crash.recovery.exists() and scene.changed_on_disk


def test_the_tree_lists_entities_without_making_any_of_bones():
    world = World()
    root = world.spawn(robot())
    sword = world.spawn(Name("Sword"), Enemy(), parent=(hand := world.find("hand")))
    before = world.entities()
    assert [row.entity for row in list_rows(world, set())] == [root]
    rows = list_rows(world, {root, hand})
    assert [(row.entity, row.depth) for row in rows[:3]] == [(root, 0), (hand, 1), (sword, 2)]
    assert list_rows(world, set(), "swo") == list_rows(world, set(), "enemy") == [(sword, 0, False)]
    assert world.entities() == before
