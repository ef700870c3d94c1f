"""Make the run or the runs that were asked for, and report them."""

from typing import TypedDict, Unpack

from attrs import evolve

from ladder.core.suite import Suite
from ladder.engine import estimate
from ladder.engine.events import Listener
from ladder.engine.plan import ExecutorName, Request
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.freeze import freeze as freezing
from ladder.features.run.by_need import Rounds
from ladder.features.run.job import Job, execute, prepare
from ladder.features.status.report import Report
from ladder.features.status.status import ladder_report, run_report
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.load import load
from ladder.suite.surface import check_frozen, check_levels


class RunOptions(TypedDict, total=False):
    """The flags of `ladder run`, by the same names."""

    reps: int | None
    draft: bool
    climb: bool
    canary: bool
    resume: bool
    until_decided: bool
    changed: bool
    until_clear: bool
    max_cost: float | None
    max_trials: int | None
    concurrency: int | None
    executor: ExecutorName


def run(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    scenario: Names = None,
    freeze: bool = False,
    progress: Listener | None = None,
    **options: Unpack[RunOptions],
) -> Report:
    """Run the run-set: by default every level of every behaviour, on the first tier."""
    request = Request(
        levels=as_levels(level),
        tiers=as_names(tier),
        behaviours=as_names(behaviour),
        scenarios=as_names(scenario),
        **options,
    )
    if freeze:
        freezing.freeze(suite)
        # What was frozen is what is on disk, which a snapshot may not be.
        suite = load(suite.root, suite.variant) if isinstance(suite, Suite) else suite
    with open_suite(suite) as opened:
        return run_and_report(opened, request, progress)


def plan(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    scenario: Names = None,
    **options: Unpack[RunOptions],
) -> list[estimate.Estimate]:
    """The trials that `run` would play, with their cost and time estimated from stored runs."""
    request = Request(
        levels=as_levels(level),
        tiers=as_names(tier),
        behaviours=as_names(behaviour),
        scenarios=as_names(scenario),
        **options,
    )
    with open_suite(suite) as opened:
        job = prepare(opened, request)
        plan = Rounds(job).least() if request.by_need and not job.resumed else job.plan
        return estimate.estimates(job.opened, plan, request.concurrency, job.resumed)


def run_and_report(opened: OpenSuite, request: Request, progress: Listener | None) -> Report:
    job, listener = prepare(opened, request), progress or (lambda _: None)
    if request.by_need or job.plan.part in ("changed", "until clear"):
        return _by_need(job, listener)
    if not job.plan.cells:
        return _ladder(job)
    id, notices = execute(job, listener)
    notices = [*job.plan.notices, *notices]
    return run_report(job.opened, opened.store.run(id), notices, job.plan.left_out)


def _ladder(job: Job) -> Report:
    """Only the frozen levels can say that nothing is left to run."""
    opened, request = job.opened, job.request
    check_levels(opened.suite, opened.lock())
    tiers = request.tiers or [opened.suite.tier().name]
    report = ladder_report(opened, request.levels, tiers, request.behaviours)
    return evolve(report, notices=(*job.plan.notices, *report.notices))


def _by_need(job: Job, listener: Listener) -> Report:
    """The result is the status of the levels, since no one run has all their scenarios."""
    request, resumed = job.request, job if job.resumed else None
    if resumed:
        suite, cells = job.opened.suite, job.plan.cells
        if not request.by_need:
            until_clear = job.plan.part == "until clear"
            request = evolve(
                request,
                until_clear=until_clear,
                changed=not until_clear,
                tiers=job.plan.tiers,
                levels=sorted({cell.level for cell in cells}),
                behaviours=[suite.name_of(cell.behaviour) for cell in cells],
            )
        job = prepare(job.opened, evolve(request, resume=False, until_decided=False))
    check_frozen(job.opened.suite, job.opened.lock())
    rounds = Rounds(job)
    rounds.play(listener, resumed)
    report = _ladder(job)
    return evolve(
        report,
        runs=tuple(rounds.runs),
        spend=rounds.spend,
        notices=(*rounds.notices, *report.notices),
        gate=request.until_clear,
    )
