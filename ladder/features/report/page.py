"""All that the report's page shows beside the ladder: trials, findings, history and evidence."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import pandas as pd
from attrs import evolve, frozen

from ladder.core.errors import SuiteError
from ladder.core.results import Cell, CellKey, Planned, Run, Spend, Trial, pair_of
from ladder.core.suite import LevelId, Pair
from ladder.features.doctor.diagnosis import Diagnosis
from ladder.features.doctor.doctor import diagnose_suite
from ladder.features.findings import Finding, in_order
from ladder.features.graded.fair import Sample, Sampler
from ladder.features.graded.stored import outcome_rows
from ladder.features.history.history import current_wordings
from ladder.features.history.timeline import WordingPeriod, timeline
from ladder.features.report.answer import subject
from ladder.features.report.scope import Scope, plays, trials_of
from ladder.features.report.wording import ShownWording, shown_wording
from ladder.features.reserve.reserve import ReserveStatus, status_of_reserve
from ladder.features.show.show import Shown, stored_trial
from ladder.features.status.records import LevelReport
from ladder.stats.rates import Rate, side_rates
from ladder.store.opened import OpenSuite
from ladder.store.queries import trigger_outcomes
from ladder.suite.calibrations import Subject, Validation, subjects, validation
from ladder.suite.fingerprint import task_digests
from ladder.suite.labels import read_labels
from ladder.suite.load import with_inbox


@frozen
class Page:
    scope: Scope
    subject: str
    wording: ShownWording
    spent: Sequence[tuple[Run, Spend]]
    """Each stored run that the levels rest on, and all that it took."""
    trials: Mapping[CellKey, Sequence[Trial]]
    pairs: Mapping[LevelId, Sequence[Pair]]
    """By level, as they are written today."""
    planned: Mapping[LevelId, Sequence[Planned]]
    """What the run met instead, at each level whose pairs have changed since."""
    played: int
    transcripts: Iterator[Sequence[Shown]]
    """For each, the trials that share it. The most telling come first, read when asked for."""
    trigger_errors: Mapping[CellKey, tuple[Sequence[int], Sequence[Rate]]]
    """Some runs, and for each side how often a pair's trials in them got the trigger wrong."""
    history: Mapping[str, Sequence[WordingPeriod]]
    """By the behaviour's key."""
    findings: Sequence[Finding]
    diagnosed: Sequence[int]
    """The runs that the findings count."""
    judges: Sequence[tuple[Subject, Validation]]
    reserve: ReserveStatus


def page(opened: OpenSuite, scope: Scope) -> Page:
    suite, store, scope = opened.suite, opened.store, scope.in_view()
    trials = {
        level.key: [trial for each in level.played for trial in trials_of(store, each)]
        for level in scope.report.levels
        if level.played
    }
    planned = {id: store.planned(id) for id in {each.run for each in scope.played}}
    pairs = {level: suite.pairs_in("scenarios", level) for level in scope.levels}
    changed = {}
    by_level: dict[LevelId, list[Planned]] = {}
    for each in planned[scope.run.id].values() if scope.run else ():
        by_level.setdefault(each.level_id, []).append(each)
    for level in scope.levels if scope.run else ():
        met = by_level.get(level, [])
        names = {pair_of(each.id) for each in met}
        pairs[level] = [each for each in suite.pairs if each.name in names]
        today = task_digests([scenario for pair in pairs[level] for scenario in pair.scenarios])
        if any(today.get(each.id) != each.task for each in met):
            pairs[level], changed[level] = [], met
    attempts = plays(store, scope.played)
    played: dict[int, list[Trial]] = {}
    for trial in _by_worth(scope, trials):
        played.setdefault(attempts[trial.id], []).append(trial)
    lines, wordings = opened.history(), current_wordings(suite)
    keys = {level.behaviour for level in scope.levels}
    known = [suite.name_of(key) for key in keys if key in suite.behaviours]
    diagnosis = _diagnosis(opened, scope)
    return Page(
        scope=scope,
        subject=subject(suite, scope),
        wording=shown_wording(opened, scope),
        spent=[(run, store.spend(run.id)) for run in store.runs() if run.id in planned],
        trials=trials,
        pairs=pairs,
        planned=changed,
        played=len(played),
        transcripts=(
            [stored_trial(store, t, planned[t.run][t.scenario]) for t in own]
            for own in played.values()
        ),
        trigger_errors=dict(_trigger_errors(opened, scope)),
        history={
            k: timeline(suite, [e for e in lines if e.behaviour == k], wordings) for k in keys
        },
        findings=diagnosis.findings if diagnosis else (),
        diagnosed=[int(run) for e in (diagnosis.readings if diagnosis else ()) for run in e.runs],
        judges=[
            (each, validation(suite, each, read_labels(suite.root, each.name)))
            for each in subjects(suite).values()
            if each.judge
        ],
        reserve=status_of_reserve(opened, known if scope.behaviours else ()),
    )


