"""The GLB wrapper, and JSON text to structs and back."""

import codecs
import contextlib
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import msgspec

from engine.errors import AssetError
from engine.formats.gltf import schema

_HEADER = struct.Struct("<4sII")  # Magic, version, the file's length.
_CHUNK = struct.Struct("<I4s")  # Length, type.
_OLD = "glTF 1.0 is not supported: convert the file to glTF 2.0, with gltf-pipeline for one"


class _OnlyAsset(schema.Struct):
    asset: msgspec.Raw = msgspec.Raw()
    buffers: dict[str, msgspec.Raw] | list[msgspec.Raw] | None = None


def parse(path: Path, data: bytes) -> tuple[schema.Gltf, memoryview | None]:
    """A .gltf or .glb file's JSON, and its binary chunk if it has one."""
    text, binary = _chunks(path, memoryview(data)) if data[:4] == b"glTF" else (data, None)
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = text.decode("utf-16").encode()
    text = text.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")  # Some exporters pad with zeros.
    if not text.lstrip().startswith(b"{"):
        raise AssetError(path, "not a glTF file: it starts with neither 'glTF' nor a JSON object")
    if b"NaN" in text or b"Infinity" in text:  # Python's exporters leave them in unused bounds.
        text = re.sub(rb'("(?:min|max)"\s*:\s*)\[[^][]*\]', rb"\1null", text)
    try:
        # Not strict, since the specification lets 1.0 stand for the integer 1.
        gltf = msgspec.json.decode(text, type=schema.Gltf, strict=False)
    except msgspec.ValidationError as error:
        _refuse_other_layouts(path, text)
        raise mismatch(path, error) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise AssetError(path, f"damaged or cut short: {error}", place="JSON") from error
    except RecursionError as error:
        raise AssetError(path, "nested too deeply", place="JSON") from error
    _check_version(path, gltf.asset)
    return gltf, binary


def mismatch(path: Path, error: msgspec.ValidationError, under: str = "") -> AssetError:
    """An error at the place that msgspec names, which lies `under` another."""
    cause, _, place = str(error).partition(" - at `$")
    return AssetError(path, cause, place=(under + place.rstrip("`")).lstrip(".") or "JSON")


def _refuse_other_layouts(path: Path, text: bytes) -> None:
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        head = msgspec.json.decode(text, type=_OnlyAsset)
        if isinstance(head.buffers, dict):
            raise AssetError(path, _OLD)
        if head.asset:
            _check_version(path, msgspec.json.decode(head.asset, type=schema.Asset))


def _check_version(path: Path, asset: schema.Asset) -> None:
    major = asset.version.partition(".")[0]
    if major in ("0", "1"):
        raise AssetError(path, _OLD, place="asset.version")
    if major != "2" or asset.min_version not in (None, "2.0"):
        needed = asset.min_version if major == "2" else asset.version
        raise AssetError(path, f"needs glTF {needed}, and only 2.0 is supported", place="asset")


def _chunks(path: Path, data: memoryview) -> tuple[bytes, memoryview | None]:
    if len(data) < _HEADER.size + _CHUNK.size:
        raise AssetError(path, "the file is cut short", place="GLB header")
    _, version, length = _HEADER.unpack_from(data)
    if version != 2:
        cause = _OLD if version == 1 else f"GLB version {version} is not supported"
        raise AssetError(path, cause, place="GLB header")
    if length > len(data):
        cause = f"the file is cut short: it has {len(data):,} of its {length:,} bytes"
        raise AssetError(path, cause, place="GLB header")
    chunks: dict[bytes, memoryview] = {}
    at = _HEADER.size
    for number in range(2):  # JSON comes first and the buffer second; others are extensions'.
        if at + _CHUNK.size <= length:
            size, kind = _CHUNK.unpack_from(data, at)
            at += _CHUNK.size + size
            if at > length:
                raise AssetError(path, "runs past the file's end", place=f"GLB chunk {number}")
            chunks.setdefault(kind, data[at - size : at])
    if b"JSON" not in chunks:
        raise AssetError(path, "should hold JSON, but does not", place="GLB chunk 0")
    return bytes(chunks[b"JSON"]), chunks.get(b"BIN\0")


def pack(path: Path, gltf: schema.Gltf, binary: Sequence[bytes | memoryview]) -> bytes:
    """A .glb file whose buffer is the pieces of `binary`, a multiple of four bytes in all."""
    text = msgspec.json.encode(gltf)
    text += b" " * (-len(text) % 4)
    size = sum(map(len, binary))
    length = _HEADER.size + _CHUNK.size + len(text) + (size and _CHUNK.size + size)
    if length >= 2**32:
        raise AssetError(path, f"a .glb holds at most 4 GiB, and this needs {length:,} bytes")
    start = [_HEADER.pack(b"glTF", 2, length), _CHUNK.pack(len(text), b"JSON"), text]
    return b"".join([*start, _CHUNK.pack(size, b"BIN\0"), *binary] if size else start)
