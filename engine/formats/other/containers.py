"""Checks and repairs of COLLADA, 3DS, LWO and 3MF files, before assimp reads them."""

import codecs
import graphlib
import html
import io
import re
import struct
import zipfile
import zlib
from urllib.parse import quote_from_bytes, unquote

import numpy as np

from engine.formats.limits import MAX_DEPTH, MAX_NODES
from engine.formats.other.source import Source

MAX_UNZIPPED_RATIO = 250

_NO_SHAPE = b"<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
_3DS_GROUPS = {0x4D4D, 0x3D3D, 0x4100, 0xAFFF, 0xB000, *range(0xB001, 0xB008)}
_3DS_MAPS = {0xA200, 0xA204, 0xA210, 0xA220, 0xA230, 0xA33A, 0xA33C, 0xA33D}
_3DS_OBJECT, _3DS_VERTICES, _3DS_FACES = 0x4000, 0x4110, 0x4120
_3DS_NAMED = {_3DS_OBJECT, 0x4130, 0xA000, 0xA300, 0xB010, 0xB011}
_3MF_UNITS = {b"micron": 1e-6, b"centimeter": 0.01, b"inch": 0.0254, b"foot": 0.3048, b"meter": 1.0}


def collada(content: bytes, encoding: str) -> Source:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = re.sub(rb"^<\?xml.*?\?>", b"", content.decode("utf-16").encode())
    if b"</COLLADA" not in content:
        raise ValueError("not COLLADA, or cut short: it has no closing </COLLADA>")
    for count in re.findall(rb"""\scount\s*=\s*["'](\d{4,})""", content):
        if int(count) > len(content):
            raise ValueError(f"a count of {int(count):,} is more than the file can hold")
    _check_instances(content)
    # assimp-py refuses a whole file for one line, and SketchUp writes many.
    content, lines = re.subn(rb"(?s)<(lines|linestrips)\b[^>]*?(/>|>.*?</\1\s*>)", b"", content)
    # It takes a missing bind shape matrix for zeros, where the specification says identity.
    content = re.sub(rb"<skin\s[^<>]*>(?!\s*<bind_shape_matrix)", rb"\g<0>" + _NO_SHAPE, content)
    content, labels = _node_labels(content)
    return Source(
        content,
        labels=labels,
        linear_colors=b"Blender" in content[:2048],
        animated=re.search(rb"<(channel|skin)\s", content) is not None,
        warnings=["lines are left out"] if lines else [],
    )


def _node_labels(content: bytes) -> tuple[bytes, dict[str, str]]:
    """The file with an id on every named node, and the name that goes with each id."""
    labels = {}

    def identify(tag: re.Match[bytes]) -> bytes:
        found = re.findall(rb"""\s(id|name)\s*=\s*(["'])(.*?)\2""", tag[0])
        values = {key: html.unescape(value.decode(errors="replace")) for key, _, value in found}
        spare = f"unnamed-{tag.start()}"
        if values.get(b"name"):
            labels[values.get(b"id", spare)] = values[b"name"]
            if b"id" not in values:
                return f'<node id="{spare}"'.encode() + tag[0].removeprefix(b"<node")
        return tag[0]

    return re.sub(rb"<node\s[^<>]*>", identify, content), labels


def _check_instances(content: bytes) -> None:
    """Refuse node cycles, and nodes that multiply or nest past the limits."""
    children: dict[bytes | int, list[bytes | int]] = {0: []}
    within: list[bytes | int] = [0]
    defined: set[bytes | int] = set()
    for tag in re.finditer(rb"<(node|/node|instance_node)\b([^<>]*)>", content):
        named = re.search(rb"""\s(?:id|url)\s*=\s*["']#?([^"']*)""", tag[2])
        key: bytes | int = named[1] if named else tag.end()
        if tag[1] == b"/node":
            del within[max(len(within) - 1, 1) :]
            continue
        if tag[1] == b"node":
            key = tag.end() if key in defined else key  # Some exporters repeat ids.
            defined.add(key)
        children[within[-1]].append(key)
        children.setdefault(key, [])
        if tag[1] == b"node" and not tag[2].endswith(b"/"):
            within.append(key)
    sizes: dict[bytes | int, int] = {}
    depths: dict[bytes | int, int] = {}
    try:
        for key in graphlib.TopologicalSorter(children).static_order():
            sizes[key] = 1 + sum(sizes[child] for child in children[key])
            depths[key] = 1 + max((depths[child] for child in children[key]), default=-1)
            if sizes[key] > MAX_NODES:
                raise ValueError(f"its nodes are past the limit of {MAX_NODES:,}")
            if depths[key] > MAX_DEPTH:
                raise ValueError(f"nodes are nested past the limit of {MAX_DEPTH:,}")
    except graphlib.CycleError as error:
        name = next(key for key in error.args[1] if isinstance(key, bytes))
        raise ValueError(f"node {name.decode(errors='replace')!r} is in a cycle") from error


def studio(content: bytes, encoding: str) -> Source:
    """3DS. Its names are in no set encoding, so they pass through assimp percent-encoded."""
    if content[:2] != b"MM":
        raise ValueError("not a 3DS file")
    size = int.from_bytes(content[2:6], "little")
    return Source(
        _chunks(memoryview(content)[: max(size, 6)], 0),
        name=lambda name: unquote(name, encoding),
    )


def _chunks(data: memoryview, depth: int) -> bytes:
    """A run of 3DS chunks, checked and with their names encoded."""
    pieces, vertices = [], 2**16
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
        nested = kind in _3DS_GROUPS or kind in _3DS_MAPS or kind in (_3DS_OBJECT, _3DS_FACES)
        rest = _chunks(body, depth + 1) if nested else bytes(body)
        pieces += [struct.pack("<HI", kind, 6 + len(head) + len(rest)), head, rest]
    return b"".join(pieces)


def lightwave(content: bytes, encoding: str) -> Source:
    if content[:4] != b"FORM" or 8 + int.from_bytes(content[4:8], "big") > len(content):
        raise ValueError("not LWO, or cut short")
    return Source(content)


def manufacturing(content: bytes, encoding: str) -> Source:
    """3MF: a zip archive, in millimetres unless it says otherwise, with Z up."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(f.file_size for f in archive.infolist()) > 2**24 + MAX_UNZIPPED_RATIO * len(content):
            raise ValueError(f"it unzips past the limit of {MAX_UNZIPPED_RATIO} times its size")
        models = sorted((name for name in archive.namelist() if name.endswith(".model")), key=len)
        head = archive.open(models[0]).read(8192) if models else b""
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"not 3MF, or cut short: {error}") from error
    unit = re.search(rb"""<model\b[^>]*?\sunit\s*=\s*["'](\w+)""", head)
    members = set(archive.namelist())

    def embedded(reference: str) -> bytes | None:
        name = reference.lstrip("*/")
        return archive.read(name) if name in members else None

    return Source(content, _3MF_UNITS.get(unit[1] if unit else b"", 0.001), True, embedded=embedded)
