import numpy as np
import pytest

from engine import (
    Camera,
    Environment,
    Fog,
    Hidden,
    Material,
    Mesh,
    Renderer,
    RenderLayer,
    Sprite,
    Texture,
    Trail,
    Transform,
    World,
    WorldText,
    load,
    testing,
)  # fmt: skip

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
SHEET = np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8).repeat(4, 0).repeat(4, 1)


@pytest.fixture(scope="module")
def renderer():
    with Renderer((160, 160), samples=1) as renderer:
        yield renderer


@pytest.fixture
def shoot(world, renderer):
    """The world on black, from +Z, at 40 pixels to the metre."""
    world.environment = Environment(background="black")
    world.spawn(Camera(height=4), Transform((0, 0, 50)))
    return lambda shown=world: renderer.render(shown).color[..., :3].astype(int)


def ink(picture):
    rows, columns = np.nonzero(picture.max(axis=2) > 60)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def eye(world):
    return world.get(world.main_camera(), Transform)


def test_a_sprite_has_its_size_shape_and_anchor(world, shoot):
    world.spawn(sprite := Sprite(np.ones((2, 4, 3))), place := Transform())
    assert ink(shoot()) == [40, 60, 120, 100]
    sprite.size, sprite.anchor, place.scale = (0.5, 0.25), "bottom_left", 2
    assert ink(shoot()) == [80, 60, 120, 80]
    sprite.size, place.scale = 1, 1
    sprite.texture.update(np.ones((4, 2, 3)))
    assert ink(shoot()) == [80, 40, 100, 80]


@pytest.mark.parametrize(
    ("facing", "yaw", "pitch", "size"),
    [
        ("camera", 60, -60, (80, 80)), ("upright", 60, -60, (80, 40)), ("fixed", 60, 0, (40, 80)),
        ("fixed", 180, 0, (80, 80)),
    ],
)  # fmt: skip
def test_facing(world, shoot, facing, yaw, pitch, size):
    world.spawn(Sprite(size=2, facing=facing))
    eye(world).euler = yaw, pitch, 0
    eye(world).position = eye(world).forward * -9
    left, top, right, bottom = ink(shoot())
    assert (right - left, bottom - top) == size


@pytest.mark.parametrize("size", [3, 0.05])
def test_a_frame_shows_nothing_of_its_neighbours(world, shoot, size):
    world.spawn(sprite := Sprite(SHEET, size, sheet=(2, 2)))
    for sprite.frame, color in enumerate((RED, GREEN, BLUE, YELLOW)):
        assert {tuple(pixel) for pixel in shoot().reshape(-1, 3).tolist()} == {(0, 0, 0), color}


def test_a_picture_is_upright_and_flips(world, shoot):
    world.spawn(sprite := Sprite(Texture(SHEET, filter="nearest"), 2))
    assert shoot()[60, [60, 100]].tolist() == [list(RED), list(GREEN)]
    sprite.flip = True
    assert shoot()[100, [60, 100]].tolist() == [list(YELLOW), list(BLUE)]


def test_frames_play_in_world_time(world):
    world.spawn(sprite := Sprite(SHEET, sheet=(2, 2), frames=[3, 1, 2], fps=10))
    seen = []
    for _ in range(5):
        sprite.play([3, 1, 2])
        seen.append(sprite.frame)
        testing.run(world, 0.101)
    assert seen == [3, 1, 2, 3, 1]
    sprite.play(range(2), loop=False)
    world.paused = True
    testing.run(world, 1)
    assert (sprite.frame, sprite.finished) == (0, False)
    world.paused = False
    testing.run(world, 1)
    assert (sprite.frame, sprite.finished) == (1, True)
    with pytest.raises(ValueError, match="frames 0 to 3, so there is no frame 4"):
        sprite.play(range(5))
    assert sprite.frames == (0, 1) and not sprite.loop


def test_sprites_and_meshes_hide_each_other_by_depth(world, shoot):
    world.spawn(Sprite(size=1, color="red"), Transform((0, 0, 1)))
    world.spawn(Mesh.cube((2, 2, 0.1)), Material("lime", shading="unlit"))
    world.spawn(Sprite(size=3, color="blue"), Transform((0, 0, -1)))
    glass = Material((0, 0, 0, 0.5), shading="unlit")
    world.spawn(Mesh.plane(0.5), glass, Transform((0, 0, 2), euler=(0, 90, 0)))
    row = shoot()[80]
    assert row[[25, 45, 65]].tolist() == [list(BLUE), list(GREEN), list(RED)]
    assert row[80] == pytest.approx((188, 0, 0), abs=2)  # Half the light, in sRGB.


def test_soft_sprites_blend_from_far_to_near_and_glows_add(world, shoot):
    world.spawn(Sprite(color=(1, 0, 0, 0.5)), Transform((0, 0, 1)))
    world.spawn(Sprite(color=(0, 0, 1, 0.5)), Transform((0, 0, -900)))
    world.spawn(Sprite(color="lime", additive=True), Transform((0, 0, 2)))
    assert shoot()[80, 80] == pytest.approx((188, 255, 137), abs=2)


