"""How the engine's classes that are not dataclasses are taken apart and made again."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from engine.audio.sound import Sound
from engine.formats.files import require_file
from engine.formats.images import read_image
from engine.model import Clip, Effect, Material, Mesh, Model, Shader, Texture, Track
from engine.model.pixels import Pixels
from engine.model.shader import Code
from engine.model.vectors import xyzw
from engine.physics import CharacterController, RigidBody
from engine.saving.arrays import unchanged
from engine.saving.origins import ModelFile
from engine.scene import Environment, Light, ModelSource, Morph, Skeleton, Transform


class Recipe(NamedTuple):
    """`fields` gives the keywords of `make`. A `shared` object is written once, as an asset."""

    fields: Callable[[Any], dict[str, Any]]
    make: Callable[..., Any]
    shared: bool = False


def _attributes(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda item: {name: getattr(item, name) for name in names}


def _without(fields: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """Those that are not as usual, with tuples and vectors as lists, which read better."""
    changed = {name: value for name, value in fields.items() if value != usual.get(name, ...)}
    return {k: list(v) if type(v) is tuple else v for k, v in changed.items()}


def _mesh_fields(mesh: Mesh) -> dict[str, Any]:
    usual = {"morphs": (), "topology": "triangles", "flat": False, "linear_colors": False}
    return _without(mesh.settings, usual) | dict(sorted(mesh.arrays.items()))


def _make_mesh(**fields: Any) -> Mesh:
    mesh = Mesh(**fields)
    if mesh.weights is not None:
        mesh._arrays["weights"] = unchanged(mesh.weights, np.asarray(fields["weights"]))
    return mesh


def _make_track(**fields: Any) -> Track:
    track = Track(**fields)
    track.values = unchanged(track.values, np.asarray(fields["values"]))
    return track


def _still_there(path: Path | None) -> bool:
    """An asset whose file has gone is saved from memory."""
    return path is not None and path.is_file()


def _pixels_fields(pixels: Pixels) -> dict[str, Any]:
    if pixels.encoded and _still_there(pixels.path):  # A transcoded one has no `encoded`.
        return {"path": pixels.path}
    if pixels.encoded:
        return {"encoded": bytes(pixels.encoded)}
    from PIL import Image

    Image.fromarray(pixels.array).save(file := io.BytesIO(), "PNG", compress_level=1)
    return {"encoded": file.getvalue()}


def _make_pixels(path: Path | None = None, encoded: bytes = b"") -> Pixels:
    return read_image(_file(path)) if path else Pixels.decode(encoded, "an image")


def _file(path: Any) -> Path:
    if not isinstance(path, Path):
        raise TypeError(f'expected {{"$file": ...}}, not {path!r}')
    require_file(path)
    return path


def _code(code: Code | None) -> Path | str | None:
    if code is None:
        return None
    return code.path if _still_there(code.path) else code.text


def _source(code: Any) -> Any:
    return code if code is None or (isinstance(code, str) and "{" in code) else _file(code)


def _shader_fields(shader: Shader) -> dict[str, Any]:
    code = {"surface": _code(shader.surface), "vertex": _code(shader.vertex)}
    return code | {"uniforms": dict(shader.uniforms)}


def _environment_fields(sky: Environment) -> dict[str, Any]:
    source = sky.path if _still_there(sky.path) else sky.panorama
    return {"source": source} | _attributes("background", "intensity", "rotation")(sky)


def _sound_fields(sound: Sound) -> dict[str, Any]:
    if _still_there(sound.path):
        return {"source": sound.path}
    return {"source": sound.samples, "rate": sound.rate}


def _transform_fields(transform: Transform) -> dict[str, Any]:
    rotation: glm.quat = transform.rotation
    turn = [rotation.x, rotation.y, rotation.z, rotation.w]
    return {"position": [*transform.position], "rotation": turn, "scale": [*transform.scale]}


def _skeleton_fields(skeleton: Skeleton) -> dict[str, Any]:
    return {
        "names": list(skeleton.names),
        "parents": skeleton.parents.tolist(),
        "rest": np.hstack(skeleton.rest),
        "inverse_binds": skeleton.inverse_binds,
    }


def _make_skeleton(names: Any, parents: Any, rest: Any, inverse_binds: Any) -> Skeleton:
    bones = [Transform(bone[:3], xyzw(bone[3:7]), bone[7:]) for bone in rest]
    skeleton = Skeleton(list(map(str, names)), parents, bones, inverse_binds)
    skeleton.rest[1][:] = unchanged(skeleton.rest[1], rest[:, 3:7])
    return skeleton


def _light_fields(light: Light) -> dict[str, Any]:
    read = _attributes(*Light.fields)
    return {"kind": light.kind} | _without(read(light), read(Light()))


def _tuned(cls: type[RigidBody | CharacterController]) -> Recipe:
    usual = cls().state()
    return Recipe(lambda c: _without(c.state(), usual), lambda **state: cls.from_state(state))


def _make_model(
    file: ModelFile | None = None,
    nodes: Any = None,
    swapped: Any = (),
    clips: Any = None,
    **about: Any,
) -> Model:
    """A file's model with the edits that were made to it, or one that was built in code."""
    model = file.model if file else Model(())
    swaps = {file.member(*address): new for *address, new in swapped if file}
    model.nodes = model.nodes if nodes is None else list(nodes)
    for part in (part for node in model.nodes for part in node.parts):
        part.mesh, part.material = (swaps.get(old, old) for old in (part.mesh, part.material))
        part.variants = {name: swaps.get(old, old) for name, old in part.variants.items()}
        materials = (part.material, *part.variants.values())
        if not (isinstance(part.mesh, Mesh) and all(isinstance(m, Material) for m in materials)):
            raise TypeError("a model's part needs a Mesh and a Material")
    if clips is not None:
        model.clips = dict(clips)
        model.name, model.extras = str(about["name"]), about["extras"]
        if not all(isinstance(clip, Clip) for clip in model.clips.values()):
            raise TypeError("a model's clips must be Clips")
    return model


