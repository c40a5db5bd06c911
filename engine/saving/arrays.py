"""Numbers in bulk as text, bit for bit."""

from __future__ import annotations

import base64
import math
import re
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_LISTED = 256  # A longer array is no use to a reader, so it is packed.
MAX_BYTES = 2**31  # Of all the arrays of a scene, unpacked.
_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)")


def holds(dtype: np.dtype[Any]) -> bool:
    return bool(_DTYPE.fullmatch(dtype.name))


def short_floats(values: NDArray[Any]) -> Any:
    """Nested lists of the shortest decimals that give these float32s back."""
    bits, places = np.unique(values.astype(np.float32).view(np.uint32), return_inverse=True)
    return bits.view(np.float32).astype(str).astype(float)[places].reshape(values.shape).tolist()


def pack(array: NDArray[Any]) -> dict[str, Any]:
    packed: dict[str, Any] = {"$array": array.dtype.name, "shape": list(array.shape)}
    if array.size > _MOST_LISTED or not np.isfinite(array).all():
        content = array.astype(array.dtype.newbyteorder("<")).tobytes()
        return packed | {"zlib": base64.b64encode(zlib.compress(content, 1)).decode()}
    flat = array.ravel()
    return packed | {"values": short_floats(flat) if flat.dtype == np.float32 else flat.tolist()}


def dtype_named(name: str) -> np.dtype[Any]:
    if not _DTYPE.fullmatch(name):
        raise ValueError(f"{name!r} is not a type of number")
    return np.dtype(name)


def unpack(packed: dict[str, Any], room: int) -> NDArray[Any]:
    dtype, shape = dtype_named(packed["$array"]), [int(length) for length in packed["shape"]]
    if min(shape, default=0) < 0:
        raise ValueError(f"an array cannot have the shape {shape}")
    if "values" in packed:
        return np.array(packed["values"], dtype).reshape(shape)
    size, stream = math.prod(shape) * dtype.itemsize, zlib.decompressobj()
    if size > room:
        raise ValueError(f"its arrays are past the limit of {MAX_BYTES:,} bytes")
    content = stream.decompress(base64.b64decode(packed["zlib"], validate=True), size + 1)
    if len(content) != size or not stream.eof:
        raise ValueError(f"the data does not fit an array of shape {shape}")
    return np.frombuffer(content, dtype.newbyteorder("<")).astype(dtype).reshape(shape)
