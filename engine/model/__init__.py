"""Asset data that needs no GL: meshes, materials, textures, clips and whole models."""

from engine.model.bounds import Bounds
from engine.model.clip import Clip
from engine.model.color import Color
from engine.model.fields import ColorField, TextureField
from engine.model.format_table import register_format
from engine.model.material import Material
from engine.model.mesh import Mesh
from engine.model.mesh_arrays import MorphTarget
from engine.model.model import Model
from engine.model.nodes import CameraData, LightData, Node, Part, Skin
from engine.model.shader import Effect, Shader
from engine.model.texture import Texture
from engine.model.track import Track

__all__ = [
    "Bounds",
    "CameraData",
    "Clip",
    "Color",
    "ColorField",
    "Effect",
    "LightData",
    "Material",
    "Mesh",
    "Model",
    "MorphTarget",
    "Node",
    "Part",
    "Shader",
    "Skin",
    "Texture",
    "TextureField",
    "Track",
    "register_format",
]
