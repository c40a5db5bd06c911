"""Draws the overlay's quads with numpy, as a GPU would with linear filtering."""

import numpy as np

from engine.ui import quads


def paint(world, size=(320, 200), ratio=1.0, background=(0.5, 0.5, 0.5)):
    """(height, width, 3) floats."""
    canvas = np.full((size[1], size[0], 3), background, float)
    for texture, rows in quads(world, size, ratio, world.main_camera()):
        image = texture.pixels / 255
        for x0, y0, x1, y1, u0, v0, u1, v1, *color in rows.tolist():
            xs, across = _samples(x0, x1, u0, u1, size[0], image.shape[1])
            ys, down = _samples(y0, y1, v0, v1, size[1], image.shape[0])
            texels = sum(
                image[np.ix_(row, column)] * np.outer(weight, share)[..., None]
                for row, weight in down
                for column, share in across
            )
            texels = texels * color
            where = np.ix_(ys, xs)
            canvas[where] += (texels[..., :3] - canvas[where]) * texels[..., 3:]
    return canvas


def _samples(start, end, first, last, screen, texels):
    pixels = np.arange(screen)
    pixels = pixels[(pixels + 0.5 >= start) & (pixels + 0.5 < end)]
    at = (first + (pixels + 0.5 - start) / ((end - start) or 1) * (last - first)) * texels - 0.5
    low = np.floor(at).astype(int)
    taps = (low, 1 - (at - low)), (low + 1, at - low)
    return pixels, [(index.clip(0, texels - 1), weight) for index, weight in taps]
