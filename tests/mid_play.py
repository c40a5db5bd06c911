"""The users' classes of saving/mid_play, and a report of a world that reads only public names."""

import enum
import hashlib
import math
import os
import random
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageFont
from pyglm import glm

import engine
from engine import Camera, Collider, Column, Follow, Packed, Text


class Team(enum.Enum):
    RED = 1
    BLUE = 2


class Powers(enum.Flag):
    FLY = 1
    SWIM = 2


class Cell(NamedTuple):
    x: int
    team: Team


class Boss:
    pass


@dataclass(frozen=True)
class Item:
    weight: float = 1.0


@dataclass
class Unit:
    target: int
    items: list[Item] = field(default_factory=list)
    task: Any = field(default=None, metadata={"saved": False})


@dataclass
class Captain(Unit):
    rank: int = 1
    pay: int = field(init=False)

    def __post_init__(self):
        self.pay = 10 * self.rank
        self.title = f"rank {self.rank}"


@dataclass(slots=True)
class Chest:
    contents: Any = None


@dataclass
class Vault:
    """It keeps state under a private name."""

    _code: int = 0


class Drift(Packed):
    velocity = Column((0.0, 0.0, 0.0))
    reach = Column(math.inf)


class Homing(Drift):
    prey = Column(0)


@dataclass(eq=False)
class Score(Text):
    points: int = 0


@dataclass(eq=False)
class Minimap(Camera):
    zoom: float = 1.0


@dataclass(eq=False)
class Chase(Follow):
    pass


@dataclass(frozen=True)
class Ice(Collider):
    melts: bool = False


CLASSES = [
    Team, Powers, Cell, Boss, Item, Unit, Captain, Chest, Vault, Drift, Homing, Score, Minimap,
    Chase, Ice,
]  # fmt: skip

_WIDGET = "z anchor offset margin "
_LAYER = "current playing paused time speed weights weight mask "
_ATTRIBUTES = {
    "AnimationLayer": _LAYER,
    "Animator": "root_motion in_place clips",
    "Bar": _WIDGET + "value maximum size color background",
    "Button": _WIDGET + "text size font_size color background font enabled",
    "Camera": "fov near far tone_map exposure height viewport target active ambient_occlusion "
    "bloom effects debug",
    "CharacterController": "height radius step_height max_slope origin_height gravity_scale "
    "push_force layer collides_with ignores move_velocity vertical_speed velocity grounded ground "
    "ground_normal",
    "Clip": "name duration marks tracks",
    "Clock": "time steps fixed_dt time_scale paused blend",
    "Collider": "shape size radius height source offset friction bounce trigger layer "
    "collides_with ignores",
    "Effect": "uniforms",
    "Environment": "background intensity rotation panorama path",
    "Extras": "value",
    "FirstPerson": "target eye_height speed sensitivity capture enabled",
    "Fly": "speed sensitivity enabled",
    "Fog": "color distance start",
    "Follow": "target distance yaw pitch offset lag chase avoid_walls sensitivity enabled",
    "Hidden": "",
    "Label": "z text offset font_size color font outline max_distance",
    "Light": "kind color intensity range shadows ambient specular attenuation inner_angle "
    "outer_angle",
    "LookAtIK": "target axis weight limit",
    "Material": "name shading alpha_mode double_sided cast_shadows shader extras color metallic "
    "roughness emissive emissive_strength transmission clearcoat color_map normal_map",
    "Mesh": "name positions indices uvs colors joints weights topology flat morphs",
    "Model": "name path variants clips",
    "ModelInstance": "model variant",
    "ModelSource": "path state",
    "Morph": "weights",
    "MorphTarget": "name positions",
    "Orbit": "target distance yaw pitch offset spin sensitivity enabled",
    "ParticleEmitter": "rate bursts lifetime speed direction spread radius gravity drag size color "
    "texture additive emitting duration despawn_when_done max_particles seed time count positions",
    "Picture": _WIDGET + "texture size color fill",
    "RigidBody": "kind mass damping angular_damping gravity_scale lock_position lock_rotation ccd "
    "velocity angular_velocity sleeping",
    "Shader": "uniforms",
    "Skeleton": "names parents inverse_binds world_matrices",
    "Sound": "duration rate samples path",
    "SoundSource": "sound loop volume pitch positional distance playing",
    "Text": _WIDGET + "text font_size color font width align",
    "Texture": "pixels wrap filter mipmaps uv_set offset scale rotation",
    "Track": "target property interpolation times values",
    "Transform": "position scale world_matrix",
    "TwoBoneIK": "target pole weight",
}
ATTRIBUTES = {getattr(engine, name): names.split() for name, names in _ATTRIBUTES.items()} | {
    Boss: [], Item: ["weight"], Unit: ["target", "items", "task"], Chest: ["contents"],
    Captain: ["rank", "pay", "title"], Vault: ["_code"], Drift: ["velocity", "reach"],
    Homing: ["prey"], Score: ["points"], Minimap: ["zoom"], Ice: ["melts"],
}  # fmt: skip
EVENTS = [
    engine.ClipEnded, engine.MarkPassed, engine.CollisionStarted, engine.CollisionEnded,
    engine.TriggerEntered, engine.TriggerExited,
]  # fmt: skip


