"""Time everything, or the cases whose names hold a word: python benchmarks/run.py [WORD...]

Prints a Markdown table and writes a chart. Peers are timed where they are installed, in this
Python or in the one that PEERS_PYTHON names. The window column needs a display (`xvfb-run`).
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from chart import Row, draw_chart
from peers import PEERS
from scenes import SCENES
from tasks import TASKS
from timing import Figures

from engine.gpu import has_display

COLUMNS = ("Offscreen", "Engine alone", "Window")


def measure(python: str, script: str, *words: object, discard_draws: bool = False) -> Figures:
    """Under GALLIUM_NOOP, Mesa discards every draw: what is left would limit a real GPU."""
    command = [python, str(Path(__file__).with_name(script)), *map(str, words)]
    environment = os.environ | {"GALLIUM_NOOP": str(int(discard_draws))}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    figures: Figures = json.loads(done.stdout.splitlines()[-1])
    return figures


def cell(figures: Figures) -> str:
    times = [figures[name] for name in ("median_ms", "p99_ms") if name in figures]
    return " / ".join(f"{ms:,.0f}" if ms >= 100 else f"{ms:.3g}" for ms in times)


@functools.cache
def time_peer(function: str, count: int, folder: str) -> Figures:
    """Once, so that cases which stand beside the same scene are compared with the same figure."""
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    return measure(python, "peers.py", function, count, folder)


def time_case(name: str, count: int, is_scene: bool, folder: str) -> Row:
    def ours(how: str, discard_draws: bool = False) -> Figures:
        return measure(
            sys.executable, "ours.py", name, count, how, folder, discard_draws=discard_draws
        )

    figures = [ours("offscreen" if is_scene else "task")]
    if is_scene:
        figures += [ours("offscreen", discard_draws=True), ours("window") if has_display() else {}]
    peer = time_peer(PEERS[name].__name__, count, folder) if name in PEERS else {}
    row = Row(f"{name.replace('_', ' ')}, {count:,}", figures[0], peer)
    beside = ""
    if peer:
        ratio = peer["median_ms"] / figures[0]["median_ms"]
        library = PEERS[name].__name__.split("_")[0]
        beside = f"{library} {cell({'median_ms': peer['median_ms']})} ({ratio:,.2f}x)"
    print("|", " | ".join([row.label, *map(cell, figures), beside]), "|", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--chart", type=Path, default=Path("benchmarks.png"))
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for cases, columns in ((SCENES, COLUMNS), (TASKS, ("Time",))):
            print(
                "\n| Case, size |",
                " | ".join(columns),
                "| Peer |\n|" + " --- |" * (len(columns) + 2),
            )
            for case, counts in cases.items():
                name = case.__name__
                if not options.words or any(word in name for word in options.words):
                    rows += [time_case(name, count, cases is SCENES, folder) for count in counts]
    draw_chart(rows).save(options.chart)


if __name__ == "__main__":
    main()
