"""Mutated OBJ and MTL files load soundly or raise AssetError.

For a long run, with numba checking bounds:
FUZZ_SECONDS=600 NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) pytest THIS_FILE
"""

import itertools
import os
import random
import re
import time

import numpy as np
import pytest
from PIL import Image

from engine import AssetError, load
from engine.formats.obj import parse

OBJ = b"""mtllib a.mtl
o first
v 0 0 0 1 0 0
v 2 0 0.5e0
v 2 2 0 1
v 1 .5 0
v 0 2 -0.25 # note
vt 0 0
vt 1 0.5 0
vt 1
vn 0 0 1
usemtl one
s 1
f 1/1/1 2/2/1 3/3/1
f 1/1 2/2 3/3 \\
  4/1 5/2
g part
usemtl two
s off
f -1//1 -2//1 -3//1 -4//1
f 1/2 3/1 4/3
usemtl one
l 1/1 2/2 3/3
o second
p 1 2
f 1 2 3 4
"""
MTL = b"""# Blender
newmtl one
Kd 0.8 0.8 0.8
Ks 0.5
Ke 2 1 0
Ns 96
Ni 1.45
d 0.5
illum 2
map_Kd -s 2 2 1 -o 0.5 -clamp on t.png
map_d -imfchan r t.png
bump -bm 2 t.png
map_Ns t.png
newmtl two
Tr 0.5
Pr 0.5
Pm 1
Ps 0.5
Pc 1
anisor 0.5
norm -bm 1 T.PNG
map_Ke ./t.png
"""
WORDS = [
    *b"0 -1 1 5 -6 999999999 -999999999 4294967297 3e38 -3e38 1e-45 1e999 nan".split(),
    *b"/ // \\ # . - e".split(),
    *b'v vt vn f l p o g s usemtl mtllib newmtl #MRGB -s -bm spectral " .. ../ C:'.split(),
    *(b" ", b"\t", b"\n", b"\r", b"\\\n", b"\\\r\n", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\xc2"),
    b"9" * 400,
]


def mutated(data, rng):
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        at, choice = rng.randrange(len(data) + 1), rng.randrange(8)
        lines, tokens = data.split(b"\n"), re.split(rb"([\s/])", data)
        if choice == 0:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        elif choice == 1:
            data = data[:at] + data[at + rng.choice((1, 3, 30, len(data))) :]
        elif choice == 2:
            data = data[:at] + rng.choice(WORDS) * rng.choice((1, 1, 50)) + data[at:]
        elif choice == 3:
            lines.insert(rng.randrange(len(lines)), lines.pop(rng.randrange(len(lines))))
            data = b"\n".join(lines)
        elif choice == 4:
            data = data[:at] + data[at : at + rng.randrange(12)] * rng.randrange(40) + data[at:]
        else:
            tokens[rng.randrange(0, len(tokens), 2)] = rng.choice(WORDS[: rng.choice((11, 99))])
            data = b"".join(tokens)
    return data


@pytest.mark.parametrize("target", ["a.obj", "a.mtl"])
def test_only_asset_errors_come_out(tmp_path, target, monkeypatch):
    folder = tmp_path / "deep" / "er"
    folder.mkdir(parents=True)
    Image.new("RGBA", (2, 2), "grey").save(folder / "t.png")
    originals = {"a.obj": OBJ, "a.mtl": MTL}
    for name, content in originals.items():
        (folder / name).write_bytes(content)
    assert not load(folder / "a.obj", cache=False).warnings
    deadline, loaded = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0)), 0
    for seed in itertools.count():
        if seed >= 400 and time.monotonic() > deadline:
            break
        rng = random.Random(seed)
        monkeypatch.setattr(parse, "SPAN_BYTES", rng.choice((16, 2**20, 2**20)))
        (folder / target).write_bytes(mutated(originals[target], rng))
        try:
            model = load(folder / "a.obj", cache=False, encoding=rng.choice(("utf-8", "gbk")))
        except AssetError as error:
            assert isinstance(error.__cause__, UnicodeError | None), (
                f"seed {seed} got past the reader"
            )
            continue
        loaded += 1
        for mesh in model.meshes:
            assert np.allclose(np.linalg.norm(mesh.tangents[:, :3], axis=1), 1, atol=1e-3), seed
    assert 0.1 * seed < loaded <= seed