def write_font(folder):
    (folder / "font.ttf").write_bytes(ImageFont.load_default(12).font_bytes)


def plain(value):
    """A value as JSON can hold it. A long array is cut down to a few sums."""
    if isinstance(value, enum.Enum):
        return str(value)
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, float):
        return round(value, 5) if math.isfinite(value) else repr(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, os.PathLike):
        return os.path.split(value)[1]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()[:8]
    if isinstance(value, random.Random):
        return hashlib.sha256(repr(value.getstate()).encode()).hexdigest()[:8]
    if isinstance(value, np.random.Generator):
        return str(value.bit_generator.state["state"])
    if isinstance(value, np.ndarray):
        flat = value.astype(float).ravel()
        if flat.size > 4:
            flat = [flat.mean(), flat.std(), flat @ np.cos(np.arange(flat.size)) / flat.size]
        return [list(value.shape), *map(plain, flat)]
    if known := [cls for cls in ATTRIBUTES if isinstance(value, cls)]:
        return {name: plain(getattr(value, name)) for cls in known for name in ATTRIBUTES[cls]}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, glm.mat4):
        return [plain(number) for column in value for number in column]
    return [plain(item) for item in value]


def report(world):
    """By place, such as "7 hero: Animator", what the world says of itself."""
    found = {
        "clock": plain(world.clock),
        "environment": plain(world.environment),
        "fog": plain(world.fog),
        "gravity": plain(world.physics.gravity),
        "entities": world.entities(),
    }
    for entity in world.entities():
        label = f"{entity} {world.try_get(entity, engine.Name) or ''}".strip()
        components = world.components(entity)
        found[label] = {
            "components": sorted(type(component).__name__ for component in components),
            "parent": world.parent(entity),
            "children": world.children(entity),
        }
        for component in components:
            if not isinstance(component, engine.Name):
                found[f"{label}: {type(component).__name__}"] = plain(component)
            if type(component) is engine.Mesh:
                found[f"{label}: triangles"] = plain(world.triangles(entity))
            if type(component) in (engine.RigidBody, engine.CharacterController):
                found[f"{label}: touching"] = world.physics.touching(entity)
                found[f"{label}: true position"] = plain(world.physics.position(entity))
    found["upper layer"] = plain(world.get(world.find("dancer"), engine.Animator).layer("arms"))
    found["gate's top"] = plain(world.physics.raycast((60.1, 5, 0), (0, -1, 0)).distance)
    return found


def play_on(world):
    """Half a second more. Gives the events of that time."""
    events = []
    for event_type in EVENTS:
        world.on(event_type, events.append)
    for _ in range(50):
        world.step(0.01)
    names = ("a", "b", "trigger", "entity", "clip", "mark", "layer")
    return sorted(
        [type(event).__name__, *(str(getattr(event, n)) for n in names if hasattr(event, n))]
        for event in events
    )


SAMPLES = [
    None, True, 10**30, 0.1, -math.inf, 'a "b"\n名前', b"\0\xff", (1, (2.0, [3])), {"$": 1},
    {1: "a", (2, 3): Team.RED}, {3, 1, 2}, frozenset("a"), deque([1], 4), Cell(1, Team.BLUE),
    Powers.FLY | Powers.SWIM, engine.Name("n"), engine.Color(0.1, 0.2, 0.3), glm.vec3(0.5, 2, 3),
    glm.ivec2(1, 2), glm.quat(0.1, 0.2, 0.3, 0.4), glm.mat4(*range(16)), np.float32(0.5),
    np.arange(6).reshape(2, 3), np.linspace(0, 1, 300), random.Random(1), np.random.default_rng(2),
    Drift((1, 2, 3)), engine.Transform((1, 2, 3)), Collider.sphere(2), engine.Light.spot("red"),
]  # fmt: skip
