"""The README's chart: every model's speed against its best peer, losses included."""

import math
from html import escape

from .figures import Figures, mean
from .goals import model_sets

PANEL_WIDTH, LABEL_WIDTH, ROW, TOP = 450, 195, 15, 72
LONGEST_NAME, PANEL_GAP = 27, 62
LOWEST, HIGHEST, DOUBLING = 0.5, 4, 66  # the axis is logarithmic; longer bars are cut
WIN, LOSS, INK = "#2a78c2", "#d1603d", "#24292f"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def panel(left: int, top: int, title: str, ratios: dict[str, float]) -> list[str]:
    def x_of(ratio: float) -> float:
        return left + LABEL_WIDTH + DOUBLING * math.log2(min(max(ratio, LOWEST), HIGHEST) / LOWEST)

    title = f"{title}: {mean(ratios):.2f}x"
    parts = [text(left + 14, top - 14, title, 'font-size="13" font-weight="bold"')]
    bottom = top + ROW * len(ratios)
    for tick in 0.5, 1, 2, 4:
        colour = INK if tick == 1 else "#d8dee4"
        parts.append(f'<path d="M{x_of(tick):.0f} {top - 3}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x_of(tick), bottom + 13, f"{tick}x", 'text-anchor="middle"'))
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda pair: -pair[1])):
        y, (start, end) = top + ROW * row, sorted([x_of(1), x_of(ratio)])
        colour = WIN if ratio >= 1 else LOSS
        label = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
        parts += [
            text(left + LABEL_WIDTH - 6, y + 9, label, 'text-anchor="end"'),
            f'<path d="M{start:.1f} {y + 5}H{end:.1f}" stroke="{colour}" stroke-width="10"/>',
            text(end + 4, y + 9, f"{ratio:.2f}"),
        ]
    return parts


def svg(figures: Figures) -> str:
    """On the fewest threads that were timed. Each panel goes into the shorter of two columns."""
    threads = min(figures.thread_counts(), default=1)
    panels, tops = [], [TOP, TOP]
    for each in sorted(model_sets(figures, threads), key=lambda each: -len(each.results)):
        column = tops.index(min(tops))
        panels += panel(column * PANEL_WIDTH, tops[column], each.title, each.ratios())
        tops[column] += ROW * len(each.ratios()) + PANEL_GAP
    width, height = PANEL_WIDTH * 2, max(tops) - PANEL_GAP + 26
    plural = "s" * (threads > 1)
    title = f"Tenon's speed over the best peer's: {figures.cpu}, {threads} thread{plural}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="{INK}">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(14, 27, title, 'font-size="15" font-weight="bold"'),
    ]
    return "\n".join([*parts, *panels, "</svg>\n"])
