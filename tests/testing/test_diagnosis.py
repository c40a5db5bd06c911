"""Asking why something is not drawn, or slow."""

import pytest

from engine import Camera, Hidden, Material, Mesh, Name, Orbit, Renderer, Transform, World, testing

CUBE = Mesh.cube()
TURNED_OUT = Mesh(CUBE.positions, CUBE.indices[:, ::-1])


@pytest.fixture(scope="module")
def renderer():
    with Renderer((100, 100), samples=1) as made:
        yield made


def ahead(z=-5, x=0, **pose):
    return Transform((x, 0, z), **pose)


@pytest.mark.parametrize(
    ("components", "reason"),
    [
        ((CUBE, ahead()), None),
        ((ahead(),), "it has no Mesh"),
        ((CUBE, ahead(), Hidden()), "it is hidden"),
        ((CUBE, ahead(scale=0)), "it has no size"),
        ((CUBE, ahead(), Material((1, 1, 1, 0))), "it is wholly transparent"),
        ((CUBE, ahead(5)), "it is behind the camera"),
        ((CUBE, ahead(x=-9)), "it is left of"),
        ((CUBE, ahead(-90)), "it is 89.5 m away, past the camera's far"),
        ((CUBE, ahead(-0.02, scale=0.01)), "it is nearer than"),
        # A field of view of 90 degrees is 10 m wide at 5 m, so a pixel is 0.1 m.
        ((CUBE, ahead(scale=0.02)), "it is only 0.2 pixels wide"),
        ((TURNED_OUT, ahead()), "it is inside out"),
        ((Mesh.plane(), ahead(euler=(0, -90, 0))), "the camera sees only the backs"),
        ((Mesh.plane(), ahead()), "it is flat, and seen edge on"),
        ((CUBE, ahead(-20, x=10)), "it is covered by 'wall'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_why_not_drawn(renderer, components, reason):
    world = World()
    world.spawn(Camera(fov=90, near=0.1, far=50))
    world.spawn(Name("wall"), Mesh.cube(3), ahead(-10, x=5))
    found = testing.why_not_drawn(world, world.spawn(*components), renderer=renderer)
    assert found is None if reason is None else found.startswith(reason), found


def test_what_hides_it_is_named_and_darkness_is_told(renderer):
    world = World()
    child = world.spawn(CUBE, parent=(parent := world.spawn(Name("room"), Hidden())))
    assert testing.why_not_drawn(world, child) == "it is hidden by 'room' (entity 1)"
    world.remove(parent, Hidden)
    world.environment = None
    assert "it is black" in testing.why_not_drawn(world, child, renderer=renderer)


def test_a_view_on_no_entity_moves_no_camera(renderer):
    world = World()
    cube, camera = world.spawn(CUBE), world.spawn(Camera(), Orbit())
    view = Camera(), Transform((0, 0, 3))
    assert renderer.render(world, view, ids=True).ids[50, 50] == cube
    assert world.get(camera, Orbit).distance is None


def test_a_profile_names_each_system_and_pass(renderer):
    def think(world, dt):
        pass

    world = World()
    world.spawn(CUBE)
    world.add_system(think)
    found = testing.profile(world, 3, renderer)
    assert world.clock.steps == 3 and found.systems["think"] > 0 and found.passes["opaque"] > 0
    assert list(found.passes.values()) == sorted(found.passes.values(), reverse=True)
    assert "think" in str(found) and found.stats.triangles >= 12
    assert not testing.profile(world, 1).passes
