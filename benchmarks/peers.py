"""One measurement of another library, on the same input: peers.py FUNCTION COUNT FOLDER"""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timing
from timing import Figures


def rapidobj(count: int, folder: Path) -> Figures:
    from rapidobj import parse_obj

    path = timing.write_hills(folder / f"hills{count}.obj", count)
    return timing.time_calls(lambda: parse_obj(str(path)))


def assimp(count: int, folder: Path) -> Figures:
    import assimp_py

    path = timing.write_hills(folder / f"hills{count}.obj", count)
    names = ("Triangulate", "JoinIdenticalVertices", "CalcTangentSpace")
    steps = sum(getattr(assimp_py, f"Process_{name}") for name in names)
    return timing.time_calls(lambda: assimp_py.import_file(str(path), steps))


def trimesh(count: int, folder: Path) -> Figures:
    from trimesh import Trimesh

    caster, rays = Trimesh(*timing.hills(count)).ray, timing.picking_rays()
    return timing.time_frames(lambda t: caster.intersects_location([timing.EYE], [next(rays)]))


def rapier(count: int, folder: Path) -> Figures:
    """Its bare step, on the boxes of `falling_boxes`."""
    from rapier3d import Collider, PhysicsWorld, RigidBody

    world = PhysicsWorld(gravity=(0, -9.81, 0))
    world.add_body(RigidBody.fixed().translation((0, -0.5, 0)), [Collider.cuboid(100, 0.5, 100)])
    for place in timing.stacked(count).tolist():
        world.add_body(
            RigidBody.dynamic().translation(tuple(place)), [Collider.cuboid(0.5, 0.5, 0.5)]
        )
    return timing.time_steps(world.step)


def pygfx(count: int, folder: Path) -> Figures:
    """The scene `full_screen_pbr`."""
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    canvas, scene = RenderCanvas(size=timing.SIZE), gfx.Scene()
    renderer = gfx.WgpuRenderer(canvas, pixel_scale=1, ppaa="none", pixel_filter="nearest")
    color, normal, finish = (
        gfx.Texture(image, dim=2, generate_mipmaps=True, colorspace=space)
        for image, space in zip(
            timing.surface_maps(), ("srgb", "physical", "physical"), strict=True
        )
    )
    material = gfx.MeshStandardMaterial(
        map=color,
        normal_map=normal,
        roughness_map=finish,
        metalness_map=finish,
        metalness=1,
        side="front",
    )
    ball = gfx.Mesh(gfx.sphere_geometry(24, 64, 32), material)
    sun = gfx.DirectionalLight(intensity=2.5, cast_shadow=True)
    ball.cast_shadow = ball.receive_shadow = True
    sun.local.position = np.multiply(timing.SUN, -60)
    sun.shadow.camera.width = sun.shadow.camera.height = 60
    scene.add(ball, sun)
    aspect = timing.SIZE[0] / timing.SIZE[1]
    # Its field of view is of the mean of the width and the height.
    mean = 2 * math.degrees(math.atan(math.tan(math.radians(timing.FOV / 2)) * (1 + aspect) / 2))
    camera = gfx.PerspectiveCamera(mean, aspect, depth_range=(timing.NEAR, timing.FAR))
    camera.local.position = timing.EYE
    camera.look_at(timing.TARGET)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    return timing.time_frames(lambda t: (setattr(ball.local, "euler_y", t), canvas.draw()))


def panda_base(shadows: bool) -> Any:
    """Offscreen under simplepbr, reading each frame back. Panda3D has Z up."""
    import simplepbr
    from direct.showbase.ShowBase import ShowBase
    from panda3d import core

    settings = "window-type offscreen", "audio-library-name null", "sync-video 0", "model-cache-dir"
    core.load_prc_file_data("", "\n".join([*settings, "win-size {} {}".format(*timing.SIZE)]))
    base = ShowBase()
    simplepbr.init(msaa_samples=0, max_lights=1, enable_shadows=shadows)
    base.win.add_render_texture(core.Texture(), core.GraphicsOutput.RTM_copy_ram)
    return base


def _panda_cubes(count: int) -> tuple[Any, list[Any]]:
    """One node a cube, with a shadowed sun but no sky."""
    from panda3d import core

    base = panda_base(shadows=True)
    base.camLens.set_min_fov(timing.FOV)
    base.camLens.set_near_far(timing.NEAR, timing.FAR)
    base.cam.set_pos(timing.EYE[0], -timing.EYE[2], timing.EYE[1])
    base.cam.look_at(0, 0, 0)
    sun = base.render.attach_new_node(core.DirectionalLight("sun"))
    sun.look_at(timing.SUN[0], -timing.SUN[2], timing.SUN[1])
    sun.node().set_shadow_caster(True, 1024, 1024)
    sun.node().get_lens().set_film_size(120, 120)
    sun.node().get_lens().set_near_far(-100, 100)
    base.render.set_light(sun)
    box = base.loader.load_model("models/box").find("**/+GeomNode")
    box.set_texture_off(1)
    nodes = [box.copy_to(base.render) for _ in range(count)]
    for node, (x, y, z) in zip(nodes, timing.scatter(count).tolist(), strict=True):
        node.set_pos(x, -z, y)
    return base, nodes


def panda3d_one_mover(count: int, folder: Path) -> Figures:
    base, nodes = _panda_cubes(count)
    return timing.time_frames(
        lambda t: (nodes[0].set_pos(5 * math.sin(t), 0, 2), base.task_mgr.step())
    )


def panda3d_all_move(count: int, folder: Path) -> Figures:
    base, nodes = _panda_cubes(count)

    def frame(t: float) -> None:
        height = 1 + math.sin(t)
        for node in nodes:
            node.set_z(height)
        base.task_mgr.step()

    return timing.time_frames(frame)


# Which function stands beside which of our cases.
PEERS: dict[str, Callable[[int, Path], Figures]] = {
    "parse_obj": rapidobj,
    "load_obj": assimp,
    "raycast": trimesh,
    "falling_boxes": rapier,
    "full_screen_pbr": pygfx,
    "one_mover": panda3d_one_mover,
    "one_mover_without_sky": panda3d_one_mover,
    "all_move_in_a_loop": panda3d_all_move,
}

if __name__ == "__main__":
    try:
        timing.report(globals()[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3])))
    except ModuleNotFoundError:
        timing.report({})
