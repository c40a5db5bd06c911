"""What to make of alpha in a colour map, where the file does not say that it is opacity.

Foliage relies on it all the same, while art for solid bodies keeps gloss or team colours there.
"""

import numpy as np

from engine.geometry.arrays import Floats
from engine.geometry.surfaces import in_sheets
from engine.model import Material, Model, Node, Part, Texture

_CLEAR, _SOLID = 25, 230
_LEAST_CLEAR = 0.005  # A cut-out has at least this share of clear texels.
_SAMPLES = 20_000  # On one part, or one for each triangle if that is more.
_NAMES_LISTED = 3
_GUESSES = {
    False: "the alpha of the colour map of {} is not taken as opacity: to cut by it, set the "
    "material's alpha_mode = 'mask'",
    True: "the alpha of the colour map of {} cuts its cards, though the file does not ask for it: "
    "to keep them whole, set the material's alpha_mode = 'opaque'",
}


def settle_cutouts(model: Model) -> None:
    """Let such alpha cut cards and not bodies, and add a warning that names each guess."""
    verdicts: dict[Material, dict[bool | None, list[Part]]] = {}
    judged: dict[object, list[bool | None]] = {}  # For instances.
    unasked = set(filter(_is_unasked, model.materials))
    for node in model.nodes if unasked else ():
        if any(part.material in unasked for part in node.parts):
            key = tuple((part.mesh, part.material) for part in node.parts)
            judged[key] = judged.get(key) or _judge(node)
            for part, cut in zip(node.parts, judged[key], strict=True):
                if part.material in unasked:
                    verdicts.setdefault(part.material, {}).setdefault(cut, []).append(part)
    for material, parts in verdicts.items():
        whole = material.replace() if True in parts else material
        whole.alpha_mode = "opaque"
        for part in parts.get(False, ()):
            part.material = whole
        if True in parts:
            material.double_sided = True
    for cut, guess in _GUESSES.items():
        names = [repr(material.name[:80]) for material, parts in verdicts.items() if cut in parts]
        if names:
            more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
            model.warnings.append(guess.format(", ".join(names[:_NAMES_LISTED]) + more))


def _is_unasked(material: Material) -> bool:
    texture = material.color_map
    if texture is None or material.alpha_mode != "auto" or material.opacity_map:
        return False
    return material.color.a == 1 and texture.image.alpha_mode != "opaque"


def _judge(node: Node) -> list[bool | None]:
    """For each part: whether to cut it, or None if it shows no alpha."""
    losses = [_losses(part) if _is_unasked(part.material) else None for part in node.parts]
    if not any(loss is not None and loss.any() for loss in losses):
        return [None] * len(losses)
    # A body may be made of several parts, each of them a sheet by itself.
    corners = [part.mesh.positions[part.mesh.triangles] for part in node.parts]
    sheets = np.split(in_sheets(np.concatenate(corners)), np.cumsum([len(c) for c in corners]))
    return [
        None
        if loss is None or not loss.any()
        else _can_cut(part.material.color_map) and bool(loss[sheet].sum() > loss.sum() / 2)
        for part, loss, sheet in zip(node.parts, losses, sheets, strict=False)
    ]


def _can_cut(texture: Texture | None) -> bool:
    """Alpha that is clear everywhere was never filled in, and one that is nowhere is other data."""
    assert texture is not None
    step = max(texture.size) // 512 + 1
    return bool(_LEAST_CLEAR < (texture.pixels[::step, ::step, 3] < _CLEAR).mean() < 0.999)


def _losses(part: Part) -> Floats:
    """For each triangle, how much of its area the alpha would show through."""
    mesh, texture = part.mesh, part.material.color_map
    assert texture is not None
    uvs = mesh.uvs2 if texture.uv_set and mesh.uvs2 is not None else mesh.uvs
    if uvs is None or not len(mesh.triangles):
        return np.full(len(mesh.triangles), texture.pixels[0, 0, 3] < _SOLID, float)
    shares = np.random.default_rng(0).dirichlet((1, 1, 1), _SAMPLES // len(mesh.triangles) + 1)
    points = shares @ uvs[mesh.triangles]  # (triangles, samples, 2)
    if (matrix := texture.uv_matrix) is not None:
        points = points @ matrix[:, :2].T + matrix[:, 2]
    points = np.where(np.equal(texture.wrap, "clamp"), np.clip(points, 0, 1), points % 1)
    texels = np.minimum(points * texture.size, np.subtract(texture.size, 1)).astype(int)
    seen_through = (texture.pixels[texels[..., 1], texels[..., 0], 3] < _SOLID).mean(axis=1)
    a, b, c = mesh.positions[mesh.triangles].astype(float).swapaxes(0, 1)
    return np.asarray(seen_through * np.linalg.norm(np.cross(b - a, c - a), axis=1))
