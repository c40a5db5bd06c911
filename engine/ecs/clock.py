"""A world's time."""

import math
from dataclasses import dataclass


@dataclass(slots=True)
class Clock:
    """Seconds of world time. While `paused`, systems get a `dt` of 0 and `FIXED` does not run."""

    time: float = 0.0
    steps: int = 0
    fixed_dt: float = 1 / 60
    time_scale: float = 1.0
    paused: bool = False
    real_dt: float = 0.0  # The last step's length before pausing and scaling.
    owed: float = 0.0  # World time that the fixed stage has yet to run.

    def advance(self, dt: float) -> tuple[float, int]:
        """Move on by `dt` real seconds; give the world's dt and the number of fixed steps due."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be finite and not negative, not {dt!r}")
        if not (0 <= self.time_scale < math.inf and self.fixed_dt > 0):
            raise ValueError("time_scale cannot be negative, and fixed_dt must be positive")
        self.real_dt = dt
        dt = 0.0 if self.paused else dt * self.time_scale
        self.time += dt
        self.steps += 1
        self.owed += dt
        due = int(self.owed / self.fixed_dt + 1e-6)  # Rounding must not cost a step.
        self.owed -= due * self.fixed_dt
        return dt, due

    @property
    def blend(self) -> float:
        """How far time has moved past the last fixed step, from 0 to 1."""
        return max(self.owed / self.fixed_dt, 0.0)
