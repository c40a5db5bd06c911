"""Bringing a document of format 1 up to format 2."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from engine.model import Material, Mesh, Model
from engine.saving.snapshot import Snapshot
from engine.scene import Transform
from engine.scene.scene import Scene
from engine.schema.vectors import xyzw

_BUNDLED = re.compile(r"(?:^|/)(?:site|dist)-packages/engine/assets/(.+)")


_RENAMED = {"_State": "OrbitFraming", "_Trail": "FollowTrail", "_Swarm": "Swarm"}
_LIGHT_COLUMNS = {"kind", "intensity", "attenuation", "inner_angle", "outer_angle"}
_READ_DIFFERENTLY = (".3mf", ".dae", ".off", ".ply", ".stl")
_RowAt = Callable[[Any], int | None]


def migrate(document: dict[str, Any], snapshot: Snapshot) -> None:
    """Edit the document in place. What format 2 has no words for goes to the snapshot."""
    assets = document.setdefault("assets", {})
    for value in list(_objects(document)):
        _migrate_value(value, assets)
    snapshot.last_steps += [partial(_edit_pieces, snapshot), partial(_keep_facing, snapshot)]
    for record in document.get("entities", {}).values():
        if record.pop("@loaded", False):
            record["ModelSource"]["state"] = "loaded"
        if "Animator" in record:
            model = record.get("ModelInstance", {}).get("model", {})
            _migrate_animator(record["Animator"], assets.get(model.get("$asset"), model))
    if "physics" in document:
        document["plugins"] = {"physics": document.pop("physics")}
    if "before_ik" in document:
        snapshot.last_steps.append(partial(_resume_ik, document.pop("before_ik")))


def node_names(model: Model) -> list[str]:
    """What format 1 called a model's nodes: a 3MF object went by its id, whatever its name."""
    if not is_3mf(model.path):
        return [node.name for node in model.nodes]
    return [f"Object_{node.extras['id']}" if node.extras else node.name for node in model.nodes]


def is_stand_in(name: str) -> bool:
    """Whether format 1 gave a material this name for want of one, so that only its index tells."""
    return name == "DefaultMaterial" or name.isdecimal()


def is_3mf(path: object) -> bool:
    return str(path).lower().endswith(".3mf")


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            yield value
            pending += value.values()
        elif type(value) is list:
            pending += value


def _migrate_value(value: dict[str, Any], assets: dict[str, Any]) -> None:
    def in_3mf(file: dict[str, Any]) -> bool:
        return is_3mf(assets.get(file.get("$asset", ""), file).get("path", {}).get("$file"))

    def address(file: dict[str, Any], *member: Any) -> dict[str, Any]:
        return _address_in_3mf(*member) if in_3mf(file) else _address(*member)

    if "$from" in value:
        value["member"] = address(value["$from"], *value["member"])
    elif value.get("$") == "ModelFile":
        value["version"] = 1
    elif "$file" in value and (found := _BUNDLED.search(value["$file"])):
        value["or"] = f"<bundled>/{found[1]}"
    elif value.get("$") in _RENAMED:
        value["$"] = _RENAMED[value["$"]]
        value |= {"structure_version": value.pop("makeup")} if "makeup" in value else {}
    elif value.keys() >= _LIGHT_COLUMNS and type(value["kind"]) is int:  # A subclass of Light.
        value["kind"] = ("sun", "point", "spot")[value["kind"]]
        value["attenuation"] = value["attenuation"] if any(value["attenuation"]) else None
    elif value.get("$") == "Pixels":
        value["source"] = value.pop("path", None) or value.pop("encoded")
    elif value.get("$") == "Model" and "swapped" in value:
        if in_3mf(value["file"]):
            swaps = value["swapped"]
            value["repainted"] = [[at, new] for group, at, _, new in swaps if group == "materials"]
            value["swapped"] = [swap for swap in swaps if swap[0] != "materials"]
        value["swapped"] = [
            [{"$from": value["file"], "member": address(value["file"], *member)}, new]
            for *member, new in value["swapped"]
        ]


def _address(group: str, index: int, name: str) -> dict[str, Any]:
    return {"group": group, "name": name, "index": index}


def _address_in_3mf(group: str, index: int, name: str) -> dict[str, Any]:
    """A mesh had its object's id for a name, and a material's name began with its group's id."""
    users = {"users": [[f"Object_{name}", 0, ""]]} if group == "meshes" else {}
    return _address(group, index, re.sub(r"^id\d+_", "", name)) | users


def _edit_pieces(snapshot: Snapshot, scene: Scene, row_at: _RowAt) -> None:
    """What was done to a node's one mesh is done to the pieces that it now comes in."""
    for entity, state in snapshot.entities.items():
        if "@node" not in state.notes or not scene.exists(entity):
            continue
        model = snapshot.entities[state.notes["@node"][0]].model
        if not (model and model.path and model.path.suffix.lower() in _READ_DIFFERENTLY):
            continue
        children = (child for child in scene.children(entity) if child not in snapshot.entities)
        for piece in [child for child in children if scene.has(child, Mesh)]:
            if Mesh in state.without or Mesh in state.components:
                scene.despawn(piece)
            elif Material in state.components and not scene.has(entity, Mesh):
                scene.add(piece, state.components[Material])


def _keep_facing(snapshot: Snapshot, scene: Scene, row_at: _RowAt) -> None:
    """A VRM 0 avatar was placed as it faced then, with no node to turn it round."""
    for entity, state in snapshot.entities.items():
        if state.model and state.model.nodes and state.model.nodes[0].name == "facing":
            for child in set(scene.children(entity)) - snapshot.entities.keys():
                scene.get(child, Transform).rotation = (0, 0, 0, 1)


def _migrate_animator(animator: dict[str, Any], model: dict[str, Any]) -> None:
    """A model's own clips went by their names alone."""
    for layer in animator.get("state", {}).get("layers", ()):
        for name in (playback["clip"] for playback in layer.get("playing", ())):
            member = {"$from": model.get("file"), "member": {"group": "clips", "name": name}}
            animator.setdefault("clips", {}).setdefault(
                name, model["clips"][name] if "clips" in model else member
            )


def _resume_ik(rotations: list[Any], scene: Scene, row_at: _RowAt) -> None:
    """These are the rotations that inverse kinematics starts from in the next step."""
    from engine.animation.ik import IKSolver

    for address, rotation in rotations:
        if (row := row_at(address)) is not None:
            before, after = np.array([xyzw(rotation)], np.float32), scene.graph.tree.rotation[[row]]
            scene.resource(IKSolver).applied.append((np.array([row]), before, after))
