"""An entity-component 3D scene engine. Every public name is importable from here.

Names load on first use, so that the command line and the pytest plugin start at once.
PYTEST_DONT_REWRITE
"""

import importlib
from typing import TYPE_CHECKING

# Lowest layer first: finding a name imports nothing above the package that has it.
_PACKAGES = (
    "errors", "ecs", "model", "formats", "scene", "animation", "physics", "play", "world",
    "render", "app",
)  # fmt: skip

if TYPE_CHECKING:
    from engine.animation import *  # noqa: F403
    from engine.app import *  # noqa: F403
    from engine.ecs import *  # noqa: F403
    from engine.errors import *  # noqa: F403
    from engine.formats import *  # noqa: F403
    from engine.model import *  # noqa: F403
    from engine.physics import *  # noqa: F403
    from engine.play import *  # noqa: F403
    from engine.render import *  # noqa: F403
    from engine.scene import *  # noqa: F403
    from engine.world import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        packages = (importlib.import_module(f"engine.{package}") for package in _PACKAGES)
        if name == "__all__":
            return sorted(public for package in packages for public in package.__all__)
        if name in (*_PACKAGES, "testing"):
            return importlib.import_module(f"engine.{name}")
        if name[0].isupper() or name in ("load", "until", "wait"):
            importlib.import_module("engine.formats")  # It is what lets a Model save itself.
            for package in packages:
                if name in package.__all__:
                    globals()[name] = getattr(package, name)
                    return globals()[name]
        raise AttributeError(f"module 'engine' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
