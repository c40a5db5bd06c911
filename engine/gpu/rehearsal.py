"""The old names of `shader_warmup`."""

from engine.gpu.shader_warmup import DrawState as Part
from engine.gpu.shader_warmup import ShaderWarmup as Rehearsals

__all__ = ["Part", "Rehearsals"]
