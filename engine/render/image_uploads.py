"""Images on the GPU: uploaded once, shared, and freed with their Pixels."""

from __future__ import annotations

import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.geometry.arrays import Bytes
from engine.gpu.copies import make_mipmaps
from engine.gpu.device import Device
from engine.gpu.targets import Image
from engine.gpu.textures import GpuTexture, Sampled, Sampler, all_levels
from engine.model.color import Color, to_linear, to_srgb
from engine.model.pixels import Pixels
from engine.model.texture import Texture
from engine.render.user_names import PREFIX
from engine.render.variants import Encoding, sharpened

_LARGEST_LAYER = 2048


class ImageUploads:
    """The textures and samplers in use. A context has one, which all its renderers share."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._images: weakref.WeakKeyDictionary[Pixels, dict[Any, tuple[Any, GpuTexture]]]
        self._images = weakref.WeakKeyDictionary()
        self._drawn: weakref.WeakKeyDictionary[Pixels, Image] = weakref.WeakKeyDictionary()
        self._shared: weakref.WeakValueDictionary[object, GpuTexture] = (
            weakref.WeakValueDictionary()
        )
        self.targets_made = 0
        self._samplers: dict[tuple[Any, ...], Sampler] = {}

    def image(self, pixels: Pixels, encoding: Encoding, mipmaps: bool = True) -> GpuTexture:
        if pixels in self._drawn:
            return self._drawn[pixels].texture
        forms = self._images.setdefault(pixels, {})
        (version, _), texture = forms.get((encoding, mipmaps), ((None, None), None))
        if texture and version == pixels.version:
            return texture
        if pixels.version:
            texture = self._upload(pixels, encoding, mipmaps, texture if version else None)
        else:  # Until they are updated, Pixels with one array share one texture.
            shared = id(pixels.array), encoding, mipmaps
            texture = self._shared.get(shared) or self._upload(pixels, encoding, mipmaps, None)
            self._shared[shared] = texture
        forms[encoding, mipmaps] = (pixels.version, pixels.array), texture  # It keeps the id taken.
        return texture

    def _upload(
        self, pixels: Pixels, encoding: Encoding, mipmaps: bool, old: GpuTexture | None
    ) -> GpuTexture:
        largest = self.device.capabilities.max_texture_size
        size = min(pixels.size[0], largest), min(pixels.size[1], largest)
        cut = encoding == "premultiplied" and pixels.alpha_mode != "opaque"
        array = _resized(_premultiplied(pixels.array) if cut else pixels.array, size)
        if old and old.size == size:
            (texture := old).write(array)
        else:
            format = "rgba8" if encoding == "linear" else "srgba8"
            levels = all_levels(size) if mipmaps else 1
            texture = GpuTexture(self.device, size, format, array, levels=levels)
        make_mipmaps(texture)
        return texture

    def _sampler(self, *form: Any) -> Sampler:
        if form not in self._samplers:
            self._samplers[form] = Sampler(self.device, *form)
        return self._samplers[form]

    def sampled(self, texture: Texture, encoding: Encoding, anisotropy: int = 1) -> Sampled:
        last = 1000 if texture.max_mipmap is None else texture.max_mipmap
        form = texture.wrap, texture.filter == "linear", texture.mipmaps
        sampler = self._sampler(*form, anisotropy if sharpened(texture) else 1, last)
        return self.image(texture.image, encoding, texture.mipmaps), sampler

    def layered(self, textures: Sequence[Texture], anisotropy: int) -> Sampled:
        """Several images as one array, all at the size of the largest."""
        images = [texture.image for texture in textures]
        forms = self._images.setdefault(images[0], {})
        key, versions = tuple(map(weakref.ref, images)), [image.version for image in images]
        if key not in forms or forms[key][0] != versions:
            width, height = (
                np.max([image.size for image in images], axis=0).clip(max=_LARGEST_LAYER).tolist()
            )
            size = width, height
            stack = np.stack([_resized(image.array, size) for image in images])
            array = GpuTexture(
                self.device,
                size,
                "rgba8",
                stack,
                shape="array",
                layers=len(stack),
                levels=all_levels(size),
            )
            array.make_mipmaps()
            forms[key] = versions, array
        return forms[key][1], self._sampler(("repeat", "repeat"), True, True, anisotropy)

    def target_for(self, pixels: Pixels) -> Image:
        """A target whose picture stands for these pixels from now on."""
        if pixels not in self._drawn or self._drawn[pixels].size != pixels.size:
            levels = all_levels(pixels.size)
            self._drawn[pixels] = Image(self.device, pixels.size, "srgba8", levels=levels)
            self._drawn[pixels].clear()
            self.targets_made += 1
            make_mipmaps(self._drawn[pixels].texture)
        return self._drawn[pixels]

    def inputs(
        self, uniforms: Mapping[str, Any], anisotropy: int = 1, prefix: str = PREFIX
    ) -> dict[str, object]:
        """A user's uniforms as a program takes them."""
        inputs = {prefix + name: value for name, value in uniforms.items()}
        for name, value in inputs.items():
            if isinstance(value, Texture):
                inputs[name] = self.sampled(value, "linear", anisotropy)
            elif isinstance(value, Color | str):
                inputs[name] = Color.of(value).linear
            elif isinstance(value, list) and value and isinstance(value[0], Color | str):
                inputs[name] = [Color.of(each).linear for each in value]
        return inputs


def _premultiplied(array: Bytes) -> Bytes:
    """sRGB colours times their alpha, in linear light."""
    steps = np.linspace(0, 1, 256, dtype=np.float32)
    products = np.rint(255 * to_srgb(np.outer(steps, to_linear(steps)))).astype(np.uint8)
    result = products.take(array[..., 3:].astype(np.uint16) << 8 | array)
    result[..., 3] = array[..., 3]
    return result


def _resized(array: Bytes, size: tuple[int, int]) -> Bytes:
    if array.shape[1::-1] == size:
        return array
    from PIL import Image as Pillow

    # Band by band: as RGBA, Pillow would weight the colours by alpha, which here is data.
    bands = Pillow.fromarray(array).split()
    return np.dstack([np.asarray(band.resize(size, Pillow.Resampling.BILINEAR)) for band in bands])
