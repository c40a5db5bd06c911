"""Reading, finding and writing files without trusting the names in a model."""

import contextlib
import functools
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO
from unicodedata import normalize

from engine.errors import AssetError
from engine.formats.limits import MAX_FILE_BYTES, require_within

_TEXTURE_FOLDERS = ("textures", "texture", "tex", "images", "maps", "materials")
_FOR_TEXTURES = re.compile(rf"{'|'.join(_TEXTURE_FOLDERS)}|sourceimages|.*texture.*", re.IGNORECASE)
_REMOTE = re.compile(r"//|/\?\?/|[A-Za-z][A-Za-z0-9+.-]+://")  # A share, a device or a URL.
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
_LONGEST_REFERENCE = 4096
_DEEPEST_TAIL = 4  # How many of a foreign path's last parts may have come along with the model.


def require_file(path: Path) -> int:
    """The size of a regular file. Anything else raises `AssetError`, without being opened."""
    try:
        status = path.stat()
    except FileNotFoundError as error:
        raise AssetError(path, "no such file") from error
    except (OSError, ValueError) as error:
        raise AssetError(path, getattr(error, "strerror", None) or str(error)) from error
    if stat.S_ISDIR(status.st_mode):
        raise AssetError(path, "this is a folder: give the path of a file")
    if not stat.S_ISREG(status.st_mode):
        raise AssetError(path, "not a regular file: devices and pipes are never opened")
    require_within(path, status.st_size, MAX_FILE_BYTES, "bytes")
    return status.st_size


@contextlib.contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, int]]:
    """A regular file, open for reading, and its size. Failures raise `AssetError`."""
    size = require_file(path)
    try:
        with path.open("rb") as file:
            yield file, size
    except OSError as error:
        raise AssetError(path, error.strerror or str(error)) from error


def read_bytes(path: Path) -> bytes:
    """The content of a regular file. Raises `AssetError`."""
    with opened(path) as (file, size):
        return file.read(size)  # A kernel's endless pseudo-file gives its size as 0.


def inside_tree(model_path: Path, path: Path) -> bool:
    """Whether `path` is in the model's folder or below it, once links are followed."""
    try:
        real = path.resolve()
        folders = (model_path.parent.resolve(), model_path.resolve().parent)
    except (OSError, ValueError, RuntimeError):  # A null byte, or a loop of links.
        return False
    return any(real.is_relative_to(folder) for folder in folders)


def belongs_with(model_path: Path, path: Path) -> bool:
    """Whether `path` is in the model's tree, or in a folder of textures one or two levels up."""
    if inside_tree(model_path, path):
        return True
    folder = Path(os.path.realpath(path)).parent
    return any(
        folder.is_relative_to(above)
        and any(map(_FOR_TEXTURES.fullmatch, folder.relative_to(above).parts))
        for above in model_path.parent.resolve().parents[:2]
    )


def find_file(model_path: Path, reference: str) -> tuple[Path | None, list[Path]]:
    """The regular file that a model means by `reference`, or None, and the places tried."""
    folder, tried = model_path.absolute().parent, list[Path]()
    reference = reference.replace("\\ ", " ").replace("\\", "/")  # An escaped space; Windows.
    reference = re.sub(r"^file:///(?=[A-Za-z]:)|^file://(?=/)", "", reference)
    if "\0" in reference or len(reference) > _LONGEST_REFERENCE:
        return None, tried
    stray = None  # A file from elsewhere is the last choice: a copy that came along wins.
    for relative in dict.fromkeys(_candidates(reference)):
        place = folder / relative
        tried.append(place)
        if found := place if _is_file(place) else _in_any_case(folder, relative.split("/")):
            if belongs_with(model_path, found):
                return found, tried
            stray = stray or found
    if not _REMOTE.match(reference) and (place := Path(reference)).is_absolute():
        tried.append(place)
        if _is_file(place):
            return place, tried
    return stray, tried


def not_found(reference: str, tried: Iterable[Path]) -> str:
    """What to say when `find_file` finds nothing."""
    return f"'{reference[:300]}' was not found; tried {', '.join(map(str, dict.fromkeys(tried)))}"


def _candidates(reference: str) -> Iterator[str]:
    """Paths relative to the model's folder, the likeliest first."""
    if not (_REMOTE.match(reference) or _ABSOLUTE.match(reference)):
        yield posixpath.normpath(reference)
    parts = [part for part in re.split("[/:]", reference) if part not in ("", ".", "..")]
    for length in range(min(len(parts), _DEEPEST_TAIL), 0, -1):
        yield "/".join(parts[-length:])
    if parts:
        yield from (f"{name}/{parts[-1]}" for name in (*_TEXTURE_FOLDERS, "../textures"))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)


def _in_any_case(folder: Path, parts: Iterable[str]) -> Path | None:
    for part in parts:
        name = part if part == ".." else _listing(folder).get(_folded(part))
        if name is None:
            return None
        folder /= name
    return folder if _is_file(folder) else None


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()  # macOS stores accents apart from their letters.


@functools.lru_cache(maxsize=1024)
def _listing(folder: Path) -> dict[str, str]:
    try:
        return {_folded(path.name): path.name for path in sorted(folder.iterdir())}
    except (OSError, ValueError):
        return {}


def forget_listings() -> None:
    """Make `find_file` look afresh. It lists a folder once a load, not once a reference."""
    _listing.cache_clear()


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, then move them in, in order. Raises `AssetError`."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if path.exists() and not path.is_file():
                raise AssetError(path, "cannot be written: it is not a regular file")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".{os.urandom(8).hex()}.tmp")
            with drafts[path].open("xb") as file:
                if path.exists():  # A private file stays private.
                    drafts[path].chmod(stat.S_IMODE(path.stat().st_mode))
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise AssetError(path, f"cannot be written: {error.strerror or error}") from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
