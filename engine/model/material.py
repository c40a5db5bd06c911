"""How a surface looks."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Self

import numpy as np

from engine.errors import nearest
from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike
from engine.model.material_fields import (
    BaseColor,
    Choice,
    Field,
    Map,
    Note,
    Number,
    ShaderField,
    Tint,
)
from engine.model.material_table import TABLE, TEXELS, Look

WHITE, BLACK = Color(1.0, 1.0, 1.0), Color(0.0, 0.0, 0.0)


class Material:
    """A shared component: an edit shows on every entity that has it.

    Every setting is a keyword and an attribute. A map multiplies the number or colour of the
    same name, and reads the channel that glTF gives it.
    """

    __slots__ = ("__weakref__", "_typed", "look", "row")

    name: Note[str] = Note("")
    shading = Choice("pbr", "phong", "blinn_phong", "unlit")
    alpha_mode = Choice("auto", "opaque", "mask", "blend")
    double_sided: Field[bool, bool] = Field(False)
    cast_shadows: Field[bool, bool] = Field(True)
    shader = ShaderField(None)
    extras: Note[Any] = Note(None)

    color = BaseColor(WHITE, 0)
    metallic = Number(0.0, 4, high=1)
    roughness = Number(0.5, 5, high=1)
    normal_scale = Number(1.0, 6, low=-1e30)
    occlusion_strength = Number(1.0, 7, high=1)
    emissive = Tint(BLACK, 8)
    emissive_strength = Number(1.0, 11)
    specular = Tint(WHITE, 12)
    shininess = Number(32.0, 15)
    ior = Number(1.5, 16)
    specular_strength = Number(1.0, 17, high=1)
    alpha_cutoff = Number(0.5, 18)
    clearcoat = Number(0.0, 20, high=1)
    clearcoat_roughness = Number(0.0, 21, high=1)
    clearcoat_normal_scale = Number(1.0, 22, low=-1e30)
    transmission = Number(0.0, 23, high=1)
    sheen_color = Tint(BLACK, 24)
    sheen_roughness = Number(0.0, 27, high=1)
    attenuation_color = Tint(WHITE, 28)
    attenuation_distance = Number(math.inf, 31, low=1e-30, high=math.inf)
    thickness = Number(0.0, 32)
    anisotropy = Number(0.0, 33, high=1)
    anisotropy_rotation = Number(0.0, 34, low=-1e30)  # degrees
    iridescence = Number(0.0, 36, high=1)
    iridescence_ior = Number(1.3, 37, low=1)
    iridescence_thickness_min = Number(100.0, 38)  # nanometres
    iridescence_thickness = Number(400.0, 39)

    color_map = Map("rgba", srgb=True)
    normal_map = Map("rgb")
    metallic_map = Map("b")
    roughness_map = Map("g")
    occlusion_map = Map("r")
    emissive_map = Map("rgb", srgb=True)
    specular_map = Map("rgb", srgb=True)
    opacity_map = Map("r")
    specular_strength_map = Map("a")
    clearcoat_map = Map("r")
    clearcoat_roughness_map = Map("g")
    clearcoat_normal_map = Map("rgb")
    sheen_color_map = Map("rgb", srgb=True)
    sheen_roughness_map = Map("a")
    transmission_map = Map("r")
    thickness_map = Map("g")
    anisotropy_map = Map("rgb")
    iridescence_map = Map("r")
    iridescence_thickness_map = Map("g")

    def __init__(self, color: ColorLike | None = None, **settings: Any) -> None:
        self._typed: dict[str, Any] = {}
        self.row = TABLE.allocate()
        self.look = _PLAIN
        with TABLE.lock:
            TABLE.numbers[self.row] = _DEFAULT_NUMBERS
            TABLE.look_ids[self.row], TABLE.bulk_edited[self.row] = _PLAIN.id, False
        changed = Material.color.store(self, WHITE if color is None else color)
        # A map times a default of nothing would show nothing.
        for name in settings.keys() & _FULL_UNDER_A_MAP.keys():
            if settings[name] is not None:
                settings.setdefault(name.removesuffix("_map"), _FULL_UNDER_A_MAP[name])
        for name, value in settings.items():
            if name not in FIELDS:
                raise TypeError(f"Material has no setting {name!r}{nearest(name, FIELDS)}")
            changed |= FIELDS[name].store(self, value)
        if changed:
            self.look = self._current_look()
            with TABLE.lock:
                TABLE.look_ids[self.row] = self.look.id

    def __del__(self, release: Any = TABLE.free.append) -> None:
        if hasattr(self, "row"):
            release(self.row)

    @property
    def _values(self) -> dict[str, Any]:
        """The settings that were given, with whatever `world.arrays` wrote since."""
        if TABLE.bulk_edited[self.row]:
            TABLE.bulk_edited[self.row] = False
            r, g, b, _, metallic, roughness = TABLE.numbers[self.row, :6].tolist()
            color = Color.from_linear(r, g, b, self._typed["color"].a)
            self._typed.update(color=color, metallic=metallic, roughness=roughness)
        return self._typed

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments that make this material again."""
        mapped = [n.removesuffix("_map") for n in _FULL_UNDER_A_MAP if self._values.get(n)]
        return {name: FIELDS[name].default for name in mapped} | self._values

    def replace(self, **changes: Any) -> Self:
        """A new material with these settings changed, sharing this one's textures."""
        return type(self)(**self.settings | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.settings), ()  # A copy needs a row of its own.

    def __repr__(self) -> str:
        return f"Material({', '.join(f'{k}={v!r}' for k, v in self._values.items())})"

    def _refresh_look(self) -> None:
        look = self._current_look()
        if look is not self.look:
            with TABLE.lock:
                self.look, TABLE.look_ids[self.row] = look, look.id
                TABLE.look_version += 1

    def _current_look(self) -> Look:
        values = self._values
        changed = {n for n in values if n != "extras" and values[n] != FIELDS[n].default}
        features = frozenset(_FEATURES[name] for name in changed & _FEATURES.keys())
        maps = tuple((name, self._values[name]) for name in MAPS if name in changed)
        sided, casts = bool(self.double_sided), bool(self.cast_shadows)
        return TABLE.intern(
            Look(self.shading, self._resolved_alpha(), sided, casts, features, maps, self.shader)
        )

    def _resolved_alpha(self) -> str:
        if self.alpha_mode != "auto":
            return self.alpha_mode
        if self.color.a < 1 or self.opacity_map:
            return "blend"
        if self.color_map is None:
            return "opaque"
        self.color_map.image.dependents.add(self)
        return self.color_map.image.alpha_mode


