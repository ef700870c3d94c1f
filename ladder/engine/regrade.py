"""Grade stored attempts again with today's checker. No agent is called."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.agent import Wording
from ladder.core.errors import SuiteError
from ladder.core.results import Cell, Grading, Planned, Run, Trial
from ladder.core.suite import Scenario, Suite, judge_tiers
from ladder.core.transcript import Unknown
from ladder.core.verdict import Verdict
from ladder.engine.blocking import together
from ladder.engine.executor import InProcess, StoredAsks, in_process, load_code
from ladder.engine.recording import ledger_line, record
from ladder.engine.scheduler import LevelScheduler
from ladder.store.queries import stored_wording
from ladder.store.store import Store
from ladder.suite.fingerprint import checker_digest, scenario_checkers, task_digests
from ladder.suite.load import reparse
from ladder.suite.lock import write_ledger

_AT_ONCE = 8
_BATCH = 500


@frozen
class Regraded:
    run: Run
    cell: Cell
    before: Sequence[Trial]
    after: Sequence[Trial]
    same_checker: bool


def stored_scenarios(suite: Suite, store: Store, run: Run) -> dict[str, Scenario]:
    """A run's scenarios as the agent met them, with today's checks. Raises `SuiteError`."""
    stored = store.planned(run.id).items()
    planned = {id: each for id, each in stored if each.level_id.behaviour in suite.behaviours}
    today = {s.id: s for pair in suite.pairs for s in pair.scenarios if s.id in planned}
    tasks = task_digests(list(today.values()))
    if all(tasks.get(id) == each.task for id, each in planned.items()):
        return today
    shared = (layout.CONFIG, f"{layout.CRITERIA}/")
    files = {
        p: f for p, f in store.tree(run.surface).items() if not p.startswith((*shared, "code/"))
    }
    places = {path: layout.place_of_pair(path) for path in files}
    for path in (p for p, at in places.items() if at and at[1].behaviour not in suite.behaviours):
        del files[path]
    files |= {path: file for path, file in suite.files.items() if path.startswith(shared)}
    pairs = reparse(suite, files, past=True).pairs
    found = {s.id: s for pair in pairs for s in pair.scenarios if s.id in planned}
    for id, old in found.items():
        # A pair's own checks are written for its prompt, so they carry over only while it stands.
        if (new := today.get(id)) and (new.prompt, new.turns) == (old.prompt, old.turns):
            checked = evolve(old, trigger=new.trigger, trigger_on=new.trigger_on)
            found[id] = evolve(checked, require=new.require, data=new.data)
    return found


async def regrade(
    suite: Suite, store: Store, runs: Sequence[Run]
) -> tuple[list[Regraded], list[str]]:
    """The cells of these runs graded again, and a notice for each run that could not be."""
    scenarios, notices = {}, []
    for run in runs:
        try:
            scenarios[run.id] = stored_scenarios(suite, store, run)
        except SuiteError as error:
            if len(runs) == 1:
                raise
            notices.append(f"Run {run.id} no longer fits this suite: {error.mistakes[0]}")
    every = [each for by_id in scenarios.values() for each in by_id.values()]
    load_code(suite, (check for each in every for check in each.checks()))
    results = []
    async with in_process(suite, judge_tiers(every), StoredAsks(store)) as executor:
        for run in (run for run in runs if run.id in scenarios):
            grader = _RunGrader(
                store,
                _with_wording(executor, stored_wording(store, run)),
                scenarios[run.id],
                store.planned(run.id),
                scenario_checkers(suite, list(scenarios[run.id].values())),
            )
            cells = [cell for cell in run.cells if cell.behaviour in suite.behaviours]
            if len(cells) < len(run.cells):
                notices.append(f"Run {run.id} has behaviours that ladder.toml no longer has.")
            own = [await grader.regrade(run, cell) for cell in cells]
            _record(suite, store, run, own, scenarios[run.id])
            results += own
    return results, notices


def _with_wording(executor: InProcess, wording: Wording) -> InProcess:
    """Whether a skill's body reached the model is a question about the body that the run had."""
    return evolve(executor, runner=evolve(executor.runner, wording=wording))


def _record(
    suite: Suite,
    store: Store,
    run: Run,
    results: Sequence[Regraded],
    scenarios: Mapping[str, Scenario],
) -> None:
    """Filling in unknowns completes a run. A changed checker counts only on the reserve."""
    completed, regraded = [], []
    for each in results:
        scheduler = LevelScheduler(each.cell, each.after)
        changed = each.after != [_unskipped(trial) for trial in each.before]
        if scheduler.evidence and each.same_checker and (changed or run.reserve):
            completed.append(scheduler)
        elif scheduler.evidence and run.reserve:
            checker = checker_digest(suite, [scenarios[id] for id in scheduler.tally.statuses])
            regraded.append(
                evolve(ledger_line(store, run, scheduler), event="regraded", checker=checker)
            )
    if completed:
        record(suite.root, store, run, completed)
    if regraded:
        write_ledger(suite.root, regraded)


def _has_unknown(trial: Trial) -> bool:
    return trial.outcome in (None, "unknown") or any(o == "unknown" for _, o in trial.criteria)


@frozen
class _RunGrader:
    store: Store
    executor: InProcess
    scenarios: Mapping[str, Scenario]
    planned: Mapping[str, Planned]
    checkers: Mapping[str, str]

    def _same(self, trial: Trial) -> bool:
        return self.checkers[trial.scenario] == self.planned[trial.scenario].checker

    async def regrade(self, run: Run, cell: Cell) -> Regraded:
        before = self.store.trials(run.id, cell)
        same = all(map(self._same, before))
        after = {trial.id: _unskipped(trial) for trial in before}
        due = [
            t
            for t in before
            if t.attempt and not t.skipped and (_has_unknown(t) or not self._same(t))
        ]
        for start in range(0, len(due), _BATCH):
            queue = iter(due[start : start + _BATCH])
            batches = await together(self._work(queue, cell) for _ in range(_AT_ONCE))
            with self.store.writing():
                for trial, grading, new in (each for batch in batches for each in batch):
                    checker = self.checkers[trial.scenario]
                    after[trial.id] = (
                        self.store.add_grading(trial, checker, grading)
                        if new
                        else trial.graded(grading)
                    )
        return Regraded(run, cell, before, list(after.values()), same)

    async def _work(self, queue: Iterator[Trial], cell: Cell) -> list[tuple[Trial, Grading, bool]]:
        """Each trial with its grading, and whether that is new."""
        done = []
        for trial in queue:
            assert trial.attempt
            old = self.store.grading(trial.attempt, self.checkers[trial.scenario])
            if old and not _has_unknown(trial.graded(old)):
                done.append((trial, old, False))
                continue
            attempt = self.store.attempt(trial.attempt)
            scenario = self.scenarios[trial.scenario]
            [grading] = await self.executor.grade([scenario], attempt, cell.model)
            # Under one checker a decided trial stands: a regrade must not retry a failure.
            if old and old.verdict.outcome not in ("unknown", grading.verdict.outcome):
                grading = old
            done.append((trial, grading, old is None or trial.graded(old) != trial.graded(grading)))
        return done


def _unskipped(trial: Trial) -> Trial:
    """A rep that one checker did not need may be the very one that another does."""
    if not trial.skipped:
        return trial
    why = Verdict.unknown(Unknown("skipped", "the rep was skipped"))
    return evolve(trial, skipped=False).graded(Grading(why))
