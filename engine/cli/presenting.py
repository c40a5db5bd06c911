"""What a model needs to be seen well, however its file left it: hidden, far off, dark or bare."""

import numpy as np

from engine.formats.placement import bring_to_origin
from engine.geometry.arrays import Floats, normalized
from engine.model import Material, Mesh, Model, Part

SUN = 2.5  # An intensity at which a white surface that faces the light shows white.
_BRIGHTEST = 2 * SUN
_BONE_FACES = [(tip, 2 + (n + 1 - tip) % 4, 2 + (n + tip) % 4) for tip in (0, 1) for n in range(4)]


def make_visible(model: Model) -> list[str]:
    """Change a model that would show nothing, or nothing sharp. Says what was done."""
    notes = []
    if not model.meshes:
        _add_bones(model)
        notes.append("it has no mesh, so its nodes are drawn as bones")
    if model.meshes and next(model.posed(), None) is None:
        for node in model.nodes:
            node.hidden = False
        notes.append("all of it is hidden in the file, and is shown all the same")
    bring_to_origin(model)
    return notes


def balance_lights(model: Model, toward_eye: Floats) -> float:
    """Dim lights that would burn the model out. Returns how much sun its near side still lacks."""
    lamps = [(index, node.light) for index, node in enumerate(model.nodes) if node.light]
    if not lamps:
        return SUN
    box, matrices = model.bounds, model.node_matrices()
    total = in_view = 0.0
    for index, light in lamps:
        backward = normalized(matrices[index, :3, 2])
        strength, direction = light.intensity * max(light.color.linear[:3]), backward
        if light.kind != "sun":
            offset = matrices[index, :3, 3] - np.array(box.center)
            distance, direction = float(np.linalg.norm(offset)), normalized(offset)
            aimed = light.kind == "point" or backward @ direction > np.cos(
                np.radians(light.outer_angle)
            )
            reaches = aimed and distance < light.range
            strength *= reaches / (max(distance, box.radius / 2) ** 2 or 1)
        total += strength
        in_view += strength * max(float(direction @ toward_eye), 0.0)
    dimming = _BRIGHTEST / max(total, _BRIGHTEST)
    for light in {id(light): light for _, light in lamps}.values():
        light.intensity *= dimming
    return max(SUN - in_view * dimming, 0.0)


def faces_away(model: Model, toward_eye: Floats) -> bool:
    """Whether it is a sheet that shows next to nothing from this side, and more from the other."""
    seen, windings = np.zeros(2), np.sign(np.linalg.det(model.node_matrices()))
    for index, part, positions in model.posed():
        step = len(part.mesh.triangles) // 4096 + 1
        a, b, c = positions[part.mesh.triangles[::step]].astype(float).swapaxes(0, 1)
        areas = np.cross(b - a, c - a) @ toward_eye * step * windings[index]
        sides = np.array([areas.clip(0).sum(), (-areas).clip(0).sum()])
        seen += sides.sum() if part.material.double_sided else sides
    return bool(seen[0] < 0.1 * seen[1])


def _add_bones(model: Model) -> None:
    """A spike from each node to each child that stays put, and a ball on each node."""
    paint, matrices = Material("orange"), model.node_matrices()
    tracks = [track for clip in model.clips.values() for track in clip.tracks]
    extent = float(np.ptp(matrices[:, :3, 3], axis=0).max()) if model.nodes else 0.0
    travels = {t.node: np.ptp(t.values, axis=0).max() for t in tracks if t.property == "position"}
    for index, node in enumerate(model.nodes):
        scale = float(np.abs(matrices[index, :3, :3]).max()) or 1.0
        node.parts.append(Part(Mesh.sphere((extent or 1) / 120 / scale, 8), paint))
        tip = np.array(node.position)
        length = float(np.linalg.norm(tip))
        if node.parent >= 0 and travels.get(index, 0) < length / 100:
            side = normalized(np.cross(tip, np.eye(3)[np.abs(tip).argmin()])) * min(
                length / 10, extent / 70 / scale
            )
            other = np.cross(tip / length, side)
            ring = tip / 5 + np.array([side, other, -side, -other])
            spike = Mesh(np.vstack([np.zeros(3), tip, ring]), _BONE_FACES, flat=True)
            model.nodes[node.parent].parts.append(Part(spike, paint))