FIELDS: dict[str, Field[Any, Any]] = {
    name: field for name, field in vars(Material).items() if isinstance(field, Field)
}
MAPS = {name: field for name, field in FIELDS.items() if isinstance(field, Map)}

# The shader feature that each setting turns on when it leaves its default.
_FEATURES = {
    "emissive": "emissive",
    "specular": "specular",
    "specular_map": "specular",
    "specular_strength": "specular",
    "specular_strength_map": "specular",
    "ior": "specular",
    "clearcoat": "clearcoat",
    "sheen_color": "sheen",
    "transmission": "transmission",
    "anisotropy": "anisotropy",
    "iridescence": "iridescence",
}
_FULL_UNDER_A_MAP = {
    f"{name}_map": 1.0
    for name in ("metallic", "roughness", "emissive", "clearcoat", "sheen_color", "transmission")
}
_PLAIN = TABLE.intern(Look("pbr", "opaque", False, True, frozenset(), (), None))


def _default_numbers() -> Floats:
    row = np.zeros(TEXELS * 4, np.float32)
    for field in FIELDS.values():
        if field.slot is not None:
            numbers = field.numbers(field.default)
            row[field.slot : field.slot + len(numbers)] = numbers
    return row


_DEFAULT_NUMBERS = _default_numbers()
