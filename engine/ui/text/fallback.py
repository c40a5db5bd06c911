"""Finding an installed font for characters that the chosen font lacks."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import uharfbuzz as hb

from engine.ui.text.fonts import Font

# How file names begin, in small letters with no spaces: on Windows, macOS and Linux in turn.
_USUAL = (
    "segoeui.", "nirmala.", "leelawui.", "ebrima.", "mmrtext.", "seguisym.",
    "helveticaneue.", "geezapro.", "arialhb.", "kohinoor", "thonburi.",
    "notosans-regular.", "notosans[", "notosansarabic-regular.", "notosanshebrew-regular.",
    "dejavusans.", "liberationsans-regular.",
)  # fmt: skip
# Chinese, Japanese and Korean share characters, but draw them differently.
_BY_LANGUAGE = {
    "zh": ("msyh.", "pingfang.", "hiraginosansgb.", "notosanscjk-regular.", "wqy-"),
    "ja": ("yugothm.", "meiryo.", "ヒラギノ角ゴシックw3.", "notosanscjk-regular.", "ipag"),  # noqa: RUF001
    "ko": ("malgun.", "applesdgothicneo.", "notosanscjk-regular.", "nanumgothic."),
}
_EMOJI = ("seguiemj.", "applecoloremoji.", "notocoloremoji", "noto-colrv1.", "twemoji")
_STYLED = "bold|italic|oblique|light|thin|black|medium|condensed|mono|unifont"


@lru_cache(maxsize=8192)
def font_for(text: str, language: str) -> Font | None:
    """The most suitable installed font that has all of `text`, if there is one."""
    first = _EMOJI if is_emoji(text) else ()
    for path in _ranked((*first, *_USUAL, *_BY_LANGUAGE.get(language, ()))):
        if (font := _open(path)) and font.covers(text):
            return font
    return None


def is_emoji(grapheme: str) -> bool:
    """Whether it is meant to be a coloured picture, even where a font has it as a plain sign."""
    first = grapheme[0]
    wide_sign = "\u231a" <= first <= "\u2b55" and unicodedata.east_asian_width(first) == "W"
    pictorial = wide_sign or "\U0001f1e6" <= first <= "\U0001faff"
    return "\ufe0f" in grapheme or (pictorial and "\ufe0e" not in grapheme)


def _font_files() -> Iterator[Path]:
    """The system's fonts and the user's, among other files."""
    if sys.platform == "win32":
        import winreg

        folder = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")
        listing = r"Software\Microsoft\Windows NT\CurrentVersion\Fonts"
        for root in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
            with suppress(OSError), winreg.OpenKey(root, listing) as key:
                for index in range(winreg.QueryInfoKey(key)[1]):
                    yield folder / str(winreg.EnumValue(key, index)[1])
    else:
        if sys.platform == "darwin":
            folders = ["/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"]
        else:
            shared = os.environ.get("XDG_DATA_DIRS", "").split(":")
            own = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
            roots = filter(None, ("/usr/share", "/usr/local/share", *shared, own))
            folders = [*(f"{root}/fonts" for root in roots), "~/.fonts"]
        for each in folders:
            yield from Path(each).expanduser().rglob("*")


@cache
def _installed() -> list[tuple[str, Path]]:
    files = {
        (unicodedata.normalize("NFC", path.name).lower().replace(" ", ""), path)
        for path in _font_files()
        if path.suffix.lower() in (".ttf", ".otf", ".ttc", ".otc")
    }
    # LastResort claims every character, and draws a box for each.
    return sorted(file for file in files if not file[0].startswith("lastresort"))


@cache
def _ranked(preferred: tuple[str, ...]) -> list[Path]:
    def rank(name: str) -> tuple[int, bool, bool]:
        places = (place for place, start in enumerate(preferred) if name.startswith(start))
        return next(places, len(preferred)), bool(re.search(_STYLED, name)), "sans" not in name

    return [path for _, path in sorted(_installed(), key=lambda file: rank(file[0]))]


@cache
def _open(path: Path) -> Font | None:
    """The file is mapped, not read: only the pages that are looked at take memory."""
    try:
        font = Font(hb.Blob.from_file_path(path))
    except hb.HarfBuzzError:
        return None
    return font if font.is_drawable else None
