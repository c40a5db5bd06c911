"""The committed assets are what the scripts make, and the modelling kit is sound."""

from importlib import resources

import numpy as np
import pytest

from engine import Animator, Sound, Texture, assets, load
from engine.assets.make import MODELS, albedos, make, noise, shapes, surfaces

KINDS = ("models", "pictures", "sounds")


@pytest.fixture(scope="module")
def remade(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assets")
    make(folder)
    return folder


def files(folder):
    return {f"{kind}/{f.name}": f.read_bytes() for kind in KINDS for f in (folder / kind).iterdir()}


def difference(first, second):
    """The mean over two textures, out of 255. JPEG encoders differ a little."""
    return np.abs(first.pixels.astype(int) - second.pixels).mean()


def volume(shape):
    return np.linalg.det(shape.positions[shape.triangles]).sum() / 6


def test_the_committed_table_of_albedos_is_up_to_date():
    stored = np.frombuffer((resources.files("engine.shaders") / "albedos.f32").read_bytes(), "<f4")
    np.testing.assert_allclose(stored, albedos.albedo_table().ravel(), atol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_a_committed_model_is_up_to_date(remade, name):
    old, new = load(assets.path(f"models/{name}")), load(remade / "models" / name)
    assert not old.warnings and list(old.clips) == list(new.clips)
    for a, b in zip(old.meshes, new.meshes, strict=True):
        np.testing.assert_allclose(a.positions[a.indices], b.positions[b.indices], atol=2e-4)
    for a, b in zip(old.materials, new.materials, strict=True):
        for slot in ("color_map", "normal_map", "roughness_map"):
            if getattr(a, slot) or getattr(b, slot):
                assert difference(getattr(a, slot), getattr(b, slot)) < 1


def test_the_committed_pictures_and_sounds_are_up_to_date(remade):
    for new in (remade / "pictures").iterdir():
        assert difference(Texture(new), Texture(assets.path(f"pictures/{new.name}"))) < 1
    for new in (remade / "sounds").iterdir():
        old = Sound(assets.path(f"sounds/{new.name}"))
        np.testing.assert_allclose(old.samples, Sound(new).samples, atol=1e-4)


def test_making_them_again_changes_no_byte_and_clears_old_maps(remade):
    before = files(remade)
    (remade / "models" / "wall_0123456789ab.jpg").write_bytes(b"old")
    for surface in vars(surfaces).values():
        getattr(surface, "cache_clear", lambda: None)()
    make(remade)
    assert files(remade) == before


def test_they_fit_in_three_megabytes():
    assert sum(map(len, files(assets.path("")).values())) < 3_000_000


@pytest.mark.parametrize(("name", "clip"), [("fox", "idle"), ("fox", "run"), ("slime", "hop")])
def test_a_loop_moves_and_ends_where_it_began(world, name, clip):
    model = load(assets.path(f"models/{name}.glb"))
    entity, poses = world.spawn(model), []
    for progress in (0, 0.3, 0.9999):
        world.get(entity, Animator).play(clip, start=progress * model.clips[clip].duration)
        world.step(0)
        poses.append(world.triangles(entity))
    assert np.abs(poses[1] - poses[0]).max() > 0.05
    np.testing.assert_allclose(poses[2], poses[0], atol=2e-3)


def test_shapes_are_closed_and_face_outward():
    assert volume(shapes.ball(90)) == pytest.approx(4 / 3 * np.pi, rel=0.01)
    box = shapes.box((1, 2, 3), 0.01).placed((5, 0, 1), (10, 20, 30), 2)
    assert volume(box) == pytest.approx(48, rel=0.01)
    ball = shapes.ball(60).placed(turn=(40, 50, 60))
    np.testing.assert_allclose(ball.vertices["normals"], ball.positions, atol=0.06)


def test_a_normal_map_leans_away_from_a_hill_with_green_up():
    u, v = noise.coordinates(64)
    colors = surfaces.normals_of(0.1 * np.exp(-((u - 0.5) ** 2 + (v - 0.5) ** 2) / 0.02))
    right_of_it, above_it = colors[32, 40], colors[24, 32]
    assert right_of_it[0] > 0.65 and above_it[1] > 0.65


@pytest.mark.parametrize("seed", range(3))
def test_patterns_tile(seed):
    for tile in (noise.noise(128, seed, 6), noise.cells(*noise.coordinates(128), 5, 4, seed).edge):
        for rows in (tile, tile.T):
            assert np.abs(rows[0] - rows[-1]).max() < 1.1 * np.abs(np.diff(rows, axis=0)).max()
