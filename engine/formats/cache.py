"""A per-user disk cache of slow imports. Whatever goes wrong with it only costs time.

An entry is a checksum, a JSON header and raw arrays; nothing in it can run.
"""

import contextlib
import functools
import hashlib
import json
import math
import os
import re
import struct
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.geometry.threads import in_parallel

Record: TypeAlias = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # JSON data, and arrays.
Content: TypeAlias = bytes | bytearray | memoryview | NDArray[np.uint8]

MAX_BYTES = 4 * 2**30
_PREFIX = struct.Struct("<QQ")  # The CRC of all that follows the prefix; the header's length.
_ALIGNMENT = 16
_BLOCK = 4096  # The least that a file takes on a disk.
_HASHED_AT_ONCE = 8 * 2**20
_OURS = re.compile(r"[0-9a-f]{64}\.(record|[0-9a-f]+\.draft)")
_unpruned: dict[Path, int] = {}  # Bytes written to each folder since it was last pruned.


def cached(kind: str, content: Content, make: Callable[[], Record], enabled: bool = True) -> Record:
    """What `make` gives for this content, from the disk if it was made before.

    `kind` names everything else that the result depends on, such as a format and its options.
    """
    if not enabled:
        return _as_stored(make())
    path = folder() / f"{_key(kind, content)}.record"
    with contextlib.suppress(OSError, ValueError, TypeError, struct.error):
        return _read(path)
    record = _as_stored(make())
    with contextlib.suppress(OSError):
        _write(path, record)
    return record


def folder() -> Path:
    """Where the entries are. The variable SCENE_ENGINE_CACHE moves it."""
    if chosen := os.environ.get("SCENE_ENGINE_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("scene-engine", appauthor=False)


def _as_stored(record: Record) -> Record:
    """A first load must see the same types as a later one: lists for tuples, say."""
    return json.loads(json.dumps(record[0])), record[1]


def _key(kind: str, content: Content) -> str:
    view = memoryview(content).cast("B")  # type: ignore[arg-type]
    pieces = [view[at : at + _HASHED_AT_ONCE] for at in range(0, len(view), _HASHED_AT_ONCE)]
    digests = in_parallel(lambda piece: hashlib.sha256(piece).digest(), pieces)
    return hashlib.sha256(
        b"".join([_code_version(), json.dumps(kind).encode(), *digests])
    ).hexdigest()


@functools.cache
def _code_version() -> bytes:
    if getattr(sys, "frozen", False):  # A bundled program has no sources.
        return str(Path(sys.executable).stat().st_mtime_ns).encode()
    root = Path(__file__).parents[1]
    sources = sorted(
        path
        for name in ("formats", "geometry", "render/indirect")
        for path in (root / name).rglob("*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def _read(path: Path) -> Record:
    stored = np.fromfile(path, np.uint8)
    checksum, length = _PREFIX.unpack_from(stored.data)
    body = stored[_PREFIX.size :]
    if zlib.crc32(body.data) != checksum:
        raise ValueError("damaged")
    name, data, layout = json.loads(body[:length].tobytes())
    if name != path.name:
        raise ValueError("another file's entry")
    arrays, offset = {}, length
    for name, dtype, shape in layout:
        offset += -offset % _ALIGNMENT
        arrays[name] = np.frombuffer(body.data, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    with contextlib.suppress(OSError):
        os.utime(path)  # Pruning takes what was used longest ago.
    return data, arrays


def _write(path: Path, record: Record) -> None:
    data, arrays = record
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = json.dumps([path.name, data, layout]).encode()
    pieces, size, checksum = [memoryview(header)], len(header), 0
    for array in arrays.values():
        padding = bytes(-size % _ALIGNMENT)
        pieces += [memoryview(padding), array.ravel().view(np.uint8).data]
        size += len(padding) + array.nbytes
    if size > MAX_BYTES:
        return
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}.draft")
    try:
        with draft.open("xb") as file:
            file.write(_PREFIX.pack(checksum, len(header)))
            file.writelines(pieces)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # Listing the folder at every write would make loading many small files quadratic.
    _unpruned[path.parent] = _unpruned.get(path.parent, MAX_BYTES) + size + _BLOCK
    if _unpruned[path.parent] > MAX_BYTES // 64:
        _unpruned[path.parent] = 0
        _prune(path.parent)


def _prune(directory: Path) -> None:
    entries = []
    for path in directory.iterdir():
        if _OURS.fullmatch(path.name):
            with contextlib.suppress(OSError):  # Another process may be pruning too.
                entries.append((path.stat(), path))
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size + _BLOCK
        abandoned = path.suffix == ".draft" and status.st_mtime < time.time() - 3600
        if total > MAX_BYTES or abandoned:
            with contextlib.suppress(OSError):
                path.unlink()
