"""EXT_mesh_gpu_instancing."""

import numpy as np

from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.limits import MAX_NODES, require_within
from engine.model import Node

NAME = "EXT_mesh_gpu_instancing"
_NODE_BYTES = 1000  # Roughly, in memory.
_COLUMNS = {"TRANSLATION": ("position", 3), "ROTATION": ("rotation", 4), "SCALE": ("scale", 3)}


class _Instances(schema.Struct):
    attributes: dict[str, schema.Index]


def instances(
    document: Document, accessors: Accessors, node: schema.Node, name: str, place: str
) -> list[Node] | None:
    """A bare node for each copy of `node`'s mesh; None if it has no copies."""
    found = document.extension(node, NAME, _Instances, place)
    if found is None or not found.attributes:
        return None
    counts = {accessors.declared(i, (1, 2, 3, 4), place).count for i in found.attributes.values()}
    if len(counts) > 1:
        raise document.error(place, f"its instance attributes differ in length: {sorted(counts)}")
    count = counts.pop()
    require_within(document.path, count, MAX_NODES, "instances", place)
    document.spend(count * _NODE_BYTES, place)
    copies = [Node(f"{name}_{index}") for index in range(count)]
    for attribute, index in found.attributes.items():
        if attribute not in _COLUMNS:
            document.warn(NAME, f"the attribute {attribute[:40]!r} is ignored")
            continue
        field, width = _COLUMNS[attribute]
        column = accessors.floats(index, (width,), place)
        if not np.isfinite(column).all():
            raise document.error(place, f"an instance's {attribute} is not finite")
        for copy, row in zip(copies, column.tolist(), strict=True):
            setattr(copy, field, tuple(row))
    return copies
