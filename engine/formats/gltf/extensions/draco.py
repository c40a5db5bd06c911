"""KHR_draco_mesh_compression."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import import_extra
from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.geometry.arrays import Ints

NAME = "KHR_draco_mesh_compression"
_BYTES_PER_ELEMENT = 16  # Roughly, of a decoded vertex or face.


class Packed(schema.Struct):
    buffer_view: schema.Index
    attributes: dict[str, schema.Index]


def packing(document: Document, primitive: schema.Primitive, place: str) -> Packed | None:
    """Where a primitive's compressed data is; None if it is to be read as a plain one."""
    packed = document.extension(primitive, NAME, Packed, place)
    if packed is None or "POSITION" not in primitive.attributes:
        return None
    accessors = document.json.accessors
    positions = document.item(accessors, primitive.attributes["POSITION"], "accessor", place)
    # A plain copy, if there is one, is exact and quicker to read.
    return packed if positions.buffer_view is None else None


def decode(
    document: Document, accessors: Accessors, packed: Packed, place: str
) -> tuple[dict[str, NDArray[Any]], Ints | None]:
    """The stored (n, width) numbers of each attribute, and the triangles if there are any."""
    codec = import_extra("DracoPy", "compressed", NAME)
    data = bytes(accessors.view(packed.buffer_view, place))
    try:
        document.spend(_BYTES_PER_ELEMENT * _declared_elements(data), place)
    except (IndexError, RecursionError) as error:
        raise document.error(place, "damaged Draco data: its header is unreadable") from error
    try:
        mesh = codec.decode(data)
        found = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        triangles = np.asarray(mesh.faces, np.uint32) if hasattr(mesh, "faces") else None
    except Exception as error:  # The library raises many types on damaged data.
        raise document.error(place, f"damaged Draco data: {error}") from error
    for name, number in packed.attributes.items():
        if np.ndim(found.get(number)) != 2:  # type: ignore[arg-type]
            raise document.error(place, f"the Draco data has no attribute {number}, for {name}")
    return {name: found[number] for name, number in packed.attributes.items()}, triangles


def _declared_elements(data: bytes) -> int:
    """The header's vertices plus faces. The library sets memory aside for them unchecked."""
    if not data.startswith(b"DRACO"):
        raise IndexError("no magic")
    version, is_mesh, edgebreaker, has_metadata = data[5:7], data[7], data[8], data[10] & 0x80
    stream = io.BytesIO(data)
    stream.seek(11)
    if has_metadata:
        for _ in range(_varint(stream)):  # That of each attribute, after its id; then the file's.
            _varint(stream)
            _skip_metadata(stream)
        _skip_metadata(stream)
    if not is_mesh:
        return int.from_bytes(stream.read(4), "little")
    if edgebreaker:
        stream.read(1)  # The kind of traversal.
    counts = 3 if edgebreaker and version < b"\2\2" else 2
    if version < (b"\2\0" if edgebreaker else b"\2\2"):
        return sum(int.from_bytes(stream.read(4), "little") for _ in range(counts))
    return sum(_varint(stream) for _ in range(counts))


def _skip_metadata(stream: io.BytesIO) -> None:
    for _ in range(_varint(stream)):  # Entries: a name and a value.
        stream.read(stream.read(1)[0])
        stream.read(_varint(stream))
    for _ in range(_varint(stream)):  # Groups: a name and more metadata.
        stream.read(stream.read(1)[0])
        _skip_metadata(stream)


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
