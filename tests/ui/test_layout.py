import gc
import itertools
import random
import weakref

import numpy as np
import pytest
from overlay_painter import paint

from engine import (
    Bar,
    Button,
    Camera,
    Dropdown,
    Grid,
    Hidden,
    Panel,
    Picture,
    Renderer,
    RenderLayer,
    Row,
    Slider,
    Stack,
    Text,
    TextField,
    Texture,
    Theme,
    Toggle,
    Transform,
    World,
    testing,
)  # fmt: skip

BLACK = (0, 0, 0)


def boxes(*sizes, **settings):
    return [Picture(size=size, **settings) for size in sizes]


def test_a_row_a_stack_and_a_grid_place_their_children(put):
    sizes = (10, 20), (30, 40), (50, 10)
    put(row := Row(gap=5, padding=2, align="start"), *(across := boxes(*sizes)))
    put(stack := Stack(gap=5, align="end", margin=0), *(down := boxes(*sizes)))
    put(grid := Grid(2, gap=4, margin=0), *(cells := boxes(*sizes)))
    assert row.rect == (16, 16, 104, 44) and stack.rect == (0, 0, 50, 80)
    assert [each.rect[:2] for each in across] == [(18, 18), (33, 18), (68, 18)]
    assert [each.rect[:2] for each in down] == [(40, 0), (20, 25), (0, 70)]
    assert grid.rect == (0, 0, 84, 54)
    assert [each.rect.center for each in cells] == [(25, 20), (69, 20), (25, 49)]


def test_spare_room_goes_to_those_that_grow_or_else_by_justify(put):
    put(Row(width=400, gap=0, margin=0), *(three := boxes((50, 9), (50, 9), (100, 9))))
    three[0].grow, three[1].grow = 1, 3
    assert [each.rect.width for each in three] == [100, 200, 100]
    put(Row(width=400, margin=0, justify="end"), last := Picture(size=(50, 9)))
    assert last.rect.right == 400


def test_a_panel_is_centred_and_lines_its_controls_up(put):
    controls = Slider("A"), TextField("A longer caption"), Toggle("B"), Button("C")
    put(panel := Panel(), *controls)
    assert panel.rect.center == pytest.approx((640, 360))
    assert {(each.rect.left, each.rect.width) for each in controls} == {panel.rect.inset(24)[::2]}


def test_text_wraps_to_its_container(put):
    words = "many words " * 12
    put(Panel(width=250), text := Text(words))
    put(row := Row(width=300), Picture(size=(100, 10)), beside := Text(words))
    assert text.rect.width == 202 and text.rect.height > 5 * 22
    assert beside.rect.right == pytest.approx(row.rect.right)


def test_layout_follows_hiding_despawning_moving_and_edits(world, put):
    first, second, third = boxes((10, 10), (10, 20), (10, 30))
    stack, other = put(Stack(gap=0, margin=0), first, second, third), put(Stack(margin=100))
    a, b, c = world.children(stack)
    assert third.rect.top == 30
    world.add(a, Hidden())
    assert third.rect.top == 20 and first.rect is None
    second.size = 10, 5
    assert third.rect.top == 5
    world.despawn(b)
    assert third.rect.top == 0 and second.rect is None
    world.set_parent(c, other)
    assert third.rect[:2] == (100, 100)
    world.set_parent(c, None)
    assert third.rect[:2] == (16, 16)


def test_only_what_a_container_places_moves_its_own_children(world, put):
    put(Picture(anchor="bottom"), loose := Text("Released programs count on this"))
    slot = put(button := Button(size=(64, 64)), parent=put(Grid(4, anchor="center")))
    world.spawn(icon := Picture(size=(32, 32), anchor="center"), parent=slot)
    assert loose.rect[:2] == (16, 16) and icon.rect.center == button.rect.center == (640, 360)


def test_what_does_not_fit_scrolls_and_is_cut_off(world, put):
    rows = boxes(*[(50, 20)] * 10)
    put(stack := Stack(height=50, gap=0, margin=0), *rows)
    stack.scroll = 30
    assert rows[2].rect.top == 10
    assert (paint(world, background=BLACK)[:, 10, 0] > 0.9).tolist() == [True] * 50 + [False] * 150
    stack.scroll = 1e9
    assert rows[-1].rect.bottom == 50


def test_a_panel_never_leaves_the_screen_and_its_growing_list_gives_way(world, put):
    panel = put(outer := Panel(), Text("Title"))
    put(listing := Stack(grow=1), *[Button(f"Save {n}") for n in range(40)], parent=panel)
    world.spawn(back := Button("Back"), parent=panel)
    assert outer.rect.height == 720 - 32 and listing.rect.bottom < back.rect.top
    assert back.rect.bottom == pytest.approx(outer.rect.bottom - 24)


def random_tree(world, rng, parent=None, depth=0):
    makers = [
        lambda: Text("word " * rng.randrange(9)), lambda: Button("Go"), lambda: Slider("S"), Bar,
        lambda: Picture(size=(rng.randrange(90), rng.randrange(90))), TextField, Toggle, Dropdown,
    ]  # fmt: skip
    if depth == 3 or (depth and rng.random() < 0.6):
        return world.spawn(rng.choice(makers)(), parent=parent)
    container = rng.choice([Row, Stack, Panel, lambda **more: Grid(3, **more)])(
        width=rng.choice([None, None, 300]),
        height=rng.choice([None, None, 120]),
        align=rng.choice(["stretch", "center"]),
        grow=rng.choice([0, 1]),
    )
    entity = world.spawn(container, parent=parent)
    for _ in range(rng.randrange(5)):
        random_tree(world, rng, entity, depth + 1)
    return entity


