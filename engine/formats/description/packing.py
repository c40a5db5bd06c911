"""Trees of JSON values and arrays, as they cross a pipe or rest in the cache. No pickle."""

import json
import math
import struct
from collections.abc import Callable
from io import RawIOBase
from typing import Any, TypeAlias

import numpy as np

from engine.formats.cache import Content, cached
from engine.geometry.arrays import Bytes

Tree: TypeAlias = dict[str, Any]

_LENGTHS = struct.Struct("<QQ")  # Of a message's JSON, and of its arrays.
_ALIGNMENT = 16


def pack(tree: Tree) -> tuple[str, Bytes]:
    """JSON, and one block that holds all of the tree's arrays."""
    pieces, size = [np.empty(0, np.uint8)], 0

    def place(array: Any) -> Tree:
        nonlocal size
        start, padding = size, -array.nbytes % _ALIGNMENT
        pieces.extend([array.ravel().view(np.uint8), np.zeros(padding, np.uint8)])
        size += array.nbytes + padding
        return {"$array": [array.dtype.str, array.shape, start]}

    return json.dumps(tree, default=place), np.concatenate(pieces)


def unpack(text: str, block: Bytes) -> Tree:
    """The tree that was packed, its arrays being views of `block`."""

    def restore(entry: Tree) -> Any:
        if "$array" not in entry:
            return entry
        dtype, shape, start = entry["$array"]
        return np.frombuffer(block.data, dtype, math.prod(shape), start).reshape(shape)

    tree: Tree = json.loads(text, object_hook=restore)
    return tree


def cached_tree(kind: str, content: Content, make: Callable[[], Tree], enabled: bool) -> Tree:
    """`cached`, for a tree."""

    def record() -> tuple[Tree, Tree]:
        text, block = pack(make())
        return {"tree": text}, {"block": block}

    data, arrays = cached(kind, content, record, enabled)
    return unpack(data["tree"], arrays["block"])


def send(pipe: RawIOBase, tree: Tree) -> None:
    text, block = pack(tree)
    for rest in (memoryview(_LENGTHS.pack(len(text), len(block)) + text.encode()), block.data):
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: RawIOBase) -> tuple[Tree, int]:
    """The next tree and its size in bytes. Raises `EOFError` if the other end has gone."""
    text_size, block_size = _LENGTHS.unpack(_read(pipe, _LENGTHS.size).data)
    text = _read(pipe, text_size).tobytes().decode()
    return unpack(text, _read(pipe, block_size)), text_size + block_size


def _read(pipe: RawIOBase, size: int) -> Bytes:
    block = np.empty(size, np.uint8)
    rest = block.data
    while rest:
        if not (count := pipe.readinto(rest)):
            raise EOFError
        rest = rest[count:]
    return block
