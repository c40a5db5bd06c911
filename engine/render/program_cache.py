"""Each program, compiled once."""

from __future__ import annotations

import weakref

from engine.errors import ShaderError
from engine.gpu.buffers import screen_triangle
from engine.gpu.device import Device
from engine.gpu.programs import CompileError, Program
from engine.render.shader_source import ProgramSpec
from engine.render.user_names import PREFIX


class ProgramCache:
    """A context's programs. If `forgiving`, a user's broken edit leaves the last good one."""

    def __init__(self, device: Device) -> None:
        self.device, self.forgiving = device, False
        self._ours: dict[ProgramSpec, Program] = {}
        # By the Shader or Effect that has the code, so that they go when it goes.
        self._theirs: weakref.WeakKeyDictionary[object, dict[object, tuple[ProgramSpec, Program]]]
        self._theirs = weakref.WeakKeyDictionary()
        self._last_good: weakref.WeakKeyDictionary[object, ProgramSpec] = (
            weakref.WeakKeyDictionary()
        )

    def get(self, spec: ProgramSpec, owner: object = None) -> Program:
        if owner is None:
            if spec not in self._ours:
                self._ours[spec] = self._compile(spec)
            return self._ours[spec]
        variants = self._theirs.setdefault(owner, {})
        key = spec.defines, spec.maps
        if key not in variants or variants[key][0] != spec:
            variants[key] = spec, self._compile_edit(spec, owner)
        return variants[key][1]

    def _compile_edit(self, spec: ProgramSpec, owner: object) -> Program:
        try:
            program = self._compile(spec)
        except ShaderError as error:
            if not (self.forgiving and owner in self._last_good):
                raise
            import logging

            logging.getLogger("engine").warning("%s\nKeeping the last shader that compiled.", error)
            return self._compile(spec._replace(user=self._last_good[owner].user))
        self._last_good[owner] = spec
        return program

    def _compile(self, spec: ProgramSpec) -> Program:
        sources = spec.sources()
        try:
            return Program(self.device, sources[0].text, sources[1].text)
        except CompileError as error:
            log = str(error) if error.stage is None else sources[error.stage].explain(str(error))
            theirs = [pieces[-1].origin for pieces in spec.user if pieces]
            if theirs and not any(origin in log for origin in theirs):
                log = f"{' or '.join(theirs)} does not fit the engine's shader: {log}"
            raise ShaderError(log.replace(PREFIX, "")) from None


def fill_target(
    device: Device, spec: ProgramSpec, inputs: dict[str, object], owner: object = None
) -> None:
    """Run a fragment shader over all of the current target."""
    device.shared(ProgramCache).get(spec, owner).use(inputs)
    device.faces("both")
    device.shared(screen_triangle).draw()


def screen(fragment: str, *defines: str) -> ProgramSpec:
    return ProgramSpec("screen.vert", fragment, defines)
