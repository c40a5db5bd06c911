"""A world made of the files on a command line: laid out, lit, posed and framed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np
from pyglm import glm

from engine.animation import AnimationSystem, Animator
from engine.cameras import Orbit
from engine.cameras.system import place_cameras
from engine.cli import loading
from engine.cli.presenting import balance_lights, faces_away, make_visible
from engine.cli.settings import Settings
from engine.errors import nearest, printable
from engine.formats.placement import rescale
from engine.geometry.arrays import Floats
from engine.model import Bounds, Clip, Model
from engine.scene import Camera, Environment, IndirectLight, Light, ModelInstance, Name, Transform
from engine.scene.framing import framing
from engine.world import World

_YAW, _PITCH = 25.0, -20.0
_GAP = 0.15  # Between models, each of which is scaled to fit a unit cube.
_POSES = 48  # At which a clip is measured.


class Preview:
    """The world that `engine view` or `engine render` shows, made once for the command.

    `orbit` is a camera of ours; it is `camera` unless the file has an active one.
    """

    def __init__(self, settings: Settings, models: Sequence[Model], animate: bool) -> None:
        """With `animate`, a model plays its first clip unless the settings name another."""
        self.world = world = _world_for(settings)
        self._angles = _YAW, _PITCH
        for file, model in zip(settings.models, models, strict=True):
            notes = make_visible(model)
            loading.warn(file, [*model.warnings, *notes])
        if settings.angle:
            self._angles = settings.angle[0], -settings.angle[1]
        elif len(models) > 1:
            self._angles = 0.0, _PITCH / 2
        elif models and faces_away(models[0], self._toward_eye()):
            self._angles = _YAW + 180, -_PITCH
        sun = max((balance_lights(model, self._toward_eye()) for model in models), default=0.0)
        self._loose = [world.spawn(model) for model in models]
        _set_environment(world, settings)
        if settings.variant is not None:
            self.show_variant(_pick("variant", settings.variant, self.variants()))
        self.clip: str | None = None
        self._playing: dict[int, Clip] = {}
        if settings.clip is not None:
            self.play(_pick("clip", settings.clip, self.clips()))
        elif models and (animate or settings.time is not None):
            self.play(None)
        aspect = settings.size[0] / settings.size[1]
        if len(models) > 1:
            self._arrange(aspect, settings.angle is not None)
        if sun:
            place = glm.vec3(-2, 5 if self._angles[1] <= 0 else -5, 4)
            turn = round((self._angles[0] - _YAW) / 90) * math.pi / 2  # It stays on the near side.
            place = glm.rotateY(place, turn)
            world.spawn(Light.sun(intensity=sun), Transform.looking_at((0, 0, 0), position=place))
        own = world.main_camera()
        self.orbit = world.spawn(Name("orbit"), Camera(active=own is None))
        self.camera = own or self.orbit
        self.frame(aspect)
        self.seek(settings.time or 0.0)
        if settings.angle:
            self.look_through(self.orbit)
        if settings.camera is not None:
            theirs = self.cameras()
            del theirs[self.orbit]
            names = list(theirs.values())
            self.look_through(list(theirs)[names.index(_pick("camera", settings.camera, names))])
        if settings.debug:
            self.show_debug(settings.debug)

    def _toward_eye(self) -> Floats:
        return -np.array(Transform(euler=(*self._angles, 0)).forward)

    def instances(self) -> dict[int, ModelInstance]:
        return dict(self.world.query(ModelInstance))

    def clips(self) -> list[str]:
        return _each_once(instance.model.clips for instance in self.instances().values())

    def variants(self) -> list[str]:
        return _each_once(instance.model.variants for instance in self.instances().values())

    def cameras(self) -> dict[int, str]:
        usable = (entity for entity, camera in self.world.query(Camera) if not camera.target)
        return {e: str(self.world.try_get(e, Name) or f"camera {e}") for e in usable}

    def show_variant(self, name: str | None) -> None:
        for instance in self.instances().values():
            instance.variant = name if name in instance.model.variants else None

    def show_debug(self, view: str | None) -> None:
        for _, camera in self.world.query(Camera):
            if not camera.target:
                camera.debug = view  # type: ignore[assignment]

    def look_through(self, camera: int) -> None:
        self.camera = camera
        for entity in self.cameras():
            self.world.get(entity, Camera).active = entity == camera

    def play(self, name: str | None) -> None:
        """Play a clip on each model that has it; for None, each one's first."""
        self._playing = {}
        for root, instance in self.instances().items():
            clips = instance.model.clips
            if (wanted := name or next(iter(clips), None)) in clips:
                self._playing[root] = clips[wanted]
                self.world.get(root, Animator).play(wanted)
        self.clip = next((clip.name for clip in self._playing.values()), None)

    def adopt_reloaded(self) -> None:
        """Let go of the clips and cameras that an edited file no longer has."""
        instances = self.instances()
        self._playing = {
            root: instances[root].model.clips[clip.name]
            for root, clip in self._playing.items()
            if root in instances and clip.name in instances[root].model.clips
        }
        if not self.world.exists(self.camera):
            self.look_through(self.world.main_camera() or self.orbit)

    @property
    def duration(self) -> float:
        """Of the longest clip that was asked for."""
        return max((clip.duration for clip in self._playing.values()), default=0.0)

    def seek(self, seconds: float, loop: bool = True) -> None:
        """Pose the clips at a time, and let them go on from there."""
        for root, clip in self._playing.items():
            self.world.get(root, Animator).play(clip.name, start=seconds, loop=loop)
        AnimationSystem(self.world).process(0.0)

    def _sweep(self, roots: Sequence[int | None]) -> list[Bounds]:
        """The box around each of these through the whole of the clips."""
        corners: list[list[Bounds]] = []
        for seconds in np.linspace(0, self.duration, _POSES if self.duration else 1).tolist():
            self.seek(seconds, loop=False)
            corners.append([self.world.bounds(root) for root in roots])
        self.seek(0.0)
        return [Bounds.around(boxes) for boxes in np.array(corners).swapaxes(0, 1)]

    def _arrange(self, aspect: float, angled: bool) -> None:
        """At one size, in rows above each other, so that none hides or dwarfs another."""
        world, count = self.world, len(self._loose)
        rows = math.ceil(count / math.ceil(math.sqrt(count * aspect)))
        columns = math.ceil(count / rows)
        turn = Transform(euler=(-_YAW, 0, 0)).rotation
        if angled:
            turn, self._angles = glm.conjugate(Transform(euler=(*self._angles, 0)).rotation), (0, 0)
        for root in self._loose:
            world.get(root, Transform).rotation = turn  # The camera faces the rows squarely.
        boxes = self._sweep(self._loose)
        for index, (root, box) in enumerate(zip(self._loose, boxes, strict=True)):
            scale = 1 / (max(box.size) or 1)
            row, column = divmod(index, columns)
            cell = glm.vec3(column, -row, 0) * (1 + _GAP)
            transform = world.get(root, Transform)
            transform.scale = scale
            transform.position = cell - glm.vec3(box.center.x, box.min.y, box.center.z) * scale
            for entity in world.descendants(root):
                rescale(world.try_get(entity, Light), world.try_get(entity, Camera), scale)

    def frame(self, aspect: float) -> None:
        """Put the orbit camera where it sees everything, through the whole of the clips."""
        (box,) = self._sweep([None])
        yaw, pitch = self._angles
        eye = framing(box, aspect, yaw=yaw, pitch=pitch).position
        distance = glm.distance(eye, box.center)
        # From this far, all of it shows whichever way the camera turns.
        narrowest = min(self.world.get(self.orbit, Camera).half_extent(aspect))
        self.turning_distance = box.radius / math.sin(math.atan(narrowest)) or distance
        self.world.add(self.orbit, Transform(), Orbit(box.center, distance, yaw, pitch, (0, 0, 0)))
        place_cameras(self.world, aspect)


def _world_for(settings: Settings) -> World:
    if settings.models:
        return World()
    if settings.scene_file:
        world = loading.read_scene(settings.scene_file)
    else:
        from engine.game import showcase

        world = showcase.build()
    world.wait_for_assets()
    return world


def _set_environment(world: World, settings: Settings) -> None:
    if settings.indirect_light:
        world.indirect_light = world.indirect_light or IndirectLight()
    if settings.environment == "none":  # A black panorama, where a background is still wanted.
        world.environment = Environment(intensity=0) if settings.background else None
    elif settings.environment is not None:
        world.environment = Environment(Path(settings.environment))
    if settings.background is not None:
        world.environment = world.environment or Environment(intensity=0)
        world.environment.background = settings.background


def _each_once(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))


def _pick(what: str, wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    if wanted.isdecimal() and int(wanted) < len(names):
        return names[int(wanted)]
    listed = f"; there are {', '.join(map(repr, names))}" if names else ", nor any other"
    hint = nearest(wanted, names) if len(names) > 100 else listed
    raise click.ClickException(printable(f"there is no {what} {wanted!r}{hint}"))
