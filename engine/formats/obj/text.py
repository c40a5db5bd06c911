"""The text of OBJ and MTL files: reading it, finding its lines, and the names in it."""

import codecs
import os
import re
from pathlib import Path

import numpy as np

from engine.errors import AssetError
from engine.formats.files import opened
from engine.geometry.arrays import Bytes
from engine.geometry.threads import in_parallel, spans

PADDING = b"\n" * 4  # After the text, so that a scanner may look ahead unchecked.

# In GBK and Shift JIS a backslash's byte can be the second half of a character.
CONTINUATION = re.compile(r"(?<![^\x00-\x7f])\\[ \t]*(?:\r\n?|\n)")
# "Material #25" and "Colour #ff0000" are names that programs make.
_COMMENT = re.compile(r"(?<=\s)(?:#(?!\d|[0-9a-fA-F]{6}\b)|//\s).*")
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_text(path: Path, encoding: str) -> Bytes:
    """A file as UTF-8, then PADDING. Bytes that do not decode stay as they are."""
    text = _read_padded(path)
    content = text[: -len(PADDING)]
    mark = content[:3].tobytes()
    if mark[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        encoding = "utf-16"
    elif mark == codecs.BOM_UTF8:
        encoding = "utf-8"
    if codecs.lookup(encoding).name != "utf-8":
        try:
            utf8 = str(content.data, encoding, "surrogateescape").encode(errors="surrogateescape")
        except UnicodeError as error:
            raise AssetError(path, f"not {encoding} text: {error}") from error
        text = np.frombuffer(bytearray(utf8 + PADDING), np.uint8)
    ending = text[-len(PADDING) - 8 :]
    if terminator := re.search(rb"[\r\n] ?(\0)[\r\n]+\Z", ending.data):  # ZBrush writes one.
        ending[terminator.start(1)] = PADDING[0]
    return text


def _read_padded(path: Path) -> Bytes:
    """Read, not mapped: a mapped file that an editor truncates would kill the process."""
    with opened(path) as (file, size):
        text = np.empty(size + len(PADDING), np.uint8)
        text[size:] = list(PADDING)

        def fill(span: tuple[int, int]) -> None:
            at, stop = span
            while at < stop:
                free = text[at:stop].data
                got = os.preadv(file.fileno(), [free], at) if shared else file.readinto(free)  # type: ignore[attr-defined]
                if not got:
                    raise AssetError(path, "the file shrank while it was read")
                at += got

        shared = hasattr(os, "preadv")
        in_parallel(fill, spans(size, 2**22) if shared else [(0, size)])
    return text


def decoded(text: Bytes) -> str:
    return str(text.data, "utf-8", "surrogateescape")


def line_at(text: Bytes, offset: int) -> int:
    """The number of the line that holds the byte at `offset`."""
    before = text[:offset].tobytes()
    return 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")


def split_statement(line: str) -> tuple[str, str]:
    """A line's keyword in lower case, and the rest without its comment."""
    keyword, rest = [*CONTINUATION.sub(" ", line).strip("\ufeff\x1a").split(None, 1), "", ""][:2]
    if rest.startswith(("# ", "// ")):
        rest = ""
    return keyword.lower(), _COMMENT.sub("", rest).strip()


def unquoted(name: str) -> str:
    return name[1:-1] if name[:1] == name[-1:] == '"' and name.count('"') == 2 else name


def plain_name(rest: str) -> str:
    """An object's or material's name, the same however it was spaced or quoted."""
    return " ".join(unquoted(rest).split())


def readable(name: str) -> str:
    """The name with a replacement character for each byte that did not decode."""
    return _UNDECODED.sub("\ufffd", name)
