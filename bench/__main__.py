"""Times Tenon beside LiteRT with XNNPACK and other peers, and prints Markdown tables."""

import argparse
import importlib.metadata
import json
import os
import platform
import re
import sys
from dataclasses import asdict
from pathlib import Path

from . import chart, limits, prepare, report
from .convert import one_line
from .engines import BUILD
from .measure import check_both_sides, compare, isolated, profile, refusals
from .models import CORE, Model
from .peers import PEERS
from .startup import of_litert, of_tenon

CORPUS = Path(os.environ.get("TENON_CORPUS", BUILD.parent.parent / "shared" / "corpus")) / "models"
PEER_FLAGS = {"onnx": "ONNX Runtime", "ncnn": "ncnn", "iree": "IREE"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH='...'", description=__doc__)
    add = parser.add_argument
    add("models", nargs="?", type=Path, help="a .tflite file or a folder, for the usual models")
    add("--core", action="store_true", help="only the corpus's eight core models")
    add("--only", default="", metavar="REGEX", help="models whose names match")
    add(
        "--peers",
        nargs="*",
        choices=PEER_FLAGS,
        help="beside XNNPACK (default: all, or none with --core or a folder)",
    )
    add("--threads", nargs="+", type=int, metavar="N", help="(default: 1 2)")
    add("--seconds", type=float, default=0.7, help="of timing for each model (default 0.7)")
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
    options = parser.parse_args()
    cpus = len(os.sched_getaffinity(0))
    options.threads = sorted(set(options.threads or [1, min(2, cpus)]))
    if not all(1 <= count <= cpus for count in options.threads):
        parser.error(f"--threads must be 1 to {cpus} here")
    options.full = not (options.core or options.models)
    if options.core and options.peers:
        parser.error("--core installs no other peer; choose models with --only")
    flags = PEER_FLAGS if options.peers is None and options.full else options.peers or []
    options.peers = [PEER_FLAGS[flag] for flag in flags]
    return options


def choose_models(options: argparse.Namespace) -> list[Model]:
    folder = options.models or CORPUS
    models = [m for m in prepare.models_in(folder) if m.name in CORE or not options.core]
    hub = prepare.hub_models() if options.full else []
    models, hub = ([m for m in each if re.search(options.only, m.name)] for each in (models, hub))
    if not models + hub:
        sys.exit(f"bench: no .tflite file to time in {folder}; try make bench BENCH=FOLDER")
    if not options.cached:
        prepare.convert_hub(hub, bool(options.peers))
        prepare.convert_for_peers(models + hub, options.peers)
    return models + hub


def cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def describe_machine(peers: list[str]) -> str:
    packages = {"LiteRT": "ai-edge-litert", **{peer: PEERS[peer][2] for peer in peers}}
    versions = [f"{name} {importlib.metadata.version(each)}" for name, each in packages.items()]
    return f"{cpu_name()}; {', '.join(versions)}."


def measure_model(model: Model, options: argparse.Namespace, figures: report.Figures) -> None:
    if why := prepare.why_missing(model.path) or prepare.why_missing(model.tflite):
        raise RuntimeError(why)
    cases, most_error = isolated(1, check_both_sides, model)
    refused = figures.refusals[model.name] = refusals(model, options.peers, cases, most_error)
    peers = [peer for peer in options.peers if peer not in refused]
    for threads in options.threads:
        result = isolated(threads, compare, model, peers, cases, threads, options.seconds)
        figures.results.append(result)
        print(f"{model.name} on {threads}: {result.ratio:.2f}x", file=sys.stderr)
        refused |= {
            p: "too short to tell from the cost of the call"
            for p in peers
            if p not in result.seconds
        }
        if threads != options.threads[0]:
            continue
        result.profile = isolated(1, profile, model, result.seconds["Tenon"])
        if options.starts:
            result.startup = {
                "Tenon": isolated(threads, of_tenon, model.path, threads, options.starts),
                "LiteRT": isolated(threads, of_litert, model.tflite, threads, options.starts),
            }


def measure_limits(models: list[Model], seconds: float, figures: report.Figures) -> None:
    figures.rates = isolated(1, limits.against_peak)
    for model in models:
        try:
            figures.growths.append(isolated(1, limits.batch_growth, model, seconds))
        except RuntimeError as error:
            figures.not_timed[f"{model.name} at batch 10"] = reason(model, error)
    figures.growths.append(limits.compile_growth())


def reason(model: Model, error: Exception) -> str:
    return one_line(str(error).replace(f"{model.path}: ", ""))


def save(figures: report.Figures, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tables.md").write_text(report.markdown(figures))
    (folder / "figures.json").write_text(json.dumps(asdict(figures), indent=2) + "\n")
    if figures.results:
        fewest = figures.on(figures.results[0].threads)
        (folder / "speed.svg").write_text(chart.svg(fewest, cpu_name()))


def main() -> None:
    options = parse_arguments()
    models = choose_models(options)
    if options.convert:
        return
    figures = report.Figures(describe_machine(options.peers))
    if not (options.models or options.only):
        measure_limits([model for model in models if model.name in CORE], options.seconds, figures)
    for model in models:
        try:
            measure_model(model, options, figures)
        except RuntimeError as error:
            figures.not_timed[model.name] = reason(model, error)
        save(figures, options.output)  # so that an interrupted run leaves what it has
    print(report.markdown(figures), end="")
    sys.exit(0 if figures.results else 1)


if __name__ == "__main__":
    main()
