"""Builds glTF files for tests, straight from the specification and without the engine."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

from engine.formats import load

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
UP = np.float32([[0, 0, 1]] * 3)


class Gltf:
    def __init__(self, *used):
        self.json = {"asset": {"version": "2.0"}, "extensionsUsed": list(used)}
        self.binary = bytearray()

    def add(self, kind, **item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        data, offset = bytes(data), len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more)

    def declare(self, array, **more):
        """An accessor of this array's type and count, with no data."""
        kind = TYPES[array.size // len(array)]
        component = COMPONENTS.get(array.dtype.name, 5126)
        return self.add("accessors", componentType=component, count=len(array), type=kind, **more)

    def accessor(self, array, **more):
        array = array if isinstance(array, np.ndarray) else np.float32(array)
        return self.declare(array, bufferView=self.view(array.tobytes()), **more)

    def mesh(self, primitive=None, **attributes):
        """A mesh of one primitive; attributes are arrays or accessors' indices."""
        attributes = {
            name: value if isinstance(value, int) else self.accessor(value)
            for name, value in ({"POSITION": TRIANGLE} | attributes).items()
        }
        return self.add("meshes", primitives=[{"attributes": attributes} | (primitive or {})])

    def shape(self, primitive=None, **attributes):
        """A node with such a mesh."""
        return self.add("nodes", mesh=self.mesh(primitive, **attributes))

    def texture(self, pixels, **more):
        image = self.add("images", bufferView=self.view(encoded(pixels)), mimeType="image/png")
        return self.add("textures", source=image, **more)

    def painted(self, **material):
        return self.shape({"material": self.add("materials", **material)})

    def animation(self, node, path, times, values, interpolation="LINEAR", **more):
        sampler = {"input": self.accessor(times), "output": self.accessor(values)}
        return self.add(
            "animations",
            samplers=[sampler | {"interpolation": interpolation}],
            channels=[{"sampler": 0, "target": {"node": node, "path": path}}],
            **more,
        )

    def document(self, **buffer):
        buffers = [{"byteLength": len(self.binary)} | buffer, *self.json.get("buffers", [])]
        return self.json | {"buffers": buffers}

    def glb(self):
        return glb(self.document(), self.binary)

    def text(self, uri=None):
        return json.dumps(self.document(uri=uri or data_uri(self.binary)))

    def load(self, folder, **options):
        (folder / "model.glb").write_bytes(self.glb())
        return load(folder / "model.glb", **options)


def glb(document, binary):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(binary), b"BIN\0") + bytes(binary)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def json_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(file, kind, **options)
    return file.getvalue()


def triangles(model):
    """(n, 3, 3) in the model's space, as stored."""
    return np.concatenate([points[part.mesh.triangles] for _, part, points in model.posed()])


def everything():
    """A file that uses most of the core and of the extensions that need no extra."""
    g = Gltf("KHR_lights_punctual", "KHR_materials_variants", "EXT_mesh_gpu_instancing")
    sampler = g.add("samplers", magFilter=9728, minFilter=9729, wrapS=33071, wrapT=33648)
    image = g.texture(np.arange(64).reshape(4, 4, 4) * 4, sampler=sampler)
    transform = {"offset": [0.5, 0.25], "rotation": 0.5, "scale": [2, 3], "texCoord": 1}
    moved = {"index": image, "extensions": {"KHR_texture_transform": transform}}
    coat = {"clearcoatFactor": 0.5, "clearcoatNormalTexture": {"index": image, "scale": 3}}
    volume = {"thicknessFactor": 2, "attenuationDistance": 4, "attenuationColor": [1, 0.5, 0]}
    g.add(
        "materials",
        name="paint",
        pbrMetallicRoughness={"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "baseColorTexture": moved},
        normalTexture={"index": image, "scale": 2},
        alphaMode="MASK",
        alphaCutoff=0.25,
        extras={"price": 3},
        extensions={"KHR_materials_clearcoat": coat, "KHR_materials_volume": volume},
    )
    glossy = {"glossinessFactor": 0.5, "specularGlossinessTexture": {"index": image}}
    g.add("materials", extensions={"KHR_materials_pbrSpecularGlossiness": glossy})
    sparse = {
        "count": 1,
        "indices": {"bufferView": g.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": g.view(np.float32([0, 0, 2]).tobytes())},
    }
    primitive = {
        "indices": g.accessor(np.uint16([0, 1, 2])),
        "material": 0,
        "targets": [{"POSITION": g.declare(TRIANGLE, sparse=sparse)}, {"NORMAL": g.accessor(UP)}],
        "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}},
    }
    body = g.mesh(
        primitive,
        NORMAL=UP,
        TANGENT=[[1, 0, 0, -1]] * 3,
        TEXCOORD_0=TRIANGLE[:, :2],
        TEXCOORD_1=1 - TRIANGLE[:, :2],
        COLOR_0=g.accessor(np.uint8([[255, 0, 51, 255]] * 3), normalized=True),
        JOINTS_0=np.uint8([[0, 1, 0, 0]] * 3),
        WEIGHTS_0=[[0.75, 0.25, 0, 0]] * 3,
    )
    g.json["meshes"][body]["extras"] = {"targetNames": ["smile", "frown"]}
    shift = np.eye(4, dtype=np.float32)
    shift[3, :3] = 1, 2, 3
    g.add("skins", joints=[1, 2], inverseBindMatrices=g.accessor(np.stack([shift, shift])))
    g.add("nodes", name="body", mesh=body, skin=0, weights=[0.5, 0], extras={"hp": [1, 2]})
    g.add("nodes", name="hip", children=[2], matrix=shift.ravel().tolist())
    g.add("nodes", name="knee", rotation=[0, 0.6, 0, 0.8], scale=[1, 2, 1])
    g.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.5})
    g.add("nodes", name="eye", camera=0, extensions={"KHR_lights_punctual": {"light": 0}})
    copies = {"attributes": {"TRANSLATION": g.accessor(TRIANGLE)}}
    g.add("nodes", mesh=g.mesh({"mode": 6}), extensions={"EXT_mesh_gpu_instancing": copies})
    g.add("scenes", nodes=[0, 1, 3, 4])
    g.animation(2, "rotation", [0, 1], [[0, 0, 0, 1]] * 6, "CUBICSPLINE", name="bend")
    g.animation(0, "weights", [0.5, 2], [0, 0, 1, 0.5], "STEP")
    spot = {"type": "spot", "color": [1, 0.5, 0], "range": 9, "spot": {"outerConeAngle": 0.5}}
    g.json["extras"] = {"level": 1}
    g.json["extensions"] = {
        "KHR_lights_punctual": {"lights": [spot]},
        "KHR_materials_variants": {"variants": [{"name": "worn"}]},
    }
    return g


def damaged(data, rng):
    """`data` with a few bytes changed, removed, repeated or cut off."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, size = rng.randrange(len(data) + 1), rng.choice([1, 1, 2, 4, 16])
        action = rng.randrange(12)
        if action < 6:
            data[at : at + size] = rng.randbytes(size)
        elif action < 9:
            data[at : at + size] = bytes([rng.choice(b"\0\1\2\x7f\x80\xff9-")]) * size
        elif action == 9:
            data[at:at] = data[at : at + size]
        else:
            del data[at : at + size if action == 10 else None]
    return bytes(data)
