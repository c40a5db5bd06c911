"""An entity-component 3D scene engine. Every public name is importable from here.

Names load on first use, so that a start pays only for what it needs. PYTEST_DONT_REWRITE
"""

import gc
import importlib
from typing import TYPE_CHECKING

_HOMES = {
    "animation": "AnimationLayer AnimationSystem Animator ClipEnded LookAtIK MarkPassed TwoBoneIK",
    "app": "App",
    "ecs": "Clock Column Packed Stage View",
    "errors": "AssetError ContextError EntityError MissingExtraError ShaderError",
    "formats": "load",
    "model": (
        "Bounds CameraData Clip Color Effect LightData Material Mesh Model MorphTarget Node "
        "Part Shader Skin Texture Track register_format"
    ),
    "physics": (
        "CharacterController Collider CollisionEnded CollisionStarted Contact Physics "
        "PhysicsSystem RigidBody TriggerEntered TriggerExited"
    ),
    "cameras": "CameraSystem FirstPerson Fly Follow Orbit",
    "play.events": "Quit SwitchWorld",
    "input.state": "Input",
    "ui": "Bar Button Clicked Label Picture Text",
    "particles": "ParticleEmitter ParticleSystem",
    "input.recording": "Recording",
    "audio.sound": "PlaySound Sound SoundSource",
    "tasks": "Script Task TaskSystem until wait",
    "render": "Frame FrameStats RenderSystem Renderer",
    "scene": (
        "AssetSystem Camera Environment Extras Fog Hidden Hit Light ModelFailed ModelInstance "
        "ModelLoaded ModelSource Morph Name Skeleton Transform TransformSystem"
    ),
    "world": "World",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:
    from engine.animation import AnimationLayer as AnimationLayer
    from engine.animation import AnimationSystem as AnimationSystem
    from engine.animation import Animator as Animator
    from engine.animation import ClipEnded as ClipEnded
    from engine.animation import LookAtIK as LookAtIK
    from engine.animation import MarkPassed as MarkPassed
    from engine.animation import TwoBoneIK as TwoBoneIK
    from engine.app import App as App
    from engine.audio.sound import PlaySound as PlaySound
    from engine.audio.sound import Sound as Sound
    from engine.audio.sound import SoundSource as SoundSource
    from engine.cameras import CameraSystem as CameraSystem
    from engine.cameras import FirstPerson as FirstPerson
    from engine.cameras import Fly as Fly
    from engine.cameras import Follow as Follow
    from engine.cameras import Orbit as Orbit
    from engine.ecs import Clock as Clock
    from engine.ecs import Column as Column
    from engine.ecs import Packed as Packed
    from engine.ecs import Stage as Stage
    from engine.ecs import View as View
    from engine.errors import AssetError as AssetError
    from engine.errors import ContextError as ContextError
    from engine.errors import EntityError as EntityError
    from engine.errors import MissingExtraError as MissingExtraError
    from engine.errors import ShaderError as ShaderError
    from engine.formats import load as load
    from engine.input.recording import Recording as Recording
    from engine.input.state import Input as Input
    from engine.model import Bounds as Bounds
    from engine.model import CameraData as CameraData
    from engine.model import Clip as Clip
    from engine.model import Color as Color
    from engine.model import Effect as Effect
    from engine.model import LightData as LightData
    from engine.model import Material as Material
    from engine.model import Mesh as Mesh
    from engine.model import Model as Model
    from engine.model import MorphTarget as MorphTarget
    from engine.model import Node as Node
    from engine.model import Part as Part
    from engine.model import Shader as Shader
    from engine.model import Skin as Skin
    from engine.model import Texture as Texture
    from engine.model import Track as Track
    from engine.model import register_format as register_format
    from engine.particles import ParticleEmitter as ParticleEmitter
    from engine.particles import ParticleSystem as ParticleSystem
    from engine.physics import CharacterController as CharacterController
    from engine.physics import Collider as Collider
    from engine.physics import CollisionEnded as CollisionEnded
    from engine.physics import CollisionStarted as CollisionStarted
    from engine.physics import Contact as Contact
    from engine.physics import Physics as Physics
    from engine.physics import PhysicsSystem as PhysicsSystem
    from engine.physics import RigidBody as RigidBody
    from engine.physics import TriggerEntered as TriggerEntered
    from engine.physics import TriggerExited as TriggerExited
    from engine.play.events import Quit as Quit
    from engine.play.events import SwitchWorld as SwitchWorld
    from engine.render import Frame as Frame
    from engine.render import FrameStats as FrameStats
    from engine.render import Renderer as Renderer
    from engine.render import RenderSystem as RenderSystem
    from engine.scene import AssetSystem as AssetSystem
    from engine.scene import Camera as Camera
    from engine.scene import Environment as Environment
    from engine.scene import Extras as Extras
    from engine.scene import Fog as Fog
    from engine.scene import Hidden as Hidden
    from engine.scene import Hit as Hit
    from engine.scene import Light as Light
    from engine.scene import ModelFailed as ModelFailed
    from engine.scene import ModelInstance as ModelInstance
    from engine.scene import ModelLoaded as ModelLoaded
    from engine.scene import ModelSource as ModelSource
    from engine.scene import Morph as Morph
    from engine.scene import Name as Name
    from engine.scene import Skeleton as Skeleton
    from engine.scene import Transform as Transform
    from engine.scene import TransformSystem as TransformSystem
    from engine.tasks import Script as Script
    from engine.tasks import Task as Task
    from engine.tasks import TaskSystem as TaskSystem
    from engine.tasks import until as until
    from engine.tasks import wait as wait
    from engine.ui import Bar as Bar
    from engine.ui import Button as Button
    from engine.ui import Clicked as Clicked
    from engine.ui import Label as Label
    from engine.ui import Picture as Picture
    from engine.ui import Text as Text
    from engine.world import World as World
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name in ("assets", "testing"):
            return importlib.import_module(f"engine.{name}")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        collecting = gc.isenabled()
        gc.disable()  # An import makes many objects and no garbage.
        try:
            home = importlib.import_module(f"engine.{_HOME_OF[name]}")
        finally:
            if collecting:
                gc.enable()
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return __all__
