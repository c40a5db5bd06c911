"""Transforms, hierarchy, lights, cameras, skeletons, spawned models, bounds and ray casts."""

from engine.scene.assets import AssetSystem, ModelFailed, ModelLoaded, ModelSource
from engine.scene.camera import Camera
from engine.scene.environment import Atmosphere, Environment, Fog, IndirectLight
from engine.scene.graph import Hidden
from engine.scene.hierarchy import Name
from engine.scene.instance import Extras, ModelInstance
from engine.scene.layers import RenderLayer
from engine.scene.light import Light
from engine.scene.queries import Hit
from engine.scene.rays import Hits
from engine.scene.requests import Quit, SwitchWorld
from engine.scene.scene import TransformSystem
from engine.scene.skeleton import Morph, Skeleton
from engine.scene.transform import Transform

__all__ = [
    "AssetSystem",
    "Atmosphere",
    "Camera",
    "Environment",
    "Extras",
    "Fog",
    "Hidden",
    "Hit",
    "Hits",
    "IndirectLight",
    "Light",
    "ModelFailed",
    "ModelInstance",
    "ModelLoaded",
    "ModelSource",
    "Morph",
    "Name",
    "Quit",
    "RenderLayer",
    "Skeleton",
    "SwitchWorld",
    "Transform",
    "TransformSystem",
]
