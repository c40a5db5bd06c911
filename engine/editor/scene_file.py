"""The file that the editor has open, and the recovery file beside it."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterable
from pathlib import Path

from engine.editor.document import Document
from engine.editor.history import Edit
from engine.errors import AssetError
from engine.world import World

_RECOVER_AFTER = 1.0  # Seconds from an edit to the recovery file, unless writing it is slow...
_SHARE_OF_TIME = 0.05  # ...when it takes at most this share of the time.


class OpenScene:
    """A scene file, new or not, as a `document`. Raises `AssetError`. `notes` are its warnings.

    The recovery file is beside the scene, so that both refer to assets by the same paths.
    """

    def __init__(self, path: Path, components: Iterable[type] = ()) -> None:
        self.path, self._components = path.absolute(), list(components)
        self.notes: list[str] = []
        self._stamp = self._stamp_now()
        self._open(self.path if self._stamp else None)
        self.can_recover = self.recovery.exists()
        self._interval = _RECOVER_AFTER

    def _open(self, path: Path | None) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            world = World.load(path, self._components, keep_unknown=True) if path else World()
        self.notes += [str(each.message) for each in caught]
        self.document = Document(world, self._components)
        self._saved: Edit | bool | None = None  # The latest edit as of the save; False for none.
        self._kept, self._due = 0, 0.0  # The history's version in the recovery file; the next time.

    @property
    def recovery(self) -> Path:
        return self.path.with_name(f".{self.path.stem}.recovery.scene")

    @property
    def is_modified(self) -> bool:
        return self.document.history.latest is not self._saved

    @property
    def changed_on_disk(self) -> bool:
        """Whether another program has written the file since it was opened or saved."""
        return self._stamp_now() not in (None, self._stamp)

    def _stamp_now(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return (status.st_mtime_ns, status.st_size) if status else None

    def save(self, path: Path | None = None) -> None:
        """An unchanged scene is left as it is, however it was written."""
        if path or self.is_modified or self._stamp_now() != self._stamp or not self._stamp:
            self.document.world.save(path or self.path)
        self.discard_recovery()
        self.path = (path or self.path).absolute()
        self.document.history.end_gesture()
        self._saved, self._stamp = self.document.history.latest, self._stamp_now()

    def recover(self) -> None:
        self.can_recover = False
        try:
            self._open(self.recovery)
        except AssetError as error:  # It is kept, out of the way of the next.
            aside = self.recovery.replace(
                self.path.with_name(f"{self.path.stem}.unrecovered.scene")
            )
            raise AssetError(aside, error.cause, error.line, error.place) from error
        self._saved = False

    def discard_recovery(self) -> None:
        self.recovery.unlink(missing_ok=True)
        self._kept, self._due, self.can_recover = self.document.history.version, 0.0, False

    def keep_safe(self, at_once: bool = False) -> None:
        """Bring the recovery file up to date, if that is due. Call it in every frame."""
        if self._kept == self.document.history.version or self.can_recover:
            return
        started = time.monotonic()
        self._due = self._due or started + self._interval
        if not self.is_modified:
            self.discard_recovery()
        elif at_once or started >= self._due:
            self._kept, self._due = self.document.history.version, 0.0
            self.document.world.save(self.recovery)
            self._interval = max(_RECOVER_AFTER, (time.monotonic() - started) / _SHARE_OF_TIME)
