"""Can this eval tell me anything: the rates and findings of each behaviour, level and tier."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

import pandas as pd
from attrs import Factory, evolve, frozen

from ladder.core.fields import Json
from ladder.core.results import LadderStatus
from ladder.features.doctor import graders, health, reps
from ladder.features.doctor.contamination import in_training
from ladder.features.findings import Finding, LevelName, briefly, in_order
from ladder.stats import power
from ladder.stats.rates import (
    ByK,
    Rate,
    flaky,
    majorities,
    rateable,
    repeats,
    side_rates,
    stopped_early,
    tallies,
)
from ladder.stats.rows import APART, NONE, SKIPPED

Rung: TypeAlias = tuple[str | None, LevelName]
"""A behaviour's name, and one of its levels."""


@frozen
class LevelReading:
    """One level of one behaviour on one tier, under one set-up."""

    behaviour: str | None
    tier: str | None
    """Where a file holds several set-ups, this names what tells them apart too."""
    level: LevelName
    runs: tuple[int | str, ...]
    scenarios: int
    trials: int
    majorities: int
    """How many scenarios pass by the majority rule."""
    ties: int
    rates: tuple[Rate, ...]
    pass_at_k: ByK
    pass_all_k: ByK
    outlook: power.Outlook | None
    canaries: tuple[str, ...]

    @property
    def lowest(self) -> float | None:
        """The rate of its worse side."""
        return min((each.rate for each in self.rates), default=None)


@frozen
class Diagnosis:
    subject: str
    findings: tuple[Finding, ...]
    readings: tuple[LevelReading, ...]
    readable: bool
    """No finding is BAD."""
    pass_at_k: ByK | None
    pass_all_k: ByK | None
    """Those of the only reading. None where there are several: no score spans levels."""
    many: bool = False
    """Whether there are behaviours to tell apart. The readings are then from the worst."""

    @property
    def exit_code(self) -> int:
        return 0 if self.readable else 1

    def brief(self) -> Json:
        return {"readable": self.readable, **briefly(self.findings)}


@frozen
class SuiteFacts:
    """What a suite knows of its rows, beyond the rows themselves."""

    many: bool
    levels: Collection[Rung] = ()
    judged: Mapping[Rung, Collection[str | None]] = Factory(dict)
    """By level, the criteria that have a judge. None is a judged trigger."""
    failed_before: Collection[tuple[Rung, str]] = ()
    """Each level and criterion that failed in any stored run."""
    statuses: Mapping[tuple[str, Rung], LadderStatus] = Factory(dict)
    """By tier and level."""
    reps: Mapping[tuple[str, Rung], int] = Factory(dict)
    """Likewise, those of a whole run."""


def diagnose(
    subject: str, rows: pd.DataFrame, facts: SuiteFacts, known: Iterable[Finding] = ()
) -> Diagnosis:
    """`known` are findings from outside the rows, to be put in order with the rest."""
    findings, readings = list(known), []
    behaviours = rows["behaviour"].nunique()
    for tier, (behaviour, level), own in _cells(rows):
        usual = facts.reps.get((own["tier"].iloc[0], (behaviour, level)))
        reading = _reading(behaviour, tier, level, own, usual if own["part"].any() else None)
        readings.append(reading)
        found = _findings(reading, own, facts, behaviours)
        findings += [evolve(f, tier=tier, level=level, behaviour=behaviour) for f in found]
    if facts.many:
        readings.sort(key=_worst_first)
    only = readings[0] if len(readings) == 1 else None
    return Diagnosis(
        subject=subject,
        findings=in_order(findings, (each.behaviour for each in readings)),
        readings=tuple(readings),
        readable=all(each.status != "BAD" for each in findings),
        pass_at_k=only.pass_at_k if only else None,
        pass_all_k=only.pass_all_k if only else None,
        many=facts.many,
    )


def _worst_first(reading: LevelReading) -> tuple[float, float]:
    """Of a skill that lost its prompts and the one that took them, the first leads."""
    if reading.lowest is None:
        return health.CEILING, -1
    return reading.lowest, reading.rates[0].rate


