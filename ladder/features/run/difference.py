"""What `run --against` found, as a record."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import Literal, TypeAlias

from attrs import frozen

from ladder.core.fields import Json
from ladder.core.results import Attempt, Spend, Trial, explain
from ladder.core.text import counted, listed
from ladder.core.transcript import Cause
from ladder.features import brief
from ladder.features.drafting import revisions
from ladder.features.per_trial import PerTrial
from ladder.features.run.against import Arm, Search, Verdict, compared_criteria, lacks_its_skill
from ladder.features.run.base import Base
from ladder.features.run.series import Case, Series
from ladder.store.queries import trigger_outcomes
from ladder.store.store import Store
from ladder.workspace import overlay

Conclusion: TypeAlias = Literal["worse", "undecided", "better", "no_change"]
TRIGGER = "trigger"


@frozen
class Change:
    """A scenario that did not simply pass."""

    scenario: str
    tier: str
    behaviour: str
    level: int
    verdict: Verdict
    rounds: int
    """Fresh trials of each wording, after the screen."""
    base: int
    candidate: int
    """How many of those passed."""
    trial: int
    """The number of its last trial that did not pass, for `ladder show`."""
    of_base: bool
    """That trial is the base's."""
    cause: Cause | None
    """If it is unknown."""
    reason: str


@frozen
class CheckCount:
    """One check of the positives whose skill the base lacks, on the first trial of each."""

    tier: str
    behaviour: str
    level: int
    check: str
    """`trigger`, or a criterion's name."""
    scenarios: int
    base: int
    candidate: int
    """How many passed it."""


@frozen
class Against:
    base: str
    commit: str | None
    conclusion: Conclusion
    regressions: tuple[str, ...]
    gains: tuple[str, ...]
    undecided: tuple[str, ...]
    """They lean worse, or their trials said nothing."""
    scenarios: int
    """On all the tiers together."""
    skipped: int
    """Of those, the ones that the change cannot have touched."""
    reps: int
    """Of the screen."""
    finished: bool
    stopped: str
    """Why it did not finish."""
    changes: tuple[Change, ...]
    checks: tuple[CheckCount, ...]
    base_per_trial: PerTrial
    candidate_per_trial: PerTrial
    """Of the scenarios that both wordings played."""
    diff: str
    tiers: tuple[str, ...]
    runs: tuple[int, ...]
    spend: Spend
    notices: tuple[str, ...]

    @property
    def exit_code(self) -> int:
        return {"worse": 1, "undecided": 3}.get(self.conclusion, 0)

    def brief(self) -> Json:
        return {
            "conclusion": self.conclusion,
            **brief.first("regressions", self.regressions),
            **brief.first("undecided", self.undecided),
            **brief.first("gains", self.gains),
            "stopped": self.stopped,
            "notices": self.notices,
        }


def summarise(series: Series, base: Base, search: Search, stopped: str) -> Against:
    plan, store = series.job.plan, series.job.opened.store
    changes = tuple(_changes(series, base, search))
    regressions, undecided, gains = (
        tuple(dict.fromkeys(each.scenario for each in changes if each.verdict == verdict))
        for verdict in ("regression", "undecided", "gain")
    )
    conclusions: dict[Conclusion, object] = {
        "worse": regressions,
        "undecided": undecided or plan.left_out or not search.finished,
        "better": gains,
        "no_change": True,
    }
    both = [case for case in search.base.trials if search.candidate.trials.get(case)]
    checks = tuple(_checks(series, base, search, both))
    return Against(
        base=base.name,
        commit=base.commit,
        conclusion=next(word for word, holds in conclusions.items() if holds),
        regressions=regressions,
        gains=gains,
        undecided=undecided,
        scenarios=len(series.cases),
        skipped=len(series.cases) - len(search.touched),
        reps=search.reps,
        finished=search.finished,
        stopped=stopped,
        changes=changes,
        checks=checks,
        base_per_trial=_per_trial(store, search.base, both),
        candidate_per_trial=_per_trial(store, search.candidate, both),
        diff=_diff(search, plan.tiers),
        tiers=tuple(plan.tiers),
        runs=tuple(run.id for run in series.runs),
        spend=series.spend,
        notices=(*plan.notices, *base.notices, *_about_skills(series, base, changes, checks)),
    )


