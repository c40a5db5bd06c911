"""Animation curves, each of which drives some numbers of a transform, baked into tracks."""

import functools
import math
import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.collada.document import Document
from engine.formats.collada.transforms import SIZES, local_matrices
from engine.formats.description.packing import Tree
from engine.formats.xml_text import numbers
from engine.geometry.arrays import Floats
from engine.geometry.rotations import compose, decompose

_MEMBERS = {"X": 0, "Y": 1, "Z": 2, "ANGLE": 3}
_CURVE_RATE = 60  # Samples a second along a Bézier span,
_MOST_DEGREES = 30  # and the widest turn between two samples,
_MOST_SAMPLES = 64  # but no more than this many to a span.


class _Curve(NamedTuple):
    """Straight spans between (n,) `times`, for some `columns` of a transform or a morph."""

    owner: Element  # A <node> or a <morph>.
    step: Element | None  # Which of a node's transforms.
    columns: slice
    times: Floats
    values: Floats


def read_clips(
    document: Document, places: dict[Element, list[int]], nodes: list[Tree]
) -> list[Tree]:
    """`places` gives the indices among `nodes` of each <node>, and of the users of each <morph>."""
    morphs = {s.get("id"): morph for morph in places if morph.tag == "morph" for s in morph}

    @functools.cache
    def curves(animation: Element | None) -> list[_Curve]:
        channels = () if animation is None else animation.iter("channel")
        found = (_curve(document, channel, morphs) for channel in channels)
        return [curve for curve in found if curve and curve.owner in places]

    def clip(about: Element, used: list[_Curve]) -> Tree:
        start = float(about.get("start") or min(curve.times[0] for curve in used))
        end = float(about.get("end") or 0)
        end = end if end > start else max(start, *(curve.times[-1] for curve in used))
        owners: dict[Element, list[_Curve]] = {}
        for curve in used:
            owners.setdefault(curve.owner, []).append(curve)
        tracks = [
            track | {"node": index}
            for owner, own in owners.items()
            for track in _tracks(own, start, end, document.metres, nodes[places[owner][0]])
            for index in places[owner]
        ]
        name = about.get("name") or about.get("id", "")
        return {"name": name, "duration": end - start, "tracks": tracks}

    groups = [
        (named, [c for use in named for c in curves(document.find("animation", use.get("url")))])
        for named in document.root.iterfind("library_animation_clips/animation_clip")
    ]
    if not any(used for _, used in groups):
        tops = document.root.iterfind("library_animations/animation")
        groups = [(top, curves(top)) for top in tops if curves(top)]
        every = [curve for _, used in groups for curve in used]
        # Animations that drive different things are one take; those that overlap are several.
        if len(groups) > 1 and len({(c.owner, c.step, c.columns.start) for c in every}) == len(
            every
        ):
            groups = [(Element("unnamed"), every)]
    return [clip(about, used) for about, used in groups if used]


def _curve(
    document: Document, channel: Element, morphs: dict[str | None, Element]
) -> _Curve | None:
    target = channel.get("target", "")
    path = target.partition("(")[0]
    picks = [int(pick) for pick in re.findall(r"\((\d{1,6})\)", target)]
    inputs = document.inputs(document.find("sampler", channel.get("source")))
    times, values = (document.rows(inputs.get(name)).ravel() for name in ("INPUT", "OUTPUT"))
    key, _, sid = path.rpartition("/")
    owner, step, first = morphs.get(path), None, sum(n * 4**k for k, n in enumerate(picks))
    if owner is None and (owner := document.find("node", key)) is not None:
        if (member := sid.rpartition(".")[2]) in _MEMBERS:
            sid, first = sid.rpartition(".")[0], _MEMBERS[member]
        step = next((each for each in owner if each.tag in SIZES and each.get("sid") == sid), None)
    if owner is None or (owner.tag == "node" and step is None):
        document.warnings.append("curves that drive no transform or morph are left out")
        return None
    width = len(values) // max(len(times), 1)
    if step is not None and step.tag == "rotate" and width == 1 and not picks and first == 0:
        first = 3
    whole = width and len(values) == width * len(times) and (np.diff(times) >= 0).all()
    if not whole or (step is not None and first + width > SIZES[step.tag]):
        document.warnings.append(f"the curve of {target[:80]!r} is damaged, and is left out")
        return None
    angle = step is not None and step.tag == "rotate"
    spans = _straightened(document, inputs, times, values.reshape(-1, width), angle)
    return _Curve(owner, step, slice(first, first + width), *spans)


