"""The targets that one picture of one size is drawn on. Each is made when first needed."""

from __future__ import annotations

from functools import cached_property

from engine.gpu.device import Device
from engine.gpu.targets import Image, Renderbuffer, Target, multisampled
from engine.gpu.textures import GpuTexture, all_levels


class RenderTargets:
    """Cameras of one size share these. A `FrameRenderer` drops them after a frame with no use."""

    def __init__(self, device: Device, size: tuple[int, int], samples: int) -> None:
        if max(size) > device.capabilities.max_texture_size:
            raise ValueError(
                f"this GPU draws at most {device.capabilities.max_texture_size} pixels a side"
            )
        self.device, self.size = device, size
        self.samples = device.sample_count(samples)
        self.picture = Image(device, size, "srgba8")

    @cached_property
    def _depth_buffer(self) -> GpuTexture | Renderbuffer:
        if self.samples > 1:
            return multisampled(self.device, self.size, "depth", self.samples)
        return GpuTexture(self.device, self.size, "depth", smooth=False)

    @cached_property
    def depth(self) -> Target:
        """The scene's depth buffer alone."""
        return Target(self.device, [self._depth_buffer])

    @cached_property
    def _color_and_depth(self) -> list[GpuTexture | Renderbuffer]:
        color: GpuTexture | Renderbuffer = self.picture.texture
        if self.samples > 1:
            color = multisampled(self.device, self.size, "srgba8", self.samples)
        return [color, self._depth_buffer]

    @cached_property
    def scene(self) -> Target:
        return Target(self.device, self._color_and_depth)

    @cached_property
    def scene_with_radiance(self) -> Target:
        radiance = Renderbuffer(self.device, self.size, "rgba16f", self.samples)
        return Target(self.device, [*self._color_and_depth, radiance])

    @cached_property
    def radiance(self) -> Image:
        return Image(self.device, self.size, "rgba16f", levels=all_levels(self.size))

    @cached_property
    def geometry(self) -> Image:
        """The bits of each depth along the view axis, and the tree row plus one. One sample."""
        return self._geometry("rg32ui")

    @cached_property
    def chosen_geometry(self) -> Image:
        """As `geometry`, for the few meshes that a pass picks out."""
        return self._geometry("rg32ui")

    @cached_property
    def labels(self) -> Image:
        """As `geometry`, for a frame's depth and ids."""
        return self._geometry("rg32ui")

    @cached_property
    def labels_with_normals(self) -> Image:
        """As `labels`, then each normal as three 16-bit numbers."""
        return self._geometry("rgba32ui")

    def _geometry(self, format: str) -> Image:
        depth = Renderbuffer(self.device, self.size, "depth")
        return Image(self.device, self.size, format, depth, smooth=False)

    @cached_property
    def occlusion(self) -> tuple[Image, Image]:
        """Noisy, then blurred."""
        noisy, blurred = (Image(self.device, self.size, "r8", smooth=False) for _ in range(2))
        return noisy, blurred

    @cached_property
    def pyramid(self) -> list[Image]:
        """Halves down to about 8 pixels, so that a glow is the same share of any frame."""
        width, height = self.size
        levels = range(1, max(all_levels((height, height)) - 3, 2))
        sizes = [(max(width >> level, 1), max(height >> level, 1)) for level in levels]
        return [Image(self.device, size, "rgba16f") for size in sizes]

    @cached_property
    def spare(self) -> Image:
        return Image(self.device, self.size, "srgba8")
