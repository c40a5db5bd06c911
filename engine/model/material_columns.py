"""Materials' most animated numbers, for `world.arrays(Material)`."""

from typing import Any

from numpy.typing import NDArray

from engine.geometry.arrays import Ints, as_slice
from engine.model.color import to_linear, to_srgb
from engine.model.material import Material
from engine.model.material_table import PAGE, TABLE

_PLACES: dict[str, Any] = {"color": slice(0, 3), "metallic": 4, "roughness": 5}


class MaterialColumns:
    """`color` is (n, 3) sRGB. Entities that share a material share its row: the last write wins."""

    names = tuple(_PLACES)

    @staticmethod
    def row_of(material: Material) -> int:
        return material.row

    def read(self, name: str, rows: Ints) -> NDArray[Any]:
        values = TABLE.numbers[as_slice(rows), _PLACES[name]].copy()
        return to_srgb(values).clip(0, 1) if name == "color" else values

    def valid(self, name: str, values: NDArray[Any]) -> bool:
        return not values.size or bool(0 <= values.min() <= values.max() <= 1)

    def write(self, name: str, rows: Ints, values: NDArray[Any]) -> None:
        where = as_slice(rows)
        with TABLE.lock:
            TABLE.numbers[where, _PLACES[name]] = to_linear(values) if name == "color" else values
            TABLE.bulk_edited[where] = True
            TABLE.page_versions[rows // PAGE] = TABLE.version = TABLE.version + 1
