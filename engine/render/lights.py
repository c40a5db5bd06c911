"""A world's lights as the arrays that shaders read, and which pixels each can reach."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Floats, Ints, normalized, view_rows
from engine.model.color import to_linear
from engine.render.viewpoint import Viewpoint
from engine.scene.environment import Atmosphere
from engine.scene.light import KINDS, Light
from engine.scene.scene import Scene
from engine.scene.transform import Transform

DIRECT = 4  # Up to this many lights are unrolled in the shader; more are listed by cell.
CELLS = 64  # Along each of the view's three axes.
PLACE, POWER, CONE, FALLOFF, LENS, AMBIENT, SPECULAR, SHAPE = range(8)  # As in lights.glsl.
SUN, POINT, SPOT, AREA = map(KINDS.index, ("sun", "point", "spot", "area"))

_FAINTEST = 1e-3  # Lux. A listed light without a range ends where it falls below this.
_FAR_AWAY = 1e8  # Metres to a sun that has to be listed as a lamp.


class Sun(NamedTuple):
    """The sun that has the world's `Atmosphere`, in one frame."""

    row: int  # In the tree.
    axes: Floats  # Its entity's X, Y and Z, as rows. Z points at the sun.
    power: tuple[float, ...]  # Its light when overhead.
    air: Atmosphere


def sun_of(scene: Scene) -> Sun | None:
    """Of several, the first that is not hidden."""
    for entity, air in sorted(scene.registry.by_entity(Atmosphere).items()):
        light = scene.try_get(entity, Light)
        if light is None or light.kind != "sun":
            raise ValueError(f"entity {entity} has an Atmosphere, so it needs a Light.sun() too")
        if not scene.graph.drawables.hidden[row := scene.graph.row(entity)]:
            axes = normalized(scene.graph.tree.matrix[row, :3, :3].T.astype(float), (0, 1, 0))
            power = tuple(light.intensity * each for each in light.color.linear)
            return Sun(row, axes, power, copy.copy(air))
    return None


class Lights(NamedTuple):
    """A world's lights in one frame: shadowed suns first, then other suns, then lamps."""

    records: Floats  # (n, 8, 4)
    columns: dict[str, NDArray[Any]]  # The fields of Light.
    rows: Ints
    positions: Floats
    directions: Floats
    suns: int  # Of the direct lights.
    direct: int
    shadowed: list[int]
    defines: list[str]
    sun: Sun | None = None


def _defines(columns: dict[str, NDArray[Any]], suns: int, direct: int) -> list[str]:
    calls = [f"sunlight(s, direct_light({i}), {i})" for i in range(suns)]
    calls += [f"lamplight(s, direct_light({i}))" for i in range(suns, direct)]
    defines = ["DIRECT_LIGHTS " + " ".join(f"total += {call};" for call in calls)]
    if columns["ambient"].any() or (columns["specular"] != 1).any():
        defines.append("CLASSIC_LIGHTS")
    defines += ["AREA_LIGHTS"] * (AREA in columns["kind"])
    return defines + ["LISTED_LIGHTS"] * (len(columns["kind"]) > direct)


class Gatherer:
    """Packs a world's lights again only when one of them has changed."""

    def __init__(self) -> None:
        self._last: tuple[bytes, Lights] | None = None
        self._warned = False

    def __call__(self, scene: Scene, eye: Floats) -> Lights:
        selection = scene.registry.selection((Light, Transform))
        table: Any = scene.registry.info(Light).columns
        entities, (places, rows) = selection.arrays([table.row_of, scene.graph.tree.row_of])
        where, graph = selection.where[1], scene.graph
        poses = view_rows(graph.tree.matrix, where), graph.drawables.hidden[where]
        state: Any = entities, places, rows, *poses, *table.columns.values()
        key = b"".join(state)
        if self._last is None or self._last[0] != key:
            self._last = key, _gather(scene, places, rows)
            self._warn_of_unshadowed_suns(self._last[1])
        lights = self._last[1]._replace(records=self._last[1].records.copy(), sun=sun_of(scene))
        if len(lights.records) > lights.suns:
            lamps = lights.columns["kind"] != SUN
            lights.records[lamps, PLACE, :3] = lights.positions[lamps] - eye
        if sun := lights.sun:
            from engine.render.atmosphere import sunlight

            lights.records[lights.rows == sun.row, POWER, :3] *= sunlight(
                float(sun.axes[2, 1]), sun.air.haze
            )
        return lights

    def _warn_of_unshadowed_suns(self, lights: Lights) -> None:
        if self._warned or len(lights.rows) <= DIRECT:
            return
        if lights.columns["kind"][DIRECT] == SUN and lights.columns["shadows"][DIRECT]:
            import logging

            self._warned = True
            message = "Only the %d brightest suns cast shadows: give the others shadows=False."
            logging.getLogger("engine").warning(message, DIRECT)


