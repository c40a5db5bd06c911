"""KHR_node_visibility: a node that is hidden, with all below it."""

from typing import Any

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document

NAME = "KHR_node_visibility"


class _Visibility(schema.Struct):
    visible: bool = True


def is_hidden(document: Document, node: schema.Node, place: str) -> bool:
    found = document.extension(node, NAME, _Visibility, place)
    return found is not None and not found.visible


def write(hidden: bool) -> dict[str, Any]:
    return {NAME: {"visible": False}} if hidden else {}
