"""KHR_draco_mesh_compression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import import_extra
from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.geometry.arrays import Ints

NAME = "KHR_draco_mesh_compression"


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
        mesh = codec.decode(data)
        found = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        triangles = np.asarray(mesh.faces, np.uint32) if hasattr(mesh, "faces") else None
    except Exception as error:  # The library raises many types on damaged data.
        raise document.error(place, f"damaged Draco data: {error}") from error
    for name, number in packed.attributes.items():
        if np.ndim(found.get(number)) != 2:  # type: ignore[arg-type]
            raise document.error(place, f"the Draco data has no attribute {number}, for {name}")
    return {name: found[number] for name, number in packed.attributes.items()}, triangles
