"""Radiance, OpenEXR and ordinary panoramas. FUZZ_SECONDS makes the fuzzer run longer."""

import itertools
import os
import random
import subprocess
import sys
import time

import numpy as np
import OpenEXR
import pytest
from gltf_files import damaged, encoded
from numpy.testing import assert_allclose, assert_array_equal

from engine.errors import AssetError
from engine.formats.panorama import read_panorama


def picture(width=300):
    """RGBE bytes in runs of many lengths, and the light that they stand for."""
    rng = np.random.default_rng(0)
    colors = rng.integers(120, 140, (4 * width, 4), np.uint8)
    colors[1, 3] = 0
    rgbe = np.repeat(colors, [width, *rng.choice([1, 1, 2, 9], len(colors) - 1)], axis=0)
    rgbe = rgbe[: 4 * width].reshape(4, width, 4)
    return rgbe, np.ldexp(rgbe[..., :3] / 256, rgbe[..., 3:].astype(int) - 128) * (
        rgbe[..., 3:] > 0
    )


def flat(line):
    return line.tobytes()


def old_runs(line):
    data = b""
    for pixel, run in itertools.groupby(map(bytes, line)):
        data, repeats = data + pixel, len(list(run)) - 1
        while repeats:
            data, repeats = data + bytes([1, 1, 1, repeats % 256]), repeats // 256
    return data


def new_runs(line):
    data = bytes([2, 2, *divmod(len(line), 256)])
    for channel in line.T:
        for start in range(0, len(channel), 7):
            piece = channel[start : start + 7].tolist()
            data += bytes(
                [128 + len(piece), piece[0]] if len(set(piece)) == 1 else [len(piece), *piece]
            )
    return data


def radiance(rgbe, pack=new_runs, header="FORMAT=32-bit_rle_rgbe\n", axes=("-Y", "+X")):
    size = f"{axes[0]} {rgbe.shape[0]} {axes[1]} {rgbe.shape[1]}"
    return f"#?RADIANCE\n{header}\n{size}\n".encode() + b"".join(map(pack, rgbe))


def read(folder, data, **options):
    (folder / "sky.hdr").write_bytes(data)
    return read_panorama(folder / "sky.hdr", **options)


@pytest.mark.parametrize("pack", [flat, old_runs, new_runs])
def test_encodings(tmp_path, pack):
    rgbe, light = picture()
    found = read(tmp_path, radiance(rgbe, pack))
    assert found.dtype == np.float32 and found.flags.c_contiguous
    assert_array_equal(found, light)


@pytest.mark.parametrize(("y", "x"), list(itertools.product(["-Y", "+Y"], ["+X", "-X"])))
def test_orientations(tmp_path, y, x):
    rgbe, light = picture(9)
    stored = rgbe[:: 1 if y == "-Y" else -1, :: 1 if x == "+X" else -1]
    assert_array_equal(read(tmp_path, radiance(stored, flat, axes=(y, x))), light)
    assert_array_equal(read(tmp_path, radiance(stored.swapaxes(0, 1), flat, axes=(x, y))), light)


def test_exposure_is_undone(tmp_path):
    rgbe, light = picture()
    header = "# EXPOSURE=9\nEXPOSURE=2\nEXPOSURE= 4e0\nEXPOSURE=0\nCOLORCORR=1 2 4\n"
    assert_array_equal(read(tmp_path, radiance(rgbe, header=header)), light / [8, 16, 32])


def test_xyz_white_is_white(tmp_path):
    d65 = np.uint8([[[190, 200, 218, 128]]])
    found = read(tmp_path, radiance(d65, flat, "FORMAT=32-bit_rle_xyze\n"))
    assert_allclose(found, 200 / 256, rtol=0.01)


def test_a_second_start_loads_no_numba(tmp_path):
    read(tmp_path, radiance(picture()[0]))
    code = (
        "import sys, pathlib; from engine.formats.panorama import read_panorama;"
        "read_panorama(pathlib.Path(sys.argv[1])); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "sky.hdr"], check=True)


def test_an_ordinary_image_is_srgb(tmp_path):
    assert_allclose(read(tmp_path, encoded([[[0, 128, 255]]])), [[[0, 0.21586, 1]]], atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_exr(tmp_path, dtype):
    stored, path = dtype([[[0.5, 900, 2, 1]], [[np.inf, np.nan, -1, 1]]]), tmp_path / "sky.exr"
    OpenEXR.File({}, {"RGBA": stored}).write(str(path))
    assert read_panorama(path).tolist() == [[[0.5, 900, 2]], [[65504, 0, 0]]]
    with pytest.raises(AssetError, match="OpenEXR"):
        read(tmp_path, path.read_bytes()[:-9])
    OpenEXR.File({}, {"Z": stored[..., 0].copy()}).write(str(path))
    with pytest.raises(AssetError, match="has Z"):
        read_panorama(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not an image"),
        (b"#?RADIANCE\n", "header: no size"),
        (b"#?RADIANCE\n\n-Y 0 +X 4\n", "no pixels"),
        (b"#?RADIANCE\n\n-Y 9000 +X 9000\nabcd", "more than this file can hold"),
        (b"#?RADIANCE\n\n-Y 90000 +X 90000\nabcd", "past the limit"),
        (b"#?RADIANCE\nEXPOSURE=inf\n\n-Y 1 +X 1\nabcd", "hdr:2: EXPOSURE cannot be"),
        (b"#?RADIANCE\nFORMAT=ascii\n\n-Y 1 +X 1\nabcd", "unknown pixel format"),
        (b"#?RADIANCE\n\n-Y 1 +X 8\n\2\2\0\x08\xff\1", "scan line 0: damaged"),
        (radiance(picture()[0])[:-1], "scan line 3: damaged or cut short"),
    ],
    ids=range(9),
)
def test_refusals(tmp_path, data, message):
    with pytest.raises(AssetError, match=message):
        read(tmp_path, data)


def test_fuzzing_finds_only_asset_errors(tmp_path):
    header = "FORMAT=32-bit_rle_rgbe\nEXPOSURE=1.5\n"
    files = [radiance(picture(20)[0], pack, header) for pack in (flat, old_runs, new_runs)]
    deadline, seed = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", "0")), 0
    outcomes = set()
    while seed < 1500 or time.monotonic() < deadline:
        rng, seed = random.Random(seed), seed + 1
        try:
            light = read(tmp_path, damaged(rng.choice(files), rng), cache=False)
        except AssetError:
            outcomes.add("refused")
        else:
            outcomes.add("loaded")
            assert np.isfinite(light).all() and light.min() >= 0, seed
    assert outcomes == {"refused", "loaded"}
