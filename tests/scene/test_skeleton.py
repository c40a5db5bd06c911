"""Skeletons, morphs and instances of models."""

import copy
import gc
import pickle

import numpy as np
import pytest
from pyglm import glm
from rigged import chain, character, limb

from engine import (
    Camera,
    CameraData,
    EntityError,
    Hidden,
    Light,
    LightData,
    Material,
    Mesh,
    Model,
    ModelSource,
    Morph,
    Name,
    Node,
    Part,
    Skeleton,
    Transform,
    World,
)  # fmt: skip
from engine.model.material_table import TABLE


def test_a_bone_bends_its_mesh_and_carries_what_is_parented_to_it():
    world, skeleton = World(), chain()
    mesh = Mesh([(0, 0, 0), (0, 2, 0), (0, 2, 1)], joints=[[0], [1], [1]], weights=[[1]] * 3)
    arm = world.spawn(skeleton, Transform((10, 0, 0)))
    world.spawn(mesh, Transform((0, 99, 0)), parent=arm)  # Its own place plays no part.
    sword = world.spawn(Transform((0, 1, 0)), parent=world.find("bone1", under=arm))
    skeleton["bone1"].rotation = glm.angleAxis(glm.pi() / 2, glm.vec3(0, 0, 1))
    np.testing.assert_allclose(
        world.triangles(arm), [[(10, 0, 0), (9, 1, 0), (9, 1, 1)]], atol=1e-5
    )
    np.testing.assert_allclose(world.get(sword, Transform).world_position, (9, 1, 0), atol=1e-5)
    np.testing.assert_allclose(skeleton.world_matrices[1, :3, 3], (10, 1, 0))
    np.testing.assert_allclose(skeleton.inverse_binds[1], np.array(glm.translate((0, -1, 0))))
    assert world.bounds(arm).min.x == pytest.approx(9)
    assert world.raycast((9.1, 5, 0.2), (0, -1, 0)).distance == pytest.approx(4.1)
    skeleton.reset()
    np.testing.assert_allclose(world.triangles(arm)[0] - (10, 0, 0), mesh.positions, atol=1e-5)
    with pytest.raises(EntityError, match="'bone1'"):
        skeleton["bone_1"]


def test_matrices_can_be_given_as_glm():
    rest, bind = glm.translate((1, 2, 3)), glm.translate((-1, -2, -3))
    skeleton = Skeleton(["a"], [None], [rest], [bind])
    np.testing.assert_allclose(skeleton.world_matrices @ skeleton.inverse_binds, [np.eye(4)])
    assert skeleton["a"].position == (1, 2, 3)


@pytest.mark.parametrize("parents", [[1, 0], [-1, 2], [-1]])
def test_bad_parents_are_refused(parents):
    with pytest.raises(ValueError, match="parent"):
        Skeleton(["a", "b"], parents, [(0, 0, 0)] * 2)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda w, small, big, skin: w.spawn(limb(3), chain(2)),
        lambda w, small, big, skin: w.spawn(limb(3), parent=small),
        lambda w, small, big, skin: w.add(small, limb(3)),
        lambda w, small, big, skin: w.add(skin, chain(2)),
        lambda w, small, big, skin: w.add(big, chain(2)),
        lambda w, small, big, skin: w.set_parent(skin, small),
        lambda w, small, big, skin: w.remove(big, Skeleton),
        lambda w, small, big, skin: w.add(w.find("body"), limb(4)),
    ],
)
def test_more_joints_than_bones_raises_at_once(mistake):
    world = World()
    small = world.spawn(chain(2))
    big = world.spawn(chain(3), parent=small)
    skin = world.spawn(limb(3), parent=big)
    world.spawn(character(), parent=small)  # It has bones of its own.
    entities, triangles = world.entities(), world.triangles()
    with pytest.raises(ValueError, match="bones"):
        mistake(world, small, big, skin)
    assert world.entities() == entities
    np.testing.assert_array_equal(world.triangles(), triangles)


