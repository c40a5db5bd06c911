"""From a world's elements to batches of quads, redrawing only what changed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.model.pixels import Pixels
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.ui import labels, widgets
from engine.ui.atlas import Atlas, AtlasFullError
from engine.ui.elements import (
    Bar,
    Box,
    Button,
    Element,
    Label,
    Picture,
    Text,
    Widget,
)
from engine.ui.fields import Pair
from engine.ui.widgets import Batch

Solid: TypeAlias = Picture | Bar | Button

_KINDS: tuple[type[Element], ...] = (Label, Picture, Bar, Button, Text)  # From back to front.


class Overlay:
    """A world's elements, and what they were last drawn as."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.elements: dict[tuple[int, int], Any] = {}  # By entity and place in `_KINDS`.
        self.hovered: int | None = None
        self.pressed: int | None = None
        self._changes = 0
        self._order_as_of: object = None
        self._widgets: list[tuple[int, Widget]] = []
        self._labels: list[tuple[int, Label]] = []
        self._rows: Ints = np.zeros(0, np.intp)  # Of `_widgets`.
        self._solids_as_of: object = None
        self._solids: list[tuple[int, Solid, Box]] = []
        self._as_of: object = None
        self._ratio: float | None = None  # Of what has been drawn.
        self._drawn: dict[
            object, Batch
        ] = {}  # By an element's version, and whatever else it needs.
        self._batches: list[Batch] = []
        self._lettered: dict[int, Floats] = {}  # By a label's version.
        self._labels_as_of: object = None
        self._placer: labels.Labels | None = None
        for kind in _KINDS:
            scene.registry.info(kind).requires = (Transform,)  # Hiding goes by the tree's rows.
            scene.registry.hook(kind, self._add, self._remove)

    @cached_property
    def _atlas(self) -> Atlas:
        return Atlas()

    def _add(self, entity: int, element: Element) -> None:
        self.elements[entity, [isinstance(element, k) for k in _KINDS].index(True)] = element
        self._changes += 1

    def _remove(self, entity: int, element: Element) -> None:
        del self.elements[entity, [isinstance(element, k) for k in _KINDS].index(True)]
        self._changes += 1

    def _sort(self) -> None:
        if self._order_as_of != (as_of := (self._changes, Element.z_edits)):
            self._order_as_of = as_of
            ordered = sorted((element.z, key, element) for key, element in self.elements.items())
            self._widgets = [(key[0], element) for _, key, element in ordered if key[1]]
            self._labels = [(key[0], element) for _, key, element in ordered if not key[1]]
            self._rows = np.array([self.scene.graph.row(e) for e, _ in self._widgets], np.intp)

    def _state(self, screen: Pair) -> object:
        """Catch up with the world. What this returns changes whenever a widget may have."""
        self.scene.graph.refresh()
        self._sort()
        return (
            self._changes,
            Element.edits,
            self.scene.graph.drawables.hidden[self._rows].tobytes(),
            screen,
        )

    def _showing(self) -> list[tuple[int, Widget]]:
        """The widgets that are not hidden, from back to front."""
        return list(
            itertools.compress(self._widgets, ~self.scene.graph.drawables.hidden[self._rows])
        )

    def solids(self, screen: Pair) -> list[tuple[int, Solid, Box]]:
        """All that can stop a click on a screen of logical pixels, from front to back."""
        if self._solids_as_of != (as_of := (self._state(screen), Pixels.edits)):
            self._solids_as_of = as_of
            showing = reversed(self._showing())
            self._solids = [(e, w, w.box(screen)) for e, w in showing if isinstance(w, Solid)]
        return self._solids

    def batches(self, screen: Pair, ratio: float, cameras: Sequence[int | None]) -> list[Batch]:
        as_of = (self._state(screen), ratio, self.hovered, self.pressed)
        if self._as_of != (*as_of, Pixels.edits):
            for attempt in itertools.count():
                try:
                    self._redraw(screen, ratio)
                    break
                except AtlasFullError:
                    self._atlas.start_over(again=attempt > 0)
                    self._ratio = None
            self._as_of = (*as_of, Pixels.edits)
        if self._placer:
            placed = self._placer.place(self.scene, cameras, screen)
            if len(placed):
                return [(self._atlas.pixels, placed), *self._batches]
        return self._batches

    def _redraw(self, screen: Pair, ratio: float) -> None:
        if self._ratio != ratio:
            self._ratio, self._drawn, self._lettered, self._labels_as_of = ratio, {}, {}, None
        self._redraw_widgets(screen, ratio)
        if self._labels_as_of != (as_of := (self._changes, Element.label_edits)):
            self._redraw_labels(ratio)
            self._labels_as_of = as_of

    def _redraw_widgets(self, screen: Pair, ratio: float) -> None:
        drawn: dict[object, Batch] = {}
        batches = []
        for entity, widget in self._showing():
            glow = 0.0 if entity != self.hovered else -0.25 if entity == self.pressed else 0.18
            key = widget._version, screen, glow, isinstance(widget, Picture) and Pixels.edits
            batch = self._drawn.get(key) or widgets.draw(self._atlas, widget, screen, ratio, glow)
            drawn[key] = batch
            batches.append(batch)
        self._drawn = drawn
        runs = itertools.groupby((batch for batch in batches if len(batch[1])), lambda b: b[0])
        self._batches = [(pixels, np.concatenate([q for _, q in run])) for pixels, run in runs]

    def _redraw_labels(self, ratio: float) -> None:
        for _, label in self._labels:
            if label._version not in self._lettered:
                self._lettered[label._version] = labels.draw(self._atlas, label, ratio)
        drawn = [
            (self.scene.graph.row(e), each, self._lettered[each._version])
            for e, each in self._labels
        ]
        self._lettered = {label._version: quads for _, label, quads in drawn}
        self._placer = labels.Labels(drawn) if drawn else None


def quads(
    scene: Scene, size: tuple[int, int], pixel_ratio: float, *cameras: int | None
) -> list[Batch]:
    """The overlay in draw order, for a frame of `size` real pixels, that `cameras` drew in turn.

    Each array is (n, 12), and is not to be written: x0, y0, x1, y1 from the top left, u0, v0, u1,
    v1, and an sRGB colour with straight alpha that multiplies the image.
    """
    overlay = scene.resource(Overlay)
    scene.registry.sync()
    return overlay.batches(size, pixel_ratio, cameras) if overlay.elements else []
