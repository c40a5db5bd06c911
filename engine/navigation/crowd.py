"""A world's agents, as rows of one table: planning their routes, and moving their entities."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from engine.geometry import rotations
from engine.geometry.arrays import Floats, Ints, grown
from engine.navigation.agent import NavAgent
from engine.navigation.layout import AGENT, DEFAULT, FOLLOWING, LOST, STALE, Profile, Table
from engine.navigation.level import Level
from engine.navigation.steering import NEIGHBOURS, steer
from engine.physics import CharacterController, Collider, Physics
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT

# Search nodes that one step spends on routes: for agents that have none, and to improve others.
_BUDGETS = {LOST: 20_000, STALE: 1_000}
_PLAN_COST = 500  # Nodes that take as long as the rest of making one route.
_SPACING = 4  # Radii between a route's points.
_UNMOVED = np.eye(4, dtype=np.float32)
_MOVE = CharacterController.fields["move_velocity"]


class Crowd:
    """A resource that is made for a world's first `NavAgent`, and steers all of them."""

    def __init__(self, world: Scene) -> None:
        self.retuned: set[int] = set()  # Entities whose settings have changed, or targets.
        self.retargeted: set[int] = set()
        self.table: Table = np.zeros(0, AGENT)
        self.routes: Floats = np.zeros((0, 16, 3))
        self.profiles: list[Profile] = []  # By the `mesh` of a row.
        self._world, self._tree, self._level = world, world.graph.tree, world.resource(Level)
        self._agents = world.registry.by_entity(NavAgent)
        self._characters = world.registry.by_entity(CharacterController)
        self._slots: dict[int, int] = {}  # By entity, ascending.
        self._regrouped, self._steps = True, 0
        self._versions: dict[Profile, int] = {}
        self._room = np.empty(NEIGHBOURS, np.int64), np.empty(NEIGHBOURS)
        world.registry.hook(NavAgent, self._added, self._removed)
        world.registry.hook(CharacterController, self._retune, self._retune)

    def _added(self, entity: int, agent: NavAgent) -> None:
        self._regrouped = True

    def _removed(self, entity: int, agent: NavAgent) -> None:
        self._regrouped, agent._crowd = True, None
        slot = self._slots.pop(entity, None)
        if slot is not None and self.table["active"][slot]:
            self.table["active"][slot] = False
            if character := self._characters.get(entity):
                character.move((0, 0, 0))

    def _retune(self, entity: int, character: CharacterController) -> None:
        if entity in self._slots:
            self.retuned.add(entity)

    def state_of(self, entity: int) -> dict[str, Any]:
        return dict(zip(AGENT.names, self.table[self._slots[entity]].item(), strict=True))

    def step(self, dt: float) -> None:
        self._read_agents()
        table, was_active = self.table, self.table["active"].copy()
        self._read_places()
        arrived = table["arrived"].copy()
        if table["active"].any():
            self._level.update(stepping=True)
            self._plan()
            order = table["x"].argsort(kind="stable")
            for number in set(table["mesh"][table["active"]].tolist()):
                mesh = self._level.mesh(self.profiles[number])
                mesh.refresh()
                given = *mesh.ground, mesh.links, mesh.nodes, mesh.queue
                sizes = mesh.cell, mesh.climb, *mesh.reach
                rest = number, table, self.routes, order, dt, *self._room
                mesh.stamp = steer(*given, *sizes, mesh.stamp, *rest)
        for slot in (was_active & ~table["active"]).nonzero()[0]:
            self._forget_route(slot)
        for slot in (arrived != table["arrived"]).nonzero()[0]:
            vars(self._agents[table["entity"][slot]])["arrived"] = bool(table["arrived"][slot])
        self._move(was_active | table["active"], dt)

    # From components to the table

    def _read_agents(self) -> None:
        if self._regrouped:
            self._regroup()
        self._steps += 1
        # A character does not say when its size changes, so one is looked at in each step.
        self.retuned.add(int(self.table["entity"][self._steps % len(self.table)]))
        for entity in self.retuned & self._slots.keys():
            self._read_settings(self.table[self._slots[entity]], self._agents[entity])
        for entity in (self.retuned | self.retargeted) & self._slots.keys():
            self._read_target(self._slots[entity], self._agents[entity])
        self.retuned.clear()
        self.retargeted.clear()

    def _regroup(self) -> None:
        entities, self._regrouped = sorted(self._agents), False
        old = np.array([self._slots.get(entity, -1) for entity in entities], int)
        self.table = grown(self.table, len(self.table) + 1)[old]
        self.routes = grown(self.routes, len(self.routes) + 1)[old]
        self._slots = {entity: slot for slot, entity in enumerate(entities)}
        for slot in (old < 0).nonzero()[0]:
            row, agent = self.table[slot], self._agents[entities[slot]]
            row["entity"], row["row"] = agent.entity, self._world.graph.row(agent.entity)
            row["arrived"], row["mesh"], agent._crowd = agent.arrived, -1, self
            row["leeway"] = row["remaining"] = row["rank"] = math.inf
            self.retuned.add(agent.entity)

    def _read_settings(self, row: Any, agent: NavAgent) -> None:
        if character := self._characters.get(agent.entity):
            profile = Profile.of(character)
        else:
            profile = DEFAULT.resized(agent.radius, agent.height)
        if profile not in self.profiles:
            unused = set(range(len(self.profiles) + 1)) - set(self.table["mesh"].tolist())
            self.profiles[min(unused) : min(unused) + 1] = [profile]
        if row["mesh"] != (number := self.profiles.index(profile)):
            row["mesh"], row["plan"] = number, LOST
        body = character or agent
        row["radius"], row["height"], row["avoid"] = body.radius, body.height, agent.avoid
        row["speed"], row["turn"] = agent.speed, math.radians(agent.turn_speed)
        row["driven"] = bool(character)
        if character:
            row["lift"] = character.origin_height

    def _read_target(self, slot: int, agent: NavAgent) -> None:
        row, target = self.table[slot], agent.target
        row["stop"], row["target"], row["target_row"] = agent.stop_distance, 0, 0
        if isinstance(target, tuple):
            row["goal_x"], row["goal_y"], row["goal_z"] = target
        elif isinstance(target, int) and self._world.has(target, Transform):
            row["target"], row["target_row"] = target, self._world.graph.row(target)
            if body := self._characters.get(target) or self._agents.get(target):
                row["stop"] += row["radius"] + body.radius
        else:
            row["target"] = -1
        if agent.entity in self.retargeted:
            row["arrived"] = False
            if row["plan"] == FOLLOWING and not row["complete"]:
                row["plan"] = STALE

    def _read_places(self) -> None:
        table, tree = self.table, self._tree
        following = (tree.entity[table["target_row"]] == table["target"]) & (table["target"] > 0)
        table["active"] = following | (table["target"] == 0)
        places = self._positions(np.concatenate([table["row"], table["target_row"][following]]))
        own, targets = places[: len(table)], places[len(table) :]
        for axis, name in enumerate("xyz"):
            table[name], table[f"goal_{name}"][following] = own[:, axis], targets[:, axis]
        table["y"] -= table["lift"]

    def _positions(self, rows: Ints) -> Floats:
        """In world space. The tree is brought up to date only if a parent may have moved them."""
        tree = self._tree
        above = tree.parent[rows]
        while len(above := above[above != NO_PARENT]):
            if tree.dirty[above].any() or (tree.matrix[above] != _UNMOVED).any():
                tree.propagate()
                return tree.matrix[rows, :3, 3]
            above = tree.parent[above]
        return tree.position[rows]

    # Routes

    def _plan(self) -> None:
        """Make routes for those who have waited longest, as far as the budgets go."""
        table, plans = self.table, self.table["plan"]
        for number, profile in enumerate(self.profiles):
            mesh = self._level.meshes.get(profile)
            if mesh and self._versions.get(profile) != mesh.version:
                self._versions[profile] = mesh.version
                plans[(table["mesh"] == number) & (plans == FOLLOWING)] = STALE
        waiting = (table["active"] & (plans != FOLLOWING)).nonzero()[0]
        budgets = dict(_BUDGETS)
        for slot in waiting[table["planned_at"][waiting].argsort(kind="stable")].tolist():
            row = table[slot]
            # One that found no route last time must not take the larger budget in every step.
            urgent = row["plan"] == LOST and (row["count"] or not row["planned_at"])
            if budgets[kind := LOST if urgent else STALE] > 0:
                budgets[kind] -= _PLAN_COST + self._make_route(slot)

    def _make_route(self, slot: int) -> int:
        """Gives the search nodes that it took."""
        row = self.table[slot]
        mesh = self._level.mesh(self.profiles[row["mesh"]])
        goal, work = (row["goal_x"], row["goal_y"], row["goal_z"]), mesh.work
        found = mesh.path((row["x"], row["y"], row["z"]), goal, partial=True)
        row["planned_x"], row["planned_y"], row["planned_z"] = goal
        row["beside"] = bool(found and not found[1] and self._touches_target(row, found[0][-1]))
        row["planned_at"], row["complete"] = self._steps, row["beside"] or bool(found and found[1])
        row["plan"], row["count"], row["remaining"] = LOST, 0, math.inf
        vars(self._agents[row["entity"]])["reachable"] = bool(row["complete"])
        if found:
            corners = found[0]
            legs = corners[1:] - corners[:-1]
            along = np.concatenate([[0], np.hypot(legs[:, 0], legs[:, 2]).cumsum()])
            count = int(along[-1] / max(_SPACING * row["radius"], row["speed"] / 20)) + 1
            if count > self.routes.shape[1]:
                self.routes = np.pad(self.routes, ((0, 0), (0, count), (0, 0)))
            marks = np.arange(1, count + 1) * (along[-1] / count)
            for axis in range(3):
                self.routes[slot, :count, axis] = np.interp(marks, along, corners[:, axis])
            row["plan"], row["count"], row["next"] = FOLLOWING, count, 0
            row["spacing"], row["remaining"] = marks[0], along[-1]
        return mesh.work - work

    def _touches_target(self, row: Any, feet: Floats) -> bool:
        """Whether it would be up against its target there: one cannot walk into a chest."""
        if not self._world.has(target := int(row["target"]), Collider):
            return False
        reach = Collider.cylinder(2 * row["radius"], row["height"])
        middle = np.add(feet, (0, row["height"] / 2, 0))
        return target in self._world.resource(Physics).overlap(reach, middle)

    def _forget_route(self, slot: int) -> None:
        row = self.table[slot]
        for name in ("vx", "vz", "wish_x", "wish_z", "climb", "arrived", "count", "planned_at"):
            row[name] = 0
        row["plan"], row["remaining"], row["rank"] = LOST, math.inf, math.inf

    # From the table to entities

    def _move(self, chosen: Any, dt: float) -> None:
        table, tree = self.table, self._tree
        driven = (chosen & table["driven"]).nonzero()[0]
        columns = (table[name][driven].tolist() for name in ("entity", "vx", "vz"))
        for entity, vx, vz in zip(*columns, strict=True):
            self._characters[entity].set_field(_MOVE, (vx, 0.0, vz))
        slots = (chosen & ((table["vx"] != 0) | (table["vz"] != 0))).nonzero()[0]
        if not len(slots):
            return
        rows, free = table["row"][slots], ~table["driven"][slots]
        motions = np.stack([table["vx"] * dt, table["climb"], table["vz"] * dt], axis=1)[slots]
        parents = tree.parent[rows]
        below = parents != NO_PARENT
        if below.any() and (tree.matrix[parents[below]] != _UNMOVED).any():
            distinct, which = np.unique(parents[below], return_inverse=True)
            to_parent = np.linalg.pinv(tree.matrix[distinct, :3, :3])[which]
            motions[below] = np.einsum("nij,nj->ni", to_parent, motions[below])
        if free.any():
            tree.write("position", rows[free], tree.position[rows[free]] + motions[free])
        facing = tree.rotation[rows]
        x, y, z, w = facing.T
        turns = np.arctan2(motions[:, 0], motions[:, 2]) - np.arctan2(
            x * z + y * w, 0.5 - x * x - y * y
        )
        most = table["turn"][slots] * dt
        turns = np.clip((turns + math.pi) % math.tau - math.pi, -most, most)
        # A character that is turned costs the physics a good deal, so a hair's turn is left out.
        if len(turned := (np.abs(turns) > np.minimum(0.005, most / 2)).nonzero()[0]):
            about = rotations.about(np.array([[0.0, 1.0, 0.0]]), turns[turned])
            tree.write("rotation", rows[turned], rotations.multiply(about, facing[turned]))