@pytest.mark.parametrize("seed", range(12))
def test_an_edited_tree_is_drawn_as_a_fresh_one_and_siblings_never_overlap(world, seed, tmp_path):
    rng = random.Random(seed)
    root = random_tree(world, rng)

    def widget(entity):
        return next(each for each in world.components(entity) if hasattr(each, "rect"))

    with Renderer((640, 360), samples=1) as renderer:
        for _ in range(4):
            renderer.render(world)
            entity = rng.choice([root, *world.descendants(root)])
            widget(entity).grow = 2
            random_tree(world, rng, root, 2)
            world.despawn(rng.choice(world.descendants(root)))
            world.resource(Theme).font_size = rng.choice([22, 22, 15])
        world.save(tmp_path / "a.scene")
        fresh = World.load(tmp_path / "a.scene")
        np.testing.assert_allclose(
            renderer.render(world).color, renderer.render(fresh).color, atol=1
        )
    for entity in [root, *world.descendants(root)]:
        for a, b in itertools.combinations(map(widget, world.children(entity)), 2):
            assert min(a.rect.intersection(b.rect)[2:]) < 1e-6


def test_the_theme_reaches_all_that_does_not_overrule_it(world, put):
    put(Panel(), plain := Button("A"), own := Button("B", font_size=10, background="blue"))
    before = paint(world, (320, 240))
    theme = world.resource(Theme)
    theme.button, theme.font_size = "red", 30
    assert (plain.font_size, own.font_size, Button().font_size) == (30, 10, 22)
    reds = [
        (picture == (1, 0, 0)).all(axis=2).sum() for picture in (before, paint(world, (320, 240)))
    ]
    assert reds[0] == 0 and reds[1] > 3000
    plain.font_size *= 2
    own.font_size = None
    assert (plain.font_size, own.font_size) == (60, 30)


def test_a_themed_field_can_be_tweened(world):
    world.spawn(text := Text("Hi"))
    world.tween(text, 1, font_size=42, color=(1, 1, 1, 0))
    testing.run(world, 0.5)
    assert (text.font_size, text.color.a) == pytest.approx((32, 0.5), abs=0.01)


def test_a_bar_and_a_panel_follow_their_entity(world, put):
    world.spawn(lens := Camera(), eye := Transform((0, 1, 8)))
    enemy = world.spawn(place := Transform(), bar := Bar(follow=(0, 2, 0), max_distance=20))
    put(card := Panel(follow=(0, -1, 0), offset=(0, 5)), Button("Talk"), parent=enemy)
    for place.position in [(0, 0, 0), (2, 0, -3)]:
        for widget, lift, down in ((bar, 2, 0), (card, -1, 5)):
            x, y = lens.project(eye, np.add(place.position, (0, lift, 0)), (1280, 720))
            assert (widget.rect.center[0], widget.rect.bottom) == pytest.approx((x, y + down))
    testing.click(world, "Talk")
    place.position = 0, 0, -30
    assert bar.rect is None and card.rect


def test_followers_keep_their_own_pictures_the_nearest_in_front(world):
    world.spawn(Camera())
    for color, z, side in (((0, 0, 1.0), -2, 20), ((1.0, 0, 0), -9, 60)):
        picture = Picture(np.full((1, 1, 3), color), size=(side, side), follow=(0, 0, 0))
        world.spawn(picture, Transform((0, 0, z)))
    np.testing.assert_allclose(paint(world)[[90, 60], 160], [(0, 0, 1), (1, 0, 0)])


def test_a_camera_that_ignores_an_entitys_layer_leaves_its_followers_out(world):
    world.spawn(lens := Camera(), Transform((0, 0, 8)))
    world.spawn(bar := Bar(follow=(0, 0, 0)), parent=world.spawn(RenderLayer("hero")))
    assert bar.rect
    lens.ignores = ["hero"]
    assert bar.rect is None


def test_each_viewport_has_its_own_overlay(world, put):
    world.environment = None
    left, right = (world.spawn(Camera(viewport=(x, 0, 0.5, 1))) for x in (0, 0.5))
    put(Picture(fill=True, color="red", camera=left), text := Text("1", anchor="top_right"))
    world.spawn(wide := Picture(size=(900, 90), anchor="center", color="blue", camera=right))
    assert text.rect.right == 640 - 16 and wide.rect.center == (960, 360)
    with Renderer((200, 100), samples=1) as renderer:
        row = renderer.render(world).color[50, :, :3]
        assert row.tolist() == [[255, 0, 0]] * 100 + [[0, 0, 255]] * 100
        assert not renderer.render(world, camera=right).color[50, :100, :3].any()
    world.get(right, Camera).active = False
    assert wide.rect is None
    world.despawn(left)
    assert text.rect is None


def test_pixel_art_stays_sharp(world):
    art = Texture(np.array([[(255, 0, 0), (0, 0, 255)]], np.uint8), filter="nearest")
    world.spawn(Picture(art, fill=True))
    with Renderer((16, 4), samples=1) as renderer:
        assert renderer.render(world).color[2, :, 0].tolist() == [255] * 8 + [0] * 8


def test_an_element_can_be_shared_and_keeps_no_world_alive():
    text, worlds = Text("A"), [World(), World()]
    for world in worlds:
        world.spawn(text)
    before = paint(worlds[0])
    text.text = "B"
    assert np.array_equal(*map(paint, worlds)) and not np.array_equal(before, paint(worlds[0]))
    gone = weakref.ref(worlds.pop())
    del world
    gc.collect()
    assert gone() is None and text.rect[:2] == (16, 16)
