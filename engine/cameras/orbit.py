"""A camera that circles what it looks at."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from pyglm import glm

from engine.cameras.control import Control, ControlledCamera, ahead, dragging, heading, tilted
from engine.model.bounds import Bounds
from engine.scene.camera import Camera
from engine.scene.framing import framing
from engine.scene.orientation import euler_of
from engine.scene.transform import Transform
from engine.schema import Entity, checks, field
from engine.schema.vectors import Vector, xyz

_ZOOM = 0.88  # The distance left after one notch.
_MARGIN = 1.1
_USUAL_HEIGHT = Camera.orthographic().height or 0.0
_UNPLACED = (glm.vec3(), glm.quat())


def _target(value: Any, label: str) -> Any:
    return (checks.entity if isinstance(value, Integral) else xyz)(value, label)


@dataclass(slots=True)
class OrbitFraming:
    target: Entity | Vector | None = None
    anchor: glm.vec3 = dataclasses.field(default_factory=glm.vec3)  # The target, as last seen.
    written: tuple[glm.vec3, glm.quat] | None = None  # The local pose, as the orbit left it.
    # The settings that framing chose and may choose again, with the values that it gave them.
    chosen: dict[str, Any] = dataclasses.field(default_factory=dict)
    box: Bounds | None = None  # What is framed, relative to the anchor.
    structure_version: int | None = None  # While more may yet load: the scene that was measured.
    lens: tuple[float, float] | None = None
    height: float = _USUAL_HEIGHT  # The orthographic height that framing may replace; 0 for any.


class Orbit(Control):
    """A camera control: drag to turn, drag with the right or middle button to pan, scroll to zoom.

    It circles `target`: an entity, a point, or None for the whole scene. What is left None is
    taken from the camera's Transform if that was placed, and else chosen to frame the target.
    `offset` leads from the target to the point looked at; `spin` is in degrees a second.
    Framing also fits an orthographic camera's `height`, if that was left at its default.
    """

    target: Entity | Vector | None = field(None, convert=_target)
    distance: float | None = field(None, above=0, unit="m")
    yaw: float | None = field(None, unit="degrees", periodic=True)
    pitch: float | None = field(None, low=-90, high=90, unit="degrees")
    offset: Vector | None = field(None, convert=xyz, unit="m")
    spin: float = field(0.0, unit="degrees/s")
    sensitivity: float = 0.3
    enabled: bool = True
    framing: OrbitFraming = field(factory=OrbitFraming, internal=True, formerly=["_state"])

    def reframe(self) -> None:
        """Frame the target afresh from the same side, in the next step or picture."""
        self.distance = self.offset = None
        self.framing.height = 0.0

    def drive(self, rig: ControlledCamera) -> None:
        state, transform = self.framing, rig.transform
        self._track(rig)
        local = glm.vec3(transform.position), glm.quat(transform.rotation)
        if local != (state.written or _UNPLACED):
            self._adopt(rig, local)
        self._frame(rig)
        if rig.input and self.enabled:
            self._steer(rig)
        assert self.yaw is not None and self.pitch is not None and self.distance is not None
        if self.spin:
            self.yaw += self.spin * rig.dt
        eye = self._pivot() - ahead(self.yaw, self.pitch) * self.distance
        rig.pose(eye, self.yaw, self.pitch)
        state.written = glm.vec3(transform.position), glm.quat(transform.rotation)

    def _pivot(self) -> glm.vec3:
        return self.framing.anchor + glm.vec3(*(self.offset or (0, 0, 0)))

    def _track(self, rig: ControlledCamera) -> None:
        state = self.framing
        if state.written and self.target != state.target:
            self.offset = None
            if isinstance(self.target, int | None) and "distance" in state.chosen:
                self.distance = None
        if isinstance(self.target, int):
            if not rig.scene.exists(self.target):
                seen = state.written and self.target == state.target
                self.target = tuple(state.anchor) if seen else None
            elif found := rig.scene.try_get(self.target, Transform):
                state.anchor = glm.vec3(found.world_position)
        if not isinstance(self.target, int):
            state.anchor = glm.vec3(*(self.target or (0, 0, 0)))
        state.target = self.target

    def _measure(self, rig: ControlledCamera) -> Bounds:
        """The box to frame, relative to the anchor. About a point, it is centred on that point."""
        scene, state = rig.scene, self.framing
        box = scene.bounds(self.target if isinstance(self.target, int) else None)
        state.structure_version = (
            scene.graph.drawables.structure_version if rig.loading or not box.radius else None
        )
        low, high = box.min - state.anchor, box.max - state.anchor
        if isinstance(self.target, tuple):
            high = glm.vec3(glm.max(glm.abs(low), glm.abs(high)) if box.radius else glm.vec3())
            low = -high
        return Bounds(low, high)

    def _adopt(self, rig: ControlledCamera, local: tuple[glm.vec3, glm.quat]) -> None:
        """Take the settings from a Transform that the user placed, at the start or since."""
        state, transform = self.framing, rig.transform
        first = state.written is None
        before = state.written or _UNPLACED
        eye, forward = glm.vec3(transform.world_position), transform.forward
        aimed = local[1] != before[1]
        if first and local[0] == before[0] and not isinstance(self.target, tuple):
            self.fill(yaw=transform.yaw, pitch=transform.pitch)  # Turned, but not moved.
            return
        pivot = self._pivot()
        if self.offset is None:
            box = self._measure(rig)
            pivot += box.center
            if self.target is None:  # Looking down -Z, at the scene or at nothing, is an aim too.
                aside = glm.abs(pivot - eye)
                aimed |= not box.radius or (max(aside.xy - box.size.xy / 2) <= 0 < eye.z - pivot.z)
        if first and (isinstance(self.target, tuple) or self.offset is not None):
            aimed = False
        distance = glm.distance(pivot, eye) or 3.0
        if aimed or pivot == eye:
            depth = glm.dot(pivot - eye, forward)
            distance = depth if depth > 0.1 * distance else distance
            pivot = eye + forward * distance
            yaw, pitch, _ = euler_of(transform.world_rotation)
        else:
            yaw, pitch = heading(pivot - eye)
        state.chosen.clear()
        if not first:
            self.yaw = self.pitch = self.distance = self.offset = None
        self.fill(yaw=yaw, pitch=pitch, distance=distance, offset=pivot - state.anchor)

    def _frame(self, rig: ControlledCamera) -> None:
        """Choose what is missing, and again when the target loads or the view changes shape."""
        state, lens = self.framing, (rig.aspect, rig.camera.fov)
        self.fill(yaw=25.0, pitch=-20.0)
        state.chosen = {k: v for k, v in state.chosen.items() if getattr(self, k) == v}
        missing = [name for name in ("distance", "offset") if getattr(self, name) is None]
        grown = state.structure_version not in (None, rig.scene.graph.drawables.structure_version)
        if not grown and state.box and state.box.radius and not rig.loading:
            # A load failed, and what is spawned later must not move the view.
            state.structure_version = None
        if missing or (state.chosen and grown):
            state.box = self._measure(rig)
        elif not state.chosen or lens == state.lens:
            return
        assert state.box and self.yaw is not None and self.pitch is not None
        eye = framing(state.box, *lens, self.yaw, self.pitch).position
        best = {"distance": glm.distance(eye, state.box.center), "offset": state.box.center}
        for name in (*missing, *state.chosen):
            setattr(self, name, best[name])
            state.chosen[name] = getattr(self, name)
        state.lens = lens
        if "distance" in state.chosen:
            self._fit_height(rig, state.box)

    def _fit_height(self, rig: ControlledCamera, box: Bounds) -> None:
        camera, state = rig.camera, self.framing
        assert self.yaw is not None and self.pitch is not None
        if camera.height and box.radius and state.height in (0, camera.height):
            view = Transform(euler=(self.yaw, self.pitch, 0))
            across, upward = (glm.dot(glm.abs(axis), box.size) for axis in (view.right, view.up))
            camera.height = state.height = _MARGIN * max(across / rig.aspect, upward) or 1.0

    def _steer(self, rig: ControlledCamera) -> None:
        controls, camera = rig.input, rig.camera
        assert controls and self.yaw is not None and self.pitch is not None and self.distance
        panning = dragging(controls, "mouse_right", "mouse_middle")
        if panning and (delta := controls.mouse_delta) != glm.vec2():
            reach = self.distance if camera.height is None else 1.0
            rows = controls.size[1] * (camera.viewport[3] if camera.viewport else 1)
            metres = 2 * camera.half_extent(1)[1] * reach / rows  # Of a pixel, at the pivot.
            slide = rig.transform.up * delta.y - rig.transform.right * delta.x
            self.offset = self._pivot() - self.framing.anchor + slide * metres
        elif (turn := rig.turn(self.sensitivity, "mouse_left")) != glm.vec2():
            self.yaw, self.pitch = self.yaw + turn.x, tilted(self.pitch, turn.y)
        if controls.wheel:
            zoom = _ZOOM ** min(max(controls.wheel, -100), 100)
            if camera.height is not None:
                camera.height = min(max(camera.height * zoom, 1e-6), 1e9)
            else:  # Any nearer, and float32 could not tell the eye from the pivot.
                nearest = 1e-5 * max(glm.length(self._pivot()), 0.1)
                self.distance = min(max(self.distance * zoom, nearest), 1e9)
