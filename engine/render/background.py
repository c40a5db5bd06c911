"""What shows behind everything: a sky, a backdrop or a plain colour."""

from __future__ import annotations

from functools import lru_cache

from engine.model.color import Color
from engine.render.context import FrameContext
from engine.render.lights import sun_of
from engine.render.program_cache import fill_target
from engine.render.shader_source import ProgramSpec
from engine.scene.scene import Scene

_BLACK = Color(0.0, 0.0, 0.0)


def draw_sky(frame: FrameContext) -> None:
    if not (environment := frame.world.environment):
        return
    if not ((shown := background_color(frame.world) is None) or frame.visible.draws.refracts):
        return
    own = [name for name in ("PANORAMA", "ATMOSPHERE") if name in frame.lighting] + ["SKY"] * shown
    inputs = frame.textures.uniforms() | {"u_plain": clear_color(frame.world)}
    if faces := environment.pictures:
        inputs |= {f"u_backdrop{i}": frame.upload(face.image, True) for i, face in enumerate(faces)}
        own.append(f"BACKDROP {len(faces)}")
    elif sun := sun_of(frame.world):
        from engine.render.daylight import Daylight

        inputs |= Daylight.sky_inputs(sun)
    frame.target.use()  # Making a picture's mipmaps can leave another target in use.
    frame.drawer.device.mode("test")
    spec = ProgramSpec("sky.vert", "sky.frag", (*frame.defines, "ENVIRONMENT", *own))
    fill_target(frame.drawer.device, spec, inputs)


def clear_color(scene: Scene) -> tuple[float, ...]:
    return _premultiplied(background_color(scene) or _BLACK)


@lru_cache(maxsize=8)
def _premultiplied(color: Color) -> tuple[float, ...]:
    return *(c * color.a for c in color.linear), color.a


def background_color(scene: Scene) -> Color | None:
    """None stands for the sky or a backdrop."""
    if scene.environment is None:
        return Color.of(scene.fog.color) if scene.fog else _BLACK
    background = "sky" if scene.environment.backdrop else scene.environment.background
    if isinstance(background, str):
        return None if background == "sky" else Color(0.0, 0.0, 0.0, 0.0)
    return Color.of(background)
