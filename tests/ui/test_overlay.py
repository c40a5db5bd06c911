import copy
import random
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from overlay_painter import paint
from PIL import ImageDraw, ImageFont

from engine import (
    AssetError,
    Bar,
    Button,
    Camera,
    Clicked,
    Hidden,
    Label,
    Mesh,
    Orbit,
    Picture,
    Renderer,
    Text,
    Texture,
    Transform,
    World,
)  # fmt: skip
from engine.ui import quads
from engine.ui.drawing import atlas, looks

BLACK = (0, 0, 0)


def ink(world, size=(320, 200), ratio=1.0):
    """Left, top, right and bottom of what shows on black."""
    rows, columns = np.nonzero(paint(world, size, ratio, BLACK).max(axis=2) > 0.1)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def world_of(*elements):
    world = World()
    return world, *(world.spawn(element) for element in elements)


def test_a_world_without_overlay_imports_no_pillow():
    code = (
        "import sys; from engine import World; from engine.ui import quads\n"
        "w = World(); w.step(); assert quads(w, (64, 64), 1, None) == []\n"
        "assert not {'PIL', 'pyglet'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
@pytest.mark.parametrize(
    ("anchor", "corner"),
    [
        ("top_left", (16, 16)), ("top", (140, 16)), ("right", (264, 90)), ("center", (140, 90)),
        ("bottom_right", (264, 164)), ((0.25, 1), (78, 164)),
    ],
)  # fmt: skip
def test_anchors_are_in_logical_pixels(anchor, corner, ratio):
    world, _ = world_of(Picture(size=(40, 20), anchor=anchor, offset=(2, -4)))
    left, top = corner[0] + 2, corner[1] - 4
    expected = [ratio * edge for edge in (left, top, left + 40, top + 20)]
    assert list(ink(world, (int(320 * ratio), int(200 * ratio)), ratio)) == expected


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_a_glyph_covers_what_freetype_makes_it_cover(ratio):
    world, _ = world_of(Text("R", font_size=32, outline=False, margin=0, offset=(0.2, 0.2)))
    size = round(32 * ratio)
    large = PIL.Image.new("L", (16 * 80, 16 * 80))  # So large that hinting plays no part.
    pen = 0, 16 * round(0.98 * size)
    ImageDraw.Draw(large).text(pen, "R", 255, ImageFont.load_default(16 * size), "ls")
    drawn = paint(world, (80, 80), ratio, BLACK)[..., 0]
    np.testing.assert_allclose(drawn, np.asarray(large.reduce(16)) / 255, atol=0.12)


@pytest.mark.parametrize("color", ["white", "black"])
def test_text_shows_on_its_own_colour(color):
    world, _ = world_of(Text("Score", color=color))
    assert np.ptp(paint(world, background=(color == "white",) * 3)) > 0.7


def test_text_wraps_and_aligns():
    world, _ = world_of(text := Text("one two three four five six " + "x" * 40, width=100))
    left, top, right, bottom = ink(world, (320, 400))
    assert right - left <= 101 and bottom - top > 4 * 22
    text.text, text.width, text.anchor = "a\nlong line", None, "top_right"
    picture = paint(world, background=BLACK)[..., 0] > 0.1
    assert [np.flatnonzero(picture[y : y + 27].any(axis=0)).max() // 4 for y in (16, 43)] == [
        75
    ] * 2


def test_any_text_draws_finite_quads():
    rng = random.Random(1)
    alphabet = "ab \n\r\t\0\x1b\u0301é中\u202e\ud800😀שלוםक्"
    world, _ = world_of(text := Text())
    for _ in range(60):
        text.text = "".join(rng.choices(alphabet, k=rng.randrange(12)))
        text.width = rng.choice([None, 1, 50])
        for _, rows in quads(world, (320, 200), 1, None):
            assert rows.dtype == np.float32 and rows.shape[1] == 12 and np.isfinite(rows).all()


def test_an_accented_letter_is_no_empty_box():
    pictures = [paint(world_of(Text(text))[0]) for text in ("é", "e\u0301", "\uffff")]
    assert np.array_equal(pictures[0], pictures[1])
    assert not np.array_equal(pictures[0], pictures[2])


def test_a_font_file(tmp_path):
    (file := tmp_path / "font.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    assert np.array_equal(*(paint(world_of(Text("Hi", font=f))[0]) for f in (file, None)))
    (bad := tmp_path / "bad.ttf").write_text("no font")
    with pytest.raises(AssetError, match=r"bad\.ttf: not a TrueType"):
        Text("Hi", font=bad)


@pytest.mark.parametrize(("value", "pixels"), [(-5, 0), (25, 49), (100, 196), (900, 196)])
def test_a_bar_fills_in_proportion(value, pixels):
    world, _ = world_of(Bar(value, 100, color="red"))
    assert (paint(world, background=BLACK)[25, :, 0] > 0.5).sum() == pixels


def test_an_image_is_upright_and_follows_its_texture():
    texture = Texture(np.array([[(255, 0, 0)], [(0, 0, 255)]], np.uint8))
    world, _ = world_of(Picture(texture, margin=0))
    np.testing.assert_allclose(paint(world)[:2, 0], [(1, 0, 0), (0, 0, 1)])
    texture.update(np.ones((5, 7)))
    assert ink(world) == (0, 0, 7, 5)


def test_z_order_then_spawn_order():
    red, blue = Picture(fill=True, color="red"), Picture(fill=True, color="blue")
    world, *_ = world_of(red, blue)
    np.testing.assert_allclose(paint(world)[0, 0], (0, 0, 1))
    red.z = 1
    np.testing.assert_allclose(paint(world)[-1, -1], (1, 0, 0))


def test_hidden_hides_a_whole_menu():
    world = World()
    menu = world.spawn(Picture(fill=True))
    world.spawn(Button("Go"), parent=menu)
    world.spawn(Label("Me"), Transform((0, 0, -5)), parent=menu)
    camera = world.spawn(Camera())
    assert quads(world, (320, 200), 1, camera)
    world.add(menu, Hidden())
    world.input.click((640, 360))
    world.step()
    assert not quads(world, (320, 200), 1, camera) and not world.events(Clicked)
    world.remove(menu, Hidden)
    assert quads(world, (320, 200), 1, camera)
    world.despawn(menu)
    assert not quads(world, (320, 200), 1, camera)


def test_only_what_changed_is_drawn_again(monkeypatch):
    world, *_ = world_of(score := Text("0123456789"), *[Text(f"line {n}") for n in range(20)])
    first = quads(world, (320, 200), 1, None)
    drawn, draw = [], looks.draw
    monkeypatch.setattr(looks, "draw", lambda *args: drawn.append(args[1].element) or draw(*args))
    score.text = "0123456789"
    assert quads(world, (320, 200), 1, None) is first
    score.text = 42
    assert len(quads(world, (320, 200), 1, None)) == 1 and drawn == [score]


def test_the_atlas_stays_bounded_and_right():
    world, *_ = world_of(text := Text("Wide WORDS"), Text("still", anchor="bottom"))
    before = paint(world)
    for size in range(30, 230, 4):
        text.font_size = size
        ((pixels, _),) = quads(world, (320, 200), 1, None)
        assert max(pixels.size) <= 2048
    text.font_size = 22
    np.testing.assert_allclose(paint(world), before, atol=1e-3)


def test_text_too_large_for_the_atlas_is_stretched(monkeypatch):
    expected = ink(world_of(Text("ABCDEFGH", font_size=300))[0], (1800, 400))
    monkeypatch.setattr(atlas, "_LARGEST_SIDE", 512)
    monkeypatch.setattr(atlas, "_USUAL_SIDE", 512)
    squeezed = ink(world_of(Text("ABCDEFGH", font_size=300))[0], (1800, 400))
    np.testing.assert_allclose(squeezed, expected, atol=12)


@pytest.mark.parametrize("settings", [{}, {"height": 6}, {"viewport": (0.5, 0, 0.5, 1)}])
def test_labels_stand_where_the_camera_projects_them(settings):
    rng = np.random.default_rng(2)
    world = World()
    eye, lens = Transform.looking_at((0, 0, 0), position=(3, 2, 6)), Camera(**settings)
    world.spawn(lens, eye)
    world.spawn(Label("H", offset=(0, 0.3, 0)), place := Transform())
    for point in rng.uniform(-0.8, 0.8, (5, 3)):
        place.position = point
        x, y = lens.project(eye, np.add(point, (0, 0.3, 0)), (320, 200))
        left, _, right, bottom = ink(world)
        assert abs((left + right) / 2 - x) <= 1.5 and 0 < y - bottom < 8


def test_labels_behind_or_too_far_are_left_out_and_near_ones_go_on_top():
    world = World()
    camera = world.spawn(Camera())
    for z, color in ((-2, "red"), (-9, "blue"), (3, "lime"), (-30, "lime")):
        world.spawn(Label("H", color=color, outline=False, max_distance=20), Transform((0, 0, z)))
    ((_, rows),) = quads(world, (320, 200), 1, camera)
    assert rows[:, 8:11].tolist() == [[0, 0, 1], [1, 0, 0]]


def clicks(world):
    world.step()
    return [event.entity for event in world.events(Clicked)]


def test_a_click_goes_to_the_top_button_even_in_a_pause():
    world, _, top = world_of(Button("Under"), Button("Over"))
    world.paused = True
    world.input.click((640, 360))
    assert clicks(world) == [top] and clicks(world) == []
    world.input.click((10, 10))
    assert clicks(world) == []
    world.get(top, Button).enabled = False
    world.input.click((640, 360))
    assert clicks(world) == []


@pytest.mark.parametrize(
    ("cover", "reached"),
    [
        (lambda: Picture(fill=True, color=(0, 0, 0, 0.4), z=1), False),
        (lambda: Bar(anchor="center"), False),
        (lambda: Picture(np.ones((4, 4, 4)), anchor="center"), False),
        (lambda: Picture(fill=True, z=-1), True),
        (lambda: Picture(fill=True, color=(1, 0, 0, 0), z=1), True),
        (lambda: Picture(np.dstack([1 - np.pad([[1.0]], 1)] * 4), fill=True), True),
        (lambda: Picture(size=(9, 9), anchor="center", offset=(20, 0)), True),
        (lambda: Text("A caption", anchor="center"), True),
    ],
)
def test_what_shows_in_front_of_a_button_takes_its_click(cover, reached):
    world, button, _ = world_of(Button("Delete"), cover())
    world.input.click((640, 360))
    assert clicks(world) == [button] * reached and not world.input.pressed("mouse_left")


def test_a_buttons_own_icon_does_not_cover_it():
    world, button = world_of(Button(size=(60, 60)))
    world.spawn(Picture(size=(40, 40), anchor="center"), parent=button)
    world.input.click((640, 360))
    assert clicks(world) == [button]


def test_a_click_begins_and_ends_on_the_button():
    world, button = world_of(Button("Go", size=(100, 40)))
    on, off = (689, 379), (691, 379)
    for start, end, expected in ((on, off, []), (off, on, []), (on, on, [button])):
        world.input.move_mouse(start)
        world.input.press("mouse_left")
        assert clicks(world) == []
        world.input.move_mouse(end)
        world.input.release("mouse_left")
        assert clicks(world) == expected


@pytest.mark.parametrize(("start", "turns"), [((640, 360), False), ((50, 50), True)])
def test_a_drag_from_a_button_does_not_turn_the_camera(start, turns):
    world, *_ = world_of(Button("Go"), Mesh.cube())
    world.spawn(Camera(), orbit := Orbit(yaw=0))
    world.input.move_mouse(start)
    world.input.press("mouse_left")
    for _ in range(4):
        world.step()
        world.input.move_mouse(by=(90, 0))
    assert (orbit.yaw != 0) == turns


def test_mistakes_raise_where_they_are_made():
    for make in (
        lambda: Text(anchor="middle"), lambda: Text(font_size=0), lambda: Bar(float("nan")),
        lambda: Text(color=(255, 0, 0)), lambda: Button(size=(-1, 4)), lambda: Text("x" * 10**6),
    ):  # fmt: skip
        with pytest.raises(ValueError):
            make()
    with pytest.raises(TypeError, match=r"\.offset takes 2 numbers"):
        Text().offset = 3
    with pytest.raises(AttributeError):
        Text().colour = "red"


def test_elements_copy():
    text = copy.deepcopy(Text("Hi", anchor="center"))
    assert text == Text("Hi", anchor="center") and ink(world_of(text)[0])[0] > 140


def test_a_label_follows_its_text():
    world, *_ = world_of(Camera())
    world.spawn(label := Label("H"), Transform((0, 0, -3)))
    narrow = ink(world)
    label.text = "HHHH"
    assert ink(world)[0] < narrow[0] - 10


def test_an_overlay_survives_saving(tmp_path):
    picture = Picture(np.eye(4), anchor=(0.2, 0.7), size=(20, 20))
    world, *_ = world_of(Camera(), Text("Hi", color="gold"), Bar(0.3), Button("Go"), picture)
    world.spawn(Label("There", offset=(1, 1, 0)), Transform((0, 0, -5)))
    world.save(tmp_path / "a.scene")
    np.testing.assert_allclose(paint(World.load(tmp_path / "a.scene")), paint(world), atol=1e-3)


def test_a_label_stands_over_its_entity_in_a_world_with_no_camera():
    world = World()
    world.spawn(Mesh.plane(10))
    ball = world.spawn(Mesh.sphere(0.2), Label("I", color="magenta"), Transform((3, 1, 0)))
    with Renderer((320, 200)) as renderer:
        frame = renderer.render(world, ids=True)
    rows, columns = np.nonzero(frame.ids == ball)
    red, green, blue, _ = frame.color.astype(int).transpose(2, 0, 1)
    inked = np.argwhere(np.minimum(red, blue) - green > 100).mean(axis=0)
    assert abs(inked[1] - columns.mean()) < 2 and 0 < rows.mean() - inked[0] < 18


def white_pixels(*viewports, label="Player"):
    world = World()
    world.environment = None
    world.spawn(Label(label), Transform())
    for viewport in viewports:
        world.spawn(Camera(viewport=viewport), Transform((0, 0, 5)))
    with Renderer((320, 180), samples=1) as renderer:
        return renderer.render(world).color[..., 0] > 128


def test_a_label_shows_in_every_viewport():
    white = white_pixels((0, 0, 0.5, 1), (0.5, 0, 0.5, 1))
    assert white.any() and np.array_equal(white[:, :160], white[:, 160:])


def test_a_label_stays_in_its_viewport_and_behind_an_inset():
    long = "A label that is wider than half of the frame"
    left = white_pixels((0, 0, 0.5, 1), label=long)
    assert left[:, 150:160].any() and not left[:, 160:].any()
    inset = (0.5, 0.25, 0.5, 0.75)
    both, alone, whole = (white_pixels(*v, label=long) for v in ((None, inset), (inset,), (None,)))
    assert np.array_equal(both[:, 160:], alone[:, 160:])
    assert np.array_equal(both[:, :160], whole[:, :160])


def test_a_text_that_keeps_changing_is_drawn_as_a_new_one_would_be(world):
    def boxes_and_colors(shown):
        return np.delete(quads(shown, (640, 360), 1.0, None)[0][1], np.s_[4:8], axis=1)

    rng = np.random.default_rng(0)
    world.spawn(text := Text())
    for _ in range(60):
        text.text, text.color = f"Score: {rng.integers(200)}", rng.choice(["red", "#0008"])
        text.font_size, text.outline = rng.choice([14, 14.4, 40]), bool(rng.integers(2))
        (fresh := World()).spawn(Text.from_state(text.to_state()))
        np.testing.assert_array_equal(boxes_and_colors(world), boxes_and_colors(fresh))
