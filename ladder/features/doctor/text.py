"""A diagnosis as terminal text: the answer, the pass rates, and what to fix first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.doctor.diagnosis import Diagnosis, LevelReading
from ladder.features.doctor.health import CEILING
from ladder.features.findings import Finding, percent

_MOST_ROWS = 6
_MOST_FAULTS = 3
_RATES_KEY = "How often a trial passed, averaged over scenarios, with a 95% interval."
_SIDES_KEY = "Positives should trigger the behaviour, and negatives should not."
_REPEATS_KEY = "pass@k: the chance that one of k trials passes. pass^k: that all k do."


def _answer(diagnosis: Diagnosis, faults: Sequence[Sequence[Finding]]) -> str:
    counts = Counter(own[0].status for own in faults)
    bad = f"{counted(counts['BAD'], 'serious fault')} (BAD)"
    warn = f"{counted(counts['WARN'], 'warning')} (WARN)"
    found = " and ".join([bad] * bool(counts["BAD"]) + [warn] * bool(counts["WARN"]))
    if not diagnosis.readable:
        return terminal.answer(f"Do not rely on these results yet: {found}.", "bad")
    if not any(each.rates for each in diagnosis.readings):
        return terminal.answer(
            f"There are no pass rates here to check. Found {found or 'no fault'}."
        )
    if found:
        return terminal.answer(f"No serious fault in these results, but {found}.", "warn")
    return terminal.answer("No fault found in these results.", "ok")


def _reading(reading: LevelReading, named: bool) -> str:
    size = f"{counted(reading.scenarios, 'scenario')}, {counted(reading.trials, 'trial')}"
    where = clean(
        findings_text.place(reading.tier, reading.level, reading.behaviour if named else None)
    )
    lines = [f"{terminal.bold(where)}: {size}" if where else size]
    rows = [
        (
            f"{each.side}s" if each.side else "rate",
            f"{percent(each.rate)} of trials pass "
            f"(95% interval {percent(each.low)} to {percent(each.high)})",
        )
        for each in reading.rates
    ]
    if any(each is not None for each in reading.pass_at_k.values()):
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


def _table(shown: Sequence[LevelReading], named: bool) -> str:
    sides = list(dict.fromkeys(rate.side for each in shown for rate in each.rates)) or [None]
    rows = []
    for each in shown:
        rates = {
            r.side: f"{percent(r.rate)} ({percent(r.low)} to {percent(r.high)})" for r in each.rates
        }
        where = findings_text.place(each.tier, each.level, each.behaviour if named else None)
        cells = (rates.get(side, "no rate") for side in sides)
        rows.append([clean(where) or "all", f"{each.trials:,}", *cells])
    table = terminal.table(rows, ["", "trials", *(f"{s}s" if s else "rate" for s in sides)])
    rated = any(each.rates for each in shown)
    return terminal.lines(table, terminal.key(_RATES_KEY * rated, _SIDES_KEY * any(sides)))


def _overview(diagnosis: Diagnosis) -> Iterator[str]:
    """A row for each of the worst. Among many behaviours, those at the ceiling share a line."""
    readings = diagnosis.readings
    if len({each.behaviour for each in readings}) < 2:
        shown = sorted(readings, key=lambda e: e.lowest or 0) if readings[_MOST_ROWS:] else readings
        yield _table(shown[:_MOST_ROWS], diagnosis.many) if shown else ""
        yield from terminal.rest(len(shown) - _MOST_ROWS)
        return
    weak = [each for each in readings if round(each.lowest or 0, 9) < CEILING]
    rest, troubled = weak[_MOST_ROWS:], {each.behaviour for each in weak}
    yield _table(weak[:_MOST_ROWS], True) if weak else ""
    for words, own in (
        (f"Also under {percent(CEILING)}", [each for each in rest if each.rates]),
        ("No rate", [each for each in rest if not each.rates]),
        (
            f"{percent(CEILING)} or more of trials pass",
            [r for r in readings if r.behaviour not in troubled],
        ),
    ):
        if own:
            names = findings_text.behaviours_text(each.behaviour for each in own)
            yield terminal.wrap(f"{words}: {names}", "", "  ")


def _next(diagnosis: Diagnosis, faults: Sequence[Sequence[Finding]]) -> str:
    if faults and (command := re.search(r"`(ladder run[^`]*)`", faults[0][0].remedy)):
        return command[1]
    if len({each.behaviour for each in diagnosis.readings}) > 1:
        return f"the same command with --behaviour {diagnosis.readings[0].behaviour}"
    return "" if terminal.verbose() else "the same command with --verbose, for every check"


def render(diagnosis: Diagnosis) -> str:
    faults = findings_text.faults(diagnosis.findings)
    figures = [terminal.lines(*_overview(diagnosis))]
    if terminal.verbose():
        figures = [_reading(each, diagnosis.many) for each in diagnosis.readings]
        figures += [terminal.key(_REPEATS_KEY)] * any("pass@k" in each for each in figures)
    step = _next(diagnosis, faults)
    return terminal.blocks(
        terminal.lines(_answer(diagnosis, faults), terminal.dim(clean(diagnosis.subject))),
        *figures,
        findings_text.render(diagnosis.findings, _MOST_FAULTS),
        step and clean(f"Next: {step}"),
    )
