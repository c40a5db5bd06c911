"""Drawing what is under a `Tint` with tinted copies of its materials."""

from typing import Any

from engine.highlights.components import Tint
from engine.model import Color, Material
from engine.model.material_table import TABLE
from engine.scene.drawables import DEFAULT_MATERIAL
from engine.scene.scene import Scene

_GLIMMER = 1e-6  # Keeps the shader that a flash needs, so that none is compiled in mid-fight.


class TintedMaterials:
    """A world's tinted copies. Only the renderer sees them: entities keep their own materials."""

    def __init__(self, scene: Scene) -> None:
        self._graph, self._tints = scene.graph, scene.registry.by_entity(Tint)
        self._worn: dict[int, Material] = {}  # By entity.
        self._copies: dict[tuple[Tint, Material], Material] = {}
        self._structure: object = None
        self._values: dict[Tint, Any] = {}
        self._edits = -1

    def update(self) -> None:
        graph = self._graph
        graph.refresh()
        if self._structure != self._versions():
            self._dress()
        values = {tint: vars(tint).copy() for tint in self._tints.values()}
        edited = self._edits != TABLE.version + TABLE.key_version
        for (tint, original), copy in self._copies.items():
            if edited or values[tint] != self._values.get(tint):
                _match(copy, original, tint)
        self._values, self._edits = values, TABLE.version + TABLE.key_version

    def _versions(self) -> object:
        graph = self._graph
        return graph.drawables.structure_version, graph.tree.links, [*self._tints.items()]

    def _dress(self) -> None:
        """Find the meshes under each Tint, and have them drawn with its copies."""
        graph, before, known = self._graph, self._worn, self._copies
        nearest: dict[int, Tint] = {}
        for top in sorted(self._tints, key=lambda e: len([*graph.tree.ancestry(graph.rows[e])])):
            nearest |= dict.fromkeys([top, *graph.descendants(top)], self._tints[top])
        self._worn, self._copies = {}, {}
        for entity in (nearest.keys() | before.keys()) & graph.meshes.keys():
            material = graph.materials.get(entity, DEFAULT_MATERIAL)
            if entity in nearest:
                key = nearest[entity], material
                if key not in known:
                    known[key] = _match(Material(), material, nearest[entity])
                material = self._worn[entity] = self._copies[key] = known[key]
            if graph.drawables.material[graph.rows[entity]] != material.row:
                graph.drawables.paint(graph.rows[entity], material)
        self._structure = self._versions()


def _match(copy: Material, original: Material, tint: Tint) -> Material:
    """Give a copy the original's settings, tinted. Those that it has already cost nothing."""
    kept, base, glow = 1 - tint.flash, original.color, original.emissive.linear
    light = [a * b * kept for a, b in zip(base.linear, tint.color.linear, strict=True)]
    flash = [tint.flash * channel + _GLIMMER for channel in tint.flash_color.linear]
    strength, alpha = original.emissive_strength * kept, tint.color.a * tint.opacity
    wanted = {name: Material.fields[name].default for name in copy.to_state()} | original.to_state()
    wanted |= {
        "color": Color.from_linear(*light)._replace(a=base.a * alpha),
        "emissive": Color.from_linear(
            *[a * strength + b for a, b in zip(glow, flash, strict=True)]
        ),
        "emissive_strength": 1.0,
        "emissive_map": None if tint.flash > 0.5 else original.emissive_map,
        "loaded_alpha": base.a,  # So that an opaque or masked one fades too.
    }
    if tint.flash > 0.5 and original.emissive_map:
        wanted["emissive"] = Color.from_linear(*flash)
    for name in filter(Material.fields.__contains__, wanted):
        if name != "extras" and getattr(copy, name) != wanted[name]:
            setattr(copy, name, wanted[name])
    return copy
