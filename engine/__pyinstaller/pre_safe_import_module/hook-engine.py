"""In an editable install, `shaders`, `assets` and `game` lie beside the package, not in it."""

from pathlib import Path
from typing import Any

import engine.shaders


def pre_safe_import_module(api: Any) -> None:
    api.append_package_path(str(Path(engine.shaders.__file__).parents[1]))
