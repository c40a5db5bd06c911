"""The commands and their options. Each imports its work when it runs, so help is instant."""

from __future__ import annotations

import functools
import io
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from engine.cli.settings import DEBUG_VIEWS, Settings, parse_angle
from engine.errors import AssetError, ContextError, MissingExtraError, ShaderError, printable
from engine.geometry.compiling import COMPILING, on_compile

F = TypeVar("F", bound=Callable[..., Any])

_LONGEST_SIDE = 16384
_PATH = click.Path(path_type=Path, readable=False)  # The loaders say better what is wrong.


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # Any name prints, in any locale.
        try:
            # `load` has its own progress. This is for panoramas, scenes and the first frame.
            with on_compile(functools.cache(lambda: click.echo(COMPILING, err=True))):
                return super().invoke(ctx)
        except (AssetError, ContextError, MissingExtraError, ShaderError) as error:
            raise click.ClickException(printable(" ".join(str(error).splitlines()))) from error


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:[xX×,](\d+))?", text)
    width, height = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE):
        raise ValueError(f"{text!r} is not a size such as 1280x720, of 1 to {_LONGEST_SIDE} a side")
    return width, height


def _seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(f"{text!r} is not a time from 0 up")
    return float(text)


def _encoding(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name, "replace")
    except LookupError as error:
        raise ValueError(f"there is no text encoding {name!r}") from error
    return name


def _background(text: str) -> str:
    if text not in ("sky", "transparent"):
        from engine.model import Color

        Color.of(text)
    return text


def _scene(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


_option = click.option
_reading = _together(
    _option("--scene", type=_scene, metavar="NAME", help="A glTF file's scene, by name or index."),
    _option("--encoding", type=_encoding, default="utf-8", metavar="NAME",
            help="Of the names in an OBJ or MTL file, such as gbk."),
    _option("--up", type=click.Choice(("x", "y", "z", "-x", "-y", "-z")), default="y",
            help="The file's axis to turn upward."),
    _option("--scale", type=click.FloatRange(1e-30, 1e30), default=1.0, metavar="FACTOR",
            help="Metres in one of the file's units."),
    _option("--cache/--no-cache", default=True, help="Keep the results of slow imports."),
)  # fmt: skip
_showing = _together(
    _option("--size", type=_size, default="1280x720", metavar="WxH", show_default=True),
    _option("--samples", type=click.IntRange(0, 32), default=4, metavar="N", show_default=True,
            help="Antialiasing samples per pixel."),
    _option("--environment", metavar="FILE", help="A .hdr or .exr panorama, or none."),
    _option("--indirect-light", is_flag=True, help="Bounce light, and let walls block the sky."),
    _option("--background", type=_background, metavar="COLOUR",
            help="sky, transparent, or a colour's name or hex."),
    _option("--camera", metavar="NAME", help="A camera in the file, by name or index."),
    _option("--angle", type=parse_angle, metavar="VIEW",
            help="front, back, left, right, top, bottom, or degrees round and up: 30,20."),
    _option("--variant", metavar="NAME", help="A set of materials in the file."),
    _option("--debug", type=click.Choice(DEBUG_VIEWS), help="A debug view."),
    _option("--clip", metavar="NAME", help="The clip to play, by name or index."),
    _option("--time", type=_seconds, metavar="SECONDS", help="The place in the clip."),
    _reading,
)  # fmt: skip


def _settings(**options: Any) -> Settings:
    settings = Settings(**options)
    if settings.scene_file and len(settings.files) > 1:
        raise AssetError(settings.scene_file, "a scene is shown alone, not beside other files")
    return settings


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="scene-engine")
def main() -> None:
    """Look at, render and convert 3D models and scenes."""


@main.command()
@click.argument("files", nargs=-1, type=_PATH)
@_showing
def view(**options: Any) -> None:
    """Show models, a .scene, or each in a folder, in a window.

    With no file it shows a sample scene. With no display it writes a PNG.
    """
    from engine.cli import viewer

    viewer.view(_settings(**options))


@main.command()
@click.argument("files", nargs=-1, required=True, type=_PATH)
@_option("-o", "--output", type=_PATH, metavar="FILE",
         help="A .png, .jpg, .webp, .gif or .mp4. By default, a new PNG here.")  # fmt: skip
@_showing
@_option("--fps", type=click.IntRange(1, 240), default=25, metavar="N", show_default=True,
         help="Frames a second of a GIF or MP4.")  # fmt: skip
@_option("--duration", type=_seconds, metavar="SECONDS",
         help="Of a GIF or MP4. By default, the clip's.")  # fmt: skip
def render(output: Path | None, fps: int, duration: float | None, **options: Any) -> None:
    """Draw models, or a .scene, to a picture or a film."""
    from engine.cli import pictures

    click.echo(printable(f"Wrote {pictures.render(_settings(**options), output, fps, duration)}"))


@main.command()
@click.argument("files", nargs=-1, required=True, type=_PATH)
@_reading
def info(**options: Any) -> None:
    """Print a model's nodes, meshes, materials, clips and bounds."""
    from engine.cli import describe, loading

    for number, file in enumerate(options.pop("files")):
        settings = Settings((file,), **options)
        if settings.scene_file:
            lines = describe.world_lines(loading.read_scene(file), file)
        else:
            lines = describe.model_lines(*loading.read_with_progress(settings))
        click.echo("\n" * (number > 0) + "\n".join(map(printable, lines)))


@main.command()
@click.argument("source", type=_PATH)
@click.argument("output", type=_PATH)
@_reading
def convert(source: Path, output: Path, **options: Any) -> None:
    """Write a model or a .scene as .glb, or as .obj with MTL and textures."""
    from engine.cli import loading

    if (settings := Settings((source,), **options)).scene_file:
        model = loading.read_scene(source).to_model()
    else:
        (model,) = loading.read_with_progress(settings)
    loading.warn(source, model.warnings)
    loading.warn(output, model.save(output))
    click.echo(printable(f"Wrote {output}"))


@main.command()
@click.argument("files", nargs=-1, type=_PATH)
@_option("--game", metavar="MODULE",
         help="A module or .py file: your components, and setup(world).")  # fmt: skip
@_option("--size", type=_size, default="1280x720", metavar="WxH", help="Of the window.")
def edit(files: tuple[Path, ...], game: str | None, size: tuple[int, int]) -> None:
    """Edit a .scene, which may be new. Models that follow it, or stand alone, are brought in."""
    from engine import editor

    editor.edit(files, game, size)


@main.command()
def demo() -> None:
    """Play the sample game."""
    from engine import game

    game.main()


@main.command()
def doctor() -> None:
    """Try the GL driver, a window, sound, gamepads and the extras."""
    from engine.cli import doctor

    for name, value in doctor.findings():
        click.echo(printable(f"{name + ':':<18}{value}"))
