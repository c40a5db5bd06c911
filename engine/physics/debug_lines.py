"""Drawing what the solver sees."""

from __future__ import annotations

import numpy as np
import rapier3d as rapier

from engine.physics.space import Space

_COLORS = {
    "collider_parentless_color": (0.2, 0.9, 0.3),
    "collider_fixed_color": (0.2, 0.9, 0.3),
    "collider_kinematic_color": (0.2, 0.7, 1.0),
    "collider_dynamic_color": (1.0, 0.55, 0.1),
    "impulse_joint_anchor_color": (1.0, 0.2, 1.0),
    "impulse_joint_separation_color": (1.0, 0.1, 0.1),
}


def draw_debug_lines(space: Space) -> None:
    """Outline every collider, joint and wheel until the next step, at their true poses."""
    space.queries()
    solver, mode = space.solver, rapier.DebugRenderMode
    pipeline = rapier.DebugRenderPipeline(mode.COLLIDER_SHAPES | mode.IMPULSE_JOINTS)
    for name, color in _COLORS.items():
        setattr(pipeline.style, name, rapier.DebugColor.from_rgba(*color, 1.0))
    pipeline.style.sleep_color_multiplier = rapier.DebugColor(1, 1, 0.5, 1)
    pipeline.style.sleep_eligible_color_multiplier = rapier.DebugColor(1, 1, 1, 1)
    sets = solver.rigid_bodies, solver.colliders, solver.impulse_joints, solver.multibody_joints
    lines, colors, _ = pipeline.render_to_arrays(*sets, solver.narrow_phase)
    lines, keys = lines.reshape(-1, 2, 3), np.round(colors[:, :3] * 255) @ (65536, 256, 1)
    for key in np.unique(keys):
        chosen = lines[(keys == key) & np.isfinite(lines).all(axis=(1, 2))]
        space.scene.draw_line(chosen[:, 0], chosen[:, 1], f"#{int(key):06x}")
    for driver in space.drivers.values():
        for rim in driver.rims():
            space.scene.draw_line(rim[:-1], rim[1:], "yellow")
    for _, joint in solver.impulse_joints:
        if joint.data.locked_axes:  # Its axis, long enough to stand out of what it holds.
            frame = solver.rigid_bodies[joint.body1].position * joint.data.local_frame1
            start, end = (frame.transform_point((x, 0, 0)).to_tuple() for x in (-0.3, 0.3))
            space.scene.draw_line(start, end, "magenta")
