"""Bringing a document of format 1 up to format 2."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

_BUNDLED = re.compile(r"(?:^|/)(?:site|dist)-packages/engine/assets/(.+)")


def migrate(document: dict[str, Any]) -> None:
    assets = document.setdefault("assets", {})
    for value in list(_objects(document)):
        _migrate_value(value)
    for record in document.get("entities", {}).values():
        if "Animator" in record and "ModelInstance" in record:
            model = record["ModelInstance"]["model"]
            _name_clips(record["Animator"], assets.get(model.get("$asset"), model))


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
    elif value.get("$") == "Pixels":
        value["source"] = value.pop("path", None) or value.pop("encoded")
    elif value.get("$") == "Model" and "swapped" in value:
        value["swapped"] = [
            [{"$from": value["file"], "member": _address(*address)}, new]
            for *address, new in value["swapped"]
        ]


def _address(group: str, index: int, name: str) -> dict[str, Any]:
    return {"group": group, "name": name, "index": index}


def _name_clips(animator: dict[str, Any], model: dict[str, Any]) -> None:
    """A model's own clips went by their names alone."""
    for layer in animator.get("state", {}).get("layers", ()):
        for name in (playback["clip"] for playback in layer.get("playing", ())):
            member = {"$from": model.get("file"), "member": {"group": "clips", "name": name}}
            animator.setdefault("clips", {}).setdefault(
                name, model["clips"][name] if "clips" in model else member
            )
