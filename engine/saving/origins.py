"""Which parts of a loaded model are still as its file has them, and so need not be saved."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.errors import AssetError
from engine.formats import load
from engine.model import Clip, Material, Mesh, Model, Texture
from engine.model.pixels import Pixels

_of_images: weakref.WeakKeyDictionary[Pixels, tuple[int, bytes]] = weakref.WeakKeyDictionary()


class Fingerprint(NamedTuple):
    """Digests of a model's members by group, of its nodes, and of the rest of it."""

    members: dict[str, list[bytes]]
    nodes: bytes
    about: bytes


class ModelFile:
    """A file that members are taken from. They are listed before anything can edit the model."""

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self.path, self.options = path, options

    def open(self) -> ModelFile:
        if unknown := self.options.keys() - {"encoding", "scene"}:
            raise ValueError(f"a model has no option {unknown.pop()!r}")
        self.model = load(self.path, **self.options)
        self.members = members_of(self.model)
        return self

    def member(self, group: str, index: int, name: str) -> Any:
        """The name decides if the file has since been exported in another order."""
        members = self.members[group]
        placed = members[index : index + 1] if index >= 0 else []
        named = (m for m in (*placed, *members) if getattr(m, "name", "") == name)
        if not (found := next(named, placed[0] if placed else None)):
            raise ValueError(f"{self.path.name} no longer has {name or index!r} among its {group}")
        return found


def members_of(model: Model) -> dict[str, list[Any]]:
    settings = [value for m in model.materials for _, value in sorted(m.settings.items())]
    images = dict.fromkeys(value.image for value in settings if isinstance(value, Texture))
    return {
        "meshes": model.meshes,
        "materials": model.materials,
        "images": list(images),
        "clips": list(model.clips.values()),
    }


def fingerprint(model: Model) -> Fingerprint:
    members = members_of(model)
    places = {item: i for group in ("meshes", "materials") for i, item in enumerate(members[group])}
    nodes: list[Any] = []
    for node in model.nodes:
        parts = [
            (places[p.mesh], places[p.material], {k: places[m] for k, m in p.variants.items()})
            for p in node.parts
        ]
        skin = node.skin and _digest(vars(node.skin).values())
        nodes.append(vars(node) | {"parts": parts, "skin": skin})
    digests = {group: list(map(_of_member, items)) for group, items in members.items()}
    return Fingerprint(digests, _digest(nodes), _digest([model.name, model.extras, *model.clips]))


def as_in_file(model: Model) -> Fingerprint | None:
    """Of the model that loading its file again would give; None if there is no such file."""
    if model.path is None:
        return None
    stats = [source.stat() for source in (model.path, *model.sources) if source.exists()]
    stamp = tuple((stat.st_mtime_ns, stat.st_size) for stat in stats)
    try:
        return _of_file(model.path, tuple(model.load_options.items()), stamp)
    except AssetError:
        return None


@lru_cache(maxsize=1024)
def _of_file(path: Path, options: tuple[tuple[str, Any], ...], stamp: object) -> Fingerprint:
    return fingerprint(load(path, **dict(options)))


def _of_member(member: Mesh | Material | Pixels | Clip) -> bytes:
    if isinstance(member, Mesh):
        return _digest([member.name, member.derived("digest", lambda: _of_mesh(member))])
    if isinstance(member, Material):
        return _digest(
            (name, _of_member(value.image), value.settings)
            if isinstance(value, Texture)
            else (name, value)
            for name, value in sorted(member.settings.items())
        )
    if isinstance(member, Clip):
        keys = [value for track in member.tracks for value in vars(track).values()]
        return _digest([member.name, member.duration, member.marks, *keys])
    if _of_images.get(member, (-1,))[0] != member.version:
        _of_images[member] = member.version, _digest([member.array])
    return _of_images[member][1]


def _of_mesh(mesh: Mesh) -> bytes:
    arrays = [item for pair in sorted(mesh.arrays.items()) for item in pair]
    morphs = [value for morph in mesh.morphs for value in vars(morph).values()]
    return _digest([mesh.topology, mesh.flat, mesh.linear_colors, *arrays, *morphs])


def _digest(values: Iterable[Any]) -> bytes:
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            value = value.shape
        digest.update(ascii(value).encode())
    return digest.digest()
