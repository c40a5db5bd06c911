"""Real windows for tests: an Xvfb server, and programs on it that xdotool drives."""

import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
from PIL import ImageGrab

PATIENCE = 60  # Seconds before something that never happens fails its test.


def without_display(**more):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "SCENE_ENGINE_HEADLESS")
    return {k: v for k, v in os.environ.items() if k not in unset} | more


def python(*args, cwd=None, env=None):
    """Run to the end; by default with no display."""
    return subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, timeout=PATIENCE * 2,
        cwd=cwd, env=env or without_display(), check=False,
    )  # fmt: skip


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Program:
    """A running Python. What it prints on either stream is read a line at a time."""

    def __init__(self, process):
        self.process, self.seen, self._lines = process, [], queue.SimpleQueue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line.rstrip("\n"))
        self._lines.put(None)

    def expect(self, start):
        """The rest of the next line that begins so."""
        with suppress(queue.Empty):
            while (line := self._lines.get(timeout=PATIENCE)) is not None:
                self.seen.append(line)
                if line.startswith(start):
                    return line[len(start) :].strip()
        raise AssertionError(f"no {start!r} in: " + "\n".join(self.seen))

    def finish(self):
        """The exit status, and the lines that were left."""
        status = self.process.wait(PATIENCE)
        return status, list(iter(self._lines.get, None))


class Display:
    def __init__(self, name):
        self.name, self.env = name, without_display(DISPLAY=name, PYTHONUNBUFFERED="1")

    def xdotool(self, *args):
        command = ["xdotool", *map(str, args)]
        done = subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=PATIENCE
        )
        return done.stdout.split()

    def focus(self, title):
        """Wait for a window, put it at the top left, and give it the keyboard."""
        window = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", title))[0]
        self.xdotool("windowmove", window, 0, 0, "windowfocus", "--sync", window)
        return window

    def grab(self, width, height):
        return np.asarray(ImageGrab.grab((0, 0, width, height), xdisplay=self.name)).astype(int)

    @contextmanager
    def start(self, *args, cwd=None):
        with subprocess.Popen(
            [sys.executable, *map(str, args)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, env=self.env, cwd=cwd,
        ) as process:  # fmt: skip
            program = Program(process)
            try:
                yield program
            finally:
                process.kill()
                program.reader.join()


@contextmanager
def virtual_display():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "800x600x24",
        "-noreset",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Display(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()
