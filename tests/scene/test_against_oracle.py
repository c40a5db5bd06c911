"""Random use of a world, compared with a plain description of what it should hold."""

import random
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest
from pyglm import glm
from rigged import chain, character, limb

from engine import Hidden, Light, Material, Mesh, Morph, Name, Skeleton, Transform, World

MESHES = [Mesh.cube(), limb(0, 2), limb(2), limb(2, 1)]
MODEL = character(parts=1)


@dataclass
class Score:
    points: int


@dataclass
class Thing:
    parent: int | None = None
    position: tuple = (0, 0, 0)
    held: dict = field(default_factory=dict)  # All but the Transform.
    bones: list = field(default_factory=list)  # Those of its Skeleton.
    skin: list | None = None  # Its model's bones.
    fixed: bool = False  # A node or bone, which is moved but otherwise left as it is.


class Player:
    """Makes one change at a time, both to a world and to `things`."""

    def __init__(self, seed):
        self.rng, self.world, self.things = random.Random(seed), World(), {}
        self.use_esper = False
        self.stale = []

    def point(self):
        return tuple(float(self.rng.randint(-4, 4)) for _ in range(3))

    def pick(self, fixed_too=False):
        return self.rng.choice(
            [e for e, t in self.things.items() if fixed_too or not t.fixed] or [None]
        )

    def ancestry(self, entity):
        while entity is not None:
            yield entity
            entity = self.things[entity].parent

    def component(self):
        rng = self.rng
        return rng.choice([
            lambda: rng.choice(MESHES), lambda: rng.choice(MESHES), Material, Hidden, Light.point,
            lambda: Score(rng.randrange(9)), lambda: Name(rng.choice("abc")),
            lambda: Morph([rng.uniform(-2, 2)]), chain,
        ])()  # fmt: skip

    def forget(self, top):
        for entity in [e for e in self.things if top in self.ancestry(e)]:
            del self.things[entity]

    def note(self, entity, component):
        thing = self.things[entity]
        thing.held[type(component)] = component
        if isinstance(component, Skeleton):
            self.drop_bones(thing)
            above = entity
            for index, name in enumerate(component.names):
                self.world.registry.sync()
                bone = self.world.graph.entity_at(component.rows[index])
                self.things[bone] = Thing(above, (0, min(index, 1), 0), {Name: name}, fixed=True)
                thing.bones.append(above := bone)

    def drop_bones(self, thing):
        if thing.bones:
            self.forget(thing.bones[0])
        thing.bones = []

    def spawn(self):
        position, component = self.point(), self.component()
        parent = self.pick(True) if self.rng.random() < 0.7 else None
        if self.use_esper:
            entity, parent = esper.create_entity(Transform(position), component), None
        else:
            entity = self.world.spawn(Transform(position), component, parent=parent)
        self.things[entity] = Thing(parent, position)
        self.note(entity, component)

    def spawn_model(self):
        world, parent = self.world, self.pick(True)
        root = world.spawn(MODEL, parent=parent)
        hips, arm, hand, body = (world.find(node.name, under=root) for node in MODEL.nodes)
        bones = [hips, arm, hand]
        self.things[root] = Thing(parent, bones=bones, fixed=True, held={Skeleton: ...})
        for entity, above, node in zip(
            [*bones, body], [root, hips, arm, root], MODEL.nodes, strict=True
        ):
            self.things[entity] = Thing(above, node.position, {Name: node.name}, fixed=True)
        self.things[body].skin = bones
        self.things[body].held |= {Mesh: MODEL.meshes[0], Material: MODEL.materials[0]}
        self.things[body].held[Morph] = world.get(body, Morph)

    def add(self):
        if entity := self.pick():
            component = self.component()
            (esper.add_component if self.use_esper else self.world.add)(entity, component)
            self.note(entity, component)

    def remove(self):
        if (entity := self.pick()) and (held := self.things[entity].held):
            kind = self.rng.choice(list(held))
            (esper.remove_component if self.use_esper else self.world.remove)(entity, kind)
            del held[kind]
            if kind is Skeleton:
                self.drop_bones(self.things[entity])
                self.world.registry.sync()

    def despawn(self):
        if entity := self.pick():
            self.stale.append(self.world.get(entity, Transform))
            if self.use_esper:
                esper.delete_entity(entity, immediate=self.rng.random() < 0.5)
            else:
                self.world.despawn(entity)
            self.forget(entity)

    def reparent(self):
        entity, parent = self.pick(), self.rng.choice([None, self.pick(True), self.pick(True)])
        if entity in self.ancestry(parent):
            with pytest.raises(ValueError, match="cycle"):
                self.world.set_parent(entity, parent)
        elif entity:
            self.world.set_parent(entity, parent)
            self.things[entity].parent = parent

    def move(self):
        if entity := self.pick(True):
            position = self.things[entity].position = self.point()
            if self.rng.random() < 0.5:
                self.world.get(entity, Transform).position = position
            else:
                (esper.add_component if self.use_esper else self.world.add)(
                    entity, Transform(position)
                )
        for handle in self.stale[-5:]:
            handle.x = 1000

    def change(self):
        self.use_esper = self.world.registry.esper.active and self.rng.random() < 0.5
        calls = [
            self.spawn,
            self.spawn_model,
            self.add,
            self.remove,
            self.despawn,
            self.reparent,
            self.move,
        ]
        self.rng.choices(calls, [5, 0.5, 4, 2, 2, 3, 3])[0]()

    def in_query(self):
        for entity, (score, _) in self.world.query(Score, Transform):
            assert self.things[entity].held[Score] is score
            self.change()

    def in_arrays(self):
        with self.world.arrays(Transform, having=Mesh) as view:
            assert view.entities.tolist() == self.having(Mesh)
            handles = {e: self.world.get(e, Transform) for e in self.having(Mesh)}
            self.use_esper = False
            self.despawn(), self.spawn(), self.spawn()
            view.position[:, 1] += 1
        for entity in handles.keys() & self.things.keys():
            self.things[entity].position = tuple(
                glm.vec3(self.things[entity].position) + glm.vec3(0, 1, 0)
            )

    def play(self, world=None, dt=0):
        for _ in range(4):
            self.rng.choices([self.change, self.in_query, self.in_arrays], [6, 1, 1])[0]()

    def having(self, kind):
        return sorted(e for e, thing in self.things.items() if kind in thing.held)

    def origin(self, entity):
        return np.sum([self.things[e].position for e in self.ancestry(entity)], axis=0)

    def nearest(self, entity, kind):
        return next(
            (self.things[e] for e in self.ancestry(entity) if kind in self.things[e].held), None
        )

    def posed(self, entity):
        """Every bone was bound one metre above the last, and nothing turns."""
        thing = self.things[entity]
        mesh, points = thing.held[Mesh], thing.held[Mesh].positions
        if owner := self.nearest(entity, Morph):
            for weight, target in zip(owner.held[Morph].weights, mesh.morphs, strict=False):
                points = points + weight * target.positions
        owner = self.nearest(entity, Skeleton)
        if mesh.joints is None or not owner:
            return points + self.origin(entity)
        shifts = np.array(
            [self.origin(b) - (0, i, 0) for i, b in enumerate(thing.skin or owner.bones)]
        )
        return points + (shifts[mesh.joints] * mesh.weights[..., None]).sum(axis=1)

    def check(self):
        world = self.world
        assert world.entities() == sorted(self.things)
        for kind in (Score, Name, Mesh, Material, Light, Hidden):
            assert list(world.query(kind)) == [
                (e, self.things[e].held[kind]) for e in self.having(kind)
            ]
            with world.active():
                assert sorted(e for e, _ in esper.get_component(kind)) == self.having(kind)
        assert sorted(world.find_all("a")) == [e for e, name in world.query(Name) if name == "a"]
        world.graph.refresh()
        for entity, thing in self.things.items():
            row = world.graph.row(entity)
            assert world.parent(entity) == thing.parent
            assert world.graph.tree.matrix[row, :3, 3].tolist() == self.origin(entity).tolist()
            assert world.graph.drawables.hidden[row] == bool(self.nearest(entity, Hidden))
            assert world.graph.drawables.meshes[world.graph.drawables.slot[row]] is thing.held.get(
                Mesh
            )
        for entity in self.having(Mesh):
            mesh, points, row = world.get(entity, Mesh), self.posed(entity), world.graph.row(entity)
            found = world.triangles(entity)[: len(mesh.indices)]
            assert np.abs(found - points[mesh.indices]).max() < 1e-4
            sphere = world.graph.drawables.spheres[row]
            assert np.linalg.norm(points - sphere[:3], axis=1).max() <= sphere[3] + 1e-4
            self.check_for_gpu(row, mesh, points)

    def check_for_gpu(self, row, mesh, expected):
        deformers, points = self.world.graph.deformers, mesh.positions
        bones, weights = deformers.starts[row]
        for index, target in enumerate(mesh.morphs):
            points = points + deformers.weights[weights + index] * target.positions
        matrices = np.broadcast_to(self.world.graph.tree.matrix[row, :3], (len(points), 3, 4))
        if deformers.skinning[row]:
            matrices = np.einsum(
                "nk,nkij->nij", mesh.weights, deformers.palette[bones + mesh.joints]
            )
        found = np.einsum("nij,nj->ni", matrices[..., :3], points) + matrices[..., 3]
        assert np.abs(found - expected).max() < 1e-4


@pytest.mark.parametrize("seed", range(12))
def test_random_play_matches_the_oracle(seed):
    player = Player(seed)
    player.world.add_system(player.play)
    for _ in range(30):
        player.rng.choice([player.play, player.world.step])()
        player.check()
    for entity in player.world.entities():
        player.world.despawn(entity)
    player.world.graph.refresh()
    tree, deformers = player.world.graph.tree, player.world.graph.deformers
    assert not (tree.holds.any() or tree.children or player.world.graph.latent)
    assert not (
        len(deformers.palette) or len(deformers.weights) or any(player.world.graph.drawables.meshes)
    )
