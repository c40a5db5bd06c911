"""An entity-component 3D scene engine. Every public name is importable from here.

Names load on first use, so that a start pays only for what it needs. PYTEST_DONT_REWRITE
"""

import gc
import importlib
import sys
from typing import TYPE_CHECKING

_HOMES = {
    "animation": (
        "AnimationLayer AnimationState AnimationSystem Animator BlendSpace ClipEnded LookAtIK "
        "MarkPassed StateEntered StateMachine Transition TwoBoneIK"
    ),
    "app": "App",
    "audio": "Audio Bus PlaySound Sound SoundSource Voice",
    "cameras": "CameraSystem FirstPerson Fly Follow Orbit",
    "ecs": "Clock Column EngineSystem Packed Plugin Stage System View",
    "errors": "AssetError ContextError EntityError MissingExtraError ShaderError",
    "formats": "load",
    "highlights": "Outline Tint",
    "input": "Gamepad Input Recording",
    "model": (
        "Bounds CameraData Clip Color ColorField Effect LightData Material Mesh Model MorphTarget"
        " Node Part Shader Skin Texture TextureField Track register_format"
    ),
    "navigation": "NavAgent Navigation",
    "notebook": "live_view",
    "particles": "ParticleEmitter ParticleSystem",
    "physics": (
        "CharacterController Collider CollisionEnded CollisionStarted Contact Joint JointBroke "
        "Physics PhysicsSystem Ragdoll RigidBody TriggerEntered TriggerExited Vehicle"
    ),
    "render": "Frame FrameContext FrameStats RenderPass RenderSystem Renderer render_views",
    "scene": (
        "AssetSystem Atmosphere Camera Environment Extras Fog Hidden Hit Hits IndirectLight "
        "Light ModelFailed ModelInstance "
        "ModelLoaded ModelSource Morph Name Quit RenderLayer Skeleton SwitchWorld Transform "
        "TransformSystem"
    ),
    "schema": "Component Entity Field Record Vec3Field field fields",
    "sprites": "Sprite Trail WorldText",
    "tasks": "Script Task TaskSystem until wait",
    "ui": (
        "Bar Button Clicked Dropdown Grid Label Panel Picture Rect Row Slider Stack Submitted Text "
        "TextField Theme Toggle ValueChanged"
    ),
    "world": "World",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:  # A test keeps each package's `__all__` equal to its row above.
    from engine.animation import *
    from engine.app import *
    from engine.audio import *
    from engine.cameras import *
    from engine.ecs import *
    from engine.errors import *
    from engine.formats import *
    from engine.highlights import *
    from engine.input import *
    from engine.model import *
    from engine.navigation import *
    from engine.notebook import *
    from engine.particles import *
    from engine.physics import *
    from engine.render import *
    from engine.scene import *
    from engine.schema import *
    from engine.sprites import *
    from engine.tasks import *
    from engine.ui import *
    from engine.world import *
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name in ("assets", "testing"):
            return importlib.import_module(f"engine.{name}")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        module = f"engine.{_HOME_OF[name]}"
        home = importlib.import_module(module) if module in sys.modules else _import(module)
        return globals().setdefault(name, getattr(home, name))

    def _import(module: str) -> object:
        """An import makes many objects and no garbage, so the collector is spared them."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return importlib.import_module(module)
        finally:
            # Not if that would undo a user's own freeze. Python 3.12 begins with a few hundred.
            if gc.get_freeze_count() < 1000:
                gc.freeze()  # With the next line, this makes them old without looking at any.
                gc.unfreeze()
            if collecting:
                gc.enable()

    def __dir__() -> list[str]:
        return __all__
