"""VRM avatars. Version 0 faces -Z, where version 1 and all other glTF models face +Z."""

from engine.formats.gltf.document import Document
from engine.formats.placement import add_root
from engine.model import Model, Node

# An avatar's rig, springs and toon shading. It looks right at rest without them.
NAMES = ("VRM", "VRMC_vrm", "VRMC_springBone", "VRMC_node_constraint", "VRMC_materials_mtoon")


def face_forward(document: Document, model: Model) -> None:
    extensions = document.json.extensions or {}
    if "VRM" in extensions and "VRMC_vrm" not in extensions:
        add_root(model, Node("facing", rotation=(0.0, 1.0, 0.0, 0.0)))
