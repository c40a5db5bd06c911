"""Choosing each agent's velocity for one step: along its route, past others, and on the mesh.

A route is points at even distances along a path. Each step an agent searches for the next of
them, which is quick, so it needs no memory of the mesh and can be pushed anywhere.
Avoidance samples velocities, as in van den Berg, Lin and Manocha, "Reciprocal Velocity
Obstacles for Real-Time Multi-Agent Navigation", 2008.

numba's cache of this file holds a copy of `search.py`: after changing that, touch this.
"""

import math
from typing import Any

import numba
import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.navigation.layout import AGENT, FARTHEST, FOLLOWING, LOST, SHIFT, STALE
from engine.navigation.search import GRAPH, GROUND, locate, search

NEIGHBOURS = 8  # The most that an agent minds.

_REAL = numba.float64
_LOCAL_NODES = 1024
_EXACTLY = 0.01  # Metres from a point that count as being there.
_HORIZON = 1.5  # Seconds ahead that collisions are avoided.
_COMFORT = 1.12  # Of two radii: the distance at which agents pass, and make way.
_TURNS = tuple(map(math.radians, (0, 12, -12, 25, -25, 45, -45, 70, -70, 95, -95)))
_COSINES, _SINES = np.cos(_TURNS), np.sin(_TURNS)
_NIMBLENESS = 12.0  # Per second: how quickly a velocity changes to avoid someone.
_PATIENCE = 1.0  # Seconds of being held up, after which an agent is at its boldest.
_LOOSENESS = 2.5  # The area that a gathered crowd covers, over that of its members.
_OFF_MESH = 0.8  # Cells. A taut path cuts across the stepped edge of the mesh by this much.


@step
def _length(x: float, z: float) -> float:
    return math.sqrt(x * x + z * z)


@step
def _locate(mesh: Any, x: float, y: float, z: float, reach: float) -> Any:
    """As `locate`, but in metres. `reach` is a share of the mesh's."""
    (runs, keys, heights, polygons), cell, climb, across, up = mesh
    x = min(max(x / cell + SHIFT, -FARTHEST), FARTHEST)
    z = min(max(z / cell + SHIFT, -FARTHEST), FARTHEST)
    across *= reach
    polygon, x, y, z = locate(runs, keys, heights, polygons, x, y, z, cell, climb, across, up, -1)
    return polygon, (x - SHIFT) * cell, y, (z - SHIFT) * cell


@step
def _way(graph: Any, stamp: int, cell: float, a: Any, b: Any, stride: float) -> Any:
    """The length of the way between two spots, or -1, and its first corner past `stride`."""
    polygons, links, nodes, queue = graph
    ax, az, bx, bz = (
        a[1] / cell + SHIFT,
        a[3] / cell + SHIFT,
        b[1] / cell + SHIFT,
        b[3] / cell + SHIFT,
    )
    last = -1
    if b[0] >= 0 and polygons[a[0]].island == polygons[b[0]].island:
        few = nodes[:_LOCAL_NODES]
        last = search(polygons, links, few, queue, stamp, a[0], ax, az, b[0], bx, bz, 0)[0]
    if last < 0:
        return -1.0, 0.0, 0.0
    node = nodes[last]
    while _length(node.x - ax, node.z - az) * cell > stride:
        bx, bz = node.x, node.z
        node = nodes[node.parent]
    return nodes[last].cost * cell, (bx - SHIFT) * cell, (bz - SHIFT) * cell


