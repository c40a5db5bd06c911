"""STL, as text or binary. A facet's normal adds nothing to flat shading, and is not read."""

import codecs
import re

import numpy as np
from numpy.typing import NDArray

from engine.formats.description.packing import Tree
from engine.formats.description.reading import reader
from engine.formats.scans.surface import describe_surfaces
from engine.geometry.arrays import Floats
from engine.geometry.distinct import distinct_rows

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])


def describe(content: bytes, encoding: str) -> Tree:
    count = int.from_bytes(content[80:84], "little")
    size = 84 + _FACET.itemsize * count
    head = content[:512].removeprefix(codecs.BOM_UTF8).lstrip()
    # Binary files may begin with "solid" too.
    if size != len(content) and head[:5].lower() == b"solid" and b"\0" not in head:
        meshes = _solids(content, encoding)
    elif size > len(content):
        raise ValueError(f"the file is cut short: {count:,} triangles need {size:,} bytes")
    else:
        facets = np.frombuffer(content, _FACET, count, 84)
        meshes = (
            [_mesh("", facets["corners"].reshape(-1, 3)) | _colors(content, facets)]
            if count
            else []
        )
    if not meshes:
        raise ValueError("it holds no triangles")
    return describe_surfaces(meshes, solids=True)


def _solids(content: bytes, encoding: str) -> list[Tree]:
    text, meshes, start = content.lower(), [], 0
    if text.rfind(b"endsolid") < max(text.rfind(b"endfacet"), 0):
        raise ValueError("the file is cut short: it has no closing 'endsolid'")
    for end in re.finditer(rb"endsolid[^\r\n]*", text):
        if first := re.compile(rb"facet\s+normal|outer\s+loop").search(text, start, end.start()):
            solid = text[first.start() : end.start()]
            rows = re.findall(rb"vertex\s+(\S+\s+\S+\s+\S+)", solid)
            if len(rows) != 3 * solid.count(b"endloop") or not rows:
                raise ValueError("a facet does not have three vertices")
            name = content[start : first.start()].decode(encoding, "replace").lstrip("\ufeff")
            corners = np.array(b" ".join(rows).replace(b",", b".").split(), float).reshape(-1, 3)
            meshes.append(_mesh(name.strip()[5:].strip(), corners))
        start = end.end()
    return meshes


def _mesh(name: str, corners: Floats) -> Tree:
    first, indices = distinct_rows([np.ascontiguousarray(corners).view(np.uint32)])
    sizes = np.full(len(corners) // 3, 3)
    return {"name": name, "positions": corners[first], "corners": indices, "face_sizes": sizes}


def _colors(content: bytes, facets: NDArray[np.void]) -> Tree:
    """Five bits a channel: Materialise's, if the header has its "COLOR=", or else VisCAM's."""
    bits, overall = facets["color"], re.search(rb"(?s)COLOR=(...)", content[:80])
    own = (bits >> 15 == 0) & bits.any() if overall else bits >> 15 == 1
    if not (overall or own.any()):
        return {}
    channels = (bits[:, None] >> ([0, 5, 10] if overall else [10, 5, 0]) & 31) / 31
    colors = np.where(own[:, None], channels, np.array([*overall[1]]) / 255 if overall else 1)
    return {"attributes": {"colors": np.repeat(colors.astype(np.float32), 3, axis=0)}}


read = reader(describe)
