"""Finding the light at every probe: trace, light the patches that the rays meet, and bounce."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints, normalized
from engine.geometry.threads import in_parallel
from engine.geometry.tracing import MISSED, Hits, Instances, cast, place_meshes
from engine.render.indirect import kernels
from engine.render.indirect.grids import Grid
from engine.render.indirect.packing import Field, Problem, layout_of, sky_texels
from engine.render.indirect.probes import DIRECTIONS, RAYS, Probes, Spread
from engine.render.indirect.stage import Stage
from engine.render.lights import AREA, CONE, FALLOFF, PLACE, POWER, SUN, Lights, rectangle_lux

_BOUNCES, _SETTLED = 9, 0.01  # It stops sooner if a bounce adds less than this share everywhere.
_WHITEST = 0.85
_NEAR = 2.5  # Cells. Light from farther off is noisy, and alike for neighbours, so it is blurred.
_BLURS, _FADING_CELLS = 3, 2
_GLOSS = 0.04  # What a dielectric reflects whatever its colour.
_FAINTEST = 1e-4  # Lux, below which no shadow ray is cast.
_CHUNK = 2048

_COSINES = DIRECTIONS / np.where(
    DIRECTIONS > 0,
    DIRECTIONS.clip(0).sum(axis=1, keepdims=True),
    (-DIRECTIONS).clip(0).sum(axis=1, keepdims=True),
)
_SKY_OF = (1 + sky_texels(DIRECTIONS)).astype(np.int32)


class Solver:
    """Keeps one camera's traced probes between solutions. One thread at a time may use it.

    A solution depends only on its problem, however much of the last one's tracing was kept.
    """

    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._instances: Instances | None = None
        self._probes: dict[float, Probes] = {}  # By cell.

    def solve(self, problem: Problem, wanted: Callable[[], bool], parallel: bool) -> Field:
        """Raises `InterruptedError` once `wanted`, which is asked now and then, says no."""

        def spread(work: Callable[[slice], object], count: int) -> None:
            def do(start: int) -> None:
                if not wanted():
                    raise InterruptedError
                work(slice(start, start + _CHUNK))

            starts = range(0, count, _CHUNK)
            in_parallel(do, starts) if parallel else list(map(do, starts))

        stage = problem.stage
        two_sided = np.zeros(stage.rows[-1] + 1, bool)
        two_sided[stage.rows] = stage.two_sided
        instances, grids = self._trace(stage, problem.grids, two_sided, spread)
        layout, walls = layout_of(problem.grids), np.concatenate([g.walls for g in grids])
        walls[~np.concatenate([g.usable for g in grids])] = (
            0,
            0,
            0,
            -2,
        )  # All is past a buried one's.
        first = 1 + len(problem.sky)
        seen, examples = _patches_seen(grids, two_sided, layout, walls, first, spread)
        points, normals, rows, triangles = _examine(grids, examples)
        albedos, own = stage.surfaces(rows, triangles, points)
        albedos = np.where(
            albedos.any(axis=1, keepdims=True), _GLOSS + (1 - 2 * _GLOSS) * albedos.clip(0, 1), 0
        )
        points += normals * (
            0.01 * problem.grids[0].cell + 2e-6 * abs(points).max(axis=1, keepdims=True, initial=0)
        )
        probes, weights = (
            np.empty((len(points), 8), np.int32),
            np.empty((len(points), 8), np.float32),
        )

        def prepare(part: slice) -> None:
            lux = _direct_light(instances, problem.lights, points[part], normals[part])
            own[part] += albedos[part] * lux / np.pi
            kernels.weigh_probes(
                points[part], normals[part], layout, walls, probes[part], weights[part]
            )

        spread(prepare, len(points))
        radiance = np.concatenate([np.zeros((1, 3)), problem.sky, own], dtype=np.float32)
        gatherer, patches, gain = _Gatherer(grids, seen, spread), radiance[first:], own
        for bounce in range(_BOUNCES):
            before, faces = patches.copy(), gatherer.faces(radiance, blurs=0)
            kernels.light_patches(normals, probes, weights, albedos, own, faces, patches)
            gain, earlier = patches - before, gain
            if (abs(gain) <= _SETTLED * patches).all():
                break
            if bounce == _BOUNCES - 3:  # By now each adds a steady share of what the last did.
                ratio = (gain / earlier.clip(1e-30)).clip(0, _WHITEST)
                patches += gain * ratio / (1 - ratio)
        faces = gatherer.faces(radiance, _BLURS)
        radiance[:], radiance[1:first] = 0, 1
        openness = gatherer.faces(radiance, 1)[:, 2:4, 0]
        field = Field(problem.grids, faces, walls, openness, _in_the_open(problem.sky))
        for index in reversed(range(len(grids) - 1)):
            _join_to_coarser(field, grids[index], layout[index:])
        return field

    def _trace(
        self, stage: Stage, grids: tuple[Grid, ...], two_sided: Bools, spread: Spread
    ) -> tuple[Instances, list[Probes]]:
        old, kept, self._stage, self._probes = self._stage, self._probes, None, {}
        changes = stage.boxes
        if old:
            changes = np.concatenate(
                [a.boxes[~a.blocks_as_in(b)] for a, b in ((stage, old), (old, stage))]
            )
        if len(changes) or self._instances is None:
            meshes = [shape.traceable for shape in stage.shapes]
            self._instances = place_meshes(
                meshes, stage.shape_of, stage.matrices, stage.rows, stage.solidity
            )
        traced = []
        for grid in grids:
            probes = kept.get(grid.cell)
            traced.append(probes if probes and probes.grid == grid else Probes(grid, probes))
            traced[-1].trace(self._instances, two_sided, changes, spread)
        self._stage, self._probes = stage, {probes.grid.cell: probes for probes in traced}
        return self._instances, traced


def _patches_seen(
    grids: list[Probes], two_sided: Bools, layout: Floats, walls: Floats, first: int, spread: Spread
) -> tuple[Ints, Ints]:
    """(probes, RAYS): the row of radiance that each ray sees. And for each patch, one such ray."""
    seen = np.empty((len(walls), RAYS), np.int32)
    for probes, own in zip(grids, np.split(seen, layout[1:, 7].astype(int)), strict=True):

        def find(part: slice, probes: Probes = probes, own: Ints = own) -> None:
            names = probes.hits.names[part]
            kernels.find_patches(
                *probes.rays(part), names, two_sided, _SKY_OF, layout, walls, own[part]
            )

        spread(find, len(own))
    numbers = np.zeros(len(walls) * kernels.PATCHES_A_PROBE, np.int32)
    examples = np.empty(seen.size, np.int32)
    return seen, examples[: kernels.number_patches(seen.ravel(), numbers, first, examples)]


def _in_the_open(sky: Floats) -> Floats:
    """(6, 3): the faces of a probe whose rays all reach this sky."""
    shares = np.stack([_COSINES, -_COSINES], axis=3).clip(0).reshape(-1, 6)
    return np.asarray(shares.T @ sky[_SKY_OF.ravel() - 1] / len(_COSINES), np.float32)


def _join_to_coarser(field: Field, probes: Probes, layout: Floats) -> None:
    """Fade a grid, the first in `layout`, into the next at its sides, so that no seam shows."""
    places = probes.grid.indices - probes.grid.start
    room = np.minimum(places, np.subtract(probes.grid.shape, 1) - places).min(axis=1)
    outer = np.flatnonzero(room < _FADING_CELLS)
    points, own = probes.origins[outer], outer + int(layout[0, 7])
    others, weights = np.empty((len(own), 8), np.int32), np.empty((len(own), 8), np.float32)
    kernels.weigh_probes(points, 0 * points, layout[1:], field.walls, others, weights)
    weights *= 1 - room[outer, None] / _FADING_CELLS
    for values in (field.faces, field.openness):
        values[own] += np.einsum("nk,nk...->n...", weights, values[others] - values[own, None])


def _examine(grids: list[Probes], rays: Ints) -> list[Any]:
    """Where these rays, numbered over all grids, end: the point, normal, row and triangle."""
    found: list[tuple[Any, ...]] = []
    first = 0
    for probes in grids:
        last = first + probes.hits.names.size
        probe, ray = np.divmod(rays[(rays >= first) & (rays < last)] - first, RAYS)
        distances, rows, triangles, normals = (array[probe, ray] for array in probes.hits)
        directions, normals = (
            DIRECTIONS[probes.sets[probe], ray],
            normalized(normals[:, :3].astype(np.float32)),
        )
        normals[np.einsum("ni,ni->n", normals, directions) > 0] *= -1
        found.append(
            (probes.origins[probe] + directions * distances[:, None], normals, rows, triangles)
        )
        first = last
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def _direct_light(instances: Instances, lights: Lights, points: Floats, normals: Floats) -> Floats:
    """(n, 3) lux from the lights, by the laws of shaders/lights.glsl."""
    total = np.zeros_like(points)
    for index, record in enumerate(lights.records):
        if lights.columns["kind"][index] == SUN:
            toward = np.broadcast_to(-lights.directions[index].astype(np.float32), points.shape)
            ranges, strength = np.full(len(points), np.inf, np.float32), np.float32(1)
        else:
            toward = (lights.positions[index] - points).astype(np.float32)
            ranges = np.sqrt(np.einsum("ni,ni->n", toward, toward)).clip(1e-6)
            toward /= ranges[:, None]
            # One point stands for a whole patch, so it must not be in a lamp's very glare.
            spaced = np.maximum(ranges, 0.15)
            window = (1 - (ranges**2 * record[PLACE, 3]) ** 2).clip(0, 1)
            strength = window * (record[CONE, 3] - toward @ record[CONE, :3]).clip(0, 1) ** 2
            strength /= (
                record[FALLOFF, 0] + record[FALLOFF, 1] * spaced + record[FALLOFF, 2] * spaced**2
            )
        strength = strength * np.einsum("ni,ni->n", normals, toward)
        if lights.columns["kind"][index] == AREA:
            strength = window * rectangle_lux(record, toward * ranges[:, None], normals)
        lit = np.flatnonzero(strength * record[POWER, :3].max() > _FAINTEST)
        if lights.columns["shadows"][index]:
            hits, each = Hits.empty(len(lit), 1), np.arange(len(lit), dtype=np.int32)
            hits.distances[:, 0], own_mesh = ranges[lit], int(lights.rows[index])
            cast(
                instances,
                points[lit],
                toward[lit, None].copy(),
                each,
                np.ones((len(lit), 1), bool),
                hits,
                own_mesh,
            )
            lit = lit[hits.names[:, 0] == MISSED]
        total[lit] += strength[lit, None] * record[POWER, :3]
    return total


class _Gatherer:
    """Sums what the rays of all grids see."""

    def __init__(self, grids: list[Probes], seen: Ints, spread: Spread) -> None:
        self._grids, self._seen, self._spread = grids, seen, spread
        self._starts = np.cumsum([0, *(len(probes.nodes) for probes in grids)])
        links = [
            [each + start for each in g.partners()]
            for g, start in zip(grids, self._starts, strict=False)
        ]
        self._partners = [np.concatenate(axis, dtype=np.int32) for axis in zip(*links, strict=True)]

    def faces(self, radiance: Floats, blurs: int) -> Floats:
        """(probes, 6, 3)."""
        near, far = np.zeros((2, len(self._seen), 6, 4), np.float32)
        for probes, start in zip(self._grids, self._starts, strict=False):
            seen, own_near, own_far = (
                a[start : start + len(probes.nodes)] for a in (self._seen, near, far)
            )
            reach = np.full(1, _NEAR * probes.grid.cell, np.float32)

            def gather(part: slice) -> None:
                rays = seen[part], probes.hits.distances[part], reach, probes.sets[part]  # noqa: B023
                kernels.gather(*rays, _COSINES, radiance, own_near[part], own_far[part])  # noqa: B023

            self._spread(gather, len(seen))
        around: Floats = far.reshape(len(far), -1)
        for partners in self._partners * blurs:
            kernels.blur(around, partners, around := around.copy())
        around = around.reshape(far.shape)
        # Each probe keeps its own share of far rays, so that shadows at contacts stay sharp.
        return np.asarray(
            near[..., :3] + around[..., :3] * (far[..., 3:] / around[..., 3:].clip(1e-9))
        )
