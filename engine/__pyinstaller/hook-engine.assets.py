"""The sample models, pictures and sounds, for a program that imports `engine.assets`."""

from engine.__pyinstaller import data_files

datas = data_files("engine.assets")
