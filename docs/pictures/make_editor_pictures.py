"""Draws the editor's pictures, with no window: `python docs/pictures/make_editor_pictures.py`."""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from PIL import Image

from engine import Camera, Light, Renderer, Transform, assets
from engine.editor.editor import Editor
from engine.editor.scene_file import OpenScene

HERE = Path(__file__).resolve().parent
PLACES = {
    "floor.obj": (0, -0.2, 0), "arch.glb": (0, 0, -2), "column.glb": (-2.6, 0, -1.6),
    "tree.glb": (3.6, 0, -2.6), "crate.obj": (1.7, 0, 0.2), "barrel.obj": (-1.6, 0, 0.4),
    "slime.glb": (0.9, 0, 1.5), "fox.glb": (-0.3, 0, 0.8),
}  # fmt: skip


def draw(editor: Editor, name: str) -> None:
    for _ in range(60):  # Thumbnails come one at a time.
        editor.shell.step()
        time.sleep(0.03)
    with Renderer((1280, 720), samples=1) as renderer:
        picture = Image.fromarray(renderer.render(editor.shell).color)
    picture.convert("RGB").save(HERE / f"{name}.webp", quality=88, method=6)


if __name__ == "__main__":
    os.chdir(assets.path(""))
    with tempfile.TemporaryDirectory() as folder:
        scene = OpenScene(Path(folder, "level.scene"))
        document = scene.document
        document.spawn("Sun", Light.sun(), Transform((-2, 3, 1), euler=(-40, -45, 0)))
        document.spawn("Camera", Camera(), Transform.looking_at((0, 1, 0), (1, 2.2, 6)))
        for name, place in PLACES.items():
            fox = document.bring_in(assets.path(f"models/{name}"), place)
        document.pose(fox, "run", 0.2)
        with closing(Editor(scene)) as editor:
            editor.assets.open(assets.path("models"))
            for _ in range(3):
                editor.shell.step()
            view = editor.viewport.view
            view.pivot, view.distance, view.pitch = (0, 1.2, 0), 7.5, -16
            draw(editor, "editor")
            editor.play()
            editor.document.selection = [editor.document.world.find("Sun")]
            draw(editor, "editor_playing")
