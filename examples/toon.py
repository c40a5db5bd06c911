"""A light function of your own gives flat bands of colour, and keeps the engine's shadows."""

from engine import (
    App,
    Camera,
    Environment,
    Light,
    Material,
    Mesh,
    Orbit,
    Outline,
    Shader,
    Transform,
    World,
)

toon = Shader(
    light="""
    vec3 light(Surface s, Light l) {
        float lit = max(dot(s.normal, l.direction), 0.0) * step(0.5, l.shadow);
        float glint = step(0.99, dot(s.normal, normalize(l.direction + s.view)) * l.shadow);
        return l.color * (s.color * bands[int(lit * 4.99)] + glint * (1.0 - s.roughness));
    }""",
    uniforms={"bands": [0.0, 0.45, 0.45, 0.9, 0.9]},
)

world = World()
world.environment = Environment(ambient="#8c90b8", background="#bfe3f5")
world.spawn(Mesh.plane(80), Material("#a8d080", roughness=1, shader=toon))
for mesh, color, place in [
    (Mesh.sphere(0.7, 64), "tomato", Transform((-1.9, 0.7, 0))),
    (Mesh.torus(0.65, 0.28, 64), "gold", Transform((0, 0.93, 0), euler=(25, 90, 0))),
    (Mesh.capsule(0.5, 1.9, 64), "dodgerblue", Transform((1.8, 0.95, 0))),
]:
    world.spawn(mesh, Material(color, shader=toon), Outline("#202030", width=4), place)
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-4, 5, 3)))
world.spawn(Camera(fov=30), Orbit((0, 0.8, 0)), Transform((0, 2.2, 6.8)))
App(world).run()
