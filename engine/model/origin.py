"""What a model was like as it was loaded, so that a scene can tell a program's edits from the file.

The file itself cannot tell: it may have been exported again since.
"""

from __future__ import annotations

import copyreg
import weakref
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.model.clip import Clip
from engine.model.material import Material
from engine.model.mesh import Mesh
from engine.model.model import Model
from engine.model.nodes import Node, Skin
from engine.model.pixels import Pixels
from engine.model.texture import Texture

_CHANGED_IN_PLACE = ("extras", "light", "camera", "marks")  # These are noted by their repr.


class MemberRecord(NamedTuple):
    """A mesh, material, image or clip of a loaded model, as a few facts that do not keep it alive.

    `likeness` helps to know it again in another export. `images` are a material's, by map.
    """

    group: str
    name: str
    likeness: object = None
    images: tuple[tuple[str, int], ...] = ()


class PartRecord(NamedTuple):
    """A part of a loaded model, as indices into `LoadRecord.members`."""

    mesh: int
    material: int
    variants: dict[str, int]


class LoadRecord:
    """A model as `load` gave it. It lives for as long as the model or one of its members does.

    `outline` is for scenes to keep their names for the nodes in. The record of a placeholder
    for a file that could not be read is `missing`.
    """

    def __init__(self, model: Model, missing: bool = False) -> None:
        assert model.path
        self.path, self.options, self.missing = model.path, dict(model.load_options), missing
        self.model = weakref.ref(model)
        self.outline: Any = None
        index = {member: number for number, member in enumerate(members_of(model))}
        self.members = [_describe(member, index) for member in index]
        self.about = state_of(model)
        self.clips = {name: index[clip] for name, clip in model.clips.items()}
        self.nodes = list(map(state_of, model.nodes))
        self.skins = skins_of(model)
        self.parts = [
            [
                PartRecord(
                    index[part.mesh],
                    index[part.material],
                    {name: index[material] for name, material in part.variants.items()},
                )
                for part in node.parts
            ]
            for node in model.nodes
        ]
        for member, number in index.items():
            ORIGINS[member] = Origin(self, number, state_of(member))
        RECORDS[model] = self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"model": type(None)}  # Called, as the reference is, it gives None.


@dataclass(slots=True)
class Origin:
    """Which member of a loaded model something is, and its `state_of` at that time.

    A placeholder for a member that its file lacks has the `address` that was asked for instead.
    """

    record: LoadRecord
    index: int
    state: dict[str, Any]
    address: dict[str, Any] | None = None
    pinned: set[str] = field(default_factory=set)  # Edits, even if they equal what was loaded.


RECORDS: weakref.WeakKeyDictionary[Model, LoadRecord] = weakref.WeakKeyDictionary()
ORIGINS: weakref.WeakKeyDictionary[Any, Origin] = weakref.WeakKeyDictionary()


def _reduce_model(model: Model) -> tuple[Any, ...]:
    """A copy of a loaded model knows its file, and what was edited, as the original does."""
    members = (member for member in members_of(model) if member in ORIGINS)
    origins = [(each, ORIGINS[each], getattr(each, "version", 0)) for each in members]
    return _revive_model, (vars(model), RECORDS.get(model), origins)


def _revive_model(attributes: dict[str, Any], record: LoadRecord | None, origins: Any) -> Model:
    vars(model := Model.__new__(Model)).update(attributes)
    if record:
        RECORDS[model] = record
        record.model = record.model if record.model() else weakref.ref(model)
    for member, origin, version in origins:
        if member not in ORIGINS and "version" in origin.state:
            origin.state["version"] += member.version - version  # A copy counts from 0 again.
        ORIGINS[member] = origin
    return model


copyreg.pickle(Model, _reduce_model)


def members_of(model: Model) -> list[Any]:
    """Its meshes, materials, images and clips, each once and in that order."""
    materials = model.materials
    images = [image for material in materials for image in _images(material).values()]
    return list(dict.fromkeys([*model.meshes, *materials, *images, *model.clips.values()]))


def state_of(item: Model | Node | Mesh | Material | Pixels | Clip) -> dict[str, Any]:
    """What a program can change of it, in a form that can be kept and compared."""
    if isinstance(item, (Mesh, Pixels)):
        return {"version": item.version, "name": getattr(item, "name", "")}
    if isinstance(item, (Node, Clip)):
        state = vars(item).copy()
        state.pop("parts", None)
        state.pop("skin", None)
    elif isinstance(item, Material):
        state = {k: v for k, v in item.settings.items() if v != item.fields[k].default}
    else:
        state = {"name": item.name, "extras": item.extras}
    for name in _CHANGED_IN_PLACE:
        if state.get(name) is not None:
            state[name] = repr(state[name])
    return state


def skins_of(model: Model) -> list[object]:
    """Each node's skin, in a form that can be kept and compared."""
    skins: dict[Skin | None, object] = {None: None}
    for skin in {node.skin for node in model.nodes if node.skin}:
        skins[skin] = skin.joints.tolist(), skin.inverse_binds.tobytes(), skin.dual_quaternion
    return [skins[node.skin] for node in model.nodes]


def _images(material: Material) -> dict[str, Pixels]:
    settings = sorted(material.settings.items())
    return {name: value.image for name, value in settings if isinstance(value, Texture)}


def _describe(member: Any, index: dict[Any, int]) -> MemberRecord:
    if isinstance(member, Mesh):
        points = member.positions
        likeness = len(points), points[:: len(points) // 4 + 1].tolist()
        return MemberRecord("meshes", member.name, likeness)
    if isinstance(member, Material):
        images = tuple((name, index[image]) for name, image in _images(member).items())
        return MemberRecord("materials", member.name, tuple(member.color), images)
    if isinstance(member, Clip):
        return MemberRecord("clips", member.name)
    return MemberRecord("images", "")
