"""Reading the files on a command line, and saying how that goes."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.cli.settings import Settings
from engine.errors import printable
from engine.formats import load
from engine.formats.request import Progress
from engine.geometry.compiling import COMPILING
from engine.model import Model

if TYPE_CHECKING:
    from engine.world import World


def warn(file: Path, notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(printable(f"Warning: {file}: {note}"), err=True)


def read_models(settings: Settings, progress: Progress) -> list[Model]:
    """`progress` is told the fraction of the whole, and a printable line."""
    models: list[Model] = []
    for file in settings.models:

        def report(fraction: float, doing: str, file: Path = file) -> None:
            done = (len(models) + fraction) / len(settings.models)
            progress(done, printable(f"{file.name}: {doing}"))

        report(0, "reading")
        options = {k: getattr(settings, k) for k in ("cache", "encoding", "scene", "up", "scale")}
        models.append(load(file, progress=report, **options))
    return models


def read_with_progress(settings: Settings) -> list[Model]:
    with _progress_on_stderr() as progress:
        return read_models(settings, progress)


def read_scene(file: Path) -> World:
    """The components of the program that saved it are not known here, so they are left out."""
    from engine.world import World

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        world = World.load(file, skip_unknown=True)
    for warning in caught:
        click.echo(printable(f"Warning: {warning.message}"), err=True)
    return world


@contextmanager
def _progress_on_stderr() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        told = False

        def mention_compiling(fraction: float, doing: str) -> None:
            nonlocal told
            if not told and doing.endswith(COMPILING):
                told = True
                click.echo(doing, err=True)

        yield mention_compiling
        return

    from rich import progress as bars
    from rich.console import Console

    text = bars.TextColumn("{task.description}", markup=False)
    columns = bars.SpinnerColumn(), bars.BarColumn(20), bars.TaskProgressColumn(), text
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, doing: bar.update(task, completed=fraction, description=doing)
