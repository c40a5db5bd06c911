"""Safe use of ufbx 0.0.5, whose bindings miscount references. For the worker process only.

Each access to an element gives a borrowed reference, and releasing a list's memoryview drops the
list twice. So these objects are made immortal, and the worker is replaced before it grows large.
"""

import ctypes
import sys
from typing import Any

import numpy as np
import ufbx
from numpy.typing import NDArray

from engine.formats.limits import MAX_DEPTH

_SPARE_REFERENCES = 2**29
_Y_UP = ufbx.axes_right_handed_y_up
_OPTIONS: dict[str, Any] = {
    # With the format fixed and nothing external loaded, ufbx opens no file.
    "file_format": ufbx.FileFormat.FBX,
    "load_external_files": False,
    "target_axes": _Y_UP,
    "target_camera_axes": _Y_UP,
    "target_light_axes": _Y_UP,
    "target_unit_meters": 1.0,
    "handedness_conversion_axis": ufbx.MirrorAxis.X,
    "geometry_transform_handling": ufbx.GeometryTransformHandling.HELPER_NODES,
    "inherit_mode_handling": ufbx.InheritModeHandling.HELPER_NODES,
    "index_error_handling": ufbx.IndexErrorHandling.NO_INDEX,
    "node_depth_limit": MAX_DEPTH,
    "generate_missing_normals": True,
    "use_blender_pbr_material": True,
    "skip_mesh_parts": True,
    "skip_skin_vertices": True,
}
_CAUSES = {
    "EmptyFileError": "the file is empty",
    "TruncatedFileError": "the file is cut short, or is not FBX",
    "NodeDepthLimitError": f"nodes are nested past the limit of {MAX_DEPTH:,}",
    "UnknownError": "not valid FBX: it is cut short or damaged, or its nodes form a cycle",
}


def load(content: bytes, **options: Any) -> Any:
    """A scene in metres with Y up. Raises `ValueError`."""
    try:
        scene = _immortal(ufbx.load_memory(content, **_OPTIONS | options))
    except ufbx.OutOfMemoryError as error:
        raise MemoryError from error
    except ufbx.UfbxError as error:
        raise ValueError(_CAUSES.get(type(error).__name__, f"not valid FBX: {error}")) from error
    for element in scene.elements:
        _immortal(element)
    return scene


def bake(scene: Any, animation: Any, **options: Any) -> Any:
    return _immortal(ufbx.bake_anim(scene, animation, **options))


def numbers(values: Any, dtype: type = np.float32) -> NDArray[Any]:
    """A copy of a list of reals, vectors or faces."""
    with np.errstate(over="ignore", invalid="ignore"):  # What is not finite is refused later.
        return np.array(memoryview(_immortal(values)), dtype)


def integers(values: Any) -> NDArray[np.uint32]:
    """A copy of a list of indices, which has no buffer."""
    return np.fromiter(values, np.uint32, len(values))


def _immortal(thing: Any) -> Any:
    if sys.getrefcount(thing) < _SPARE_REFERENCES // 2:  # Newer Pythons count in 32 bits.
        ctypes.c_ssize_t.from_address(id(thing)).value += _SPARE_REFERENCES
    return thing
