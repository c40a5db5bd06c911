"""Finding the MTL files and textures that an OBJ file's materials need."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from engine.errors import AssetError
from engine.formats.files import find_file, not_found, stand_in_notes
from engine.formats.images import decode_all, normal_map_from_bump, read_image
from engine.formats.obj.materials import make_material, map_slots
from engine.formats.obj.mtl import Definition, read_mtl
from engine.formats.obj.text import readable, unquoted
from engine.formats.request import Request
from engine.model import Material
from engine.model.pixels import Pixels

_NAMES_LISTED = 10


class Library:
    """The materials of one load. `sources` are the files read, `warnings` what went unused."""

    def __init__(self, request: Request, statements: Iterable[str]) -> None:
        self.request = request
        self.sources: list[Path] = []
        self.warnings: list[str] = []
        self.undecoded: str | None = None  # A name that is not in the request's encoding.
        self._found: dict[tuple[Path, str], Path | None] = {}
        self._same: dict[str, Path] = {}
        self._definitions: dict[str, Definition] = {}
        named = [name for rest in dict.fromkeys(statements) for name in self._split(rest)]
        namesake = request.path.with_suffix(".mtl")
        if named and namesake.is_file() and not any(find_file(request.path, n)[0] for n in named):
            # Files get renamed in pairs, and the line in the OBJ is forgotten.
            self.warnings.append(
                f"{self.name(named[0])!r} was not found, so {namesake.name} is used"
            )
            named = [namesake.name]
        paths = [self._find(request.path, name, "material library") for name in named]
        self._complete = all(paths)
        for path in filter(None, dict.fromkeys(paths)):
            try:  # The first file to have a name wins.
                self._definitions = read_mtl(path, request.encoding) | self._definitions
            except AssetError as error:
                self.warnings.append(f"a material library was skipped: {error}")
                self._complete = False

    def _split(self, rest: str) -> list[str]:
        """The files after one `mtllib`. Spaces part the names, and also occur in them."""
        if not rest or find_file(self.request.path, unquoted(rest))[0]:
            return [unquoted(rest)] if rest else []
        return [unquoted(name) for name in re.split(r'(?i)(?:(?<=\.mtl)|(?<="))\s+', rest)]

    def name(self, raw: str) -> str:
        """A name from the file, as users should see it."""
        if (name := readable(raw)) != raw:
            self.undecoded = self.undecoded or name
        return name

    def _find(self, named_in: Path, reference: str, what: str) -> Path | None:
        if (named_in, reference) not in self._found:
            path, tried = find_file(named_in, reference)
            if path is None and named_in.parent != self.request.path.absolute().parent:
                path, more = find_file(self.request.path, reference)
                tried += more
            if path is None:
                self.warnings.append(readable(f"{what} {not_found(self.name(reference), tried)}"))
            else:
                self.warnings += stand_in_notes(readable(reference), path)
                path = self._same.setdefault(os.path.realpath(path), path)
                self.sources.append(path)
            self._found[named_in, reference] = path
        return self._found[named_in, reference]

    def materials(self, names: Iterable[str | None]) -> dict[str | None, Material]:
        """A material for each name. None, or a name that no MTL defines, gives a plain one."""
        plain = Definition(self.request.path)
        used = {name: self._definitions.get(name or "", plain) for name in names}
        if self._complete:  # Otherwise the missing file's warning has said it all.
            self._warn("no MTL defines", [n for n, d in used.items() if n and d is plain])
        self.warnings += [flaw for d in used.values() for flaw in d.flaws][:_NAMES_LISTED]
        files = {name: self._texture_files(definition) for name, definition in used.items()}
        images = self._decode([(k, path) for maps in files.values() for k, path in maps.items()])
        unused = [k for d in used.values() for k in (*d.skipped, *d.maps) if k not in map_slots(d)]
        unused = [k for k in unused if k != "map_ka"]  # Exporters repeat the colour map there.
        self._warn("these MTL statements are not used:", unused)
        materials = {}
        for name, definition in used.items():
            keys = {k: (path, k == "map_bump") for k, path in files[name].items()}
            pixels = {k: images[key] for k, key in keys.items() if key in images}
            materials[name] = make_material(self.name(name or ""), definition, pixels)
        if materials and not any(material.color.a for material in materials.values()):
            self.warnings.append("every material has 'd 0', so they were all made opaque")
            for material in materials.values():
                material.color = material.color._replace(a=1.0)
        return materials

    def _texture_files(self, definition: Definition) -> dict[str, Path]:
        found = {
            keyword: self._find(definition.path, definition.maps[keyword].file, "texture")
            for keyword in map_slots(definition)
        }
        return {keyword: path for keyword, path in found.items() if path}

    def _decode(self, uses: list[tuple[str, Path]]) -> dict[tuple[Path, bool], Pixels]:
        """Each image once, by its path and whether it serves as a bump map."""
        paths, images = list(dict.fromkeys(path for _, path in uses)), {}
        for path, result in zip(
            paths, decode_all([partial(read_image, p) for p in paths]), strict=True
        ):
            if isinstance(result, AssetError):
                self.warnings.append(f"a texture was skipped: {result}")
            else:
                images[path, False] = result
        for keyword, path in dict.fromkeys(uses):
            if keyword == "map_bump" and (path, False) in images:
                images[path, True] = normal_map_from_bump(images[path, False])
        return images

    def _warn(self, what: str, names: list[str]) -> None:
        if names := list(dict.fromkeys(names)):
            listed = ", ".join(repr(readable(name[:80])) for name in names[:_NAMES_LISTED])
            more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
            self.warnings.append(f"{what} {listed}{more}")