def _gather(scene: Scene, places: Ints, rows: Ints) -> Lights:
    table: Any = scene.registry.info(Light).columns
    rank = 2 * (table.read("kind", places) != SUN) - table.read("shadows", places)
    order = rank.argsort(kind="stable")
    if np.count_nonzero(rank < 0) > DIRECT:  # The brightest get the shadow maps.
        power = table.read("intensity", places) * to_linear(table.read("color", places)).sum(axis=1)
        order = np.lexsort((-power * (rank < 0), rank))
    order = order[~scene.graph.drawables.hidden[rows[order]]]
    places, rows = places[order], rows[order]
    columns = {name: table.read(name, places) for name in table.names}
    matrices = scene.graph.tree.matrix.take(rows, axis=0).astype(float)
    positions, directions = matrices[:, :3, 3], normalized(-matrices[:, :3, 2], (0, -1, 0))
    all_suns = int(np.count_nonzero(columns["kind"] == SUN))
    suns = min(all_suns, DIRECT)

    records = np.zeros((len(rows), 8, 4), np.float32)
    colors = to_linear(np.stack([columns[name] for name in ("color", "ambient", "specular")], 1))
    records[:, POWER, :3] = colors[:, 0] * columns["intensity"][:, None]
    records[:, POWER, 3] = -1
    records[:, AMBIENT:SHAPE, :3] = colors[:, 1:]
    if len(rows) > suns:
        _describe_lamps(records, columns, directions)
        _describe_rectangles(records, columns, matrices, directions)
        records[:all_suns, PLACE] = np.pad(-directions[:all_suns] * _FAR_AWAY, ((0, 0), (0, 1)))
        records[:all_suns, FALLOFF] = (1, 0, 0, 0)
    records[:suns, PLACE, :3] = -directions[:suns]
    records[:suns, FALLOFF, 3] = np.tan(np.radians(columns["angular_size"][:suns] / 2))
    direct = len(rows) if len(rows) <= DIRECT else suns
    defines = _defines(columns, suns, direct)
    shadowed = columns["shadows"].nonzero()[0].tolist()
    return Lights(records, columns, rows, positions, directions, suns, direct, shadowed, defines)


def _describe_lamps(records: Floats, columns: dict[str, NDArray[Any]], directions: Floats) -> None:
    records[:, PLACE, 3] = np.maximum(columns["range"], 1e-9) ** -2
    classic = columns["attenuation"].any(axis=1, keepdims=True)
    records[:, FALLOFF, :3] = np.where(classic, columns["attenuation"], (0, 0, 1))
    records[:, FALLOFF, 3] = columns["radius"]
    inner, outer = (np.cos(np.radians(columns[name])) for name in ("inner_angle", "outer_angle"))
    spot = columns["kind"] == SPOT
    scale = spot / np.maximum(inner - outer, 1e-3)
    records[:, CONE, :3] = directions * scale[:, None]
    records[:, CONE, 3] = np.where(spot, -outer * scale, 1)


def _describe_rectangles(
    records: Floats, columns: dict[str, NDArray[Any]], matrices: Floats, directions: Floats
) -> None:
    if len(areas := np.flatnonzero(columns["kind"] == AREA)):
        width, height, ahead = columns["width"][areas], columns["height"][areas], directions[areas]
        right = normalized(np.cross(ahead, matrices[areas, :3, 1]), (1, 0, 0))
        records[areas, SHAPE] = np.column_stack([right * width[:, None], height]) / 2
        records[areas, CONE] = np.pad(ahead, ((0, 0), (0, 1)))
        records[areas, FALLOFF, :3] = 0, 0, 1
        records[areas, FALLOFF, 3] = np.sqrt(width * height / np.pi)  # Of a disc as large.


