"""The widgets that a player works."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from typing import Any

from engine.errors import EntityError
from engine.schema import checks, field
from engine.ui.elements import Themed, ThemedColor, ThemedFont, ThemedLength, Widget
from engine.ui.fields import AnchorName, to_size, to_text
from engine.ui.rect import Pair
from engine.ui.text.typesetting import UNDRAWN

_SPACING = re.compile(r"\r\n|[\t\n\r\x85\u2028\u2029]")


class Control(Widget):
    """The base of buttons and of what holds a value. `text` is its caption."""

    text: str = field("", convert=to_text)
    _: KW_ONLY
    anchor: AnchorName | Pair = "center"
    font_size: ThemedLength = Themed("font_size")
    color: ThemedColor = Themed("color")
    font: ThemedFont = Themed("font")
    enabled: bool = True

    @property
    def focused(self) -> bool:
        """Whether the keyboard and gamepads work it."""
        place = self._host()
        return bool(place and place[0].has_focus(self))

    def focus(self) -> None:
        """Have the keyboard and gamepads work it, for as long as it shows and is enabled."""
        if not (place := self._host()):
            raise EntityError(f"spawn the {type(self).__name__} before giving it the focus")
        place[0].focus(self, place[1])


class Button(Control, kw_only=True):
    """A component: a button that emits `Clicked`. With no `size` it fits its text."""

    size: Pair | None = field(None, convert=to_size, unit="px")
    color: ThemedColor = Themed("button_text")
    background: ThemedColor = Themed("button")


class Toggle(Control):
    """A component: a switch that is on or off. It emits `ValueChanged`."""

    value: bool = False


def _check_range(slider: Slider) -> None:
    if slider.minimum >= slider.maximum:
        low, high = slider.minimum, slider.maximum
        raise ValueError(f"Slider.minimum ({low:g}) must be less than Slider.maximum ({high:g})")


class Slider(Control):
    """A component: a knob that picks a number, in whole `step`s if given. It emits `ValueChanged`.

    The number shows beside it: as a percentage, if it runs from 0 to 1.
    """

    value: float = 0.0
    minimum: float = field(0.0, changed=_check_range)
    maximum: float = field(1.0, changed=_check_range)
    _: KW_ONLY
    step: float | None = field(None, above=0)
    show_value: bool = True
    width: float = field(240.0, above=0, unit="px", doc="Without the caption.")

    def __post_init__(self) -> None:
        _check_range(self)

    @property
    def fraction(self) -> float:
        """How far along the knob is, from 0 to 1."""
        return min(max((self.value - self.minimum) / (self.maximum - self.minimum), 0.0), 1.0)

    def value_at(self, fraction: float) -> float:
        """Internal: the value that the player gets by putting the knob so far along."""
        span = self.maximum - self.minimum
        step = self.step or 10 ** math.floor(math.log10(span / 1000))
        value = (
            self.minimum + round(fraction * span / step) * step if fraction < 1 else self.maximum
        )
        tidy = round(value, 9 - math.floor(math.log10(step)))  # Three steps of 0.1 are 0.3.
        return min(max(tidy, self.minimum), self.maximum)

    def format(self, value: float) -> str:
        """Internal: a value as it shows. Override it in a subclass for units or names."""
        if (self.minimum, self.maximum) == (0, 1):
            return f"{value:.0%}"
        unit = self.step or 10 ** math.floor(math.log10((self.maximum - self.minimum) / 20))
        decimals = max(
            len(f"{each:.6f}".rstrip("0").partition(".")[2]) for each in (unit, self.minimum)
        )
        return f"{value:z.{decimals}f}"


def _to_options(values: Any, label: str) -> tuple[Any, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{label} takes a list of names or numbers, not {values!r}")
    return tuple(values)


def _keep_an_option(dropdown: Dropdown) -> None:
    if dropdown.value not in dropdown.options:
        dropdown.value = dropdown.options[0] if dropdown.options else None


def _require_an_option(dropdown: Dropdown) -> None:
    checks.choice(*dropdown.options or [None])(dropdown.value, "Dropdown.value")


class Dropdown(Control):
    """A component: picks one of its `options`, by default the first. It emits `ValueChanged`.

    An option is any value, and shows as `str` gives it.
    """

    options: Sequence[Any] = field((), convert=_to_options, changed=_keep_an_option)
    value: Any = field(None, changed=_require_an_option)
    _: KW_ONLY
    width: float = field(240.0, above=0, unit="px", doc="Without the caption.")

    def __post_init__(self) -> None:
        if self.value is None:
            _keep_an_option(self)
        _require_an_option(self)


def one_line(value: Any, label: str = "text") -> str:
    """Text with spaces for its line feeds and tabs, and no other control character."""
    return UNDRAWN.sub("", _SPACING.sub(" ", to_text(checks.instance(str)(value, label), label)))


class TextField(Control):
    """A component: one line that the player types. It emits `ValueChanged`, and `Submitted`."""

    value: str = field("", convert=one_line)
    _: KW_ONLY
    placeholder: str = field("", convert=one_line, doc="Shows while it is empty.")
    max_length: int = field(1000, low=0, high=10_000, doc="The most that the player can enter.")
    width: float = field(240.0, above=0, unit="px", doc="Without the caption.")
