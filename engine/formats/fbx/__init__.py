"""FBX, through ufbx. `scene` and what it calls run in the worker process; the rest runs here."""

from pathlib import Path

import numpy as np

from engine.formats import worker
from engine.formats.description.assembly import assemble
from engine.formats.description.packing import Tree, cached_tree
from engine.formats.description.polygons import split_meshes
from engine.formats.files import read_bytes
from engine.formats.request import Progress
from engine.formats.worker.process import require_library
from engine.model import Clip, Model

_MIXAMO = "mixamo.com"


def read(path: Path, cache: bool, encoding: str, progress: Progress, keep_order: bool) -> Model:
    """The model in a binary or ASCII FBX file, in metres with Y up."""
    content = read_bytes(path)

    def convert() -> Tree:
        require_library("ufbx", "fbx", "reading FBX")
        progress(0.1, "reading FBX")
        arguments = {"content": np.frombuffer(content, np.uint8), "encoding": encoding}
        scene = worker.run("engine.formats.fbx.scene:describe", arguments, path, len(content))
        progress(0.5, "welding")
        return split_meshes(scene, keep_order)

    description = cached_tree(f"fbx {encoding} {keep_order}", content, convert, cache)
    if not any(clip["name"] == _MIXAMO for clip in description["clips"]):
        return assemble(description, path, progress)
    # Mixamo gives every clip one name, and puts an empty take beside it.
    description["clips"] = [
        clip | {"name": path.stem} if clip["name"] == _MIXAMO else clip
        for clip in description["clips"]
        if clip["name"] == _MIXAMO or clip["tracks"]
    ]
    model = assemble(description, path, progress)
    model.clips = _MixamoClips(model.clips, path.stem)
    return model


class _MixamoClips(dict[str, Clip]):
    """Clips in which the one named after its file still answers to Mixamo's name."""

    def __init__(self, clips: dict[str, Clip], renamed: str) -> None:
        super().__init__(clips)
        self._renamed = renamed

    def __missing__(self, name: str) -> Clip:
        if name != _MIXAMO or self._renamed not in self:
            raise KeyError(name)
        return self[self._renamed]
