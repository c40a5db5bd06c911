"""The XML of a COLLADA file, and the arrays that its elements point to."""

from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.xml_text import numbers, parse_xml
from engine.geometry.arrays import Floats, Ints


class Document:
    """One file, while it is being read. `metres` are in its unit. Raises `ValueError`."""

    def __init__(self, content: bytes, encoding: str) -> None:
        self.root = root = parse_xml(content, encoding)
        if root.tag != "COLLADA":
            raise ValueError("not COLLADA: its XML does not begin with <COLLADA>")
        self.warnings: list[str] = []
        self.tool = root.findtext("asset/contributor/authoring_tool") or ""
        unit = root.find("asset/unit")
        self.metres = 1.0 if unit is None else float(numbers(unit.get("meter") or "1", 1)[0]) or 1.0
        # Exporters repeat ids, on things of different kinds and on the sources of each mesh.
        self._named: dict[tuple[str, str | None], Element] = {}
        self._arrays: dict[Element, Floats] = {}
        for element in root.iter():
            if (count := element.get("count", "")).isdecimal() and int(count) > len(content):
                raise ValueError(f"a count of {int(count):,} is more than the file can hold")
            self._named.setdefault((element.tag, element.get("id")), element)

    def enter(self, scope: Element) -> None:
        """Have ids mean the things in this element before any others."""
        self._named |= {(element.tag, element.get("id")): element for element in scope.iter()}

    def find(self, tag: str, url: str | None) -> Element | None:
        """The element of this kind that a URL or an id names."""
        key = (url or "").strip().removeprefix("#")
        return self._named.get((tag, key), self._named.get((tag, unquote(key))))

    def inputs(self, owner: Element | None) -> dict[str, str]:
        """The URL of each of an element's inputs, by its semantic."""
        found = () if owner is None else owner.findall("input")
        return {each.get("semantic", ""): each.get("source", "") for each in found}

    def rows(self, url: str | None) -> Floats:
        """A source's (n, stride) numbers; none if there is no such source."""
        source = self.find("source", url)
        accessor = None if source is None else source.find("technique_common/accessor")
        layout = {} if accessor is None else accessor.attrib
        array = None if source is None else source.find("float_array")
        array = self.find("float_array", layout.get("source")) if array is None else array
        if array is None:
            return np.zeros((0, 1))
        if array not in self._arrays:
            self._arrays[array] = numbers(array.text)
        values = self._arrays[array][int(layout.get("offset", 0)) :]
        stride = min(max(int(layout.get("stride", 1)), 1), max(len(values), 1))
        return values[: len(values) // stride * stride].reshape(-1, stride)

    def names(self, url: str | None) -> list[str]:
        """A source's words."""
        source = self.find("source", url)
        arrays = () if source is None else (e for e in source if e.tag.endswith("_array"))
        return next(((array.text or "").split() for array in arrays), [])


def integers(element: Element | None) -> Ints:
    """The whole numbers that an element holds."""
    values = numbers(None if element is None else element.text)
    if not (np.abs(values) < 2**31).all():
        raise ValueError("an index or a count is out of range")
    return values.astype(np.int64)
