"""The statements between an OBJ file's elements: objects, groups, materials and smoothing."""

import re
from dataclasses import dataclass, field

from engine.formats import limits
from engine.formats.obj.parse import Tables
from engine.formats.obj.source import Source
from engine.formats.obj.text import decoded, plain_name, split_statement
from engine.geometry.smoothing import BY_ANGLE, FLAT

_FREE_FORM = {"curv", "curv2", "surf"}
_IGNORED = {
    "", "vp", "cstype", "deg", "bmat", "step", "parm", "trim", "hole", "scrv", "sp", "end", "con",
    "mg", "bevel", "c_interp", "d_interp", "lod", "maplib", "usemap", "shadow_obj", "trace_obj",
    "ctech", "stech",
}  # fmt: skip
_MOST_UNKNOWN = 100


@dataclass
class Outline:
    """How the elements are organised. A run is a stretch of them with no statement between."""

    nodes: list[tuple[str | None, int]] = field(default_factory=list)  # Name, parent.
    parts: dict[tuple[int, str | None], int] = field(default_factory=dict)  # By node, material.
    runs: list[tuple[int, int, int]] = field(default_factory=list)  # Length, part, smoothing.
    libraries: list[str] = field(default_factory=list)  # What follows each mtllib.
    polypaint: list[str] = field(default_factory=list)  # ZBrush's vertex colours, as MMRRGGBB.
    warnings: list[str] = field(default_factory=list)


def read_outline(source: Source, tables: Tables) -> Outline:
    """Only objects and groups that hold something become nodes."""
    walker = _Walker(source, has_vertices=len(tables.positions) > 0)
    for statement, start, elements in tables.statements:
        walker.advance(elements)
        walker.apply(*split_statement(decoded(statement)), start)
    walker.advance(len(tables.sizes))
    return walker.outline


class _Walker:
    def __init__(self, source: Source, has_vertices: bool) -> None:
        self.source, self.has_vertices = source, has_vertices
        self.outline, self.done = Outline(), 0
        self.object: str | None = None
        self.group: str | None = None
        self.material: str | None = None
        self.smoothing = BY_ANGLE
        self.smoothing_groups = {"off": FLAT, "0": FLAT, "": FLAT}
        self.object_nodes: dict[str | None, int] = {}  # The current object's, by group.
        self.unknown: set[str] = set()

    def advance(self, elements: int) -> None:
        """Give the current state to the elements up to this one."""
        if elements > self.done:
            parts = self.outline.parts
            part = parts.setdefault((self._node(self.group), self.material), len(parts))
            limits.require_within(self.source.path, len(parts), limits.MAX_NODES, "meshes")
            self.outline.runs.append((elements - self.done, part, self.smoothing))
            self.done = elements

    def _node(self, group: str | None) -> int:
        if self.object is not None and group in (self.object, "default"):
            group = None
        if group not in self.object_nodes:
            parent = -1 if group is None or self.object is None else self._node(None)
            self.object_nodes[group] = len(self.outline.nodes)
            self.outline.nodes.append((group or self.object, parent))
        return self.object_nodes[group]

    def apply(self, keyword: str, rest: str, offset: int) -> None:
        if keyword == "usemtl":
            self.material = None if rest in ("", "(null)") else plain_name(rest)
        elif keyword == "s":
            groups = self.smoothing_groups
            self.smoothing = groups.setdefault(rest.split("#")[0].lower(), len(groups))
        elif keyword == "g":
            self.group = plain_name(rest) or None
        elif keyword == "o":
            self.object, self.group, self.object_nodes = plain_name(rest), None, {}
        elif keyword == "mtllib":
            self.outline.libraries.append(rest)
        elif keyword == "#mrgb":
            self.outline.polypaint.append(rest)
        elif keyword not in _IGNORED and keyword[0] != "#":
            self._skip(keyword, offset)

    def _skip(self, keyword: str, offset: int) -> None:
        if keyword in self.unknown:
            return
        self.unknown.add(keyword)
        # Numbers with no keyword are the rest of a line that an editor wrapped.
        fatal = not self.has_vertices or re.match(r"[-+./\d]", keyword)
        if fatal or len(self.unknown) > _MOST_UNKNOWN:
            cause = f"{keyword[:40]!r} is not an OBJ statement"
            raise self.source.error(cause, offset)
        what = "free-form curves and surfaces" if keyword in _FREE_FORM else "unknown statements"
        self.outline.warnings.append(f"{what} ({keyword[:40]!r}) were skipped")