def diagnose_rows(
    subject: str,
    rows: pd.DataFrame,
    training: Mapping[str, str] | None = None,
    notes: Iterable[Finding] = (),
    many: bool = False,
) -> Diagnosis:
    """For rows with no suite behind them. With `many`, they were picked from among behaviours."""
    many |= rows["behaviour"].nunique() > 1
    known, levels, compared = list(notes), [], health.rates_compared(rows)
    for name, own in rows.groupby("behaviour", sort=False):
        given = own[own["prompt"] != ""]
        prompts = dict(zip(given["scenario_id"], given["prompt"], strict=True))
        known.append(evolve(in_training(prompts, training), behaviour=str(name) or None))
    for tier, (behaviour, level), own in _cells(rows):
        pairs = own.groupby("side")["pair"].nunique()
        size = health.size(int(pairs.min()), len(pairs), compared[behaviour or ""])
        known.append(evolve(size, tier=tier, level=level, behaviour=behaviour))
        levels += [(behaviour, level)] if own["bar"].notna().any() else []
    return diagnose(subject, rows, SuiteFacts(many, levels), known)


def _cells(rows: pd.DataFrame) -> Iterator[tuple[str | None, Rung, pd.DataFrame]]:
    for _, cell in rows.groupby(["tier", "behaviour", "level"], sort=False):
        tier, level = cell["tier"].iloc[0], cell["level"].iloc[0]
        rung = cell["behaviour"].iloc[0] or None, None if level == "" else level
        # A row that crashed often records no model, and must stay among the rows that it failed.
        varied = [name for name in APART if len(set(cell[name].unique()) - {""}) > 1]
        varied += ["uncounted"] if cell["uncounted"].nunique() > 1 else []
        for _, own in cell.groupby(varied, sort=False) if varied else [((), cell)]:
            parts = [tier, *(_apart(name, own[name].iloc[0]) for name in varied)]
            yield ", ".join(filter(None, parts)) or None, rung, own


def _apart(column: str, value: object) -> str:
    if column == "reserve":
        return "reserve" if value else ""
    return f"{column} {value}" if value else ""


def _reading(
    behaviour: str | None, tier: str | None, level: LevelName, rows: pd.DataFrame, reps: int | None
) -> LevelReading:
    rates, counts = side_rates(rows), tallies(rows, ["side", "scenario_id"])
    ran = counts["reps"] - counts[SKIPPED]
    pass_at_k, pass_all_k = repeats(rows)
    return LevelReading(
        behaviour=behaviour,
        tier=tier,
        level=level,
        runs=tuple(run for run in rows["run"].unique() if run != ""),
        scenarios=len(counts),
        trials=int(ran.sum()),
        majorities=list(majorities(counts).values()).count("pass"),
        ties=int(((counts["pass"] == counts["fail"]) & (counts["pass"] > 0)).sum()),
        rates=rates,
        pass_at_k=pass_at_k,
        pass_all_k=pass_all_k,
        outlook=power.outlook(rows, reps) if rates else None,
        canaries=flaky(rows),
    )


def _findings(
    reading: LevelReading, rows: pd.DataFrame, facts: SuiteFacts, behaviours: int
) -> Iterator[Finding]:
    """`behaviours` is how many are being tested, each of which is a chance of a false alarm."""
    level, rung = reading.level, (reading.behaviour, reading.level)
    if stopped_early(rows):
        outcome = "has no rate" if rateable(rows).empty else "is rated on its other runs alone"
        seen = f"The level stopped early with scenarios undecided, so it {outcome}."
        yield Finding("runs", "WARN", seen, "Run it without --until-decided.")
    yield from health.kind_of_run(rows, "These trials")
    judged: Collection[str | None] = [] if rows["judge_model"].eq(NONE).all() else [None]
    judged = facts.judged.get(rung, judged)
    if facts.many:
        yield from health.routing(rows)
    yield graders.grading(rows)
    yield graders.cheap_features(rows, judged, behaviours)
    yield graders.judge_model(rows)
    status = health.standing(rows, facts.statuses.get((rows["tier"].iloc[0], rung)))
    ladder = [n for name, n in facts.levels if name == reading.behaviour and isinstance(n, int)]
    yield health.room_to_move(reading.rates, level, ladder, status)
    yield health.headroom(reading.pass_at_k, reading.pass_all_k)
    yield health.criteria_fail(rows, {name for at, name in facts.failed_before if at == rung})
    yield health.self_noise(rows, behaviours)
    if reading.outlook:
        yield reps.passes_again(reading.outlook)
    yield reps.canaries(reading.canaries, reading.scenarios)
