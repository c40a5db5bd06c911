"""A scene's names for the nodes and parts of a model, which outlive a new export of the file."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from engine.model import Model
from engine.model.origin import LoadRecord

K = TypeVar("K")

# What readers and exporters call a thing that has no name. The number is only its position.
_MADE_UP = re.compile(r"(node|mesh|material|object)(_\d+)?", re.IGNORECASE)

# A node's or part's traits are written as one string of digests, which these cut apart.
_NAME, _PARENT, _PLACE, _SHAPE = slice(0, 8), slice(8, 12), slice(12, 16), slice(16, 20)
_NAMELESS = "00000000"
_LIKENESSES = [
    (_NAME, _PARENT, _PLACE, _SHAPE),
    (_NAME, _PARENT, _SHAPE),
    (_NAME, _PLACE, _SHAPE),
    (_NAME, _PARENT, _PLACE),
    (_NAME, _PARENT),
    (_NAME,),
]


class Outline(NamedTuple):
    """`keys` has a distinct name for each node, and `parts` a number for each of its parts.

    `traits` is what a scene stores to know them again: by key, the node's and then each part's.
    It includes those that the file has lost, so that their keys go to no other.
    """

    keys: list[str]
    parts: list[list[int]]
    traits: dict[str, list[str]]


def plain_outline(model: Model) -> Outline:
    """For a model whose nodes are stored in the scene, and so cannot change."""
    parts = [list(range(len(node.parts))) for node in model.nodes]
    return Outline(distinct(node.name for node in model.nodes), parts, {})


def outline_of(
    record: LoadRecord, saved: dict[str, list[str]] | None = None, names: Sequence[str] = ()
) -> Outline:
    """A loaded file's outline. The first call decides it, keeping the keys of `saved`.

    Other keys come from the nodes' names, or from `names` in their place.
    """
    if record.outline is None:
        now, traits = _traits(record), dict(saved or {})
        found = _match({key: old[0] for key, old in traits.items()}, [new[0] for new in now])
        names = names or [node["name"] for node in record.nodes]
        unmatched = (name for index, name in enumerate(names) if index not in found)
        fresh = iter(distinct(unmatched, taken=traits))
        keys = [found[index] if index in found else next(fresh) for index in range(len(now))]
        parts = []
        for key, (own, *new) in zip(keys, now, strict=True):
            numbers, of_parts = _number_parts(traits.get(key, [])[1:], new)
            parts.append(numbers)
            traits[key] = [own, *of_parts]
        record.outline = Outline(keys, parts, traits)
    outline: Outline = record.outline
    return outline


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with "#2" and so on after those that have come before."""
    keys, used = [], set(taken)
    repeats: dict[str, int] = {}
    for name in names:
        key = name
        while key in used:
            repeats[name] = repeats.get(name, 1) + 1
            key = f"{name}#{repeats[name]}"
        used.add(key)
        keys.append(key)
    return keys


def given_name(name: str) -> str:
    """The name if someone chose it, or else nothing."""
    return "" if _MADE_UP.fullmatch(name) else name


def _number_parts(old: list[str], new: list[str]) -> tuple[list[int], list[str]]:
    """The number of each new part, and the traits by number."""
    found = {0: 0} if len(old) == len(new) == 1 else _match(dict(enumerate(old)), new)
    numbers, traits = [], list(old)
    for index, part in enumerate(new):
        numbers.append(number := found.get(index, len(traits)))
        traits[number : number + 1] = [part]
    return numbers, traits


def _match(old: dict[K, str], new: list[str]) -> dict[int, K]:
    """By index in `new`: its key in `old`. Whatever is in doubt has none.

    Each round asks for less likeness. Those that it cannot tell apart are paired in order, but
    only if they are as many as they were.
    """
    found: dict[int, K] = {}
    left = dict(old)
    for likeness in _LIKENESSES:
        groups: dict[tuple[str, ...], tuple[list[K], list[int]]] = {}
        for key, traits in left.items():
            if len(likeness) > 2 or traits[_NAME] != _NAMELESS:
                groups.setdefault(tuple(traits[t] for t in likeness), ([], []))[0].append(key)
        for index, traits in enumerate(new if groups else ()):
            if index not in found and (group := groups.get(tuple(traits[t] for t in likeness))):
                group[1].append(index)
        for keys, indices in groups.values():
            if len(keys) == len(indices):
                found.update(zip(indices, keys, strict=True))
                for key in keys:
                    del left[key]
    return found


def _traits(record: LoadRecord) -> list[list[str]]:
    """For each node: its own traits, then each of its parts'."""
    names = [given_name(node["name"]) for node in record.nodes] + [""]
    children: dict[int, list[str]] = {}
    for name, node in zip(names, record.nodes, strict=False):
        children.setdefault(node["parent"], []).append(name)
    traits = []
    for index, (node, parts) in enumerate(zip(record.nodes, record.parts, strict=True)):
        pairs = [(record.members[part.mesh], record.members[part.material]) for part in parts]
        of_parts = [_digest(given_name(m.name), "", m.likeness, s.likeness) for s, m in pairs]
        place = [round(float(x), 4) for x in node["position"]], sorted(p[_PLACE] for p in of_parts)
        shape = sorted(p[_NAME] + p[_SHAPE] for p in of_parts) or sorted(children.get(index, ()))
        traits.append([_digest(names[index], names[node["parent"]], place, shape), *of_parts])
    return traits


def _digest(name: str, *others: object) -> str:
    short = (zlib.crc32(ascii(trait).encode()) & 0xFFFF for trait in others)
    return f"{zlib.crc32(name.encode(errors='replace')):08x}" + "".join(f"{n:04x}" for n in short)
