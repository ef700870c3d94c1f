"""Did this change do anything: two arms, pair by pair, on each level, side and criterion."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import pandas as pd
from attrs import evolve, frozen

from ladder.core.errors import LadderError
from ladder.core.suite import Side
from ladder.core.text import counted
from ladder.features.compare.comparability import check_arms
from ladder.features.doctor.health import CEILING
from ladder.features.findings import Finding, LevelName, Severity, in_order, percent, points
from ladder.stats.intervals import ALPHA, Direction, paired_interval, pairs_needed, smallest_effect
from ladder.stats.rates import majorities, rateable, scenario_rates, sides, tallies
from ladder.stats.rows import by_criterion, criteria

TRADE_OFF = 0.1
Conclusion: TypeAlias = Direction | Literal["unreadable"]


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


@frozen
class Comparison:
    base: str
    candidate: str
    conclusion: Conclusion
    """The worst of the differences: worse, then unreadable, then better, then no change."""
    differences: tuple[Difference, ...]
    findings: tuple[Finding, ...]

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


def compare_arms(base: Arm, candidate: Arm) -> Comparison:
    """The intervals hold together at 95%: each is widened for the number of differences."""
    findings = [*base.findings, *candidate.findings]
    matches: list[_Match] = []
    for (tier, level), (ours, theirs) in _cells(base.rows, candidate.rows).items():
        if not ours["scenario_id"].isin(theirs["scenario_id"]).any():
            seen = f"Only the {'candidate' if ours.empty else 'baseline'} ran this level."
            if len(ours) and len(theirs):
                seen = "The arms share no scenario on this level."
            found = [Finding("runs", "WARN", seen, "Run it on both arms to compare it.")]
        else:
            found = check_arms(ours, theirs, same_source=base.name == candidate.name)
            faults = tuple(each.message for each in found if each.status == "BAD")
            matches += _matches(Difference(tier, level, None, None), ours, theirs, faults)
        findings += [evolve(each, tier=tier, level=level) for each in found]
    if not matches:
        problem = f"{base.name} and {candidate.name} have no scenario in common on any level"
        raise LadderError(f"{problem}; run both on the same scenarios, under the same ids")
    differences = tuple(_difference(match, ALPHA / len(matches)) for match in matches)
    findings += _cautions(differences)
    conclusion = _conclusion(differences)
    return Comparison(base.name, candidate.name, conclusion, differences, in_order(findings))


def _cells(
    base: pd.DataFrame, candidate: pd.DataFrame
) -> dict[tuple[str | None, LevelName], tuple[pd.DataFrame, pd.DataFrame]]:
    """Both arms' rows for each tier and level. If each arm has one tier, those two are matched."""
    if base["tier"].nunique() == candidate["tier"].nunique() == 1:
        same = base["tier"].iloc[0] == candidate["tier"].iloc[0]
        base, candidate = (arm if same else arm.assign(tier="") for arm in (base, candidate))
    keys = pd.concat([base[["tier", "level"]], candidate[["tier", "level"]]]).drop_duplicates()
    cells = {}
    for tier, level in keys.itertuples(index=False):
        ours, theirs = (a[(a["tier"] == tier) & (a["level"] == level)] for a in (base, candidate))
        cells[tier or None, None if level == "" else level] = (ours, theirs)
    return cells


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


def _difference(match: _Match, alpha: float) -> Difference:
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
    )


def _aligned(base: pd.DataFrame, candidate: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both arms' scenario rates, row for row. A scenario that an arm never ran is unknown there."""
    ours, theirs = scenario_rates(base).align(scenario_rates(candidate), axis=0)
    applies = pd.Series(True, index=ours.index)
    for rates, rows in ((ours, base), (theirs, candidate)):
        ran = rates.index.get_level_values("scenario_id").isin(rows["scenario_id"].unique())
        applies &= rates["least"].notna() | ~ran
    absent = {"least": 0.0, "most": 1.0}
    return ours[applies].fillna(absent), theirs[applies].fillna(absent)


def _cautions(differences: Sequence[Difference]) -> Iterator[Finding]:
    cells: dict[tuple[str | None, LevelName], list[Difference]] = {}
    for each in differences:
        if each.criterion is None and each.delta is not None:
            cells.setdefault((each.tier, each.level), []).append(each)
    for (tier, level), own in cells.items():
        for finding in filter(None, (_trade_off(own), _ceiling(own))):
            yield evolve(finding, tier=tier, level=level)


def _trade_off(own: Sequence[Difference]) -> Finding | None:
    if {each.side for each in own} != {"positive", "negative"}:
        return None
    down, up = sorted(own, key=lambda each: each.delta or 0)
    rise, fall = round(up.delta or 0, 9), round(-(down.delta or 0), 9)
    sure = down.direction == "worse"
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
    order: tuple[Conclusion, ...] = ("worse", "unreadable", "better", "no_change")
    return next(each for each in order if each in seen)
