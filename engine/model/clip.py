"""Keyframed motion."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from engine.model.track import Track
from engine.schema import Strict

if TYPE_CHECKING:
    from engine.model.body_rig import Rigged


class Clip(Strict):
    """Tracks that play together. `marks` names times at which an `Animator` emits an event."""

    not_a_component = "give it to an Animator: Animator([clip]), or animator.play(clip)"

    def __init__(
        self,
        name: str,
        tracks: Iterable[Track],
        duration: float | None = None,
        marks: dict[str, float] | None = None,
    ) -> None:
        self.name, self.tracks, self.marks = name, tuple(tracks), dict(marks or {})
        last_key = max((float(track.times[-1]) for track in self.tracks), default=0.0)
        self.duration = last_key if duration is None else float(duration)
        if not 0 <= self.duration < np.inf:
            raise ValueError(f"a clip's duration must be finite and not negative: {duration}")

    def retarget(
        self, source: Rigged, target: Rigged, bones: Mapping[str, str] | None = None
    ) -> Clip:
        """This clip of the model `source`, remade for the bones of the model `target`.

        Humanoids' bones are matched without help. `bones` maps names in the source to names in the
        target, to correct that or for other rigs. Tracks of anything but those bones are left out.
        """
        from engine.model.retarget import retarget_tracks

        tracks = retarget_tracks(self.tracks, self.duration, source, target, bones or {})
        return Clip(self.name, tracks, self.duration, self.marks)

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {self.duration:.3g} s, {len(self.tracks)} tracks>"