def _straightened(
    document: Document, inputs: dict[str, str], times: Floats, values: Floats, angle: bool
) -> tuple[Floats, Floats]:
    """Keys between which straight lines follow the curve's steps, Bézier spans and wide turns."""
    kinds = document.names(inputs.get("INTERPOLATION"))
    if len(times) < 2 or not (angle or {"STEP", "BEZIER"} & {*kinds}):
        return times, values
    handles = [document.rows(inputs.get(f"{side}_TANGENT")) for side in ("OUT", "IN")]
    width = values.shape[1]
    curved = all(
        handle.shape in ((len(times), width), (len(times), 2 * width)) for handle in handles
    )
    keys = [(times[:1], values[:1])]
    for at, kind in zip(range(len(times) - 1), kinds + ["LINEAR"] * len(times), strict=False):
        (start, end), (low, high) = times[at : at + 2], values[at : at + 2]
        if kind == "STEP":
            keys.append((np.array([end - (end - start) / 1000, end]), np.array([low, high])))
            continue
        bends = kind == "BEZIER" and curved
        wanted = max(
            bends * (end - start) * _CURVE_RATE, angle * abs(high - low).max() / _MOST_DEGREES
        )
        shares = np.linspace(0, 1, math.ceil(min(_MOST_SAMPLES, max(1, wanted))) + 1)[1:]
        rows = low + shares[:, None] * (high - low)
        if bends:
            rows = _bezier(start, end, low, high, handles[0][at], handles[1][at + 1], shares)
        keys.append((start + shares * (end - start), rows))
    return np.concatenate([t for t, _ in keys]), np.vstack([rows for _, rows in keys])


def _bezier(
    start: float, end: float, low: Floats, high: Floats, out: Floats, into: Floats, shares: Floats
) -> Floats:
    """Values at shares of a span. A handle has a time and a value for each column, or a value."""
    s = np.linspace(0, 1, 65)[:, None]
    basis = np.hstack([(1 - s) ** 3, 3 * s * (1 - s) ** 2, 3 * s**2 * (1 - s), s**3])
    if len(out) == len(low):
        moments = np.tile(start + s * (end - start), len(low))
    else:
        inner = np.clip([out[::2], into[::2]], start, end)
        moments = basis @ np.vstack([np.full_like(low, start), inner, np.full_like(low, end)])
        out, into = out[1::2], into[1::2]
    curves = zip(moments.T, (basis @ np.vstack([low, out, into, high])).T, strict=True)
    return np.column_stack([np.interp(start + shares * (end - start), *c) for c in curves])


def _tracks(
    curves: list[_Curve], start: float, end: float, metres: float, node: Tree
) -> list[Tree]:
    """All the curves of one node or morph, from `start` to `end`."""
    times = np.unique(
        np.concatenate([[start], *(curve.times for curve in curves)]).clip(start, end)
    )
    posed: dict[Element | None, Floats] = {}
    for _, step, columns, keys, values in curves:
        if step not in posed:
            rest = node["weights"] if step is None else numbers(step.text)
            posed[step] = np.tile(rest, (len(times), 1))
        rows = (
            _matrices_at(times, keys, values)
            if values.shape[1] == 16 and step is not None
            else _at(times, keys, values)
        )
        posed[step][:, columns] = rows[:, : posed[step][:, columns].shape[1]]
    if None in posed:
        return [{"property": "weights", "times": times - start, "values": posed[None]}]
    pose = decompose(local_matrices(curves[0].owner, metres, posed))  # type: ignore[arg-type]
    return [
        {"property": name, "times": times - start, "values": values}
        for name, values in zip(("position", "rotation", "scale"), pose, strict=True)
    ]


def _at(times: Floats, keys: Floats, values: Floats) -> Floats:
    return np.column_stack([np.interp(times, keys, column) for column in values.T])


def _matrices_at(times: Floats, keys: Floats, values: Floats) -> Floats:
    """Between keys a matrix turns: mixing its numbers would shrink it."""
    if np.isin(times, keys).all():
        return _at(times, keys, values)
    positions, turns, scales = decompose(values.reshape(-1, 4, 4))
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    positions, turns, scales = (_at(times, keys, rows) for rows in (positions, turns, scales))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    return compose(positions, turns, scales).reshape(-1, 16)
