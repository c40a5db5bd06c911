"""`render_views` on an executor. Its workers keep the world, so that most tasks need not carry it.

An executor cannot address a worker. So a task names the world, a worker that lacks it says so, and
that task is sent again with the world. It then finds that worker idle, as the others are not.
"""

from __future__ import annotations

import copy
import itertools
import os
import pickle
import socket
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, TypeAlias

from engine.render.frame import Frame
from engine.render.renderer import Renderer, View, require_view
from engine.scene.scene import Scene
from engine.scene.transform import Transform

Result: TypeAlias = tuple[str, list[Frame] | None]  # A worker's name; no frames without the world.

_BATCH = 4  # Views in a task.
_KEPT_JOBS = 2  # In each worker.
_jobs: dict[str, tuple[Scene, Renderer, list[str]]] = {}
_drawing = threading.Lock()  # A worker's threads share its copy of the world.


def render_on(
    executor: Executor, world: Scene, views: Iterable[View], settings: Any, wanted: list[str]
) -> Iterator[Frame]:
    pickler = sys.modules.get("cloudpickle", pickle)  # Dask's, which sends a notebook's classes.
    job, payload = uuid.uuid4().hex, pickler.dumps((world, settings, wanted), 5)
    copies = ((copy.copy(camera), _world_pose(pose)) for camera, pose in map(require_view, views))
    batches = enumerate(iter(lambda: list(itertools.islice(copies, _BATCH)), []))
    running: dict[Future[Result], tuple[int, list[View], str | None]] = {}  # The last: sent for.
    refused: list[tuple[int, list[View], str]] = []
    ready: dict[int, list[Frame]] = {}
    workers: set[str] = set()
    equipped: set[str] = set()
    turn, attempts = 0, itertools.count()

    def submit(number: int, batch: list[View], sent_for: str | None) -> None:
        carried = None if sent_for is None else payload
        # Dask would take an equal call for the same task, hence the attempt's number.
        future = executor.submit(_draw_batch, job, batch, carried, next(attempts))
        running[future] = number, batch, sent_for

    try:
        while True:
            backed_up = running and len(ready) > 4 * len(workers)  # Behind one that is slow.
            room = max(2 * len(workers), 1) - len(running) - len(refused)  # Spares find workers.
            for number, batch in itertools.islice(batches, 0 if backed_up else max(room, 0)):
                submit(number, batch, None if workers else "")
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                (number, batch, _), (worker, frames) = running.pop(future), future.result()
                workers.add(worker)
                if frames is None:
                    equipped.discard(worker)
                    refused.append((number, batch, worker))
                else:
                    equipped.add(worker)
                    ready[number] = frames
            for number, batch, worker in sorted(refused, key=lambda each: each[0]):
                if worker not in (sent_for for _, _, sent_for in running.values()):
                    submit(number, batch, None if worker in equipped else worker)
                    refused = [each for each in refused if each[0] != number]
            while turn in ready:
                yield from ready.pop(turn)
                turn += 1
    finally:
        for future in running:
            future.cancel()


def _world_pose(pose: Transform) -> Transform:
    return Transform(pose.world_position, pose.world_rotation) if pose.entity else pose.copy()


def _draw_batch(job: str, views: list[View], payload: bytes | None, attempt: int) -> Result:
    worker = f"{socket.gethostname()} {os.getpid()}"
    with _drawing:
        if job not in _jobs:
            if payload is None:
                return worker, None
            for old in list(_jobs)[: 1 - _KEPT_JOBS]:
                _jobs.pop(old)[1].close()
            world, settings, wanted = pickle.loads(payload)
            _jobs[job] = world, Renderer(*settings), wanted
        world, renderer, wanted = _jobs[job]
        return worker, list(renderer.render_each(world, views, wanted))
