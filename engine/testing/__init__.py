"""Testing games without a window. This works with any test runner."""

from engine.input.recording import Recording, record
from engine.testing.events import RecordedEvents, record_events
from engine.testing.pictures import Pictures, assert_picture
from engine.testing.stepping import hold, replay, run, run_until

__all__ = [
    "Pictures",
    "RecordedEvents",
    "Recording",
    "assert_picture",
    "hold",
    "record",
    "record_events",
    "replay",
    "run",
    "run_until",
]
