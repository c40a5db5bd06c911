"""The panels, worked through the input of their world, with no window."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from mid_play import CLASSES, write_font

from engine import Hidden, Material, Mesh, Name, Quit, Renderer, SwitchWorld, Transform, World
from engine.editor.editor import Editor
from engine.editor.inspector import addable, first_of
from engine.editor.scene_file import OpenScene

SIZE = (800, 500)
FIRST_ROW, ROW = 83, 19  # Of the tree, in pixels.


class User:
    def __init__(self, editor):
        self.editor, self.input = editor, editor.shell.input
        editor.viewport.renderer.close()
        editor.viewport.renderer = Renderer((1, 1), samples=1)
        self.input.resize(SIZE)
        self.wait(3)

    def wait(self, frames=3):
        for _ in range(frames):
            self.editor.shell.step(0.1)
            assert not self.editor.status[0], self.editor.status

    def click(self, point):
        self.input.click(point)
        self.wait(4)

    def drag(self, start, end):
        self.input.move_mouse(start)
        self.wait(2)
        self.input.press("mouse_left")
        for share in (0, 0.5, 1, 1):
            self.input.move_mouse(np.add(start, share * np.subtract(end, start)))
            self.wait(1)
        self.input.release("mouse_left")
        self.wait(2)

    def keys(self, *names):
        self.input.tap(*names)
        self.wait()

    def pixel(self, *point):
        viewport = self.editor.viewport
        camera, eye = viewport.camera
        return np.add(camera.project(eye, point, viewport.size), viewport.corner)


def lift(world):
    def rise(world, dt):
        world.get(1, Transform).y += 1
        assert world.get(1, Transform).y < 8, "too high"

    world.add_system(rise)


@pytest.fixture
def user(tmp_path):
    world = World()
    for x, color in ((-1, "red"), (1, "blue")):
        world.spawn(Name(color), Mesh.cube(), Material(color), Transform((x, 0, 0)))
    world.save(tmp_path / "a.scene")
    with closing(Editor(OpenScene(tmp_path / "a.scene"), setup=lift)) as editor:
        yield User(editor)


def test_picking_moving_undoing_and_saving(user):
    document = user.editor.document
    user.drag(user.pixel(-2, 1, 0), user.pixel(1.5, -1, 0))
    assert document.selection == [1, 2]
    user.click(user.pixel(0, 1.2, 0))
    assert not document.selection
    user.click(user.pixel(1.3, 0.3, 0.5))
    assert document.selection == [2]
    user.input.press("left_ctrl")
    user.drag(user.pixel(1, 0.4, 0), user.pixel(1, 0.93, 0))
    user.input.release("left_ctrl")
    assert document.world.get(2, Transform).position == (1, 0.5, 0)
    user.keys("left_ctrl", "z")
    assert document.world.get(2, Transform).y == 0 and not user.editor.scene.is_modified
    user.keys("left_ctrl", "y")
    user.keys("left_ctrl", "s")
    assert World.load(user.editor.scene.path).get(2, Transform).y == 0.5


def test_the_tree_reparents_renames_hides_and_deletes(user):
    world = user.editor.document.world
    user.drag((80, FIRST_ROW + ROW), (80, FIRST_ROW))
    assert world.parent(2) == 1 and world.get(2, Transform).x == 2
    user.click((80, FIRST_ROW + ROW))
    user.keys("f2")
    user.input.type_text("a ## b")
    user.keys("enter")
    user.keys("h")
    assert world.get(2, Name) == "a ## b" and world.has(2, Hidden)
    user.keys("delete")
    assert world.entities() == [1]


def test_play_pauses_on_an_error_and_stopping_restores_the_scene(user):
    editor = user.editor
    user.keys("f5")
    user.wait(8)
    assert editor.game.paused and "too high" in editor.game.error and "rise" in editor.game.times
    assert editor.document.world.get(1, Transform).y == 8
    user.keys("f8")
    assert editor.document.world.get(1, Transform).y == editor.document.world.time == 0


def test_a_playing_game_gets_the_input_that_an_app_would_give_it(user):
    user.input.gamepad(1).connect("Second")
    user.input.set_layout({"w": "z"})
    user.editor.play()
    game = user.editor.document.world.input
    user.input.gamepad(1).set_axis("left_stick", (0.5, 0))
    user.input.press("backspace")
    user.wait(2)
    assert game.gamepad(1).name == "Second" and game.label("w") == "Z"
    assert game.axis("move") == game.gamepad(1).axis("move") == pytest.approx(0.35 / 0.85)
    user.input.repeat("backspace")
    user.wait(1)
    assert game.repeated("backspace") and not game.pressed("backspace")
    user.input.release_all()
    user.wait(1)
    assert not game.held


def test_closing_asks_about_unsaved_changes(user):
    editor, quits = user.editor, []
    editor.shell.on(Quit, quits.append)
    editor.document.rename(1, "new")
    for key in ("escape", "enter"):
        assert not quits
        editor.dialogs.close()
        user.wait()
        user.keys(key)
    assert quits and World.load(editor.scene.path).find("new") == 1


def test_a_running_game_is_inspected_in_place():
    game, switches = World(), []
    game.spawn(Mesh.cube())
    with closing(Editor(game=game)) as editor:
        editor.shell.on(SwitchWorld, switches.append)
        user = User(editor)
        user.keys("f5")
        paused_at = game.time
        user.wait()
        assert game.time == paused_at > 0
        user.input.tap("f12")
        user.wait(1)
    assert switches == [SwitchWorld(game)] and game.entities() == [1]


def test_looking_at_every_component_changes_nothing(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "saving" / "mid_play", tmp_path / "game")
    write_font(folder)
    scene = OpenScene(folder / "game.scene", CLASSES)
    world = scene.document.world
    world.save(folder / "before.scene")
    kinds = {frozenset(map(type, world.components(e))): e for e in world.entities()}
    with closing(Editor(scene)) as editor:
        editor.viewport.draw = lambda *_: None  # Its many shaders take long to compile.
        editor.assets.open(tmp_path)
        user = User(editor)
        for entity in kinds.values():
            scene.document.selection = [entity]
            user.wait(1)
    world.save(folder / "after.scene")
    assert (folder / "after.scene").read_bytes() == (folder / "before.scene").read_bytes()


@pytest.mark.parametrize("ratio", [1, 2])
def test_the_panels_are_drawn_around_the_world(user, ratio):
    with Renderer((SIZE[0] * ratio, SIZE[1] * ratio), samples=1) as renderer:
        renderer.render(user.editor.shell)
        user.wait(1)
        color = renderer.render(user.editor.shell).color[::ratio, ::ratio]
    x, y = user.pixel(-1, 0, 0.5).astype(int)
    assert color[y, x, 0] > 2 * color[y, x, 2].astype(int)
    assert color[300, 50].tolist() == [0x23, 0x26, 0x2C, 255] and color[75:92, 40:80].max() > 200


def test_a_number_is_typed_into_the_inspector(user):
    user.click((80, FIRST_ROW))
    user.click((SIZE[0] - 65, 131))  # The middle of the position.
    user.input.type_text("2.5")
    user.keys("enter")
    document = user.editor.document
    assert document.world.get(1, Transform).y == 2.5
    document.history.undo()
    assert document.world.get(1, Transform).y == 0


def test_every_component_on_offer_can_be_added_shown_and_saved(user):
    document = user.editor.document
    document.selection, user.editor.viewport.draw = [1], lambda *_: None
    offered = addable(document)
    assert {"Collider", "Follow", "Light", "RigidBody", "Text"} <= {c.__name__ for c in offered}
    for cls in offered:
        document.put(1, first_of(cls, 1))
        user.wait(1)
        user.editor.scene.save()
        assert World.load(user.editor.scene.path).has(1, cls)
        document.history.undo()
