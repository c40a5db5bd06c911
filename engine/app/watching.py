"""Noticing that files have been saved."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from queue import SimpleQueue

from engine.app.notices import tell
from engine.errors import import_extra


class Watcher:
    """Watches folders, not files: editors save by putting a new file in the old one's place."""

    def __init__(self) -> None:
        self._watch = import_extra("watchfiles", "reload", "Reloading").watch
        self._names: dict[Path, set[Path]] = {}  # By real path: what the world calls that file.
        self._known: set[Path] = set()
        self._saved: SimpleQueue[set[Path]] = SimpleQueue()
        self._folders: set[Path] = set()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def add(self, files: Iterable[Path]) -> None:
        folders = set()
        for file in set(files) - self._known:
            real = Path(os.path.realpath(file))
            self._known.add(file)
            self._names.setdefault(real, set()).add(file)
            folders.add(real.parent)
        if new := {folder for folder in folders - self._folders if folder.is_dir()}:
            self._folders |= new
            self._threads.append(threading.Thread(target=self._run, args=(new,), daemon=True))
            self._threads[-1].start()

    def _run(self, folders: set[Path]) -> None:
        try:
            for changes in self._watch(
                *folders, watch_filter=None, recursive=False, stop_event=self._stop
            ):
                self._saved.put({Path(name) for _, name in changes})
        except (OSError, RuntimeError) as error:  # Such as the system's limit on watches.
            tell(f"files in {min(folders)} will not reload: {error}")

    def saved(self) -> set[Path]:
        """The files that have changed since the last call."""
        files: set[Path] = set()
        while not self._saved.empty():
            files.update(*(self._names.get(real, ()) for real in self._saved.get()))
        return files

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
