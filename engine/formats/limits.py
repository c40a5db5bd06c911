"""How large a model may be. Input past a limit is refused before memory is set aside for it."""

import os

from engine.errors import AssetError

MAX_FILE_BYTES = 16 * 2**30
MAX_TRIANGLES = 250_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES  # So that a vertex or corner number fits an int32.
MAX_POLYGON_CORNERS = 100_000
MAX_LINE_BYTES = 64 * 2**20  # Of a text format, with its continuation lines.
MAX_NODES = 1_000_000
MAX_MATERIALS = 1_000_000
MAX_DEPTH = 10_000  # Of nodes inside nodes.


def require_within(
    path: str | os.PathLike[str], count: int, limit: int, what: str, place: str = ""
) -> None:
    """Raise `AssetError` if `count` of `what` (a plural noun) is more than `limit`."""
    if count > limit:
        raise AssetError(path, f"{count:,} {what} is past the limit of {limit:,}", place=place)
