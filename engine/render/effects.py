"""Full-screen passes. None of them runs, or has a target, unless a camera asks for it."""

from __future__ import annotations

import itertools

from engine.model.shader import Effect
from engine.render.canvas import Canvas
from engine.render.image_uploads import ImageUploads
from engine.render.program_cache import fill_target, screen
from engine.render.shader_source import Recipe, user_pieces


def occlude(canvas: Canvas, strength: float) -> None:
    """From `canvas.geometry` to `canvas.occlusion`."""
    noisy, blurred = canvas.occlusion
    inputs = {
        "u_geometry": canvas.geometry.texture,
        "u_noisy": noisy.texture,
        "u_strength": strength,
    }
    canvas.device.mode("off")
    for target, defines in ((noisy, ()), (blurred, ("BLUR",))):
        target.use()
        fill_target(canvas.device, screen("occlusion.frag", *defines), inputs)


def bloom(canvas: Canvas, strength: float) -> None:
    """From `canvas.radiance` onto `canvas.picture`."""
    device, pyramid = canvas.device, canvas.pyramid
    down = [(a, b, 1.0) for a, b in itertools.pairwise([canvas.radiance, *pyramid])]
    up = [(a, b, 0.6) for a, b in itertools.pairwise(reversed(pyramid))]
    for step, (source, target, weight) in enumerate(
        [*down, *up, (pyramid[0], canvas.picture, strength)]
    ):
        defines = ["BRIGHT"] * (step == 0) + ["ONTO_FRAME"] * (target is canvas.picture)
        device.mode("off", blend=step >= len(down))
        device.screen(target is canvas.picture)
        target.use()
        inputs = {"u_source": source.texture, "u_strength": weight}
        fill_target(device, screen("bloom.frag", *defines), inputs)
    device.screen(False)


def apply(canvas: Canvas, effect: Effect) -> None:
    """From `canvas.picture` back onto it."""
    device = canvas.device
    canvas.picture.copy_to(canvas.spare)
    inputs = device.shared(ImageUploads).inputs(effect.uniforms) | {
        "u_source": canvas.spare.texture
    }
    if needs_depth(effect):
        inputs["u_geometry"] = canvas.geometry.texture
    device.mode("off")
    canvas.picture.use()
    recipe = Recipe(
        "screen.vert", "effect.frag", user=((), user_pieces(effect.code, effect.uniforms))
    )
    fill_target(device, recipe, inputs, effect)


def needs_depth(effect: Effect) -> bool:
    return "scene_depth" in effect.code.text
