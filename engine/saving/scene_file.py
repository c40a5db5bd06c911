"""Between a `Snapshot` and a .scene file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from engine.ecs import Clock
from engine.errors import AssetError, nearest
from engine.formats.files import opened, write_atomically
from engine.formats.limits import require_within
from engine.model import Model
from engine.model.format_table import READERS
from engine.saving import arrays, declared, text, version_1
from engine.saving.capture import SETTINGS
from engine.saving.catalog import Catalog, UnknownTypeError, find_plugin
from engine.saving.declared import UnsavableError
from engine.saving.decoder import Decoder
from engine.saving.encoder import Encoder
from engine.saving.model_edits import ModelEdits
from engine.saving.paths import Paths
from engine.saving.snapshot import EntityState, Place, Snapshot, UnknownComponents
from engine.scene import ModelInstance, Morph

Unknown = Literal["refuse", "skip", "keep"]

_MAX_ENTITY = 2**53  # Every JSON reader keeps whole numbers up to here.
_SECTIONS = ("next_entity", *SETTINGS, "resources", "plugins", "order", "entities", "assets")
_NOTES = ("@parent", "@node", "@bone", "@part", "@without", "@nodes", "@bones", "@despawned_parts")


def write(
    snapshot: Snapshot, edits: ModelEdits, place: Place, names: Mapping[str, Any]
) -> dict[str, Any]:
    """Save atomically, keeping assets' `names`, and give their names now. Raises `AssetError`."""
    file = place.path
    _require_scene_name(file)
    encoder = Encoder(Paths(file), {}, edits, names)
    document = _encode(snapshot, encoder, place)
    if encoder.repeated:
        encoder = Encoder(Paths(file), encoder.repeated, edits, names)
        document = _encode(snapshot, encoder, place)
    content = text.lay_out(document)
    require_within(file, len(content), text.MAX_BYTES, "bytes")
    require_within(file, encoder.array_bytes, arrays.MAX_BYTES, "bytes of arrays")
    write_atomically({file: content})
    return encoder.named


def _require_scene_name(path: Path) -> None:
    """A slip of the name must not cost a model, a picture or a program."""
    real = Path(os.path.realpath(path))
    if real.suffix.lower() == ".scene":
        return
    if {path.suffix.lower(), real.suffix.lower()} & (READERS.keys() - {".scene"}):
        raise AssetError(path, "this is a model's file name: end a scene's with .scene")
    if real.is_file():
        with opened(real) as (file, size):
            if size and not re.match(rb'\W*"scene"\s*:\s*\d', file.read(64)):
                raise AssetError(path, "this file is no scene: end a scene's name with .scene")


def _encode(snapshot: Snapshot, encoder: Encoder, place: Place) -> dict[str, Any]:
    document: dict[str, Any] = {"next_entity": snapshot.next_entity}
    resources, plugins, entities = (dict[str, Any]() for _ in range(3))
    try:
        place.entity = 0
        for place.section, value in snapshot.settings.items():
            document[place.section] = (
                encoder.component(value) if isinstance(value, Clock) else encoder.value(value)
            )
        for factory, state in snapshot.resources.items():
            place.section = factory.__name__
            resources[encoder.name(factory)] = encoder.fields(state)
        for place.section, value in snapshot.plugins.items():
            plugins |= {} if value is None else {place.section: encoder.value(value)}
        resources |= encoder.fields(snapshot.unknown.get("resources", {}))
        plugins |= encoder.fields(snapshot.unknown.get("plugins", {}))
        for place.entity, entity in snapshot.entities.items():
            entities[str(place.entity)] = _encode_entity(entity, encoder, place)
    except UnsavableError as error:
        raise place.error(error.cause, error.steps) from None
    except RecursionError:
        raise place.error("its values are nested too deeply") from None
    optional = {
        "resources": _sorted(resources),
        "plugins": _sorted(plugins),
        "order": snapshot.order,
    }
    document |= {name: value for name, value in optional.items() if value}
    return document | {"entities": entities, "assets": _sorted(encoder.assets)}


def _encode_entity(state: EntityState, encoder: Encoder, place: Place) -> dict[str, Any]:
    record = dict(state.notes)
    if state.without:
        record["@without"] = sorted(map(encoder.name, state.without))
    if state.model:
        place.section = "ModelInstance"
        fields = {"model": state.model} | ({"variant": state.variant} if state.variant else {})
        record["ModelInstance"] = encoder.fields(fields)
    for cls, component in sorted(state.components.items(), key=lambda item: item[0].__name__):
        place.section = cls.__name__
        if cls is UnknownComponents:
            record |= {name: encoder.component(kept) for name, kept in component.by_name.items()}
        else:
            record[encoder.name(cls)] = encoder.component(component)
    for tag, values in (("$alias", state.aliased), ("$edits", state.edits)):
        for cls, value in values.items():
            place.section = cls.__name__
            encoded = encoder.fields(value) if tag == "$edits" else encoder.value(value)
            record[encoder.name(cls)] = {tag: encoded}
    return _sorted(record)


def _sorted(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: mapping[key] for key in sorted(mapping)}


