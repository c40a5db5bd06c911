"""Saving a loaded model as a reference to its file, with only what the program changed in it."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.model import Clip, Material, Mesh, Model, Texture
from engine.model.origin import ORIGINS, RECORDS, LoadRecord, Origin, skins_of, state_of
from engine.model.pixels import Pixels
from engine.saving.outline import Outline, given_name, outline_of, plain_outline

# By model: the edits that its file had no place for as it was loaded. A save keeps them.
UNAPPLIED: weakref.WeakKeyDictionary[Model, dict[str, Any]] = weakref.WeakKeyDictionary()

_ABSENT = object()


class Use(NamedTuple):
    """A part's use of a member. `label` tells it from the part's others of its group."""

    node: int
    part: int
    label: str
    member: int


def uses(record: LoadRecord) -> Iterator[Use]:
    for node, parts in enumerate(record.parts):
        for number, part in enumerate(parts):
            yield Use(node, number, "", part.mesh)
            for variant, material in [("", part.material), *part.variants.items()]:
                yield Use(node, number, variant, material)
                for slot, image in record.members[material].images:
                    yield Use(node, number, f"{variant} {slot}".strip(), image)


class ModelEdits:
    """Decides, for one save, which models and members are written as references."""

    def __init__(self) -> None:
        self._linked: dict[LoadRecord, bool] = {}
        self._uses: dict[LoadRecord, dict[int, list[Use]]] = {}

    def is_linked(self, record: LoadRecord) -> bool:
        """Whether a scene can refer to the file. One that has gone needs a true copy beside."""
        if record not in self._linked:
            self._linked[record] = True
            if needs_copy(record):
                model = record.model()
                self._linked[record] = model is not None and self.of_model(model).keys() == {"file"}
        return self._linked[record]

    def outline(self, model: Model) -> Outline:
        record = RECORDS.get(model)
        if record and self.is_linked(record) and not is_restructured(model, record):
            return outline_of(record)
        return plain_outline(model)

    def of_member(self, member: Any) -> dict[str, Any] | None:
        """A reference, with the edits of a material or clip. None if it must be stored whole."""
        origin = (
            ORIGINS.get(member) if isinstance(member, Mesh | Material | Pixels | Clip) else None
        )
        if origin is None or not self.is_linked(origin.record):
            return None
        edits = _edits(member, origin)
        if edits and not isinstance(member, Material | Clip):
            return None
        reference = {"$from": origin.record, "member": origin.address or self._address(origin)}
        return reference | ({"edits": edits} if edits else {})

    def _address(self, origin: Origin) -> dict[str, Any]:
        """Its name, and the parts that use it: either may be all that a new export keeps."""
        record, outline = origin.record, outline_of(origin.record)
        group, name, *_ = record.members[origin.index]
        if group == "clips":
            return {"group": group, "name": name}
        if record not in self._uses:
            self._uses[record] = {}
            for use in uses(record):
                self._uses[record].setdefault(use.member, []).append(use)
        found = self._uses[record][origin.index]
        users = [[outline.keys[u.node], outline.parts[u.node][u.part], u.label] for u in found]
        return {"group": group, "name": given_name(name), "users": users}

    def of_model(self, model: Model) -> dict[str, Any]:
        record = RECORDS.get(model)
        if record is None or not self.is_linked(record):
            return whole(model)
        edits = {name: getattr(model, name) for name in _changed(state_of(model), record.about)}
        if is_restructured(model, record):
            edits["nodes"] = model.nodes
        else:
            edits |= _node_edits(model, record)
        edited = [m for m in model.materials if _index(m, record) >= 0 and _edits(m, ORIGINS[m])]
        clips: dict[str, Clip | None] = dict.fromkeys(sorted(record.clips.keys() - model.clips))
        for name, clip in model.clips.items():
            if _index(clip, record) != record.clips.get(name) or _edits(clip, ORIGINS[clip]):
                clips[name] = clip
        edits |= {"edited_materials": edited, "edited_clips": clips}
        for name, kept in UNAPPLIED.get(model, {}).items():
            edits[name] = [*edits.get(name, ()), *kept]
        made = {k: v for k, v in edits.items() if v or k in ("name", "extras", "nodes")}
        return {"file": record} | made


def whole(model: Model) -> dict[str, Any]:
    return {"name": model.name, "extras": model.extras, "nodes": model.nodes, "clips": model.clips}


def needs_copy(record: LoadRecord) -> bool:
    return not (record.missing or record.path.is_file())


def is_restructured(model: Model, record: LoadRecord) -> bool:
    """Whether its nodes can no longer be told as edits to the file's."""
    now = [(node.name, node.parent, len(node.parts)) for node in model.nodes]
    was = zip(record.nodes, record.parts, strict=True)
    return (now, skins_of(model)) != (
        [(node["name"], node["parent"], len(parts)) for node, parts in was],
        record.skins,
    )


def _node_edits(model: Model, record: LoadRecord) -> dict[str, Any]:
    outline, nodes, parts = outline_of(record), [], []
    for index, (node, key) in enumerate(zip(model.nodes, outline.keys, strict=True)):
        if names := _changed(state_of(node), record.nodes[index]):
            nodes.append([key, {name: getattr(node, name) for name in names}])
        for part, was, number in zip(
            node.parts, record.parts[index], outline.parts[index], strict=True
        ):
            same = {
                "mesh": _is_intact(part.mesh, record, was.mesh),
                "material": _index(part.material, record) == was.material,
                "variants": {k: _index(m, record) for k, m in part.variants.items()}
                == was.variants,
            }
            if not all(same.values()):
                parts.append([key, number, {k: getattr(part, k) for k in same if not same[k]}])
    return {"edited_nodes": nodes, "edited_parts": parts}


def _index(member: Any, record: LoadRecord) -> int:
    """Among the members of a record; -1 if it is none of them."""
    origin = ORIGINS.get(member)
    return origin.index if origin and origin.record is record else -1


def _is_intact(mesh: Any, record: LoadRecord, index: int) -> bool:
    return _index(mesh, record) == index and not _edits(mesh, ORIGINS[mesh])


def _edits(member: Any, origin: Origin) -> dict[str, Any]:
    state = state_of(member)
    names = {*_changed(state, origin.state), *origin.pinned}
    for name, value in state.items():
        image = isinstance(value, Texture) and value.image
        if image and image in ORIGINS and image.version != ORIGINS[image].state["version"]:
            names.add(name)
    return {name: getattr(member, name) for name in sorted(names)}


def _changed(now: dict[str, Any], was: dict[str, Any]) -> list[str]:
    pairs = ((name, now.get(name, _ABSENT), was.get(name, _ABSENT)) for name in was | now)
    return [name for name, a, b in pairs if a is not b and (type(a) is not type(b) or a != b)]
