"""The byte-level kernels of the OBJ reader.

They check no bounds. The text ends in line feeds, at which every loop stops, and the outputs
are as long as its shortest statements could need.
"""

from typing import Any

import numpy as np

from engine.formats.obj.source import PADDING
from engine.geometry.kernels import INT, kernel, reads, step, writes

POINTS, LINES, FACE = 1, 2, 3  # The kinds of element, numbered by the corners that they need.
ABSENT = -1
BAD_NUMBER, TOO_LARGE, FEW_NUMBERS, BAD_INDEX, FEW_CORNERS, CUT_SHORT, BINARY, REACHED = range(1, 9)
# The slots of `counts`, in the order of the outputs.
POSITIONS, UVS, NORMALS, COLORS, CORNERS, ELEMENTS, STATEMENTS = range(7)
MENDED = 7  # One more slot, for vt and vn lines whose numbers are not finite.
# `values` holds a line's numbers, then these: the point that positions are measured from, and
# whether a face of two corners is a line.
ORIGIN, EDGES_AS_FACES, VALUE_SLOTS = 7, 10, 11

# A negative index becomes this plus its row within the span, until `place` knows the span's base.
_RELATIVE = -(2**30)
_LARGEST_INDEX = 10**9
_ONE, _TWO = np.uint64(1), np.uint64(2)  # Unsigned offsets spare numba a test for wrapping.
_POWERS = 10.0 ** np.arange(-300, 61)
_TAB, _LF, _CR, _SPACE, _HASH, _PLUS, _MINUS, _DOT, _SLASH, _ZERO, _NINE = b"\t\n\r #+-./09"
_BACKSLASH, _A, _E, _F, _I, _L, _M, _N, _P, _T, _V, _Z = b"\\aefilMnptvz"
_LOWER, _COMMA = 0x20, ord(",")  # Programs in many locales write a decimal comma.
_PADDED = len(PADDING)


@step
def _continued(text: Any, at: Any) -> Any:
    """The start of the next line if the backslash at `at` is the last thing on its own."""
    end = at + _ONE
    while (text[end] == _SPACE) | (text[end] == _TAB):
        end += _ONE
    if (text[end] == _CR) & (text[end + _ONE] == _LF):
        return end + _TWO
    return end + _ONE if (text[end] == _CR) | (text[end] == _LF) else at


@step
def _blank(text: Any, at: Any) -> Any:
    """Past white space, continuations, byte order marks and DOS's end-of-file mark."""
    while True:
        c = text[at]
        if c == _SPACE:
            at += _ONE
        elif (_SPACE < c < _BACKSLASH) or c == _LF:
            return at
        elif (c == _TAB) | (c == 0x0C) | (c == 0x1A):
            at += _ONE
        elif (c == 0xC2) & (text[at + _ONE] == 0xA0):
            at += _TWO
        elif (c == 0xEF) & (text[at + _ONE] == 0xBB) & (text[at + _TWO] == 0xBF):
            at += _ONE + _TWO
        else:
            end = _continued(text, at) if c == _BACKSLASH else at
            if end == at:
                return at
            at = end


@step
def _ends(text: Any, at: Any) -> Any:
    """Whether the line ends here, or a comment starts."""
    c = text[at]
    return (c == _LF) | (c == _CR) | (c == _HASH) | ((c == _SLASH) & (text[at + _ONE] == _SLASH))


@step
def _integer(text: Any, at: Any) -> Any:
    """The end and value of a signed integer. With no digits, the end is `at`."""
    c = text[at]
    end = first = at + _ONE if (c == _MINUS) | (c == _PLUS) else at
    value = 0
    while _ZERO <= text[end] <= _NINE:
        value = value * 10 + (text[end] - _ZERO)
        end += _ONE
    if np.int64(end - first) > 18:
        value = _LARGEST_INDEX
    return end if end > first else at, -value if c == _MINUS else value


