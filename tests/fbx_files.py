"""Writes small ASCII FBX files, and poses loaded models without a world."""

import base64
import io

import numpy as np
from PIL import Image

TICKS_PER_SECOND = 46186158000
SQUARE = [(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)]  # One metre, in centimetres.


def array(name, values):
    flat = np.ravel(values).tolist()
    return f"{name}: *{len(flat)} {{\na: {','.join(map(str, flat))}\n}}\n"


def properties(values):
    lines = []
    for name, value in values.items():
        name = name.replace("Lcl_", "Lcl ")
        if isinstance(value, str):
            lines.append(f'P: "{name}", "KString", "", "", "{value}"\n')
        else:
            numbers = ",".join(map(str, np.ravel(value).tolist()))
            kind = "Vector3D" if np.ndim(value) else "int" if isinstance(value, int) else "double"
            lines.append(f'P: "{name}", "{kind}", "", "A", {numbers}\n')
    return f"Properties70: {{\n{''.join(lines)}}}\n"


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(file, "PNG")
    return file.getvalue()


class Fbx:
    """A scene. Each method adds an object and returns its id; keywords are FBX properties."""

    def __init__(self, centimetres=1.0, z_up=False):
        self.objects, self.links = [], []
        self.settings = {
            "UpAxis": 2 if z_up else 1, "UpAxisSign": 1,
            "FrontAxis": 1 if z_up else 2, "FrontAxisSign": -1 if z_up else 1,
            "CoordAxis": 0, "CoordAxisSign": 1, "UnitScaleFactor": float(centimetres),
        }  # fmt: skip

    def add(self, kind, name, subtype="", body="", to=None, slot=None, **values):
        number = 100 + len(self.objects)
        head = f'{kind}: {number}, "{kind}::{name}", "{subtype}"'
        self.objects.append(f"{head} {{\n{properties(values)}{body}}}\n")
        if to is not None:
            self.link(number, to, slot)
        return number

    def link(self, child, parent, slot=None):
        self.links.append(
            f'C: "OP",{child},{parent}, "{slot}"\n' if slot else f'C: "OO",{child},{parent}\n'
        )

    def node(self, name, parent=0, **values):
        return self.add("Model", name, "Null", to=parent, **{"InheritType": 1} | values)

    def bone(self, name, parent=0, **values):
        node = self.node(name, parent, **values)
        self.add("NodeAttribute", name, "LimbNode", to=node)
        return node

    def mesh(self, node, positions=SQUARE, faces=((0, 1, 2, 3),), slots=None, **layers):
        """`layers` are Normal, UV and Color, with a row for each corner."""
        corners = [~i if k == len(face) - 1 else i for face in faces for k, i in enumerate(face)]
        body = array("Vertices", positions) + array("PolygonVertexIndex", corners)
        for kind, rows in layers.items():
            body += _layer(
                kind, "ByPolygonVertex", "Direct", {"UV": "UV"}.get(kind, f"{kind}s"), rows
            )
        if slots is not None:
            body += _layer("Material", "ByPolygon", "IndexToDirect", "Materials", slots)
        return self.add("Geometry", "", "Mesh", body, node)

    def material(self, node, name="paint", shading="phong", **values):
        return self.add("Material", name, "", f'ShadingModel: "{shading}"\n', node, **values)

    def texture(self, material, slot, file, content=None, **values):
        names = f'FileName: "C:/art/{file}"\nRelativeFilename: "{file}"\n'
        texture = self.add("Texture", file, "", names, material, slot, **values)
        data = f'Content: ,\n"{base64.b64encode(content).decode()}"\n' if content else ""
        self.add("Video", file, "Clip", names + data, texture)
        return texture

    def skin(self, mesh, bones, method="Linear", dual_shares=None):
        """`bones` maps a node to its position at bind time and {vertex: weight}."""
        body = f'SkinningType: "{method}"\n'
        if dual_shares:
            body += array("Indexes", list(dual_shares))
            body += array("BlendWeights", list(dual_shares.values()))
        skin = self.add("Deformer", "", "Skin", body, mesh)
        for bone, (position, weights) in bones.items():
            bind = np.eye(4)
            bind[3, :3] = position
            body = array("Indexes", list(weights)) + array("Weights", list(weights.values()))
            body += array("Transform", np.linalg.inv(bind)) + array("TransformLink", bind)
            self.link(bone, self.add("Deformer", "", "Cluster", body, skin))

    def slider(self, mesh, name, shapes, percent=0.0):
        """`shapes` maps the percentage at which each is full to {vertex: offset}."""
        deformer = self.add("Deformer", "", "BlendShape", to=mesh)
        body = array("FullWeights", list(shapes))
        channel = self.add(
            "Deformer", name, "BlendShapeChannel", body, deformer, DeformPercent=percent
        )
        for full, offsets in shapes.items():
            body = array("Indexes", list(offsets)) + array("Vertices", list(offsets.values()))
            self.add("Geometry", f"{name}{full}", "Shape", body, channel)
        return channel

    def take(self, name, start=0.0, stop=1.0):
        """Returns the layer that `keys` takes."""
        span = {"LocalStart": start, "LocalStop": stop}
        ticks = {key: round(seconds * TICKS_PER_SECOND) for key, seconds in span.items()}
        return self.add("AnimationLayer", "base", to=self.add("AnimationStack", name, **ticks))

    def keys(self, layer, target, slot, keys):
        """Linear keys, from seconds to a number or to three."""
        values = np.array(list(keys.values()), float).reshape(len(keys), -1)
        lanes = [f"d|{axis}" for axis in ("XYZ" if values.shape[1] == 3 else [slot])]
        node = self.add("AnimationCurveNode", slot, to=layer, **dict.fromkeys(lanes, 0.0))
        self.link(node, target, slot)
        for lane, column in zip(lanes, values.T, strict=True):
            body = array("KeyTime", [round(time * TICKS_PER_SECOND) for time in keys])
            body += array("KeyValueFloat", column) + array("KeyAttrFlags", [4])
            body += array("KeyAttrDataFloat", [0] * 4) + array("KeyAttrRefCount", [len(keys)])
            self.add("AnimationCurve", "", "", body, node, lane)

    @property
    def text(self):
        return (
            "; FBX 7.5.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7500\n}\n"
            f"GlobalSettings: {{\n{properties(self.settings)}}}\n"
            f"Objects: {{\n{''.join(self.objects)}}}\nConnections: {{\n{''.join(self.links)}}}\n"
        )

    def save(self, path):
        path.write_bytes(self.text.encode())
        return path


def _layer(kind, mapping, reference, name, rows):
    return (
        f'LayerElement{kind}: 0 {{\nMappingInformationType: "{mapping}"\n'
        f'ReferenceInformationType: "{reference}"\n{array(name, rows)}}}\n'
    )


def pose(model, clip, time):
    """Move the model's nodes to where a clip's linear tracks put them."""
    by_name = {node.name: node for node in model.nodes}
    for track in clip.tracks:
        value = tuple(np.interp(time, track.times, lane) for lane in track.values.T)
        setattr(by_name[track.target], track.property, value)
    return model


def triangles(model):
    """(n, 3, 3), in the model's space."""
    return np.concatenate([points[part.mesh.triangles] for _, part, points in model.posed()])


def assert_same_points(model, expected, tolerance=1e-4):
    points = triangles(model).reshape(-1, 1, 3)
    distances = np.linalg.norm(points - np.array(expected, float), axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < tolerance
