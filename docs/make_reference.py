"""Writes api.md from the source: `python docs/make_reference.py`.

Signatures come from the syntax tree, so they read as written on every version of Python. Fields
come from `engine.fields`. A method or property is left out if it has no docstring, or one that
starts with "Internal:", which marks what the engine's packages call on each other.
"""

import ast
import dataclasses
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import engine

PAGE = Path(__file__).with_name("api.md")
FIRST = ("world", "ecs", "schema", "scene", "model", "formats")  # The rest follow by name.
INTRODUCTION = """\
# API reference

Import these names from `engine`, and those of the last section from `engine.testing`.
`python docs/make_reference.py` writes this page from the docstrings.

A `Vector` is any three numbers, and a `Pair` two. A `ColorLike` is a CSS name, a hex string, or
three or four sRGB numbers from 0 to 1. `Floats`, `Ints` and `Bytes` are numpy arrays.
A class's fields are its constructor's keywords, and its attributes.
"""

# What users read or set, of the attributes that constructors make.
ATTRIBUTES = {
    "World": "plugins resources registry schedule graph",
    "App": "window renderer",
    "AssetError": "path cause line place",
    "Clip": "name tracks duration marks",
    "Effect": "uniforms",
    "Model": "name nodes clips warnings path sources extras",
    "RenderSystem": "frame",
    "Shader": "uniforms",
    "Skeleton": "names parents inverse_binds",
}
CLASS_OPTIONS = ("requires", "shared", "not_a_component", "properties", "blank_content")
ALIASES = {
    "Entity": "An `int` that is an entity. Fields annotated with it follow clones and prefabs.",
    "field": "Declares a field of a `Record`, with the options of [`Field`](#field).",
}
MADE_BY_THE_ENGINE = {"Clock", "Input", "Physics", "Task", "View"}


def reference() -> str:
    index, entries = ["| Section | Names |", "| --- | --- |"], []
    for package in (*FIRST, *sorted(engine._HOMES.keys() - FIRST), "testing"):
        module = importlib.import_module(f"engine.{package}")
        names, title = sorted(module.__all__), package.capitalize().replace("Ui", "Interface")
        title = {"Ecs": "Systems", "Schema": "Declaring fields"}.get(title, title)
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names)
        index.append(f"| {title} | {links} |")
        entries.append(f"## {title} names")
        for name in names:
            entries += [f"### {name}", *describe(name, getattr(module, name))]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(index), *filter(None, entries)]) + "\n"


def describe(name: str, value: Any) -> list[str]:
    """The paragraphs of one entry."""
    if inspect.isfunction(value):
        node = definition(value)
        return [f"`{signature(name, node)}`", docstring(node)]
    if name in ALIASES:
        return [ALIASES[name]]
    if hasattr(value, "__origin__"):
        return [f"A type: `{re.sub(r'[a-z_.]+[.]', '', repr(value))}`"]
    lineage = [base for base in value.__mro__ if base.__module__.startswith("engine.")]
    made = "" if name in MADE_BY_THE_ENGINE else constructor(value, lineage)
    attributes = ", ".join(f"`{each}`" for each in ATTRIBUTES.get(name, "").split())
    return [
        made and f"`{made}`",
        docstring(definition(value)),
        attributes and f"Attributes: {attributes}.",
        "\n".join(members(value, lineage)),
    ]


@functools.cache
def source(module: str) -> tuple[ast.Module, list[str]]:
    text = inspect.getsource(sys.modules[module])
    return ast.parse(text), text.splitlines()


def definition(value: Any) -> Any:
    body = source(value.__module__)[0].body
    return [node for node in body if getattr(node, "name", "") == value.__name__][-1]


def docstring(node: Any) -> str:
    paragraphs = (ast.get_docstring(node) or "").split("\n\n")
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def signature(name: str, node: ast.FunctionDef) -> str:
    arguments = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args))
    result = ast.unparse(node.returns) if node.returns else "None"
    return tidy(f"{name}({arguments})" + ("" if result == "None" else f" -> {result}"))


def tidy(code: str) -> str:
    """Code in the terms that a user knows."""
    code = code.replace("str | os.PathLike[str]", "str | Path").replace("'", '"')
    code = re.sub(r"Color\(r=(.*?), g=(.*?), b=(.*?), a=1.0\)", r"(\1, \2, \3)", code)
    code = re.sub(r"\bS\b|\bScene\b", "World", code.replace("queries.", ""))
    code = re.sub(r"\b_FRAME\b", "1 / 60", re.sub(r"\b_?WHITE\b", '"white"', code))
    return re.sub(r"(?<! )=", " = ", code)


