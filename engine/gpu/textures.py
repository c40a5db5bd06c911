"""Images and tables on the GPU, and the ways to sample them."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.device import Device, Resource
from engine.gpu.glsl import SHARPENING
from engine.model.color import to_srgb

# Internal format, and the layout and type of the arrays that fill it.
FORMATS = {
    "r8": (gl.GL_R8, gl.GL_RED, gl.GL_UNSIGNED_BYTE),
    "rgba8": (gl.GL_RGBA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE),
    "srgba8": (gl.GL_SRGB8_ALPHA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE),
    "rgba16f": (gl.GL_RGBA16F, gl.GL_RGBA, gl.GL_FLOAT),
    "r32f": (gl.GL_R32F, gl.GL_RED, gl.GL_FLOAT),
    "rgba32f": (gl.GL_RGBA32F, gl.GL_RGBA, gl.GL_FLOAT),
    "rg32ui": (gl.GL_RG32UI, gl.GL_RG_INTEGER, gl.GL_UNSIGNED_INT),
    "rgba32ui": (gl.GL_RGBA32UI, gl.GL_RGBA_INTEGER, gl.GL_UNSIGNED_INT),
    "depth16": (gl.GL_DEPTH_COMPONENT16, gl.GL_DEPTH_COMPONENT, gl.GL_UNSIGNED_SHORT),
    "depth": (gl.GL_DEPTH_COMPONENT32F, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT),
}
TABLE_WIDTH = 4096  # shaders/table.glsl has the same.

_TARGETS = {"2d": gl.GL_TEXTURE_2D, "array": gl.GL_TEXTURE_2D_ARRAY, "cube": gl.GL_TEXTURE_CUBE_MAP}
_WRAPS = {"repeat": gl.GL_REPEAT, "clamp": gl.GL_CLAMP_TO_EDGE, "mirror": gl.GL_MIRRORED_REPEAT}
_SCRATCH_UNIT = gl.GL_TEXTURE0 + 16  # Uploads must not disturb what a program has bound.
_LARGEST_HALF_FLOAT = 65504


def stored_format(device: Device, format: str, smooth: bool, drawn_on: bool) -> str:
    """The nearest that this context can filter, if `smooth`, and draw on, if `drawn_on`."""
    can = device.capabilities
    if format == "rgba32f" and smooth and not (can.float_filtering and can.float_targets):
        format = "rgba16f"
    if format == "rgba16f" and drawn_on and not can.half_float_targets:
        format = "srgba8"
    return format


class GpuTexture(Resource):
    """An image, array of images or cube, clamped at its edges. Depth is sampled by comparison.

    One that is made without `data`, or with several `levels`, can be drawn on.
    """

    samples = 1

    def __init__(
        self,
        device: Device,
        size: tuple[int, int],
        format: str,
        data: NDArray[Any] | None = None,
        *,
        shape: Literal["2d", "array", "cube"] = "2d",
        layers: int = 1,
        levels: int = 1,
        smooth: bool = True,
    ) -> None:
        super().__init__(device, "Texture")
        format = stored_format(device, format, smooth, drawn_on=data is None or levels > 1)
        self.size, self.format, self.shape, self.layers = size, format, shape, layers
        self.target, self.levels, self.smooth = _TARGETS[shape], levels, smooth
        self._edit()
        internal, layout, kind = FORMATS[format]
        data = None if data is None else self._fitted(data)
        for level in range(levels):
            width, height = self.size_of(level)
            source = (0, layout, kind, None if data is None or level else data.ctypes.data)
            if shape == "array":
                gl.glTexImage3D(self.target, level, internal, width, height, layers, *source)
            else:
                for face in range(6 if shape == "cube" else 1):
                    gl.glTexImage2D(self.face(face), level, internal, width, height, *source)
        self._set_sampling(smooth)

    def size_of(self, level: int) -> tuple[int, int]:
        return max(self.size[0] >> level, 1), max(self.size[1] >> level, 1)

    def _fitted(self, data: NDArray[Any]) -> NDArray[Any]:
        """Floats as a narrower format than they were meant for can hold them."""
        if self.format == "rgba16f":
            data = data.clip(-_LARGEST_HALF_FLOAT, _LARGEST_HALF_FLOAT)
        elif self.format == "srgba8" and data.dtype.kind == "f":
            encoded = np.concatenate([to_srgb(data[..., :3].clip(0, 1)), data[..., 3:]], axis=-1)
            data = np.rint(255 * encoded.clip(0, 1)).astype(np.uint8)
        return np.ascontiguousarray(data)

    def _set_sampling(self, smooth: bool) -> None:
        near = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        settings = {
            gl.GL_TEXTURE_MAX_LEVEL: self.levels - 1,
            gl.GL_TEXTURE_MAG_FILTER: near,
            gl.GL_TEXTURE_MIN_FILTER: gl.GL_LINEAR_MIPMAP_LINEAR if self.levels > 1 else near,
            gl.GL_TEXTURE_WRAP_S: gl.GL_CLAMP_TO_EDGE,
            gl.GL_TEXTURE_WRAP_T: gl.GL_CLAMP_TO_EDGE,
        }
        if self.format.startswith("depth"):
            settings[gl.GL_TEXTURE_COMPARE_MODE] = gl.GL_COMPARE_REF_TO_TEXTURE
        for name, value in settings.items():
            gl.glTexParameteri(self.target, name, value)

    def face(self, index: int) -> int:
        return int(
            gl.GL_TEXTURE_CUBE_MAP_POSITIVE_X + index if self.shape == "cube" else self.target
        )

    def _edit(self) -> None:
        gl.glActiveTexture(_SCRATCH_UNIT)
        gl.glBindTexture(self.target, self.name)

    def write(self, data: NDArray[Any], x: int = 0, y: int = 0) -> None:
        """Replace part of a 2D texture's first level with (height, width, channels) data."""
        self._edit()
        data, (_, layout, kind) = self._fitted(data), FORMATS[self.format]
        height, width = data.shape[:2]
        gl.glTexSubImage2D(self.target, 0, x, y, width, height, layout, kind, data.ctypes.data)

    def write_faces(self, faces: NDArray[Any], level: int) -> None:
        """Replace a level of a cube with (6, size, size, channels) data."""
        self._edit()
        (_, layout, kind), size = FORMATS[self.format], faces.shape[1]
        for index, face in enumerate(self._fitted(faces)):
            source = layout, kind, face.ctypes.data
            gl.glTexSubImage2D(self.face(index), level, 0, 0, size, size, *source)

    def show_levels(self, first: int, last: int) -> None:
        """Let shaders see only these."""
        self._edit()
        gl.glTexParameteri(self.target, gl.GL_TEXTURE_BASE_LEVEL, first)
        gl.glTexParameteri(self.target, gl.GL_TEXTURE_MAX_LEVEL, last)

    def make_mipmaps(self) -> None:
        self._edit()
        gl.glGenerateMipmap(self.target)


