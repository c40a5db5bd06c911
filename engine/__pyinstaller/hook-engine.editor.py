"""The fonts that the editor's panels use."""

from PyInstaller.utils.hooks import collect_data_files  # type: ignore[import-untyped]

datas = collect_data_files("imgui_bundle", includes=["assets/fonts/*.otf", "assets/fonts/Roboto"])
