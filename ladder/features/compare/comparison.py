"""Did this change do anything: two arms, pair by pair, for each behaviour, level and side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from ladder.core.errors import LadderError
from ladder.core.suite import Side
from ladder.core.text import counted
from ladder.features.compare.comparability import check_arms
from ladder.features.doctor.health import CEILING, routing
from ladder.features.findings import Finding, LevelName, Severity, in_order, percent, points
from ladder.stats.intervals import (
    ALPHA,
    Direction,
    beyond_chance,
    paired_interval,
    pairs_needed,
    smallest_effect,
)
from ladder.stats.rates import majorities, rateable, scenario_rates, sides, tallies, unbiased
from ladder.stats.rows import by_criterion, criteria

TRADE_OFF = 0.1
Conclusion: TypeAlias = Direction | Literal["unreadable"]
_Place: TypeAlias = tuple[str | None, str | None, LevelName]
"""A behaviour, a tier and a level."""
_NOT_RUN = "The candidate did not run it. Run it, or name the others with --behaviour."
_WORST_FIRST: tuple[Conclusion, ...] = ("worse", "unreadable", "better", "no_change")


@frozen
class Arm:
    name: str
    rows: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    """What the reader should know about which runs these rows are."""


@frozen
class Difference:
    """The candidate minus the baseline, in shares. The numbers are None if there is no rate."""

    tier: str | None
    level: LevelName
    side: Side | None
    criterion: str | None
    """None for the trial's own outcome."""
    pairs: int = 0
    base: float | None = None
    candidate: float | None = None
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    direction: Direction = "no_change"
    readable: bool = False
    reasons: tuple[str, ...] = ()
    """Why it is not readable."""
    smallest_effect: float | None = None
    pairs_needed: int = 0
    gained: tuple[str, ...] = ()
    """The scenarios whose majority went from fail to pass."""
    lost: tuple[str, ...] = ()
    behaviour: str | None = None
    on_these_scenarios: Direction | None = None
    """With many behaviours, what the exact test on the trials says. It needs no number of pairs."""

    @property
    def fell(self) -> bool:
        return self.on_these_scenarios == "worse" or (self.readable and self.direction == "worse")


@frozen
class BehaviourConclusion:
    behaviour: str | None
    conclusion: Conclusion


@frozen
class Comparison:
    base: str
    candidate: str
    conclusion: Conclusion
    """The worst of the differences: worse, then unreadable, then better, then no change."""
    differences: tuple[Difference, ...]
    findings: tuple[Finding, ...]
    behaviours: tuple[BehaviourConclusion, ...] = ()
    """From the worst, as the differences are."""
    many: bool = False
    """Whether there are behaviours to tell apart."""

    @property
    def exit_code(self) -> int:
        return {"worse": 1, "unreadable": 3}.get(self.conclusion, 0)


@frozen
class _Match:
    """The rows of both arms behind one difference."""

    blank: Difference
    base: pd.DataFrame
    candidate: pd.DataFrame
    faults: tuple[str, ...]


