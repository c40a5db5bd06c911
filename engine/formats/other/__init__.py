"""3DS, X, LWO, MD2 and MS3D, through assimp in the worker process."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from engine.formats import worker
from engine.formats.description.assembly import assemble
from engine.formats.description.packing import Tree, cached_tree
from engine.formats.files import read_bytes
from engine.formats.request import Progress
from engine.formats.worker.process import require_library
from engine.model import Model


def read(path: Path, cache: bool, encoding: str, progress: Progress) -> Model:
    """The model in a file of the format that its suffix names."""
    content, suffix = read_bytes(path), path.suffix.lower()

    def convert() -> Tree:
        require_library("assimp_py", "formats", f"reading {suffix} files")
        progress(0.1, f"reading {suffix[1:].upper()}")
        # assimp reads only from a path. It gets a checked copy, with no neighbours to open.
        with tempfile.TemporaryDirectory(prefix="scene-engine-") as folder:
            arguments = {
                "content": np.frombuffer(content, np.uint8),
                "copy": f"{folder}/model{suffix}",
                "encoding": encoding,
            }
            return worker.run("engine.formats.other.scene:describe", arguments, path, len(content))

    # Only assimp-py's releases for Python 3.12 and later read skins and clips.
    kind = f"{suffix} {encoding} {sys.version_info[:2]}"
    return assemble(cached_tree(kind, content, convert, cache), path, progress)
