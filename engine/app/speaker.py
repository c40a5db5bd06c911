"""Playing the mixer's samples on the system's sound device, through miniaudio."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

import numpy as np

from engine.app.notices import tell
from engine.audio.api import hand_over, heard_in
from engine.audio.mixer import RATE, Mixer
from engine.scene.scene import Scene

_PERIOD = 0.015  # Seconds that the device asks for at a time. It holds three of these.
_FURTHEST_AHEAD = 0.05  # Seconds.
_IGNORE = ctypes.CFUNCTYPE(None)(lambda: None)


def open_device() -> Any:
    """miniaudio's device for the default output, not yet started; None if there is none."""
    import miniaudio

    with suppress(OSError):  # ALSA would print a page about each card that is missing.
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE)
    real = [backend for backend in miniaudio.Backend if backend is not miniaudio.Backend.NULL]
    try:
        return miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32, 2, RATE, round(_PERIOD * 1000), None, 3, real
        )
    except miniaudio.MiniaudioError:
        return None


class Speaker:
    """Plays the sounds of an App's world. It opens the device at the first, and is closed after.

    The device's thread has to wait for the GIL after each array operation, so each frame mixes
    enough to last until the next. That thread mixes only when a frame is late.
    """

    def __init__(self) -> None:
        self._mixer, self._lock = Mixer(), threading.Lock()
        self._queued = np.zeros((0, 2), np.float32)
        self._world: Scene | None = None
        self._closing = threading.Event()
        self._started = False
        self._thread = threading.Thread(target=self._run, name="speaker", daemon=True)

    def update(self, world: Scene) -> None:
        """Follow a step of the world that is shown."""
        if self._world is not None and world is not self._world:
            hand_over(self._world, world)
        self._world = world
        if self._started and not self._thread.is_alive():
            return
        heard = heard_in(world)
        if self._started or heard:
            with self._lock:
                self._mixer.update(heard)
                self._mix_up_to(round((min(world.clock.real_dt, _FURTHEST_AHEAD) + _PERIOD) * RATE))
            if not self._started:
                self._started = True
                self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._started:
            self._thread.join(5)  # A driver that hangs must not keep the program from ending.

    def _run(self) -> None:
        """Opening is slow, and on Windows sets up COM for the thread, so it has its own."""
        try:
            if device := open_device():
                with closing(device):
                    next(blocks := self._blocks())
                    device.start(blocks)
                    self._closing.wait()
        except Exception as error:  # A broken back end costs only the sound.
            tell(f"sound will not work: {type(error).__name__}: {error}")

    def _blocks(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            with self._lock:
                self._mix_up_to(count)
                block, self._queued = self._queued[:count], self._queued[count:]
            count = yield block.tobytes()

    def _mix_up_to(self, count: int) -> None:
        if (missing := count - len(self._queued)) > 0:
            self._queued = np.concatenate([self._queued, self._mixer.mix(max(missing, 256))])
