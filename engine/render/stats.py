"""What a frame took."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class FrameStats:
    """Counts for the last frame, over all its passes. `cpu_ms` is the time to submit it.

    `pass_ms` is each pass's share of that, by name.
    """

    draw_calls: int = 0
    instances: int = 0
    triangles: int = 0
    lights: int = 0
    shadow_maps_drawn: int = 0
    cpu_ms: float = 0.0
    pass_ms: dict[str, float] = field(default_factory=dict, repr=False, compare=False)