class MultisampledTexture(GpuTexture):
    """A colour attachment whose samples a shader can read. ES 3.0 has none."""

    def __init__(self, device: Device, size: tuple[int, int], format: str, samples: int) -> None:
        Resource.__init__(self, device, "Texture")
        self.size, self.format, self.shape, self.samples = size, format, "2d", samples
        self.target = gl.GL_TEXTURE_2D_MULTISAMPLE
        self._edit()
        gl.glTexImage2DMultisample(self.target, samples, FORMATS[format][0], *size, True)


def all_levels(size: tuple[int, int]) -> int:
    return max(size).bit_length()


class Table:
    """A list of texels that shaders index, folded into a 2D texture."""

    def __init__(self, device: Device, format: str = "rgba32f") -> None:
        self.texture = GpuTexture(device, (TABLE_WIDTH, 1), format, smooth=False)

    def write(self, texels: NDArray[Any], start: int = 0, stop: int | None = None) -> None:
        """Make it hold (n, channels) `texels`, of which only [start, stop) can have changed."""
        rows, old = -(-len(texels) // TABLE_WIDTH), self.texture
        if rows > old.size[1]:
            if rows > old.device.capabilities.max_texture_size:
                raise MemoryError(f"a table of {len(texels)} entries is more than this GPU holds")
            # Always a power of two: llvmpipe compiles its shaders again for one that is not.
            height = min(1 << (rows - 1).bit_length(), old.device.capabilities.max_texture_size)
            self.texture = GpuTexture(old.device, (TABLE_WIDTH, height), old.format, smooth=False)
            start, stop = 0, None
        stop = len(texels) if stop is None else stop
        while start < stop:
            y, x = divmod(start, TABLE_WIDTH)
            whole_rows = 0 if x else (stop - start) // TABLE_WIDTH
            count = whole_rows * TABLE_WIDTH or min(stop - start, TABLE_WIDTH - x)
            block = texels[start : start + count]
            self.texture.write(block.reshape(whole_rows or 1, -1, texels.shape[1]), x, y)
            start += count


class Sampler(Resource):
    """A way to wrap and filter any texture. `anisotropy` counts only where hardware has it."""

    def __init__(
        self,
        device: Device,
        wrap: tuple[str, str],
        smooth: bool,
        mipmaps: bool,
        anisotropy: int = 1,
        max_level: int = 1000,
    ) -> None:
        super().__init__(device, "Sampler")
        self.form = wrap, smooth, mipmaps, anisotropy, max_level
        near = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        far = gl.GL_LINEAR_MIPMAP_LINEAR if smooth else gl.GL_NEAREST_MIPMAP_LINEAR
        gl.glSamplerParameteri(self.name, gl.GL_TEXTURE_MAG_FILTER, near)
        gl.glSamplerParameteri(self.name, gl.GL_TEXTURE_MIN_FILTER, far if mipmaps else near)
        gl.glSamplerParameteri(self.name, gl.GL_TEXTURE_WRAP_S, _WRAPS[wrap[0]])
        gl.glSamplerParameteri(self.name, gl.GL_TEXTURE_WRAP_T, _WRAPS[wrap[1]])
        gl.glSamplerParameterf(self.name, gl.GL_TEXTURE_MAX_LOD, max_level)
        if not device.capabilities.es:
            gl.glSamplerParameterf(self.name, gl.GL_TEXTURE_LOD_BIAS, SHARPENING)
        anisotropy = min(anisotropy, device.capabilities.max_anisotropy)
        if smooth and mipmaps and anisotropy > 1:  # On some GPUs it would smooth pixel art.
            gl.glSamplerParameterf(self.name, gl.GL_TEXTURE_MAX_ANISOTROPY, anisotropy)


Sampled = GpuTexture | tuple[GpuTexture, Sampler]


def bind(unit: int, sampled: Sampled) -> None:
    texture, sampler = (sampled[0], sampled[1].name) if isinstance(sampled, tuple) else (sampled, 0)
    if texture.device.units.get(unit) != (names := (texture.name, sampler)):
        texture.device.units[unit] = names
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(texture.target, texture.name)
        gl.glBindSampler(unit, sampler)