def compare_arms(base: Arm, candidate: Arm, many: bool = False) -> Comparison:
    """A behaviour's intervals hold together at 95%: each is widened for their number."""
    findings = [*base.findings, *candidate.findings]
    matches: dict[str | None, list[_Match]] = {}
    rows = base.rows
    was, now = (list(arm.rows["behaviour"].unique()) for arm in (base, candidate))
    if len(was) == len(now) == 1 and was != now and all(was + now):
        # A suite's only behaviour bears the name of its folder, which two checkouts may not share.
        rows, seen = rows.assign(behaviour=now[0]), f"{was[0]} and {now[0]} are taken as one."
        findings.append(Finding("runs", "WARN", seen, "Check that they are the same behaviour."))
    cells = _cells(rows, candidate.rows)
    many |= len({behaviour for behaviour, _, _ in cells}) > 1
    for (behaviour, tier, level), (ours, theirs) in cells.items():
        if not ours["scenario_id"].isin(theirs["scenario_id"]).any():
            seen = f"Only the {'candidate' if ours.empty else 'baseline'} ran this level."
            if len(ours) and len(theirs):
                seen = "The arms share no scenario on this level."
            found = [Finding("runs", "WARN", seen, "Run it on both arms to compare it.")]
        else:
            found = check_arms(ours, theirs, same_source=base.name == candidate.name)
            faults = tuple(each.message for each in found if each.status == "BAD")
            blank = Difference(tier, level, None, None, behaviour=behaviour)
            matches.setdefault(behaviour, []).extend(_matches(blank, ours, theirs, faults))
        findings += [evolve(each, tier=tier, level=level, behaviour=behaviour) for each in found]
    if not matches:
        problem = f"{base.name} and {candidate.name} have no scenario in common on any level"
        raise LadderError(f"{problem}; run both on the same scenarios, under the same ids")
    by_behaviour = []
    for own in matches.values():
        differences = [_difference(m, ALPHA / len(own), len(matches), many) for m in own]
        if many:
            findings += [f for each in zip(own, differences, strict=True) for f in _fall(*each)]
        by_behaviour.append(differences)
    # A run leaves out a skill that no longer loads, which is the worst fall of all.
    by_behaviour += [
        [Difference(tier, level, None, None, reasons=(_NOT_RUN,), behaviour=behaviour)]
        for behaviour, (tier, level) in {
            at[0]: at[1:] for at, (_, theirs) in cells.items() if theirs.empty
        }.items()
        if behaviour not in matches
    ]
    by_behaviour.sort(key=_worst_first)
    every = tuple(each for own in by_behaviour for each in own)
    findings += _cautions(every, alone=len(matches) == 1)
    return Comparison(
        base.name,
        candidate.name,
        _conclusion(every),
        every,
        in_order(findings, (each.behaviour for each in every)),
        tuple(BehaviourConclusion(own[0].behaviour, _conclusion(own)) for own in by_behaviour),
        many,
    )


def _cells(
    base: pd.DataFrame, candidate: pd.DataFrame
) -> dict[_Place, tuple[pd.DataFrame, pd.DataFrame]]:
    """Both arms' rows for each place. If each arm has one tier, those two are matched."""
    if base["tier"].nunique() == candidate["tier"].nunique() == 1:
        same = base["tier"].iloc[0] == candidate["tier"].iloc[0]
        base, candidate = (arm if same else arm.assign(tier="") for arm in (base, candidate))
    base, candidate = _named(base, candidate), _named(candidate, base)
    names = ["behaviour", "tier", "level"]
    keys = pd.concat([base[names], candidate[names]]).drop_duplicates()
    cells = {}
    for behaviour, tier, level in keys.itertuples(index=False):
        ours, theirs = (
            arm[(arm[names].to_numpy() == np.array([behaviour, tier, level], object)).all(axis=1)]
            for arm in (base, candidate)
        )
        cells[behaviour or None, tier or None, None if level == "" else level] = (ours, theirs)
    return cells


