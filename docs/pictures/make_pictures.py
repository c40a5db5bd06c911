"""Draws the examples', the tutorial's and the README's pictures, and writes examples/README.md.

Run `python docs/pictures/make_pictures.py`, with the names of some pictures to draw only those.
"""

import ast
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
ORDER = """hello hierarchy materials normal_map lights room day_and_night shader toon terrain
swarm crowd skeleton physics driving voxels picking particles overlay menu export headless"""
SHOWCASE = """
from engine import IndirectLight, Renderer
from engine.game import showcase

world = showcase.build()
world.indirect_light = IndirectLight()
Renderer((2560, 1440)).render(world).save("showcase.png")
"""
SIZES = {"tutorial_first": (720, 405), "tutorial_game": (720, 405), "showcase": (1280, 720)}
INTRODUCTION = """\
# Examples

Each is one idea in one file, and needs no download: `python examples/hello.py`. Drag to turn the
camera, and scroll to zoom. With no display, this writes a picture:
`SCENE_ENGINE_HEADLESS=out.png python examples/hello.py`.

| | Example |
| --- | --- |
"""


def programs() -> dict[str, str]:
    """The code behind each picture, by the picture's name."""
    tutorial = (HERE.parent / "tutorial.md").read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", tutorial, re.S | re.M)
    game = "\n".join(block for block in blocks[1:] if "def test_" not in block)
    examples = {name: (EXAMPLES / f"{name}.py").read_text("utf-8") for name in ORDER.split()}
    return examples | {"tutorial_first": blocks[0], "tutorial_game": game, "showcase": SHOWCASE}


def draw(name: str, code: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        headless = os.environ | {"SCENE_ENGINE_HEADLESS": "frame.png"}
        subprocess.run([sys.executable, "-c", code], cwd=folder, env=headless, check=True)
        (written,) = Path(folder).glob("*.png")
        size = SIZES.get(name, (480, 270))
        with Image.open(written) as frame:
            small = frame.convert("RGB").resize(size, Image.Resampling.LANCZOS)
        small.save(HERE / f"{name}.webp", quality=85, method=6)


def gallery() -> str:
    rows = []
    for name in ORDER.split():
        idea = ast.get_docstring(ast.parse((EXAMPLES / f"{name}.py").read_text("utf-8")))
        picture = f"![{name}](../docs/pictures/{name}.webp)"
        rows.append(f"| {picture} | [{name}.py]({name}.py)<br>{idea} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    codes = programs()
    for name in sys.argv[1:] or codes:
        draw(name, codes[name])
    (EXAMPLES / "README.md").write_text(gallery(), encoding="utf-8", newline="\n")
