"""What a run would take, for the terminal."""

from collections.abc import Sequence

from ladder.core.text import clean
from ladder.engine.estimate import Estimate
from ladder.features import terminal


def render_plan(estimates: Sequence[Estimate]) -> str:
    rows = [
        (
            clean(each.tier),
            each.level,
            f"{each.trials:,} ({each.scenarios:,} x {each.reps:,} reps)",
            "unknown" if each.cost is None else f"about {terminal.money(each.cost)}",
            "unknown" if each.seconds is None else f"about {terminal.duration(each.seconds)}",
        )
        for each in estimates
    ]
    note = "Cost and time are from this tier's latest trials, without judges. Nothing was run."
    if not all(each.based_on for each in estimates):
        note = "A tier with no stored trials has no estimate; `ladder run --canary` makes two."
    return terminal.blocks(
        terminal.table(rows, ("tier", "level", "trials", "cost", "time")), terminal.wrap(note)
    )
