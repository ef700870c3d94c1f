"""What a run would take, for the terminal."""

from collections.abc import Sequence

from ladder.core.text import clean
from ladder.engine.estimate import Estimate
from ladder.features import terminal


def _totals(estimates: Sequence[Estimate]) -> tuple[str, str]:
    """The cost and the time."""
    costs = [each.cost for each in estimates if each.cost is not None]
    times = [each.seconds for each in estimates if each.seconds is not None]
    return (
        f"about {terminal.money(sum(costs))}" if len(costs) == len(estimates) else "unknown",
        f"about {terminal.duration(sum(times))}" if len(times) == len(estimates) else "unknown",
    )


def _shared(estimate: Estimate) -> str:
    return ", less those counted above" * (estimate.trials < estimate.scenarios * estimate.reps)


def render_plan(estimates: Sequence[Estimate]) -> str:
    many = len({each.behaviour for each in estimates}) > 1
    rows = [
        (
            clean(each.tier),
            clean(f"{each.behaviour} {each.level}") if many else each.level,
            f"{each.trials:,} ({each.scenarios:,} x {each.reps:,} reps{_shared(each) * many})",
            *_totals([each]),
        )
        for each in estimates
    ]
    if many:
        rows.append(("all", "", f"{sum(each.trials for each in estimates):,}", *_totals(estimates)))
    note = "Cost and time are from this tier's latest trials, without judges. Nothing was run."
    if not all(each.based_on for each in estimates):
        note = "A tier with no stored trials has no estimate; `ladder run --canary` makes two."
    note += " A trial that several behaviours share counts once." * many
    return terminal.blocks(
        terminal.table(rows, ("tier", "level", "trials", "cost", "time")), terminal.wrap(note)
    )
