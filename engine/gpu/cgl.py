"""A context with no window, for macOS. It needs no Cocoa, so any thread can open it."""

from ctypes import byref, c_void_p

from engine.gpu.current import NativeContext, cgl, cgl_context
from engine.gpu.linking import integers

_ALLOW_OFFLINE_RENDERERS, _PROFILE, _CORE = 96, 99, 0x3200  # "3.2 core" gives the newest, 4.1.


def open_cgl_context() -> NativeContext:
    """It lasts as long as the process."""
    pixel_format, handle = c_void_p(), c_void_p()
    wanted = integers(_PROFILE, _CORE, _ALLOW_OFFLINE_RENDERERS, 0)
    error = cgl.CGLChoosePixelFormat(wanted, byref(pixel_format), integers(0))
    if pixel_format:
        error = cgl.CGLCreateContext(pixel_format, None, byref(handle))
        cgl.CGLDestroyPixelFormat(pixel_format)
    if not handle.value:
        raise OSError(f"CGL found no driver, with error {error}")
    return cgl_context(handle.value)
