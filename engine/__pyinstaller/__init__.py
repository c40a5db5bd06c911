"""Hooks that let PyInstaller freeze a game. It finds them through an entry point."""

from importlib import resources
from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]


def data_files(package: str) -> list[tuple[str, str]]:
    """Each file with its folder in the bundle. PyInstaller misplaces an editable install's."""
    root = Path(str(resources.files(package)))
    return [
        (str(file), str(Path(*package.split("."), file.parent.relative_to(root))))
        for file in root.rglob("*")
        if file.is_file() and not file.suffix.startswith(".py")
    ]
