"""What `import ladder` offers. Every call also works in a notebook with a running event loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from ladder.checks.grading import apply
from ladder.core.check import Evidence
from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.transcript import Transcript
from ladder.core.verdict import Verdict
from ladder.engine import estimate
from ladder.engine import regrade as regrading
from ladder.engine.blocking import wait_for
from ladder.engine.events import Listener
from ladder.engine.executor import StoredAsks, in_process
from ladder.engine.plan import ExecutorName, Request
from ladder.features.dry_run import dry_run as rehearsing
from ladder.features.reserve import text as reserve_report
from ladder.features.run.run import execute, prepare
from ladder.features.show import show as showing
from ladder.features.status import status as build
from ladder.features.status.records import Report
from ladder.store.store import Store
from ladder.suite import freeze as freezing
from ladder.suite import load as loading
from ladder.suite import moving

if TYPE_CHECKING:
    from pandas import DataFrame

    from ladder.features.compare.comparison import Comparison
    from ladder.features.doctor.diagnosis import Diagnosis

Where = Suite | Path | str | None
"""A loaded suite, its folder, or None for the suite around the current folder."""
Levels = int | Sequence[int] | None
Names = str | Sequence[str] | None


class Options(TypedDict, total=False):
    """The flags of `ladder run`, by the same names."""

    reps: int | None
    draft: bool
    climb: bool
    canary: bool
    resume: bool
    until_decided: bool
    max_cost: float | None
    max_trials: int | None
    concurrency: int | None
    executor: ExecutorName


def load(folder: Path | str | None = None, wording: Path | str | None = None) -> Suite:
    """A snapshot of a suite. `wording` is a variant's folder, or "none"."""
    return loading.load(folder, wording)


def _suite(where: Where) -> Suite:
    return where if isinstance(where, Suite) else load(where)


def _root(where: Where) -> Path:
    return where.root if isinstance(where, Suite) else loading.find_root(where)


def _levels(levels: Levels) -> Sequence[int]:
    return [levels] if isinstance(levels, int) else levels or ()


