"""An entity-component 3D scene engine. Every public name is importable from here."""

from engine.errors import *
from engine.model import *
from engine.formats import *
from engine.ecs import *
from engine.scene import *
from engine.animation import *
from engine.physics import *
from engine.play import *
from engine.world import *
