"""The sky's panorama and the HUD's icons."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from engine.assets.make.noise import Array, mix, noise, ramp

_DRAWN, _ICON = 384, 96  # Icons are drawn large and then shrunk, for smooth edges.


def write(folder: Path) -> None:
    sky().save(folder / "sky.jpg", quality=92, subsampling=0, optimize=True)
    for name, icon in (("heart", heart), ("gem", gem)):
        icon().reduce(_DRAWN // _ICON).save(folder / f"{name}.png")


def sky(height: int = 768) -> Image.Image:
    """An afternoon above a sea of clouds, as an equirectangular panorama."""
    down = (np.arange(height)[:, None] + 0.5) * np.pi / height
    around = (np.arange(2 * height) + 0.5) * np.pi / height
    up = np.cos(down) + 0 * around
    # Where each ray meets a level sheet, which curves away so that the horizon is not a blur.
    reach = np.sin(down) / (abs(up) + 0.16)
    x, z = reach * np.cos(around), reach * np.sin(around)

    color = mix(mix("#fff0dc", "#a2d0fa", ramp(up, -0.05, 0.11)), "#4f88d8", ramp(up, -0.02, 0.55))
    wisps = _sample(noise(512, 20, 5, 1.9), x / 9, z / 14)
    color = mix(color, "#fbefe6", 0.8 * ramp(wisps, 0.4, 2.2) * ramp(up, 0.02, 0.2))

    billows = sum(abs(noise(1024, 21 + i, 5 * 2.2**i, 5)) / 2.1**i for i in range(4))
    depth = _sample(np.asarray(billows), x / 7, z / 7)
    lit = depth - _sample(np.asarray(billows), x / 7 + 0.003, z / 7 + 0.002)
    clouds = mix("#7f9fd2", "#c3c9e6", ramp(depth, 0.3, 1.9))
    clouds = mix(clouds, "#fff6ec", ramp(0.45 * depth + 1.1 * lit, 0.25, 1.5))
    color = mix(color, clouds, ramp(-up, -0.01, 0.14))
    return Image.fromarray((color * 255 + 0.5).astype(np.uint8))


def _sample(tile: Array, u: Array, v: Array) -> Array:
    """Bilinear, and repeating."""
    size = len(tile)
    (column, right), (row, lower) = np.divmod(u * size, 1), np.divmod(v * size, 1)
    return np.asarray(
        sum(
            tile[(row.astype(int) + j) % size, (column.astype(int) + i) % size]
            * (right if i else 1 - right)
            * (lower if j else 1 - lower)
            for i in (0, 1)
            for j in (0, 1)
        )
    )


def _outlined(points: list[tuple[int, int]], fill: str) -> Image.Image:
    image = Image.new("RGBA", (_DRAWN, _DRAWN), "#2a183000")
    pen = ImageDraw.Draw(image)
    pen.line(points + points[:2], "#2a1830", width=44, joint="curve")
    pen.polygon(points, fill)
    return image


def heart() -> Image.Image:
    t = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    x = 192 + 160 * np.sin(t) ** 3
    y = 165 - 130 * np.cos(t) + 50 * np.cos(2 * t) + 20 * np.cos(3 * t) + 10 * np.cos(4 * t)
    image = _outlined([(round(a), round(b)) for a, b in zip(x, y, strict=True)], "#f2404f")
    ImageDraw.Draw(image).ellipse((72, 82, 132, 132), "#ffb3b8")
    return image


def gem() -> Image.Image:
    image = _outlined([(110, 55), (274, 55), (352, 150), (192, 345), (32, 150)], "#19b4e6")
    pen = ImageDraw.Draw(image)
    pen.polygon([(110, 55), (274, 55), (352, 150), (32, 150)], "#6fe0ff")
    pen.polygon([(192, 55), (262, 150), (122, 150)], "#d6f8ff")
    pen.polygon([(122, 150), (262, 150), (192, 345)], "#45d0fa")
    return image
