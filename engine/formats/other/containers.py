"""Checks and repairs of 3DS and LWO files, before assimp reads them."""

import struct
from urllib.parse import quote_from_bytes, unquote

import numpy as np

from engine.formats.other.source import Source

_3DS_GROUPS = {0x4D4D, 0x3D3D, 0x4100, 0xAFFF, 0xB000, *range(0xB001, 0xB008)}
_3DS_MAPS = {0xA200, 0xA204, 0xA210, 0xA220, 0xA230, 0xA33A, 0xA33C, 0xA33D}
_3DS_OBJECT, _3DS_VERTICES, _3DS_FACES = 0x4000, 0x4110, 0x4120
_3DS_NAMED = {_3DS_OBJECT, 0x4130, 0xA000, 0xA300, 0xB010, 0xB011}
_3DS_SMOOTHING, _3DS_FILE, _3DS_TILING, _3DS_NEGATED = 0x4150, 0xA300, 0xA351, 0x08
NEGATED = "|negated"  # Put after the name of a map that is to be inverted. assimp drops that flag.


def studio(content: bytes, encoding: str) -> Source:
    """3DS. Its names are in no set encoding, so they pass through assimp percent-encoded."""
    if content[:2] != b"MM":
        raise ValueError("not a 3DS file")
    size = int.from_bytes(content[2:6], "little")
    seen: set[int] = set()
    return Source(
        _chunks(memoryview(content)[: max(size, 6)], 0, seen),
        smoothed=_3DS_SMOOTHING in seen,
        name=lambda name: unquote(name, encoding),
    )


def _chunks(data: memoryview, depth: int, seen: set[int]) -> bytes:
    """A run of 3DS chunks, checked and with their names encoded. `seen` gains their kinds."""
    pieces, vertices, file, negated = list[tuple[int, bytes]](), 2**16, None, False
    while len(data) >= 6 or (data and not depth):
        kind, size = struct.unpack("<HI", bytes(data[:6]).ljust(6, b"\xff"))
        if not 6 <= size <= len(data) or depth > 16:
            raise ValueError(f"chunk {kind:#06x}: the file is cut short or damaged")
        head, body, data = b"", data[6:size], data[size:]
        if kind in _3DS_NAMED:
            name = bytes(body[:1024]).partition(b"\0")[0]
            head, body = quote_from_bytes(name, " $/\\:").encode() + b"\0", body[len(name) + 1 :]
        elif kind in (_3DS_VERTICES, _3DS_FACES):
            count = int.from_bytes(body[:2], "little")
            end = 2 + count * (12 if kind == _3DS_VERTICES else 8)
            if end > len(body):
                raise ValueError(f"chunk {kind:#06x}: it cannot hold its count of {count:,}")
            head, body = bytes(body[:end]), body[end:]
            if kind == _3DS_VERTICES:
                vertices = count
            elif (np.frombuffer(head[2:], "<u2").reshape(-1, 4)[:, :3] >= vertices).any():
                raise ValueError(f"a face's index is out of range of the {vertices} vertices")
        elif kind == _3DS_TILING:
            negated = bool(int.from_bytes(body[:2], "little") & _3DS_NEGATED)
        if kind != _3DS_SMOOTHING or any(body):
            seen.add(kind)
        file = len(pieces) if kind == _3DS_FILE else file
        nested = kind in _3DS_GROUPS or kind in _3DS_MAPS or kind in (_3DS_OBJECT, _3DS_FACES)
        rest = _chunks(body, depth + 1, seen) if nested else bytes(body)
        pieces.append((kind, head + rest))
    if negated and file is not None:
        pieces[file] = _3DS_FILE, pieces[file][1].replace(b"\0", NEGATED.encode() + b"\0", 1)
    return b"".join(struct.pack("<HI", kind, 6 + len(body)) + body for kind, body in pieces)


def lightwave(content: bytes, encoding: str) -> Source:
    if content[:4] != b"FORM" or 8 + int.from_bytes(content[4:8], "big") > len(content):
        raise ValueError("not LWO, or cut short")
    return Source(content)