@step
def _follow(mesh: Any, graph: Any, stamp: int, agent: Any, route: Any, here: Any, dt: float) -> Any:
    """Move on along the route. Gives the velocity that the agent wishes for, and if it is there."""
    drift = _length(agent.goal_x - agent.planned_x, agent.goal_z - agent.planned_z)
    drift = _length(drift, agent.goal_y - agent.planned_y)
    if drift > (max(agent.spacing, agent.remaining / 4) if agent.complete else agent.radius):
        agent.plan = STALE
    if drift > max(8 * agent.radius, agent.remaining):  # The old route may lead quite another way.
        agent.plan, agent.arrived = LOST, False
        return 0.0, 0.0, False
    stride, near = agent.speed * dt, max(agent.radius * 4, 2 * agent.speed * dt)
    for attempt in range(2):
        ahead = agent.count - 1 - agent.next
        final = ahead == 0 and agent.complete and drift <= max(agent.spacing, near)
        final &= not agent.beside
        x, y, z = route[agent.next, 0], route[agent.next, 1], route[agent.next, 2]
        if final:
            x, y, z = agent.goal_x, agent.goal_y, agent.goal_z
        there = _locate(mesh, x, y, z, 1.0)
        length, to_x, to_z = _way(graph, stamp + attempt, mesh[1], here, there, stride)
        if length < 0:
            agent.plan = LOST
            return 0.0, 0.0, False
        if attempt or not ahead:
            break
        after = route[agent.next + 1]
        passed = _length(after[0] - agent.x, after[2] - agent.z) < _length(x - agent.x, z - agent.z)
        if length > near * (3 if passed else 1):
            break
        agent.next += 1
    agent.remaining = length + ahead * agent.spacing
    if ahead == 0 and drift > _EXACTLY and not final:
        agent.plan = STALE
    stop = max(agent.stop - _length(x - there[1], z - there[3]), 0.0)
    known = final or (agent.complete and drift <= agent.spacing)
    left = agent.remaining - (stop if known else 0.0)
    if left <= _EXACTLY:
        return 0.0, 0.0, bool(known)
    x, z = to_x - agent.x, to_z - agent.z
    scale = min(agent.speed, (left + min(stop, _EXACTLY)) / dt) / max(_length(x, z), 1e-9)
    return x * scale, z * scale, False


@step
def _find_neighbours(agents: Any, order: Any, place: int, widest: float, room: Any) -> int:
    """List the nearest agents on the same floor in `room`. `order` has all of them, by x."""
    agent, count, (found, gaps) = agents[order[place]], 0, room
    reach = widest + agent.radius + _HORIZON * max(agent.speed, 1.0)
    for way in (1, -1):
        for at in range(place + way, len(order) if way > 0 else -1, way):
            other = agents[order[at]]
            if abs(other.x - agent.x) > reach:
                break
            if abs(other.z - agent.z) > reach or not other.avoid:
                continue
            if other.y >= agent.y + 0.9 * agent.height or agent.y >= other.y + 0.9 * other.height:
                continue
            gap = _length(other.x - agent.x, other.z - agent.z) - other.radius
            if gap < (reach if count < NEIGHBOURS else gaps[count - 1]):
                slot = min(count, NEIGHBOURS - 1)
                count = slot + 1
                while slot and gaps[slot - 1] > gap:
                    found[slot], gaps[slot] = found[slot - 1], gaps[slot - 1]
                    slot -= 1
                found[slot], gaps[slot] = order[at], gap
                if count == NEIGHBOURS:
                    reach = gaps[count - 1] + widest
    return count


@step
def _toward(agent: Any, other: Any) -> tuple[float, float, float]:
    """The direction and the distance. Two that are in one place each get their own direction."""
    x, z = other.x - agent.x, other.z - agent.z
    distance = _length(x, z)
    if distance < 1e-6:
        angle, sign = 2.4 * (agent.entity + other.entity), 1 if agent.entity < other.entity else -1
        return sign * math.cos(angle), sign * math.sin(angle), 0.0
    return x / distance, z / distance, distance


@step
def _has_got_there(other: Any, agent: Any) -> bool:
    """Whether one agent has arrived at the goal of another."""
    apart = _length(other.rest_x - agent.goal_x, other.rest_z - agent.goal_z)
    return bool(other.arrived and apart < agent.radius)


@step
def _settle(agent: Any, agents: Any, near: Any, there: bool, dt: float) -> None:
    """Decide if it has arrived: by itself, or at the edge of a crowd that has the same goal."""
    away = _length(agent.goal_x - agent.x, agent.goal_z - agent.z)
    if agent.arrived and agent.leeway < math.inf:
        moved = _length(agent.goal_x - agent.rest_x, agent.goal_z - agent.rest_z) > _EXACTLY
        if not moved and away <= agent.leeway and agent.complete:
            return
        agent.arrived = False
    beside = False
    for index in near if agent.complete else near[:0]:
        other = agents[index]
        if _has_got_there(other, agent):
            beside |= _toward(agent, other)[2] < 2 * (agent.radius + other.radius)
    agent.waited += dt * beside
    there |= beside and agent.waited > 2 * _PATIENCE
    if beside and not there and agent.impatience > 0.1:
        area = agent.radius**2  # Over pi.
        for other in agents:
            if other.arrived and _has_got_there(other, agent):
                area += other.radius**2
        there = away <= math.sqrt(_LOOSENESS * area + agent.stop**2)
    if there or agent.arrived:
        agent.arrived, agent.leeway, agent.waited = True, away + 2 * agent.radius, 0.0
        agent.rest_x, agent.rest_z = agent.goal_x, agent.goal_z


