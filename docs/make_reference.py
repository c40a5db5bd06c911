"""Writes api.md from the source: `python docs/make_reference.py`.

Signatures come from the syntax tree, so they read as written on every version of Python.
"""

import ast
import dataclasses
import functools
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import engine

PAGE = Path(__file__).with_name("api.md")
SECTIONS = {
    "world": "The world",
    "ecs": "Stages, time and packed components",
    "scene": "Scene components",
    "model": "Meshes, materials and models",
    "formats": "Loading",
    "animation": "Animation",
    "physics": "Physics",
    "play": "Input, cameras, tasks, overlay and sound",
    "render": "Rendering",
    "app": "The window",
    "errors": "Errors",
    "testing": "engine.testing",
}
INTRODUCTION = """\
# API reference

Import these names from `engine`, and those of the last section from `engine.testing`.
`python docs/make_reference.py` writes this page from the docstrings.

A `Vector` is any three numbers, and a `Pair` two. A `ColorLike` is a CSS name, a hex string, or
three or four sRGB numbers from 0 to 1. `Floats`, `Ints` and `Bytes` are numpy arrays.
"""

# What the engine's packages call on each other, by the class that declares it.
PLUMBING = {
    "Registry": "families kind require selection",
    "Simulation": "uses",
    "Hierarchy": "row clear_rows name_row name_at spawn_at",
    "Scene": "families refresh",
    "Owned": "requires move_in move_out move_to",
    "Checked": "rules",
    "Control": "drive fill",
    "Widget": "pivot corner",
    "Tuned": "motion state from_state",
    "Button": "box",
    "Camera": "check_range",
    "Clock": "advance owed",
    "Column": "encode check decode",
    "Input": "begin end capture recording",
    "AnimationLayer": "name",
    "Material": "row look",
    "Mesh": "edits derived arrays used with_tangents shaded_by",
    "Morph": "fit",
    "MorphTarget": "arrays take",
    "Physics": "state restore",
    "Skeleton": "of_model",
    "Sound": "in_use",
    "Transform": "at_row row",
    "View": "read_all check write_back close",
}
# What users read or set, of the attributes that constructors make.
ATTRIBUTES = {
    "World": "input clock",
    "App": "window renderer",
    "AssetError": "path cause line place",
    "Clip": "name tracks duration marks",
    "Effect": "uniforms",
    "Environment": "background intensity rotation panorama path",
    "Model": "name nodes clips warnings path sources extras",
    "ModelInstance": "model",
    "ModelSource": "path state progress",
    "RenderSystem": "frame",
    "Shader": "uniforms",
    "Skeleton": "names parents inverse_binds",
    "Track": "target property times values interpolation",
}
MADE_BY_THE_ENGINE = {"Clock", "Input", "ModelInstance", "Physics", "Task", "View"}


def reference() -> str:
    index, entries = ["| Section | Names |", "| --- | --- |"], []
    for package in SECTIONS:
        module = engine.testing if package == "testing" else engine
        homes = engine._HOME_OF
        names = sorted(
            n for n in module.__all__ if homes.get(n, "testing").split(".")[0] == package
        )
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names)
        index.append(f"| {SECTIONS[package]} | {links} |")
        entries.append(f"## {SECTIONS[package]}")
        for name in names:
            entries += [f"### {name}", *describe(name, getattr(module, name))]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(index), *filter(None, entries)]) + "\n"


def describe(name: str, value: Any) -> list[str]:
    """The paragraphs of one entry."""
    if inspect.isfunction(value):
        node = definition(value)
        return [f"`{signature(name, node)}`", docstring(node)]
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
    code = re.sub(r"\bS\b|\bScene\b|\bPlayable\b", "World", code.replace("queries.", ""))
    code = re.sub(r"\b_FRAME\b", "1 / 60", re.sub(r"\b_?WHITE\b", '"white"', code))
    return re.sub(r"(?<! )=", " = ", code)


def constructor(cls: type, lineage: list[type]) -> str:
    for base in lineage:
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
    hidden = {name for base in lineage for name in PLUMBING.get(base.__name__, "").split()}
    found: dict[str, tuple[str, str]] = {}
    for base in reversed(lineage):
        for name, code, text in declared(cls, base):
            if not name.startswith("_") and name not in hidden:
                found[name] = code, text or found.get(name, ("", ""))[1]
    for code, text in found.values():
        yield f"- `{code}`" + (f": {text}" if text else "").replace("\n\n", " ")


def declared(cls: type, base: type) -> Iterator[tuple[str, str, str]]:
    """The name, declaration and description of each thing in the body of a class."""
    body, lines = definition(base).body, source(base.__module__)[1]
    settable = {ast.unparse(mark) for node in body for mark in getattr(node, "decorator_list", ())}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            marks = {ast.unparse(mark) for mark in node.decorator_list}
            if "property" in marks:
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
    """A field with its default, or a descriptor with the value that a new instance has."""
    value = inspect.getattr_static(cls, name, None)
    if isinstance(value, property):
        return name, f"{value.__doc__ or text} Settable.".strip() if value.fset else text
    if isinstance(value, cls):
        return f"{cls.__name__}.{name}", text
    if hasattr(value, "__set__") and type(value).__module__.startswith("engine."):
        choices = [ast.unparse(choice) for choice in getattr(node.value, "args", ())]
        if type(value).__name__ == "Choice":
            text = tidy(f"One of `{'`, `'.join(choices)}`.")
        return tidy(f"{name} = {getattr(cls(), name)!r}"), text
    code = re.sub(r"field\(default_factory=([\w.]+).*", r"\1()", ast.unparse(node))
    return tidy(re.sub(r"field\(default=(.*?)(, \w+=\w+)*\)$", r"\1", code)), text


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
