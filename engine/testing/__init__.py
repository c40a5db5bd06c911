"""Testing games without a window. This works with any test runner."""

from engine.input.recording import Recording, record
from engine.testing.diagnosis import Profile, profile, why_not_drawn
from engine.testing.events import RecordedEvents, record_events
from engine.testing.pictures import Pictures, assert_picture
from engine.testing.stepping import hold, replay, run, run_until
from engine.testing.widgets import click, find_widget, set_value, shown_text

__all__ = [
    "Pictures",
    "Profile",
    "RecordedEvents",
    "Recording",
    "assert_picture",
    "click",
    "find_widget",
    "hold",
    "profile",
    "record",
    "record_events",
    "replay",
    "run",
    "run_until",
    "set_value",
    "shown_text",
    "why_not_drawn",
]