@step
def _make_way(mesh: Any, agent: Any, agents: Any, near: Any, x: float, z: float) -> Any:
    """Change a wish so as to yield to whoever presses on it and has the lower `rank`.

    One that yields takes on that rank, so a queue backs out of a doorway as a whole. One
    that gets nowhere with its right of way goes to the back of the line.
    """
    rank = own = agent.entity + 1e9 * (agent.stuck // _PATIENCE) if x or z else math.inf
    for index in near:
        other = agents[index]
        nx, nz, distance = _toward(agent, other)
        if other.rank < rank and distance < 1.1 * _COMFORT * (agent.radius + other.radius):
            pressure = -(other.wish_x * nx + other.wish_z * nz)
            excess = x * nx + z * nz + min(pressure, agent.speed)
            joining = other.target == agent.entity or _has_got_there(agent, other)
            if pressure > 0.1 * other.speed and excess > 0 and not joining:
                aside = math.copysign(excess / 2, other.wish_z * nx - other.wish_x * nz)
                x, z = x - nx * excess + nz * aside, z - nz * excess - nx * aside
                rank = other.rank + 1 / 1024
    agent.rank, speed = rank, _length(x, z)
    if rank != own and speed > 1e-6:  # Along a wall, and not into it.
        ahead = agent.radius / speed
        there = _locate(mesh, agent.x + x * ahead, agent.y, agent.z + z * ahead, 1.0)
        x, z = there[1] - agent.x, there[3] - agent.z
    scale = min(speed, agent.speed) / max(_length(x, z), 1e-9)
    return x * scale, z * scale


@step
def _danger(agent: Any, agents: Any, near: Any, vx: float, vz: float) -> float:
    """How soon a velocity leads into someone: 0 for not within the horizon, 1 for at once."""
    soonest = horizon = min(_HORIZON, agent.remaining / max(agent.speed, 1e-9))
    for index in near:
        other = agents[index]
        if agent.target == other.entity or other.target == agent.entity:
            continue
        will_yield = agent.impatience > 0.3 and other.active and other.rank > agent.rank
        if will_yield or _has_got_there(other, agent):
            continue
        x, z, ux, uz = other.x - agent.x, other.z - agent.z, vx - other.vx, vz - other.vz
        closing, reach = x * ux + z * uz, _COMFORT * (agent.radius + other.radius)
        if closing > 0:
            square, clear = ux * ux + uz * uz, x * x + z * z - reach * reach
            room = closing * closing - square * max(clear, 0.0)
            if room > 0:
                time = (closing - math.sqrt(room)) / square
                if clear < 0:  # Too near already: what counts is how quickly it gets worse.
                    time = 0.2 * reach * reach / closing
                soonest = min(soonest, time)
    return (1 - soonest / horizon) if soonest < horizon else 0.0


@step
def _avoid(mesh: Any, agent: Any, agents: Any, near: Any, y: float, dt: float) -> Any:
    """The velocity that best trades the agent's wish against running into others."""
    wish_x, wish_z = agent.wish_x, agent.wish_z
    speed, best, best_x, best_z = _length(wish_x, wish_z), math.inf, wish_x, wish_z
    if speed < 1e-6:
        return 0.0, 0.0
    for choice in range(2 * len(_SINES)):
        cosine, sine, pace = _COSINES[choice // 2], _SINES[choice // 2], 0.4 if choice % 2 else 1.0
        vx, vz = pace * (wish_x * cosine - wish_z * sine), pace * (wish_z * cosine + wish_x * sine)
        # Everyone prefers their own right, so that two who meet head-on do not mirror each other.
        cost = (
            _length(vx - wish_x, vz - wish_z)
            / speed
            * (1.3 if sine < 0 else 1 - agent.impatience / 2)
        )
        cost += 0.3 * _length(vx - agent.vx, vz - agent.vz) / speed
        if cost >= best:
            continue
        danger = _danger(agent, agents, near, vx, vz)
        if not choice and not danger:
            return wish_x, wish_z
        cost += 0.8 * danger + 1.2 * danger**2 + 0.3 * (danger > 0)
        if cost < best and choice > 1:
            ahead = 1.5 * agent.radius / (pace * speed)
            cost += _locate(mesh, agent.x + vx * ahead, y, agent.z + vz * ahead, 0.1)[0] < 0
        if cost < best:
            best, best_x, best_z = cost, vx, vz
    share = min(_NIMBLENESS * dt, 1.0)
    return agent.vx + (best_x - agent.vx) * share, agent.vz + (best_z - agent.vz) * share


@step
def _keep_apart(agent: Any, agents: Any, near: Any, vx: float, vz: float, dt: float) -> Any:
    """Take from a velocity whatever would close more than half of the gap to a neighbour."""
    for _ in range(3):
        for index in near:
            other = agents[index]
            reach = agent.radius + other.radius
            if (
                agent.target != other.entity
                and abs(other.x - agent.x) < reach + 2 * agent.speed * dt
            ):
                nx, nz, distance = _toward(agent, other)
                excess = vx * nx + vz * nz - max((distance - reach) / (2 * dt), -agent.speed)
                if excess > 0:
                    vx, vz = vx - nx * excess, vz - nz * excess
    return vx, vz


@kernel(
    *GROUND, *GRAPH[1:], _REAL, _REAL, _REAL, _REAL, INT, INT,
    writes(AGENT), reads(np.float64, 3), reads(np.int64), _REAL,
    writes(np.int64), writes(np.float64),
)  # fmt: skip
def steer(
    runs: Any, keys: Any, heights: Any, polygons: Any, links: Any, nodes: Any, queue: Any,
    cell: float, climb: float, reach: float, reach_y: float, stamp: int, mesh_number: int,
    agents: Any, routes: Any, order: Any, dt: float, found: Any, gaps: Any,
) -> int:  # fmt: skip
    """Give a velocity and a `climb` to the agents of one mesh. Returns the last stamp used."""
    mesh = (runs, keys, heights, polygons), cell, climb, reach, reach_y
    graph, widest = (polygons, links, nodes, queue), 0.0
    for agent in agents:
        widest = max(widest, agent.radius)
    for place in range(len(order)):
        agent = agents[order[place]]
        if agent.mesh != mesh_number or not agent.active:
            continue
        here = _locate(mesh, agent.x, agent.y, agent.z, 1.0)
        if not agent.driven:  # Nothing else says where its feet are.
            agent.lift = agent.lift + agent.y - here[2] if here[0] >= 0 else 0.0
        if here[0] < 0:
            agent.plan, agent.arrived = LOST, False
            agent.vx = agent.vz = agent.wish_x = agent.wish_z = agent.climb = 0.0
            continue
        count = _find_neighbours(agents, order, place, widest, (found, gaps)) if agent.avoid else 0
        near = found[:count]
        x, z = 0.0, 0.0
        if agent.plan in (FOLLOWING, STALE):
            x, z, there = _follow(mesh, graph, stamp + 1, agent, routes[order[place]], here, dt)
            stamp += 2
            _settle(agent, agents, near, there, dt)
        if agent.arrived:
            x, z = 0.0, 0.0
        held_up = agent.vx * x + agent.vz * z < (x * x + z * z) / 2
        agent.impatience = min(max(agent.impatience + (dt if held_up else -dt) / _PATIENCE, 0), 1)
        agent.wish_x, agent.wish_z = _make_way(mesh, agent, agents, near, x, z)
        if agent.impatience == 1 and agent.rank % 1 == 0:  # A rank of its own is a whole number.
            agent.stuck += dt
        elif agent.impatience == 0:
            agent.stuck = 0.0
        vx, vz = _avoid(mesh, agent, agents, near, here[2], dt)
        vx, vz = _keep_apart(agent, agents, near, vx, vz, dt)
        x, z = agent.x + vx * dt, agent.z + vz * dt
        polygon, on_x, y, on_z = _locate(mesh, x, here[2], z, 1.0)
        off = _length(on_x - x, on_z - z)
        if polygon < 0:
            vx, vz = 0.0, 0.0
        elif off > _OFF_MESH * cell and (vx or vz):
            back = (1 - _OFF_MESH * cell / off) / dt
            vx, vz = vx + (on_x - x) * back, vz + (on_z - z) * back
        scale = min(1.0, agent.speed / max(_length(vx, vz), 1e-9))
        for index in near if off > _OFF_MESH * cell else near[:0]:  # A wall may turn it into one.
            nx, nz, distance = _toward(agent, agents[index])
            gap = max(distance - 0.95 * (agent.radius + agents[index].radius), 0.0)
            if 2 * dt * scale * (vx * nx + vz * nz) > gap:
                scale = gap / (2 * dt * (vx * nx + vz * nz))
        agent.vx, agent.vz, agent.climb = vx * scale, vz * scale, y - here[2]
    return stamp
