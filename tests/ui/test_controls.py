import random

import pytest

from engine import (
    Button,
    Camera,
    Clicked,
    Dropdown,
    Grid,
    Hidden,
    Mesh,
    Orbit,
    Panel,
    Picture,
    Row,
    Slider,
    Stack,
    Submitted,
    Text,
    TextField,
    Theme,
    Toggle,
    ValueChanged,
    World,
    testing,
)  # fmt: skip
from engine.ui import quads


def tap(world, *chords):
    """A step for each chord, such as "shift+left"."""
    for chord in chords:
        world.input.tap(*chord.split("+"))
        world.step()


def type_text(world, text):
    world.input.type_text(text)
    world.step()


def drag(world, start, end):
    world.input.move_mouse(start)
    world.input.press("mouse_left")
    world.step()
    world.input.move_mouse(end)
    world.step()
    world.input.release("mouse_left")
    world.step()


@pytest.fixture
def settings(world, put):
    widgets = (
        Slider("Volume", 0.5), Toggle("Shadows"), Dropdown("Size", range(20)), TextField("Name"),
        Button("Locked", enabled=False), Button("Back"),
    )  # fmt: skip
    put(Panel(modal=True), Text("Settings"), *widgets)
    return widgets


def test_a_test_works_widgets_by_their_text(world, settings):
    changes = []
    world.on(ValueChanged, lambda change: changes.append(change.value))
    wanted = {"Volume": 0.25, "Shadows": True, "Size": 17, "Name": "Zoë"}
    for text, value in wanted.items():
        testing.set_value(world, text, value)
        assert testing.find_widget(world, text).value == value
    assert changes == list(wanted.values())
    assert [event.value for event in world.events(Submitted)] == ["Zoë"]
    testing.click(world, "Back")
    assert [world.get(event.entity, Button).text for event in world.events(Clicked)] == ["Back"]
    assert testing.shown_text(world) == ["Settings", *wanted, "Locked", "Back"]


def test_a_test_fails_where_a_player_would(world, settings, put):
    for attempt, message in (
        (lambda: testing.click(world, "Bak"), "nothing shows 'Bak'.*'Back'"),
        (lambda: testing.click(world, "Locked"), "it is disabled"),
        (lambda: testing.set_value(world, "Volume", 2), "it became 1.0"),
        (lambda: testing.set_value(world, "Size", 99), "but not 99"),
    ):
        with pytest.raises(AssertionError, match=message):
            attempt()
    dialog = put(Panel(modal=True, anchor="top_left"), Button("Back"))
    with pytest.raises(AssertionError, match="choose with under="):
        testing.click(world, "Back")
    testing.click(world, "Back", under=dialog)
    with pytest.raises(AssertionError, match="something covers it"):
        testing.click(world, "Shadows")


def test_a_slider_follows_a_drag_past_its_ends_in_steps(world):
    world.spawn(slider := Slider("", 0, -1, 1, step=0.1, show_value=False, width=222))
    x, y = slider.rect.center
    for end, value in (((x + 31, y + 300), 0.3), ((0, 0), -1), ((1279, 0), 1)):
        drag(world, (x, y), end)
        assert slider.value == value
    assert [Slider(step=0.25, maximum=2).format(1), Slider().format(0.5)] == ["1.00", "50%"]


def test_values_are_checked():
    for make in (lambda: Slider("", 0, 1, 1), lambda: Dropdown("", ["a"], "b"), lambda: Grid(0)):
        with pytest.raises(ValueError):
            make()
    dropdown = Dropdown("", ["a", "b"], "b")
    with pytest.raises(ValueError, match=r"Dropdown\.value is one of 'a', 'b', not 'c'"):
        dropdown.value = "c"
    dropdown.options = ["c", "b"]
    assert dropdown.value == "b"
    dropdown.options = ["d"]
    assert dropdown.value == "d" and TextField("", "a\r\nb\0").value == "a b"


def test_an_open_list_takes_the_click_from_what_is_under_it(world, settings):
    size, back = settings[2], settings[-1]
    testing.click(world, "Size")
    world.input.click((back.rect.right - 30, back.rect.center[1]))
    world.step()
    assert size.value > 0 and not world.events(Clicked)
    chosen = size.value
    testing.click(world, "Size")
    world.input.click((5, 5))
    world.step()
    assert size.value == chosen and not size.focused


