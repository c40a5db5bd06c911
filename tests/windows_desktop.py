"""Working real windows on Windows, through the input queue that a keyboard and a mouse feed."""

import ctypes
import msvcrt
import tempfile
import uuid
from contextlib import contextmanager, suppress
from ctypes import byref, wintypes
from pathlib import Path

import numpy as np
from virtual_display import Display, eventually

user32 = ctypes.WinDLL("user32")
user32.SetProcessDPIAware()
_BUTTONS = {"left": (2, 0), "right": (8, 0), "middle": (32, 0), "4": (128, 1), "5": (128, 2)}
_MOVE, _WHEEL, _WM_CLOSE = 1, 0x800, 0x10
_KEEP_SIZE, _KEEP_PLACE = 1, 2


class _Keystroke(ctypes.Structure):
    """SendInput's INPUT, for a key, on 64-bit Windows."""

    _fields_ = (
        ("type", ctypes.c_uint64), ("virtual", wintypes.WORD), ("scan", wintypes.WORD),
        ("flags", wintypes.DWORD), ("unused", ctypes.c_uint64 * 3),
    )  # fmt: skip


class WindowsDesktop(Display):
    launcher = (str(Path(__file__).with_name("with_screenshots.py")),)

    def __init__(self, folder):
        super().__init__(SCREENSHOT_FOLDER=str(folder))
        self._folder, self.window = folder, None

    def _find(self, title):
        found, text = [], ctypes.create_unicode_buffer(256)

        @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
        def consider(handle, _):
            user32.GetWindowTextW(window := wintypes.HWND(handle), text, len(text))
            if text.value == title and user32.IsWindowVisible(window):
                found.append(window)
            return True

        user32.EnumWindows(consider, 0)
        return found

    def focus(self, title):
        self.window = eventually(lambda: self._find(title))[0]
        user32.SetWindowPos(self.window, None, 50, 50, 0, 0, _KEEP_SIZE)
        user32.SetForegroundWindow(self.window)
        self.grab(1, 1)  # It has handled all that.
        return self.window

    def unfocus(self):
        user32.SetForegroundWindow(user32.GetDesktopWindow())

    def _key(self, code, down):
        virtual = user32.MapVirtualKeyW(code, 3)
        flags = (code > 0xFF) | 2 * (not down)  # KEYEVENTF_EXTENDEDKEY and KEYEVENTF_KEYUP
        stroke = _Keystroke(1, virtual, code & 0xFF, flags)
        assert user32.SendInput(1, byref(stroke), ctypes.sizeof(stroke))

    def _button(self, name, down):
        flag, number = _BUTTONS[name]
        user32.mouse_event(flag if down else flag * 2, 0, 0, number, 0)

    def move(self, x, y):
        user32.ClientToScreen(self.window, byref(point := wintypes.POINT(x, y)))
        user32.SetCursorPos(point.x, point.y)

    def move_by(self, x, y):
        user32.mouse_event(_MOVE, x, y, 0, 0)

    def scroll(self):
        user32.mouse_event(_WHEEL, 0, 0, 120, 0)

    def resize(self, width, height):
        user32.GetWindowRect(self.window, byref(outer := wintypes.RECT()))
        user32.GetClientRect(self.window, byref(inner := wintypes.RECT()))
        width += outer.right - outer.left - inner.right
        height += outer.bottom - outer.top - inner.bottom
        user32.SetWindowPos(self.window, None, 0, 0, width, height, _KEEP_PLACE)

    def close_window(self):
        user32.PostMessageW(self.window, _WM_CLOSE, 0, 0)

    def grab(self, width, height):
        """From the program itself: under Wine, a grab of an OpenGL window is black."""
        request = self._folder / f"{uuid.uuid4()}.wanted"
        request.touch()
        eventually(request.with_suffix(".done").exists)
        pixels = np.load(request.with_suffix(".npy"))[:height, :width].astype(int)
        return np.pad(pixels, ((0, height - len(pixels)), (0, width - pixels.shape[1]), (0, 0)))


@contextmanager
def desktop():
    """There is one keyboard, so parallel tests take turns."""
    with (
        Path(tempfile.gettempdir(), "scene-engine-desktop.lock").open("a") as lock,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        while True:
            with suppress(OSError):  # It gives up after ten seconds.
                msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
                break
        yield WindowsDesktop(Path(folder))
