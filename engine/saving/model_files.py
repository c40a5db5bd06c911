"""Opening a model that a scene refers to, and giving it the scene's edits."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import AssetError
from engine.formats import load
from engine.model import Clip, Color, Material, Mesh, Model, Node, Part
from engine.model.origin import ORIGINS, RECORDS, LoadRecord, Origin, members_of, state_of
from engine.saving.model_edits import UNAPPLIED, Use, uses
from engine.saving.outline import given_name, outline_of
from engine.saving.placeholders import placeholder
from engine.saving.version_1 import is_3mf, is_stand_in, node_names

if TYPE_CHECKING:
    from engine.saving.version_1_3mf import FormerMaterial

Warn = Callable[[str], None]


class ModelFile:
    """A model's file as it is today, for the length of one scene's load.

    A file that cannot be read gives the scene's `copy` of it, or else a model with no nodes.
    `version` is the format of the scene.
    """

    def __init__(
        self,
        warn: Warn,
        path: Path,
        options: dict[str, Any] | None = None,
        outline: dict[str, list[str]] | None = None,
        copy: Model | None = None,
        version: int = 2,
    ) -> None:
        self._warn, options = warn, dict(options or {})
        if not isinstance(path, Path) or options.keys() & {"cache", "progress"}:
            raise TypeError('a model needs {"$file": ...}, and options that say how to read it')
        if path.suffix.lower() == ".scene":
            raise TypeError("a scene cannot be the model of an instance")
        try:
            self.model = load(path, **options)
        except AssetError as error:
            self.model = copy or Model((), name=path.stem)
            self.model.path, self.model.load_options = path, options
            LoadRecord(self.model, missing=copy is None)
            if copy is None:
                warn(f"{error}: a placeholder stands in for the model")
        self.record, self._members = RECORDS[self.model], members_of(self.model)
        names = node_names(self.model) if version == 1 else ()
        self.outline = outline_of(self.record, outline, names)
        self.nodes = dict(zip(self.outline.keys, self.model.nodes, strict=True))
        self._placeholders: dict[str, Any] = {}
        self._used_at: dict[tuple[str, int], list[Use]] = {}
        self._users: dict[int, set[tuple[str, int]]] = {}
        for use in uses(self.record):
            place = self.outline.keys[use.node], self.outline.parts[use.node][use.part]
            self._used_at.setdefault(place, []).append(use)
            self._users.setdefault(use.member, set()).add(place)

    @cached_property
    def former_materials(self) -> dict[int | None, FormerMaterial]:
        """Of a 3MF file, by the indices that format 1 gave them."""
        if not is_3mf(self.record.path):
            return {}
        from engine.saving.version_1_3mf import former_materials

        return dict(enumerate(former_materials(self.model)))

    def lacks(self, what: str) -> None:
        if not self.record.missing:
            self._warn(f"{what} is no longer in {self.record.path.name}: the scene keeps its edits")

    def member(self, address: dict[str, Any], edits: dict[str, Any] | None = None) -> Any:
        """A mesh, material, image or clip with its edits; a placeholder if the file has lost it."""
        index = self._find(**address, edited=bool(edits))
        if index is None and repr(address) not in self._placeholders:
            made = placeholder(address["group"], address["name"])
            ORIGINS[made] = Origin(self.record, -1, state_of(made), address)
            self._placeholders[repr(address)] = made
            self.lacks(f"{address['name']!r}, one of the {address['group']},")
        member = self._placeholders[repr(address)] if index is None else self._members[index]
        if edits:
            _edit_member(member, edits)
            ORIGINS[member].pinned.update(edits)
        return member

    def _find(
        self, group: str, name: str, edited: bool, users: Any = (), index: int | None = None
    ) -> int | None:
        """By the parts that used it first, since a name may have passed to another."""
        members, places = self.record.members, {(key, part) for key, part, _ in users}
        there = [
            use.member
            for key, part, label in users
            for use in self._used_at.get((key, part), ())
            if use.label == label and members[use.member].group == group
        ]
        if there:
            same = (n for n in there if name and members[n].name == name)
            # An edit to a material that has no such name may reach only the parts that had it.
            own = (n for n in there if not edited or self._users[n] <= places)
            return next(same, next(own, None))
        of_group = [n for n, member in enumerate(members) if member.group == group]
        former = group == "materials" and index is not None and self.former_materials.get(index)
        if former and former.color:
            color = Color.of(former.color)
            alike = [n for n in of_group if math.dist(self._members[n].color[:3], color[:3]) < 1e-3]
            return next((n for n in alike if members[n].name == name), next(iter(alike), None))
        placed = of_group[index : index + 1] if index is not None and index >= 0 else []
        named = [n for n in of_group if members[n].name == name]
        if not given_name(name) or (not named and is_stand_in(name)):
            return next(iter(placed), None)
        return next((n for n in named if n in placed or len(named) == 1), None)

    def part(self, key: str, number: int) -> Part | None:
        for use in self._used_at.get((key, number), ()):
            return self.nodes[key].parts[use.part]
        return None


def make_model(
    file: ModelFile | None = None,
    nodes: Iterable[Node] | None = None,
    clips: dict[str, Clip] | None = None,
    edited_clips: dict[str, Clip | None] | None = None,
    **edits: Any,
) -> Model:
    """A file's model with the edits that were made to it, or one that was built in code."""
    model = file.model if file else Model(())
    model.name = str(edits.pop("name", model.name))
    model.extras = edits.pop("extras", model.extras)
    if file:
        UNAPPLIED[model] = _edit_nodes(file, **edits)
    elif edits:
        raise TypeError(f"a model with no file has no {edits.popitem()[0]!r}")
    model.nodes = model.nodes if nodes is None else list(nodes)
    every = (model.clips if clips is None else clips) | (edited_clips or {})
    model.clips = {name: clip for name, clip in every.items() if clip is not None}
    meshes = all(isinstance(mesh, Mesh) for mesh in model.meshes)
    if not (meshes and all(isinstance(material, Material) for material in model.materials)):
        raise TypeError("a model's part needs a Mesh and a Material")
    if not all(isinstance(clip, Clip) for clip in model.clips.values()):
        raise TypeError("a model's clips must be Clips")
    return model


