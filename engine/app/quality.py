"""Trading picture quality for frame rate, on a machine that cannot keep up."""

import statistics
from collections.abc import Iterator

_FRAMES = 5  # The median of this many ignores a frame that compiled or loaded something.


class Quality:
    """Gives up antialiasing first, then resolution. It never goes back, so it cannot flicker."""

    def __init__(self, min_fps: float, samples: int) -> None:
        self.longest = 1 / min_fps  # Seconds that drawing may take.
        self._steps: Iterator[tuple[int, float]] = iter(
            [(1, 1.0), (1, 0.75), (1, 0.5)][samples <= 1 :]
        )
        self._times: list[float] = []

    def after(self, drawing_seconds: float) -> tuple[int, float] | None:
        """The samples and the scale to change to, if any."""
        self._times.append(drawing_seconds)
        if len(self._times) < _FRAMES:
            return None
        slow, self._times = statistics.median(self._times) > self.longest, []
        return next(self._steps, None) if slow else None