def test_an_edit_past_the_bones_raises_once_and_leaves_the_mesh_unposed():
    world, mesh = World(), limb(2)
    entity = world.spawn(mesh, chain(2))
    mesh.update(joints=mesh.joints + 1)
    with pytest.raises(ValueError, match=f"entity {entity}.*joint 2"):
        world.triangles()
    np.testing.assert_allclose(world.triangles().reshape(-1, 3), mesh.positions)


def test_a_mesh_can_gain_and_lose_its_joints():
    world, mesh, skeleton = World(), limb(0), chain(1)
    world.spawn(mesh, skeleton)
    skeleton[0].x = 50
    mesh.update(joints=np.zeros((12, 1), int), weights=np.ones((12, 1)))
    assert world.bounds().min.x > 49
    mesh.update(joints=None, weights=None)
    assert world.bounds().max.x < 1
    assert world.raycast(world.triangles()[0].mean(axis=0) + np.array((0, 0, 5)), (0, 0, -1))


def test_a_bone_is_no_ones_component_and_outlives_its_entity_safely():
    world, skeleton = World(), chain()
    with pytest.raises(ValueError, match="belongs"):
        world.spawn(skeleton["bone1"])
    entity, bone = world.spawn(skeleton), skeleton["bone1"]
    world.despawn(entity)
    heirs = [world.spawn(Transform()) for _ in range(3)]
    bone.x = 5
    assert [world.get(e, Transform).x for e in heirs] == [0, 0, 0]


@pytest.mark.parametrize(
    ("make", "name", "below"), [(chain, "bone1", "bone2"), (None, "arm", "hand")]
)
def test_bones_moved_elsewhere_outlive_their_owner(make, name, below):
    world = World()
    root = world.spawn(make(3) if make else character())
    moved = world.find(name)
    world.set_parent(moved, None)
    world.despawn(root)
    for _ in range(10):
        world.spawn(Transform((9, 9, 9)))
    assert world.children(moved) == [world.find(below)]
    assert world.get(world.find(below), Transform).world_position == (0, 2, 0)


def test_an_instance_has_a_child_per_node_and_one_mesh_per_entity():
    world, model = World(), character()
    first, second = world.spawn(model), world.spawn(model, Transform(scale=2), Name("big"))
    assert [world.get(e, Name) for e in world.children(first)] == ["hips", "body"]
    assert [mesh for _, (mesh, _) in world.query(Mesh, Material)] == model.meshes * 2
    assert world.find("hand", under=first) != world.find("hand", under=second)
    assert len(world.find_all("hand")) == 2
    assert world.find("big", under=second) == second
    np.testing.assert_allclose(world.bounds(first), model.bounds, atol=1e-5)
    np.testing.assert_allclose(world.triangles(second), world.triangles(first) * 2, atol=1e-5)
    with pytest.raises(EntityError, match="nearest: 'hand'"):
        world.find("hnad", under=first)


def test_find_gives_the_first_in_tree_order_without_searching_for_a_rare_name(monkeypatch):
    world = World()
    top = world.spawn()
    branch = world.spawn(parent=top)
    later = world.spawn(Name("twin"), parent=top)
    deeper = world.spawn(Name("twin"), parent=branch)
    rare = world.spawn(Name("rare"), parent=later)
    assert world.find_all("twin", under=top) == [deeper, later]
    monkeypatch.setattr(world.graph.tree, "subtree", None)
    assert world.find("rare", under=top) == rare


def test_a_model_is_spawned_as_last_edited_or_not_at_all():
    world, model = World(), Model([Node("box", parts=[Part(Mesh.cube(), Material())])])
    world.spawn(model)
    model.nodes[0].position = (5, 0, 0)
    entity = world.spawn(model)
    assert world.bounds(entity).center == (5, 0, 0)
    entities = world.entities()
    model.nodes.append(Node("lamp", light=LightData("point", intensity=-1)))
    for attempt in (world.spawn, lambda model: world.add(entity, model)):
        with pytest.raises(ValueError, match="intensity"):
            attempt(model)
    assert world.entities() == entities


