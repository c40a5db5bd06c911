"""The order of mixed left-to-right and right-to-left text: Unicode Standard Annex #9.

Names such as "AL" and "EN" are the annex's classes of characters, and "X1" to "L2" its rules.
A level is odd where text runs from right to left.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Iterator, Sequence

_MAX_LEVEL = 125
_MAX_OPEN_BRACKETS = 63
_ISOLATES = {"LRI", "RLI", "FSI"}
_EMBEDDINGS = {"LRE", "RLE", "LRO", "RLO"}
_REMOVED = {*_EMBEDDINGS, "PDF", "BN"}
_NEUTRAL = {"B", "S", "WS", "ON", "PDI", *_ISOLATES}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}  # As the rules for neutrals see them.


def resolve_levels(text: str, base: int | None = None) -> tuple[int, list[int]]:
    """A paragraph's level, by default that of its first letter, and each character's."""
    original = [unicodedata.bidirectional(character) or "L" for character in text]
    if not base and {"R", "AL", "AN", *_ISOLATES, *_EMBEDDINGS}.isdisjoint(original):
        return 0, [0] * len(text)
    closers = _match_isolates(original)
    base = _first_direction(original, closers, 0, len(text)) if base is None else base
    classes = original.copy()
    explicit = _explicit_levels(classes, closers, base)
    levels = explicit.copy()
    for sequence, before, after in _sequences(original, explicit, closers, base):
        level, kinds = explicit[sequence[0]], [classes[index] for index in sequence]
        _resolve_weak(kinds, before)
        marks = [original[index] == "NSM" for index in sequence]
        _resolve_brackets([text[index] for index in sequence], kinds, marks, before, level)
        _resolve_neutral(kinds, before, after, level)
        for index, kind in zip(sequence, kinds, strict=True):  # I1, I2.
            levels[index] += kind != "R" if level % 2 else {"L": 0, "R": 1}.get(kind, 2)
    for index, kind in enumerate(original):
        if kind in _REMOVED:  # A joiner must be shaped with the letter before it.
            levels[index] = levels[index - 1] if index else base
    return base, levels


def visual_order(levels: Sequence[int]) -> list[int]:
    """The indices of a line's runs from left to right, given each run's level (L2)."""
    order = list(range(len(levels)))
    for floor in range(max(levels, default=0), 0, -1):
        for start, end in _spans([levels[index] >= floor for index in order]):
            order[start:end] = order[start:end][::-1]
    return order


def _match_isolates(classes: list[str]) -> dict[int, int]:
    closers, opened = {}, []
    for index, kind in enumerate(classes):
        if kind in _ISOLATES:
            opened.append(index)
        elif kind == "PDI" and opened:
            closers[opened.pop()] = index
    return closers


def _first_direction(classes: list[str], closers: dict[int, int], index: int, end: int) -> int:
    """P2, P3."""
    while index < end:
        if classes[index] in ("L", "R", "AL"):
            return int(classes[index] != "L")
        index = closers.get(index, end) if classes[index] in _ISOLATES else index + 1
    return 0


def _explicit_levels(classes: list[str], closers: dict[int, int], base: int) -> list[int]:
    """X1 to X8. Overrides are written into `classes`."""
    stack = [(base, "", False)]  # A level, the class that it forces, and whether it isolates.
    levels, lost_isolates, lost_embeddings = [], 0, 0
    for index, kind in enumerate(classes):
        if kind == "PDI" and lost_isolates:
            lost_isolates -= 1
        elif kind == "PDI" and any(isolates for _, _, isolates in stack):
            lost_embeddings = 0
            while not stack.pop()[2]:
                pass
        elif kind == "PDF" and not lost_isolates:
            if lost_embeddings:
                lost_embeddings -= 1
            elif len(stack) > 1 and not stack[-1][2]:
                stack.pop()
        level, forced, _ = stack[-1]
        levels.append(level)
        classes[index] = forced or kind
        if kind in _ISOLATES or kind in _EMBEDDINGS:
            odd = int(kind[0] == "R")
            if kind == "FSI":
                odd = _first_direction(
                    classes, closers, index + 1, closers.get(index, len(classes))
                )
            deeper = level + 1 + (level % 2 == odd)
            if deeper <= _MAX_LEVEL and not lost_isolates and not lost_embeddings:
                stack.append((deeper, kind[0] if kind[2] == "O" else "", kind in _ISOLATES))
            elif kind in _ISOLATES:
                lost_isolates += 1
            elif not lost_isolates:
                lost_embeddings += 1
    return levels


def _sequences(
    classes: list[str], levels: list[int], closers: dict[int, int], base: int
) -> Iterator[tuple[list[int], str, str]]:
    """X9, X10: runs of one level, joined across isolates, with the directions around each."""
    kept = (index for index, kind in enumerate(classes) if kind not in _REMOVED)
    runs = [list(run) for _, run in itertools.groupby(kept, levels.__getitem__)]
    around = [base, *(levels[run[0]] for run in runs), base]
    starts = {run[0] for run in runs}
    waiting: dict[int, tuple[list[int], int]] = {}  # By the index at which it goes on.
    for number, run in enumerate(runs):
        sequence, before = waiting.pop(run[0], ([], around[number]))
        sequence += run
        if closers.get(run[-1]) in starts:
            waiting[closers[run[-1]]] = sequence, before
        else:
            after = base if classes[run[-1]] in _ISOLATES else around[number + 2]
            level = levels[run[0]]
            yield sequence, "LR"[max(level, before) % 2], "LR"[max(level, after) % 2]


def _resolve_weak(kinds: list[str], before: str) -> None:
    """W1 to W7: marks take their letter's class, and numbers take in their signs."""
    strong = previous = before
    for index, kind in enumerate(kinds):
        if kind == "NSM":
            kind = "ON" if previous == "PDI" or previous in _ISOLATES else previous
        previous, strong = kind, kind if kind in ("L", "R", "AL") else strong
        kinds[index] = "AN" if (kind, strong) == ("EN", "AL") else "R" if kind == "AL" else kind
    for index in range(1, len(kinds) - 1):
        left, kind, right = kinds[index - 1 : index + 2]
        if left == right and (left, kind) in (("EN", "ES"), ("EN", "CS"), ("AN", "CS")):
            kinds[index] = left
    for start, end in _spans([kind == "ET" for kind in kinds]):
        if "EN" in kinds[max(start - 1, 0) : end + 1]:
            kinds[start:end] = ["EN"] * (end - start)
    strong = before
    for index, kind in enumerate(kinds):
        strong = kind if kind in ("L", "R") else strong
        if kind in ("ES", "ET", "CS"):
            kinds[index] = "ON"
        elif (kind, strong) == ("EN", "L"):
            kinds[index] = "L"


