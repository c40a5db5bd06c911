"""XML and its lists of numbers, as exporters of COLLADA and 3MF really write them."""

import codecs
import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from engine.geometry.arrays import Floats

_STRAY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_CONTROLS = dict.fromkeys(set(range(32)) - set(b"\t\n\r"))
_WINDOWS_NAN = re.compile(r"[-+]?1\.#\w+|-?nan\(\w*\)")


def parse_xml(content: bytes, encoding: str = "utf-8") -> Element:
    """Names keep their prefixes, which not every file declares. Raises `ValueError`."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif declared := re.match(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""", content):
        encoding = declared[1].decode()
    try:
        text = content.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    except LookupError as error:
        raise ValueError(str(error)) from error
    builder, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, _refuse_entities
    try:
        parser.Parse(_STRAY.sub("&amp;", text.translate(_CONTROLS)), True)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is damaged or cut short: {error}") from error
    return builder.close()


def _refuse_entities(*_: object) -> None:
    raise ValueError("it declares XML entities, which are never expanded")


def numbers(text: str | None, count: int | None = None) -> Floats:
    """The float64 numbers between spaces: exactly `count`, if that is given."""
    words = text or ""
    if "#" in words or "(" in words:
        words = _WINDOWS_NAN.sub("nan", words)
    values = np.array(words.replace(",", ".").split(), float)
    if count not in (None, len(values)):
        raise ValueError(f"{words.strip()[:40]!r} is not {count} numbers")
    return values
