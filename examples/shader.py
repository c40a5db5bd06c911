"""GLSL of your own that waves and paints a flag, and keeps the engine's light and shadows."""

from engine import App, Camera, Light, Material, Mesh, Orbit, Shader, Transform, World

flag = Shader(
    vertex="""
    void vertex(inout Vertex v) {
        float phase = 12.0 * v.uv.x + 3.0 * v.uv.y - 5.0 * time;
        v.position.y += 0.2 * v.uv.x * sin(phase);
        v.normal = normalize(vec3(-0.8 * v.uv.x * cos(phase), 1.0, 0.0));
    }""",
    surface="""
    void surface(inout Surface s) {
        float zigzag = sin(20.0 * (s.uv.x - 0.5 * abs(s.uv.y - 0.5)));
        s.color = mix(s.color, stripe, smoothstep(-0.1, 0.1, zigzag));
    }""",
    uniforms={"stripe": "crimson"},
)

world = World()
cloth = Material("gold", shader=flag, double_sided=True)
world.spawn(Mesh.plane((3, 1.8), segments=64), cloth, Transform((0, 2, 0), euler=(0, 90, 0)))
world.spawn(Mesh.cylinder(0.05, 3), Material(metallic=1), Transform((-1.5, 1.5, 0)))
world.spawn(Mesh.plane(80), Material("darkseagreen", roughness=1))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-4, 6, 2)))
world.spawn(Camera(fov=30), Orbit((0, 1.4, 0)), Transform((2, 4.2, 6.5)))
App(world).run()
