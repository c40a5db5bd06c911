"""Finding widgets by their text, and working them with the input that a player would give."""

from __future__ import annotations

from typing import Any

from engine.errors import nearest
from engine.ui import Dropdown, Label, Rect, Slider, Text, TextField, Toggle
from engine.ui.controls import Control
from engine.ui.interaction.focus import scroll_to
from engine.ui.interaction.picking import pick
from engine.ui.layout.arranging import value_box
from engine.ui.layout.node import LayoutNode
from engine.ui.layout.overlay import Overlay
from engine.ui.layout.parts import knob_travel
from engine.ui.rect import Pair
from engine.world import World


def shown_text(world: World) -> list[str]:
    """The text of each element that is not hidden, in the order of their entities."""
    return [text for text, _ in _captioned(world)]


def find_widget(world: World, text: str, *, under: int | None = None) -> Any:
    """The control, or else the `Text` or `Label`, that shows this text. `under` narrows it."""
    return _find(world, text, under).element


def click(world: World, text: str, *, under: int | None = None) -> None:
    """Scroll to the control with this text, click it, and step once.

    It fails if the player could not: if the control is hidden, disabled or covered.
    """
    node = _find(world, text, under)
    _click_at(world, _reach(world, node).center)


def set_value(world: World, text: str, value: Any, *, under: int | None = None) -> None:
    """As `click`, but slide, switch, choose or type so that a control has `value`.

    Text ends with Enter. It takes a few steps, and fails if the player cannot get that value.
    """
    node = _find(world, text, under)
    control, box, player = node.element, _reach(world, node), world.input
    if isinstance(control, Slider):
        travel = knob_travel(control, box)
        share = (value - control.minimum) / (control.maximum - control.minimum)
        _click_at(world, (travel.left + travel.width * min(max(share, -0.01), 1.01), travel.top))
    elif isinstance(control, Toggle):
        if control.value != value:
            _click_at(world, box.center)
    elif isinstance(control, Dropdown):
        if value not in control.options:
            raise AssertionError(f"{text!r} offers {list(control.options)}, but not {value!r}")
        _click_at(world, box.center)
        options, index = world.resource(Overlay).open_list, control.options.index(value)
        assert options
        options.highlight(index)
        _click_at(world, dict(options.rows())[index].center)
    elif isinstance(control, TextField):
        _click_at(world, box.center)
        player.tap("ctrl", "a")
        world.step()
        player.tap("delete", "enter")
        player.type_text(value)
        world.step()
    else:
        raise TypeError(f"{text!r} is a {type(control).__name__}, which has no value to set")
    pixel = (control.maximum - control.minimum) / 1000 if isinstance(control, Slider) else 0
    if control.value != value and not (pixel and abs(control.value - value) <= pixel):
        raise AssertionError(f"{text!r} cannot be set to {value!r}: it became {control.value!r}")


def _captioned(world: World) -> list[tuple[str, LayoutNode]]:
    overlay = world.resource(Overlay)
    overlay.update()
    found = []
    for _, node in sorted(overlay.nodes.items()):
        element = node.element
        if node.showing and isinstance(element, Control | Text | Label):
            text = element.text or (element.placeholder if isinstance(element, TextField) else "")
            found += [(text, node)] * bool(text)
    return found


def _find(world: World, text: str, under: int | None) -> LayoutNode:
    shown = _captioned(world)
    if under is not None:
        inside = {under, *world.descendants(under)}
        shown = [(each, node) for each, node in shown if node.entity in inside]
    named = [node for each, node in shown if each == text]
    named = [node for node in named if isinstance(node.element, Control)] or named
    if len(named) > 1:
        entities = [node.entity for node in named]
        raise AssertionError(f"entities {entities} all show {text!r}: choose with under=")
    if not named:
        texts = [each for each, _ in shown]
        raise AssertionError(f"nothing shows {text!r}{nearest(text, texts)}")
    return named[0]


def _reach(world: World, node: LayoutNode) -> Rect:
    """The part of a control to click on, once it is in sight."""
    overlay, control = world.resource(Overlay), node.element
    if not isinstance(control, Control):
        raise TypeError(f"entity {node.entity} is a {type(control).__name__}, which takes no click")
    scroll_to(overlay, node)
    origin = overlay.origin(node)
    box = value_box(node).moved(*origin or (0, 0))
    problems = {
        "it is disabled": not control.enabled,
        "the mouse is captured": world.input.captured,
        "it is off the screen": not origin or not overlay.screen.contains(box.center),
        "something covers it": overlay.open_list or pick(overlay, box.center).target is not node,
    }
    for problem in filter(problems.get, problems):
        raise AssertionError(f"{control.text!r} cannot be clicked: {problem}")
    return box


def _click_at(world: World, point: Pair) -> None:
    world.input.click(point)
    world.step()
