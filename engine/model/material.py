"""How a surface looks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Ints, as_slice
from engine.model.color import Color, to_linear, to_srgb
from engine.model.fields import ColorField, LightColorField, TextureField, to_color
from engine.model.material_table import PAGE, TABLE, TEXELS, MaterialKey
from engine.model.shader import Shader
from engine.schema import Field, Record, TakesFields, field

WHITE, BLACK = Color(1.0, 1.0, 1.0), Color(0.0, 0.0, 0.0)
_MOST = 1e30  # Shaders multiply these in 32 bits.


class MapField(TextureField):
    """A texture slot. `channels` is what it reads, after glTF; `srgb` says it holds colour."""

    def __init__(self, channels: str, srgb: bool = False) -> None:
        super().__init__(None)
        self.channels, self.srgb = channels, srgb


def _number(default: float, low: float = 0, high: float = _MOST, unit: str = "") -> Any:
    return field(default, low=low, high=high, unit=unit)


class Material(Record):
    """A shared component: an edit shows on every entity that has it.

    Every setting is a keyword and an attribute. A map multiplies the number or colour of the
    same name, and reads the channel that glTF gives it. On a model's root, it dresses every part.
    """

    shared = True

    color: ColorField = ColorField(
        WHITE, convert=lambda v, n: WHITE if v is None else to_color(v, n)
    )
    _: KW_ONLY
    name: str = ""
    shading: Literal["pbr", "phong", "blinn_phong", "unlit"] = "pbr"
    alpha_mode: Literal["auto", "opaque", "mask", "blend"] = "auto"
    double_sided: bool = False
    cast_shadows: bool = True
    shader: Shader | None = None
    extras: Any = None
    # The colour's alpha in its file. Below that it fades, though the file said opaque or masked.
    loaded_alpha: float | None = field(None, low=0, high=1, internal=True)

    # Numbers and colours fill a row of the material table, in this order.
    metallic: float = _number(0.0, high=1)
    roughness: float = _number(0.5, high=1)
    normal_scale: float = _number(1.0, low=-_MOST)
    occlusion_strength: float = _number(1.0, high=1)
    emissive: LightColorField = LightColorField(BLACK)
    emissive_strength: float = _number(1.0)
    specular: LightColorField = LightColorField(WHITE)
    shininess: float = _number(32.0)
    ior: float = _number(1.5)
    specular_strength: float = _number(1.0, high=1)
    alpha_cutoff: float = _number(0.5)
    dispersion: float = _number(0.0)
    clearcoat: float = _number(0.0, high=1)
    clearcoat_roughness: float = _number(0.0, high=1)
    clearcoat_normal_scale: float = _number(1.0, low=-_MOST)
    transmission: float = _number(0.0, high=1)
    sheen_color: LightColorField = LightColorField(BLACK)
    sheen_roughness: float = _number(0.0, high=1)
    attenuation_color: LightColorField = LightColorField(WHITE)
    attenuation_distance: float = _number(math.inf, 1 / _MOST, math.inf, "m")
    thickness: float = _number(0.0, unit="m")
    anisotropy: float = _number(0.0, high=1)
    anisotropy_rotation: float = _number(0.0, low=-_MOST, unit="degrees")
    iridescence: float = _number(0.0, high=1)
    iridescence_ior: float = _number(1.3, low=1)
    iridescence_thickness_min: float = _number(100.0, unit="nm")
    iridescence_thickness: float = _number(400.0, unit="nm")
    point_size: float = _number(3.0, low=1, high=255, unit="pixels")

    color_map: MapField = MapField("rgba", srgb=True)
    normal_map: MapField = MapField("rgb")
    metallic_map: MapField = MapField("b")
    roughness_map: MapField = MapField("g")
    occlusion_map: MapField = MapField("r")
    emissive_map: MapField = MapField("rgb", srgb=True)
    specular_map: MapField = MapField("rgb", srgb=True)
    opacity_map: MapField = MapField("r")
    specular_strength_map: MapField = MapField("a")
    clearcoat_map: MapField = MapField("r")
    clearcoat_roughness_map: MapField = MapField("g")
    clearcoat_normal_map: MapField = MapField("rgb")
    sheen_color_map: MapField = MapField("rgb", srgb=True)
    sheen_roughness_map: MapField = MapField("a")
    transmission_map: MapField = MapField("r")
    thickness_map: MapField = MapField("g")
    anisotropy_map: MapField = MapField("rgb")
    iridescence_map: MapField = MapField("r")
    iridescence_thickness_map: MapField = MapField("g")

    if TYPE_CHECKING:
        row: ClassVar[int]  # In the material table.
        key: ClassVar[MaterialKey]

    def _fill(self, values: Mapping[str, Any]) -> None:
        self._given: dict[str, Any] = {"color": WHITE}
        self._made = False
        row = TABLE.allocate()
        vars(self).update(row=row, key=_PLAIN)
        with TABLE.lock:
            TABLE.numbers[row] = _DEFAULT_NUMBERS
            TABLE.write(row, 0, ())
            TABLE.key_ids[row], TABLE.bulk_edited[row] = _PLAIN.id, False
        # A map times a default of nothing would show nothing.
        full = {n[:-4]: 1.0 for n in _FULL_UNDER_A_MAP if values.get(n) is not None}
        super()._fill(full | dict(values))
        if values.keys() - _NOT_IN_KEY or self._given["color"].a < 1:
            vars(self)["key"] = key = self._current_key()
            with TABLE.lock:
                TABLE.key_ids[row] = key.id
        self._made = True

    def __del__(self, release: Any = TABLE.free.append) -> None:
        if hasattr(self, "row"):
            release(self.row)

    @property
    def _values(self) -> dict[str, Any]:
        """The settings that were given, with whatever `world.arrays` wrote since."""
        if TABLE.bulk_edited[self.row]:
            TABLE.bulk_edited[self.row] = False
            numbers = {name: TABLE.numbers[self.row, at].tolist() for name, at in _COLUMNS.items()}
            color = Color.from_linear(*numbers["color"])._replace(a=self._given["color"].a)
            self._given.update(numbers, color=color)
        return self._given

    def get_field(self, declared: Field[Any, Any]) -> Any:
        return self._values.get(
            declared.name, declared.factory() if declared.factory else declared.default
        )

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        name, values = declared.name, self._values
        old, values[name] = values.get(name, declared.default), value
        if name in SLOTS:
            TABLE.write(self.row, SLOTS[name].start, _numbers(name, value))
        if self._made and name == "alpha_mode":
            values.pop("loaded_alpha", None)  # The mode is the user's own now.
        if self._made and (name not in _NOT_IN_KEY or (name == "color" and old.a != value.a)):
            self.refresh_key()

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments that make this material again."""
        mapped = [name[:-4] for name in _FULL_UNDER_A_MAP if self._values.get(name)]
        given = {name: value for name, value in self._values.items() if name != "loaded_alpha"}
        return {name: self.fields[name].default for name in mapped} | given

    def to_state(self) -> dict[str, Any]:
        return {n: v for n, v in (self.settings | self._values).items() if self.fields[n].saved}

    def __reduce__(self) -> tuple[Any, ...]:
        make, state, others = super().__reduce__()
        return make, state, {k: v for k, v in others.items() if k not in ("row", "key")} or None

    @TakesFields
    def replace(self, **changes: Any) -> Self:
        """A new material with these settings changed, sharing this one's textures."""
        kept = {} if "alpha_mode" in changes else self._values
        return self.from_state(self.settings | kept | changes)

    def refresh_key(self) -> None:
        """Internal: regroup it for drawing, after a change to a setting or its map's alpha."""
        key = self._current_key()
        if key is not self.key:
            with TABLE.lock:
                vars(self)["key"], TABLE.key_ids[self.row] = key, key.id
                TABLE.key_version += 1

    def _current_key(self) -> MaterialKey:
        values = self._values
        changed = {n for n in values.keys() - _NOT_IN_KEY if values[n] != self.fields[n].default}
        features = frozenset(_FEATURES[name] for name in changed & _FEATURES.keys())
        maps = tuple((name, values[name]) for name in MAPS if name in changed)
        sided, casts, alpha = self.double_sided, self.cast_shadows, self._resolved_alpha()
        if alpha == "blend" and self.alpha_mode == "opaque":
            features |= {"solid_maps"}  # Their alpha counts no more than before it faded.
        return TABLE.intern(self.shading, alpha, sided, casts, features, maps, self.shader)

    def _resolved_alpha(self) -> str:
        if self.alpha_mode != "auto":
            return "blend" if self.color.a < (self.loaded_alpha or 0) else self.alpha_mode
        if self.color.a < 1 or self.opacity_map:
            return "blend"
        if self.color_map is None:
            return "opaque"
        self.color_map.image.dependents.add(self)
        return self.color_map.image.alpha_mode


