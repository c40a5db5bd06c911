"""The images and shader code that a world draws with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from engine.model.fields import TextureField
from engine.model.material import Material
from engine.model.material_table import TABLE
from engine.model.pixels import Pixels
from engine.model.shader import Code
from engine.model.texture import Texture
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.schema import Record


def images_and_code(world: Scene) -> set[Pixels | Code]:
    """Materials are found by their looks, of which there are few however large the world is."""
    with TABLE.lock:
        looks = list(TABLE.keys.values())
    shaders = [look.shader for look in looks if look.shader]
    effects = [effect for _, camera in world.query(Camera) for effect in camera.effects]
    candidates: Iterable[object] = (
        *(texture for look in looks for _, texture in look.maps),
        *(world.environment.pictures if world.environment else ()),
        *_component_textures(world),
        *(value for shader in shaders for value in shader.uniforms.values()),
        *(value for effect in effects for value in effect.uniforms.values()),
        *(code for shader in shaders for code in shader.codes),
        *(effect.code for effect in effects),
    )
    assets = (asset for asset in candidates if isinstance(asset, Texture | Code))
    return {asset.image if isinstance(asset, Texture) else asset for asset in assets}


def _component_textures(world: Scene) -> Iterator[Texture | None]:
    """Those of pictures, sprites, particles, and any other component with a `TextureField`."""
    for cls in list(world.registry.infos):
        if issubclass(cls, Record) and not issubclass(cls, Material):
            for name, field in cls.fields.items():
                if isinstance(field, TextureField):
                    yield from {getattr(each, name) for _, each in world.query(cls)}