def _trigger_errors(
    opened: OpenSuite, scope: Scope
) -> Iterator[tuple[CellKey, tuple[Sequence[int], Sequence[Rate]]]]:
    """A scenario's last trials under `--until-clear` are the ones that passed, and give no rate."""
    sampler, runs = Sampler(opened), {run.id: run for run in opened.store.runs()}
    for level in (each for each in scope.report.levels if each.played and not each.stale):
        latest = [(runs[level.played[-1].run], level.played[-1].cell)]
        sample = Sample(latest) if latest[0][0].uncounted else sampler.sample(latest)
        if sample.cells and not sample.missing:
            rows = [_trigger_rows(opened, run, cell, sample.first) for run, cell in sample.cells]
            rates = side_rates(pd.concat(rows, ignore_index=True))
            yield level.key, ([run.id for run, _ in sample.cells], rates)


def _trigger_rows(
    opened: OpenSuite, run: Run, cell: Cell, first: Mapping[str, int] | None
) -> pd.DataFrame:
    """The trigger alone counts: a trial that failed only a criterion triggered as it should."""
    triggered = trigger_outcomes(opened.store, run.id, cell)
    trials = opened.store.trials(run.id, cell)
    trials = [each for each in trials if first is None or first.get(each.scenario) == run.id]

    def wrong(trial: Trial) -> float:
        if trial.failure in ("under-trigger", "over-trigger"):
            return 1.0
        return 0.0 if triggered.get(trial.id) in ("pass", "fail") else float("nan")

    rows = outcome_rows(run, trials)
    return rows.assign(reward=[wrong(each) for each in trials])


def _diagnosis(opened: OpenSuite, scope: Scope) -> Diagnosis | None:
    suite = opened.suite
    # A level or a tier of an old run may since have left ladder.toml.
    today = set(suite.ladder())
    known = [key for key in scope.cells if key[0] in suite.tiers and key[1] in today]
    if not known:
        return None
    tiers = list(dict.fromkeys(tier for tier, _ in known))
    levels = [level.number for _, level in known]
    run = scope.run.id if scope.run else None
    names = [suite.name_of(level.behaviour) for _, level in known] if scope.behaviours else []
    try:
        opened = opened.as_suite(with_inbox(suite))
    except SuiteError:
        # A half-written draft must not cost the whole page, nor pass for an empty inbox.
        unread = Finding("unreviewed", "WARN", "inbox/ has mistakes.", "See `ladder doctor`.")
        found = diagnose_suite(opened, levels, tiers, run, behaviours=names)
        others = (each for each in found.findings if each.check != unread.check)
        return evolve(found, findings=in_order([unread, *others]))
    return diagnose_suite(opened, levels, tiers, run, behaviours=names)


def _ranked(level: LevelReport, trials: Sequence[Trial]) -> list[list[Trial]]:
    """Reps that went wrong come first; of those, failing scenarios'; of those, one of each."""
    passed = {each.id for each in level.scenarios if each.status == "pass"}
    ranks: list[list[Trial]] = [[] for _ in range(8)]
    seen: set[tuple[str, str | None]] = set()
    for trial in trials:
        if trial.attempt is not None:
            kind = (trial.scenario, trial.outcome)
            sound = trial.skipped or trial.outcome in ("pass", "not_applicable")
            ranks[4 * sound + 2 * (trial.scenario in passed) + (kind in seen)].append(trial)
            seen.add(kind)
    return ranks


def _by_worth(scope: Scope, trials: Mapping[CellKey, Sequence[Trial]]) -> list[Trial]:
    """Within a rank the cells take turns, so that a large one leaves room for the others."""
    ranks = zip(*(_ranked(scope.cells[key], own) for key, own in trials.items()), strict=True)
    return [trial for cells in ranks for turn in zip_longest(*cells) for trial in turn if trial]