@pytest.mark.parametrize("pad", ["", "pad_"])
def test_a_menu_is_worked_with_keys_or_a_pad(world, settings, pad):
    volume, shadows, size, name, _, back = settings
    up, down, left, right = (pad + way for way in ("up", "down", "left", "right"))
    accept, cancel = ("pad_a", "pad_b") if pad else ("enter", "escape")
    tap(world, down, right, right, left, down, accept, down, right)
    assert (volume.value, shadows.value, size.value) == (0.55, True, 1)
    tap(world, accept, down, down, accept, accept, down, cancel)
    assert size.value == 3 and size.focused and not world.input.pressed(cancel)
    tap(world, down)
    assert name.focused
    tap(world, down, accept)
    assert back.focused and len(world.events(Clicked)) == 1 and not world.input.pressed("jump")
    tap(world, down)
    assert volume.focused
    tap(world, up, cancel)
    assert not back.focused and world.input.pressed(cancel)  # The game may close the menu.


def test_a_held_stick_repeats_and_does_not_move_the_hero(world, put):
    put(Panel(modal=True), *(buttons := [Button(str(n)) for n in range(30)]))
    world.input.set_axis("left_stick", (0, -1))
    testing.run(world, 0.3)
    assert buttons[0].focused and world.input.vector("move").y == 0
    testing.run(world, 2)
    (focused,) = (button for button in buttons if button.focused)
    assert 14 <= int(focused.text) <= 20 and focused.rect.bottom <= 720 - 16 - 24 + 1e-6


def test_arrows_move_through_a_grid_and_tab_through_its_order(world, put):
    put(Grid(3), *(cells := [Button(str(n)) for n in range(8)]))
    cells[0].focus()
    for key, index in zip(
        ["right", "down", "right", "right", "down", "tab", "shift+tab", "up"],
        [1, 4, 5, 5, 7, 0, 7, 4],
        strict=True,
    ):
        tap(world, key)
        assert cells[index].focused, key


def test_a_hud_leaves_the_game_its_keys(world, put):
    put(Panel(), slider := Slider("Speed"), Button("Reset"))
    world.input.bind("map", "tab")
    testing.click(world, "Reset")
    for key in ("down", "space", "tab", "pad_a", "enter"):
        tap(world, key)
        assert world.input.pressed(key) and not world.events(Clicked) and not slider.focused
    tap(world, "pad_down")
    assert slider.focused


def test_the_focus_goes_into_a_dialog_and_comes_back(world, put):
    put(Panel(modal=True), Button("Load"), delete := Button("Delete"))
    delete.focus()
    world.step()
    dialog = put(Panel(modal=True, anchor="top"), no := Button("No"), Button("Yes"))
    tap(world, "tab", "tab")
    assert no.focused
    world.add(dialog, Hidden())
    world.step()
    assert delete.focused


def test_a_panel_keeps_clicks_and_the_wheel_from_the_camera(world, put):
    world.spawn(Mesh.cube())
    world.spawn(Camera(), orbit := Orbit(yaw=0, distance=5))
    put(panel := Panel(height=200), *[Text(f"Line {n}") for n in range(30)])
    drag(world, panel.rect.center, (0, 0))
    world.input.move_mouse(panel.rect.center)
    world.input.scroll(-2)
    testing.run(world, 0.2)
    assert (orbit.yaw, orbit.distance, panel.scroll) == (0, 5, 120)
    drag(world, (5, 5), (200, 5))
    assert orbit.yaw != 0


@pytest.mark.parametrize("kind", [Stack, Row])
def test_a_scroll_bar_is_dragged_and_hidden_rows_take_no_click(world, put, kind):
    buttons = [Button(str(n), size=(80, 80)) for n in range(10)]
    put(box := kind(width=200, height=200, gap=0), *buttons)
    world.input.click(buttons[4].rect.center)
    world.step()
    assert not world.events(Clicked) and world.input.pressed("mouse_left")
    grip = (box.rect.right - 6, 30) if kind is Stack else (40, box.rect.bottom - 6)
    drag(world, grip, (700, 700))
    assert box.scroll == 600
    testing.click(world, "1")
    assert box.scroll == 80 and len(world.events(Clicked)) == 1


def test_a_picture_in_front_shields_any_control(world, put):
    put(Panel(), toggle := Toggle("Sound"))
    world.spawn(Picture(fill=True, z=1))
    world.input.click(toggle.rect.center)
    tap(world, "tab")
    assert not toggle.value and not toggle.focused


