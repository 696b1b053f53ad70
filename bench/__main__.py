"""Times Tenon beside the best of its peers on each model, and prints Markdown tables."""

import argparse
import importlib
import importlib.metadata
import itertools
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from . import chart, limits, prepare, report, startup, sweep
from . import figures as saved
from .convert import one_line
from .engines import BUILD
from .figures import SHORT_SECONDS, Figures, Result
from .measure import check_both_sides, compare, isolated, profile, refusals
from .models import CORE, Model
from .peers import PEERS
from .sweep_cases import CASES, Case

CORPUS = Path(os.environ.get("TENON_CORPUS", BUILD.parent.parent / "shared" / "corpus"))
USUAL_GROUPS = ["corpus", "hub", "published", "limits", "sweep"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH='...'", description=__doc__)
    add = parser.add_argument
    add("models", nargs="?", type=Path, help="a .tflite file or a folder, for the usual groups")
    add(
        "--groups",
        nargs="+",
        choices=[*USUAL_GROUPS, "executorch"],
        help="(default: all but executorch)",
    )
    add("--core", action="store_true", help="only the corpus's eight core models")
    add("--only", default="", metavar="REGEX", help="models whose names match")
    add(
        "--peers",
        nargs="*",
        choices=[peer.flag for peer in PEERS.values()],
        default=["openvino"],
        help="beside XNNPACK (default: openvino); the others need conversions",
    )
    add("--threads", nargs="+", type=int, metavar="N", help="(default: 1 2)")
    add("--seconds", type=float, default=0.3, help="for each comparison, at least (default 0.3)")
    add("--starts", type=int, default=3, help="fresh processes for start-up figures; 0 skips them")
    add("--cached", action="store_true", help="convert nothing: use the conversions already made")
    add("--convert", action="store_true", help="make the conversions, and time nothing")
    add(
        "--output",
        type=Path,
        default=BUILD / "bench",
        metavar="FOLDER",
        help="for the tables, the JSON and the chart (default: build/bench)",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--resume", action="store_true", help="keep the saved figures, and time what they lack")
    add("--update", action="store_true", help="keep the saved figures of what is not chosen")
    add("--report", action="store_true", help="time nothing, and report the saved figures")
    options = parser.parse_args()
    cpus = len(os.sched_getaffinity(0))
    options.threads = sorted(set(options.threads or [1, min(2, cpus)]))
    if not all(1 <= count <= cpus for count in options.threads):
        parser.error(f"--threads must be 1 to {cpus} here")
    if options.report and not (options.output / "figures.json").exists():
        parser.error(f"{options.output} has no figures.json")
    if options.groups is None:
        options.groups = [] if options.models else ["corpus"] if options.core else USUAL_GROUPS
        if options.only:
            options.groups = [group for group in options.groups if group not in ("limits", "sweep")]
    options.peers = [name for name, peer in PEERS.items() if peer.flag in options.peers]
    return options


def models_of(group: str) -> list[Model]:
    if group in ("corpus", "published"):
        return prepare.models_in(CORPUS / group.replace("corpus", "models"), group)
    return {"hub": prepare.hub_models(), "executorch": [prepare.executorch_model()]}.get(group, [])


def choose_models(options: argparse.Namespace) -> list[Model]:
    models = prepare.models_in(options.models, "own") if options.models else []
    models += [model for group in options.groups for model in models_of(group)]
    models = [m for m in models if re.search(options.only, m.name)]
    models = [m for m in models if m.name in CORE or not options.core]
    if not models and not {"limits", "sweep"} & set(options.groups):
        folder = options.models or CORPUS
        sys.exit(f"bench: no .tflite file to time in {folder}; try make bench BENCH=FOLDER")
    if not options.cached:
        hub = [model for model in models if model.group in ("hub", "executorch")]
        prepare.convert_hub(hub, bool({"ONNX Runtime", "ncnn"} & set(options.peers)))
        prepare.convert_for_peers(models, options.peers)
    return models


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def cpu_has_bf16() -> bool:
    return bool(re.search(r"\b(avx512_|amx_)?bf16\b", Path("/proc/cpuinfo").read_text()))


def peer_versions(peers: list[str]) -> str:
    packages = {"LiteRT": "ai-edge-litert", **{peer: PEERS[peer].package for peer in peers}}
    return ", ".join(
        f"{name} {importlib.metadata.version(each)}" for name, each in packages.items()
    )


def measure_model(model: Model, options: argparse.Namespace) -> Result:
    if why := prepare.why_missing(model.path) or prepare.why_missing(model.tflite):
        raise RuntimeError(why)
    result, answers = isolated(1, check_both_sides, model)

    def try_peers(peers: list[str]) -> None:
        result.refusals |= refusals(model, peers, answers.cases, answers.most_error)

    def add_timings(threads: int, precision: str) -> float:
        peers = [peer for peer in options.peers if peer not in result.refusals]
        arguments = model, peers, answers, threads, precision, options.seconds
        timings, distance = isolated(threads, compare, *arguments)
        result.timings |= timings
        return distance

    try_peers([peer for peer in options.peers if PEERS[peer].file])
    fewest = options.threads[0]
    try:
        result.disagreement = max(add_timings(threads, "fp32") for threads in options.threads)
    except RuntimeError:  # compiling can take seconds, so these get a trial only now
        try_peers([peer for peer in options.peers if not PEERS[peer].file])
        result.disagreement = max(add_timings(threads, "fp32") for threads in options.threads)
    if result.kind == "fp32" and result.takes_over(SHORT_SECONDS) and cpu_has_bf16():
        result.bf16_error = add_timings(fewest, "bf16")
    if saved.mode(fewest) not in result.timings:
        result.refusals["XNNPACK"] = "too short to tell from the cost of the call"
    seconds = min((timing.seconds["Tenon"] for timing in result.timings.values()), default=1e-6)
    result.profile = isolated(1, profile, model, seconds)
    if options.starts:
        result.startup = isolated(
            len(os.sched_getaffinity(0)), startup.of_both, model, fewest, options.starts
        )
    return result


def measure_limits(seconds: float, figures: Figures) -> None:
    figures.rates, figures.growths = isolated(1, limits.against_peak), []
    for model in (model for model in models_of("corpus") if model.name in CORE):
        try:
            figures.growths.append(isolated(1, limits.batch_growth, model, seconds))
        except RuntimeError as error:
            figures.not_timed[f"{model.name} at batch 10"] = reason(model, error)
    figures.growths.append(limits.compile_growth())


def sweep_ratios() -> dict[str, float]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for operator, dtype, size in itertools.product(CASES, sweep.TYPES, sweep.IMAGES):
            case = Case(dtype, sweep.IMAGES[size])
            CASES[operator](case)
            rows.append(sweep.measure(f"{operator} {dtype} {size}", case, Path(folder)))
    return {row.name: row.ratio for row in rows if row and row.counts}


def reason(model: Model, error: Exception) -> str:
    return one_line(str(error).replace(f"{model.path}: ", ""))


def save(figures: Figures, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    saved.save(figures, folder / "figures.json")
    (folder / "tables.md").write_text(report.markdown(figures))
    (folder / "speed.svg").write_text(chart.svg(figures))


def measure_all(models: list[Model], options: argparse.Namespace, figures: Figures) -> None:
    figures.cpu, figures.peers = cpu_name(), peer_versions(options.peers)
    sys.path.insert(0, str(BUILD.parent / "python"))
    for package in ["tenon"] + ["openvino"] * ("OpenVINO" in options.peers):
        importlib.import_module(package)  # once, and not in each model's processes
    for model in models:
        if options.resume and figures.has(model.name):
            continue
        figures.forget(model.name)
        try:
            figures.results.append(measure_model(model, options))
            gains = (f"{timing.ratio:.2f}x" for timing in figures.results[-1].timings.values())
            print(model.name, *gains, file=sys.stderr)
        except RuntimeError as error:
            figures.not_timed[model.name] = reason(model, error)
        save(figures, options.output)  # so that an interrupted run leaves what it has
    if "limits" in options.groups and not (options.resume and figures.rates):
        measure_limits(options.seconds, figures)
        save(figures, options.output)
    if "sweep" in options.groups and not (options.resume and figures.sweep):
        figures.sweep = isolated(1, sweep_ratios)


def main() -> None:
    options = parse_arguments()
    models = [] if options.report else choose_models(options)
    if options.convert:
        return
    file = options.output / "figures.json"
    keeps = (options.resume or options.update or options.report) and file.exists()
    figures = saved.load(file) if keeps else Figures()
    if not options.report:
        measure_all(models, options, figures)
    figures.results.sort(key=lambda result: result.name)
    save(figures, options.output)
    print(report.markdown(figures), end="")
    sys.exit(0 if figures.results or not models else 1)


if __name__ == "__main__":
    main()
