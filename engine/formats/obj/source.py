"""An OBJ or MTL file as UTF-8, read a span at a time, so that it is never all in memory."""

import codecs
import contextlib
import hashlib
import io
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from engine.errors import AssetError
from engine.formats.files import opened
from engine.geometry.arrays import Bytes
from engine.geometry.threads import in_parallel

PADDING = b"\n" * 4  # After each span, so that a scanner may look ahead unchecked.

_BLOCK = 2**20
CHANGED = "the file changed while it was read"


class Source:
    """Any thread may read it. Bytes that do not decode stay as they are.

    It is read, not mapped: a mapped file that an editor truncates would kill the process.
    """

    def __init__(self, path: Path, file: BinaryIO, size: int, encoding: str) -> None:
        self.path, self.size = path, size
        self._file, self._lock = file, threading.Lock()
        self._descriptor = file.fileno()
        self._stamp = self._stamp_now()
        mark = self.read(0, 3)
        if mark[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            encoding = "utf-16"
        elif mark == codecs.BOM_UTF8:
            encoding = "utf-8"
        if codecs.lookup(encoding).name != "utf-8":
            try:
                text = self.read(0, size).decode(encoding, "surrogateescape")
                utf8 = text.encode(errors="surrogateescape")
            except UnicodeError as error:
                raise AssetError(path, f"not {encoding} text: {error}") from error
            self._file, self.size = io.BytesIO(utf8), len(utf8)
        ending = self.read(max(self.size - 8, 0), self.size)
        if terminator := re.search(rb"[\r\n] ?(\0[\r\n]*)\Z", ending):  # ZBrush writes one.
            self.size -= len(terminator[1])

    def read(self, start: int, stop: int) -> bytes:
        """The bytes between two offsets, or up to the end."""
        with self._lock:
            self._file.seek(start)
            return self._file.read(min(stop, self.size) - start)

    def padded(self, start: int, stop: int, room: Bytes) -> Bytes:
        """A span, then PADDING, at the front of `room`."""
        text = room[: stop - start + len(PADDING)]
        with self._lock:
            self._file.seek(start)
            got = self._file.readinto(text[: stop - start].data)  # type: ignore[attr-defined]
        if got != stop - start:
            raise AssetError(self.path, CHANGED)
        text[got:] = np.frombuffer(PADDING, np.uint8)
        return text

    def digest(self) -> bytes:
        """Stands for the content, in the cache's key."""
        starts = range(0, self.size, _BLOCK)
        hashes = in_parallel(lambda at: hashlib.sha256(self.read(at, at + _BLOCK)), starts)
        return b"".join(part.digest() for part in hashes)

    def require_unchanged(self) -> None:
        """Raise if what was read may be a mixture of two versions."""
        if self._stamp_now() != self._stamp:
            raise AssetError(self.path, CHANGED)

    def error(self, cause: str, offset: int) -> AssetError:
        """One that names the line which holds the byte at `offset`."""
        self.require_unchanged()
        line = 1
        for at in range(0, offset, _BLOCK):
            ahead = self.read(at, min(at + _BLOCK + 1, offset))  # A block may end inside a CR LF.
            line += ahead.count(b"\n", 0, _BLOCK) + ahead.count(b"\r", 0, _BLOCK)
            line -= ahead.count(b"\r\n")
        return AssetError(self.path, cause, line)

    def _stamp_now(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def open_source(path: Path, encoding: str) -> Iterator[Source]:
    """Failures raise `AssetError`."""
    with opened(path) as (file, size):
        yield Source(path, file, size, encoding)
