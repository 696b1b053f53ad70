"""What the benchmark has measured, and its form on disk."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

SHORT_SECONDS = 40e-6  # below this, a peer's fixed costs decide the ratio
LONG_SECONDS = 1e-3
MOST_COUNTED = 4.0  # so that a peer's one bad kernel cannot carry a mean


@dataclass
class Timing:
    seconds: dict[str, float]  # by engine

    @property
    def best_peer(self) -> str:
        return min((name for name in self.seconds if name != "Tenon"), key=self.seconds.__getitem__)

    @property
    def best_seconds(self) -> float:
        return self.seconds[self.best_peer]

    @property
    def ratio(self) -> float:
        return self.best_seconds / self.seconds["Tenon"]


def mode(threads: int = 1, door: str = "C", precision: str = "fp32") -> str:
    return f"{threads} {door} {precision}"


@dataclass
class Startup:
    seconds: float
    peak_bytes: float  # the growth of a Python process that has already loaded the library
    process_bytes: float = 0  # all of the command's process


@dataclass
class Profile:
    """Tenon's steps. Those inside loops and branches are not told apart."""

    untuned_share: float
    control_share: float
    inner_transposes: int


@dataclass
class Result:
    name: str
    group: str
    kind: str  # int8, int16, fp32, hybrid, or tosa for a second form of another model
    timings: dict[str, Timing] = field(default_factory=dict)  # by mode
    differing: dict[str, float] = field(default_factory=dict)  # from TFLite's reference kernels
    disagreement: float = 0  # of Tenon's two engines, as a share of the output's span
    may_drift: bool = False  # it rounds floats that it has computed
    bf16_error: float = 0
    refusals: dict[str, str] = field(default_factory=dict)  # by peer
    startup: dict[str, Startup] = field(default_factory=dict)
    profile: Profile | None = None

    def takes_over(self, seconds: float) -> bool:
        """By the best peer on the fewest threads, so that Tenon's speed moves no model."""
        first = next(iter(self.timings.values()), None)
        return first is not None and first.best_seconds >= seconds


@dataclass
class Rate:
    name: str
    kernel: str
    gmacs: float
    peak_gmacs: float


@dataclass
class Growth:
    name: str
    small_seconds: float
    large_seconds: float


@dataclass
class Figures:
    cpu: str = ""
    peers: str = ""
    results: list[Result] = field(default_factory=list)
    rates: list[Rate] = field(default_factory=list)
    growths: list[Growth] = field(default_factory=list)
    sweep: dict[str, float] = field(default_factory=dict)  # LiteRT's time over Tenon's, by case
    not_timed: dict[str, str] = field(default_factory=dict)

    def counted(self) -> list[Result]:
        return [r for r in self.results if r.takes_over(SHORT_SECONDS) and r.kind != "tosa"]

    def thread_counts(self) -> list[int]:
        return sorted({int(each.split()[0]) for r in self.results for each in r.timings})

    def has(self, name: str) -> bool:
        return name in self.not_timed or any(result.name == name for result in self.results)

    def forget(self, name: str) -> None:
        self.not_timed.pop(name, None)
        self.results = [result for result in self.results if result.name != name]


def ratios(results: list[Result], of_mode: str) -> dict[str, float]:
    return {r.name: r.timings[of_mode].ratio for r in results if of_mode in r.timings}


def mean(by_model: dict[str, float]) -> float:
    return statistics.geometric_mean(min(ratio, MOST_COUNTED) for ratio in by_model.values())


def save(figures: Figures, path: Path) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(asdict(figures), indent=2) + "\n")
    partial.replace(path)


def _result(fields: dict[str, Any]) -> Result:
    fields["timings"] = {key: Timing(**each) for key, each in fields["timings"].items()}
    fields["startup"] = {side: Startup(**each) for side, each in fields["startup"].items()}
    fields["profile"] = fields["profile"] and Profile(**fields["profile"])
    return Result(**fields)


def load(path: Path) -> Figures:
    fields = json.loads(path.read_text())
    fields["results"] = [_result(each) for each in fields["results"]]
    fields["rates"] = [Rate(**each) for each in fields["rates"]]
    fields["growths"] = [Growth(**each) for each in fields["growths"]]
    return Figures(**fields)
