"""glTF animations as `Clip`s."""

from collections.abc import Iterator

from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.nodes import Tree
from engine.model import Clip, Track

_WIDTHS = {"position": 3, "rotation": 4, "scale": 3, "weights": 1}
_TRACK_BYTES = 500  # Roughly, besides its keys.


def read_clips(document: Document, accessors: Accessors, tree: Tree) -> list[Clip]:
    """In the file's order. Channels of nodes that are not in `tree` are left out."""
    return [
        Clip(animation.name or "", _tracks(document, accessors, tree, animation, index))
        for index, animation in enumerate(document.json.animations)
    ]


def _tracks(
    document: Document, accessors: Accessors, tree: Tree, animation: schema.Animation, index: int
) -> Iterator[Track]:
    for number, channel in enumerate(animation.channels):
        place, target = f"animations[{index}].channels[{number}]", channel.target
        sampler = document.item(animation.samplers, channel.sampler, "sampler", place)
        kind = schema.PROPERTIES.get(target.path)
        if kind is None or target.node is None:
            document.warn(f"animations[{index}]", "only tracks of nodes and morphs are read")
            continue
        document.item(document.json.nodes, target.node, "node", place)
        if kind == "weights":
            moved = [n for n in tree.carriers.get(target.node, ()) if tree.nodes[n].weights]
        else:
            moved = [tree.indices[target.node]] if target.node in tree.indices else []
        if not moved:
            continue
        interpolation = schema.INTERPOLATIONS.get(sampler.interpolation)
        if interpolation is None:
            raise document.error(place, f"unknown interpolation {sampler.interpolation[:40]!r}")
        times = accessors.floats(sampler.input, (1,), place)
        values = accessors.floats(sampler.output, (_WIDTHS[kind],), place)
        width = len(tree.nodes[moved[0]].weights) if kind == "weights" else _WIDTHS[kind]
        shape = (3, width) if interpolation == "cubic" else (width,)
        if values.size != len(times) * width * (3 if interpolation == "cubic" else 1):
            raise document.error(place, f"{values.size} numbers do not make {len(times)} keys")
        document.spend((_TRACK_BYTES + times.nbytes + values.nbytes) * len(moved), place)
        values = values.reshape(len(times), *shape)
        for node in moved:
            try:
                yield Track(tree.nodes[node].name, kind, times, values, interpolation, node)
            except ValueError as error:
                raise document.error(place, str(error)) from error
