"""glTF animations as `Clip`s."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import animation_pointer as pointers
from engine.formats.gltf.extensions import lights
from engine.formats.gltf.nodes import Tree
from engine.geometry.arrays import Floats
from engine.model import Clip, Material, Model, Track
from engine.model.track import width_of

_TRACK_BYTES = 500  # Roughly, besides its keys.
_POINTER = re.compile(r"/(.+?)/([0-9]{1,12})/(.+)")
_ONE_WEIGHT = re.compile(r"weights/([0-9]{1,6})")


class _Target(NamedTuple):
    name: str
    place: int  # Among the model's nodes, or its materials.
    property: str
    factor: float


def read_clips(
    document: Document, accessors: Accessors, tree: Tree, materials: Mapping[int | None, Material]
) -> list[Clip]:
    """In the file's order. Channels of what is not in `tree` are left out."""
    reader = _ClipReader(document, accessors, tree, materials)
    return [
        Clip(animation.name or "", reader.tracks(animation, f"animations[{index}]"))
        for index, animation in enumerate(document.json.animations)
    ]


class _ClipReader:
    def __init__(
        self,
        document: Document,
        accessors: Accessors,
        tree: Tree,
        materials: Mapping[int | None, Material],
    ) -> None:
        self._document, self._accessors, self._tree = document, accessors, tree
        self._materials = materials
        self._of_node: dict[tuple[int | None, str], list[_Target]] = {}  # Clips repeat these.

    def tracks(self, animation: schema.Animation, at: str) -> Iterator[Track]:
        document, used = self._document, []
        for number, channel in enumerate(animation.channels):
            place = f"{at}.channels[{number}]"
            sampler = document.item(animation.samplers, channel.sampler, "sampler", place)
            used += [(each, sampler, place) for each in self._targets(channel.target, at, place)]
        inputs = {sampler.input: place for _, sampler, place in used}
        times = {
            index: self._accessors.floats(index, (1,), place) for index, place in inputs.items()
        }
        if (start := min((keys[0, 0] for keys in times.values() if len(keys)), default=0)) < 0:
            # glTF forbids it, but exporters write the frames before a timeline's first.
            document.warn(at, f"starts at {start:g} s, and is moved to start at 0")
            times = {index: keys - start for index, keys in times.items()}
        for target, sampler, place in used:
            try:
                yield self._track(target, sampler, times[sampler.input], place)
            except ValueError as error:
                raise document.error(place, str(error)) from error

    def _targets(self, target: schema.ChannelTarget, at: str, place: str) -> list[_Target]:
        if target.extensions:
            return list(self._find_targets(target, at, place))
        if not self._of_node.get(key := (target.node, target.path)):
            self._of_node[key] = list(self._find_targets(target, at, place))
        return self._of_node[key]

    def _find_targets(self, target: schema.ChannelTarget, at: str, place: str) -> Iterator[_Target]:
        document, pointer = self._document, f"/nodes/{target.node}/{target.path}"
        if given := document.extension(target, pointers.NAME, pointers.Pointer, place):
            pointer = given.pointer
        elif target.node is not None:
            document.item(document.json.nodes, target.node, "node", place)
        match = _POINTER.fullmatch(pointer)
        array, index, path = match.groups() if match else ("", "0", "")
        mappings = pointers.BY_PATH.get((array, path), [])
        if array == "nodes" and (one := _ONE_WEIGHT.fullmatch(path)):
            mappings = [pointers.Mapping(array, path, f"weights.{one[1]}")]
        if not mappings and path not in pointers.IGNORED:
            document.warn(at, f"a track of {pointer[:100]!r} is not supported, and is left out")
        for _, _, what, factor in mappings:
            nodes = self._tree.nodes
            if array == "materials":
                if (
                    material := self._materials.get(int(index))
                ) and material in self._material_places:
                    yield _Target(material.name, self._material_places[material], what, factor)
                continue
            if what.startswith("weights"):
                moved = [n for n in self._tree.carriers.get(int(index), ()) if nodes[n].weights]
            else:
                moved = self._users.get((array, int(index)), [])
            yield from (_Target(nodes[node].name, node, what, factor) for node in moved)

    @functools.cached_property
    def _material_places(self) -> dict[Material, int]:
        return {each: place for place, each in enumerate(Model(self._tree.nodes).materials)}

    @functools.cached_property
    def _users(self) -> dict[tuple[str, int], list[int]]:
        """The model's nodes, by the array and index of the file's node, camera or light."""
        users: dict[tuple[str, int], list[int]] = {}
        for index, node in self._tree.indices.items():
            source, made = self._document.json.nodes[index], self._tree.nodes[node]
            users["nodes", index] = [node]
            if made.camera and source.camera is not None:
                users.setdefault(("cameras", source.camera), []).append(node)
            if made.light and source.extensions:
                light = int(source.extensions[lights.NAME]["light"])
                users.setdefault((pointers.LIGHTS, light), []).append(node)
        return users

    def _track(
        self, target: _Target, sampler: schema.AnimationSampler, times: Floats, place: str
    ) -> Track:
        interpolation = schema.INTERPOLATIONS.get(sampler.interpolation)
        if interpolation is None:
            raise ValueError(f"unknown interpolation {sampler.interpolation[:40]!r}")
        width = width_of(target.property) or len(self._tree.nodes[target.place].weights)
        values = self._accessors.floats(sampler.output, (width_of(target.property) or 1,), place)
        shape = (3, width) if interpolation == "cubic" else (width,)
        if values.size != len(times) * width * (3 if interpolation == "cubic" else 1):
            raise ValueError(f"{values.size} numbers do not make {len(times)} keys")
        self._document.spend(_TRACK_BYTES + times.nbytes + values.nbytes, place)
        values = values.reshape(len(times), *shape)
        if target.factor != 1:
            values = values * target.factor
        return Track(target.name, target.property, times, values, interpolation, target.place)
