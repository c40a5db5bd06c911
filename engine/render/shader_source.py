"""Putting GLSL together from `shaders/`, and remembering where each line came from."""

from __future__ import annotations

import itertools
import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from engine.gpu.textures import GpuTexture, Sampled
from engine.model.material import SLOTS
from engine.model.material_table import TEXELS
from engine.model.shader import Code, Uniforms
from engine.render.user_names import set_apart

SCREEN = '#include "screen.vert"'


class SceneTextures:
    """What the passes of one frame have made for later ones. Each is `u_` and its name in GLSL."""

    materials: GpuTexture | None = None
    palette: GpuTexture | None = None
    morph_weights: GpuTexture | None = None
    albedos: GpuTexture | None = None
    lights: GpuTexture | None = None
    light_masks: GpuTexture | None = None
    environment_map: GpuTexture | None = None
    irradiance: GpuTexture | None = None
    panorama: Sampled | None = None
    atmosphere: GpuTexture | None = None
    sun_depths: Sampled | None = None
    lamp_depths: Sampled | None = None
    sun_shadows: GpuTexture | None = None
    sun_tints: GpuTexture | None = None
    lamp_shadows: GpuTexture | None = None
    lamp_tints: GpuTexture | None = None
    geometry: GpuTexture | None = None
    ambient_occlusion: GpuTexture | None = None
    behind: GpuTexture | None = None
    probes: GpuTexture | None = None
    probe_places: list[list[float]] | None = None
    probe_shapes: list[list[float]] | None = None
    probe_sky: list[list[float]] | None = None
    probe_share: float = 0.0

    def uniforms(self) -> dict[str, object]:
        return {"u_" + name: texture for name, texture in vars(self).items() if texture}


class Piece(NamedTuple):
    """Text for an `#include` that is no file of ours."""

    text: str = ""
    origin: str = "generated"
    first_line: int = 1


@dataclass
class Source:
    """The whole text of one stage, with the file and line that each line came from."""

    lines: list[str] = field(default_factory=list)
    origins: list[tuple[str, int]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def explain(self, log: str) -> str:
        """A driver's log, with its `0:12(3)`, `0(12)` or `ERROR: 0:12` as real files and lines."""

        def place(match: re.Match[str]) -> str:
            origin, line = self.origins[min(int(match[1] or match[2]), len(self.origins)) - 1]
            return f"{origin}:{line}"

        return re.sub(r"\b0(?::(\d+)(?:\(\d+\))?|\((\d+)\))", place, log)


class ProgramSpec(NamedTuple):
    """All that goes into a program, and so its key in the `ProgramCache`.

    Each stage is a file of `shaders/`, or a pass's own text. `user` is the code of a `Shader` or an
    `Effect`, for the vertex and the fragment stage.
    """

    vertex: str | Piece
    fragment: str | Piece
    defines: tuple[str, ...] = ()
    maps: str = ""
    user: tuple[tuple[Piece, ...], tuple[Piece, ...]] = ((), ())

    def sources(self) -> tuple[Source, Source]:
        head = "\n".join(f"#define {define}" for define in self.defines)
        vertex, fragment = (
            _assemble(
                head,
                name,
                {"maps": (Piece(self.maps),), "slots": (_material_accessors(),), "user": user},
            )
            for name, user in zip((self.vertex, self.fragment), self.user, strict=True)
        )
        return vertex, fragment


@cache
def _material_accessors() -> Piece:
    """`MATERIAL_IOR` and the like, for each of a material's numbers and colours."""
    lines = [
        f"#define MATERIAL_{name.upper()} numbers({at.start // 4}).{('xyzw' * TEXELS)[at]}"
        for name, at in SLOTS.items()
    ]
    return Piece("\n".join([f"#define MATERIAL_TEXELS {TEXELS}", *lines]))


def user_pieces(
    code: Code | None, uniforms: Uniforms, more: Code | None = None
) -> tuple[Piece, ...]:
    """A user's code for one stage, after declarations of the uniforms that it lacks.

    `more` follows it in the same scope. If they are the same text, it appears once.
    """
    codes = {each.text: each for each in (code, more) if each}
    if not codes:
        return ()
    declared, offered = tuple(uniforms.types.items()), _read("common.glsl").text
    lacking, text = set_apart("\n".join(codes), declared, offered)
    lines, pieces = iter(text.split("\n")), [Piece(lacking, "uniforms")]
    for each in codes.values():
        own = itertools.islice(lines, each.text.count("\n") + 1)
        pieces.append(Piece("\n".join(own), each.origin, each.first_line))
    return tuple(pieces)


def _assemble(head: str, name: str | Piece, pieces: Mapping[str, tuple[Piece, ...]]) -> Source:
    source, included = Source(), set()

    def append(piece: Piece, ours: bool) -> None:
        for number, line in enumerate(piece.text.split("\n"), piece.first_line):
            if not (ours and line.lstrip().startswith("#include")):
                source.lines.append(line)
                source.origins.append((piece.origin, number))
            elif (wanted := line.split('"')[1]) not in included:
                included.add(wanted)
                for part in pieces[wanted] if wanted in pieces else (_read(wanted),):
                    append(part, wanted not in pieces)

    append(Piece(head), False)
    append(_read(name) if isinstance(name, str) else name, True)
    return source


@cache
def _read(name: str) -> Piece:
    return Piece((pkgutil.get_data("engine.shaders", name) or b"").decode(), f"shaders/{name}")