_PLAIN_TEXTURE = Texture([[0]]).settings

RECIPES: dict[type, Recipe] = {
    Mesh: Recipe(_mesh_fields, _make_mesh, shared=True),
    Material: Recipe(lambda m: dict(sorted(m.settings.items())), Material, shared=True),
    Pixels: Recipe(_pixels_fields, _make_pixels, shared=True),
    Texture: Recipe(
        lambda t: {"source": t.image} | _without(t.settings, _PLAIN_TEXTURE), Texture, shared=True
    ),
    Shader: Recipe(
        _shader_fields,
        lambda surface, vertex, uniforms: Shader(_source(surface), _source(vertex), uniforms),
        shared=True,
    ),
    Effect: Recipe(
        lambda effect: {"code": _code(effect.code), "uniforms": dict(effect.uniforms)},
        lambda code, uniforms: Effect(_source(code), uniforms),
        shared=True,
    ),
    Clip: Recipe(_attributes("name", "duration", "marks", "tracks"), Clip, shared=True),
    Track: Recipe(
        _attributes("target", "property", "interpolation", "node", "times", "values"), _make_track
    ),
    Model: Recipe(_attributes("name", "extras", "nodes", "clips"), _make_model, shared=True),
    ModelFile: Recipe(
        _attributes("path", "options"),
        lambda path, options: ModelFile(_file(path), options).open(),
        shared=True,
    ),
    Sound: Recipe(_sound_fields, Sound, shared=True),
    Environment: Recipe(_environment_fields, Environment, shared=True),
    Transform: Recipe(_transform_fields, Transform),
    Light: Recipe(_light_fields, Light),
    Skeleton: Recipe(_skeleton_fields, _make_skeleton),
    Morph: Recipe(lambda m: {"weights": m.values.tolist(), "names": list(m.names)}, Morph),
    ModelSource: Recipe(lambda source: {"path": source.path} | source.options, ModelSource),
    RigidBody: _tuned(RigidBody),
    CharacterController: _tuned(CharacterController),
}
