"""The GPU's skinning and morphing against `world.triangles`."""

import numpy as np
import pytest
from optics import (
    assert_shows,
    camera_rays,
    decode,
    floor_points,
    lamp,
    pbr,
    rgb,
    shoot,
    stage,
    trace,
    unit,
    wall,
)

from engine import (
    Light,
    Material,
    Mesh,
    Model,
    Morph,
    MorphTarget,
    Node,
    Part,
    Renderer,
    Skeleton,
    Skin,
    Transform,
)

PAINT = Material(shading="unlit", double_sided=True)
SIZE = (64, 64)


def assert_matches_triangles(world):
    expected = trace(world.triangles(), *camera_rays(world, SIZE))
    frame, covered = shoot(world, SIZE, depth=True), np.isfinite(expected)
    assert covered.sum() > 100
    assert np.count_nonzero((frame.color[..., 0] > 0) != covered) <= 3
    assert np.count_nonzero(~np.isclose(frame.depth, expected, atol=0.01)) <= 6


def skinned_model(bones, influences, dual, random, morphs=0):
    shape = Mesh.cylinder(0.4, 2, 8)
    count = len(shape.positions)
    joints = np.array([random.choice(bones, influences, replace=False) for _ in range(count)])
    targets = [MorphTarget(f"m{i}", random.normal(0, 0.2, (count, 3))) for i in range(morphs)]
    mesh = Mesh(
        shape.positions, shape.indices, joints=joints, weights=random.random(joints.shape) + 0.1,
        morphs=targets,
    )  # fmt: skip
    if dual == "blended":
        mesh.update(linear_share=random.random((count, 1)))
    skin = Skin(
        np.arange(bones) + 1, np.tile(np.eye(4, dtype=np.float32), (bones, 1, 1)), bool(dual)
    )
    nodes = [
        Node("body", parts=[Part(mesh, PAINT)], skin=skin, weights=tuple(random.random(morphs)))
    ]
    for index in range(bones):
        turn = unit([*random.normal(0, 0.4, 3), 1]) * random.choice([-1, 1])
        nodes.append(Node(f"bone{index}", -1, tuple(random.normal(0, 0.3, 3)), tuple(turn)))
    return Model(nodes)


@pytest.mark.parametrize(
    ("bones", "influences", "dual", "morphs"),
    [(3, 1, False, 0), (6, 4, False, 0), (6, 4, True, 0), (12, 8, False, 0), (12, 8, True, 0),
     (1500, 4, False, 0), (6, 4, False, 3), (12, 6, "blended", 0)],
)  # fmt: skip
def test_skinned_silhouettes(bones, influences, dual, morphs):
    model = skinned_model(bones, influences, dual, np.random.default_rng(bones), morphs)
    world = stage((0, 1, 5))
    left = world.spawn(model, Transform((-1, 0, 0)))
    world.spawn(model, Transform((1, 0, 0), scale=0.7))
    assert_matches_triangles(world)
    skeleton = world.get(left, Skeleton)
    for name in list(skeleton)[-3:]:
        skeleton[name].rotate((0, 0, 1), 70)
    assert_matches_triangles(world)


def test_instances_each_have_their_own_morph_weights():
    random, cube = np.random.default_rng(0), Mesh.cube()
    cube.update(morphs=[MorphTarget(f"m{i}", random.normal(0, 0.1, (24, 3))) for i in range(12)])
    world = stage((0, 1, 5))
    entities = [world.spawn(cube, PAINT, Morph(), Transform((x, 0, 0))) for x in (-1, 1)]
    for _ in range(3):
        assert_matches_triangles(world)
        for entity in entities:
            world.get(entity, Morph).weights = random.uniform(-1, 2, 12)


def test_a_mesh_carried_far_by_its_bone_is_not_culled():
    world = stage((500, 0, 3), (500, 0, 0))
    skeleton = Skeleton(["root"], [-1], [(0, 0, 0)])
    world.spawn(wall(joints=[[0]] * 4, weights=[[1]] * 4), PAINT, skeleton)
    assert not rgb(world).any()
    skeleton["root"].x = 500
    assert_matches_triangles(world)


def test_a_limb_turned_far_is_lit_as_its_real_surface():
    texel = np.array([[(190, 80, 230)]], np.uint8)
    world, skeleton = stage(), Skeleton(["root"], [-1], [(0, 0, 0)])
    mesh = wall(20, joints=[[0]] * 4, weights=[[1]] * 4)
    world.spawn(mesh, Material((0.7, 0.7, 0.7), normal_map=texel), skeleton)
    world.spawn(Light.point(intensity=5), Transform((0.5, 1.5, 0)))
    skeleton["root"].rotate((1, 0, 0), -90)
    skeleton["root"].rotate((0, 1, 0), 180)
    x, y, z = texel[0, 0] / 127.5 - 1
    points, view = floor_points(world)
    light, distance = lamp(points, (0.5, 1.5, 0))
    assert_shows(
        rgb(world), pbr(unit((-x, z, y)), view, light, decode([0.7] * 3)) * 5 / distance**2
    )


def test_morphs_turn_normals():
    world = stage((0, 0, 2), debug="normals")
    target = MorphTarget("lean", np.zeros((4, 3)), normals=np.tile((1.0, 0, 0), (4, 1)))
    world.spawn(wall(9, normals=[(0, 0, 1)] * 4, morphs=[target]), Morph([0.5]))
    assert_shows(rgb(world), decode(0.5 + 0.5 * unit((0.5, 0, 1))))


def test_a_mirrored_character_shows_its_outside():
    world, cube = stage((0, 1, 3)), Mesh.cube()
    cube.update(joints=[[0]] * 24, weights=[[1]] * 24)
    skeleton = Skeleton(["root"], [-1], [(0, 0, 0)])
    world.spawn(cube, Material(shading="unlit"), skeleton, Transform(scale=(-1, 1, 1)))
    assert_matches_triangles(world)


def test_a_crowd_is_one_draw():
    model, world = skinned_model(6, 4, False, np.random.default_rng(0)), stage((0, 0, 30))
    for x in range(-10, 10):
        world.spawn(model, Transform((x / 2, 0, 0)))
    with Renderer(SIZE, 1) as renderer:
        ids = renderer.render(world, ids=True).ids
        renderer.render(world)
        assert (renderer.stats.draw_calls, renderer.stats.instances) == (1, 20)
    assert len(np.unique(ids)) > 10
