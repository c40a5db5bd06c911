"""From the player's input, through a camera, to places and directions in the world."""

from collections.abc import Iterable

from pyglm import glm

from engine.cameras.control import level_direction
from engine.cameras.system import place_cameras
from engine.errors import EntityError
from engine.input.state import Pair, input_of
from engine.scene import Camera, Hit, Transform
from engine.scene.queries import raycast
from engine.scene.scene import Scene


def move_direction(scene: Scene, action: str, camera: int | None) -> glm.vec3:
    camera = scene.main_camera() if camera is None else camera
    eye = Transform() if camera is None else scene.get(camera, Transform)
    if scene.clock.steps <= 1:  # Controls first pose their cameras at the end of a step.
        place_cameras(scene)
    return level_direction(eye, scene.resource(input_of).vector(action))


def pick(
    scene: Scene, point: Pair | None, camera: int | None, ignore: int | Iterable[int] | None
) -> Hit | None:
    controls = scene.resource(input_of)
    width, height = size = controls.size
    if point is None:
        point = (width / 2, height / 2) if controls.captured else controls.mouse
    x, y = point
    if camera is None:
        if scene.main_camera() is None:
            raise EntityError("there is no camera to pick through: spawn a Camera")
        camera = _camera_at(scene, x / width, y / height)
        if camera is None:
            return None
    place_cameras(scene)
    lens, transform = scene.get(camera, Camera), scene.get(camera, Transform)
    origin, direction = lens.ray(transform, (x, y), size)
    slant = float(sum(direction * transform.forward))
    near = (lens.near or 0.0) / slant  # What the camera clips away cannot be picked.
    far = float("inf") if lens.far is None else lens.far / slant
    start, unseen = origin + direction * near, scene.unseen_by(lens)
    hit = raycast(scene.graph, start, direction, far - near, ignore, unseen)
    return hit and Hit(hit.entity, hit.root, hit.point, hit.normal, hit.distance + near)


def _camera_at(scene: Scene, across: float, down: float) -> int | None:
    """The camera that is drawn on top at a place given as fractions of the view."""
    main, found = scene.main_camera(), None
    for entity, camera in scene.query(Camera):
        left, top, width, height = camera.viewport or (0, 0, 1, 1)
        shown = entity == main or (camera.viewport and camera.active and not camera.target)
        if shown and left <= across <= left + width and top <= down <= top + height:
            found = entity
    return found
