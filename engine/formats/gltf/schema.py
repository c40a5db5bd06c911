"""The JSON of glTF's core, as typed structs for the reader and the writer."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta

Index: TypeAlias = Annotated[int, Meta(ge=0, le=2**40)]  # Also a count, an offset or a length.
Real: TypeAlias = Annotated[float, Meta(ge=-3.4028235e38, le=3.4028235e38)]  # Fits a float32.
Vec2: TypeAlias = tuple[Real, Real]
Vec3: TypeAlias = tuple[Real, Real, Real]
Vec4: TypeAlias = tuple[Real, Real, Real, Real]

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
ATTRIBUTES = {
    "POSITION": "positions",
    "NORMAL": "normals",
    "TANGENT": "tangents",
    "TEXCOORD_0": "uvs",
    "TEXCOORD_1": "uvs2",
    "COLOR_0": "colors",
}
POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
NEAREST, LINEAR, NEAREST_MIPMAP_LINEAR, LINEAR_MIPMAP_LINEAR = 9728, 9729, 9986, 9987
WRAPS: dict[int, Literal["repeat", "clamp", "mirror"]] = {
    10497: "repeat",
    33071: "clamp",
    33648: "mirror",
}
PROPERTIES: dict[str, Literal["position", "rotation", "scale", "weights"]] = {
    "translation": "position",
    "rotation": "rotation",
    "scale": "scale",
    "weights": "weights",
}
INTERPOLATIONS: dict[str, Literal["linear", "step", "cubic"]] = {
    "LINEAR": "linear",
    "STEP": "step",
    "CUBICSPLINE": "cubic",
}


class Struct(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """Keys that are not declared are ignored, as the specification asks."""


S = TypeVar("S", bound=Struct)


def lean(kind: type[S], **values: Any) -> S:
    """A struct that leaves out of the JSON what is empty or equal to its default."""
    defaults = dict(zip(kind.__struct_fields__[::-1], kind.__struct_defaults__[::-1], strict=False))
    return kind(**{k: v for k, v in values.items() if v not in (defaults.get(k), None, {})})


class Item(Struct, kw_only=True):
    """What any glTF object may have."""

    name: str | None = None
    extensions: dict[str, Any] | None = None
    extras: Any = None


class Asset(Item):
    version: str
    min_version: str | None = None
    generator: Any = None


class Buffer(Item):
    byte_length: Index
    uri: str | None = None


class BufferView(Item):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0
    target: int | None = None


class SparseIndices(Struct):
    buffer_view: Index
    component_type: int
    byte_offset: Index = 0


class SparseValues(Struct):
    buffer_view: Index
    byte_offset: Index = 0


class Sparse(Struct):
    count: Index
    indices: SparseIndices
    values: SparseValues


class Accessor(Struct):
    component_type: int
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None
    min: Any = None  # Written, never trusted.
    max: Any = None


class Primitive(Item):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = TRIANGLES
    targets: list[dict[str, Index]] = []


class Mesh(Item):
    primitives: list[Primitive]
    weights: tuple[Real, ...] = ()


class Image(Item):
    uri: str | None = None
    buffer_view: Index | None = None
    mime_type: str | None = None


class Sampler(Struct):
    mag_filter: int | None = None
    min_filter: int | None = None
    wrap_s: int = 10497
    wrap_t: int = 10497


class Texture(Item):
    source: Index | None = None
    sampler: Index | None = None


class TextureInfo(Item):
    index: Index
    tex_coord: Index = 0
    scale: Real = 1.0  # Of a normal map.
    strength: Real = 1.0  # Of an occlusion map.


def key(name: str, default: Any = None) -> Any:
    """A field of a material block: named as `engine.Material`'s setting, stored under `name`."""
    return msgspec.field(name=name, default=default)


class MetallicRoughness(Struct):
    color: Vec4 = key("baseColorFactor", (1.0, 1.0, 1.0, 1.0))
    color_map: TextureInfo | None = key("baseColorTexture")
    metallic: Real = key("metallicFactor", 1.0)
    roughness: Real = key("roughnessFactor", 1.0)
    roughness_map: TextureInfo | None = key("metallicRoughnessTexture")


class Material(Item):
    pbr_metallic_roughness: MetallicRoughness | None = None
    normal_map: TextureInfo | None = key("normalTexture")
    occlusion_map: TextureInfo | None = key("occlusionTexture")
    emissive_map: TextureInfo | None = key("emissiveTexture")
    emissive: Vec3 = key("emissiveFactor", (0.0, 0.0, 0.0))
    alpha_mode: str = "OPAQUE"
    alpha_cutoff: Real = 0.5
    double_sided: bool = False


class Perspective(Struct):
    yfov: Real
    znear: Real
    zfar: Real | None = None


class Orthographic(Struct):
    xmag: Real
    ymag: Real
    znear: Real
    zfar: Real


class Camera(Item):
    type: str
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Skin(Item):
    joints: Annotated[list[Index], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Node(Item):
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    matrix: Annotated[list[Real], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec4 = (0.0, 0.0, 0.0, 1.0)
    scale: Vec3 = (1.0, 1.0, 1.0)
    weights: tuple[Real, ...] = ()


class Scene(Item):
    nodes: list[Index] = []


class ChannelTarget(Item):
    path: str
    node: Index | None = None


class Channel(Struct):
    sampler: Index
    target: ChannelTarget


class AnimationSampler(Struct):
    input: Index
    output: Index
    interpolation: str = "LINEAR"


class Animation(Item):
    channels: list[Channel] = []
    samplers: list[AnimationSampler] = []


class Gltf(Item):
    asset: Asset
    extensions_used: list[str] = []
    extensions_required: list[str] = []
    scene: Index | None = None
    scenes: list[Scene] = []
    nodes: list[Node] = []
    cameras: list[Camera] = []
    meshes: list[Mesh] = []
    skins: list[Skin] = []
    animations: list[Animation] = []
    materials: list[Material] = []
    textures: list[Texture] = []
    samplers: list[Sampler] = []
    images: list[Image] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []
