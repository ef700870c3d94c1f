"""Did this change do anything: two arms, for each behaviour, level, side and criterion.

The exact test answers for these scenarios, and gives the conclusion. The interval over pairs
answers for others like them.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeAlias

import pandas as pd
from attrs import evolve, frozen

from ladder.core.errors import LadderError
from ladder.core.text import counted, listed
from ladder.features.compare.comparability import ALIKE, check_arms
from ladder.features.compare.records import (
    BehaviourConclusion,
    Broken,
    Comparison,
    Conclusion,
    Difference,
    Place,
)
from ladder.features.doctor.health import CEILING, applied, routing
from ladder.features.findings import Finding, LevelName, Severity, in_order, percent, points
from ladder.features.findings_text import place
from ladder.features.per_trial import PerTrial
from ladder.stats import shuffle
from ladder.stats.intervals import ALPHA, paired_interval, pairs_needed, smallest_effect
from ladder.stats.rates import majorities, rateable, scenario_rates, screens_only, sides, tallies
from ladder.stats.rows import SKIPPED, SPENT, by_criterion, criteria

TRADE_OFF = 0.1
_Place: TypeAlias = tuple[str | None, str | None, LevelName]
"""A behaviour, a tier and a level."""
_Both: TypeAlias = tuple[pd.DataFrame, pd.DataFrame]
_NOT_RUN = "The candidate did not run it. Run it, or name the others with --behaviour."
_LEVEL_NOT_RUN = "The candidate did not run it. Run it, or name the others with --level or --tier."
_NOT_GRADED = "No pair was graded in both arms."
_DOUBTS = {
    "unknowns": "The conclusion changes with how the unknown trials are counted.",
    "too_few": "The trials are too few to show any change. Run both arms again.",
    "weights": "The trials moved one way and the rate did not. Give all scenarios the same reps.",
}
_WORST_FIRST: tuple[Conclusion, ...] = ("worse", "unreadable", "better", "no_change")


@frozen
class Arm:
    name: str
    rows: pd.DataFrame
    """A suite's also have `uid`, which names their run anywhere, their level's `status`, and
    `fell`, which says that their scenario did so in the later rounds of `run --against`."""
    findings: tuple[Finding, ...] = ()
    """What the reader should know about which runs these rows are."""


@frozen
class _Match:
    """The rows of both arms behind one difference."""

    blank: Difference
    base: pd.DataFrame
    candidate: pd.DataFrame
    faults: tuple[str, ...]


def compare_arms(
    base: Arm,
    candidate: Arm,
    many: bool = False,
    owed: Collection[_Place] = (),
    may_be_alike: bool = False,
) -> Comparison:
    """`owed`: where the candidate must have run. `may_be_alike`: one set-up in both is no fault."""
    findings = [*base.findings, *candidate.findings]
    rows = base.rows
    was, now = (list(arm.rows["behaviour"].unique()) for arm in (base, candidate))
    if len(was) == len(now) == 1 and was != now and all(was + now):
        # A suite's only behaviour bears the name of its folder, which two checkouts may not share.
        rows, seen = rows.assign(behaviour=now[0]), f"{was[0]} and {now[0]} are taken as one."
        findings.append(Finding("runs", "WARN", seen, "Check that they are the same behaviour."))
    cells = _cells(screens_only(rows), screens_only(candidate.rows))
    matches: list[_Match] = []
    compared: dict[_Place, _Both] = {}
    for (behaviour, tier, level), (ours, theirs) in cells.items():
        if not ours["scenario_id"].isin(theirs["scenario_id"]).any():
            where = place(tier, level, None) or "this level"
            seen = f"Only the {'candidate' if ours.empty else 'baseline'} ran {where}."
            if len(ours) and len(theirs):
                seen = f"The arms share no scenario on {where}."
            found = [Finding("runs", "WARN", seen, "Run it on both arms to compare it.")]
        else:
            found = check_arms(ours, theirs, base.name == candidate.name, may_be_alike)
            faults = tuple(each.message for each in found if each.status == "BAD")
            both = _alike_where_shared(ours, theirs)
            if ALIKE in found:
                both = ours.assign(shared=True), theirs.assign(shared=True)
            compared[behaviour, tier, level] = both
            blank = Difference(tier, level, None, None, behaviour=behaviour)
            matches += _matches(blank, *both, faults)
        findings += [evolve(each, tier=tier, level=level, behaviour=behaviour) for each in found]
    if not matches:
        problem = f"{base.name} and {candidate.name} have no scenario in common on any level"
        raise LadderError(f"{problem}; run both on the same scenarios, under the same ids")
    by_behaviour: dict[str | None, list[Difference]] = {}
    counts = Counter(match.blank.behaviour for match in matches)
    for match, tested in zip(matches, _on_these_scenarios(matches), strict=True):
        difference = _on_others(match, _flips(match, tested), ALPHA / counts[tested.behaviour])
        difference = _with_later_rounds(match, difference)
        by_behaviour.setdefault(tested.behaviour, []).append(difference)
        findings += _takers(match, difference)
    ran = set(by_behaviour)
    for behaviour, tier, level in (at for at, (_, theirs) in cells.items() if theirs.empty):
        # A run leaves out a skill that no longer loads, which is the worst fall of all.
        if behaviour not in by_behaviour or (behaviour, tier, level) in owed:
            why = (_LEVEL_NOT_RUN if behaviour in ran else _NOT_RUN,)
            blank = Difference(tier, level, None, None, behaviour=behaviour, reasons=why)
            by_behaviour.setdefault(behaviour, []).append(evolve(blank, doubts=why))
    ranked = sorted(by_behaviour.values(), key=_worst_first)
    every = tuple(each for own in ranked for each in own)
    findings += _cautions(every, alone=len(counts) == 1)
    return Comparison(
        base.name,
        candidate.name,
        _conclusion(every),
        every,
        in_order(findings, (each.behaviour for each in every)),
        tuple(BehaviourConclusion(own[0].behaviour, _conclusion(own)) for own in ranked),
        many or len({behaviour for behaviour, _, _ in cells}) > 1,
        tuple(Place(*at) for at, both in compared.items() if _status_fell(*both)),
        *_per_trial(compared.values()),
        broken=next(_broken(every, candidate.rows), None),
    )


def _broken(differences: Sequence[Difference], rows: pd.DataFrame) -> Iterator[Broken]:
    """A file's trials are not stored here, and nor are those of a run with a negative id."""
    for each in differences if "uid" in rows else ():
        own = rows[rows["scenario_id"].isin([*each.lost, *each.now_unknown])]
        own = own[own["outcome"].isin(["fail", "unknown"]) & (own["run"] > 0)]
        own = own[own["tier"] == each.tier] if each.tier else own
        for scenario, tier, run in own[["scenario_id", "tier", "run"]].head(1).to_numpy():
            yield Broken(scenario, tier, int(run))