def _names(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def freeze(suite: Where = None, check: bool = False) -> freezing.Frozen:
    """Record the surface as it is on disk, or only check it. Raises `Refused`."""
    return freezing.check_frozen(_suite(suite)) if check else freezing.freeze(_root(suite))


def dry_run(suite: Where = None, level: Levels = None) -> rehearsing.DryRun:
    """Test the checker on fabricated agents, with no model."""
    suite = _suite(suite)
    levels = [suite.level(number).number for number in _levels(level) or suite.levels]
    pairs = [pair for pair in suite.pairs if pair.level in levels]
    if not pairs:
        raise LadderError("there is no pair to try; write one in scenarios/level-N")
    return wait_for(rehearsing.rehearse(suite, pairs))


def _run(suite: Suite, request: Request, progress: Listener | None) -> Report:
    ran = wait_for(execute(suite, request, progress or (lambda _: None)))
    with Store(suite.root) as store:
        if ran.run is None:
            tiers = request.tiers or [suite.tier().name]
            return build.status_report(suite, store, request.levels, tiers)
        return build.run_report(ran.suite, store, store.run(ran.run), ran.notices)


def run(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    scenario: Names = None,
    progress: Listener | None = None,
    **options: Unpack[Options],
) -> Report:
    """Run the run-set: by default every level, on the first tier."""
    request = Request(
        levels=_levels(level), tiers=_names(tier), scenarios=_names(scenario), **options
    )
    return _run(_suite(suite), request, progress)


def plan(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    scenario: Names = None,
    **options: Unpack[Options],
) -> list[estimate.Estimate]:
    """The trials that `run` would play, with their cost and time estimated from stored runs."""
    suite = _suite(suite)
    request = Request(
        levels=_levels(level), tiers=_names(tier), scenarios=_names(scenario), **options
    )
    with Store(suite.root) as store:
        suite, planned, run = prepare(suite, store, request)
        return estimate.estimates(suite, store, planned, request.concurrency, run)


def run_reserve(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    progress: Listener | None = None,
    **options: Unpack[Options],
) -> Report:
    """Expose the reserve and run it. Unlike the command, this does not ask first."""
    request = Request(levels=_levels(level), tiers=_names(tier), reserve=True, **options)
    return _run(_suite(suite), request, progress)


def status(suite: Where = None, level: Levels = None, tier: Names = None) -> Report:
    """The ladder as it stands: by default every level of every tier."""
    suite = _suite(suite)
    with Store(suite.root) as store:
        return build.status_report(suite, store, _levels(level), _names(tier))


def show(
    suite: Where,
    name: str | int,
    *,
    run: int | None = None,
    tier: str | None = None,
    rep: int | None = None,
) -> list[showing.Shown]:
    """A stored trial of a scenario, or of each side of a pair; or the trial with this number."""
    suite = _suite(suite)
    with Store(suite.root) as store:
        return showing.find(suite, store, str(name), run, tier, rep)


def regrade(suite: Where = None, run: int | None = None, every: bool = False) -> Report:
    """Apply today's checker to a stored run, by default the latest, or to every one."""
    suite = _suite(suite)

    async def work() -> tuple[list[regrading.Regraded], list[str]]:
        with Store(suite.root) as store:
            chosen = store.run(run)
            return await regrading.regrade(suite, store, store.runs() if every else [chosen])

    results, notices = wait_for(work())
    if not results:
        raise LadderError("\n".join(notices))
    return build.regrade_report(suite, results, notices)


def apply_criterion(suite: Where, criterion: str, transcript: Transcript) -> Verdict:
    """Apply one of the suite's criteria to one transcript."""
    suite = _suite(suite)
    rule = suite.criterion(criterion)

    async def work() -> Verdict:
        tiers = [tier for check in rule.checks() for tier in check.tiers()]
        with Store(suite.root) as store:
            async with in_process(suite, tiers, StoredAsks(store)) as executor:
                return await apply(rule, Evidence(transcript, asks=executor.asks))

    return wait_for(work())


def frame(suite: Where = None, run: int | None = None) -> "DataFrame":
    """A row for each trial of one stored run, or of all. docs/results.md lists the columns."""
    from ladder.features.graded.stored import every_cell, graded_rows

    suite = _suite(suite)
    with Store(suite.root) as store:
        return graded_rows(suite, store, None if run is None else every_cell([store.run(run)]))


def compare(
    suite: Where, base: int | str, candidate: int | str, level: Levels = None, tier: Names = None
) -> "Comparison":
    """Did a change do anything? Each arm is a run's number, a tier or a wording."""
    from ladder.features.compare.compare import compare_stored

    return compare_stored(_suite(suite), str(base), str(candidate), _levels(level), _names(tier))


def doctor(suite: Where = None, level: Levels = None, tier: Names = None) -> "Diagnosis":
    """Can this eval's numbers be read?"""
    from ladder.features.doctor.doctor import doctor

    suite = suite if isinstance(suite, Suite) else loading.load(suite, inbox=True)
    return doctor(suite, _levels(level), _names(tier))


def read_logs(path: Path | str) -> list[Transcript]:
    """The transcripts in a log of Claude Code or Codex, an ATIF file or a message list."""
    from ladder.agents.logs import reading

    return reading.read_logs(Path(path))


def reserve_status(suite: Where = None) -> reserve_report.ReserveStatus:
    return reserve_report.reserve_status(_suite(suite))


def reseal(suite: Where, reason: str) -> freezing.Frozen:
    return freezing.reseal(_root(suite), reason)


def promote(
    suite: Where = None, pairs: Names = None, *, failed: bool = False, to_level: int | None = None
) -> moving.Moves:
    """Move reserve pairs to the run-set: by default all that were exposed."""
    return moving.promote(_root(suite), _names(pairs), failed, to_level)


def accept(suite: Where = None, pairs: Names = None, *, seed: int = 0) -> moving.Moves:
    """Deal drafts out of inbox/: by default all of them."""
    return moving.accept(_root(suite), None if pairs is None else _names(pairs), seed)
