"""Images, samplers and textures."""

import functools
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from engine.errors import AssetError
from engine.formats.files import read_bytes
from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import image_formats, texture_transform
from engine.formats.images import decode_all
from engine.model import Texture
from engine.model.pixels import Pixels

# A few kilobytes can hold a large blank image, so the total over a file is bounded too.
FREE_IMAGE_BYTES = 2**30
IMAGE_BYTES_PER_FILE_BYTE = 2048


class Textures:
    """Finds the images of the maps in `uses`, each given with its place.

    `decode` may then run on another thread, and `texture` be called once it has.
    """

    def __init__(
        self,
        document: Document,
        accessors: Accessors,
        uses: Iterable[tuple[schema.TextureInfo, str]],
    ) -> None:
        self._document, self._accessors = document, accessors
        self._jobs: dict[bytes | Path, Callable[[], Pixels]] = {}
        self._pixels: dict[bytes | Path | None, Pixels] = {}
        self._made: dict[object, Texture] = {}
        self._contents: dict[int, bytes | Path | None] = {}  # By texture.
        self._allowance, self._lock = FREE_IMAGE_BYTES, threading.Lock()
        find = functools.cache(self._find)
        for info, place in uses:
            try:
                texture = document.item(document.json.textures, info.index, "texture", place)
                at = f"textures[{info.index}]"
                if (image := image_formats.image_of(document, texture, at)) is None:
                    raise document.error(at, "has no image of a supported format")
                document.item(document.json.images, image, "image", at)
                if texture.sampler is not None:
                    document.item(document.json.samplers, texture.sampler, "sampler", at)
            except AssetError as error:
                document.warnings[str(error)] = None
            else:
                self._contents[info.index] = find(image)

    def _find(self, index: int) -> bytes | Path | None:
        document, place = self._document, f"images[{index}]"
        image = document.json.images[index]
        content: bytes | memoryview | Path
        try:
            if image.buffer_view is None:
                content = document.locate(image.uri or "", place)
            else:
                content = self._accessors.view(image.buffer_view, place)
        except AssetError as error:
            document.warnings[str(error)] = None
            return None
        if isinstance(content, memoryview):
            document.spend(len(content), place)
            content = bytes(content)
        self._jobs.setdefault(content, functools.partial(self._decode, content, place))
        return content

    def _decode(self, content: bytes | Path, place: str) -> Pixels:
        self._check_allowance()
        if isinstance(content, bytes):
            pixels = image_formats.decode(data := content, self._document.path, place)
        else:
            pixels = image_formats.decode(data := read_bytes(content), content, "")
            pixels.path = content.absolute()
        with self._lock:
            self._allowance -= max(pixels.array.nbytes - IMAGE_BYTES_PER_FILE_BYTE * len(data), 0)
        return pixels

    def _check_allowance(self) -> None:
        if self._allowance < 0:
            raise self._document.error("images", "together far larger than their files can hold")

    @property
    def any_images(self) -> bool:
        return bool(self._jobs)

    def decode(self) -> list[str]:
        """Decode every image. Returns a warning for each that is broken."""
        results = dict(zip(self._jobs, decode_all(list(self._jobs.values())), strict=True))
        self._check_allowance()
        self._pixels = {key: found for key, found in results.items() if isinstance(found, Pixels)}
        return [str(found) for found in results.values() if isinstance(found, AssetError)]

    def texture(
        self, info: schema.TextureInfo, uv_sets: tuple[int, ...], place: str
    ) -> Texture | None:
        """Equal uses give one object, so that their materials can be drawn together."""
        document = self._document
        image = self._pixels.get(self._contents.get(info.index))
        if image is None:
            return None
        index = document.json.textures[info.index].sampler
        sampler = schema.Sampler() if index is None else document.json.samplers[index]
        settings: dict[str, Any] = texture_transform.read(document, info, place) | {
            "wrap": tuple(schema.WRAPS.get(w, "repeat") for w in (sampler.wrap_s, sampler.wrap_t)),
            "filter": "nearest" if sampler.mag_filter == schema.NEAREST else "linear",
            "mipmaps": sampler.min_filter not in (schema.NEAREST, schema.LINEAR),
        }
        if settings["uv_set"] not in uv_sets:
            document.warn(place, "a map on a third UV set is left out")
            return None
        settings["uv_set"] = uv_sets.index(settings["uv_set"])
        key = (image, *settings.values())
        if key not in self._made:
            self._made[key] = Texture(image, **settings)
        return self._made[key]