def _changes(series: Series, base: Base, search: Search) -> Iterator[Change]:
    for case in search.touched:
        if verdict := search.verdict(case):
            of_base = verdict == "gain" or (verdict == "undecided" and search.base_crashed(case))
            arm = search.base if of_base else search.candidate
            last = next(t for t in reversed(arm.trials[case]) if not arm.passed(t))
            rounds, (_, level) = search.rounds(case), series.place(case)
            yield Change(
                case.scenario,
                case.tier,
                arm.suite.name_of(level.behaviour),
                level.number,
                verdict,
                len(rounds),
                sum(was for was, _ in rounds),
                sum(now for _, now in rounds),
                last.id,
                of_base,
                last.cause,
                _why(last, compared_criteria(series.scenarios[case.scenario], base)),
            )


def _why(trial: Trial, compared: Collection[str]) -> str:
    failed = [name for name, outcome in trial.criteria if name in compared and outcome == "fail"]
    return (
        f"failed {', '.join(failed)}"
        if failed
        else explain(trial.failure or trial.cause, trial.reason)
    )


def _checks(
    series: Series, base: Base, search: Search, cases: Sequence[Case]
) -> Iterator[CheckCount]:
    """Only first trials, since whether a scenario had more depends on how it fared."""
    store, suite = series.job.opened.store, search.candidate.suite
    own = [c for c in cases if compared_criteria(series.scenarios[c.scenario], base)]
    firsts = [
        (at, arm.trials[c][0])
        for c in own
        for at, arm in enumerate((search.base, search.candidate))
    ]
    runs = [run for run in series.runs if run.id in {trial.run for _, trial in firsts}]
    triggered = {
        id: outcome
        for run in runs
        for cell in run.cells
        for id, outcome in trigger_outcomes(store, run.id, cell).items()
    }
    counts: dict[tuple[str, str, int, str], Counter[int | None]] = defaultdict(Counter)
    for at, trial in firsts:
        for name, outcome in ((TRIGGER, triggered.get(trial.id)), *trial.criteria):
            count = counts[trial.tier, suite.name_of(trial.level_id.behaviour), trial.level, name]
            count.update({at: int(outcome == "pass"), None: at})
    for place, count in counts.items():
        yield CheckCount(*place, count[None], count[0], count[1])


def _per_trial(store: Store, arm: Arm, cases: Sequence[Case]) -> PerTrial:
    played: list[list[Attempt]] = [
        [store.attempt(trial.attempt) for trial in arm.trials[case] if trial.attempt]
        for case in cases
    ]
    if not played:
        return PerTrial()
    usages = [[each.transcript.usage for each in own] for own in played]
    priced = all(each.cost is not None and not each.unknown for own in usages for each in own)
    return PerTrial(
        sum(map(len, played)),
        sum(trial.outcome == "unknown" for case in cases for trial in arm.trials[case]),
        fmean(fmean(each.cost or 0 for each in own) for own in usages) if priced else None,
        fmean(fmean(e.input_tokens + e.output_tokens for e in own) for own in usages) or None,
        fmean(fmean(each.seconds for each in own) for own in played),
    )


def _diff(search: Search, tiers: Sequence[str]) -> str:
    """With the source of an agent of the user's own."""
    suites = search.base.suite, search.candidate.suite
    was, now = ({p: f for t in tiers for p, f in s.tiers[t].source.items()} for s in suites)
    changes = {path: now.get(path) for path in {*was, *now} if was.get(path) != now.get(path)}
    return revisions.diff(*(each.wording for each in suites)) + overlay.diff(was, changes)


def _about_skills(
    series: Series, base: Base, changes: Sequence[Change], checks: Sequence[CheckCount]
) -> Iterator[str]:
    own = [(each.verdict, series.scenarios[each.scenario]) for each in changes]
    own = [(verdict, each) for verdict, each in own if lacks_its_skill(each, base)]
    if count := sum(verdict == "gain" and not compared_criteria(s, base) for verdict, s in own):
        yield (
            f"Of the gains, {count:,} show only that a skill is used, which the base could not do. "
            "To learn whether the skill helps, give those positives a criterion."
        )
    if own and not base.is_none:
        yield (
            f"For {counted(len(own), 'positive')} the base has no skill of that name, so it cannot "
            "show whether they used to pass."
        )
    if unused := [
        each.behaviour for each in checks if each.check == TRIGGER and not each.candidate
    ]:
        names = listed(list(dict.fromkeys(unused)), 4)
        yield f"The skill was not used even when it was there, so this says little of it: {names}."
