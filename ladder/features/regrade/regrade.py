"""Apply today's checker to what is stored. No agent is called."""

from collections.abc import Iterator

from attrs import evolve

from ladder.checks.grading import apply, log_evidence
from ladder.checks.masked import criterion_through
from ladder.core import rules
from ladder.core.errors import LadderError
from ladder.core.results import CellKey, explain
from ladder.core.suite import Criterion
from ladder.core.transcript import Transcript
from ladder.core.verdict import Verdict
from ladder.engine import regrade as engine
from ladder.engine.blocking import wait_for
from ladder.engine.executor import StoredAsks, in_process
from ladder.features.status.levels import level_report
from ladder.features.status.records import Flip, ReserveReport
from ladder.features.status.report import Report
from ladder.features.status.reserve import reserve_of
from ladder.features.status.status import with_freeze_check, with_standing
from ladder.store.opened import OpenSuite, Where, open_suite


def regrade(suite: Where = None, run: int | None = None, every: bool = False) -> Report:
    """Apply today's checker to a stored run, by default the latest, or to every one."""
    with open_suite(suite) as opened:
        suite, store, chosen = opened.suite, opened.store, opened.store.run(run)
        runs = store.runs() if every else [chosen]
        results, notices = wait_for(engine.regrade(suite, store, runs))
        if not results:
            raise LadderError("\n".join(notices))
        statuses, levels = opened.statuses(), []
        held: dict[CellKey, ReserveReport] = {}
        attempts = {run.id: reserve_of(run, opened, statuses) for run in runs}
        for each in results:
            was = rules.level_tally(rules.tallies(each.before), each.cell.bar).status
            level = evolve(level_report(suite, each.run.id, each.cell, each.after), was=was)
            if found := attempts[each.run.id].get(each.cell.key):
                held[each.cell.key], level = found, evolve(level, status=found.reserve.status)
            levels.append(with_standing(level, each.run, statuses) if each.same_checker else level)
        flips = tuple(flip for each in results for flip in _flips(each))
        report = Report(
            suite.name,
            results[-1].cell.fingerprint.wording,
            results[-1].run.id,
            tuple(levels),
            reserve=tuple(held.values()),
            flips=flips,
            uncounted="" if all(each.same_checker for each in results) else "changed checker",
            many=suite.many,
            notices=tuple(notices),
            next=f"ladder show {flips[0].trial}" if flips else "ladder status",
        )
        return with_freeze_check(report, opened)


def _flips(result: engine.Regraded) -> Iterator[Flip]:
    for old, new in zip(result.before, result.after, strict=True):
        if old.outcome != new.outcome and not old.skipped:
            where = new.run, new.tier, new.scenario, new.rep, new.id
            yield Flip(*where, old.outcome, new.outcome, explain(new.failure, new.reason))


def apply_criterion(suite: Where, criterion: str, transcript: Transcript) -> Verdict:
    """Apply one of the suite's criteria to one transcript."""
    with open_suite(suite) as opened:
        return wait_for(_apply(opened, opened.suite.criterion(criterion), transcript))


async def _apply(opened: OpenSuite, criterion: Criterion, transcript: Transcript) -> Verdict:
    judges = [tier for check in criterion.checks() for tier in check.tiers()]
    async with in_process(opened.suite, judges, StoredAsks(opened.store)) as executor:
        evidence = log_evidence(opened.suite, transcript, executor.asks)
        return await apply(criterion_through(criterion), evidence)
