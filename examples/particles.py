"""Flames, sparks and smoke."""

from engine import App, Camera, Environment, Light, Material, Mesh, Orbit
from engine import ParticleEmitter, Transform, World, assets, load

flames = ParticleEmitter(
    rate=160,
    lifetime=(0.5, 0.9),
    speed=(0.6, 1.3),
    spread=12,
    radius=0.2,
    size=(0.4, 0.08),
    color=["#ffb03080", "#ff400080", "#40000000"],
    additive=True,
)
sparks = ParticleEmitter(
    rate=70, speed=(2, 4), spread=50, gravity=(0, -5, 0), size=0.05, color="gold"
)
smoke = ParticleEmitter(lifetime=3, speed=1.5, size=(0.2, 1.5), color=["#88888830", "#88888800"])

world = World()
world.environment = Environment(background="#080a14", intensity=0.15)
world.spawn(Mesh.plane(60), Material("slategray", roughness=1))
world.spawn(load(assets.path("models/brazier.glb")))
for emitter in (flames, sparks, smoke):
    world.spawn(emitter, Transform((0, 1.25, 0)))
world.spawn(Light.point("#ffa050", shadows=True), Transform((0, 2, 0)))
world.spawn(Camera(bloom=1), Orbit((0, 1.2, 0)), Transform((1.5, 2.4, 3.2)))
App(world).run()
