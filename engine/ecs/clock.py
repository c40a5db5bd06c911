"""A world's time."""

from engine.schema import Record, checks, field


class Clock(Record, eq=True):
    """Seconds of world time. While `paused`, systems get a `dt` of 0 and `FIXED` does not run."""

    not_a_component = "every world has one, as world.clock"

    time: float = field(0.0, low=0, unit="s")
    steps: int = field(0, low=0)
    fixed_dt: float = field(1 / 60, above=0, unit="s")
    time_scale: float = field(1.0, low=0)
    paused: bool = False
    real_dt: float = field(0.0, low=0, unit="s", doc="The last step before pausing and scaling.")
    owed: float = field(0.0, low=-1e-3, internal=True)  # What the fixed stage has yet to run.

    def advance(self, dt: float) -> tuple[float, int]:
        """Internal: move on by `dt` real seconds; give the world's dt and the fixed steps due."""
        real_dt = checks.not_negative(dt, "dt")
        dt = 0.0 if self.paused else real_dt * self.time_scale
        due = int((self.owed + dt) / self.fixed_dt + 1e-6)  # Rounding must not cost a step.
        owed = self.owed + dt - due * self.fixed_dt
        vars(self).update(real_dt=real_dt, time=self.time + dt, steps=self.steps + 1, owed=owed)
        return dt, due

    @property
    def blend(self) -> float:
        """How far time has moved past the last fixed step, from 0 to 1."""
        return max(self.owed / self.fixed_dt, 0.0)
