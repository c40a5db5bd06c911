"""The share of light that each lobe reflects, by view angle and roughness.

It is kept as `shaders/albedos.f32`, since working it out would slow every start.
"""

import numpy as np

from engine.geometry.arrays import Floats

SIZE = 32  # shaders/brdf.glsl and render/lighting.py have the same.


def albedo_table(samples: int = 128) -> Floats:
    """(roughness, root of n.v, 4): GGX's scale and bias on f0, then sheen's albedo."""
    steps = np.linspace(0, 1, SIZE, dtype=np.float32)
    a, nv = np.square(steps)[:, None, None], np.maximum(np.square(steps), 1e-3)[:, None]
    index = np.arange(samples, dtype=np.float32)
    share, turn = (index + 0.5) / samples, np.cos(index * np.float32(2.39996323))  # Golden angle.
    table = np.zeros((SIZE, SIZE, 4), np.float32)
    table[..., 0], table[..., 1] = _ggx(a, nv, share, turn)
    table[..., 2] = _sheen(np.maximum(a, 0.005), nv, share, turn)
    return table


def _reflect(nv: Floats, nh: Floats, turn: Floats) -> tuple[Floats, Floats]:
    """v.h and n.l, for halfway vectors at a height and a cosine of azimuth."""
    vh = np.maximum(np.sqrt(1 - nv * nv) * (np.sqrt(1 - nh * nh) * turn) + nv * nh, 0)
    return vh, np.maximum(2 * vh * nh - nv, 0)


def _ggx(a: Floats, nv: Floats, share: Floats, turn: Floats) -> tuple[Floats, Floats]:
    """Sampled by its own distribution (Karis 2013)."""
    a2 = a * a
    nh = np.sqrt(np.minimum((1 - share) / (1 + (a2 - 1) * share), 1))
    vh, nl = _reflect(nv, nh, turn)
    masking = nl * np.sqrt(nv * nv * (1 - a2) + a2) + nv * np.sqrt(nl * nl * (1 - a2) + a2)
    weights = 2 * nl * vh / np.maximum(masking * nh, 1e-12)
    grazing = np.square(np.square(1 - vh)) * (1 - vh)
    total, bias = weights.mean(axis=-1), (weights * grazing).mean(axis=-1)
    excess = np.maximum(total, 1)  # Sampling noise must not make light.
    return (total - bias) / excess, bias / excess


def _sheen(a: Floats, nv: Floats, share: Floats, turn: Floats) -> Floats:
    """Sampled by the "Charlie" distribution, with `sheen_lobe`'s visibility."""
    nh = np.sqrt(np.maximum(1 - share ** (2 * a / (2 * a + 1)), 1e-9))
    vh, nl = _reflect(nv, nh, turn)
    return np.asarray(np.minimum((nl * vh / ((nl + nv - nl * nv) * nh)).mean(axis=-1), 1))
