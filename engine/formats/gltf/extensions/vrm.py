"""VRM avatars. Version 0 faces -Z, where version 1 and all other glTF models face +Z."""

import contextlib
from collections.abc import Mapping

import msgspec

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.formats.placement import add_root
from engine.model import Model, Node

# An avatar's rig, springs and toon shading. It looks right at rest without them.
NAMES = ("VRM", "VRMC_vrm", "VRMC_springBone", "VRMC_node_constraint", "VRMC_materials_mtoon")


class _Bone(schema.Struct):
    node: int = -1
    bone: str = ""  # In version 0, which lists them.


class _Humanoid(schema.Struct):
    human_bones: list[_Bone] | dict[str, _Bone]


class _Avatar(schema.Struct):
    humanoid: _Humanoid


def label_bones(document: Document, model: Model, indices: Mapping[int, int]) -> None:
    """Note which node is which part of the body. Without that, retargeting goes by names."""
    extensions = document.json.extensions or {}
    with contextlib.suppress(msgspec.ValidationError):
        avatar = msgspec.convert(extensions.get("VRMC_vrm") or extensions.get("VRM"), _Avatar)
        bones = avatar.humanoid.human_bones
        for name, bone in (
            bones.items() if isinstance(bones, dict) else ((b.bone, b) for b in bones)
        ):
            if bone.node in indices:
                model.nodes[indices[bone.node]].human_bone = name


def face_forward(document: Document, model: Model) -> None:
    extensions = document.json.extensions or {}
    if "VRM" in extensions and "VRMC_vrm" not in extensions:
        add_root(model, Node("facing", rotation=(0.0, 1.0, 0.0, 0.0)))