def _numbers(name: str, value: Any) -> tuple[float, ...]:
    """A setting as shaders read it."""
    if isinstance(value, Color):
        return (*value.linear, value.a) if name == "color" else value.linear
    return (min(value, _MOST),)


def _lay_out() -> tuple[dict[str, slice], NDArray[Any]]:
    slots: dict[str, slice] = {}
    row: tuple[float, ...] = ()
    for name, declared in Material.fields.items():
        if isinstance(declared.default, float | Color):
            numbers = _numbers(name, declared.default)
            row += (0.0,) * (-len(row) % 4 * (len(numbers) > 1))  # A colour starts a texel.
            slots[name] = slice(len(row), len(row) + len(numbers))
            row += numbers
    return slots, np.pad(np.array(row, np.float32), (0, 4 * TEXELS - len(row)))


SLOTS, _DEFAULT_NUMBERS = _lay_out()  # Shaders' accessors are made from SLOTS.
MAPS = {name: each for name, each in Material.fields.items() if isinstance(each, MapField)}

# The shader feature that each setting turns on when it leaves its default.
_FEATURES = {
    **{n: n for n in ("emissive", "clearcoat", "transmission", "anisotropy", "iridescence")},
    **{f"specular{n}": "specular" for n in ("", "_map", "_strength", "_strength_map")},
    "ior": "specular",
    "sheen_color": "sheen",
    "dispersion": "dispersion",
}
_NOT_IN_KEY = SLOTS.keys() - _FEATURES.keys() | {"name", "extras"}
_FULL_UNDER_A_MAP = [
    f"{name}_map"
    for name in ("metallic", "roughness", "emissive", "clearcoat", "sheen_color", "transmission")
]
_PLAIN = TABLE.intern("pbr", "opaque", False, True, frozenset(), (), None)
_COLUMNS: dict[str, Any] = {"color": slice(0, 3)}
_COLUMNS |= {name: SLOTS[name].start for name in ("metallic", "roughness")}


class MaterialColumns:
    """Materials' most animated numbers, for `world.arrays(Material)`. `color` is (n, 3) sRGB."""

    names = tuple(_COLUMNS)

    @staticmethod
    def row_of(material: Material) -> int:
        return material.row

    def read(self, name: str, rows: Ints | slice) -> NDArray[Any]:
        values = TABLE.numbers[as_slice(rows), _COLUMNS[name]].copy()
        return to_srgb(values).clip(0, 1) if name == "color" else values

    def valid(self, name: str, values: NDArray[Any]) -> bool:
        return not values.size or bool(0 <= values.min() <= values.max() <= 1)

    def write(self, name: str, rows: Ints | slice, values: NDArray[Any]) -> None:
        where = as_slice(rows)
        with TABLE.lock:
            TABLE.numbers[where, _COLUMNS[name]] = to_linear(values) if name == "color" else values
            TABLE.bulk_edited[where] = True
            TABLE.page_versions[np.r_[where] // PAGE] = TABLE.version = TABLE.version + 1
