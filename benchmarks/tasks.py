"""Work that is not a frame. Each task takes a size and a scratch folder, and gives its figures."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import scenes
import timing
from timing import Figures, time_calls

import engine
from engine import Collider, Mesh, RigidBody, Transform, World


def _hills(count: int, folder: Path, suffix: str = ".obj") -> Path:
    path = timing.write_hills(folder / f"hills{count}.obj", count)
    if not path.with_suffix(suffix).exists():
        engine.load(path, cache=False).save(path.with_suffix(suffix))
    return path.with_suffix(suffix)


def load_obj(count: int, folder: Path) -> Figures:
    """Parsed, welded and given tangents."""
    path = _hills(count, folder)
    return time_calls(lambda: [mesh.tangents for mesh in engine.load(path, cache=False).meshes])


def parse_obj(count: int, folder: Path) -> Figures:
    from engine.formats.obj.parse import parse
    from engine.formats.obj.source import open_source
    from engine.formats.request import Request

    def read() -> None:
        with open_source(path, "utf-8") as source:
            parse(source, Request(path))

    path = _hills(count, folder)
    return time_calls(read)


def load_obj_objects(count: int, folder: Path) -> Figures:
    """Each object has a material of its own."""
    part = "o o{0}\nusemtl m{0}\nv {0} 0 0\nv {0} 1 0\nv {0} 0 1\nf -3 -2 -1\n"
    (folder / "many.obj").write_text("mtllib many.mtl\n" + "".join(map(part.format, range(count))))
    (folder / "many.mtl").write_text(
        "".join(f"newmtl m{i}\nKd 1 0 {i / count}\n" for i in range(count))
    )
    return time_calls(lambda: engine.load(folder / "many.obj", cache=False))


def load_glb(count: int, folder: Path) -> Figures:
    path = _hills(count, folder, ".glb")
    return time_calls(lambda: engine.load(path, cache=False))


def spawn(count: int, folder: Path) -> Figures:
    return time_calls(lambda: scenes.still(World(), count))


def raycast(count: int, folder: Path) -> Figures:
    """From a camera's place to points all over the ground, as picking casts them."""
    world, rays = World(), timing.picking_rays()
    world.spawn(Mesh(*timing.hills(count)))
    return timing.time_frames(lambda t: world.raycast(timing.EYE, next(rays)))


def falling_boxes(count: int, folder: Path) -> Figures:
    """The mean `world.step` over two seconds, in which they fall and pile up."""
    world, box, shape = World(), Mesh.cube(), Collider.cube(1)
    world.spawn(Collider.cube((200, 1, 200)), Transform((0, -0.5, 0)))
    for place in timing.stacked(count).tolist():
        world.spawn(box, shape, RigidBody(), Transform(place))
    return timing.time_steps(world.step)


def save_and_load_scene(count: int, folder: Path) -> Figures:
    world, path = scenes.stage(), folder / "cubes.scene"
    scenes.still(world, count)
    return time_calls(lambda: (world.save(path), World.load(path)), 1 if count > 1000 else 3)


def _command(*words: object, repeats: int = 3, **variables: str) -> Figures:
    command = [sys.executable, *map(str, words)]
    environment = os.environ | variables
    return time_calls(
        lambda: subprocess.run(command, check=True, env=environment, capture_output=True), repeats
    )


def first_frame(count: int, folder: Path) -> Figures:
    """A whole process."""
    program = "from engine import Mesh, Renderer, World; w = World(); w.spawn(Mesh.cube())"
    return _command("-c", program + "; Renderer((640, 360)).render(w)", repeats=5)


def cli_render(count: int, folder: Path) -> Figures:
    return _command("-m", "engine", "render", _hills(count, folder), "-o", folder / "out.png")


def cli_render_first_ever(count: int, folder: Path) -> Figures:
    """With empty caches, so that numba and the driver compile everything."""
    with tempfile.TemporaryDirectory() as empty:
        names = ("SCENE_ENGINE_CACHE", "NUMBA_CACHE_DIR", "MESA_SHADER_CACHE_DIR")
        words = ("-m", "engine", "render", _hills(count, folder), "-o", folder / "out.png")
        return _command(*words, repeats=1, **dict.fromkeys(names, empty))


def cli_info(count: int, folder: Path) -> Figures:
    return _command("-m", "engine", "info", _hills(count, folder))


def cli_convert(count: int, folder: Path) -> Figures:
    return _command("-m", "engine", "convert", _hills(count, folder), folder / "out.glb")


TASKS: dict[Callable[[int, Path], Figures], tuple[int, ...]] = {
    parse_obj: (1_000_000,),
    load_obj: (1_000, 1_000_000),
    load_obj_objects: (1_000, 10_000),
    load_glb: (1_000, 1_000_000),
    spawn: scenes.ALL_SIZES,
    raycast: (1_000, 1_000_000),
    falling_boxes: (10, 1_000),
    save_and_load_scene: scenes.ALL_SIZES,
    first_frame: (1,),
    cli_render_first_ever: (1_000,),
    cli_render: (1_000, 1_000_000),
    cli_info: (1_000, 1_000_000),
    cli_convert: (1_000, 1_000_000),
}