@pytest.fixture
def entry(world):
    world.spawn(field := TextField(value="one two three", width=400))
    field.focus()
    world.step()
    return field


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        ("", "X"), ("end", "one two threeX"), ("left", "Xone two three"),
        ("home right delete", "oXe two three"), ("end backspace left", "one two thrXe"),
        ("end ctrl+left shift+left shift+left", "one twXthree"),
        ("home ctrl+right shift+end", "oneX"), ("end ctrl+backspace", "one two X"),
        ("home ctrl+shift+right ctrl+x end ctrl+v", " two threeoneX"),
        ("ctrl+c end ctrl+v ctrl+z", "one two threeX"), ("delete ctrl+z ctrl+y", "X"),
    ],
)  # fmt: skip
def test_editing_keys(world, entry, keys, result):
    tap(world, *keys.split())
    type_text(world, "X")
    assert entry.value == result


def test_typing_is_kept_from_the_game_and_held_keys_repeat(world, entry):
    world.input.press("w", "backspace", "f1")
    type_text(world, "www")
    assert not world.input.down("move") and world.input.pressed("f1")
    world.input.repeat("backspace")
    world.step()
    assert entry.value == "ww"
    tap(world, "escape")
    assert not entry.focused and not world.input.pressed("escape")


def test_the_mouse_selects(world, entry):
    left, y = entry.rect.left + 11, entry.rect.center[1]
    world.spawn(ruler := Text("one two"))
    drag(world, (left + ruler.rect.width, y), (0, 0))
    tap(world, "ctrl+c")
    assert world.input.clipboard == "one two"
    for _ in range(2):
        world.input.click((left + ruler.rect.width - 10, y))
        world.step()
    type_text(world, "2")
    assert entry.value == "one 2 three"


def test_editing_goes_by_whole_letters_and_by_direction(world, entry):
    type_text(world, "e\u0301👩\u200d🚀")
    tap(world, "backspace")
    assert entry.value == "e\u0301"
    tap(world, "ctrl+a")
    type_text(world, "אב")
    tap(world, "right")  # Toward the start of a right-to-left line.
    type_text(world, "ג")
    assert entry.value == "אגב"


def test_a_paste_is_one_line_and_stops_at_the_limit(world, entry):
    entry.max_length, world.input.clipboard = 6, "ab\ncde\u0301" + "x" * 10**6
    tap(world, "ctrl+v")
    assert entry.value == "ab cd"


def test_a_menu_is_saved_and_cloned_with_its_values(world, settings, tmp_path):
    testing.set_value(world, "Size", 4)
    world.resource(Theme).accent = "orange"
    world.save(tmp_path / "menu.scene")
    again = World.load(tmp_path / "menu.scene")
    assert again.resource(Theme).accent == world.resource(Theme).accent
    assert [testing.find_widget(again, each.text) for each in settings] == list(settings)
    copy = again.clone(next(again.query(Panel))[0])
    testing.set_value(again, "Size", 7, under=copy)
    assert [each.value for _, each in again.query(Dropdown)] == [4, 7]


def test_random_input_and_edits_break_nothing(world, settings, put):
    rng = random.Random(5)
    keys = ["tab", "up", "down", "left", "right", "enter", "escape", "space", "backspace"]
    keys += ["ctrl+a", "ctrl+z", "pad_a", "pad_b"]
    size, name = settings[2:4]
    put(Stack(height=90, z=1), *[Toggle(str(n)) for n in range(9)])
    entities = world.entities()
    acts = [
        *[lambda: world.input.tap(*rng.choice(keys).split("+"))] * 6,
        *[lambda: world.input.click((rng.uniform(400, 900), rng.uniform(150, 600)))] * 3,
        lambda: rng.choice([world.input.press, world.input.release])("mouse_left"),
        lambda: world.input.scroll(rng.uniform(-3, 3)),
        lambda: world.input.type_text(rng.choice(["a b", "שלום", "\u0301", "😀"])),
        lambda: setattr(size, "options", range(rng.choice([0, 3, 20]))),
        lambda: setattr(name, "value", "x" * rng.randrange(3)),
        lambda: setattr(rng.choice(settings), "enabled", rng.random() < 0.8),
        lambda: world.try_remove(each := rng.choice(entities), Hidden) or world.add(each, Hidden()),
        lambda: [world.try_remove(each, Hidden) for each in entities],
        lambda: rng.choice(settings).focus(),
    ]
    for _ in range(1500):
        rng.choice(acts)()
        quads(world, (1280, 720), 1, None) if rng.random() < 0.2 else world.step()
        assert sum(each.focused for each in settings) <= 1
        assert size.value in (size.options or [None])
