"""A diagnosis as terminal text: the numbers, then the reasons to trust them or not."""

from collections import Counter

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.doctor.diagnosis import Diagnosis, LevelReading
from ladder.features.findings import percent


def _reading(reading: LevelReading) -> str:
    size = f"{counted(reading.scenarios, 'scenario')}, {counted(reading.trials, 'trial')}"
    where = clean(findings_text.place(reading.tier, reading.level))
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


def render(diagnosis: Diagnosis) -> str:
    counts = Counter(each.status for each in diagnosis.findings)
    summary = f"{counts['BAD']:,} BAD, {counts['WARN']:,} WARN, {counts['ok']:,} ok."
    if not diagnosis.readable:
        summary += " Do not quote a number that a BAD finding concerns. Fix them from the top."
    elif counts["WARN"]:
        summary += " A WARN is a weakness, or something that could not be verified."
    return terminal.blocks(
        terminal.bold(clean(diagnosis.subject)),
        *map(_reading, diagnosis.readings),
        findings_text.render(diagnosis.findings),
        terminal.wrap(summary),
    )
