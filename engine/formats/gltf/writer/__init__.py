"""From any `Model` to a .glb file."""

from pathlib import Path

from engine.formats.files import write_atomically
from engine.formats.gltf.writer.clips import add_clips
from engine.formats.gltf.writer.nodes import add_nodes
from engine.formats.gltf.writer.output import Output
from engine.model import Model


def write(model: Model, path: Path) -> list[str]:
    """Returns notes on what glTF could not hold."""
    output = Output(path)
    morphed = add_nodes(output, model)
    add_clips(output, model, morphed)
    output.json.extras = output.extras(model.extras)
    write_atomically({path: output.packed()})
    return list(output.notes)
