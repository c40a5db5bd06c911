"""Real windows for tests: programs in subprocesses, and a `Display` that works their window.

Linux gets an Xvfb server of its own, driven by xdotool. On Windows it is the desktop itself.
"""

import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from PIL import ImageGrab

PATIENCE = 90  # Seconds before something that never happens fails its test.

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux itself")

# PC scan codes (set 1) of the keys that tests press, by their place on a US keyboard.
SCAN_CODES = {
    key: code
    for first, row in ((2, "1234567890"), (16, "qwertyuiop"), (30, "asdfghjkl"), (44, "zxcvbnm"))
    for code, key in enumerate(row, first)
} | {
    "escape": 1, "equal": 13, "backspace": 14, "tab": 15, "enter": 28, "left_ctrl": 29,
    "left_shift": 42, "backslash": 43, "right_shift": 54, "space": 57, "f1": 59, "num_4": 75,
    "num_enter": 0xE01C, "right_ctrl": 0xE01D, "print_screen": 0xE037, "up": 0xE048,
    "left": 0xE04B, "right": 0xE04D, "down": 0xE050,
}  # fmt: skip


def without_display(**more):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "SCENE_ENGINE_HEADLESS")
    return {k: v for k, v in os.environ.items() if k not in unset} | more


def python(*args, cwd=None, env=None):
    """Run to the end; by default with no display."""
    return subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, timeout=PATIENCE * 3,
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

    def expect(self, start, meanwhile=None):
        """The rest of the next line that begins so. `meanwhile` is called again until it comes."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if meanwhile and self._lines.empty():
                meanwhile()
            with suppress(queue.Empty):
                if (line := self._lines.get(timeout=0.3)) is None:
                    break
                self.seen.append(line)
                if line.startswith(start):
                    return line[len(start) :].strip()
        raise AssertionError(f"no {start!r} in: " + "\n".join(self.seen))

    def finish(self):
        """The exit status, and the lines that were left."""
        status = self.process.wait(PATIENCE)
        self.reader.join(PATIENCE)
        left = (self._lines.get() for _ in range(self._lines.qsize()))
        return status, [line for line in left if line is not None]


class Display:
    """Where programs open their windows. `focus` picks the one that the other calls then work.

    Each system adds `focus(title)`, `unfocus()`, `move(x, y)`, `move_by(x, y)`, `scroll()`,
    `resize(width, height)`, `close_window()` and `grab(width, height)`, in the window's pixels.
    """

    launcher = ()

    def __init__(self, **variables):
        self.env = without_display(PYTHONUNBUFFERED="1", PYTHONIOENCODING="utf-8", **variables)

    def keys(self, *strokes):
        """Tap keys or mouse buttons, by the engine's names; "+w" only presses, "-w" releases."""
        for stroke in strokes:
            name = stroke.lstrip("+-")
            for down in {"+": [True], "-": [False]}.get(stroke[0], [True, False]):
                if name.startswith("mouse_"):
                    self._button(name.removeprefix("mouse_"), down)
                else:
                    self._key(SCAN_CODES[name], down)

    def click(self, x, y, button="mouse_left"):
        self.move(x, y)
        self.keys(button)

    @contextmanager
    def start(self, *args, cwd=None):
        with subprocess.Popen(
            [sys.executable, *self.launcher, *map(str, args)], stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8", env=self.env, cwd=cwd,
        ) as process:  # fmt: skip
            program = Program(process)
            try:
                yield program
            except AssertionError as error:
                process.kill()
                error.add_note("It went on to print:\n" + "\n".join(program.finish()[1][-40:]))
                raise
            finally:
                process.kill()
                program.reader.join(PATIENCE)


class X11Display(Display):
    def __init__(self, name):
        super().__init__(DISPLAY=name)
        self.name, self.window = name, None

    def xdotool(self, *args):
        command = ["xdotool", *map(str, args)]
        done = subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=PATIENCE
        )
        return done.stdout.split()

    def focus(self, title):
        found = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", title))
        self.window = found[0]
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)
        return self.window

    def unfocus(self):
        root = self.xdotool("search", "--maxdepth", 0, "--name", "")[0]
        self.xdotool("mousemove", 700, 500, "windowfocus", root)

    def _key(self, code, down):
        kernel = {0x1C: 96, 0x1D: 97, 0x37: 99, 0x48: 103, 0x4B: 105, 0x4D: 106, 0x50: 108}
        keycode = 8 + (kernel[code & 0xFF] if code > 0xFF else code)
        self.xdotool("keydown" if down else "keyup", f"{keycode:02}")  # One digit is a character.

    def _button(self, name, down):
        number = {"left": 1, "middle": 2, "right": 3, "4": 8, "5": 9}[name]
        self.xdotool("mousedown" if down else "mouseup", number)

    def move(self, x, y):
        self.xdotool("mousemove", x, y)

    def move_by(self, x, y):
        self.xdotool("mousemove_relative", "--", x, y)

    def scroll(self):
        self.xdotool("click", 4)

    def resize(self, width, height):
        self.xdotool("windowsize", self.window, width, height)

    def close_window(self):
        """As a window manager asks."""
        from pyglet.libs.x11 import xlib

        connection, event = xlib.XOpenDisplay(self.name.encode()), xlib.XEvent()
        message = event.xclient
        message.type, message.window, message.format = xlib.ClientMessage, int(self.window), 32
        message.message_type = xlib.XInternAtom(connection, b"WM_PROTOCOLS", False)
        message.data.l[0] = xlib.XInternAtom(connection, b"WM_DELETE_WINDOW", False)
        xlib.XSendEvent(connection, message.window, False, 0, event)
        xlib.XCloseDisplay(connection)

    def grab(self, width, height):
        return np.asarray(ImageGrab.grab((0, 0, width, height), xdisplay=self.name)).astype(int)


@contextmanager
def virtual_display():
    if sys.platform == "darwin":
        pytest.skip("nothing here can work a window on macOS")
    if sys.platform == "win32":
        from windows_desktop import desktop

        with desktop() as display:
            yield display
        return
    command = "Xvfb -displayfd 1 -screen 0 800x600x24 -noreset -nolisten tcp"
    with subprocess.Popen(
        command.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield X11Display(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()
