"""Paint and metal from smooth to rough, behind glass, velvet and other finishes."""

from engine import App, Camera, Light, Material, Mesh, Orbit, Texture, Transform, World

roughnesses = (0.05, 0.25, 0.45, 0.7, 1)
rows = [
    [Material("#ffd080", metallic=1, roughness=roughness) for roughness in roughnesses],
    [Material("crimson", roughness=roughness) for roughness in roughnesses],
    [
        Material("navy", metallic=0.6, clearcoat=1),
        Material("indigo", roughness=1, sheen_color="violet", sheen_roughness=0.4),
        Material("azure", roughness=0.05, transmission=1, thickness=1),
        Material("gray", metallic=1, roughness=0.2, iridescence=1, iridescence_ior=1.8),
        Material("silver", metallic=1, roughness=0.3, anisotropy=0.9),
    ],
]

world = World()
ball = Mesh.sphere()
for z, row in enumerate(rows, -1):
    for x, material in enumerate(row, -2):
        world.spawn(ball, material, Transform((1.3 * x, 0.5, 1.5 * z)))
checks = Texture([[0.45, 0.6], [0.6, 0.45]], filter="nearest", scale=60)
world.spawn(Mesh.plane(60), Material(color_map=checks, roughness=1))
world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(-3, 5, 3)))
world.spawn(Camera(fov=30), Orbit((0, 0.2, 0.2)), Transform((0, 5.5, 7.5)))
App(world).run()
