"""Comparing a picture with a reference on disk."""

from __future__ import annotations

import io
import os
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from engine.formats.files import write_atomically
from engine.geometry.arrays import Bools, Bytes
from engine.schema import checks
from engine.world import World

if TYPE_CHECKING:
    from engine.render import Frame

Picture: TypeAlias = "World | Frame | Bytes"

SIZE = (320, 180)
_UPDATE = "SCENE_ENGINE_UPDATE_PICTURES"


def assert_picture(
    actual: Picture,
    reference: str | os.PathLike[str],
    *,
    tolerance: float = 8,
    allowed: float = 0.0005,
    size: tuple[int, int] = SIZE,
    update: bool | None = None,
) -> None:
    """Fail unless a Frame, a uint8 array or a World (drawn at `size`) matches a PNG file.

    A pixel differs if a channel is off by more than `tolerance` of 255, and the fraction `allowed`
    of them may. A failure writes NAME.actual.png and NAME.diff.png beside the reference. With
    `update`, or pytest's --update-pictures, the reference is written where the test would fail.
    """
    __tracebackhide__ = True
    path = Path(reference)
    if path.suffix.lower() != ".png":
        raise ValueError(f"a reference picture is a .png file, not {path}")
    checks.number(0, 255)(tolerance, "tolerance")
    checks.number(0, 1)(allowed, "allowed, a fraction of the pixels,")
    pixels = _rgba(actual, size)
    problem, diff = _compare(pixels, path, tolerance, allowed)
    actual_path, diff_path = path.with_suffix(".actual.png"), path.with_suffix(".diff.png")
    actual_path.unlink(missing_ok=True)
    diff_path.unlink(missing_ok=True)
    if not problem:
        return
    if os.environ.get(_UPDATE) == "1" if update is None else update:
        write_atomically({path: _png(pixels)})
        return
    files = {actual_path: _png(pixels)} | ({} if diff is None else {diff_path: _png(diff)})
    write_atomically(files)
    advice = "if the new picture is right, run pytest --update-pictures"
    raise AssertionError("\n  ".join([f"{path}: {problem}", *(f"see {f}" for f in files), advice]))


def _rgba(actual: Any, size: tuple[int, int]) -> Bytes:
    if isinstance(actual, World):
        from engine.render import Renderer

        actual.wait_for_assets()
        with Renderer(size) as renderer:
            actual = renderer.render(actual)
    pixels = np.asarray(getattr(actual, "color", actual))
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((3,), (4,)) or not pixels.size:
        raise TypeError(
            "a picture is a World, a Frame or a uint8 array of (height, width, 3 or 4), "
            f"not {type(actual).__name__} of {pixels.dtype} {pixels.shape}"
        )
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])[..., :4]


def _compare(
    pixels: Bytes, path: Path, tolerance: float, allowed: float
) -> tuple[str, Bytes | None]:
    """What is wrong, if anything, and a picture of it."""
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG"]) as image:
            height, width = pixels.shape[:2]
            if image.size != (width, height):
                sizes = f"{width}×{height}, but the reference is {image.width}×{image.height}"
                return f"the picture is {sizes}", None
            expected = np.asarray(image.convert("RGBA"))
    except FileNotFoundError:
        return "there is no such reference picture", None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        return f"the reference cannot be read as a PNG ({error})", None
    errors = np.abs(_as_seen(pixels) - _as_seen(expected)).max(axis=2)
    wrong = errors > tolerance
    if wrong.mean() <= allowed:
        return "", None
    return (
        f"{wrong.sum()} pixels ({wrong.mean():.2%}; {allowed:.2%} may) differ by more than "
        f"{tolerance:g}, the worst by {errors.max():.0f}"
    ), _diff(expected, wrong)


def _as_seen(pixels: Bytes) -> Any:
    """Premultiplied, since the colour of what is transparent does not show."""
    seen = pixels.astype(float)
    seen[..., :3] *= seen[..., 3:] / 255
    return seen


def _diff(expected: Bytes, wrong: Bools) -> Bytes:
    """The reference in dim grey, with the pixels that differ in red."""
    grey = _as_seen(expected)[..., :3].mean(axis=2, keepdims=True) / 2
    return np.where(wrong[..., None], (255, 0, 0), grey).astype(np.uint8)


def _png(pixels: Bytes) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


class Pictures:
    """What the `picture` fixture gives: `assert_picture`, with files named after the test."""

    def __init__(self, folder: Path, test: str) -> None:
        self._folder, self._test, self._unnamed = folder, test, 0

    def __call__(self, actual: Picture, name: str | None = None, **options: Any) -> None:
        """Compare with this test's picture called `name`, or else with its next one."""
        __tracebackhide__ = True
        if name is None:
            self._unnamed += 1
            name = str(self._unnamed) if self._unnamed > 1 else None
        label = self._test if name is None else f"{self._test}-{name}"
        stem = re.sub(r"[^\w.\[\]-]", "_", label)[:60]
        # What no file name can hold must still tell two tests apart, letter case included.
        if stem != label or (extra := label.partition("[")[2]) != extra.lower():
            stem += f"-{zlib.crc32(label.encode()):08x}"
        assert_picture(actual, self._folder / f"{stem}.png", **options)
