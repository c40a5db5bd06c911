"""Copies between images that each kind of context does in its own way.

All of them can come in the middle of a pass: only the program in use is lost.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from engine.gpu.api import gl
from engine.gpu.buffers import screen_triangle
from engine.gpu.device import Device, Resource
from engine.gpu.programs import Program
from engine.gpu.targets import Image, Target
from engine.gpu.textures import GpuTexture, MultisampledTexture, Sampled, Sampler

_VERTEX = """
layout(location = 0) in vec2 a_corner;
out vec2 v_uv;
void main() { v_uv = 0.5 + 0.5 * a_corner; gl_Position = vec4(a_corner, 0.0, 1.0); }
"""
_FRAGMENT = """
in vec2 v_uv;
layout(location = 0) out vec4 o_color;
#ifdef SAMPLES
uniform sampler2DMS u_source;
#else
uniform sampler2D u_source;
#endif

void main() {
#if defined(SAMPLES)
    vec4 c = vec4(0.0);
    for (int i = 0; i < SAMPLES; i++) c += texelFetch(u_source, ivec2(gl_FragCoord.xy), i);
    c /= float(SAMPLES);
#elif defined(FLIP)
    vec4 c = textureLod(u_source, vec2(v_uv.x, 1.0 - v_uv.y), 0.0);
#else
    vec4 c = textureLod(u_source, v_uv, 0.0);
#endif
#if defined(ENCODE)
    c.rgb = mix(c.rgb * 12.92, 1.055 * pow(c.rgb, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c.rgb));
#elif defined(DECODE)
    c.rgb = mix(c.rgb / 12.92, pow((c.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, c.rgb));
#endif
    o_color = c;
}
"""


class _Copier:
    """A device's programs and scratch objects for copying by drawing."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.framebuffer = Resource(device, "Framebuffer")
        self.base_level_only = Sampler(device, ("clamp", "clamp"), smooth=True, mipmaps=False)
        self.unencoded: weakref.WeakKeyDictionary[Image, Image] = weakref.WeakKeyDictionary()
        self._programs: dict[tuple[str, ...], Program] = {}

    def draw(self, source: Sampled, framebuffer: int, size: tuple[int, int], *how: str) -> None:
        if how not in self._programs:
            defines = "".join(f"#define {define}\n" for define in how)
            self._programs[how] = Program(self.device, _VERTEX, defines + _FRAGMENT)
        self.device.draw_on(framebuffer, size)
        self._programs[how].use({"u_source": source})
        self.device.shared(screen_triangle).draw()


def make_mipmaps(texture: GpuTexture) -> None:
    """Fill all its levels from the first."""
    device = texture.device
    if texture.levels == 1:
        return
    # llvmpipe compiles its own shader for this afresh in every process; ours is cached on disk.
    if texture.shape != "2d" or not device.capabilities.renderer.startswith("llvmpipe"):
        texture.make_mipmaps()
        return
    with device.saved_state():
        copier = device.shared(_Copier)
        framebuffer = copier.framebuffer.name
        for level in range(1, texture.levels):
            texture.show_levels(level - 1, level)
            _attach(framebuffer, texture.name, level)
            copier.draw((texture, copier.base_level_only), framebuffer, texture.size_of(level))
        _attach(framebuffer, 0, 0)  # Or the texture's memory would outlast it.
        texture.show_levels(0, texture.levels - 1)


def resolve(source: Target, target: Target) -> None:
    """Average the samples of the first attachment, in linear light, onto a target of its size."""
    samples = source.attachments[0]
    if isinstance(samples, MultisampledTexture):  # Before GL 4.4, a blit may average sRGB as it is.
        with source.device.saved_state():
            copier = source.device.shared(_Copier)
            copier.draw(samples, target.name, target.size, f"SAMPLES {samples.samples}")
    else:
        source.copy_to(target)


def show(image: Image, size: tuple[int, int]) -> None:
    """Stretch an sRGB image over the window's back buffer, which is bottom row first."""
    device = image.device
    if device.capabilities.es:  # Its blits decode sRGB, and a window's buffer does not encode it.
        with device.saved_state():
            device.shared(_Copier).draw(image.texture, 0, size, "FLIP", "ENCODE")
    else:
        image.blit(0, (0, size[1], size[0], 0), smooth=size != image.size)
    device.draw_on(0, size)


@contextmanager
def blending_in_srgb(image: Image) -> Iterator[Image]:
    """Draw on an sRGB image as on plain bytes: shaders give, and blend, encoded colours."""
    device = image.device
    if not device.capabilities.es:
        image.use()
        device.encode_srgb(False)
        try:
            yield image
        finally:
            device.encode_srgb(True)
        return
    with device.saved_state():
        copier = device.shared(_Copier)
        if image not in copier.unencoded:
            copier.unencoded[image] = Image(device, image.size, "rgba8")
        plain = copier.unencoded[image]
        copier.draw(image.texture, plain.name, image.size, "ENCODE")
    plain.use()
    yield plain
    with device.saved_state():
        copier.draw(plain.texture, image.name, image.size, "DECODE")
    image.use()


def _attach(framebuffer: int, texture: int, level: int) -> None:
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glFramebufferTexture2D(
        gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, texture, level
    )
