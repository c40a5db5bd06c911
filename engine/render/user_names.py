"""Keeping the names in users' GLSL apart from the engine's, with which they share one scope."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

PREFIX = "usr0"  # No underscore: two in a row are reserved.

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"({_COMMENT})|#[ \t]*\w+|\d[\w.]*|\w+|\\\n|\n|\S", re.S)
_KEYWORD = re.compile(r"layout|float|u?int|bool|[biu]?vec\d|mat\d(x\d)?")
_CALLED_BY_THE_ENGINE = {"surface", "vertex", "effect"}


class _Word(NamedTuple):
    text: str
    start: int
    before: str
    after: str
    scope: str  # "global", "uniform", "struct", "directive" or "inner".

    @property
    def is_declared(self) -> bool:
        follows_type = self.before.isidentifier() or self.before in (",", "]", "}")
        return follows_type and self.after in tuple("(=;,[{") and not _KEYWORD.fullmatch(self.text)


def _words(text: str) -> Iterator[_Word]:
    """Every name, with the tokens on each side of it."""
    tokens: list[tuple[str, int, str]] = []
    directive, depth, statement = False, 0, "global"
    for match in _TOKEN.finditer(text):
        token = "".join(match[0].split())
        directive = token.startswith("#") or (directive and match[0] != "\n")
        if match[1] or token in ("", "\\"):
            continue
        if directive:
            tokens.append((token, match.start(), "directive"))
            continue
        depth += (token in "({[") - (token in ")}]")
        if not depth and token in ("uniform", "struct", ";"):
            statement = "global" if token == ";" else token
        if statement == "struct":
            scope = {0: "global", 1: "struct"}.get(depth, "inner")
        else:
            scope = "inner" if depth else statement
        tokens.append((token, match.start(), scope))
    for index, (token, start, scope) in enumerate(tokens):
        if token.isidentifier():
            after = tokens[index + 1][0] if index + 1 < len(tokens) else ""
            yield _Word(token, start, tokens[index - 1][0] if index else "", after, scope)


def _signatures(text: str) -> set[tuple[str, ...]]:
    """Of each function: its name, then its parameters' types."""
    found = re.findall(r"\w\s+(\w+)\s*\(([^()]*)\)\s*\{", re.sub(_COMMENT, "", text, flags=re.S))
    return {(name, *re.findall(r"(\w+)\s+\w+\s*(?:,|$)", listed)) for name, listed in found}


@lru_cache(256)
def set_apart(text: str, uniforms: tuple[tuple[str, str], ...], offered: str) -> tuple[str, str]:
    """Declarations of the (name, type) uniforms that the code lacks, and the code.

    In both, the uniforms and all that the code declares globally have `PREFIX`. A function that
    only adds an overload to one in the GLSL `offered` keeps its name, so that both can be called.
    """
    words = list(_words(text))
    macros = {word.text for word in words if word.before == "#define"}
    declared = [word for word in words if word.scope == "global" and word.is_declared]
    ours = _signatures(offered)
    overloads = {name for name, *_ in ours} - {name for name, *_ in ours & _signatures(text)}
    callables = {word.text for word in declared if word.after in "({"}
    callables -= overloads | _CALLED_BY_THE_ENGINE
    variables = {word.text for word in declared if word.after not in "({"} | dict(uniforms).keys()

    def is_theirs(word: _Word) -> bool:
        is_field = word.before == "." or (word.scope == "struct" and word.is_declared)
        named = word.text in callables or (word.text in variables and word.after != "(")
        return word.text in macros or (named and not is_field)

    cuts = [word.start for word in words if is_theirs(word)]
    parts = (text[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True))
    present = {word.text for word in words if word.scope == "uniform"}
    lines = [f"uniform {kind} {PREFIX}{name};" for name, kind in uniforms if name not in present]
    return "\n".join(lines), PREFIX.join(parts)
