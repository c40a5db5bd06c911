"""The process that runs the native readers."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from fbx_files import Fbx

from engine import AssetError
from engine.formats import worker
from engine.formats.worker import process
from engine.geometry.distinct import distinct_rows

TESTS = str(Path(__file__).parents[1])


def run(job, size=0, **arguments):
    return worker.run(f"worker_jobs:{job}", arguments, Path("model.fbx"), size)


@pytest.fixture(autouse=True, scope="module")
def worker_that_finds_the_jobs():
    worker.stop()


def test_arrays_and_text_come_back_unchanged():
    big = np.random.default_rng(0).random((40_000, 3))[::2]
    reply = run("echo", nested=[{"big": big, "none": np.empty((0, 3), "u4")}], name="é\n\udc80")
    assert np.array_equal(reply["nested"][0]["big"], big) and reply["name"] == "é\n\udc80"
    assert reply["nested"][0]["none"].shape == (0, 3)


def test_one_process_serves_many_files_from_many_threads():
    worker.stop()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: run("echo", 50_000, number=n), range(200)))
    assert [reply["number"] for reply in replies] == list(range(200))
    assert {reply["pid"] for reply in replies} == {run("echo")["pid"]} != {os.getpid()}


def test_a_worker_that_has_handled_much_is_replaced():
    assert run("echo", process.RETIRE_AFTER_BYTES)["pid"] != run("echo")["pid"]


def test_a_refusal_names_the_file_and_keeps_the_worker():
    before = run("echo")["pid"]
    with pytest.raises(AssetError, match=r"^model\.fbx: face 3: it is inside out$"):
        run("refuse")
    assert run("echo")["pid"] == before


def test_a_crash_and_a_hang_are_asset_errors_and_the_next_job_works(monkeypatch):
    with pytest.raises(AssetError, match="crashed"):
        run("die")
    with monkeypatch.context() as patch, pytest.raises(AssetError, match="gave up"):
        patch.setattr(process, "BASE_SECONDS", 0.2)
        run("hang")
    assert run("echo", number=1)["number"] == 1


def test_a_worker_killed_while_idle_costs_no_load():
    run("echo")
    process._worker.process.kill()
    assert run("echo", number=2)["number"] == 2


def test_a_huge_allocation_is_refused():
    with pytest.raises(AssetError, match="memory"):  # Only Linux enforces our own limit.
        run("allocate", count=2 * process.BASE_MEMORY if sys.platform == "linux" else 2**60)


def test_a_script_needs_no_guard_and_the_current_folder_is_not_imported(tmp_path):
    fbx = Fbx()
    fbx.mesh(fbx.node("tile"))
    fbx.save(tmp_path / "tile.fbx")
    (tmp_path / "ufbx.py").write_text("open('imported', 'w')")
    script = "import engine; print(len(engine.load('tile.fbx', cache=False).meshes))"
    command = [sys.executable, "-X", "dev", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, done.returncode) == ("1\n", "", 0)
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("ending", ["sys.exit()", "os._exit(0)"])
def test_a_busy_worker_ends_with_its_parent(tmp_path, ending):
    script = f"""
import os, sys, threading, time
from engine.formats.worker import process
sys.path.append({TESTS!r})
process.BASE_SECONDS = 600 if sys.platform == "linux" else 5
job = "worker_jobs:hang", dict(started="started"), "model.fbx", 0
threading.Thread(target=process.run, args=job, daemon=True).start()
while not os.path.exists("started"):
    time.sleep(0.02)
{ending}
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
    heartbeat, deadline = tmp_path / "started", time.monotonic() + 30
    while time.monotonic() < deadline:
        heartbeat.unlink(missing_ok=True)
        time.sleep(0.3)
        if not heartbeat.exists():
            break
    assert not heartbeat.exists()


def test_a_frozen_program_is_its_own_worker(monkeypatch):
    assert worker.serve_if_worker() is None
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert process._command() == [sys.executable]
    monkeypatch.setenv("SCENE_ENGINE_WORKER", "1")  # As if its hook had not run.
    with pytest.raises(AssetError, match="serve_if_worker"):
        run("echo")


@pytest.mark.parametrize("seed", range(5))
def test_welding_keeps_one_of_each_row_in_order(seed):
    rows = np.random.default_rng(seed).choice([0.0, -0.0, 1.0, -1.0, 0.5], (500, 4)).astype("f4")
    first, places = distinct_rows([rows[:, :1], rows[:, 1:]])
    assert first.tolist() == sorted(np.unique(rows + 0, axis=0, return_index=True)[1])
    assert np.array_equal(rows[first][places], rows)
