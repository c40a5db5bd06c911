"""Fields: the one declaration that checking, copying, saving, tweening and the reference read."""

from engine.schema.declaration import Entity, Field, Vec3Field, field
from engine.schema.record import Component, Record, fields
from engine.schema.record import Strict as Strict
from engine.schema.record import TakesFields as TakesFields
from engine.schema.record import all_fields as all_fields
from engine.schema.record import private as private

__all__ = ["Component", "Entity", "Field", "Record", "Vec3Field", "field", "fields"]
