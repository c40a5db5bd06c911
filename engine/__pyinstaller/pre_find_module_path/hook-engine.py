"""An editable install is reached through an import hook, which PyInstaller does not consult."""

from pathlib import Path
from typing import Any

import engine


def pre_find_module_path(api: Any) -> None:
    api.search_dirs = [str(Path(engine.__file__).parents[1])]
