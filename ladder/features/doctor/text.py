"""A diagnosis as terminal text: the numbers, then the reasons to trust them or not."""

from collections import Counter
from collections.abc import Sequence

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.doctor.diagnosis import Diagnosis, LevelReading
from ladder.features.doctor.health import CEILING
from ladder.features.findings import percent

_MOST_ROWS = 8


def _reading(reading: LevelReading, named: bool) -> str:
    size = f"{counted(reading.scenarios, 'scenario')}, {counted(reading.trials, 'trial')}"
    where = clean(
        findings_text.place(reading.tier, reading.level, reading.behaviour if named else None)
    )
    lines = [f"{terminal.bold(where)}: {size}" if where else size]
    rows = [
        (
            f"{each.side}s" if each.side else "rate",
            f"{percent(each.rate)}  (95% interval {percent(each.low)} to {percent(each.high)})",
        )
        for each in reading.rates
    ]
    if reading.pass_at_k:
        # Every k is in --json. A line has room for the first few and the last.
        shown = sorted({*list(reading.pass_at_k)[:4], max(reading.pass_at_k)})
        for name, values in (("pass@", reading.pass_at_k), ("pass^", reading.pass_all_k)):
            cells = (
                f"{k}: {'undefined' if values[k] is None else f'{values[k]:.3f}'}" for k in shown
            )
            rows.append((f"{name}k", "  ".join(cells)))
    if reading.rates and reading.trials > reading.scenarios:
        most = f"{reading.majorities:,} of {reading.scenarios:,} scenarios pass most reps"
        rows.append(("majority", most + (f", and {reading.ties:,} tie" if reading.ties else "")))
    if reading.outlook:
        rows.append(("passes again", f"{percent(reading.outlook.chance)} of the time"))
    return "\n".join([*lines, terminal.table(rows, indent="  ") if rows else "  no rate"])


def _overview(readings: Sequence[LevelReading]) -> str:
    """A row for each of the worst. The behaviours that are at the ceiling share a line."""
    weak = [each for each in readings if round(each.lowest or 0, 9) < CEILING]
    shown, rest = weak[:_MOST_ROWS], weak[_MOST_ROWS:]
    sides = list(dict.fromkeys(rate.side for each in shown for rate in each.rates))
    rows = []
    for each in shown:
        rates = {
            r.side: f"{percent(r.rate)} ({percent(r.low)} to {percent(r.high)})" for r in each.rates
        }
        where = clean(findings_text.place(each.tier, each.level, each.behaviour))
        rows.append([where, f"{each.trials:,}", *(rates.get(side, "no rate") for side in sides)])
    headers = ["rates, with 95% intervals", "trials", *(f"{s}s" if s else "rate" for s in sides)]
    lines = [terminal.table(rows, headers)] if rows else []
    troubled = {each.behaviour for each in weak}
    for words, own in (
        (f"Also under {percent(CEILING)}", [each for each in rest if each.rates]),
        ("No rate", [each for each in rest if not each.rates]),
        (
            f"{percent(CEILING)} or more on every side",
            [r for r in readings if r.behaviour not in troubled],
        ),
    ):
        if own:
            names = findings_text.behaviours_text(each.behaviour for each in own)
            lines.append(terminal.wrap(f"{words}: {names}", "", "  "))
    return "\n".join(lines)


def render(diagnosis: Diagnosis) -> str:
    counts = Counter(each.status for each in diagnosis.findings)
    summary = f"{counts['BAD']:,} BAD, {counts['WARN']:,} WARN, {counts['ok']:,} ok."
    if not diagnosis.readable:
        summary += " Do not quote a number that a BAD finding concerns. Fix them from the top."
    elif counts["WARN"]:
        summary += " A WARN is a weakness, or something that could not be verified."
    readings = diagnosis.readings
    several = len({each.behaviour for each in readings}) > 1
    worst = readings[0].behaviour if several else None
    return terminal.blocks(
        terminal.bold(clean(diagnosis.subject)),
        *([_overview(readings)] if several else (_reading(r, diagnosis.many) for r in readings)),
        findings_text.render(diagnosis.findings),
        terminal.wrap(summary),
        worst and clean(f"Next: the same command with --behaviour {worst}"),
    )
