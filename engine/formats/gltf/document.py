"""A file being read: its JSON, the files it refers to, and what has gone wrong so far."""

import binascii
import importlib.util
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from engine.errors import AssetError
from engine.formats import files
from engine.formats.gltf import container, schema

T = TypeVar("T")

# Accessors can be sparse, compressed, overlapping or used many times, so a file's size does not
# bound its arrays by itself. Real files stay far below this.
FREE_BYTES = 256 * 2**20
BYTES_PER_FILE_BYTE = 256
MAX_EXTRAS_DEPTH = 100

_URL = re.compile(r"//|(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Document:
    """`place`, in every method, is where in the JSON the request comes from."""

    def __init__(self, path: Path) -> None:
        data = files.read_bytes(path)
        self.path = path
        self.json, self._binary = container.parse(path, data)
        self.warnings: dict[str, None] = {}
        self.sources: dict[Path, None] = {}
        self._allowance = FREE_BYTES + BYTES_PER_FILE_BYTE * len(data)
        self._buffers: dict[int, memoryview] = {}
        self._files: dict[Path, bytes] = {}

    def error(self, place: str, cause: str) -> AssetError:
        return AssetError(self.path, cause, place=place)

    def warn(self, place: str, cause: str) -> None:
        self.warnings[str(self.error(place, cause))] = None

    def spend(self, size: int, place: str) -> None:
        """Call before setting aside `size` bytes."""
        self._allowance -= size
        if self._allowance < 0:
            raise self.error(place, "asks for far more data than a file of this size can hold")

    def item(self, items: Sequence[T], index: int, what: str, place: str) -> T:
        if index >= len(items):
            raise self.error(place, f"{what} {index} is out of range: there are {len(items)}")
        return items[index]

    def extension(self, owner: schema.Item, name: str, kind: type[T], place: str) -> T | None:
        """The extension `name` of `owner`, checked against the struct `kind`."""
        if not owner.extensions or owner.extensions.get(name) is None:
            return None
        try:
            return msgspec.convert(owner.extensions[name], kind, strict=False)
        except msgspec.ValidationError as error:
            raise container.mismatch(self.path, error, f"{place}.extensions.{name}") from error

    def should_decode(self, extension: str, module: str) -> bool:
        """False if `module` is not installed and the file has a plain copy to fall back on."""
        return extension in self.json.extensions_required or bool(importlib.util.find_spec(module))

    def extras(self, owner: schema.Item, place: str) -> Any:
        level = [owner.extras]
        for _ in range(MAX_EXTRAS_DEPTH + 1):
            groups = [
                v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)
            ]
            if not groups:
                return owner.extras
            level = [value for group in groups for value in group]
        raise self.error(place, f"extras are nested past the limit of {MAX_EXTRAS_DEPTH}")

    def locate(self, uri: str, place: str) -> bytes | Path:
        """The content of a data URI, or the regular file that any other names."""
        if uri[:5].lower() == "data:":
            head, _, body = uri.partition(",")
            try:
                data = unquote_to_bytes(body)
                return binascii.a2b_base64(data + b"==") if head.endswith(";base64") else data
            except ValueError as error:
                raise self.error(place, f"damaged data URI: {error}") from error
        if _URL.match(uri):
            raise self.error(place, f"{uri[:200]!r} is a URL, and is never opened")
        tried: list[Path] = []
        for reference in dict.fromkeys([unquote(uri), uri]):  # Not every exporter encodes.
            found, places = files.find_file(self.path, reference)
            if found:
                self.sources[found] = None
                for note in files.stand_in_notes(reference, found):
                    self.warn(place, note)
                return found
            tried += places
        raise self.error(place, files.not_found(uri, tried))

    def span(self, buffer: int, offset: int, length: int, place: str) -> memoryview:
        """`length` bytes of a buffer, which is read when first needed."""
        if buffer not in self._buffers:
            declared = self.item(self.json.buffers, buffer, "buffer", place)
            self._buffers[buffer] = self._read_buffer(declared, f"buffers[{buffer}]")
        data = self._buffers[buffer]
        if offset + length > len(data):
            raise self.error(
                place, f"ends at byte {offset + length:,} of a buffer of {len(data):,}"
            )
        return data[offset : offset + length]

    def _read_buffer(self, buffer: schema.Buffer, place: str) -> memoryview:
        found = self.locate(buffer.uri, place) if buffer.uri else self._binary
        if found is None:
            raise self.error(place, "has no uri, and the file has no binary chunk")
        data = self._read_inside(found, place) if isinstance(found, Path) else found
        if len(data) < buffer.byte_length:
            name = found.name if isinstance(found, Path) else "the data"
            sizes = f"{len(data):,} of its {buffer.byte_length:,} bytes"
            raise self.error(place, f"{name} is cut short: it has {sizes}")
        return memoryview(data)

    def _read_inside(self, file: Path, place: str) -> bytes:
        if not files.inside_tree(self.path, file):
            raise self.error(place, f"{file} is outside the model's folder: move it in")
        file = file.resolve()
        if file not in self._files:
            self._files[file] = files.read_bytes(file)
            self._allowance += BYTES_PER_FILE_BYTE * len(self._files[file])
        return self._files[file]
