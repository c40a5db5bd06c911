"""Reading an OBJ file: cached geometry, joined to materials that are always read afresh."""

from functools import partial
from pathlib import Path

from engine.errors import printable
from engine.formats.cache import Record, cached
from engine.formats.cutouts import settle_cutouts
from engine.formats.obj.library import Library
from engine.formats.obj.source import Source, open_source
from engine.formats.request import Progress, Request
from engine.model import Mesh, Model, Node, Part


def read(path: Path, cache: bool, encoding: str, progress: Progress, keep_order: bool) -> Model:
    request = Request(path, encoding, progress, keep_order)
    progress(0.0, "reading")
    with open_source(path, encoding) as source:
        content = source.digest() if cache else b""
        data, arrays = cached(f"obj {keep_order}", content, partial(_build, source, request), cache)

    progress(0.9, "reading materials")
    names, libraries = dict.fromkeys(mesh["material"] for mesh in data["meshes"]), data["libraries"]
    if not libraries and any(names) and (namesake := path.with_suffix(".mtl")).is_file():
        libraries = [namesake.name]
    library = Library(request, libraries)
    materials = library.materials(names)
    nodes = [Node(library.name(name or path.stem), up) for name, up in data["nodes"]]
    for node in nodes:
        node.position = tuple(data["origin"]) if node.parent < 0 else node.position
    for name in {mesh["material"] for mesh in data["meshes"] if mesh["open"]}:
        materials[name].double_sided = True
    for entry in data["meshes"]:
        node, material = nodes[entry["node"]], materials[entry["material"]]
        own = {name: arrays[name][slice(*entry["vertices"])] for name in entry["arrays"]}
        if data["polypaint"] and material.color_map:  # ZBrush makes the texture from the paint.
            own.pop("colors", None)
        own["indices"] = arrays["indices"][slice(*entry["indices"])]
        mesh = Mesh(**own, topology=entry["topology"], name=node.name, copy=False)  # type: ignore[arg-type]
        node.parts.append(Part(mesh, material))

    warnings = [*data["warnings"], *library.warnings]
    if library.undecoded:
        warnings.append(
            f"names such as {library.undecoded!r} are not {encoding}: give the file's "
            "encoding, as in load(path, encoding='gbk')"
        )
    model = Model(nodes, warnings=map(printable, warnings), sources=library.sources)
    settle_cutouts(model)
    return model


def _build(source: Source, request: Request) -> Record:
    from engine.formats.obj.meshes import build  # Loads numba, which a cached file never needs.

    return build(source, request)
