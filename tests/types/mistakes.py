"""Each marked line is a mistake that a type checker must find. CI fails on a needless mark."""

from engine import Camera, Light, Material, Mesh, Orbit, RigidBody, Text, Transform, World

world = World()
camera, material = Camera(fov=60, tone_map="aces"), Material("red", roughness=0.2)
material.color = "blue"
red: float = material.color.r
Transform((1, 2, 3)).position = (0, 1, 0)

Camera(fvo=60)  # type: ignore[call-arg]
Camera(tone_map="acse")  # type: ignore[arg-type]
Camera.orthographic(5, fra=10)  # type: ignore[call-arg]
camera.active = "no"  # type: ignore[assignment]
camera.exposur = 2  # type: ignore[attr-defined]
Material(rougness=1)  # type: ignore[call-arg]
Material(shading="toon")  # type: ignore[arg-type]
material.replace(metalic=1)  # type: ignore[call-arg]
Light.point(rnage=3)  # type: ignore[call-arg]
Light().intensty = 2  # type: ignore[attr-defined]
RigidBody("dinamic")  # type: ignore[arg-type]
RigidBody.kinematic(mas=2)  # type: ignore[call-arg]
Orbit(distanse=3)  # type: ignore[call-arg]
Text("hello", algin="left")  # type: ignore[call-arg]
Mesh.cube().position = 1  # type: ignore[attr-defined]
world.gravity = 1  # type: ignore[attr-defined]
world.get(1, Transform).postion = (0, 0, 0)  # type: ignore[attr-defined]
world.add_system(lambda world, dt: None, when="later")  # type: ignore[arg-type]
