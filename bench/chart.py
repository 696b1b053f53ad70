"""The README's chart: every model's speed against XNNPACK, losses included."""

import math
from html import escape

from .measure import Result
from .report import mean_ratio

PANEL_WIDTH, LABEL_WIDTH, ROW, TOP = 420, 165, 15, 72
LOWEST, HIGHEST, DOUBLING = 0.5, 4, 66  # the axis is logarithmic; longer bars are cut
WIN, LOSS, INK = "#2a78c2", "#d1603d", "#24292f"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def panel(left: int, kind: str, results: list[Result]) -> list[str]:
    def x_of(ratio: float) -> float:
        return left + LABEL_WIDTH + DOUBLING * math.log2(min(max(ratio, LOWEST), HIGHEST) / LOWEST)

    title = f"{kind}: {mean_ratio(results):.2f}x, geometric mean of {len(results)}"
    parts = [text(left + 14, TOP - 14, title, 'font-size="13" font-weight="bold"')]
    bottom = TOP + ROW * len(results)
    for tick in 0.5, 1, 2, 4:
        colour = INK if tick == 1 else "#d8dee4"
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP - 3}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x_of(tick), bottom + 13, f"{tick}x", 'text-anchor="middle"'))
    for row, result in enumerate(sorted(results, key=lambda result: -result.ratio)):
        y, (start, end) = TOP + ROW * row, sorted([x_of(1), x_of(result.ratio)])
        colour = WIN if result.ratio >= 1 else LOSS
        parts += [
            text(left + LABEL_WIDTH - 6, y + 9, result.name, 'text-anchor="end"'),
            f'<path d="M{start:.1f} {y + 5}H{end:.1f}" stroke="{colour}" stroke-width="10"/>',
            text(end + 4, y + 9, f"{result.ratio:.2f}"),
        ]
    return parts


def svg(results: list[Result], cpu: str) -> str:
    """For results on one number of threads."""
    groups = {kind: [r for r in results if r.kind == kind] for kind in ("int8", "fp32")}
    groups = {kind: group for kind, group in groups.items() if group}
    width = PANEL_WIDTH * 2
    height = TOP + ROW * max(map(len, groups.values()), default=0) + 26
    threads = results[0].threads
    title = f"Tenon's speed over XNNPACK's: {cpu}, {threads} thread{'s' * (threads > 1)}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="{INK}">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(14, 27, title, 'font-size="15" font-weight="bold"'),
    ]
    for index, (kind, group) in enumerate(groups.items()):
        parts += panel(index * PANEL_WIDTH, kind, group)
    return "\n".join([*parts, "</svg>\n"])
