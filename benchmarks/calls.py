"""Time the calls that games make for each entity, in microseconds: python benchmarks/calls.py

Run it with a Python that has Panda3D, and no engine, for the same calls there.
"""

import importlib.util
import timeit

OURS = """
from pyglm import glm
from engine import Transform, World
World().spawn(t := Transform())
step, point = glm.vec3(1e-3, 0, 0), (3.0, 1.0, 4.0)
"""
PANDA3D = """
from panda3d.core import LPoint3, LQuaternion, LVector3, NodePath
t = NodePath("root").attach_new_node("thing")
step, point, up, turn = LVector3(1e-3, 0, 0), LPoint3(3, 4, 1), LVector3(0, 0, 1), LQuaternion()
"""
CALLS = {
    "t.yaw += 1": "t.set_h(t.get_h() + 1)",
    "t.face(point)": "t.look_at(point)",
    "t.rotate((0, 1, 0), 1)": "turn.set_from_axis_angle(1, up); t.set_quat(t.get_quat() * turn)",
    "t.position += step": "t.set_pos(t.get_pos() + step)",
    "t.x += 1e-3": "t.set_x(t.get_x() + 1e-3)",
}

if __name__ == "__main__":
    is_ours = importlib.util.find_spec("engine") is not None
    for ours, theirs in CALLS.items():
        call, setup = (ours, OURS) if is_ours else (theirs, PANDA3D)
        print(f"{min(timeit.repeat(call, setup, number=500, repeat=200)) * 2000:5.2f}  {call}")
