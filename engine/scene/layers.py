"""Which cameras see which entities."""

import numpy as np

from engine.geometry.arrays import Bools
from engine.scene.camera import Camera
from engine.scene.graph import SceneGraph
from engine.scene.transform import Transform
from engine.schema import Component


class RenderLayer(Component):
    """An owned component that puts its entity and all below it on a layer; the nearest counts.

    A `Camera`'s `layers` and `ignores` choose what it shows. The rest still casts shadows.
    """

    requires = (Transform,)

    name: str = "default"


class LayerMasks:
    """Keeps, for each choice of layers that a world's cameras make, the rows that it leaves out."""

    def __init__(self, graph: SceneGraph) -> None:
        self._graph = graph
        self._made_for: object = None
        self._masks: dict[object, Bools] = {}

    def unseen_by(self, camera: Camera) -> Bools | None:
        """By tree row; None if it shows everything. It is the same array until it changes."""
        if camera.layers is None and not camera.ignores:
            return None
        graph, tree = self._graph, self._graph.tree
        layers = graph.registry.by_entity(RenderLayer)
        tops = [(graph.rows[entity], layer.name) for entity, layer in layers.items()]
        if self._made_for != (now := (tree.links, len(tree.parent), tops)):
            self._made_for, self._masks = now, {}
        if (key := (camera.layers, camera.ignores)) not in self._masks:
            mask = self._masks[key] = np.full(len(tree.parent), not camera.shows("default"))
            for row, name in sorted(tops, key=lambda top: len([*tree.ancestry(top[0])])):
                mask[list(tree.subtree(row))] = not camera.shows(name)
        return self._masks[key]