def _cells(base: pd.DataFrame, candidate: pd.DataFrame) -> dict[_Place, _Both]:
    """Both arms' rows for each place. If each arm has one tier, those two are matched."""
    if base["tier"].nunique() == candidate["tier"].nunique() == 1:
        same = base["tier"].iloc[0] == candidate["tier"].iloc[0]
        base, candidate = (arm if same else arm.assign(tier="") for arm in (base, candidate))
    base, candidate = _named(base, candidate), _named(candidate, base)
    ours, theirs = _places(base), _places(candidate)
    return {
        at: (base.iloc[ours.get(at, [])], candidate.iloc[theirs.get(at, [])])
        for at in ours | theirs
    }


def _places(rows: pd.DataFrame) -> dict[_Place, list[int]]:
    found: dict[_Place, list[int]] = {}
    for at, (name, tier, level) in enumerate(rows[["behaviour", "tier", "level"]].to_numpy()):
        found.setdefault((name or None, tier or None, None if level == "" else level), []).append(
            at
        )
    return found


def _named(rows: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Rows that name no behaviour, as in an older export, take their scenario's in the other."""
    if rows["behaviour"].ne("").any():
        return rows
    owners = other[["scenario_id", "behaviour"]].drop_duplicates()
    names = owners.drop_duplicates("scenario_id", keep=False).set_index("scenario_id")["behaviour"]
    only = other["behaviour"].iloc[0] if other["behaviour"].nunique() == 1 else ""
    return rows.assign(behaviour=[names.get(id, only) for id in rows["scenario_id"]])


def _alike_where_shared(base: pd.DataFrame, candidate: pd.DataFrame) -> _Both:
    """Mark as `shared` the trials that are in both arms, which are no evidence of a difference.

    If those are all that one arm has of a scenario, as when the change left its trials standing,
    they are all that the other keeps.
    """
    if "uid" not in base or "uid" not in candidate:
        return base.assign(shared=False), candidate.assign(shared=False)
    keys = [rows["uid"] + " " + rows["scenario_id"] for rows in (base, candidate)]
    ours = base.assign(shared=keys[0].isin(keys[1]))
    theirs = candidate.assign(shared=keys[1].isin(keys[0]))
    own = [set(rows["scenario_id"][~rows["shared"]]) for rows in (ours, theirs)]
    alike = set(ours["scenario_id"][ours["shared"]]) - (own[0] & own[1])
    ours, theirs = (e[e["shared"] | ~e["scenario_id"].isin(alike)] for e in (ours, theirs))
    return ours, theirs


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
            # One that never applied says nothing, and would only weaken the other tests.
            if applied(ours, name) or applied(theirs, name):
                graded = [by_criterion(rows, name) for rows in (ours, theirs)]
                yield _Match(evolve(blank, side=side, criterion=name), graded[0], graded[1], faults)


def _on_these_scenarios(matches: Sequence[_Match]) -> list[Difference]:
    """Each match's conclusion. Together they raise a false alarm at most 5% of the time."""
    found, tests = [], {}
    for at, match in enumerate(matches):
        arms = match.base, match.candidate
        blank = evolve(match.blank, doubts=match.faults)
        if match.faults:
            found.append(blank)
        elif rewards := shuffle.rewards(*(rows[~rows["shared"]] for rows in arms)):
            found.append(blank)
            tests[at] = shuffle.shuffled(rewards)
        elif blank.criterion or match.base["shared"].any():
            found.append(evolve(blank, conclusion=None))
        else:
            found.append(evolve(blank, doubts=(_NOT_GRADED,)))
    for at, (answer, p) in zip(tests, shuffle.answers(list(tests.values())), strict=True):
        if answer in ("unknowns", "too_few"):
            found[at] = evolve(found[at], doubts=(_DOUBTS[answer],))
        else:
            found[at] = evolve(found[at], conclusion=answer, on_these_scenarios=answer, p_value=p)
    return found


def _unreadable(found: Difference, doubt: str) -> Difference:
    doubts = (*found.doubts, doubt)
    return evolve(
        found, conclusion="unreadable", on_these_scenarios=None, p_value=None, doubts=doubts
    )


def _with_later_rounds(match: _Match, found: Difference) -> Difference:
    rows = match.candidate
    if "fell" not in rows or found.criterion or found.conclusion == "worse":
        return found
    if not (ids := list(rows["scenario_id"][rows["fell"]].unique())):
        return found
    seen = (
        f"Later trials of `run --against` show {listed(ids, 6)} failing where the baseline passes."
    )
    return _unreadable(found, f"{seen} Go by that command's answer.")


def _flips(match: _Match, found: Difference) -> Difference:
    def tally(rows: pd.DataFrame) -> pd.DataFrame:
        outcome = rows["outcome"].mask(rows["outcome"].eq("unknown") & rows["reward"].eq(0), "fail")
        return tallies(rows.assign(outcome=outcome), ["scenario_id"])

    was, now = tally(match.base), tally(match.candidate)
    before, after = majorities(was), majorities(now)

    def went(old: str, new: str) -> tuple[str, ...]:
        return tuple(str(id) for id in before if (before[id], after.get(id)) == (old, new))

    unknown = set(now.index[now["unknown"] > 0])
    return evolve(
        found,
        gained=went("fail", "pass"),
        lost=went("pass", "fail"),
        now_unknown=tuple(id for id in went("pass", "inconclusive") if id in unknown),
    )


def _on_others(match: _Match, found: Difference, alpha: float) -> Difference:
    """A behaviour's intervals hold together at 95%: `alpha` is divided by their number."""
    found = evolve(found, pairs_needed=pairs_needed(alpha))
    ours, theirs = _aligned(match.base, match.candidate)
    known = pd.DataFrame({"base": ours["rate"], "candidate": theirs["rate"]}).dropna()
    if known.empty:
        return evolve(found, reasons=match.faults or (_NOT_GRADED,))
    rates = known.groupby("pair").mean()
    deltas = rates["candidate"] - rates["base"]
    # The test weighs every trial alike and the rate every pair, so unequal reps can part them.
    if found.moved and round(deltas.mean(), 9) * (1 if found.conclusion == "better" else -1) <= 0:
        found = _unreadable(found, _DOUBTS["weights"])
    interval = paired_interval(deltas, alpha)
    reasons = list(match.faults)
    if len(deltas) < found.pairs_needed:
        pairs = counted(len(deltas), "pair")
        reasons.append(f"{pairs} cannot speak for others; it takes {found.pairs_needed}.")
    extremes = (theirs["least"] - ours["most"], theirs["most"] - ours["least"])
    bounds = [paired_interval(each.groupby("pair").mean(), alpha) for each in extremes]
    if any(bound.direction != interval.direction for bound in bounds):
        reasons.append(_DOUBTS["unknowns"])
    # The interval is not widened for other behaviours, each of which is a chance of a false alarm.
    if not reasons and interval.direction not in ("no_change", found.conclusion):
        reasons.append("The change is not shown on these scenarios. Run both arms again.")
    return evolve(
        found,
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
    )


def _takers(match: _Match, found: Difference) -> Iterator[Finding]:
    if found.conclusion == "worse" and not found.criterion:
        for each in routing(match.candidate):
            yield evolve(each, tier=found.tier, level=found.level, behaviour=found.behaviour)


def _status_fell(base: pd.DataFrame, candidate: pd.DataFrame) -> bool:
    if "status" not in base or "status" not in candidate:
        return False
    return (base["status"].iloc[-1], candidate["status"].iloc[-1]) == ("pass", "fail")


def _per_trial(cells: Iterable[_Both]) -> tuple[PerTrial, PerTrial]:
    """Each scenario that both arms played counts once, so more reps of a dear one move nothing."""
    columns, keys = ["scenario_id", "outcome", *SPENT], ["place", "scenario_id"]
    arms = [
        pd.concat([rows[columns].assign(place=at) for at, rows in enumerate(own)])
        for own in zip(*cells, strict=True)
    ]
    arms = [rows[rows["outcome"] != SKIPPED] for rows in arms]
    # A trial that never reached the agent has no amounts at all.
    played = [e[e["outcome"].ne("unknown") | e["tokens"].notna() | e["cost"].notna()] for e in arms]
    ours, theirs = (rows.groupby(keys)[list(SPENT)].mean() for rows in played)
    base, candidate = (
        PerTrial(
            len(rows),
            int(rows["outcome"].eq("unknown").sum()),
            *(None if pd.isna(mean) else float(mean) for mean in means.mean(skipna=False)),
        )
        for rows, means in zip(arms, ours.align(theirs, join="inner", axis=0), strict=True)
    )
    return base, candidate


def _worst_first(own: Sequence[Difference]) -> tuple[object, ...]:
    """Of a skill that lost its prompts and the one that took them, the first leads."""
    falls = [(round(e.delta or 0, 9), e.side != "positive") for e in own if e.conclusion == "worse"]
    least = min(each.delta or 0 for each in own)
    return _WORST_FIRST.index(_conclusion(own)), min(falls, default=()), least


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
        for finding in filter(None, (_trade_off(own), _ceiling(own) if alone else None)):
            yield evolve(finding, tier=tier, level=level, behaviour=behaviour)


def _trade_off(own: Sequence[Difference]) -> Finding | None:
    if {each.side for each in own} != {"positive", "negative"}:
        return None
    down, up = sorted(own, key=lambda each: each.delta or 0)
    rise, fall = round(up.delta or 0, 9), round(-(down.delta or 0), 9)
    sure = down.conclusion == "worse"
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
    if round(least, 9) < CEILING or any(each.moved for each in own):
        return None
    seen = f"The baseline already passes {percent(least)}, so this is no evidence of a gain."
    return Finding("room_to_move", "BAD", seen, "Look for a gain on a harder level.")


def _conclusion(differences: Sequence[Difference]) -> Conclusion:
    def counts(each: Difference) -> bool:
        # A criterion that applies to one scenario would otherwise veto every answer of the sides.
        scarce = each.criterion and each.doubts == (_DOUBTS["too_few"],)
        return not scarce or (each.delta or 0) < 0

    seen = {each.conclusion for each in differences if counts(each)}
    return next((each for each in _WORST_FIRST if each in seen), "no_change")