def test_a_forest_takes_few_draws_and_the_nearest_shows(world, shoot, renderer):
    textures = [Texture(np.array([[color]], np.uint8)) for color in (RED, GREEN, BLUE)]
    for n in np.random.default_rng(0).permutation(300).tolist():
        world.spawn(Sprite(textures[n % 3]), Transform((0, 0, -0.3 * n)))
    assert shoot()[80, 80].tolist() == list(RED) and renderer.stats.draw_calls <= 8


def test_clear_texels_leave_no_dark_edge_and_fog_counts(world, shoot):
    image = np.zeros((16, 16, 4), np.uint8)
    image[:, ::2] = 255
    world.environment = Environment(background="white")
    world.spawn(Sprite(image, 3))
    assert shoot().min() >= 253
    world.fog = Fog("red", distance=5)
    assert shoot()[80, :, 1].min() < 60


def test_edits_hiding_and_despawning_show(world, shoot):
    first, second = (world.spawn(Sprite(), Transform((x, 0, 0))) for x in (-1, 1))
    assert ink(shoot()) == [20, 60, 140, 100]
    world.get(second, Sprite).color = "red"
    assert shoot()[80, 120].tolist() == list(RED)
    world.add(first, Hidden())
    assert ink(shoot())[0] == 100
    world.remove(first, Hidden)
    world.despawn(second)
    assert ink(shoot())[2] == 60


def test_a_camera_leaves_out_the_layers_that_it_ignores(world, shoot):
    fly(world, trail := Trail(), 0.5)
    world.add(trail.entity, Sprite(), WorldText("Me"), RenderLayer("hero"))
    assert shoot().any()
    world.get(world.main_camera(), Camera).ignores = ["hero"]
    assert not shoot().any()


def test_world_text_is_sized_in_metres_and_shows_on_its_wall(world, shoot):
    world.spawn(Mesh.cube((4, 4, 1)), Material("black", shading="unlit"), Transform((0, 0, -0.5)))
    world.spawn(text := WorldText("H", 2, facing="fixed"))
    picture = shoot()
    _, top, _, bottom = ink(picture)
    assert bottom - top == pytest.approx(0.69 * 80, abs=3)  # The default font's capitals.
    assert (picture[..., 0] > 250).sum() > 0.55 * (picture[..., 0] > 60).sum()
    text.text, text.size, text.width = "one two three four", 0.4, 1.2
    left, top, right, bottom = ink(shoot())
    assert right - left <= 48 and bottom - top > 48


def test_text_survives_its_atlas_growing(world, shoot):
    world.spawn(first := WorldText(""), Transform((0, 9, 0)))
    world.spawn(WorldText("Hi", 1))
    before = shoot()
    first.text = "".join(map(chr, range(33, 127)))  # Its glyphs now come first in the atlas.
    np.testing.assert_allclose(shoot(), before, atol=2)


def fly(world, trail, seconds, dt=1 / 60):
    """Along +X at 2 m/s, from x = -1.5."""
    world.spawn(trail, place := Transform((-1.5, 0, 0)))
    world.add_system(lambda _, dt: setattr(place, "x", place.x + 2 * dt))
    testing.run(world, seconds, dt=dt)
    return place


@pytest.mark.parametrize("dt", [1 / 8, 1 / 60, 1 / 2000])
def test_a_trail_is_as_long_as_its_time_at_any_frame_rate(world, shoot, dt):
    fly(world, trail := Trail(0.7, 0.5, end_width=0.5, end_color="white"), 1.5, dt)
    assert ink(shoot()) == pytest.approx([84, 71, 140, 89], abs=1) and len(trail.points) < 300


def test_a_prefab_leaves_the_way_of_its_trail_behind(world, tmp_path):
    fly(world, trail := Trail(), 0.2)
    world.save(tmp_path / "comet.scene")
    other = World()
    other.spawn(load(tmp_path / "comet.scene"), Transform((50, 0, 0)))
    assert len(trail.points) and [len(copy.points) for _, copy in other.query(Trail)] == [0]


def test_a_trail_tapers_fades_breaks_and_ends(world, shoot):
    fly(world, trail := Trail(1.5, 0.5), 0.5)
    trail.emitting = False
    testing.run(world, 0.5)
    trail.emitting = True
    testing.run(world, 0.5)
    red = shoot()[..., 0]
    assert red[80, 135] > red[80, 55] > 0 and not red[:, 65:98].any()
    assert (red[:, 135] > 0).sum() > 2 * (red[:, 55] > 0).sum()
    trail.emitting = False
    testing.run(world, 1.6)
    assert not shoot().any() and not len(trail.points)


def test_all_is_saved_in_mid_play(world, shoot, tmp_path):
    world.spawn(Sprite(SHEET, sheet=(2, 2), frames=range(4)), Transform((1, 1, 0)))
    world.spawn(WorldText("Hi", 1, color="gold"), Transform((-1, -1, 0)))
    fly(world, Trail(color="red"), 0.6)
    world.save(tmp_path / "a.scene")
    assert np.array_equal(shoot(World.load(tmp_path / "a.scene")), shoot())
