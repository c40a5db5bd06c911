"""From any `Model` to a .glb file."""

from pathlib import Path

from engine.formats.gltf.writer.clips import add_clips
from engine.formats.gltf.writer.nodes import add_nodes
from engine.formats.gltf.writer.output import Output
from engine.model import Model

__all__ = ["write"]


def write(model: Model, path: Path) -> tuple[dict[Path, bytes], list[str]]:
    """The file's content by its path, and notes on what glTF could not hold."""
    output = Output(path)
    morphed = add_nodes(output, model)
    add_clips(output, model, morphed)
    output.json.extras = output.extras(model.extras)
    return {path: output.packed()}, list(output.notes)
