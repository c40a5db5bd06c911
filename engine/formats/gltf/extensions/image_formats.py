"""EXT_texture_webp and KHR_texture_basisu: a texture's image in another format."""

from pathlib import Path

from engine.errors import AssetError, import_extra
from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.model.pixels import Pixels, require_plausible_size

WEBP, BASISU = NAMES = ("EXT_texture_webp", "KHR_texture_basisu")
_KTX2_MAGIC = b"\xabKTX 20\xbb"


class _Alternative(schema.Struct):
    source: schema.Index | None = None


def image_of(document: Document, texture: schema.Texture, place: str) -> int | None:
    """The index of the best of a texture's images that can be decoded."""
    for name in NAMES:
        other = document.extension(texture, name, _Alternative, place)
        if other is None or other.source is None:
            continue
        if name == WEBP or texture.source is None or document.should_decode(name, "opengl_basisu"):
            return other.source
    return texture.source


def decode(data: bytes, origin: Path, place: str) -> Pixels:
    """An image in KTX2 or in any format that `Pixels` reads. Raises `AssetError`."""
    if not data.startswith(_KTX2_MAGIC):
        return Pixels.decode(data, origin, place)
    basisu = import_extra("opengl_basisu", "compressed", BASISU)
    try:
        texture = basisu.open(data)
        require_plausible_size(texture.width, texture.height, len(data))
        return Pixels(texture.transcode(basisu.Target.RGBA8).data)
    except (ValueError, IndexError) as error:
        raise AssetError(origin, f"unreadable KTX2 image: {error}", place=place) from error
