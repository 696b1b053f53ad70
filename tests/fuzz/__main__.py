"""Runs each fuzzer, in turns, until it has had its CPU time since its last finding."""

import argparse
import json
import math
import os
import re
import resource
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in Path(__file__).parent.glob("fuzz_*.c"))
FLAGS = ["-max_len=10000", "-timeout=0", "-report_slow_units=100000", "-print_final_stats=1"]
FLAGS += ["-malloc_limit_mb=512", "-mutate_depth=3", "-reload=0"]
FLAGS += ["-entropic=0"]  # with this much code, that schedule takes over half of the time
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=8"}
SANITIZERS |= {"UBSAN_OPTIONS": "print_stacktrace=1"}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help=f"of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time for each target")
    parser.add_argument("--turn", type=int, default=120, help="CPU seconds at a time")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    parser.add_argument("--programs", type=Path, default=Path("build/fuzz/fuzzers"), metavar="DIR")
    parser.add_argument("--state", type=Path, default=Path("build/fuzz/state"), metavar="DIR")
    parser.add_argument("--resume", action="store_true", help="count earlier runs' time too")
    parser.add_argument("--report", action="store_true", help="only print the table")
    return parser.parse_args()


class Campaign:
    """The state folder holds corpus/, findings/, logs/ and ledger.json."""

    def __init__(self, options: argparse.Namespace):
        self.programs, self.state = options.programs, options.state
        self.ledger_path = self.state / "ledger.json"
        self.lock, self.busy = threading.Lock(), set()
        keeps = (options.resume or options.report) and self.ledger_path.exists()
        self.ledger = json.loads(self.ledger_path.read_text()) if keeps else {}
        for target in TARGETS:
            self.ledger.setdefault(target, {"seconds": 0, "runs": 0, "edges": 0, "findings": 0})
        for folder in "findings", "fixed", "logs":
            (self.state / folder).mkdir(parents=True, exist_ok=True)

    def execute(self, target: str, words: list, log: Path, seconds: int) -> tuple[int, float]:
        """The exit status and the CPU time used."""
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.programs / f"fuzz_{target}", *FLAGS, *words],
                stderr=output,
                env=SANITIZERS | os.environ,
            )
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds, seconds + 600))
            _, status, usage = os.wait4(process.pid, 0)
        return status, usage.ru_utime + usage.ru_stime

    def findings(self, target: str) -> list[Path]:
        return [p for p in (self.state / "findings").glob(f"{target}-*") if p.suffix != ".log"]

    def is_blocked(self, target: str) -> bool:
        """Replays the target's findings, and puts away those that now pass."""
        for finding in self.findings(target):
            log = finding.with_suffix(".log")
            if self.execute(target, [finding], log, 600)[0] == 0:
                finding.rename(self.state / "fixed" / finding.name)
                log.unlink()
        return bool(self.findings(target))

    def take_turn(self, target: str, seconds: int) -> None:
        log, row = self.state / "logs" / f"{target}.log", self.ledger[target]
        words = [
            f"-artifact_prefix={self.state}/findings/{target}-",
            self.state / "corpus" / target,
        ]
        if (dictionary := self.state / f"{target}.dict").exists():
            words.append(f"-dict={dictionary}")
        status, used = self.execute(target, words, log, seconds)
        text = log.read_text(errors="replace")
        if self.findings(target):
            row.update(seconds=0, runs=0, findings=row["findings"] + 1)
            log.rename(self.findings(target)[0].with_suffix(".log"))
        elif status:
            sys.exit(f"fuzz_{target} stopped without a finding; see {log}")
        else:
            row["seconds"] += used
            row["runs"] += int(re.findall(r"number_of_executed_units: (\d+)", text)[-1])
            row["edges"] = int(re.findall(r" cov: (\d+)", text)[-1])
        with self.lock:
            self.ledger_path.write_text(json.dumps(self.ledger, indent=1))
            self.busy.remove(target)

    def work(self, targets: list[str], seconds: int, turn: int) -> None:
        """Gives turns to the free target with the most time left, until there is none."""

        def left(target: str) -> int:
            return math.ceil(seconds - self.ledger[target]["seconds"])

        while True:
            with self.lock:
                waiting = [t for t in targets if left(t) > 0 and t not in self.busy]
                waiting.sort(key=left, reverse=True)
                target = next((t for t in waiting if not self.is_blocked(t)), None)
                if not target:
                    return
                self.busy.add(target)
            # RLIMIT_CPU counts in ticks, and comes a little early on a busy machine.
            self.take_turn(target, min(turn, left(target) + 10))

    def report(self, targets: list[str]) -> None:
        print(f"{'Target':12}{'Findings':>9}{'CPU s since':>13}{'Inputs since':>14}{'Edges':>8}")
        for target in targets:
            row = self.ledger[target]
            print(
                f"{target:12}{row['findings']:9}{row['seconds']:13.0f}{row['runs']:14,}"
                f"{row['edges']:8,}",
                *self.findings(target),
            )


def main() -> int:
    options = arguments()
    targets = [target for target in TARGETS if re.search(options.only, target)]
    if not targets:
        sys.exit(f"no target matches {options.only}")
    campaign = Campaign(options)
    if not options.report and not (options.state / "corpus").exists():
        from . import seeds

        seeds.write(options.state, options.programs / "write_seeds")
    if not options.report:
        with ThreadPoolExecutor(options.jobs) as pool:
            work = campaign.work, targets, options.seconds, options.turn
            for job in [pool.submit(*work) for _ in range(options.jobs)]:
                job.result()
    campaign.report(targets)
    return 1 if any(map(campaign.findings, targets)) else 0


sys.exit(main())
