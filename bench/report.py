"""The figures as Markdown."""

from collections import defaultdict

from . import goals
from .figures import SHORT_SECONDS, Figures, Result, mean, mode, ratios


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def share(fraction: float) -> str:
    return f"{fraction:.2%}" if fraction else "0"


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


def speeds(results: list[Result], counts: list[int], with_means: bool = True) -> str:
    """Times on the fewest threads, and the ratio to the best peer in every mode."""
    first = mode(counts[0])
    results = [r for r in results if first in r.timings]
    engines = list(dict.fromkeys(name for r in results for name in r.timings[first].seconds))
    modes = {"Speed": first} | {f"On {count} threads": mode(count) for count in counts[1:]}
    modes |= {"From Python": mode(counts[0], "Python")}
    modes |= {f"From Python, on {count}": mode(count, "Python") for count in counts[1:]}
    modes |= {"bf16": mode(counts[0], precision="bf16")}
    columns = {title: found for title, each in modes.items() if (found := ratios(results, each))}
    rows = []
    for r in results:
        seconds = r.timings[first].seconds
        times = [duration(seconds[name]) if name in seconds else "-" for name in engines]
        gains = [f"{each[r.name]:.2f}x" if r.name in each else "-" for each in columns.values()]
        rows.append([r.name, r.kind, *times, *gains])
    if rows and with_means:
        means = [f"**{mean(each):.2f}x**" for each in columns.values()]
        rows.append(["**Geometric mean**", *[""] * (1 + len(engines)), *means])
    return table(["Model", "Type", *engines, *columns], rows)


def exactness(results: list[Result]) -> str:
    rows = [
        [
            r.name,
            *map(share, r.differing.values()),
            share(r.disagreement) + " (drift)" * bool(r.disagreement and r.may_drift),
            share(r.bf16_error) if r.bf16_error else "",
        ]
        for r in results
    ]
    header = ["Model", "Tenon differs", "XNNPACK differs", "Fast against reference", "bf16's error"]
    return table(header, rows)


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


def speed_goals(figures: Figures) -> str:
    rows = []
    for goal in goals.speed_goals(figures):
        found, from_python = goal.ratios(), goal.ratios("Python")
        worst = min(found, key=found.__getitem__)
        row = [goal.title, str(len(found)), f"{mean(found):.2f}x", f"{found[worst]:.2f}x ({worst})"]
        row += [f"{mean(from_python):.2f}x" if from_python else "-"]
        if goal.least_mean:
            reached = sum(ratio >= goal.least_each for ratio in found.values())
            row += [f"{goal.least_mean}x", f"{goal.least_each}x: {reached} of {len(found)}"]
            row += ["yes" if goal.is_met() else "no"]
        rows.append(row)
    header = ["Against the best peer", "Models", "Mean", "Worst", "Mean from Python"]
    return table([*header, "Goal for the mean", "For each", "Met"], rows)


def other_goals(figures: Figures) -> str:
    rows = [
        [
            each.title,
            f"at {'least' if each.is_floor else 'most'} {each.form.format(each.bound)}",
            f"{each.form.format(each.values[each.worst()])} ({each.worst()})",
            f"{each.count_met()} of {len(each.values)}",
        ]
        for each in goals.bounds(figures)
    ]
    return table(["Measure", "Goal", "Worst", "Met"], rows)


def omissions(figures: Figures) -> str:
    lines = [f"- {name}: {why}" for name, why in figures.not_timed.items()]
    grouped = defaultdict(list)
    for result in figures.results:
        for peer, why in result.refusals.items():
            grouped[peer, why].append(result.name)
    for (peer, why), names in sorted(grouped.items()):
        lines.append(f"- {peer} on {', '.join(names)}: `{why.replace('`', '')}`")
    return "\n".join(lines)


def markdown(figures: Figures) -> str:
    counts = figures.thread_counts() or [1]
    short = [r for r in figures.results if not r.takes_over(SHORT_SECONDS)]
    as_tosa = [r for r in figures.results if r.kind == "tosa"]
    sections = {
        "Goals": f"{speed_goals(figures)}\n\n{other_goals(figures)}".strip(),
        **{s.title: speeds(s.results, counts) for s in goals.model_sets(figures, counts[0])},
        f"Under {SHORT_SECONDS * 1e6:.0f} µs, and in no mean": speeds(short, counts, False),
        "As TOSA, and in no mean": speeds(as_tosa, counts, False),
        "Exactness": exactness(figures.results),
        "Start-up and memory": startups(figures.results),
        "Untuned steps": profiles(figures.results),
        "Against the core's peak": rates(figures),
        "Ten times the work": growths(figures),
        "Not timed": omissions(figures),
    }
    parts = [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join([f"{figures.cpu}; {figures.peers}.", *parts]) + "\n"
