"""Decide what to play, refuse what could not give a sound verdict, play it, and report."""

from typing import TypedDict, Unpack

from attrs import evolve, frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Run
from ladder.core.suite import Suite
from ladder.core.text import capped, listed
from ladder.engine import estimate, resume
from ladder.engine.blocking import wait_for
from ladder.engine.events import Listener
from ladder.engine.plan import ExecutorName, Plan, Request, check_means, make_plan
from ladder.engine.run import play
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.dry_run.dry_run import rehearse
from ladder.features.dry_run.skills import untestable
from ladder.features.freeze import freeze as freezing
from ladder.features.status.report import Report
from ladder.features.status.status import ladder_report, run_report
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.load import load, with_wording
from ladder.suite.lock import remember_played
from ladder.suite.surface import check_frozen, check_levels, check_seals


class RunOptions(TypedDict, total=False):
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
        return estimate.estimates(job.opened, job.plan, request.concurrency, job.resumed)


def run_and_report(opened: OpenSuite, request: Request, progress: Listener | None) -> Report:
    job = prepare(opened, request)
    if not job.plan.cells:
        # `--climb` found every level clear, which only the frozen levels can say.
        check_levels(opened.suite, opened.lock())
        tiers = request.tiers or [opened.suite.tier().name]
        return ladder_report(opened, request.levels, tiers, request.behaviours)
    id, notices = execute(job, progress or (lambda _: None))
    notices = [*job.plan.notices, *notices]
    return run_report(job.opened, opened.store.run(id), notices, job.plan.left_out)


@frozen
class Job:
    """A request, with all that it will play."""

    opened: OpenSuite
    """With the wording that the run uses."""
    request: Request
    plan: Plan
    resumed: Run | None = None


def prepare(opened: OpenSuite, request: Request) -> Job:
    if request.resume:
        return _resumed(opened, request)
    plan = make_plan(opened, request)
    if opened.suite.many:
        shipped = _shipped(opened.suite)
        faults = {
            each: untestable(shipped, own, plan.tiers) for each, own in plan.scenarios.items()
        }
        plan = plan.without(opened.suite, faults)
    if broken := list(opened.suite.wording.broken):
        notice = f"Not offered as skills: {listed(broken, 6)}. `ladder dry-run` says why."
        plan = evolve(plan, notices=(*plan.notices, notice))
    if request.climb:
        statuses = opened.statuses()
        cells = tuple(c for c in plan.cells if not statuses[c.key].clear_on(c.fingerprint))
        scenarios = {each.level_id: plan.scenarios[each.level_id] for each in cells}
        plan = evolve(plan, cells=cells, scenarios=scenarios)
    if request.canary and plan.cells:
        _, flaky = estimate.track_record(opened, plan.cells[:1])
        level = plan.cells[0].level_id
        cells = tuple(evolve(each, reps=1) for each in plan.cells if each.level_id == level)
        canary = estimate.canary(plan.scenarios[level], flaky)
        plan = evolve(plan, cells=cells, scenarios={level: canary}, left_out=())
    return Job(opened, request, plan)


def _resumed(opened: OpenSuite, request: Request) -> Job:
    run = resume.find(opened, request)
    if request.until_decided and not run.until_decided:
        raise LadderError(f"run {run.id} began without --until-decided, and must end so")
    if run.variant and not opened.suite.variant:
        opened = opened.as_suite(with_wording(opened.suite, run.variant))
    request = evolve(request, until_decided=run.until_decided)
    return Job(opened, request, resume.plan_again(opened, run), run)


def execute(job: Job, listener: Listener) -> tuple[int, list[str]]:
    """Apply the guards and play. Gives the run's id, and why it stopped short if it did."""
    suite, plan = job.opened.suite, job.plan
    _guard(job.opened, plan)
    if not job.request.reserve:
        played = {each.pair for each in plan.every_scenario}
        remember_played(suite.root, (pair for pair in suite.pairs if pair.name in played))
    return wait_for(play(job.opened, job.request, plan, job.resumed, listener))


def _shipped(suite: Suite) -> Suite:
    """A variant may lack a skill on purpose, so the checker is tried against what ships."""
    return suite if suite.variant is None else with_wording(suite, None)


def _guard(opened: OpenSuite, plan: Plan) -> None:
    """All that can refuse a run before it spends anything."""
    suite = opened.suite
    (check_seals if plan.draft else check_frozen)(suite, opened.lock())
    check_means(suite, plan)
    shipped = _shipped(suite)
    pairs = [pair for pair in shipped.pairs if pair.level_id in plan.scenarios]
    if found := wait_for(rehearse(shipped, pairs, thorough=False, tiers=plan.tiers)).contradictions:
        lines = "".join(f"\n  {line}" for line in capped(found, 10))
        raise Refused(f"the checker fails its dry run:{lines}\nSee `ladder dry-run`.")
