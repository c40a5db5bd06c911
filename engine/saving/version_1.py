"""Bringing a document of format 1 up to format 2."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from engine.saving.snapshot import Snapshot
from engine.scene.scene import Scene
from engine.schema.vectors import xyzw

_BUNDLED = re.compile(r"(?:^|/)(?:site|dist)-packages/engine/assets/(.+)")


_RENAMED = {"_State": "OrbitFraming", "_Trail": "FollowTrail", "_Swarm": "Swarm"}
_LIGHT_COLUMNS = {"kind", "intensity", "attenuation", "inner_angle", "outer_angle"}


def migrate(document: dict[str, Any], snapshot: Snapshot) -> None:
    """Edit the document in place. What format 2 has no words for goes to the snapshot."""
    assets = document.setdefault("assets", {})
    for value in list(_objects(document)):
        _migrate_value(value)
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


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            yield value
            pending += value.values()
        elif type(value) is list:
            pending += value


def _migrate_value(value: dict[str, Any]) -> None:
    if "$from" in value:
        value["member"] = _address(*value["member"])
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
        value["swapped"] = [
            [{"$from": value["file"], "member": _address(*address)}, new]
            for *address, new in value["swapped"]
        ]


def _address(group: str, index: int, name: str) -> dict[str, Any]:
    return {"group": group, "name": name, "index": index}


def _migrate_animator(animator: dict[str, Any], model: dict[str, Any]) -> None:
    """A model's own clips went by their names alone."""
    for layer in animator.get("state", {}).get("layers", ()):
        for name in (playback["clip"] for playback in layer.get("playing", ())):
            member = {"$from": model.get("file"), "member": {"group": "clips", "name": name}}
            animator.setdefault("clips", {}).setdefault(
                name, model["clips"][name] if "clips" in model else member
            )


def _resume_ik(rotations: list[Any], scene: Scene, row_at: Callable[[Any], int | None]) -> None:
    """These are the rotations that inverse kinematics starts from in the next step."""
    from engine.animation.ik import IKSolver

    for address, rotation in rotations:
        if (row := row_at(address)) is not None:
            before, after = np.array([xyzw(rotation)], np.float32), scene.graph.tree.rotation[[row]]
            scene.resource(IKSolver).applied.append((np.array([row]), before, after))
