"""The figures as Markdown."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field

from .limits import Growth, Rate
from .measure import Result
from .peers import PEERS

KINDS = ("int8", "fp32", "hybrid", "int16")
LONG_SECONDS = 1e-3


@dataclass
class Figures:
    machine: str
    results: list[Result] = field(default_factory=list)
    rates: list[Rate] = field(default_factory=list)
    growths: list[Growth] = field(default_factory=list)
    not_timed: dict[str, str] = field(default_factory=dict)
    refusals: dict[str, dict[str, str]] = field(default_factory=dict)  # by model, then by peer

    def on(self, threads: int) -> list[Result]:
        return [result for result in self.results if result.threads == threads]


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def mean_ratio(results: list[Result]) -> float:
    return statistics.geometric_mean(result.ratio for result in results)


def table(header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    lines = []
    for first, *rest in [header, rule, *rows]:
        cells = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        lines.append(f"| {' | '.join([first.ljust(widths[0]), *cells])} |")
    return "\n".join(lines)


def speeds(results: list[Result]) -> str:
    others = [peer for peer in PEERS if any(peer in r.seconds for r in results)]
    rows = []
    for r in sorted(results, key=lambda r: (*KINDS, "tosa").index(r.kind)):
        row = [r.name, r.kind, duration(r.seconds["Tenon"]), duration(r.seconds["XNNPACK"])]
        row += [f"{r.ratio:.2f}x"]
        row += [duration(r.seconds[peer]) if peer in r.seconds else "-" for peer in others]
        row += [r.best_peer, f"{r.best_ratio:.2f}x"] if others else []
        rows.append(row + [f"{share:.2%}" if share else "0" for share in r.differing.values()])
    for kind in KINDS:
        if group := [r for r in results if r.kind == kind]:
            rows.append(["**Geometric mean**", kind, "", "", f"**{mean_ratio(group):.2f}x**"])
    header = ["Model", "Type", "Tenon", "XNNPACK", "Speed", *others]
    header += ["Best peer", "Against it"] if others else []
    return table([*header, "Tenon differs", "XNNPACK differs"], rows)


def startups(results: list[Result]) -> str:
    rows = [
        [
            r.name,
            *(duration(side.seconds) for side in r.startup.values()),
            *(f"{side.peak_bytes / 1e6:.1f} MB" for side in r.startup.values()),
            f"{r.startup['Tenon'].process_bytes / 1e6:.1f} MB",
        ]
        for r in results
        if r.startup
    ]
    times = ["Tenon, first result", "LiteRT"]
    return table(["Model", *times, "Tenon's growth", "LiteRT's", "Tenon's whole process"], rows)


def profiles(results: list[Result]) -> str:
    rows = [
        [r.name, f"{p.untuned_share:.1%}", f"{p.control_share:.1%}", str(p.inner_transposes)]
        for r in results
        if (p := r.profile) and (p.untuned_share or p.control_share or p.inner_transposes)
    ]
    header = ["Model", "Untuned", "In loops and branches", "Transposes between layers"]
    return table(header, rows) + "\n\nThe other models have none of these." if rows else ""


def rates(figures: Figures) -> str:
    rows = [
        [r.name, r.kernel, f"{r.gmacs:.1f}", f"{r.peak_gmacs:.1f}", f"{r.gmacs / r.peak_gmacs:.0%}"]
        for r in figures.rates
    ]
    return table(["Layer", "Kernel", "GMAC/s", "Peak", "Share"], rows)


def growths(figures: Figures) -> str:
    rows = [
        [
            g.name,
            duration(g.large_seconds),
            duration(g.small_seconds),
            f"{g.large_seconds / g.small_seconds:.1f}x",
        ]
        for g in figures.growths
    ]
    return table(["Case", "Large", "Small", "Cost"], rows)


def goal(measure: str, values: dict[str, float], bound: float, form: str, least: bool) -> list[str]:
    """A row for a bound that each of `values` is to keep. No values make no row."""
    if not values:
        return []
    worst = (min if least else max)(values, key=values.__getitem__)
    met = sum(value >= bound if least else value <= bound for value in values.values())
    wanted = f"{'at least' if least else 'at most'} {form.format(bound)}"
    verdict = f"{met} of {len(values)}" if len(values) > 1 else "yes" if met else "no"
    return [measure, wanted, f"{form.format(values[worst])} ({worst})", verdict]


def goals(figures: Figures) -> str:
    def mean(results: list[Result]) -> dict[str, float]:
        return {f"mean of {len(results)}": mean_ratio(results)} if results else {}

    one, times = figures.on(1), "{:.2f}x"
    fair = [r for r in one if r.kind not in ("int16", "tosa")]
    long = {r.name for r in fair if r.seconds["XNNPACK"] > LONG_SECONDS}
    starts = {r.name: (r.startup["Tenon"], r.startup["LiteRT"]) for r in one if r.startup}
    floors = [
        ("int8 against XNNPACK, 1 thread", mean([r for r in one if r.kind == "int8"]), 1.5, times),
        ("fp32 against XNNPACK, 1 thread", mean([r for r in one if r.kind == "fp32"]), 1.2, times),
        (
            "Each model against its best peer, 1 thread",
            {r.name: r.best_ratio for r in one},
            0.95,
            times,
        ),
        (
            "Each model against its best peer, 2 threads",
            {r.name: r.best_ratio for r in figures.on(2)},
            0.95,
            times,
        ),
        (
            "Models over 1 ms against XNNPACK, 2 threads",
            mean([r for r in figures.on(2) if r.name in long]),
            1.25,
            times,
        ),
        (
            "Large layers against the peak",
            {r.name: r.gmacs / r.peak_gmacs for r in figures.rates},
            0.8,
            "{:.0%}",
        ),
    ]
    first = {name: ours.seconds / theirs.seconds for name, (ours, theirs) in starts.items()}
    memory = {name: ours.peak_bytes / theirs.peak_bytes for name, (ours, theirs) in starts.items()}
    tenfold = {g.name: g.large_seconds / g.small_seconds for g in figures.growths}
    slow = {r.name: r.profile.untuned_share for r in one if r.profile}
    ceilings = [
        ("File to first result, over LiteRT's", first, 1.0, times),
        ("Growth of peak memory, over LiteRT's", memory, 1.0, times),
        ("The cost of ten times the work", tenfold, 11.0, "{:.1f}x"),
        ("Time in untuned steps", slow, 0.1, "{:.0%}"),
    ]
    rows = [goal(*row, least=True) for row in floors] + [
        goal(*row, least=False) for row in ceilings
    ]
    return table(["Measure", "Goal", "Measured, or the worst", "Met"], [row for row in rows if row])


def omissions(figures: Figures) -> str:
    lines = [f"- {name}: {why}" for name, why in figures.not_timed.items()]
    grouped = defaultdict(list)
    for name, by_peer in figures.refusals.items():
        for peer, why in by_peer.items():
            grouped[peer, why].append(name)
    for (peer, why), names in sorted(grouped.items()):
        lines.append(f"- {peer} on {', '.join(names)}: `{why.replace('`', '')}`")
    return "\n".join(lines)


def markdown(figures: Figures) -> str:
    counts = sorted({result.threads for result in figures.results})
    sections = {
        "Goals": goals(figures),
        **{f"{n} thread{'s' * (n > 1)}": speeds(figures.on(n)) for n in counts},
        "Start-up and memory": startups(figures.results),
        "Untuned steps": profiles(figures.results),
        "Against the core's peak": rates(figures),
        "Ten times the work": growths(figures),
        "Not timed": omissions(figures),
    }
    parts = [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join([figures.machine, *parts]) + "\n"
