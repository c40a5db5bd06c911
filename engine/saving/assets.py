"""How the assets that are arrays or code, and have no fields, are taken apart and made again."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import AssetError
from engine.formats.files import require_file
from engine.formats.images import read_image
from engine.model import Clip, Effect, Mesh, Model, Shader, Texture, Track
from engine.model.pixels import Pixels
from engine.model.shader import Code
from engine.saving.model_edits import whole
from engine.saving.model_files import Warn, make_model
from engine.saving.placeholders import CHECKS, PLACEHOLDERS
from engine.scene import Environment


class Recipe(NamedTuple):
    """`fields` gives the keywords of `make`. A `shared` object is written once, as an asset.

    A `make` that `opens` files first takes a function to warn with.
    """

    fields: Callable[[Any], dict[str, Any]]
    make: Callable[..., Any]
    shared: bool = False
    opens: bool = False


def _attributes(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda item: {name: getattr(item, name) for name in names}


def _without(fields: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """Those that are not as usual, with tuples and vectors as lists, which read better."""
    changed = {name: value for name, value in fields.items() if value != usual.get(name, ...)}
    return {k: list(v) if type(v) is tuple else v for k, v in changed.items()}


def _mesh_fields(mesh: Mesh) -> dict[str, Any]:
    usual = {"morphs": (), "topology": "triangles", "flat": False, "linear_colors": False}
    return _without(mesh.settings, usual) | dict(sorted(mesh.arrays.items()))


def _source(asset: Any, content: Callable[[], Any]) -> Any:
    """An asset's path; its content if it has none; both if its file has gone."""
    if asset.path is None:
        return content()
    return asset.path if asset in PLACEHOLDERS or asset.path.is_file() else [asset.path, content()]


def _open(warn: Warn, source: Any, make: Callable[[Any], Any], blank: Any) -> Any:
    """The asset of a `_source`. A file that cannot be read gives a placeholder, from `blank`."""
    both = isinstance(source, list) and len(source) == 2 and isinstance(source[0], Path)
    path, copy = source if both else (source, None)
    try:
        return make(path)
    except AssetError as error:
        if not isinstance(path, Path):
            raise
        asset = make(blank if copy is None else copy)
        vars(asset)["source" if isinstance(asset, Environment) else "path"] = path
        if copy is None:
            warn(f"{error}: a placeholder stands in for it")
            PLACEHOLDERS.add(asset)
        return asset


def _pixels_fields(pixels: Pixels) -> dict[str, Any]:
    if pixels.foreign:  # A scene gets passed on, and this picture may be none of its business.
        return {"source": pixels.foreign}
    is_file = pixels.encoded or pixels in PLACEHOLDERS  # A transcoded one has no `encoded`.
    return {"source": _source(pixels, lambda: _encoded(pixels)) if is_file else _encoded(pixels)}


def _encoded(pixels: Pixels) -> bytes:
    if pixels.encoded:
        return bytes(pixels.encoded)
    from PIL import Image

    Image.fromarray(pixels.array).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _make_pixels(warn: Warn, source: Any) -> Any:
    return _open(warn, source, _pixels, CHECKS)


def _pixels(source: Any) -> Pixels:
    if isinstance(source, Path):
        return read_image(source)
    return Pixels.decode(source, "an image") if isinstance(source, bytes) else Pixels(source)


def _code_source(code: Code | None) -> Any:
    return code and _source(code, lambda: code.text)


def _open_code(warn: Warn, source: Any, blank: str) -> Code | None:
    return None if source is None else _open(warn, source, _code, blank)


def _code(source: Any) -> Code:
    if isinstance(source, Path):
        require_file(source)
    elif not (isinstance(source, str) and "{" in source):
        raise TypeError(f'expected GLSL or {{"$file": ...}}, not {source!r:.60}')
    return Code(source)


def _shader_fields(shader: Shader) -> dict[str, Any]:
    code = {"surface": _code_source(shader.surface), "vertex": _code_source(shader.vertex)}
    code |= {"light": _code_source(shader.light)} if shader.light else {}
    return code | {"uniforms": dict(shader.uniforms)}


def _make_shader(warn: Warn, surface: Any, vertex: Any, uniforms: Any, light: Any = None) -> Shader:
    shader = Shader(uniforms=uniforms)
    shader.surface = _open_code(warn, surface, "void surface(inout Surface s) {}")
    shader.vertex = _open_code(warn, vertex, "void vertex(inout Vertex v) {}")
    matt = "return s.color * l.color * l.shadow * max(dot(s.normal, l.direction), 0.0);"
    shader.light = _open_code(warn, light, f"vec3 light(Surface s, Light l) {{ {matt} }}")
    return shader


def _make_effect(warn: Warn, code: Any, uniforms: Any) -> Effect:
    effect = Effect(unchanged := "vec4 effect(vec2 uv) { return scene_color(uv); }", uniforms)
    effect.code = _open(warn, code, _code, unchanged)
    return effect


def _file_asset(cls: Any) -> Recipe:
    """For a class made as `cls(source, **settings)`, where `source` is a path or its `content`."""

    def make(warn: Warn, source: Any = None, **settings: Any) -> Any:
        if isinstance(source, str):
            raise TypeError(f'give the source as {{"$file": ...}}, not as {source!r:.60}')
        return _open(warn, source, lambda found: cls(found, **settings), cls.blank_content)

    return Recipe(
        lambda asset: {"source": _source(asset, asset.content)} | asset.settings, make, True, True
    )


def recipe_for(cls: Any) -> Recipe | None:
    return _file_asset(cls) if hasattr(cls, "blank_content") else RECIPES.get(cls)


_PLAIN_TEXTURE = Texture([[0]]).settings

RECIPES: dict[type, Recipe] = {
    Mesh: Recipe(_mesh_fields, Mesh, shared=True),
    Pixels: Recipe(_pixels_fields, _make_pixels, shared=True, opens=True),
    Texture: Recipe(
        lambda t: {"source": t.image} | _without(t.settings, _PLAIN_TEXTURE), Texture, shared=True
    ),
    Shader: Recipe(_shader_fields, _make_shader, shared=True, opens=True),
    Effect: Recipe(
        lambda effect: {"code": _code_source(effect.code), "uniforms": dict(effect.uniforms)},
        _make_effect,
        shared=True,
        opens=True,
    ),
    Clip: Recipe(_attributes("name", "duration", "marks", "tracks"), Clip, shared=True),
    Track: Recipe(
        _attributes("target", "property", "interpolation", "node", "times", "values"), Track
    ),
    Model: Recipe(whole, make_model, shared=True),
}
