"""The showcase, and what the whole package may import."""

import ast
from importlib import resources

import numpy as np

import engine
from engine import Material
from engine.game import showcase


def test_several_normal_mapped_models_are_in_view(renderer):
    world = showcase.build()
    entities, pixels = np.unique(renderer.render(world, ids=True).ids, return_counts=True)
    materials = [world.get(e, Material) for e in entities[pixels > 100].tolist() if e]
    bumpy = {material.name for material in materials if material.normal_map}
    assert bumpy >= {"bricks", "paving", "limestone", "planks", "cliff", "grass"}


def test_the_game_uses_only_public_names():
    files = [file for file in resources.files("engine.game").iterdir() if file.suffix == ".py"]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    names = {alias.name for node in imports if node.module == "engine" for alias in node.names}
    assert "World" in names and names <= {*engine.__all__, "assets"}
    inner = {node.module.split(".")[1] for node in imports if node.module.startswith("engine.")}
    assert inner == {"game"}
