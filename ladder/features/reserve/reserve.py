"""Run the held-out pairs, say which are spent, and accept an edit to them."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError, SuiteError
from ladder.core.suite import behaviour_of, judge_tiers
from ladder.engine.blocking import wait_for
from ladder.engine.events import Listener
from ladder.engine.plan import Request, make_plan
from ladder.engine.regrade import regrade
from ladder.features.arguments import (
    Levels,
    Names,
    as_levels,
    as_names,
)
from ladder.features.freeze.freeze import Frozen, seal
from ladder.features.run.run import RunOptions, run_and_report
from ladder.features.status.records import ReserveReport
from ladder.features.status.report import Report
from ladder.features.status.reserve import reserve_reports
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite import edits
from ladder.suite.attempts import reserve_results
from ladder.suite.lock import LedgerLine
from ladder.suite.reserve import ReservePair
from ladder.suite.surface import broken_seals, check_frozen


@frozen
class ReserveStatus:
    fresh: int
    exposed: int
    spent: int
    pairs: tuple[ReservePair, ...]
    results: tuple[ReserveReport, ...]
    ledger: tuple[LedgerLine, ...]
    many: bool = False
    _wording: str = ""

    def wording_of(self, line: LedgerLine) -> str:
        """In words, since a ledger's hash leaves out a tier's own part, which a report's has."""
        return (
            "the current wording" if self._wording.startswith(line.wording) else "another wording"
        )


def run_reserve(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    confirm: Callable[[int], bool] | None = None,
    progress: Listener | None = None,
    **options: Unpack[RunOptions],
) -> Report:
    """Expose the reserve and run it. `confirm` is told how many pairs, and may say no."""
    request = Request(
        levels=as_levels(level),
        tiers=as_names(tier),
        behaviours=as_names(behaviour),
        reserve=True,
        **options,
    )
    with open_suite(suite) as opened:
        if confirm and not request.resume:
            check_frozen(opened.suite, opened.lock())
            if not confirm(len({each.pair for each in make_plan(opened, request).every_scenario})):
                raise LadderError("not confirmed, so nothing was exposed")
        _regrade_earlier(opened)
        return run_and_report(opened, request, progress)


def _regrade_earlier(opened: OpenSuite) -> None:
    """So that a mended check speaks for the first attempt too. A judge would cost, so not then."""
    suite, results = opened.suite, reserve_results(opened.suite, opened.lock())
    due = {e.exposure.run for r in results for e in r.attempts if e.result.checker != e.checker}
    runs = [run for run in opened.store.runs() if run.uid in due]
    if runs and not judge_tiers([s for pair in suite.pairs_in("reserve") for s in pair.scenarios]):
        check_frozen(suite, opened.lock())
        with suppress(SuiteError):
            wait_for(regrade(suite, opened.store, runs))


def reserve_status(suite: Where = None, *, behaviour: Names = None) -> ReserveStatus:
    """Which pairs are fresh, exposed and spent, with the results and the ledger."""
    with open_suite(suite) as opened:
        return status_of_reserve(opened, as_names(behaviour))


def status_of_reserve(opened: OpenSuite, behaviours: Sequence[str] = ()) -> ReserveStatus:
    suite = opened.suite
    keys = {suite.behaviour(name).key for name in behaviours}

    def asked(*behaviours: str) -> bool:
        return not keys or not keys.isdisjoint(behaviours)

    pairs = tuple(each for each in opened.reserve() if asked(each.level_id.behaviour))
    counts = Counter(each.state for each in pairs)
    reports = reserve_reports(opened, opened.statuses())
    results = tuple(each for (_, level), each in reports.items() if asked(level.behaviour))
    lines = opened.lock().ledger
    ledger = tuple(e for e in lines if asked(*map(behaviour_of, e.pairs or [f"{e.behaviour}/"])))
    return ReserveStatus(
        counts["fresh"],
        counts["exposed"],
        counts["spent"],
        pairs,
        results,
        ledger,
        suite.many,
        suite.wording.digest,
    )


def reseal(suite: Where, reason: str) -> Frozen:
    """Accept the reserve as it now is. An exposed pair stays exposed."""
    if not reason.strip():
        raise LadderError("give the reason, which the ledger keeps: --reason TEXT")
    with open_suite(suite, edit=True) as opened:
        suite, lock = opened.suite, opened.lock()
        broken = broken_seals(suite, lock)
        if not broken:
            raise LadderError("no sealed pair was touched; `ladder freeze` seals new ones")
        names = tuple(layout.pair_name(each.path) for each in broken)
        lock.ledger.append(LedgerLine("resealed", pairs=names, note=reason))
        seal(suite, lock)
        edits.commit(suite.root, {layout.LOCK: lock.dump()})
    return Frozen(len(lock.files), len(lock.sealed), tuple(broken))
