"""The statements of OBJ and MTL files, and the names in them."""

import re

# In GBK and Shift JIS a backslash's byte can be the second half of a character.
CONTINUATION = re.compile(r"(?<![^\x00-\x7f])\\[ \t]*(?:\r\n?|\n)")
# "Material #25" and "Colour #ff0000" are names that programs make.
_COMMENT = re.compile(r"(?<=\s)(?:#(?!\d|[0-9a-fA-F]{6}\b)|//\s).*")
_UNDECODED = re.compile("[\udc80-\udcff]")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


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
