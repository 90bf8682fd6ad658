"""Draws the speedups that compare.py has measured as a bar chart in SVG, for the README.

The chart has an opaque background of its own. An image cannot inherit its page's colours, so that
is what keeps it legible on both light and dark pages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

TITLE = "How many times as fast spirvane is as the tool that it replaces"

# Positions are in pixels.
WIDTH, MARGIN = 760, 20
FIRST_ROW, ROW_HEIGHT, BAR_HEIGHT = 52, 40, 20
BAR_START, LONGEST_BAR = 330, 350

PAPER, BORDER, INK, FAINT_INK = "#ffffff", "#d0d7de", "#1f2328", "#59636e"
FASTER, SLOWER = "#0969da", "#bc4c00"


@dataclass(frozen=True)
class Bar:
    """One row of the chart."""

    title: str
    #: What was timed, in smaller print below the title.
    detail: str
    #: The other tool's time divided by spirvane's.
    speedup: float


def draw(bars: Sequence[Bar]) -> str:
    """Returns the SVG of a chart with a linear scale from zero, and a line at equal speed."""
    scale = LONGEST_BAR / max([1.0, *(bar.speedup for bar in bars)])
    bottom = FIRST_ROW + ROW_HEIGHT * len(bars)
    height = bottom + 34
    equal_speed = BAR_START + scale
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img" font-family="Helvetica, Arial, sans-serif">',
        f"<title>{TITLE}</title>",
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6"'
        f' fill="{PAPER}" stroke="{BORDER}"/>',
        text(MARGIN, 32, TITLE, size=16, weight="bold"),
        f'<path d="M{equal_speed:.1f} {FIRST_ROW}V{bottom + 4}" stroke="{FAINT_INK}"'
        ' stroke-dasharray="3 3"/>',
        text(equal_speed - 6, bottom + 19, "1×", size=12, colour=FAINT_INK),
    ]
    for number, bar in enumerate(bars):
        top, length = FIRST_ROW + ROW_HEIGHT * number, bar.speedup * scale
        elements += [
            text(MARGIN, top + 16, bar.title, size=14),
            text(MARGIN, top + 31, bar.detail, size=12, colour=FAINT_INK),
            f'<rect x="{BAR_START}" y="{top + 9}" width="{length:.1f}" height="{BAR_HEIGHT}"'
            f' fill="{FASTER if bar.speedup >= 1 else SLOWER}"/>',
            # The figure stays clear of the dashed line, also where the bar falls short of it.
            text(BAR_START + max(length, scale) + 8, top + 24, f"{bar.speedup:.1f}×", size=14),
        ]
    return "\n".join([*elements, "</svg>", ""])


def text(
    x: float, y: float, words: str, *, size: int, colour: str = INK, weight: str = "normal"
) -> str:
    style = f'font-size="{size}" font-weight="{weight}" fill="{colour}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