def _resolve_brackets(
    text: list[str], kinds: list[str], marks: list[bool], before: str, level: int
) -> None:
    """N0: both brackets of a pair get one direction."""
    own, strong, scanned = "LR"[level % 2], before, 0
    for start, end in _bracket_pairs(text, kinds):
        for kind in kinds[scanned:start]:
            strong = _STRONG.get(kind, strong)
        scanned = start
        if inside := {_STRONG[kind] for kind in kinds[start:end] if kind in _STRONG}:
            for index in (start, end):
                kinds[index] = own if own in inside else strong
                while (index := index + 1) < len(kinds) and marks[index]:
                    kinds[index] = kinds[start]


def _bracket_pairs(text: list[str], kinds: list[str]) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    opened: list[tuple[str, int]] = []
    for index, character in enumerate(text):
        if kinds[index] != "ON" or not unicodedata.mirrored(character):
            continue
        # The two brackets of a pair have one name, but for its side.
        name = unicodedata.name(unicodedata.normalize("NFC", character)[0])
        name, category = name.replace("LEFT", "RIGHT"), unicodedata.category(character)
        if category == "Ps":
            if len(opened) == _MAX_OPEN_BRACKETS:
                break
            opened.append((name, index))
        elif category == "Pe" and any(name == other for other, _ in opened):
            while (last := opened.pop())[0] != name:
                pass
            pairs.append((last[1], index))
    return sorted(pairs)


def _resolve_neutral(kinds: list[str], before: str, after: str, level: int) -> None:
    """N1, N2: spaces and punctuation go with their neighbours, if those agree."""
    for start, end in _spans([kind in _NEUTRAL for kind in kinds]):
        left = _STRONG[kinds[start - 1]] if start else before
        right = _STRONG[kinds[end]] if end < len(kinds) else after
        kinds[start:end] = [left if left == right else "LR"[level % 2]] * (end - start)


def _spans(flags: list[bool]) -> list[tuple[int, int]]:
    """The start and end of each stretch of true flags."""
    pairs = itertools.pairwise([False, *flags, False])
    edges = [index for index, (before, after) in enumerate(pairs) if before != after]
    return list(zip(edges[::2], edges[1::2], strict=True))
