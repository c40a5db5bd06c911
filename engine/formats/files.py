"""Reading, finding and writing files without trusting the names in a model."""

import contextlib
import functools
import itertools
import os
import posixpath
import re
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO
from unicodedata import normalize

from engine.errors import AssetError
from engine.formats.limits import MAX_FILE_BYTES, require_within

_TEXTURE_FOLDERS = ("textures", "texture", "tex", "images", "maps", "materials")
# Beside a model's folder, these hold its textures. "images" and "maps" could hold anything, so they
# count only beside a folder that is plainly a project's models.
_FOR_TEXTURES = re.compile(
    r"tex|mtl|materials?|sourceimages|texture|(.*[ _-])?textures", re.IGNORECASE
)
_FOR_PICTURES = ("images", "img", "maps")
_FOR_MODELS = re.compile(
    r"models?|mesh(es)?|objs?|objects|scenes|fbx|dae|gltf|source", re.IGNORECASE
)
_IMAGES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".tga",
    ".dds",
    ".bmp",
    ".tif",
    ".tiff",
    ".psd",
    ".webp",
    ".gif",
)
_DRAFT = ".engine-draft"
_DRAFT_SECONDS = 600  # One that nothing has written to for this long was abandoned.
_MOST_SEARCHED = 2000  # Entries of one folder when drafts are cleared; folders in a search.
_REMOTE = re.compile(r"//|/\?\?/|[A-Za-z][A-Za-z0-9+.-]+://")  # A share, a device or a URL.
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
_LONGEST_REFERENCE = 4096
_DEEPEST_TAIL = 4  # How many of a foreign path's last parts may have come along with the model.

_carried: dict[Path, bytes] = {}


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


def carry(contents: Mapping[Path, bytes]) -> None:
    """Have `read_bytes` give these for files that this machine lacks. A pickled world has some."""
    _carried.update({path: content for path, content in contents.items() if not path.exists()})


def read_bytes(path: Path) -> bytes:
    """The content of a regular file. Raises `AssetError`."""
    if path in _carried and not path.exists():
        return _carried[path]
    with opened(path) as (file, size):
        return file.read(size)  # A kernel's endless pseudo-file gives its size as 0.


def inside_tree(model_path: Path, path: Path) -> bool:
    """Whether `path` is in the model's folder or below it, once links are followed."""
    real = Path(os.path.realpath(path))
    return any(map(real.is_relative_to, _real_folders(model_path.absolute())))


def belongs_with(model_path: Path, path: Path) -> bool:
    """Whether `path` is in the model's own tree: its folder, and texture folders beside that."""
    real, beside = Path(os.path.realpath(path)), _texture_folders_beside(model_path.parent)
    folders = itertools.chain(_real_folders(model_path.absolute()), beside)
    return any(map(real.is_relative_to, folders))


@functools.lru_cache(maxsize=64)
def _real_folders(model_path: Path) -> tuple[Path, Path]:
    """The model's folder, and that of its target if it is a link."""
    return Path(os.path.realpath(model_path.parent)), Path(os.path.realpath(model_path)).parent


def _texture_folders_beside(folder: Path) -> Iterator[Path]:
    """And those beside a folder of models above it. A user's home is no project."""
    folder, home = (Path(os.path.realpath(os.path.expanduser(p))) for p in (folder.absolute(), "~"))  # noqa: PTH111
    for own in (folder, folder.parent):
        of_models = _FOR_MODELS.fullmatch(own.name)
        if (own == folder or of_models) and not home.is_relative_to(own.parent):
            for folded, name in _listing(own.parent).items():
                wanted = _FOR_TEXTURES.fullmatch(name) or (of_models and folded in _FOR_PICTURES)
                if wanted and name != own.name:
                    yield own.parent / name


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
    name = _folded(reference.rpartition("/")[2])
    stem, suffix = posixpath.splitext(name)
    for found in _nearby_files(folder).get(stem, ()):
        if _folded(found.name) == name:
            return found, tried
    if not _REMOTE.match(reference) and (place := Path(reference)).is_absolute():
        tried.append(place)
        if _is_file(place):
            return place, tried
    # Artists convert a .psd or a .tga for a game, and the model goes on naming the old file.
    others = _nearby_files(folder).get(stem, ()) if suffix in _IMAGES else ()
    return stray or next((file for file in others if file.suffix.lower() in _IMAGES), None), tried


@functools.lru_cache(maxsize=64)
def _nearby_files(folder: Path) -> dict[str, list[Path]]:
    """By their stems, those in the folder and in the texture folders of its tree, nearest first."""
    inside = [
        folder / name
        for folded, name in _listing(folder).items()
        if folded in _TEXTURE_FOLDERS or folded.endswith(".fbm") or _FOR_TEXTURES.fullmatch(name)
    ]
    folders, found = [folder, *inside, *_texture_folders_beside(folder)], dict[str, list[Path]]()
    for each in folders:  # It grows.
        with contextlib.suppress(OSError), os.scandir(each) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.is_file():
                    found.setdefault(_folded(Path(entry).stem), []).append(Path(entry))
                elif each != folder and len(folders) < _MOST_SEARCHED and not entry.is_symlink():
                    folders.append(Path(entry))
    return found


def stand_in_notes(reference: str, found: Path) -> list[str]:
    """A warning if `find_file` gave an image of another type in place of the one named."""
    same = _folded(reference).endswith(_folded(found.suffix))
    return [] if same else [f"'{reference[:300]}' was not found, so {found.name} is used"]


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
    _real_folders.cache_clear()
    _listing.cache_clear()
    _nearby_files.cache_clear()


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, then move them in, in order. Raises `AssetError`.

    A link stays and its target is replaced. A read-only file is refused.
    """
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            target = Path(os.path.realpath(path))
            mode = _writable_mode(path, target)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{os.urandom(8).hex()}{_DRAFT}")
            drafts[draft] = target
            with draft.open("xb") as file:
                if mode is not None:  # A private file stays private.
                    draft.chmod(mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise AssetError(path, f"cannot be written: {error.strerror or error}") from error
    finally:
        for draft in drafts:
            with contextlib.suppress(OSError):
                draft.unlink()
    for folder in {draft.parent for draft in drafts}:
        _clear_abandoned_drafts(folder)


def _writable_mode(path: Path, target: Path) -> int | None:
    """The permissions of the file that is to be replaced, if there is one."""
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise AssetError(path, "cannot be written: it is not a regular file")
    if not (mode & 0o222 and os.access(target, os.W_OK)):
        raise AssetError(path, "cannot be written: it is read-only")
    return stat.S_IMODE(mode)


def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of programs that were killed as they wrote."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in itertools.islice(entries, _MOST_SEARCHED):
            if entry.name.endswith(_DRAFT) and entry.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                Path(entry).unlink()
