"""Skins and clips, which assimp-py gives from version 1.2 on."""

from typing import Any

import numpy as np

from engine.formats.description.influences import influence_rows
from engine.formats.description.packing import Tree
from engine.formats.other.source import Source

_DEFAULT_TICKS_PER_SECOND = 25


def influences(mesh: Any) -> Tree:
    """`joints`, which index the mesh's own bones, and `weights`; or nothing."""
    bones = [
        {
            "vertices": np.array(bone.weight_vertex_ids or (), np.uint32),
            "weights": np.array(bone.weights or (), np.float32),
        }
        for bone in _bones(mesh)
    ]
    if not bones:
        return {}
    joints, weights = influence_rows(bones, mesh.num_vertices)
    return {"joints": joints, "weights": weights}


def describe_skins(
    scene: Any, nodes: list[Tree], meshes: list[Tree], source: Source, metres: float
) -> None:
    """Give skinned nodes their skins. Each mesh has its own bones, so it gets its own node."""
    places = _places(nodes)
    for holder, node in enumerate(list(nodes)):
        parts = node["parts"]
        for part in [part for part in parts if "joints" in meshes[part[0]]]:
            bones = _bones(scene.meshes[part[0]])
            # The last joint is the node itself, for vertices with no weights.
            joints = [*(places.get(source.name(bone.name), holder) for bone in bones), holder]
            binds = np.array([*(bone.offset_matrix for bone in bones), np.eye(4)], np.float32)
            binds[:, :3, 3] *= metres
            count = max(len(bones), int(meshes[part[0]]["joints"].max()) + 1)
            skin = {"joints": np.array(joints[:count]), "inverse_binds": binds[:count]}
            if "skin" not in node:
                node["skin"] = skin
                continue
            parts.remove(part)
            name = f"{node['name']}_{part[0]}"
            nodes.append({"name": name, "parent": holder, "parts": [part], "skin": skin})


def describe_clips(scene: Any, nodes: list[Tree], source: Source, metres: float) -> list[Tree]:
    places, clips = _places(nodes), []
    for animation in getattr(scene, "animations", None) or ():
        tracks: list[Tree] = [
            track | {"node": places[name]}
            for channel in animation.channels or ()
            if (name := source.name(channel.node_name)) in places
            for track in _tracks(channel, metres)
        ]
        start = min((track["times"][0] for track in tracks), default=0.0)
        rate = animation.ticks_per_second or _DEFAULT_TICKS_PER_SECOND
        for track in tracks:
            track["times"] = (track["times"] - start) / rate
        clips.append({"name": source.name(animation.name), "duration": None, "tracks": tracks})
    return clips


def _tracks(channel: Any, metres: float) -> list[Tree]:
    tracks = []
    for name, theirs in (("position", "position"), ("rotation", "rotation"), ("scale", "scaling")):
        if times := getattr(channel, f"{theirs}_key_times"):
            values = np.array(getattr(channel, f"{theirs}_key_values")).reshape(len(times), -1)
            values = values * metres if name == "position" else values
            order = np.argsort(times, kind="stable")
            tracks.append(
                {"property": name, "times": np.array(times)[order], "values": values[order]}
            )
    return tracks


def _bones(mesh: Any) -> list[Any]:
    return getattr(mesh, "bones", None) or []


def _places(nodes: list[Tree]) -> dict[str, int]:
    return {node["name"]: index for index, node in reversed(list(enumerate(nodes)))}
