"""The runs of one command, each chosen by what the earlier ones showed, within one budget.

The command is decided by its trials. So it resumes by starting again from the top, and taking each
run from the store for as long as there is one.
"""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from ladder.core import evidence
from ladder.core.errors import LadderError, Refused
from ladder.core.results import CellKey, Run, Spend, Trial
from ladder.core.suite import Suite
from ladder.engine.blocking import wait_for
from ladder.engine.budget import cannot_hold
from ladder.engine.estimate import unfinished
from ladder.engine.events import Listener
from ladder.engine.plan import Plan, Request
from ladder.engine.run import play
from ladder.features.run.job import Job
from ladder.stats.head_to_head import Passed
from ladder.store.store import Store
from ladder.suite.fingerprint import fingerprints
from ladder.suite.status import LevelStatuses, level_statuses

_FLAGS = ("levels", "behaviours", "tiers", "scenarios", "reps", "draft")


class Case(NamedTuple):
    """A scenario on a tier."""

    tier: str
    scenario: str


class Stopped(Exception):
    """A budget or an outage ended the command early. It can be resumed."""


def passed(trial: Trial) -> Passed:
    """As the score counts it: a crash, a limit or a cut reply is the wording's failure."""
    mark = evidence.marks_of([(trial.outcome, trial.cause)])
    return mark == evidence.PASS if mark else None


def as_asked(request: Request, tiers: Sequence[str], **own: object) -> str:
    """What a new series stores with each of its runs."""
    flags = {name: getattr(request, name) for name in _FLAGS} | {"tiers": tiers}
    return json.dumps({**flags, **own, "series": uuid.uuid4().hex[:12]})


def latest(store: Store, wanted: Callable[[Run], bool], command: str) -> Run:
    """The last run of the series to resume."""
    for run in filter(wanted, reversed(store.runs())):
        return run
    raise LadderError(f"there is no {command} to resume; start one without --resume")


def asked_again(run: Run, request: Request) -> tuple[Request, dict[str, Any]]:
    """The request that began this run's series, with today's budget; and all that it stored."""
    flags = json.loads(run.asked)
    return evolve(request, resume=False, **{name: flags[name] for name in _FLAGS}), flags


class Series:
    def __init__(self, job: Job, listener: Listener) -> None:
        """The job's plan has every scenario that may be played, and its `asked` names it."""
        self.job, self._listener = job, listener
        self.scenarios = {each.id: each for each in job.plan.every_scenario}
        self.cases = [
            Case(cell.tier, each.id)
            for cell in job.plan.cells
            for each in job.plan.scenarios[cell.level_id]
        ]
        self._store = job.opened.store
        self._stored = [run for run in self._store.runs() if run.asked == job.plan.asked]
        self.runs: list[Run] = []
        self._before = self._spend(self._stored)

    @property
    def spend(self) -> Spend:
        return self._spend(self.runs)

    def _spend(self, runs: Sequence[Run]) -> Spend:
        return sum((self._store.spend(run.id) for run in runs), Spend())

    def place(self, case: Case) -> CellKey:
        return case.tier, self.scenarios[case.scenario].level_id

    def statuses(self, suite: Suite) -> LevelStatuses:
        """At this point of the series. One that resumes has later runs in its history."""
        lines, own = self.job.opened.history(), {run.uid for run in self.runs}
        for first in self._stored[:1]:
            lines = [each for each in lines if each.at < first.started or each.run in own]
        return level_statuses(suite, lines, here=True)

    def play(
        self, suite: Suite, reps: Mapping[Case, int], commit: str | None = None
    ) -> dict[Case, list[Trial]]:
        """One run, with this suite's wording. Raises `Stopped` unless every trial is played."""
        plan = evolve(self.plan(suite, reps), commit=commit)
        run = self._stored[len(self.runs)] if len(self.runs) < len(self._stored) else None
        if run:
            self._check(run, plan, reps)
            self.runs.append(run)
        # A trial that the provider lost gets one more try before the whole command stops for it.
        for _ in range(2):
            if not run or unfinished(self._store, run):
                run = self._play(suite, plan, run)
        assert run
        trials = self._store.trials(run.id)
        if unfinished(self._store, run):
            why = next(each.reason for each in trials if passed(each) is None)
            again = self.job.request.resume_with
            raise Stopped(f"Trials were lost: {why}. Later, `{again}` goes on from here.")
        found: dict[Case, list[Trial]] = {case: [] for case in reps}
        for each in trials:
            found[Case(each.tier, each.scenario)].append(each)
        return found

    def plan(self, suite: Suite, reps: Mapping[Case, int]) -> Plan:
        chosen: dict[CellKey, dict[str, int]] = {}
        for case in (case for case in self.cases if case in reps):
            chosen.setdefault(self.place(case), {})[case.scenario] = reps[case]
        plan = self.job.plan.only(chosen)
        prints = {level: fingerprints(suite, level) for level in plan.scenarios}
        cells = (evolve(c, fingerprint=prints[c.level_id][c.tier]) for c in plan.cells)
        return evolve(plan, cells=tuple(cells))

    def _check(self, run: Run, plan: Plan, reps: Mapping[Case, int]) -> None:
        today = {cell.key: cell.fingerprint for cell in plan.cells}
        then = {cell.key: cell.fingerprint for cell in run.cells}
        moved = [part for key in then.keys() & today for part in then[key].moved(today[key])]
        slots = Counter(Case(each.tier, each.scenario) for each in self._store.trials(run.id))
        if moved or slots != Counter(reps):
            what = " and ".join(dict.fromkeys(moved)) or "wording, scenarios or history"
            raise Refused(
                f"run {run.id} cannot be resumed: its {what} changed since it began."
                "\nUndo the change, or start again without --resume."
            )

    def _play(self, suite: Suite, plan: Plan, run: Run | None) -> Run:
        request, spend, before = self.job.request, self.spend, self._before
        if request.max_cost is not None and spend.usage.unknown and not before.usage.unknown:
            raise LadderError(cannot_hold(plan.tiers[0]))
        dollars = (spend.usage.cost or 0) - (before.usage.cost or 0)
        request = evolve(request, spent=(spend.attempts - before.attempts, max(dollars, 0)))
        plan = evolve(plan, cells=run.cells) if run else plan
        opened = self.job.opened.as_suite(suite)
        id, notices = wait_for(play(opened, request, plan, run, self._listener))
        if not run:
            self.runs.append(self._store.run(id))
        if notices and unfinished(self._store, self._store.run(id)):
            raise Stopped(" ".join(notices))
        return self._store.run(id)
