"""A reader for `register_format`, from a function that describes a file's bytes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from engine.formats.description.assembly import assemble
from engine.formats.description.packing import Tree, cached_tree
from engine.formats.description.polygons import split_meshes
from engine.formats.files import read_bytes
from engine.formats.request import Progress
from engine.model import Model


def reader(describe: Callable[[bytes, str], Tree]) -> Callable[..., Model]:
    """`describe(content, encoding)` gives what `split_meshes` takes, or raises `ValueError`."""

    def read(path: Path, cache: bool, encoding: str, progress: Progress, keep_order: bool) -> Model:
        if not (content := read_bytes(path)):
            raise ValueError("the file is empty")

        def convert() -> Tree:
            progress(0.1, f"reading {path.suffix[1:].upper()}")
            try:
                with np.errstate(all="ignore"):  # What is not finite is refused or mended later.
                    return split_meshes(describe(content, encoding), keep_order)
            except (LookupError, OverflowError, RecursionError) as error:
                raise ValueError(f"the file is damaged: {error}") from error

        description = cached_tree(
            f"{describe.__module__} {encoding} {keep_order}", content, convert, cache
        )
        for clip in description.get("clips", ()):
            clip["name"] = clip["name"] or path.stem
        return assemble(description, path, progress)

    return read
