"""Make the run or the runs that were asked for, and report them."""

import json
from pathlib import Path
from typing import TypedDict, Unpack, overload

from attrs import evolve

from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.engine import estimate
from ladder.engine.events import Listener
from ladder.engine.plan import ExecutorName, Request
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.freeze import freeze as freezing
from ladder.features.run.by_need import Rounds
from ladder.features.run.difference import Against
from ladder.features.run.job import Job, execute, prepare
from ladder.features.run.run_against import plan_against, resumed_base, run_against
from ladder.features.status.report import Report
from ladder.features.status.status import ladder_report, run_report
from ladder.store import history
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


@overload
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
) -> Report: ...
@overload
def run(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    against: Path | str,
    behaviour: Names = None,
    scenario: Names = None,
    freeze: bool = False,
    progress: Listener | None = None,
    **options: Unpack[RunOptions],
) -> Against: ...
def run(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    against: Path | str | None = None,
    behaviour: Names = None,
    scenario: Names = None,
    freeze: bool = False,
    progress: Listener | None = None,
    **options: Unpack[RunOptions],
) -> Report | Against:
    """Run the run-set: by default every level of every behaviour, on the first tier.

    `against` is a git revision, a folder or "none": find what today's wording broke since that one.
    """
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
        if against is not None:
            return run_against(opened, request, str(against), progress or (lambda _: None))
        if request.resume and (name := resumed_base(opened, request)):
            raise LadderError(f"the run to resume is against {name}; give that as `against` too")
        return run_and_report(opened, request, progress)


def base_to_resume(suite: Where, level: Levels, tier: Names, behaviour: Names) -> str | None:
    """What `--resume` implies for `--against`."""
    request = Request(levels=as_levels(level), tiers=as_names(tier), behaviours=as_names(behaviour))
    with open_suite(suite) as opened:
        return resumed_base(opened, request)


def plan(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    against: Path | str | None = None,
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
        against = resumed_base(opened, request) if against is None and request.resume else against
        if against is not None:
            return plan_against(opened, request, str(against))
        job = prepare(opened, request)
        plan, resumed = job.plan, job.resumed
        if _is_by_need(job):
            plan, resumed = Rounds(_whole_request(job)).least(), None
        return estimate.estimates(job.opened, plan, request.concurrency, resumed)


def run_and_report(opened: OpenSuite, request: Request, progress: Listener | None) -> Report:
    job, listener = prepare(opened, request), progress or (lambda _: None)
    if _is_by_need(job):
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


def _is_by_need(job: Job) -> bool:
    return job.request.by_need or bool(job.resumed and job.resumed.asked)


def _whole_request(job: Job) -> Job:
    """In place of a resumed run, all that the command which began it was asked to do."""
    if not job.resumed:
        return job
    flags = {} if job.request.by_need else json.loads(job.resumed.asked)
    return prepare(job.opened, evolve(job.request, resume=False, until_decided=False, **flags))


def _by_need(job: Job, listener: Listener) -> Report:
    """The result is the status of the levels, since no one run has all their scenarios."""
    job, resumed = _whole_request(job), job if job.resumed else None
    check_frozen(job.opened.suite, job.opened.lock())
    rounds = Rounds(job)
    rounds.play(listener, resumed)
    if not rounds.runs:
        history.record(job.opened.suite.root, job.opened.store)
    report = _ladder(job)
    return evolve(
        report,
        runs=tuple(rounds.runs),
        spend=rounds.spend,
        notices=(*rounds.notices, *report.notices),
        gate=job.request.until_clear,
    )