def test_a_models_camera_never_takes_over():
    world = World()
    world.spawn(Model([Node("shot", camera=CameraData())]))
    assert world.main_camera() is None
    assert world.spawn(Camera()) == world.main_camera()


@pytest.mark.parametrize("dual_quaternion", [False, True])
def test_spheres_hold_every_pose(dual_quaternion):
    rng, world = np.random.default_rng(2), World()
    roots = [world.spawn(character(dual_quaternion)) for _ in range(4)]
    for _ in range(40):
        root = roots[rng.integers(4)]
        for bone in map(world.get(root, Skeleton).__getitem__, range(3)):
            bone.rotation = rng.normal(size=4)
        world.get(root, Skeleton)["hips"].position = rng.normal(size=3) * 50
        world.get(root, Transform).scale = rng.uniform(0.2, 3)
        world.get(world.find("body", under=root), Morph)["shape0"] = rng.uniform(-3, 3)
        for entity, _ in world.query(Mesh):
            points, sphere = (
                world.triangles(entity),
                world.graph.drawables.spheres[world.graph.row(entity)],
            )
            assert np.linalg.norm(points - sphere[:3], axis=-1).max() <= sphere[3] * 1.001


def test_one_character_coming_going_or_moving_leaves_the_others_alone(monkeypatch):
    world, model = World(), character()
    roots = [world.spawn(model) for _ in range(30)]
    world.spawn(Hidden(), Mesh.cube())
    world.graph.refresh()
    starts, size, fitted = (
        world.graph.deformers.starts.copy(),
        len(world.graph.deformers.palette),
        [],
    )
    place = world.graph.drawables.place
    monkeypatch.setattr(
        world.graph.drawables, "place", lambda r, *a: (fitted.extend(r), place(r, *a))
    )
    world.despawn(roots[3])
    world.spawn(model)
    world.get(roots[9], Skeleton)["arm"].x = 1
    world.graph.refresh()
    rows = [world.graph.row(e) for root in roots[4:] for e in world.descendants(root)]
    np.testing.assert_array_equal(world.graph.deformers.starts[rows], starts[rows])
    assert (len(fitted), len(world.graph.deformers.palette)) == (4, size)


def test_spawning_and_despawning_leaves_nothing_behind():
    world, model = World(), character()
    world.spawn(model)

    def churn(rounds):
        for number in range(rounds):
            top = world.spawn(model, Name(f"hero {number}"), Hidden())
            world.spawn(limb(2, 1), chain(), Material((1, 0, 0)), parent=world.find("hand", top))
            world.spawn(Light.point(), parent=top)
            world.emit(Hidden())
            with world.arrays(Transform, having=Mesh) as view:
                view.position += 1
            world.step()
            world.despawn(top)
        gc.collect()
        pools = (
            world.graph.deformers.palette,
            world.graph.deformers.weights,
            world.graph.drawables.meshes,
        )
        return world.graph.tree.count, len(TABLE.numbers) - len(TABLE.free), *map(len, pools)

    sizes = churn(10)
    objects = len(gc.get_objects())
    assert churn(200) == sizes
    assert len(gc.get_objects()) - objects < 50


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))]
)
def test_a_copy_of_an_owned_component_can_go_to_another_entity(clone):
    world, skeleton, morph = World(), chain(), Morph([0.5], ["smile"])
    held = [skeleton, morph, Light.spot("red"), Camera(fov=30), ModelSource("a.obj", cache=False)]
    world.spawn(*held)
    skeleton["bone1"].x = 2
    twin = world.spawn(*map(clone, held))
    assert [repr(world.get(twin, type(c))) for c in held] == list(map(repr, held))
    skeleton["bone1"].x = morph["smile"] = 3
    assert (world.get(twin, Skeleton)["bone1"].x, world.get(twin, Morph)["smile"]) == (2, 0.5)