def read(
    place: Place,
    components: Iterable[Any],
    unknown: Unknown,
    warn: Callable[[str], None],
    only_entities: bool = False,
) -> tuple[Snapshot, dict[str, Any]]:
    """A file's snapshot, and its assets by name. Raises `AssetError`."""
    classes, snapshot = Catalog(components), Snapshot()
    version, document = text.parse(place.path)
    with place.reading():
        if version == 1:
            version_1.migrate(document, snapshot)
        assets = document.get("assets", {})
        decoder = Decoder(Paths(place.path), assets, classes, warn, keep=unknown == "keep")
        for section in (*SETTINGS, "resources", "plugins") if only_entities else ():
            document.pop(section, None)
        _Reader(snapshot, decoder, place, unknown).read(document)
    return snapshot, decoder.named


class _Reader:
    def __init__(
        self, snapshot: Snapshot, decoder: Decoder, place: Place, unknown: Unknown
    ) -> None:
        self._snapshot, self._decoder = snapshot, decoder
        self._place, self._unknown = place, unknown

    def read(self, document: dict[str, Any]) -> None:
        snapshot, decoder, place = self._snapshot, self._decoder, self._place
        _require_known(document, _SECTIONS)
        place.section = "entities"
        snapshot.next_entity = _number(str(document.get("next_entity", 1)))
        snapshot.order = document.get("order", [])
        for key, record in document.get("entities", {}).items():
            place.entity = 0
            place.entity = _number(key)
            snapshot.entities[place.entity] = self._entity(record)
        place.entity, place.section, edits = 0, "ModelInstance", ModelEdits()
        for model in {state.model for state in snapshot.entities.values() if state.model}:
            snapshot.outlines[model] = edits.outline(model)
        for place.section in (name for name in SETTINGS if name in document):
            encoded = document[place.section]
            is_clock = place.section == "clock"
            snapshot.settings[place.section] = (
                _clock(encoded) if is_clock else decoder.value(encoded)
            )
        for section, read in (("resources", self._resource), ("plugins", self._plugin)):
            place.section = section
            for place.section, encoded in document.get(section, {}).items():
                if not self._attempt(read, place.section, encoded):
                    snapshot.unknown.setdefault(section, {})[place.section] = decoder.value(encoded)

    def _attempt(self, read: Callable[..., None], name: str, *arguments: Any) -> bool:
        """False if it is not known, and is to be kept."""
        try:
            read(name, *arguments)
        except UnknownTypeError as error:
            if self._unknown == "refuse":
                raise
            if self._unknown == "skip":
                self._decoder.warn(f"{name} was left out: {error.name} is not known")
            return self._unknown == "skip"
        return True

    def _resource(self, name: str, encoded: dict[str, Any]) -> None:
        factory = self._decoder.classes.find(name)
        if isinstance(factory, type) and not declared.is_declared(factory):
            raise TypeError("a resource is a dataclass or a Record")
        self._snapshot.resources[factory] = {k: self._decoder.value(v) for k, v in encoded.items()}

    def _plugin(self, name: str, encoded: Any) -> None:
        if (plugin := find_plugin(name)) is None or plugin.load is None:
            error = UnknownTypeError(name)
            error.args = (f"the plugin {name!r} is not known: import its package first",)
            raise error
        self._snapshot.plugins[name] = self._decoder.value(encoded)

    def _entity(self, record: dict[str, Any]) -> EntityState:
        state, decoder, unknown = EntityState(), self._decoder, {}
        for name, encoded in record.items():
            self._place.section = name
            if name == "@without":
                state.without = list(map(decoder.classes.find, encoded))
            elif name == "Transform" or name in _NOTES:
                state.notes[name] = encoded
            elif name.startswith("@"):
                _require_known([name], _NOTES)
            elif name == "ModelInstance":
                declared.require_known(ModelInstance, encoded, ("model", "variant"))
                state.model = decoder.component(Model, encoded["model"])
                state.variant = encoded.get("variant")
            elif not self._attempt(self._component, name, encoded, state):
                unknown[name] = decoder.unknown_component(name, encoded)
        state.components |= {UnknownComponents: UnknownComponents(unknown)} if unknown else {}
        return state

    def _component(self, name: str, encoded: Any, state: EntityState) -> None:
        decoder, cls = self._decoder, self._decoder.classes.find(name)
        if isinstance(encoded, dict) and "$alias" in encoded:
            state.aliased[cls] = decoder.value(encoded["$alias"])
        elif isinstance(encoded, dict) and "$edits" in encoded:
            state.edits[cls] = decoder.fields(object if cls is Morph else cls, encoded["$edits"])
        else:
            state.components[cls] = decoder.component(cls, encoded)


def _require_known(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} means nothing here{nearest(name, known)}")


def _number(key: str) -> int:
    if not (key.isdecimal() and key == str(int(key)) and 0 < int(key) < _MAX_ENTITY):
        raise ValueError(f"{key!r:.40} is not an entity's number")
    return int(key)


def _clock(state: dict[str, Any]) -> Clock:
    clock = Clock.from_state(state)
    clock.owed = min(clock.owed, clock.fixed_dt)  # Or the first step could take for ever.
    return clock
