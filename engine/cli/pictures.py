"""`engine render`: stills, GIFs and MP4s."""

from __future__ import annotations

import io
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
from PIL import Image

from engine.app.in_use import images_and_code
from engine.cameras import Orbit
from engine.cli import loading
from engine.cli.preview import Preview
from engine.cli.settings import Settings
from engine.errors import AssetError, import_extra
from engine.formats.files import write_atomically
from engine.render import Renderer

_STILLS = (".png", ".jpg", ".jpeg", ".webp")
_FILMS = (".gif", ".mp4")
_TURNTABLE = 4.0  # Seconds, for a film of something that does not move.
_MOST_FRAMES = 100_000
_MOST_GIF_PIXELS = 2**31  # Pillow holds all of a GIF's frames at once.


def render(settings: Settings, output: Path | None, fps: int, duration: float | None) -> Path:
    """Returns the file written: `output`, or else a new PNG in the current folder."""
    suffix = output.suffix.lower() if output else ".png"
    if output and suffix not in (*_STILLS, *_FILMS):
        raise AssetError(output, f"a picture is saved as {', '.join((*_STILLS, *_FILMS))}")
    if suffix == ".mp4":
        import_extra("imageio_ffmpeg", "video", "Writing MP4")
    if suffix == ".gif":
        fps = min(fps, 50)  # Browsers slow down any quicker GIF.
    preview = Preview(settings, loading.read_with_progress(settings), animate=suffix in _FILMS)
    if output:
        _require_not_an_input(output, settings, preview)
    preview.world.input.resize(settings.size)
    if settings.time and not preview.clip and not settings.models:
        for _ in range(min(round(settings.time * 60), _MOST_FRAMES)):
            preview.world.step(1 / 60)
    with _renderer(settings) as renderer:
        if output and suffix in _FILMS:
            count = _frame_count(settings, preview, output, fps, duration)
            frames = _film(preview, renderer, count, fps, turn=bool(settings.models))
            is_gif = suffix == ".gif"
            film = _gif(frames, count, fps) if is_gif else _mp4(frames, output, settings, fps)
            write_atomically({output: film})
        else:
            preview.seek(settings.time or 0.0, loop=False)
            frame = renderer.render(preview.world)
            output = output or claim_name(settings.files[0].stem if settings.files else "showcase")
            frame.save(output)
    return output


@contextmanager
def _renderer(settings: Settings) -> Iterator[Renderer]:
    try:
        with Renderer(settings.size, settings.samples) as renderer:
            yield renderer
    except ValueError as error:  # More pixels or shadows than this GPU can hold.
        raise click.ClickException(str(error)) from error


def _require_not_an_input(output: Path, settings: Settings, preview: Preview) -> None:
    world = preview.world
    inputs = {
        *settings.files,
        *(file for instance in preview.instances().values() for file in instance.model.sources),
        *(asset.path for asset in images_and_code(world)),
        world.environment.path if world.environment else None,
    }
    for file in filter(None, inputs):
        try:
            same = output.samefile(file)
        except OSError:
            continue
        if same:
            raise AssetError(output, "this is one of the files being drawn: choose another name")


def claim_name(stem: str) -> Path:
    """Make an empty file, where there was none."""
    for number in itertools.count(1):
        path = Path(f"{stem}.png" if number == 1 else f"{stem}-{number}.png").absolute()
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise AssetError(path, f"cannot be written: {error.strerror}") from error
        break
    return path


def _frame_count(
    settings: Settings, preview: Preview, output: Path, fps: int, duration: float | None
) -> int:
    seconds = (preview.duration or _TURNTABLE) if duration is None else duration
    most = _MOST_FRAMES
    if output.suffix.lower() == ".gif":
        most = min(most, _MOST_GIF_PIXELS // (settings.size[0] * settings.size[1]))
    if seconds * fps > most:
        raise AssetError(
            output, f"{seconds:g} s is over the limit of {most:,} frames: give a shorter --duration"
        )
    return max(round(seconds * fps), 1)


def _film(
    preview: Preview, renderer: Renderer, count: int, fps: int, turn: bool
) -> Iterator[Image.Image]:
    orbit = preview.world.get(preview.orbit, Orbit)
    if turn and not preview.duration:
        orbit.spin, orbit.distance = 360 * fps / count, preview.turning_distance
    for frame in range(count):
        preview.world.step(1 / fps if frame else 0.0)
        yield Image.fromarray(renderer.render(preview.world).color)


def _gif(frames: Iterator[Image.Image], count: int, fps: int) -> bytes:
    ticks = [round(100 * frame / fps) for frame in range(count + 1)]  # A GIF counts hundredths.
    durations = [10 * (end - start) for start, end in itertools.pairwise(ticks)]
    first, *rest = map(_paletted, frames)
    first.save(
        file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=durations, loop=0,
        disposal=2 if "transparency" in first.info else 1,
    )  # fmt: skip
    return file.getvalue()


def _paletted(image: Image.Image) -> Image.Image:
    """Dithered, or a sky would show as bands. Index 255 is clear."""
    colors = image.convert("RGB")
    result = colors.quantize(palette=colors.quantize(255, Image.Quantize.MEDIANCUT))
    clear = image.getchannel("A").point(lambda alpha: 255 * (alpha < 128))
    if clear.getbbox():
        result.putpalette([*(result.getpalette() or ()), *[0] * 768][:768])
        result.paste(255, mask=clear)
        result.info["transparency"] = 255
    return result


def _mp4(frames: Iterator[Image.Image], output: Path, settings: Settings, fps: int) -> bytes:
    import imageio_ffmpeg

    even = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2"]  # As H.264 needs.
    white = Image.new("RGBA", settings.size, "white")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "film.mp4")
        try:
            writer = imageio_ffmpeg.write_frames(
                str(draft), settings.size, fps=fps, quality=8, macro_block_size=1,
                output_params=even, ffmpeg_log_level="quiet",
            )  # fmt: skip
            with closing(writer):
                writer.send(None)
                for frame in frames:
                    writer.send(Image.alpha_composite(white, frame).convert("RGB").tobytes())
            return draft.read_bytes()
        except OSError as error:
            raise AssetError(output, f"ffmpeg could not write it: {error}") from error