def rectangle_lux(record: Floats, to_centre: Floats, normals: Floats) -> Floats:
    """(n,) lux for each candela of an area light, by Lambert's formula, at (n, 3) points."""
    right, ahead = record[SHAPE, :3], record[CONE, :3]
    up = np.cross(normalized(right), ahead) * record[SHAPE, 3]
    corners = to_centre + np.array([right + up, up - right, -right - up, right - up])[:, None]
    # Each edge is cut at the horizon, and a fifth joins the cuts, as in shaders/rectangles.glsl.
    heights = np.einsum("kni,ni->kn", corners, normals)[..., None]
    following, next_heights = np.roll(corners, 1, axis=0), np.roll(heights, 1, axis=0)
    sets, rises = (heights > 0) & (next_heights <= 0), (heights <= 0) & (next_heights > 0)
    shares = heights / np.where(sets | rises, heights - next_heights, np.inf)
    cuts = corners + (following - corners) * shares
    starts = np.array([*np.where(heights > 0, corners, cuts), (cuts * sets).sum(axis=0)])
    ends = np.array([*np.where(next_heights > 0, following, cuts), (cuts * rises).sum(axis=0)])
    across = np.cross(starts, ends)
    sines = np.linalg.norm(across, axis=2).clip(1e-20)
    angles = np.arctan2(sines, np.einsum("kni,kni->kn", starts, ends))
    lux = abs(np.einsum("kn,kni,ni->n", angles / sines, across, normals)) / 2
    lux *= to_centre @ ahead < 0
    return np.asarray(lux / (4 * np.linalg.norm(right) * record[SHAPE, 3]))


def reach(records: Floats, exposure: float) -> Floats:
    """How far lamps matter: their range, or where they become too faint to see."""
    constant, linear, quadratic = records[:, FALLOFF, :3].astype(float).T
    strength = (records[:, POWER, :3] + np.pi * records[:, AMBIENT, :3]).max(axis=1)
    spare = np.maximum(strength * exposure / _FAINTEST - constant, 1e-9)
    with np.errstate(divide="ignore"):
        faint = 2 * spare / (linear + np.sqrt(linear * linear + 4 * quadratic * spare))
        ranges = records[:, PLACE, 3] ** -0.5
    faint += np.linalg.norm(records[:, SHAPE], axis=1)
    return np.where(np.isfinite(ranges), ranges, np.minimum(faint, 1e15))


def listed(
    records: Floats, view: Viewpoint, exposure: float
) -> tuple[Floats, Ints, tuple[float, ...]]:
    """The lamps that reach the view, their masks, and the numbers that shaders slice depth by.

    A lamp's bit is set in every column, row and depth slice that its sphere touches; a pixel
    takes the lamps that are in all three of its own.
    """
    radii = reach(records, exposure * max(len(records) / DIRECT, 1))  # What is cut off adds up.
    records[:, PLACE, 3] = radii**-2
    x, y, depth = view.axes @ records[:, PLACE, :3].T
    edges = np.linspace(-1, 1, CELLS + 1)[:, None]
    touched = []
    for along, half, shift in zip((x, -y), view.half, view.centre, strict=True):
        slope = (edges - shift) * half
        past = (along - slope * depth) / np.hypot(1, slope) if view.perspective else along - slope
        touched.append((past[:-1] > -radii) & (past[1:] < radii))
    far = float(np.clip((depth + radii).max(), 1e-3, min(max(depth.max(), 1e-3) * 4, view.far)))
    near = max(float((depth - radii).min()), far / 256)
    scale = CELLS / max(np.log2(far / near), 1e-3)
    bounds = near * np.exp2(np.arange(CELLS + 1) / scale)[:, None]
    bounds[0], bounds[-1] = -np.inf, np.inf
    touched.append((depth + radii > bounds[:-1]) & (depth - radii < bounds[1:]))
    seen = np.all([axis.any(axis=0) for axis in touched], axis=0) & (depth > -radii)
    bits = np.concatenate(touched)[:, seen]
    bits = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 128)))
    masks = np.packbits(bits, axis=1, bitorder="little").reshape(-1).view("<u4").reshape(-1, 4)
    return records[seen], masks, (scale, -np.log2(near) * scale, bits.shape[1] // 128)
