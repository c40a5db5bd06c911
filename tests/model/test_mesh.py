"""Meshes and primitives."""

import copy
import math
import pickle

import numpy as np
import pytest

from engine import Clip, Mesh, Model, Track

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
VOLUMES = [
    (Mesh.cube(), 1),
    (Mesh.cube((1, 2, 3)), 6),
    (Mesh.sphere(2, 64), 4 / 3 * math.pi * 8),
    (Mesh.cylinder(2, 3, 64), math.pi * 12),
    (Mesh.capsule(1, 5, 64), math.pi * (3 + 4 / 3)),
    (Mesh.torus(2, 0.5, 64), 2 * math.pi**2 * 2 * 0.25),
    (Mesh.plane(10, 3), 0),
]


@pytest.mark.parametrize(("mesh", "volume"), VOLUMES, ids=lambda v: getattr(v, "name", ""))
def test_primitives_have_their_volume_and_frames_that_follow_their_uvs(mesh, volume):
    a, b, c = mesh.positions[mesh.indices].swapaxes(0, 1)
    assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(volume, rel=0.015)
    uvs = mesh.uvs[mesh.indices]
    along_u, along_v = np.linalg.solve(
        uvs[:, 1:] - uvs[:, :1], np.stack([b - a, c - a], 1)
    ).swapaxes(0, 1)
    pairs = (
        (np.cross(b - a, c - a), mesh.normals),
        (along_u, mesh.tangents),
        (-along_v, mesh.bitangents),
    )
    for expected, found in pairs:
        cosines = np.einsum("ti,tci->tc", expected, found[mesh.indices][..., :3])
        assert (cosines / np.linalg.norm(expected, axis=1)[:, None]).min() > 0.95


@pytest.mark.parametrize(
    "clone", [lambda m: m, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_arrays_are_copied_in_and_read_only(clone):
    positions = np.array(TRIANGLE, np.float32)
    extras = {"joints": [[0, 1]] * 3, "weights": [[1, 3]] * 3, "tangents": [(1, 0, 0, 1)] * 3}
    mesh = clone(Mesh(positions, [0, 1, 2], uvs=positions[:, :2], colors=positions, **extras))
    positions[:] = 9
    np.testing.assert_array_equal(mesh.positions, TRIANGLE)
    assert mesh.weights[0].tolist() == [0.25, 0.75]
    for name in ("positions", "indices", "normals", "uvs", "colors", "bitangents", *extras):
        with pytest.raises(ValueError, match="read-only"):
            getattr(mesh, name)[0] = 0


def test_update_is_all_or_nothing_and_remakes_what_follows():
    mesh = Mesh(TRIANGLE)
    assert mesh.normals.tolist() == [[0, 0, 1]] * 3
    with pytest.raises(ValueError, match="uvs has 1 rows"):
        mesh.update(np.zeros((3, 3)), uvs=[(0, 0)])
    assert mesh.bounds.max == (1, 1, 0)
    mesh.update(positions=np.array(TRIANGLE[::-1]) * 2)
    assert (mesh.normals.tolist(), mesh.bounds.max) == ([[0, 0, -1]] * 3, (2, 2, 0))


def test_made_normals_do_not_depend_on_how_faces_were_cut():
    cube = Mesh.cube()
    corners, index = np.unique(cube.positions, axis=0, return_inverse=True)
    normals = Mesh(corners, index.ravel()[cube.indices]).normals
    np.testing.assert_allclose(normals, corners * 2 / 3**0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"indices": [0, 1, 3]}, "past the 3"),
        ({"indices": [0, 1, -1]}, "negative"),
        ({"indices": [[0, 1, 2, 0]] * 3}, "not whole"),
        ({"indices": [0.0, 1.0, 2.0]}, "integers"),
        ({"normals": [(0, 0, np.nan)] * 3}, "row 0"),
        ({"uvs": TRIANGLE}, "shape"),
        ({"joints": [[0]] * 3}, "together"),
        ({"colors": [(255, 0, 0)] * 3}, "uint8"),
    ],
)
def test_bad_arrays_are_refused(arrays, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Mesh(TRIANGLE, **arrays)


def test_clips_keep_their_order_under_unique_names():
    track = Track("a", "position", [0, 2], [(0, 0, 0), (1, 0, 0)])
    model = Model([], [Clip(name, [track]) for name in ("Run", "Run", "", "Idle")])
    assert list(model.clips) == ["Run", "Run_2", "clip_2", "Idle"]
    assert model.clips["Idle"].duration == 2
    with pytest.raises(ValueError, match="ascend"):
        Track("a", "position", [1, 0], [(0, 0, 0)] * 2)
