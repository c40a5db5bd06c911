"""A world's elements as trees that are laid out on the screen."""

from __future__ import annotations

import weakref
from collections.abc import Iterator

import numpy as np

from engine.input.state import input_of
from engine.model.pixels import Pixels
from engine.model.texture import Texture
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.ui.containers import Container, Grid, Panel, Row, Stack
from engine.ui.controls import Button, Control, Dropdown, Slider, TextField, Toggle
from engine.ui.elements import Bar, Element, Label, Picture, Text, Widget
from engine.ui.layout.arranging import lay_out
from engine.ui.layout.followers import Followers, viewport_of
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.parts import OptionList
from engine.ui.rect import Pair, Rect
from engine.ui.theme import Theme

# From back to front, where one entity has several.
KINDS = (
    Label, Panel, Grid, Row, Stack, Picture, Bar, Button, Dropdown, Slider, TextField, Toggle, Text,
)  # fmt: skip
_STRUCTURAL = {"z", "follow", "camera", "max_distance"}


class Overlay:
    """A resource: a node for each of the world's elements, laid out anew only where it changed.

    `roots` are the trees on the screen, from back to front, and `followers` those over entities.
    `version` counts changes to the first, and `follower_version` to the second.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene, self.screen = scene, Rect(0, 0, 1, 1)
        self.nodes: dict[tuple[int, int], LayoutNode] = {}  # By entity and place in `KINDS`.
        self.roots: list[LayoutNode] = []
        self.followers = Followers([])
        self.version = self.follower_version = 0
        self.interactive = False  # Whether it has ever had a control or a container.
        self.focused: LayoutNode | None = None
        self.open_list: OptionList | None = None
        self._followers_interact = False
        self._changed: dict[LayoutNode, None] = {}
        self._rows = np.zeros(0, np.intp)
        self._linked_as_of: object = None
        self._styled_as_of: object = None
        self._pictures_as_of = Pixels.edits
        for kind in KINDS:
            scene.registry.info(kind).requires = (Transform,)  # Hiding goes by the tree's rows.
            scene.registry.hook(kind, self._add, self._remove)

    @property
    def theme(self) -> Theme:
        return self.scene.resource(Theme)

    def _add(self, entity: int, element: Element) -> None:
        node = self.nodes[entity, _rank(element)] = LayoutNode(entity, element)
        element._hosts += ((weakref.ref(self), entity),)
        self.interactive |= isinstance(element, Control | Container)
        self._changed[node] = self._linked_as_of = None

    def _remove(self, entity: int, element: Element) -> None:
        (node := self.nodes.pop((entity, _rank(element)))).showing = False
        self._changed.pop(node, None)
        element._hosts = tuple(
            each for each in element._hosts if each != (weakref.ref(self), entity)
        )
        self._linked_as_of = None

    def changed(self, element: Element, entity: int, name: str) -> None:
        """An element calls this when one of its fields gets another value."""
        self._changed[node := self.nodes[entity, _rank(element)]] = None
        if name == "options" and self.open_list and self.open_list.dropdown is element:
            self.open_list = None
        if name in _STRUCTURAL or (name == "offset" and isinstance(element, Label)):
            node.read_placement()
            self._linked_as_of = None

    def focus(self, element: Element, entity: int) -> None:
        self.focused = self.nodes[entity, _rank(element)]

    def has_focus(self, element: Element) -> bool:
        return bool(self.focused and self.focused.element is element)

    def redraw(self, node: LayoutNode) -> None:
        """Have a node's tree drawn again where it is."""
        root = node.root
        root.tree_drawn = None
        self.follower_version += root.follows
        self.version += not root.follows

    def update(self, size: Pair | None = None) -> None:
        """Catch up with the world, for a frame of this size or else of the input's."""
        self.screen = Rect(0, 0, *(size or self.scene.resource(input_of).size))
        self.scene.registry.sync()
        self.scene.graph.refresh()
        if self._linked_as_of is None or self._linked_as_of != self._hierarchy():
            self._link()
        if self._styled_as_of != (style := (theme := self.theme, theme._version)):
            self._styled_as_of, self._changed = style, dict.fromkeys(self.nodes.values())
        if self._pictures_as_of != Pixels.edits:
            self._pictures_as_of = Pixels.edits
            self._changed |= dict.fromkeys(filter(_was_resized, self.nodes.values()))
        changed, self._changed = self._changed, {}
        for root in {node.invalidate() for node in changed}:
            if root.follows and root.showing:
                lay_out(root, self.screen)
                self.follower_version += 1
        for root in self.roots:
            if root.area != (area := self._area(root)):
                lay_out(root, area)
                root.area, root.tree_drawn = area, None
                self.version += 1

    def _area(self, root: LayoutNode) -> Rect:
        if not root.camera:
            return self.screen
        lens = self.scene.try_get(root.camera, Camera)
        return viewport_of(lens, self.screen) if lens and lens.active else Rect(0, 0, 0, 0)

    def _hierarchy(self) -> object:
        rows, scene = self._rows, self.scene
        return scene.graph.drawables.hidden[rows].tobytes(), scene.graph.tree.parent[rows].tobytes()

    def _link(self) -> None:
        """Build the trees again. A node keeps its layout unless its family changed."""
        scene, nodes = self.scene, [self.nodes[key] for key in sorted(self.nodes)]
        for node in self._changed:
            if node.row < 0:
                node.row = scene.graph.row(node.entity)
        self._rows = np.array([node.row for node in nodes], np.intp)
        for node, hidden in zip(
            nodes, scene.graph.drawables.hidden[self._rows].tolist(), strict=True
        ):
            if node.showing == hidden:
                node.showing, self._changed[node] = not hidden, None
        self._adopt([node for node in nodes if isinstance(node.element, Widget)])
        roots = [node for node in nodes if node.showing and not node.parent]
        self.roots = sorted((r for r in roots if not r.follows), key=lambda root: root.element.z)
        self.followers = Followers([root for root in roots if root.follows])
        self._followers_interact = any(
            root.children or isinstance(root.element, Control) for root in self.followers.roots
        )
        self.version += 1
        self.follower_version += 1
        self._linked_as_of = self._hierarchy()

    def _adopt(self, widgets: list[LayoutNode]) -> None:
        """Only a container, what one places, and a follower place their entities' children."""
        before = [(node.parent, node.children, node.camera) for node in widgets]
        holders = {node.entity: node for node in reversed(widgets)}
        linked: set[LayoutNode] = set()

        def link(node: LayoutNode) -> None:
            linked.add(node)
            node.parent, node.children, node.camera = None, [], node.element.camera
            if not node.follows and (above := holders.get(self.scene.parent(node.entity) or 0)):
                if above not in linked:
                    link(above)
                node.camera = node.camera or above.camera
                if isinstance(above.element, Container) or above.parent or above.follows:
                    node.parent = above

        for node in widgets:
            if node not in linked:
                link(node)
            if node.parent and node.showing:
                node.parent.children.append(node)
        for node, old in zip(widgets, before, strict=True):
            if old != (node.parent, node.children, node.camera):
                self._changed |= dict.fromkeys(node.walk() if old[0] is not node.parent else [node])

    def trees(self, followers: bool = True) -> Iterator[tuple[LayoutNode, Pair, Rect]]:
        """Each root from front to back, with its origin and the part of the frame that it is in."""
        for root in reversed(self.roots):
            yield root, (0, 0), root.area or self.screen
        for camera in reversed(self._cameras() if followers else ()):
            viewport, indices, points = self.followers.seen_by(self.scene, camera, self.screen)
            for index, (x, y) in zip(indices[::-1].tolist(), points[::-1].tolist(), strict=True):
                yield self.followers.roots[index], (x, y), viewport

    def _cameras(self) -> list[int | None]:
        main, every = self.scene.main_camera(), self.scene.query(Camera)
        return [
            main,
            *(e for e, c in every if c.active and c.viewport and not c.target and e != main),
        ]

    def origin(self, node: LayoutNode) -> Pair | None:
        """Where the origin of a node's tree is on the screen, or None if it does not show."""
        root = node.root
        if not node.showing or not root.follows:
            return (0, 0) if node.showing and root.area and root.area.width else None
        return next((at for each, at, _ in reversed([*self.trees()]) if each is root), None)

    def rect(self, element: Element, entity: int) -> Rect | None:
        """Where an element is now."""
        self.update()
        origin = self.origin(node := self.nodes[entity, _rank(element)])
        return node.rect.moved(*origin) if origin else None

    def under(self, point: Pair) -> Iterator[tuple[LayoutNode, Pair]]:
        """What is at a point, from front to back, each with the point as its own tree counts it.

        A modal panel is everywhere, and is the last.
        """
        for root, (x, y), area in self.trees(self._followers_interact):
            if area.contains(point) and not isinstance(root.element, Label):
                local = point[0] - x, point[1] - y
                if root.children or root.rect.contains(local):
                    hits = [node for node in root.painted() if node.visible_rect.contains(local)]
                    yield from ((node, local) for node in reversed(hits))
                if is_modal(root):
                    yield root, local
                    return


def is_modal(root: LayoutNode) -> bool:
    return isinstance(root.element, Panel) and root.element.modal


def _rank(element: Element) -> int:
    return next(KINDS.index(each) for each in type(element).__mro__ if each in KINDS)


def _was_resized(node: LayoutNode) -> bool:
    picture = node.element
    if not isinstance(picture, Picture) or not isinstance(picture.texture, Texture):
        return False
    return not (picture.size or picture.fill) and picture.texture.size != node.rect[2:]
