"""The force and torque that a joint carried, from the solver's impulses."""

from __future__ import annotations

from typing import Any

import numpy as np
import rapier3d as rapier

from engine.geometry.arrays import Floats

_AXIS = rapier.JointAxis
_AXES = (_AXIS.LIN_X, _AXIS.LIN_Y, _AXIS.LIN_Z, _AXIS.ANG_X, _AXIS.ANG_Y, _AXIS.ANG_Z)
_SOLVED_ORDER = (3, 4, 5, 0, 1, 2)
_LOCK_TO_TORQUE = np.array([1, 1, 1, 0.5, 0.5, 0.5])  # Angular locks act on half angles.


def joint_load(solver: rapier.PhysicsWorld, joint: rapier.ImpulseJoint) -> tuple[float, float]:
    """Newtons, and newton metres about its anchor, in the last step."""
    data = joint.data
    limits = np.array([limit.impulse if (limit := data.limits(a)) else 0.0 for a in _AXES])
    motors = np.array([motor.impulse if (motor := data.motor(a)) else 0.0 for a in _AXES])
    impulses = np.array(joint.impulses) * _LOCK_TO_TORQUE + limits
    if locked := [axis for axis in _SOLVED_ORDER if data.locked_axes.bits >> axis & 1]:
        # The solver makes each row independent of the locks before it (Gram-Schmidt), and
        # reports impulses along those rows. This takes them back to the joint's own axes.
        mobility = _mobility(solver, joint)
        rows = np.eye(6)
        for index, axis in enumerate(locked):
            if (own := rows[axis] @ mobility @ rows[axis]) > 0:
                later = [other for other in range(6) if other not in locked[: index + 1]]
                rows[later] -= np.outer(rows[later] @ mobility @ rows[axis] / own, rows[axis])
        impulses = impulses @ rows
    settings = solver.integration_parameters
    load = (impulses + motors) * settings.num_solver_iterations / settings.dt  # From one substep.
    return float(np.linalg.norm(load[:3])), float(np.linalg.norm(load[3:]))


def leverage(solver: rapier.PhysicsWorld, joint: rapier.ImpulseJoint, axis: Any) -> float:
    """How many times harder its bodies are to move on an axis than they would be if loose."""
    mobility, index = _mobility(solver, joint), _AXES.index(axis)
    if not np.isfinite(mobility).all():
        return 1.0
    return float(mobility[index, index] * np.linalg.pinv(mobility)[index, index])


def _mobility(solver: rapier.PhysicsWorld, joint: rapier.ImpulseJoint) -> Floats:
    """(6, 6): the ends' relative velocity for a unit impulse on each of the joint's axes."""
    first, second = (solver.rigid_bodies[handle] for handle in (joint.body1, joint.body2))
    to_joint = (first.position * joint.data.local_frame1).rotation.inverse()
    anchor, total = (second.position * joint.data.local_frame2).translation, np.zeros((6, 6))
    for body in (first, second):
        if body.is_dynamic:
            mass = body.mass_properties
            principal = to_joint * body.rotation * mass.principal_inertia_local_frame
            axes = principal.to_matrix().reshape(3, 3)
            x, y, z = to_joint.transform_vector(anchor - body.center_of_mass.coords)
            turning = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0], *np.eye(3)]) @ axes
            total += turning / np.maximum(mass.principal_inertia.to_tuple(), 1e-30) @ turning.T
            total[:3, :3] += np.eye(3) / body.mass
    return total
