"""Can this eval tell me anything: the rates and findings of each level on each tier."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import pandas as pd
from attrs import Factory, evolve, frozen

from ladder.analysis import bar, graders, health
from ladder.analysis.contamination import in_training
from ladder.analysis.findings import Finding, LevelName, in_order
from ladder.analysis.rates import ByK, Rate, flaky, rateable, repeats, side_rates, stopped_early
from ladder.formats.rows import NONE, SKIPPED

_APART = ("policy_version", "wording", "model", "settings", "surface", "reserve", "uncounted")
"""Rows that differ in any of these never share a rate."""


@frozen
class Reading:
    """One level on one tier, under one set-up."""

    tier: str | None
    """Where a file holds several set-ups, this names what tells them apart too."""
    level: LevelName
    runs: tuple[int | str, ...]
    scenarios: int
    trials: int
    rates: tuple[Rate, ...]
    pass_at_k: ByK
    pass_all_k: ByK
    outlook: bar.Outlook | None
    canaries: tuple[str, ...]


@frozen
class Diagnosis:
    subject: str
    findings: tuple[Finding, ...]
    readings: tuple[Reading, ...]

    @property
    def readable(self) -> bool:
        return all(each.status != "BAD" for each in self.findings)


@frozen
class Context:
    """What a suite knows of its rows, beyond the rows themselves."""

    levels: Collection[int] = ()
    judged: Mapping[int, Collection[str | None]] = Factory(dict)
    """By level, the criteria that have a judge. None is a judged trigger."""
    failed_before: Collection[tuple[LevelName, str]] = ()
    """Each level and criterion that failed in any stored run."""


def diagnose(
    subject: str, rows: pd.DataFrame, context: Context, known: Iterable[Finding] = ()
) -> Diagnosis:
    """`known` are findings from outside the rows, to be put in order with the rest."""
    findings, readings = list(known), []
    for tier, level, own in _cells(rows):
        reading = _reading(tier, level, own)
        readings.append(reading)
        findings += [evolve(f, tier=tier, level=level) for f in _findings(reading, own, context)]
    return Diagnosis(subject, in_order(findings), tuple(readings))


def diagnose_rows(
    subject: str, rows: pd.DataFrame, training: Mapping[str, str] | None = None
) -> Diagnosis:
    """For rows with no suite behind them."""
    given = rows[rows["prompt"] != ""]
    known = [in_training(dict(zip(given["scenario_id"], given["prompt"], strict=True)), training)]
    for tier, level, own in _cells(rows):
        pairs = own.groupby("side")["pair"].nunique()
        known.append(evolve(health.size(int(pairs.min()), len(pairs)), tier=tier, level=level))
    levels = [each for each in rows["level"][rows["bar"].notna()].unique() if isinstance(each, int)]
    return diagnose(subject, rows, Context(levels), known)


def _cells(rows: pd.DataFrame) -> Iterator[tuple[str | None, LevelName, pd.DataFrame]]:
    for _, cell in rows.groupby(["tier", "level"], sort=False):
        tier, level = cell["tier"].iloc[0], cell["level"].iloc[0]
        # A row that crashed often records no model, and must stay among the rows that it failed.
        varied = [name for name in _APART if len(set(cell[name].unique()) - _blank(name)) > 1]
        for _, own in cell.groupby(varied, sort=False) if varied else [((), cell)]:
            parts = [tier, *(_apart(name, own[name].iloc[0]) for name in varied)]
            yield ", ".join(filter(None, parts)) or None, None if level == "" else level, own


def _blank(column: str) -> set[str]:
    return set() if column == "uncounted" else {""}


def _apart(column: str, value: object) -> str:
    if column == "reserve":
        return "reserve" if value else ""
    return f"{column} {value}" if value else ""


def _reading(tier: str | None, level: LevelName, rows: pd.DataFrame) -> Reading:
    rates = side_rates(rows)
    pass_at_k, pass_all_k = repeats(rows)
    return Reading(
        tier=tier,
        level=level,
        runs=tuple(run for run in rows["run"].unique() if run != ""),
        scenarios=rows["scenario_id"].nunique(),
        trials=int(rows["outcome"].ne(SKIPPED).sum()),
        rates=rates,
        pass_at_k=pass_at_k,
        pass_all_k=pass_all_k,
        outlook=bar.outlook(rows) if rates else None,
        canaries=flaky(rows),
    )


def _findings(reading: Reading, rows: pd.DataFrame, context: Context) -> Iterator[Finding]:
    level = reading.level
    if stopped_early(rows):
        outcome = "has no rate" if rateable(rows).empty else "is rated on its other runs alone"
        seen = f"The level stopped early with scenarios undecided, so it {outcome}."
        yield Finding("runs", "WARN", seen, "Run it without --until-decided.")
    if rows["reserve"].any():
        yield Finding("runs", "ok", "These trials are of the reserve.")
    if why := rows["uncounted"].iloc[0]:
        yield Finding("runs", "WARN", f"These trials do not count ({why}).", "Run the whole level.")
    judged: Collection[str | None] = [] if rows["judge_model"].eq(NONE).all() else [None]
    if isinstance(level, int):
        judged = context.judged.get(level, judged)
    yield graders.grading(rows)
    yield graders.cheap_features(rows, judged)
    yield graders.judge_model(rows)
    yield health.room_to_move(reading.rates, level, context.levels)
    yield health.headroom(reading.pass_at_k, reading.pass_all_k, health.at_ceiling(reading.rates))
    yield health.criteria_fail(rows, {name for at, name in context.failed_before if at == level})
    yield health.self_noise(rows)
    if reading.outlook:
        yield bar.passes_again(reading.outlook)
    yield bar.canaries(reading.canaries, reading.scenarios)
