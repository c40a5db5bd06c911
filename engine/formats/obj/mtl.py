"""The syntax of MTL files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.errors import AssetError
from engine.formats import limits
from engine.formats.obj.source import open_source
from engine.formats.obj.text import (
    CONTINUATION,
    decoded,
    plain_name,
    split_statement,
    unquoted,
)
from engine.geometry.arrays import Floats

_COLORS = {"kd", "ks", "ke", "ps"}
_NUMBERS = {"ns", "ni", "d", "tr", "illum", "pr", "pm", "pc", "pcr", "aniso", "anisor"}
_MAP_ALIASES = {
    "bump": "map_bump", "norm": "map_norm", "map_kn": "map_norm", "map_normal": "map_norm",
    "refl": "map_refl", "disp": "map_disp", "decal": "map_decal", "map_opacity": "map_d",
}  # fmt: skip
_NUMBER = r"[-+]?(?:\d++(?:\.\d*+|,\d++)?|\.\d++)(?:[eE][-+]?\d++)?"
_OPTION = re.compile(
    rf"(?<!\S)-(?:(o|s|t|mm|bm|boost|texres)((?:\s++{_NUMBER}(?!\S)){{1,3}})"
    r"|(clamp|blendu|blendv|cc|imfchan|type|colorspace)\s++(\S++))",
    re.IGNORECASE | re.ASCII,
)


@dataclass
class MapStatement:
    """A texture's file name, and its options by their names without the dash."""

    file: str
    numbers: dict[str, list[float]]
    words: dict[str, str]


@dataclass
class Definition:
    """What follows one `newmtl`, by lower-case keyword."""

    path: Path
    header: str = ""  # The comments at the top of the file, where its program names itself.
    values: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, MapStatement] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)  # What is wrong with lines that were left out.

    @property
    def from_blender(self) -> bool:
        """Whether Blender wrote it, with linear colours and its own uses for Ks, Ka and Ns."""
        return bool(re.search(r"(?m)^#\s*Blender", self.header))


def read_mtl(path: Path, encoding: str) -> dict[str, Definition]:
    """The file's materials by name. Raises `AssetError`."""
    with open_source(path, encoding) as source:
        text = decoded(source.read(0, source.size))
    definitions: dict[str, Definition] = {}
    header = "\n".join(re.findall(r"#[^\r\n]*", text[:1024].partition("newmtl")[0]))
    current, pending = None, list[str]()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if "\0" in line:
            raise AssetError(path, "a null byte: the file is damaged or binary", number)
        # A folder with no file name after it, as some exporters leave, continues nothing.
        continues = "\\" in line and CONTINUATION.search(line + "\n")
        if continues and not line.lstrip().startswith("#") and not re.search(r":\\", line):
            pending.append(line.rstrip()[:-1])
            continue
        keyword, rest = split_statement(" ".join([*pending, line]))
        pending.clear()
        if keyword == "newmtl":
            current = definitions[plain_name(rest)] = Definition(path, header)
            limits.require_within(path, len(definitions), limits.MAX_MATERIALS, "materials")
        elif current is not None:
            try:
                _apply(current, _MAP_ALIASES.get(keyword, keyword), rest)
            except ValueError as error:
                current.flaws.append(f"{AssetError(path, str(error), number)} (it is left out)")
    return definitions


def _apply(definition: Definition, keyword: str, rest: str) -> None:
    if keyword.startswith("map_"):
        if (statement := _map(rest)).file:
            definition.maps[keyword] = statement
    elif keyword == "ka":  # Only Blender means anything by it: how metallic a surface is.
        if number := re.match(_NUMBER, rest):
            definition.values[keyword] = [float(number[0].replace(",", "."))]
    elif keyword in _COLORS or keyword in _NUMBERS:
        words = re.split(r"(?<!\d\.)#|//", rest)[0].removeprefix("-halo").split()
        if keyword in _COLORS and words[:1] in (["spectral"], ["xyz"]):
            definition.skipped.append(f"{words[0]} colours")
            return
        values = [_finite(word) for word in words]
        if not values or (keyword in _COLORS and len(values) == 2):
            wanted = "one number or three" if keyword in _COLORS else "a number"
            raise ValueError(f"{keyword!r} takes {wanted}")
        definition.values[keyword] = (values * 3)[:3]


def _finite(word: str) -> float:
    if re.fullmatch(_NUMBER, word) and abs(value := float(word.replace(",", "."))) < 3.4e38:
        return value
    raise ValueError(f"{word[:40]!r} is not a finite number")


def _map(rest: str) -> MapStatement:
    """Options may stand before or after the file's name, which may hold spaces."""
    statement = MapStatement("", {}, {})

    def take(option: re.Match[str]) -> str:
        if not option[1]:
            statement.words[option[3].lower()] = option[4].lower()
            return ""
        name, words = option[1].lower(), option[2].split()
        count = {"o": 3, "s": 3, "t": 3, "mm": 2}.get(name, 1)
        statement.numbers[name] = [_finite(word) for word in words[:count]]
        return " ".join(words[count:])  # The start of a name such as "2 by 4.png".

    statement.file = unquoted(_OPTION.sub(take, rest).strip())
    return statement


def unit_colors(colors: Floats) -> Floats:
    """Colours from 0 to 1. Some programs write whole numbers up to 255 instead."""
    if colors.max() > 8 and (colors == colors.round()).all():
        colors = colors / 255
    return np.clip(colors, 0, 1)
