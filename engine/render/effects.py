"""Full-screen passes. None of them runs, or has a target, unless a camera asks for it."""

from __future__ import annotations

import itertools

from engine.render.context import FrameContext
from engine.render.program_cache import fill_target, screen
from engine.render.shader_source import ProgramSpec, user_pieces


def occlude(frame: FrameContext) -> None:
    """Measure ambient occlusion from the opaque meshes' depth, for their shaders to apply."""
    if not (strength := frame.camera.ambient_occlusion):
        return
    device, (noisy, blurred) = frame.drawer.device, frame.targets.occlusion
    inputs = {
        "u_geometry": frame.scene_geometry(),
        "u_noisy": noisy.texture,
        "u_strength": strength,
    }
    device.mode("off")
    for target, defines in ((noisy, ()), (blurred, ("BLUR",))):
        target.use()
        fill_target(device, screen("ambient_occlusion.frag", *defines), inputs)
    frame.textures.ambient_occlusion = blurred.texture
    frame.lighting += ("AMBIENT_OCCLUSION",)


def bloom(frame: FrameContext) -> None:
    """Add to the picture a glow around the light that was brighter than white."""
    if not (strength := frame.camera.bloom):
        return
    device, targets, pyramid = frame.drawer.device, frame.targets, frame.targets.pyramid
    targets.scene_with_radiance.copy_to(targets.radiance, attachment=1)
    down = [(a, b, 1.0) for a, b in itertools.pairwise([targets.radiance, *pyramid])]
    up = [(a, b, 0.6) for a, b in itertools.pairwise(reversed(pyramid))]
    for step, (source, target, weight) in enumerate(
        [*down, *up, (pyramid[0], targets.picture, strength)]
    ):
        defines = ["BRIGHT"] * (step == 0) + ["ONTO_FRAME"] * (target is targets.picture)
        device.mode("off", blend=step >= len(down))
        device.blend_as("screen" if target is targets.picture else "over")
        target.use()
        inputs = {"u_source": source.texture, "u_strength": weight}
        fill_target(device, screen("bloom.frag", *defines), inputs)
    device.blend_as()


def apply_user_effects(frame: FrameContext) -> None:
    """Replace the picture with what each of the camera's `Effect`s makes of it."""
    for effect in frame.camera.effects:
        inputs = frame.drawer.images.inputs(effect.uniforms) | {"u_source": frame.scene_color()}
        if "scene_depth" in effect.code.text:
            inputs["u_geometry"] = frame.scene_geometry()
        frame.drawer.device.mode("off")
        frame.target.use()
        code = (), user_pieces(effect.code, effect.uniforms)
        spec = ProgramSpec("screen.vert", "effect.frag", user=code)
        fill_target(frame.drawer.device, spec, inputs, effect)
