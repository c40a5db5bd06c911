"""Mipmaps, drawn. glGenerateMipmap makes llvmpipe compile for 80 ms in every process."""

from engine.gpu.targets import Target
from engine.gpu.textures import GpuTexture
from engine.render.program_cache import fill_target, screen


def make_mipmaps(texture: GpuTexture) -> None:
    """Of a 2D texture, in the middle of any pass. Only the program in use is lost."""
    device = texture.device
    with device.aside():
        device.encode_srgb(True)
        for level in range(1, texture.levels):
            texture.show_levels(level - 1, level)
            target = Target(device, [texture], level=level)
            target.use()
            texture.show_levels(level - 1, level - 1)
            fill_target(device, screen("mipmap.frag"), {"u_source": texture})
        texture.show_levels(0, texture.levels - 1)