def _named(rows: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Rows that name no behaviour, as in an older export, take their scenario's in the other."""
    if rows["behaviour"].ne("").any():
        return rows
    owners = other[["scenario_id", "behaviour"]].drop_duplicates()
    names = owners.drop_duplicates("scenario_id", keep=False).set_index("scenario_id")["behaviour"]
    only = other["behaviour"].iloc[0] if other["behaviour"].nunique() == 1 else ""
    return rows.assign(behaviour=[names.get(id, only) for id in rows["scenario_id"]])


def _matches(
    blank: Difference, base: pd.DataFrame, candidate: pd.DataFrame, faults: tuple[str, ...]
) -> Iterator[_Match]:
    whole = [rateable(base), rateable(candidate)]
    for arm, rows in zip(("baseline", "candidate"), whole, strict=True):
        if rows.empty:
            faults += (f"The {arm} stopped early, so it has no rate. Run it to the end.",)
    for side, _ in sides(pd.concat([base[["side"]], candidate[["side"]]])):
        ours, theirs = (rows[rows["side"] == (side or "")] for rows in whole)
        yield _Match(evolve(blank, side=side), ours, theirs, faults)
        for name in (name for name in criteria(ours) if name in criteria(theirs)):
            graded = [by_criterion(rows, name) for rows in (ours, theirs)]
            # One that never applied says nothing, and would only widen the other intervals.
            if any(rows["outcome"].isin(["pass", "fail", "unknown"]).any() for rows in graded):
                yield _Match(evolve(blank, side=side, criterion=name), graded[0], graded[1], faults)


def _difference(match: _Match, alpha: float, behaviours: int, many: bool) -> Difference:
    blank = evolve(match.blank, pairs_needed=pairs_needed(alpha))
    ours, theirs = _aligned(match.base, match.candidate)
    known = pd.DataFrame({"base": ours["rate"], "candidate": theirs["rate"]}).dropna()
    if known.empty:
        return evolve(blank, reasons=match.faults or ("No pair was graded in both arms.",))
    rates = known.groupby("pair").mean()
    deltas = rates["candidate"] - rates["base"]
    interval = paired_interval(deltas, alpha)
    reasons = list(match.faults)
    if len(deltas) < blank.pairs_needed:
        pairs = counted(len(deltas), "pair")
        reasons.append(f"{pairs} cannot show any change; it takes {blank.pairs_needed}.")
    extremes = (theirs["least"] - ours["most"], theirs["most"] - ours["least"])
    bounds = [paired_interval(each.groupby("pair").mean(), alpha) for each in extremes]
    if any(bound.direction != interval.direction for bound in bounds):
        reasons.append("The conclusion changes with how the unknown trials are counted.")
    # Each behaviour is one more chance of a false alarm. Widening every interval for them all would
    # leave a few pairs unable to show anything, so a change may instead prove itself on the trials.
    strict = alpha / behaviours / 2
    exact = _on_these_scenarios(match, strict) if many and not match.faults else None
    doubted = not reasons and behaviours > 1 and interval.direction not in ("no_change", exact)
    if doubted and paired_interval(deltas, strict).direction != interval.direction:
        chance = f"Among {behaviours:,} behaviours, one could move this far by chance."
        reasons.append(f"{chance} Run it again on both arms.")
    if not reasons and (exact, interval.direction) == ("worse", "no_change"):
        reasons.append("These scenarios fell by more than chance, but too few to speak for others.")
    before, after = (majorities(tallies(e, ["scenario_id"])) for e in (match.base, match.candidate))
    return evolve(
        blank,
        pairs=len(deltas),
        base=float(rates["base"].mean()),
        candidate=float(rates["candidate"].mean()),
        delta=float(deltas.mean()),
        low=interval.low,
        high=interval.high,
        direction=interval.direction,
        readable=not reasons,
        reasons=tuple(reasons),
        smallest_effect=smallest_effect(deltas, alpha),
        gained=tuple(str(id) for id in after if (before.get(id), after[id]) == ("fail", "pass")),
        lost=tuple(str(id) for id in before if (before[id], after.get(id)) == ("pass", "fail")),
        on_these_scenarios=exact,
    )


def _on_these_scenarios(match: _Match, alpha: float) -> Direction:
    ours, theirs = (
        Counter(zip(rows["scenario_id"], rows["outcome"], strict=True))
        for rows in map(unbiased, (match.base, match.candidate))
    )
    counts = (
        (ours[id, "pass"], ours[id, "fail"], theirs[id, "pass"], theirs[id, "fail"])
        for id in match.base["scenario_id"].unique()
    )
    return beyond_chance(counts, alpha)


def _fall(match: _Match, found: Difference) -> Iterator[Finding]:
    """Who took the prompts, and a fall that the interval is too wide to show."""
    if not found.fell or found.criterion:
        return
    findings = list(routing(match.candidate))
    if _conclusion([found]) != "worse":
        was, now = (
            f"{outcome.eq('pass').sum():,} of {outcome.isin(['pass', 'fail']).sum():,}"
            for outcome in (match.base["outcome"], match.candidate["outcome"])
        )
        trials = f"{found.side or ''} trials".lstrip()
        seen = f"{was} {trials} passed, and now {now}. On these scenarios, that is not chance."
        remedy = "Read what now fails. More pairs would show how far the fall reaches."
        findings.append(Finding("fell", "WARN", seen, remedy, found.lost))
    for each in findings:
        yield evolve(each, tier=found.tier, level=found.level, behaviour=found.behaviour)


def _worst_first(own: Sequence[Difference]) -> tuple[object, ...]:
    """Of a skill that lost its prompts and the one that took them, the first leads."""
    falls = [(round(each.delta or 0, 9), each.side != "positive") for each in own if each.fell]
    least = min(each.delta or 0 for each in own)
    return not falls, min(falls, default=()), _WORST_FIRST.index(_conclusion(own)), least


def _aligned(base: pd.DataFrame, candidate: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both arms' scenario rates, row for row. A scenario that an arm never ran is unknown there."""
    ours, theirs = scenario_rates(base).align(scenario_rates(candidate), axis=0)
    applies = pd.Series(True, index=ours.index)
    for rates, rows in ((ours, base), (theirs, candidate)):
        ran = rates.index.get_level_values("scenario_id").isin(rows["scenario_id"].unique())
        applies &= rates["least"].notna() | ~ran
    absent = {"least": 0.0, "most": 1.0}
    return ours[applies].fillna(absent), theirs[applies].fillna(absent)


def _cautions(differences: Sequence[Difference], alone: bool) -> Iterator[Finding]:
    cells: dict[_Place, list[Difference]] = {}
    for each in differences:
        if each.criterion is None and each.delta is not None:
            cells.setdefault((each.behaviour, each.tier, each.level), []).append(each)
    for (behaviour, tier, level), own in cells.items():
        # Among many, most behaviours are there to show that they did not fall.
        for finding in filter(None, (_trade_off(own, alone), _ceiling(own) if alone else None)):
            yield evolve(finding, tier=tier, level=level, behaviour=behaviour)


def _trade_off(own: Sequence[Difference], alone: bool) -> Finding | None:
    if {each.side for each in own} != {"positive", "negative"}:
        return None
    down, up = sorted(own, key=lambda each: each.delta or 0)
    rise, fall = round(up.delta or 0, 9), round(-(down.delta or 0), 9)
    sure = down.direction == "worse" and (alone or down.fell)
    if min(rise, fall) < TRADE_OFF or (fall < rise / 2 and not sure):
        return Finding("trade_off", "ok", "Neither side rose at the other's cost.")
    seen = (
        f"The {up.side}s rose {points(rise)} because the {down.side}s fell {points(fall)}: the "
        f"agent triggers {'more' if up.side == 'positive' else 'less'} on both."
    )
    status: Severity = "BAD" if sure else "WARN"
    return Finding("trade_off", status, seen, "Say in the wording where the line lies.", down.lost)


def _ceiling(own: Sequence[Difference]) -> Finding | None:
    least = min(each.base or 0 for each in own)
    if round(least, 9) < CEILING or any(each.direction != "no_change" for each in own):
        return None
    seen = f"The baseline already passes {percent(least)}, so this is no evidence of a gain."
    return Finding("room_to_move", "BAD", seen, "Look for a gain on a harder level.")


def _conclusion(differences: Sequence[Difference]) -> Conclusion:
    seen = {each.direction if each.readable else "unreadable" for each in differences}
    return next(each for each in _WORST_FIRST if each in seen)