def _edit_nodes(
    file: ModelFile,
    edited_nodes: Any = (),
    edited_parts: Any = (),
    edited_materials: Any = (),
    swapped: Any = (),
    repainted: Any = (),
) -> dict[str, Any]:
    """Returns the edits that the file has no place for.

    From format 1, `swapped` pairs members with others, and `repainted` a 3MF's former materials.
    """
    for key, edits in edited_nodes:
        if key in file.nodes:
            _set(file.nodes[key], edits, vars(file.nodes[key]).keys() - {"parent", "parts", "skin"})
        else:
            file.lacks(f"the node {key!r}")
    for key, number, edits in edited_parts:
        if part := file.part(key, number):
            _set(part, edits, ("mesh", "material", "variants"))
        else:
            file.lacks(f"a part of {key!r}")
    swaps = dict(swapped)
    for part in (part for node in file.model.nodes for part in node.parts if swaps):
        part.mesh, part.material = (swaps.get(old, old) for old in (part.mesh, part.material))
        part.variants = {name: swaps.get(old, old) for name, old in part.variants.items()}
    for index, material in repainted:
        if former := file.former_materials.get(index):
            for part in (part for node in former.nodes for part in file.model.nodes[node].parts):
                part.material = material
        else:
            file.lacks("a material")
    return {
        "repainted": [edit for edit in repainted if edit[0] not in file.former_materials],
        "edited_nodes": [edit for edit in edited_nodes if edit[0] not in file.nodes],
        "edited_parts": [edit for edit in edited_parts if not file.part(*edit[:2])],
        "edited_materials": [member for member in edited_materials if ORIGINS[member].address],
        "swapped": [pair for pair in swapped if ORIGINS[pair[0]].address],
    }


def _edit_member(member: Any, edits: dict[str, Any]) -> None:
    if isinstance(member, Material):
        member.replace(**edits)  # Refuses what is no setting.
    elif isinstance(member, Clip):
        settings: dict[str, Any] = {"name": member.name, "tracks": member.tracks}
        Clip(**settings | edits)
    else:
        raise TypeError("only a material or a clip can have edits")
    _set(member, edits, edits)


def _set(item: Any, edits: dict[str, Any], known: Iterable[str]) -> None:
    for name, value in edits.items():
        if name not in known:
            raise TypeError(f"a {type(item).__name__} has no {name!r} to edit")
        setattr(item, name, value)