@step
def _number(text: Any, start: Any) -> Any:
    """The end and value of a decimal number. If there is none, the end is `start`."""
    c = text[start]
    at = first = start + np.uint64((c == _MINUS) | (c == _PLUS))
    digits = power = 0
    while _ZERO <= text[at] <= _NINE:
        if digits < 10**17:
            digits = digits * 10 + (text[at] - _ZERO)
        else:
            power += 1
        at += _ONE
    if text[at] == _DOT or (text[at] == _COMMA and _ZERO <= text[at + _ONE] <= _NINE):
        at += _ONE
        first += _ONE
        if text[at] == _HASH:  # Windows prints 1.#INF and 1.#QNAN.
            return start, 0.0
        while _ZERO <= text[at] <= _NINE:
            if digits < 10**17:
                digits = digits * 10 + (text[at] - _ZERO)
                power -= 1
            at += _ONE
    if at == first:
        return start, 0.0
    if text[at] > _SPACE:
        early = (text[at] == _MINUS) | (text[at] == _PLUS)  # As in 3.1-e2, for 3.1e-2.
        letter = at + np.uint64(early)
        if text[letter] | _LOWER == _E:
            end, exponent = _integer(text, letter + _ONE)
            if end == letter + _ONE:
                return start, 0.0
            power += -exponent if text[at] == _MINUS else exponent
            at = end
    value = digits * _POWERS[0 if power < -300 else 360 if power > 60 else power + 300]
    return at, -value if c == _MINUS else value


@step
def _numbers(text: Any, at: Any, out: Any) -> Any:
    """The rest of a line, its first six numbers in `out`. Returns the end, count and fault."""
    count = 0
    while True:
        start = _blank(text, at)
        if _ends(text, start):
            return start, count, 0
        end, value = _number(text, start)
        if (end == start) | ((start == at) & (count > 0)):
            return start, count, BAD_NUMBER
        if not abs(value) < 3.4e38:
            return start, count, TOO_LARGE
        if count < 6:
            out[count] = value
        at, count = end, count + 1


@step
def _is_nan(text: Any, at: Any) -> Any:
    """Whether a word begins as nan, inf or 1.#IND does."""
    at += np.uint64((text[at] == _MINUS) | (text[at] == _PLUS))
    first, second = text[at] | _LOWER, text[at + _ONE] | _LOWER
    word = ((first == _N) & (second == _A)) | ((first == _I) & (second == _N))
    return word | ((text[at + _ONE] == _DOT) & (text[at + _TWO] == _HASH))


@step
def _corners(text: Any, at: Any, counts: Any, corners: Any, wanted: Any) -> Any:
    """The rest of a line as v, v/vt, v//vn or v/vt/vn. Returns the end, count and fault."""
    row = first = counts[CORNERS]
    fields = first_fields = 0
    while True:
        start = _blank(text, at)
        if _ends(text, start):
            break
        if (row == wanted) | ((start == at) & (row > first)):
            return start, 0, REACHED if row == wanted else BAD_INDEX
        corners[row, 1] = corners[row, 2] = ABSENT
        at, fields = start, 0
        while True:
            end, index = _integer(text, at)
            if 0 < index < _LARGEST_INDEX:
                corners[row, fields] = index - 1
            elif -_LARGEST_INDEX < index < 0:
                corners[row, fields] = _RELATIVE + counts[fields] + index
            elif (index != 0) | (fields == 0):  # A vt or vn of 0 stands for none.
                return start, 0, BAD_INDEX
            at, fields = end, fields + 1
            if (text[at] != _SLASH) | (fields == 3):
                break
            if text[at + _ONE] == _SLASH:  # A comment, unless it is the middle of v//vn.
                bare = (first_fields == 1) and _integer(text, at + _TWO)[0] == at + _TWO
                if (fields == 2) | bare:
                    break
            at += _ONE
        if row == first:
            first_fields = fields
        row += 1
    counts[CORNERS] = row
    if row > first and np.int64(at) == len(text) - _PADDED:  # The file ends in this corner.
        last = first_fields - 1
        if corners[row - 1, last] == ABSENT != corners[first, last]:
            return at, 0, CUT_SHORT
    return start, row - first, 0


@step
def _line_end(text: Any, at: Any, may_continue: Any) -> Any:
    """The end of the line, or a null byte in it."""
    while (text[at] != _LF) & (text[at] != _CR) & (text[at] != 0):
        end = at
        if (text[at] == _BACKSLASH) & may_continue and text[at - np.uint64(at > 0)] < 0x80:
            end = _continued(text, at)
        at = end if end > at else at + _ONE
    return at


