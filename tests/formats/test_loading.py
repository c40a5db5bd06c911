"""`load`, the file search, atomic writes and the cache."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from engine import AssetError, load
from engine.formats import cache, files, images
from engine.model.pixels import Pixels

TRIANGLE = "v 0 0 0\nv {} 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ENGINE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_what_is_no_model_file_is_refused(tmp_path):
    (tmp_path / "folder.obj").mkdir()
    causes = {"gone.obj": "no such file", "folder.obj": "folder", "nul\0.obj": "null"}
    for name, cause in {"a.blend": "Export", "a.MAX": "Export", "a.txt": r"\.obj \.gltf"}.items():
        (tmp_path / name).write_text("x")
        causes[name] = cause
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.obj")
        causes["pipe.obj"] = "pipes"
    for name, cause in causes.items():
        with pytest.raises(AssetError, match=cause):
            load(tmp_path / name)
    with pytest.raises(AssetError, match="URL"):
        load("https://example.invalid/a.obj")
    with pytest.raises(LookupError, match="utf-9"):
        load(tmp_path / "a.txt", encoding="utf-9")


def test_results_are_fresh_and_separate(tmp_path):
    path, told = tmp_path / "tree.v2.OBJ", []
    path.write_text(TRIANGLE.format(1))
    first = load(path, progress=lambda fraction, doing: told.append(fraction))
    assert (first.name, first.nodes[0].name, first.sources) == ("tree.v2", "tree.v2", [path])
    assert told == sorted(told) and told[-1] == 1
    first.materials[0].color = "red"
    assert load(path).materials[0].color == (1, 1, 1, 1)
    before = path.stat()
    path.write_text(TRIANGLE.format(2))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load(path).bounds.max.x == 2
    assert load(path.rename(tmp_path / "bush.obj")).nodes[0].name == "bush"


def test_threads_load_at_once(tmp_path, cache_folder):
    for width in range(1, 5):
        (tmp_path / f"{width}.obj").write_text(TRIANGLE.format(width))
    widths = [1, 2, 3, 4] * 10
    with ThreadPoolExecutor(8) as pool:
        models = list(pool.map(load, [tmp_path / f"{width}.obj" for width in widths]))
    assert [model.bounds.max.x for model in models] == widths


def test_a_second_start_imports_no_numba(tmp_path, cache_folder):
    (tmp_path / "a.obj").write_text(TRIANGLE.format(1))
    code = (
        "import sys, engine; engine.load('a.obj').meshes[0].tangents; print('numba' in sys.modules)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) for _ in range(2)]
    assert [run.strip() for run in runs] == [b"True", b"False"]


class Maker:
    calls = 0

    def __call__(self):
        self.calls += 1
        arrays = {"odd": np.arange(5, dtype=np.uint8), "turned": np.arange(6.0).reshape(2, 3).T}
        return {"pair": (1, "\udce9")}, arrays | {"none": np.empty((0, 3), np.float32)}

    def check(self, kind="test", content=b"x", enabled=True):
        data, arrays = cache.cached(kind, content, self, enabled)
        assert data == {"pair": [1, "\udce9"]} and arrays["none"].shape == (0, 3)
        assert arrays["turned"].tolist() == [[0, 3], [1, 4], [2, 5]]
        assert arrays["turned"].flags.aligned and arrays["odd"].tolist() == [0, 1, 2, 3, 4]
        return self.calls


def test_cache_is_keyed_by_kind_and_content(cache_folder):
    maker = Maker()
    assert maker.check(enabled=False) == 1 and not cache_folder.exists()
    assert [maker.check(), maker.check(), maker.check("other"), maker.check(content=b"")] == [
        2,
        2,
        3,
        4,
    ]


def test_any_damage_to_the_cache_only_costs_time(cache_folder):
    maker = Maker()
    maker.check()
    (entry,) = cache_folder.iterdir()
    sound = entry.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            entry.write_bytes(damaged)
            assert maker.calls + 1 == maker.check()


def test_an_unwritable_cache_only_costs_time(cache_folder):
    cache_folder.write_text("a file in the folder's place")
    maker = Maker()
    assert [maker.check(), maker.check()] == [1, 2]


def test_cache_is_bounded_and_removes_only_its_own(cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    cache_folder.mkdir()
    (cache_folder / "mine.record").write_bytes(bytes(50_000))
    for number in range(20):
        Maker().check(content=bytes([number]))
    assert 2 <= len(list(cache_folder.iterdir())) <= 5 and (cache_folder / "mine.record").exists()


def test_find_file(tmp_path):
    model, wood = tmp_path / "source" / "a.obj", tmp_path / "Textures" / "wood.png"
    for path in (model, wood):
        path.parent.mkdir()
        path.touch()
    for reference in ("../Textures/wood.png", r"..\textures\Wood.PNG", r"D:\x\wood.png", str(wood)):
        assert files.find_file(model, reference)[0].samefile(wood)
    for reference in (
        "",
        ".",
        "a\0b",
        "x" * 300,
        "https://example.invalid/b.png",
        r"\\host\s\b.png",
    ):
        found, tried = files.find_file(model, reference)
        assert found is None and all(place.is_relative_to(tmp_path) for place in tried)
    if hasattr(os, "mkfifo"):
        os.mkfifo(model.with_name("pipe.png"))
        assert files.find_file(model, "pipe.png")[0] is None


def test_a_folder_is_listed_once_for_many_references(tmp_path, monkeypatch):
    for number in range(100):
        (tmp_path / f"t{number}.png").touch()
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda self: listed.append(self) or iterdir(self))
    assert all(files.find_file(tmp_path / "a.obj", f"T{n}.PNG")[0] for n in range(100))
    assert len(listed) <= 1


def test_inside_tree(tmp_path):
    model = tmp_path / "model" / "a.gltf"
    model.parent.mkdir()
    assert files.inside_tree(model, model.parent / "data" / "a.bin")
    assert not files.inside_tree(model, model.parent / ".." / "model2" / "a.bin")
    if os.name == "posix":
        model.with_name("link.bin").symlink_to(tmp_path / "private.bin")
        assert not files.inside_tree(model, model.with_name("link.bin"))


def test_a_failed_write_changes_nothing(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    (tmp_path / "folder").mkdir()
    with pytest.raises(AssetError, match="folder: cannot be written"):
        files.write_atomically({tmp_path / "old": b"new", tmp_path / "folder": b"new"})
    assert (tmp_path / "old").read_bytes() == b"old" and len(list(tmp_path.iterdir())) == 2


def test_image_files_decode_to_the_same_pixels():
    pixels = Pixels(np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8))
    content, suffix = images.image_file(pixels)
    again, failed = images.decode_all([lambda c=c: Pixels.decode(c, "x") for c in (content, b"?")])
    assert suffix == ".png" and (again.array == pixels.array).all()
    assert isinstance(failed, AssetError) and images.image_file(again)[0] is content