def constructor(cls: type, lineage: list[type]) -> str:
    for base in lineage:
        if base is engine.Record:
            named = ["*", "..."] * (len(engine.fields(cls)) > len(cls._positional))
            return f"{cls.__name__}({', '.join([*cls._positional, *named])})" if cls.fields else ""
        for node in reversed(definition(base).body):  # Overloads come first.
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                return signature(cls.__name__, node)
        if dataclasses.is_dataclass(base):
            fields = [field for field in dataclasses.fields(cls) if field.init]
            positional = [field.name for field in fields if not field.kw_only]
            named = [field.name for field in fields if field.kw_only]
            return f"{cls.__name__}({', '.join([*positional, *['*'][: len(named)], *named])})"
    return f"{cls.__name__}({', '.join(cls._fields)})" if hasattr(cls, "_fields") else ""


def members(cls: type, lineage: list[type]) -> Iterator[str]:
    """A list item for each member, those of base classes first."""
    found: dict[str, tuple[str, str]] = {}
    is_record = issubclass(cls, engine.Record)
    for each in engine.fields(cls) if is_record else ():
        found[each.name] = described_field(each)
    for base in reversed(lineage):
        if base.__module__.startswith("engine.schema.") and base is not cls:
            continue  # Every Record has these.
        for name, code, text in declared(cls, base):
            is_field = is_record and name in cls.fields and name not in cls.properties
            if not (name.startswith(("_", "(_")) or is_field or name in CLASS_OPTIONS):
                found[name] = code, text or found.get(name, ("", ""))[1]
    for code, text in found.values():
        is_method = re.match(r"[\w.]+\(", code)
        if not text.startswith("Internal:") and (
            text or not is_method or code.startswith("process(")
        ):
            yield f"- `{code}`" + (f": {text}" if text else "").replace("\n\n", " ")


def described_field(each: engine.Field) -> tuple[str, str]:
    kind = each.annotation if isinstance(each.annotation, str) else each.type
    kind = " | ".join(map(repr, each.choices)) + " | None" * each.optional if each.choices else kind
    kind = re.sub(
        r"\b[a-z_.]+\.(?=\w)",
        "",
        getattr(kind, "__name__", "") if type(kind) is type else str(kind),
    )
    default = "" if each.default is dataclasses.MISSING else f"={each.default!r}"
    limits = {"at least": each.low, "over": each.above, "at most": each.high, "under": each.below}
    notes = [
        f"{word} {limit:g}"
        for word, limit in limits.items()
        if limit is not None and abs(limit) < 1e9
    ]
    notes = [each.unit] * bool(each.unit) + notes + ["read-only"] * each.readonly
    return tidy(f"{each.name}: {kind}{default}"), f"{each.doc} ({', '.join(notes)})".removesuffix(
        "()"
    ).strip()


def declared(cls: type, base: type) -> Iterator[tuple[str, str, str]]:
    """The name, declaration and description of each thing in the body of a class."""
    body, lines = definition(base).body, source(base.__module__)[1]
    settable = {ast.unparse(mark) for node in body for mark in getattr(node, "decorator_list", ())}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            marks = {ast.unparse(mark) for mark in node.decorator_list}
            if marks & {"property", "cached_property"}:
                if not docstring(node):
                    continue
                note = " Settable." * (f"{node.name}.setter" in settable)
                code = tidy(f"{node.name}: {ast.unparse(node.returns or ast.Name('Any'))}")
                yield node.name, code, (docstring(node) + note).strip()
            elif not marks & {"overload", f"{node.name}.setter"}:
                owner = f"{cls.__name__}." * bool(marks & {"classmethod", "staticmethod"})
                yield node.name, signature(owner + node.name, node), docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            comment = lines[node.lineno - 1].partition("  # ")[2]
            if not name.startswith("_") and "ClassVar" not in ast.unparse(node):
                yield name, *attribute(cls, name, node, comment)


def attribute(cls: type, name: str, node: ast.Assign | ast.AnnAssign, text: str) -> tuple[str, str]:
    """A field with its default, or a property that a function made."""
    value = inspect.getattr_static(cls, name, None)
    if isinstance(value, property):
        return name, f"{value.__doc__ or text} Settable.".strip() if value.fset else text
    if isinstance(value, cls):
        return f"{cls.__name__}.{name}", text
    code = re.sub(r"field\(default_factory=([\w.]+).*", r"\1()", ast.unparse(node))
    return tidy(re.sub(r"field\(default=(.*?)(, \w+=\w+)*\)$", r"\1", code)), text


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
