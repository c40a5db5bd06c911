"""Running frames inside pyglet's own event loop. Import this once a window is open."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyglet

_EVENT_TIME = 0.0005  # Seconds between frames at least: pyglet serves one device in each turn.
_HEADROOM = 0.98  # Of a refresh, so that where the driver waits for the screen, it sets the pace.


def refresh_period(window: Any) -> float:
    """Seconds for each picture of the quickest screen, since the window can be moved to it."""
    rates = []
    for screen in window.display.get_screens():
        with suppress(Exception):  # Virtual and remote screens fail in many ways.
            rates.append(float(screen.get_mode().rate))
    return 1 / max((rate for rate in rates if 24 <= rate <= 1000), default=60)


class FrameLoop:
    """Calls `frame` over and over, with the system's events handled in between. It runs once.

    `frame` returns the least seconds that it should last, or None to stop. Frames are timed here
    because many drivers do not wait for the screen. Windows and macOS call us from C, which would
    swallow an exception, so those of `frame` and Ctrl-C are carried out of the loop and raised.
    """

    def __init__(self, frame: Callable[[], float | None]) -> None:
        self._frame = frame
        self._due = time.perf_counter()
        self._in_frame = False
        self._error: BaseException | None = None

    def run(self) -> None:
        pyglet.clock.schedule_once(self._tick, 0)
        try:
            with self._catching_interrupts():
                pyglet.app.run(None)
        finally:
            pyglet.clock.unschedule(self._tick)
        if self._error:
            raise self._error

    def _tick(self, _: float) -> None:
        period = None
        try:
            self._in_frame = True
            period = None if self._error else self._frame()
            self._in_frame = False
        except BaseException as error:
            self._in_frame, self._error = False, error
        if period is None:
            pyglet.app.exit()
            return
        now = time.perf_counter()
        self._due = max(self._due + period * _HEADROOM, now + _EVENT_TIME)
        pyglet.clock.get_default().update_time()  # Or the delay counts from the frame's start.
        pyglet.clock.schedule_once(self._tick, self._due - now)

    @contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        usual = signal.default_int_handler
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) is not usual:
            yield
            return
        signal.signal(signal.SIGINT, self._interrupt)
        try:
            yield
        finally:
            if signal.getsignal(signal.SIGINT) == self._interrupt:
                signal.signal(signal.SIGINT, usual)

    def _interrupt(self, *_: object) -> None:
        if self._in_frame:  # At once, since a system may be stuck.
            raise KeyboardInterrupt
        self._error = self._error or KeyboardInterrupt()
