"""A scene file's text: JSON with one component a line, and its version."""

from __future__ import annotations

import json
from collections import Counter
from json.encoder import encode_basestring
from pathlib import Path
from typing import Any

from engine.errors import AssetError
from engine.formats.files import read_bytes, require_file
from engine.formats.limits import require_within

VERSION = 2
MAX_BYTES = 2**30

# How deep each section is spread over lines.
_LEVELS = {"assets": 2, "entities": 2, "plugins": 3, "resources": 2}

line = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def lay_out(document: dict[str, Any]) -> bytes:
    sections = {"scene": VERSION} | document
    lines = [f"{line(k)}: {_spread(v, _LEVELS.get(k, 0), '  ')}" for k, v in sections.items()]
    # Half a surrogate pair, which UTF-8 cannot hold, becomes the escape that JSON has for it.
    return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode(errors="backslashreplace")


def _spread(value: Any, levels: int, indent: str) -> str:
    if not (levels and value and isinstance(value, dict | list)):
        return line(value)
    inner = indent + "  "
    if isinstance(value, list):
        if not isinstance(value[0], list):
            return line(value)
        return f"[\n{inner}" + f",\n{inner}".join(map(line, value)) + f"\n{indent}]"
    items = [
        f"{encode_basestring(key)}: {_spread(item, levels - 1, inner)}"
        for key, item in value.items()
    ]
    return f"{{\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}}}"


def parse(path: Path) -> tuple[int, dict[str, Any]]:
    """A file's version and its document. Raises `AssetError`."""
    require_within(path, require_file(path), MAX_BYTES, "bytes")
    try:
        document = json.loads(read_bytes(path), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise AssetError(path, f"not a valid scene: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise AssetError(path, f"not a valid scene: {error}") from error
    version = document.pop("scene", None) if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise AssetError(path, 'not a scene: it has no version, such as "scene": 2')
    if version > VERSION:
        raise AssetError(
            path, f"scene version {version} is newer than version {VERSION}: upgrade scene-engine"
        )
    return version, document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge can give two entities one number, and JSON would keep only the last."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError(
            f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice"
        )
    return mapping
