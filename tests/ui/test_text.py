"""Text in every script. It needs installed fonts for them, which `./run install` brings."""

import random
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from overlay_painter import paint

from engine import Text, World
from engine.ui.text import bidi, fallback
from engine.ui.text.breaks import graphemes, line_breaks
from engine.ui.text.typesetting import typeset

SAMPLES = {
    "latin": "Łódź café Tiếng Việt", "cyrillic": "Привет, мир", "hebrew": "שלום עולם",
    "arabic": "السلام عليكم", "hindi": "नमस्ते दुनिया", "tamil": "வணக்கம்", "thai": "สวัสดีครับ",
    "chinese": "你好世界", "japanese": "こんにちは世界", "korean": "안녕하세요", "emoji": "😀👍🏽",
    "signs": "5 € → ★",
}  # fmt: skip


def glyphs(text):
    (line,) = typeset(text, None)
    return line.glyphs


def seen(text, line):
    """The characters of a line from left to right."""
    return "".join(text[index] for index in dict.fromkeys(glyph.source for glyph in line.glyphs))


def wrapped(text, width):
    starts = [min(glyph.source for glyph in line.glyphs) for line in typeset(text, None, width)]
    return [text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]


def hebrew(text):
    """Capitals stand for right-to-left letters, as in the Unicode standard's examples."""
    return "".join(chr(0x5D0 + ord(c) - ord("A")) if c.isupper() else c for c in text)


@pytest.mark.parametrize("script", SAMPLES)
def test_every_script_finds_a_font(script):
    found = [glyph.id for glyph in glyphs(SAMPLES[script])]
    assert all(found) and len(found) > len(graphemes(SAMPLES[script])) / 2


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("AB, CDE!", "!EDC ,BA"),
        ("go AB CD now", "go DC BA now"),
        ("AB go on CD", "DC go on BA"),
        ("AB 12.5% CD", "DC 12.5% BA"),
        ("AB 1-2", "1-2 BA"),
        ("x AB 12 y", "x 12 BA y"),
        ("AB go (on) CD", "DC go (on) BA"),  # Brackets go with the words that they belong to.
        ("x \u2067AB!\u2069 2", "x \u2067!BA\u2069 2"),  # An isolate keeps the number out.
        ("x \u202eabc\u202c y", "x \u202e\u202ccba y"),
    ],
)
def test_mixed_directions_are_ordered_as_annex_9_says(typed, shown):
    text = hebrew(typed)
    order = bidi.visual_order(bidi.resolve_levels(text)[1])
    assert "".join(text[index] for index in order) == hebrew(shown)
    if text.isprintable():
        assert seen(text, typeset(text, None)[0]) == hebrew(shown)


def test_brackets_face_their_words_in_right_to_left_text():
    left, *_, right = glyphs(hebrew("(AB)"))
    assert left.id == left.font.shaper.get_nominal_glyph(ord("("))
    assert right.id == right.font.shaper.get_nominal_glyph(ord(")"))


def test_wrapped_right_to_left_text_begins_on_the_top_line_at_the_right():
    text = hebrew("ABC DEF GHI")
    lines = typeset(text, None, 1.1 * typeset(text[:7], None)[0].width)
    assert [seen(text, line) for line in lines] == [hebrew("FED CBA"), hebrew("IHG")]
    world = World()
    world.spawn(Text(text[:7] + "\n" + text[8:], outline=False))
    ink = paint(world, background=(0, 0, 0))[..., 0] > 0.3
    top, bottom = (np.flatnonzero(ink[y : y + 27].any(axis=0)) for y in (16, 43))
    assert abs(top[-1] - bottom[-1]) <= 3 and bottom[0] > top[0] + 20


def test_arabic_letters_join():
    heh = "\u0647"
    final, medial, initial = (glyph.id for glyph in glyphs(heh * 3))
    assert len({final, medial, initial, glyphs(heh)[0].id}) == 4


def test_an_indic_vowel_goes_before_its_consonant():
    consonant = glyphs("क")[0].id
    assert [glyph.id == consonant for glyph in glyphs("कि")] == [False, True]


@pytest.mark.parametrize(("marked", "bare"), [("q\u0301\u0323", "q"), ("ที่", "ท"), ("בְּ", "ב")])
def test_marks_take_no_room(marked, bare):
    assert typeset(marked, None)[0].width == pytest.approx(typeset(bare, None)[0].width, rel=0.2)
    assert len({glyph.font for glyph in glyphs(marked)}) == 1


def test_an_accented_word_is_all_in_one_font():
    assert len({glyph.font for glyph in glyphs("Café")}) == 1


@pytest.mark.parametrize("emoji", ["👍🏽", "👩\u200d🚀", "❤\ufe0f"])
def test_an_emoji_is_one_picture_in_its_own_colours(emoji):
    assert 0.8 < typeset(emoji, None)[0].width < 1.6
    world = World()
    world.spawn(Text(emoji, color="blue", font_size=40))
    assert (paint(world, background=(0, 0, 0))[..., 0] > 0.5).sum() > 100


def test_thai_wraps_between_words():
    words = ["ภาษา", "ไทย", "ง่าย", "มาก"]
    assert wrapped("".join(words), 1.05 * typeset(words[0], None)[0].width) == words


@pytest.mark.parametrize("width", [2.1, 3.1, 4.1, 5.1])
def test_japanese_lines_neither_begin_with_a_stop_nor_end_with_an_opening_bracket(width):
    lines = wrapped("猫である。「名前」は、まだ無い。", width)
    assert not any(line[0] in "。、」" or line[-1] == "「" for line in lines)


def test_latin_breaks_agree_with_icu():
    text = "A well-known 3-4 no\xa0break, soft\xadly  said -5 end."
    assert line_breaks(text) == [*line_breaks(text + " 中")[:-2], len(text)]


def test_a_soft_hyphen_shows_only_at_a_break():
    dash, word = glyphs("-")[0].id, "extra\xadordinary"
    assert dash not in [glyph.id for glyph in glyphs(word)]
    assert typeset(word, None, 4.5)[0].glyphs[-1].id == dash


def test_wrapping_fits_loses_nothing_and_splits_no_letter():
    rng = random.Random(3)
    for _ in range(60):
        text = " ".join(rng.choices(list(SAMPLES.values()), k=4))
        width = rng.uniform(3, 14)
        assert max(line.width for line in typeset(text, None, width)) < width + 0.5
        lines = wrapped(text, width)
        assert [letter for line in lines for letter in graphemes(line)] == graphemes(text)
        assert not any(unicodedata.category(line[0]) in ("Mn", "Mc", "Zs") for line in lines)


def test_with_no_font_installed_a_letter_loses_only_its_accent(monkeypatch):
    monkeypatch.setattr(fallback, "font_for", lambda *_: None)
    assert [glyph.id for glyph in glyphs("Ñandú")] == [glyph.id for glyph in glyphs("Nandu")]


def test_a_font_is_opened_once_whatever_the_size():
    world = World()
    world.spawn(Text("Привет"))
    paint(world, (8, 8))
    opened = fallback._open.cache_info().misses
    for size in range(14, 54, 4):
        world.spawn(Text("Здравствуй", font_size=size))
    paint(world, (8, 8))
    assert fallback._open.cache_info().misses == opened


def test_plain_text_needs_neither_icu_nor_a_search_for_fonts():
    code = (
        "import sys; from engine.ui.text import fallback, typesetting\n"
        "assert len(typesetting.typeset('Score: 10, lives: 3', None, 5)) == 2\n"
        "assert 'icu4py' not in sys.modules and not fallback._installed.cache_info().misses"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
