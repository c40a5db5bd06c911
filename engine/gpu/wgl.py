"""A context with no visible window, for Windows."""

import ctypes
import struct
import threading
from concurrent.futures import Future
from functools import partial

from engine.gpu.current import NativeContext, wgl, wgl_context
from engine.gpu.linking import Library, exported

_user = Library(
    partial(exported, "user32"),
    {
        "p:ussuiiiipppp": "CreateWindowExA",
        "p:p": "GetDC",
        "i:ppuu": "GetMessageA",
        "z:p": "DispatchMessageA",
    },
)
_gdi = Library(partial(exported, "gdi32"), {"i:pp": "ChoosePixelFormat", "i:pip": "SetPixelFormat"})
# PIXELFORMATDESCRIPTOR: size, version, DRAW_TO_WINDOW | SUPPORT_OPENGL | DOUBLEBUFFER, RGBA, bits.
_PIXEL_FORMAT = struct.pack("HHIBB30x", 40, 1, 0x25, 0, 24)


def open_wgl_context() -> NativeContext:
    """Of the driver's newest version. It lasts as long as the process.

    WGL needs a window, and a window dies with its thread, so a thread of its own keeps it.
    """
    opened: Future[NativeContext] = Future()
    threading.Thread(target=_keep_window, args=[opened], name="gl-window", daemon=True).start()
    return opened.result()


def _keep_window(opened: Future[NativeContext]) -> None:
    try:
        create_context = wgl.wglCreateContext  # GDI's pixel formats need opengl32 to be loaded.
        surface = _user.GetDC(_user.CreateWindowExA(0, b"STATIC", b"", 0, 0, 0, 1, 1, 0, 0, 0, 0))
        _gdi.SetPixelFormat(surface, _gdi.ChoosePixelFormat(surface, _PIXEL_FORMAT), _PIXEL_FORMAT)
        if not (handle := create_context(surface)):
            raise OSError("WGL found no driver")
        opened.set_result(wgl_context(surface, handle))
    except Exception as error:
        opened.set_exception(error)
        return
    message = ctypes.create_string_buffer(64)  # Programs that broadcast wait for every window.
    while _user.GetMessageA(message, 0, 0, 0) > 0:
        _user.DispatchMessageA(message)
