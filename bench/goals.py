"""Which models each goal is about, and whether it is met."""

from dataclasses import dataclass

from .figures import LONG_SECONDS, Figures, Result, mean, mode, ratios


@dataclass
class SpeedGoal:
    title: str
    results: list[Result]
    least_mean: float | None = None  # None for models that no goal is about
    least_each: float = 0
    threads: int = 1
    precision: str = "fp32"

    def ratios(self, door: str = "C") -> dict[str, float]:
        return ratios(self.results, mode(self.threads, door, self.precision))

    def is_met(self) -> bool:
        found = self.ratios()
        return mean(found) >= (self.least_mean or 0) and min(found.values()) >= self.least_each


def model_sets(figures: Figures, threads: int = 1) -> list[SpeedGoal]:
    """Each model that counts is in one of these."""
    left = figures.counted()

    def take(groups: tuple[str, ...], kind: str | None = None) -> list[Result]:
        taken = [r for r in left if r.group in groups and kind in (None, r.kind)]
        left[:] = [r for r in left if r not in taken]
        return taken

    sets = [
        SpeedGoal("int8 and uint8 corpus models", take(("corpus",), "int8"), 2.2, 1.3),
        SpeedGoal(
            "Float corpus and Hugging Face models", take(("corpus", "hub"), "fp32"), 1.4, 1.05
        ),
        SpeedGoal("Published models", take(("published",)), 1.7, 1.05),
        SpeedGoal("Your models", take(("own",))),
        SpeedGoal("Other quantised models", left),
    ]
    for each in sets:
        each.threads = threads
    return [each for each in sets if each.ratios()]


def speed_goals(figures: Figures) -> list[SpeedGoal]:
    long = [r for r in figures.counted() if r.takes_over(LONG_SECONDS)]
    more = [
        SpeedGoal("Two threads, on models over 1 ms", long, 1.6, 1.05, threads=2),
        SpeedGoal("`--precision bf16`", figures.counted(), 1.25, 1.0, precision="bf16"),
    ]
    goals = model_sets(figures) + [goal for goal in more if goal.ratios()]
    return sorted(goals, key=lambda goal: goal.least_mean is None)


@dataclass
class Bound:
    """What each of `values` is to keep."""

    title: str
    values: dict[str, float]
    bound: float
    is_floor: bool = False
    form: str = "{:.2f}x"

    def worst(self) -> str:
        return (min if self.is_floor else max)(self.values, key=self.values.__getitem__)

    def count_met(self) -> int:
        values = self.values.values()
        return sum(each >= self.bound if self.is_floor else each <= self.bound for each in values)


def bounds(figures: Figures) -> list[Bound]:
    results = figures.results
    starts = {r.name: (r.startup["Tenon"], r.startup["LiteRT"]) for r in results if r.startup}
    first = {name: ours.seconds / theirs.seconds for name, (ours, theirs) in starts.items()}
    memory = {name: ours.peak_bytes / theirs.peak_bytes for name, (ours, theirs) in starts.items()}
    exact = {r.name: r.disagreement for r in results if not r.may_drift}
    peak = {rate.name: rate.gmacs / rate.peak_gmacs for rate in figures.rates}
    tenfold = {each.name: each.large_seconds / each.small_seconds for each in figures.growths}
    untuned = {r.name: r.profile.untuned_share for r in results if r.profile}
    found = [
        Bound("Each operator over 5 µs, against LiteRT", figures.sweep, 0.9, is_floor=True),
        Bound("File to first result, over LiteRT's", first, 1),
        Bound("Growth of peak memory, over LiteRT's", memory, 1),
        Bound(
            "The fast engine's distance from the reference, drift apart", exact, 0, form="{:.2%}"
        ),
        Bound("Large layers against the peak", peak, 0.8, is_floor=True, form="{:.0%}"),
        Bound("The cost of ten times the work", tenfold, 11, form="{:.1f}x"),
        Bound("Time in untuned steps", untuned, 0.1, form="{:.0%}"),
    ]
    return [bound for bound in found if bound.values]
