"""Handing a step's forces to the solver so that they add no energy."""

from __future__ import annotations

from typing import Any

import rapier3d as rapier


def apply_forces(
    solver: rapier.PhysicsWorld, body: rapier.RigidBody, force: Any, torque: Any, dt: float
) -> None:
    """Act on a body for the next step, after which its forces must be reset.

    Held through the solver's substeps, a force that depends on position would act late, and so
    add energy. The whole impulse comes first instead, which is symplectic Euler. Only a body that
    friction may be holding still gets a steady force, since a kick would make it creep.
    """
    force, torque = rapier.Vec3(*force), rapier.Vec3(*torque)
    pairs = (pair for own in body.colliders for pair in solver.narrow_phase.contact_pairs_with(own))
    touching = any(pair.has_any_active_contact for pair in pairs)
    if touching and body.linvel.norm() * body.mass < 2 * force.norm() * dt:
        body.add_force(force)
    elif touching:
        body.apply_impulse(force * dt)
    elif force.norm():  # Its weight must act at the same moment, or what hovers would drift.
        weight = solver.gravity * (body.mass * body.gravity_scale)
        body.apply_impulse((force + weight) * dt)
        body.add_force(-weight)
    inertia = min(body.mass_properties.principal_inertia)
    if touching and body.angvel.norm() * inertia < 2 * torque.norm() * dt:
        body.add_torque(torque)
    else:
        body.apply_torque_impulse(torque * dt)
