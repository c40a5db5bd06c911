"""EXT_meshopt_compression, and its successor KHR_meshopt_compression."""

from engine.errors import import_extra
from engine.formats.gltf import schema
from engine.formats.gltf.document import Document

NAMES = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_BEST_RATIO = 1024  # The vertex codec's, on constant data.


class _Packed(schema.Struct):
    buffer: schema.Index
    byte_length: schema.Index
    byte_stride: schema.Index
    count: schema.Index
    mode: str
    byte_offset: schema.Index = 0
    filter: str = "NONE"


def decoded(document: Document, view: schema.BufferView, place: str) -> memoryview | None:
    """The bytes of a compressed buffer view; None if it is to be read as a plain one."""
    for name in NAMES if view.extensions else ():
        packed = document.extension(view, name, _Packed, place)
        if packed is None or not packed.count or not document.should_decode(name, "meshopt"):
            continue
        codec = import_extra("meshopt", "compressed", name)
        data = document.span(packed.buffer, packed.byte_offset, packed.byte_length, place)
        size = packed.count * packed.byte_stride
        if size > _BEST_RATIO * len(data):
            raise document.error(place, f"{len(data):,} packed bytes cannot hold {size:,}")
        document.spend(size, place)
        try:
            rows = codec.decode_gltf_buffer(
                data, packed.count, packed.byte_stride, packed.mode, packed.filter
            )
        except (ValueError, RuntimeError) as error:
            raise document.error(place, f"damaged meshopt data: {error}") from error
        return memoryview(rows).cast("B").toreadonly()
    return None
