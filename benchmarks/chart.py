"""A bar for each case, on a logarithmic scale."""

import math
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont
from timing import Figures

LEFT, DECADE, LINE, TOP = 250, 105, 15, 46
DECADES = range(-2, 5)  # Powers of ten milliseconds.


class Row(NamedTuple):
    label: str
    ours: Figures
    peer: Figures


def _x(milliseconds: float) -> float:
    return LEFT + DECADE * max(math.log10(milliseconds) - DECADES[0], 0.02)


def draw_chart(rows: list[Row]) -> Image.Image:
    image = Image.new("RGB", (LEFT + DECADE * len(DECADES), TOP + LINE * len(rows) + 10), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(12)
    key = "Dark: median. Light: 99th percentile. Orange: the peer's median."
    pen.text((LEFT, 6), key, "black", font)
    for power in DECADES:
        x = LEFT + DECADE * (power - DECADES[0])
        pen.line([(x, TOP - 4), (x, image.height)], "#dddddd")
        pen.text((x, TOP - 6), f"{10.0**power:g} ms", "gray", font, "mb")
    for index, (label, ours, peer) in enumerate(rows):
        y = TOP + LINE * index
        pen.text((LEFT - 8, y + 6), label, "black", font, "rm")
        for name, color in (("p99_ms", "#a9c6e8"), ("median_ms", "#2f66a8")):
            if name in ours:
                pen.rectangle([LEFT, y + 1, _x(ours[name]), y + 11], color)
        if peer:
            pen.circle((_x(peer["median_ms"]), y + 6), 5, "#e8801a")
    return image
