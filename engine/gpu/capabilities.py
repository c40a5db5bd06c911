"""What a context can do: the one place that asks the driver."""

import re
from dataclasses import dataclass

from engine.gpu.api import gl
from engine.gpu.linking import integers

_SOFTWARE = "llvmpipe|softpipe|swiftshader|software|basic render driver"
_SMALLEST_TEXTURE = 4096  # The width of the tables that shaders read.


@dataclass(frozen=True)
class Capabilities:
    """A context's kind and limits, read once by its `Device`.

    Code outside `engine.gpu` needs only the limits: this package makes up for what is missing.
    """

    vendor: str
    renderer: str
    version: str
    es: bool  # OpenGL ES 3.0 or later; otherwise desktop 3.3 or later.
    software: bool  # It draws on the CPU.
    extensions: frozenset[str]
    max_texture_size: int
    max_layers: int
    max_samples: int

    max_anisotropy: int
    """Of samplers; 1 where shaders must do it. Software drivers' own blurs what faces the eye."""

    @property
    def default_anisotropy(self) -> int:
        """Each lookup of the shaders' own loop has its price, so they take fewer."""
        return 16 if self.max_anisotropy > 1 else 4

    @property
    def depth_clamp(self) -> bool:
        return not self.es or "GL_EXT_depth_clamp" in self.extensions

    @property
    def float_targets(self) -> bool:
        """Whether 32-bit floats can be drawn on."""
        return not self.es or "GL_EXT_color_buffer_float" in self.extensions

    @property
    def half_float_targets(self) -> bool:
        return self.float_targets or "GL_EXT_color_buffer_half_float" in self.extensions

    @property
    def float_filtering(self) -> bool:
        """Whether textures of 32-bit floats can be sampled smoothly."""
        return not self.es or "GL_OES_texture_float_linear" in self.extensions


def read_capabilities() -> Capabilities:
    """Of the current context. Raises `OSError` if it is too old."""
    vendor, renderer, version = (
        (gl.glGetString(name) or b"").decode(errors="replace")
        for name in (gl.GL_VENDOR, gl.GL_RENDERER, gl.GL_VERSION)
    )
    es = version.startswith("OpenGL ES")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < ((3, 0) if es else (3, 3)):
        raise OSError(f"{renderer} has only version {version}")
    if (largest := _integer(gl.GL_MAX_TEXTURE_SIZE)) < _SMALLEST_TEXTURE:
        raise OSError(f"{renderer} has textures of {largest} pixels, not {_SMALLEST_TEXTURE}")
    extensions = frozenset(
        gl.glGetStringi(gl.GL_EXTENSIONS, index).decode()
        for index in range(_integer(gl.GL_NUM_EXTENSIONS))
    )
    software = bool(re.search(_SOFTWARE, renderer, re.IGNORECASE))
    anisotropic = not software and any(
        f"GL_{kind}_texture_filter_anisotropic" in extensions for kind in ("EXT", "ARB")
    )
    return Capabilities(
        vendor,
        renderer,
        version,
        es,
        software,
        extensions,
        largest,
        _integer(gl.GL_MAX_ARRAY_TEXTURE_LAYERS),
        _max_samples(es, any(name.startswith("GL_EXT_color_buffer_") for name in extensions)),
        _integer(gl.GL_MAX_TEXTURE_MAX_ANISOTROPY) if anisotropic else 1,
    )


def _max_samples(es: bool, half_floats: bool) -> int:
    """The most that all the attachments of a scene's target can have."""
    counts = [_integer(gl.GL_MAX_SAMPLES)]
    if not es:
        counts.append(_integer(gl.GL_MAX_COLOR_TEXTURE_SAMPLES))
    elif half_floats:
        most = integers(0)
        gl.glGetInternalformativ(gl.GL_RENDERBUFFER, gl.GL_RGBA16F, gl.GL_SAMPLES, 1, most)
        counts.append(most[0])
    return max(min(counts), 1)


def _integer(name: int) -> int:
    gl.glGetIntegerv(name, value := integers(0))
    return int(value[0])
