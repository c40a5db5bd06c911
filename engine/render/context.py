"""What a render pass is given: the state of the frame so far, and the ways to draw on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from numpy.typing import ArrayLike

from engine.geometry.arrays import Ints
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import GpuTexture, Sampled
from engine.model.mesh import Mesh
from engine.model.pixels import Pixels
from engine.model.texture import Texture
from engine.render.batches import draw_list
from engine.render.culling import VisibleSet
from engine.render.mesh_drawer import MeshDrawer
from engine.render.render_targets import RenderTargets
from engine.render.shader_source import SCREEN, SceneTextures
from engine.render.viewpoint import Viewpoint, inside
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.scene.transform import Transform

if TYPE_CHECKING:
    from engine.render.upload_budget import UploadBudget

T = TypeVar("T")
# From (0, 0) to (1, 1), for a pass whose instances are rectangles.
SQUARE = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2), (2, 1, 3)], flat=True)


@dataclass(eq=False)
class FrameContext:
    """One camera's picture of one world, as it is being drawn. Every `RenderPass` is given it.

    The renderer makes one for each camera in each frame: do not keep it. `entity` has the camera,
    or is None if the world has none; `cameras` are all such entities that the frame shows. `size`
    is that of what is being drawn on, and `frame_size` that of the whole frame, in which a logical
    pixel is `pixel_ratio` wide. "cull" sets `view`.
    """

    world: Scene
    entity: int | None
    camera: Camera
    transform: Transform
    cameras: list[int | None]
    size: tuple[int, int]
    frame_size: tuple[int, int]
    pixel_ratio: float
    targets: RenderTargets
    drawer: MeshDrawer
    budget: UploadBudget | None
    memory: dict[object, Any]
    exact: bool = False  # Whether depth or ids are wanted, so that every mesh is drawn whole.
    linear: bool = False  # Whether the light before tone mapping is wanted.
    textures: SceneTextures = field(default_factory=SceneTextures)
    defines: tuple[str, ...] = ()  # For every shader: the tone curve, fog and the targets in use.
    lighting: tuple[str, ...] = ()  # For lit shaders: the lights, shadows and environment.
    has_depth: bool = False  # Whether the scene's depth buffer has been begun, by occluders.
    view: Viewpoint = field(init=False)
    visible: VisibleSet = field(init=False)
    target: Target = field(init=False)

    def kept(self, factory: Callable[[Device], T]) -> T:
        """This camera's one `factory(device)`, which is kept from frame to frame."""
        if factory not in self.memory:
            self.memory[factory] = factory(self.drawer.device)
        found: T = self.memory[factory]
        return found

    def draw_on(self, target: Target) -> None:
        """Have later draws go to another target."""
        self.target, self.size = target, target.size
        target.use()

    def draw(
        self,
        fragment: str,
        vertex: str = SCREEN,
        *,
        mesh: Mesh | None = None,
        instances: ArrayLike | None = None,
        uniforms: Mapping[str, Any] | None = None,
        defines: Sequence[str] = (),
        depth: Literal["off", "test", "write"] = "off",
        blend: bool = False,
    ) -> None:
        """Draw both sides of a mesh with this GLSL or, with no mesh, cover the picture.

        A mesh's positions, normals, tangents, UVs, second UVs and linear colours are the attributes
        at locations 0 to 5. It is drawn once for each row of `instances`, whose numbers, at most
        16, are the `vec4`s at locations 12 to 15. `uniforms` are as a `Shader`'s, or results of
        `upload`, but you declare them. `blend` lays premultiplied colours over what is there.
        """
        self.target.use()
        self.drawer.device.mode(depth, blend)
        # A range that was fitted to the world's meshes must cut nothing else off.
        self.drawer.device.clamp_depth(self.camera.near is None and self.camera.far is None)
        code = vertex, fragment, (*self.defines, *defines)
        self.drawer.draw_custom(code, mesh, instances, uniforms or {})
        self.drawer.device.clamp_depth(False)

    def upload(self, image: Pixels, srgb: bool = False) -> GpuTexture:
        """A texture's `image` for `uniforms`, clamped and smooth, and decoded if it is `srgb`."""
        return self.drawer.images.image(image, "srgb" if srgb else "linear")

    def sampled(self, texture: Texture, srgb: bool = False) -> Sampled:
        """As `upload`, but wrapped and filtered as the texture says."""
        return self.drawer.images.sampled(texture, "srgb" if srgb else "linear")

    def scene_color(self) -> GpuTexture:
        """After "resolve", a copy of the picture so far: linear, tone-mapped and premultiplied."""
        self.targets.picture.copy_to(self.targets.spare)
        return self.targets.spare.texture

    def scene_geometry(self) -> GpuTexture:
        """The depth of the opaque meshes, for `u_geometry` in `geometry.glsl`."""
        if self.textures.geometry is None:
            self.targets.geometry.clear()
            self.drawer.draw_geometry(self.world, self.visible, self.textures, solid_only=True)
            self.textures.geometry = self.targets.geometry.texture
        return self.textures.geometry

    def in_view(self, rows: Ints) -> Ints:
        """Those of these tree rows that have a mesh which the camera could see, walls aside."""
        drawables, unseen = self.world.graph.drawables, self.world.unseen_by(self.camera)
        rows = rows[(drawables.slot[rows] > 0) & ~drawables.hidden[rows]]
        rows = rows if unseen is None else rows[~unseen[rows]]
        return rows[inside(self.visible.planes, drawables.spheres[rows])]

    def geometry_of(self, rows: Ints) -> GpuTexture:
        """As `scene_geometry`, but of these tree rows alone. The next call draws over it."""
        draws = draw_list(self.world, rows, self.view)
        self.targets.chosen_geometry.clear()
        chosen = copy(self.visible)
        chosen.draws, chosen.instances, chosen.doubtful = draws, draws.instances(self.world), None
        self.drawer.draw_geometry(self.world, chosen, self.textures)
        return self.targets.chosen_geometry.texture
