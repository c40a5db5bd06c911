"""Which GL context a thread has current, whoever made it, and switching to ours and back.

Qt, Tk and pyglet each believe that their context stays current, so we ask the system (EGL, GLX,
WGL or CGL) and put back what we found.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import NamedTuple

from engine.gpu.linking import Library, exported

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A
_EGL, _APPLE_GL = "libEGL.so.1", "/System/Library/Frameworks/OpenGL.framework/OpenGL"


@cache
def _has_egl() -> bool:
    with suppress(OSError):
        return bool(exported(_EGL, "eglGetCurrentContext"))
    return False


@cache
def _glx_library() -> str:
    """Empty if there is none."""
    for library in ("libGLX.so.0", "libGL.so.1"):
        with suppress(OSError):
            if exported(library, "glXGetCurrentContext"):
                return library
    return ""


egl: Library = Library(
    lambda name: exported(_EGL, name) or egl.eglGetProcAddress(name.encode()),
    {
        "i:": "eglGetError",
        "u:": "eglQueryAPI",
        "p:": "eglGetCurrentContext eglGetCurrentDisplay",
        "p:i": "eglGetCurrentSurface",
        "p:p": "eglGetDisplay",
        "p:s": "eglGetProcAddress",
        "p:upp": "eglGetPlatformDisplayEXT",
        "p:pppp": "eglCreateContext",
        "u:u": "eglBindAPI",
        "u:pp": "eglDestroyContext",
        "u:ipp": "eglQueryDevicesEXT",
        "u:pip": "eglQueryDeviceAttribEXT",
        "u:ppp": "eglInitialize",
        "u:pppp": "eglMakeCurrent",
        "u:pppip": "eglChooseConfig",
    },
)
glx = Library(
    lambda name: exported(_glx_library(), name),
    {
        "p:": "glXGetCurrentContext glXGetCurrentDisplay glXGetCurrentDrawable"
        " glXGetCurrentReadDrawable",
        "p:s": "glXGetProcAddressARB",
        "i:pppp": "glXMakeContextCurrent",
    },
)
wgl = Library(
    partial(exported, "opengl32"),
    {
        "p:": "wglGetCurrentContext wglGetCurrentDC",
        "p:p": "wglCreateContext",
        "p:s": "wglGetProcAddress",
        "i:pp": "wglMakeCurrent",
    },
)
cgl = Library(
    partial(exported, _APPLE_GL),
    {
        "p:": "CGLGetCurrentContext",
        "i:p": "CGLSetCurrentContext CGLDestroyPixelFormat",
        "i:ppp": "CGLChoosePixelFormat CGLCreateContext",
    },
)


class NativeContext(NamedTuple):
    """A context as the system knows it, ours or another toolkit's. It does not own the context."""

    api: str  # "EGL", "GLX", "WGL" or "CGL".
    handle: int
    bind: Callable[[], object]  # Makes it current on this thread; false if the system refused.
    unbind: Callable[[], object]

    def current(self) -> AbstractContextManager[object]:
        """Have it current for a while, then leave it free for any other thread."""
        if not (previous := current_context()):
            return self
        return nullcontext() if previous.handle == self.handle else self._instead()

    @contextmanager
    def _instead(self) -> Iterator[None]:
        with restoring_current(), self:
            yield

    def __enter__(self) -> None:
        if not self.bind():
            raise RuntimeError(f"{self.api} refused to make the OpenGL context current")

    def __exit__(self, *error: object) -> None:
        self.unbind()


def egl_context(display: int, handle: int, draw: int = 0, read: int = 0) -> NativeContext:
    make = partial(egl.eglMakeCurrent, display)
    return NativeContext("EGL", handle, partial(make, draw, read, handle), partial(make, 0, 0, 0))


def wgl_context(surface: int, handle: int) -> NativeContext:
    make = wgl.wglMakeCurrent
    return NativeContext("WGL", handle, partial(make, surface, handle), partial(make, 0, 0))


def cgl_context(handle: int) -> NativeContext:
    make = cgl.CGLSetCurrentContext  # It returns an error code.
    return NativeContext("CGL", handle, lambda: not make(handle), partial(make, 0))


def current_context() -> NativeContext | None:
    """What this thread has current."""
    if sys.platform == "win32":
        handle = wgl.wglGetCurrentContext()
        return wgl_context(wgl.wglGetCurrentDC(), handle) if handle else None
    if sys.platform == "darwin":
        return cgl_context(handle) if (handle := cgl.CGLGetCurrentContext()) else None
    if _has_egl() and (handle := egl.eglGetCurrentContext()):
        surfaces = map(egl.eglGetCurrentSurface, (_EGL_DRAW, _EGL_READ))
        return egl_context(egl.eglGetCurrentDisplay(), handle, *(each or 0 for each in surfaces))
    if _glx_library() and (handle := glx.glXGetCurrentContext()):
        make = partial(glx.glXMakeContextCurrent, glx.glXGetCurrentDisplay())
        bind = partial(make, glx.glXGetCurrentDrawable(), glx.glXGetCurrentReadDrawable(), handle)
        return NativeContext("GLX", handle, bind, partial(make, 0, 0, 0))
    return None


def is_current(handle: int) -> bool:
    context = current_context()
    return context is not None and context.handle == handle


@contextmanager
def restoring_current() -> Iterator[NativeContext | None]:
    """Set aside the context that is current, if any, and give it back its place afterwards.

    It is unbound meanwhile, since EGL refuses a thread that has a GLX context, and the reverse.
    """
    previous = current_context()
    if previous:
        previous.unbind()
    try:
        yield previous
    finally:
        if previous:
            if ours := current_context():
                ours.unbind()
            previous.bind()


def gl_function_address(name: str) -> int | None:
    """Needs a context to be current. The address then serves every context."""
    if sys.platform == "darwin":
        return exported(_APPLE_GL, name)
    if sys.platform == "win32":
        return exported("opengl32", name) or wgl.wglGetProcAddress(name.encode())
    context = current_context()
    locate = glx.glXGetProcAddressARB if context and context.api == "GLX" else egl.eglGetProcAddress
    return int(locate(name.encode()) or 0)
