"""Skins and morphs, which COLLADA calls controllers."""

from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.collada.document import Document, integers
from engine.formats.collada.geometry import read_positions
from engine.formats.description.packing import Tree
from engine.formats.xml_text import numbers
from engine.geometry.arrays import Floats


def read_joints(document: Document, skin: Element) -> tuple[list[str], Floats]:
    """The joints' names, and their inverse binds with one more, for vertices with no weights."""
    document.enter(skin)
    inputs = document.inputs(skin.find("joints"))
    names, rows = document.names(inputs.get("JOINT")), document.rows(inputs.get("INV_BIND_MATRIX"))
    if rows.size % 16 or rows.size < 16 * len(names):
        raise ValueError(f"a skin of {len(names)} joints does not have a matrix for each")
    binds = np.vstack([rows.reshape(-1, 4, 4)[: len(names)], np.eye(4)[None]])
    if shape := (skin.findtext("bind_shape_matrix") or "").strip():
        binds = binds @ numbers(shape, 16).reshape(4, 4)
    binds[:, :3, 3] *= document.metres
    return names, binds.astype(np.float32)


def read_influences(document: Document, skin: Element, joints: int) -> list[Tree]:
    """For each joint, the `vertices` that it moves and their `weights`."""
    inputs = skin.findall("vertex_weights/input")
    offsets = {each.get("semantic"): int(each.get("offset", 0)) for each in inputs}
    counts, pairs = (integers(skin.find(f"vertex_weights/{tag}")) for tag in ("vcount", "v"))
    weights = document.rows(document.inputs(skin.find("vertex_weights")).get("WEIGHT")).ravel()
    try:
        pairs = pairs.reshape(counts.sum(), max(offsets.values()) + 1)
        bones, amounts = pairs[:, offsets["JOINT"]], weights[pairs[:, offsets["WEIGHT"]]]
        vertices = np.repeat(np.arange(len(counts)), counts.clip(None, len(pairs)))
    except (ValueError, LookupError) as error:
        raise ValueError("a skin's weights are damaged: an index is out of range") from error
    order = np.argsort(bones, kind="stable")
    runs = np.split(order, np.searchsorted(bones[order], np.arange(joints + 1)))[1:-1]
    return [{"vertices": vertices[run], "weights": amounts[run]} for run in runs]


def read_morphs(document: Document, morph: Element, base: Floats) -> tuple[list[Tree], list[float]]:
    """The shapes, as offsets from the `base` positions, and their weights at rest."""
    inputs = document.inputs(morph.find("targets"))
    names = document.names(inputs.get("MORPH_TARGET"))
    weights = np.append(document.rows(inputs.get("MORPH_WEIGHT")), np.zeros(len(names)))
    shapes = []
    for name in names:
        target = document.find("geometry", name)
        offsets = np.zeros((0, 3)) if target is None else read_positions(document, target)
        if target is None or offsets.shape != base.shape:
            document.warnings.append(f"morph target {name[:80]!r} does not fit its mesh")
            offsets = np.zeros_like(base)
        elif morph.get("method") != "RELATIVE":
            offsets = offsets - base
        moved = np.flatnonzero(offsets.any(axis=1))
        label = name if target is None else target.get("name") or name
        shapes.append({"name": label, "vertices": moved, "offsets": {"positions": offsets[moved]}})
    return shapes, weights[: len(names)].tolist()
