"""An entity-component 3D scene engine. Every public name is importable from here."""

from engine.errors import *
from engine.model import *
from engine.formats import *
