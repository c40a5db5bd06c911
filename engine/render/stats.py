"""What a frame took."""

from dataclasses import dataclass


@dataclass
class FrameStats:
    """Counts for the last frame, over all its passes. `cpu_ms` is the time to submit it."""

    draw_calls: int = 0
    instances: int = 0
    triangles: int = 0
    lights: int = 0
    shadow_maps_drawn: int = 0
    cpu_ms: float = 0.0
