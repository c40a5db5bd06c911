"""Joining polygons into a graph, and working out what a search of it can skip."""

from typing import Any

import numpy as np

from engine.geometry.kernels import kernel, reads, writes
from engine.navigation.layout import LINK, POLYGON, PORTAL, Table


def link_polygons(polygons: Table, portals: Table) -> Table:
    """The links, both ways through each portal. Gives polygons their links, island and number."""
    links = np.zeros(2 * len(portals), LINK)
    counts = np.bincount(np.concatenate([portals["a"], portals["b"]]), minlength=len(polygons))
    polygons["first"] = polygons["end"] = counts.cumsum() - counts
    polygons["island"] = -1
    _add_links(polygons, portals, links)
    _find_islands(polygons, links, np.empty(len(polygons), np.int64))
    _find_pockets(
        polygons, links, counts.astype(np.int64), np.full((3, len(polygons)), -1, np.int64)
    )
    return links


@kernel(writes(POLYGON), reads(PORTAL), writes(LINK))
def _add_links(polygons: Any, portals: Any, links: Any) -> None:
    for portal in portals:
        a, b = polygons[portal.a], polygons[portal.b]
        forth, back = links[a.end], links[b.end]
        forth.to, forth.twin, back.to, back.twin = portal.b, b.end, portal.a, a.end
        forth.lx, forth.lz, forth.rx, forth.rz = portal.lx, portal.lz, portal.rx, portal.rz
        back.lx, back.lz, back.rx, back.rz = portal.rx, portal.rz, portal.lx, portal.lz
        forth.high = back.high = len(polygons)
        a.end += 1
        b.end += 1


@kernel(writes(POLYGON), reads(LINK), writes(np.int64))
def _find_islands(polygons: Any, links: Any, stack: Any) -> None:
    for seed in range(len(polygons)):
        if polygons[seed].island < 0:
            polygons[seed].island, stack[0], size = seed, seed, 1
            while size:
                size -= 1
                polygon = polygons[stack[size]]
                for way in range(polygon.first, polygon.end):
                    if polygons[links[way].to].island < 0:
                        polygons[links[way].to].island, stack[size] = seed, links[way].to
                        size += 1


@kernel(writes(POLYGON), writes(LINK), writes(np.int64), writes(np.int64, 2))
def _find_pockets(polygons: Any, links: Any, ways: Any, scratch: Any) -> None:
    """Number polygons so that each dead end, however it branches, has a range to itself.

    Dead ends are peeled from their tips. `ways` counts each polygon's links that are left.
    """
    peeled, way_out, sizes, count = scratch[0], scratch[1], scratch[2], 0
    for index in range(len(polygons)):
        sizes[index] = 1
    for tip in range(len(polygons)):
        at = tip
        while ways[at] == 1 and not polygons[at].frontier:
            way = polygons[at].first
            while way_out[links[way].to] >= 0:
                way += 1
            peeled[count], way_out[at], ways[at], count = at, way, 0, count + 1
            sizes[links[way].to] += sizes[at]
            at = links[way].to
            ways[at] -= 1
    unused, total = ways, 0  # By polygon: the next number in its range.
    for index in range(len(polygons)):
        if way_out[index] < 0:
            polygons[index].number, unused[index], total = total, total + 1, total + sizes[index]
    for index in range(count - 1, -1, -1):
        at = peeled[index]
        out = links[way_out[at]]
        low = polygons[at].number = links[out.twin].low = unused[out.to]
        unused[at] = low + 1
        unused[out.to] = links[out.twin].high = low + sizes[at]