@step
def _keep(table: Any, counts: Any, slot: Any, values: Any) -> None:
    for column in range(table.shape[1]):
        table[counts[slot], column] = values[column]
    counts[slot] += 1


@kernel(
    reads(np.uint8), INT, writes(np.int64), writes(np.float64),
    *[writes(np.float32, 2)] * 4, *[writes(np.int32, 2)] * 3,
)  # fmt: skip
def scan(
    text: Any, wanted: int, counts: Any, values: Any,
    positions: Any, uvs: Any, normals: Any, colors: Any,
    corners: Any, elements: Any, statements: Any,
) -> tuple[int, Any]:  # fmt: skip
    """Fill the tables from a span of text. Returns a fault, or 0, and the offset it is at.

    A row of `colors` is (r, g, b, position row); of `elements`, (corners, kind); of `statements`,
    which are all other lines, (start, end, elements before it). Coming to the corner numbered
    `wanted` is the fault REACHED.
    """
    at, stop = np.uint64(0), len(text) - _PADDED
    while np.int64(at) < stop:
        at = start = _blank(text, at)
        c, fault = text[at] | _LOWER, 0
        second = text[at + _ONE] | _LOWER
        long = (c == _V) & ((second == _T) | (second == _N))
        rest = at + (_TWO if long else _ONE)
        # Any keyword is a whole word: "vp" and "lod" are other statements.
        keyword = not _A <= text[rest] | _LOWER <= _Z
        may_continue = False
        if keyword & (c == _V):
            values[1] = 0
            at, count, fault = _numbers(text, rest, values)
            if fault and long and (fault == TOO_LARGE or _is_nan(text, at)):
                values[:3], fault, count = 0, 0, 3
                counts[MENDED] += 1
            if not fault and count < (1 if long & (second == _T) else 3):
                fault = FEW_NUMBERS
            elif not long:
                if count >= 6:
                    values[6] = counts[POSITIONS]
                    _keep(colors, counts, np.int64(COLORS), values[3:])
                for axis in range(3):
                    values[axis] -= values[ORIGIN + axis]
                _keep(positions, counts, np.int64(POSITIONS), values)
            elif second == _T:
                values[1] = 1 - values[1]
                _keep(uvs, counts, np.int64(UVS), values)
            else:
                length = np.sqrt(values[0] ** 2 + values[1] ** 2 + values[2] ** 2)
                for axis in range(3):
                    values[axis] *= 1 / length if length > 1e-30 else 0.0
                _keep(normals, counts, np.int64(NORMALS), values)
        elif keyword & ((c == _F) | (c == _L) | (c == _P)):
            kind = FACE if c == _F else LINES if c == _L else POINTS
            at, count, fault = _corners(text, rest, counts, corners, wanted)
            if (kind == FACE) & (count == LINES) & (values[EDGES_AS_FACES] != 0):
                kind = LINES
            if not fault and count < kind:
                fault = FEW_CORNERS
            elements[counts[ELEMENTS], 0], elements[counts[ELEMENTS], 1] = count, kind
            counts[ELEMENTS] += 1
        else:
            may_continue = not _ends(text, at)
        if fault:
            return fault, np.int64(at)
        at = _line_end(text, at, may_continue)
        if text[at] == 0:
            return BINARY, np.int64(at)
        if may_continue | ((text[start] == _HASH) & (text[start + _ONE] == _M)):  # As in #MRGB.
            row = statements[counts[STATEMENTS]]
            row[0], row[1], row[2] = np.int64(start), np.int64(at), counts[ELEMENTS]
            counts[STATEMENTS] += 1
        at += _ONE
    return 0, stop


@kernel(writes(np.int32, 2), reads(np.int64), reads(np.int64), writes(np.int64))
def place(corners: Any, bases: Any, totals: Any, lacking: Any) -> int:
    """Resolve a span's negative indices against the rows before the span.

    Returns the first corner whose position is out of range, or -1. A UV or a normal that is out of
    range becomes absent, and is counted in its column of `lacking`.
    """
    for row in range(len(corners)):
        for column in range(3):
            index = np.int64(corners[row, column])
            if index < ABSENT:
                index += bases[column] - _RELATIVE
                index = totals[column] if index < 0 else index
            if index >= totals[column]:
                if column == 0:
                    return row
                index = np.int64(ABSENT)
                lacking[column] += 1
            corners[row, column] = index
    return -1
