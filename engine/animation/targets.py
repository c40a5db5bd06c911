"""What clips can move, and which track moves what."""

from __future__ import annotations

import functools
import itertools
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.animation.properties import PropertyKey
from engine.errors import EntityError, nearest
from engine.geometry.arrays import Floats, Ints
from engine.model.clip import Clip
from engine.model.curves import SLOT, WEIGHTS, Curves, property_number
from engine.model.material import Material
from engine.model.track import Track, bare_name
from engine.scene.skeleton import Pose

Mask = tuple[tuple[str, float], ...]  # Bones' names, each with a weight.

_curves: weakref.WeakKeyDictionary[Clip, Curves] = weakref.WeakKeyDictionary()


@dataclass(eq=False)
class ClipBinding:
    """A clip's channels that found a target, each with its slot."""

    curves: Curves
    channels: Ints
    slots: frozenset[int]
    gains: dict[Mask | None, Floats] = field(default_factory=dict)
    travel: Curves | None = None  # With root motion: the path taken out of the pose...
    stride: tuple[float, ...] = (0.0, 0.0, 0.0)  # ...how far one lap of it goes...
    travelling: int = 0  # ...and the node that it was taken from.


class ClipTargets:
    """The nodes that clips can move, made by an `AnimationRig`. Instances of a model share one.

    The last node is the animator's own entity. Each value that a channel can set is a slot: three
    for each node, then the morph weights, then other properties' numbers as clips ask for them.
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: Sequence[int],
        pose: Pose,
        weights: Mapping[int, Sequence[float]],
        surfaces: Sequence[tuple[int, Sequence[Material]]],
    ) -> None:
        """`surfaces` has, for each thing that is drawn, its node and the materials it can have."""
        self.names, self.parents, self.pose, self.surfaces = names, parents, pose, surfaces
        self.property_slots: dict[PropertyKey, range] = {}
        self.root = len(names) - 1
        self.morph_slots: dict[int, range] = {}  # By node.
        nodes = np.arange(len(names)).repeat(3).tolist()
        for node, values in weights.items():
            self.morph_slots[node] = range(len(nodes), len(nodes) + len(values))
            nodes += [node] * len(values)
        self.nodes: Ints = np.array(nodes, np.intp)  # By slot.
        self.properties: Ints = np.full(len(nodes), WEIGHTS)
        self.rest: Floats = np.zeros((len(nodes), 4), np.float32)
        for what, column in enumerate(pose):
            self.properties[what : 3 * len(names) : 3] = what
            self.rest[what : 3 * len(names) : 3, : column.shape[1]] = column
        self.rest[3 * len(names) :, 0] = [w for values in weights.values() for w in values]
        self._named: dict[str, list[int]] = {}
        self._bare: dict[str, list[int]] = {}
        for node, name in enumerate(names):
            if name:
                self._named.setdefault(name, []).append(node)
                self._bare.setdefault(bare_name(name), []).append(node)
        self._matched: weakref.WeakSet[Clip] = weakref.WeakSet()
        # By clip, then by the choice of root motion.
        self.bindings: weakref.WeakKeyDictionary[Clip, dict[str | bool, ClipBinding]]
        self.bindings = weakref.WeakKeyDictionary()

    def called(self, name: str) -> list[int]:
        return self._named.get(name) or self._bare.get(bare_name(name), [])

    def find(self, name: str) -> int:
        for node in self.called(name):
            return node
        raise EntityError(f"there is no bone or node {name!r}{nearest(name, self._named)}")

    def node_of(self, track: Track) -> int | None:
        """The node that a track moves, if it is here."""
        node = track.node
        if node is not None and 0 <= node < self.root and self.names[node] == track.target:
            nodes = [node]
        elif node is None and not track.target:
            nodes = [self.root, *self.morph_slots]
        else:
            nodes = self.called(track.target)
        morphs = track.property.startswith("weights")
        return next((n for n in nodes if not morphs or n in self.morph_slots), None)

    @functools.cached_property
    def _surfaces_of(self) -> dict[Material, list[int]]:
        """In the order of `Model.materials`."""
        found: dict[Material, list[int]] = {}
        for surface, (_, materials) in enumerate(self.surfaces):
            for material in materials:
                found.setdefault(material, []).append(surface)
        return found

    def _property_of(self, track: Track) -> PropertyKey | None:
        node, what = self.node_of(track), track.property
        if not what.startswith("material."):
            return None if node is None else PropertyKey(what, track.target, (node,))
        listed = enumerate(self._surfaces_of.items())
        named = {i: own for i, (m, own) in listed if m.name == track.target}
        if track.node in named or (named and track.target):
            own = named[track.node] if track.node in named else itertools.chain(*named.values())
            return PropertyKey(what, track.target, tuple(own), by_material=True)
        own = [surface for surface, (at, _) in enumerate(self.surfaces) if at == node]
        return PropertyKey(what, track.target, tuple(own)) if own else None

    def _slots_of(self, track: Track) -> Sequence[int]:
        """The slot of each of a track's channels; none if its target is not here."""
        what, _, morph = track.property.partition(".")
        if (number := property_number(track)) != WEIGHTS or what == "weights":
            if (node := self.node_of(track)) is None:
                return ()
            if number == WEIGHTS:
                return self.morph_slots[node][int(morph or 0) :]
            return [3 * node + number]
        if (key := self._property_of(track)) and key not in self.property_slots:
            first, width = len(self.nodes), track.values.shape[-1]
            node = self.surfaces[key.holders[0]][0] if what == "material" else key.holders[0]
            self.property_slots[key] = range(first, first + width)
            self.nodes = np.append(self.nodes, [node] * width)
            self.properties = np.append(self.properties, [WEIGHTS] * width)
        return self.property_slots[key] if key else ()

    def require_match(self, clip: Clip, entity: int) -> None:
        """Raise if a clip would move nothing here. Warn if most of it, and of the rig, is idle."""
        if clip in self._matched:
            return
        found = {track.target for track in clip.tracks if self._slots_of(track)}
        lost = dict.fromkeys(track.target for track in clip.tracks if track.target not in found)
        advice = "For a clip of another rig, use clip.retarget(source, target)."
        if lost and not found:
            raise ValueError(
                f"no track of clip {clip.name!r} matches anything on entity {entity}: it moves "
                f"{_some(lost)}, and the entity has {_some(filter(None, self.names))}. {advice}"
            )
        if len(found) < min(len(lost), self.root / 2):
            warnings.warn(
                f"clip {clip.name!r} barely matches: it finds {len(found)} of its "
                f"{len(found) + len(lost)} targets, and not {_some(lost)}. {advice}",
                stacklevel=5,
            )
        self._matched.add(clip)

    def bind(self, clip: Clip) -> ClipBinding:
        curves = _curves[clip] = _curves.get(clip) or Curves(clip.tracks)
        by_track = [self._slots_of(track) for track in clip.tracks]
        found: dict[int, int] = {}  # A channel for each slot. Of two, the later wins.
        for channel, (track, part) in enumerate(curves.sources):
            if part < len(by_track[track]):
                found[by_track[track][part]] = channel
        slots = np.array(sorted(found), np.intp)
        channels = curves.channels[:, [found[slot] for slot in slots.tolist()]]
        return ClipBinding(curves, np.vstack([channels, slots]), frozenset(found))

    def lineage(self, node: int) -> list[int]:
        """A node and those above it, short of the animator's entity."""
        nodes = []
        while node != self.root:
            nodes.append(node)
            node = self.parents[node]
        return nodes

    def gains(self, binding: ClipBinding, mask: Mask | None) -> Floats:
        """By channel: the weight that a mask gives the nearest named node at or above it."""
        if mask not in binding.gains:
            named = {node: gain for name, gain in mask or () for node in self.called(name)}
            gains = [named.get(self.root, float(mask is None))] * len(self.names)
            for node, parent in enumerate(self.parents[: self.root]):
                gains[node] = named.get(node, gains[parent])
            if len(binding.gains) > 16:  # A mask may change every frame.
                binding.gains.clear()
            binding.gains[mask] = np.array(gains, np.float32)[self.nodes[binding.channels[SLOT]]]
        return binding.gains[mask]


def _some(names: Iterable[str]) -> str:
    distinct = [repr(name) for name in dict.fromkeys(names)]
    return ", ".join(distinct[:5] + ["..."] * (len(distinct) > 5)) or "no named nodes"
