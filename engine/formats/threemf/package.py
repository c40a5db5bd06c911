"""The zip archive of a 3MF file."""

import io
import posixpath
import zipfile
import zlib
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from engine.formats.xml_text import parse_xml

MAX_UNZIPPED_RATIO = 250


class Package:
    """The parts of one file, by name, for as long as it is being read. Raises `ValueError`."""

    def __init__(self, content: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, NotImplementedError) as error:
            raise ValueError(f"not 3MF, or cut short: {error}") from error
        members = self._archive.infolist()
        if sum(member.file_size for member in members) > 2**24 + MAX_UNZIPPED_RATIO * len(content):
            raise ValueError(f"it unzips past the limit of {MAX_UNZIPPED_RATIO} times its size")
        self._members = {part_name(member.filename): member for member in members}
        for member in members:  # Slicers write UTF-8 names without saying so.
            raw = member.orig_filename.encode("cp437", "replace")
            self._members.setdefault(part_name(raw.decode(errors="replace")), member)

    def read(self, name: str) -> bytes | None:
        """None if there is no such part."""
        if (member := self._members.get(part_name(name))) is None:
            return None
        try:
            return self._archive.read(member)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise ValueError(f"{name} is damaged or locked: {error}") from error

    def xml(self, name: str) -> Element:
        """An empty element if there is no such part. Tags lose their prefixes."""
        root = parse_xml(self.read(name) or b"<none/>")
        for element in root.iter():
            if ":" in element.tag:
                element.tag = element.tag.partition(":")[2]
        return root

    def root_model(self) -> str:
        """The name of the part that holds the build."""
        links = (r for r in self.xml("_rels/.rels") if r.get("Type", "").endswith("/3dmodel"))
        return part_name(next((link.get("Target", "") for link in links), "3D/3dmodel.model"))


def part_name(name: str) -> str:
    """The one spelling of all those that name a part."""
    return posixpath.normpath(unquote(name).replace("\\", "/").lstrip("/")).lower()
