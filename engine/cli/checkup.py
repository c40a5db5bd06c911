"""What `engine doctor` finds."""

import platform
import re
from collections.abc import Iterator
from importlib import metadata

from engine.formats import cache
from engine.gpu import driver_report, has_display


def findings() -> Iterator[tuple[str, str]]:
    """Names and values. The driver comes last, since not having one raises."""
    yield "scene-engine", metadata.version("scene-engine")
    yield "Python", f"{platform.python_version()} on {platform.platform(terse=True)}"
    size = sum(entry.stat().st_size for entry in cache.folder().glob("*.record"))
    yield "Cache folder", f"{cache.folder()} ({size / 2**20:.1f} MB)"
    for extra, packages in _extras().items():
        try:
            state = ", ".join(f"{package} {metadata.version(package)}" for package in packages)
        except metadata.PackageNotFoundError:
            state = f'missing: pip install "scene-engine[{extra}]"'
        yield f"Extra {extra}", state
    yield "Display", "yes" if has_display() else "none: render works, and view writes a PNG"
    yield from driver_report().items()


def _extras() -> dict[str, list[str]]:
    extras: dict[str, list[str]] = {}
    for requirement in metadata.requires("scene-engine") or ():
        match = re.match(r"""([\w.-]+).*extra == ['"](.+)['"]""", requirement)
        if match and match[2] not in ("all", "dev"):
            extras.setdefault(match[2], []).append(match[1])
    return extras
