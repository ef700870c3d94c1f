"""One run: decide what it plays, refuse what could not give a sound verdict, and play it."""

from attrs import evolve, frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Run
from ladder.core.suite import Suite
from ladder.core.text import capped, listed
from ladder.engine import estimate, resume
from ladder.engine.blocking import wait_for
from ladder.engine.events import Listener
from ladder.engine.plan import Plan, Request, check_means, make_plan
from ladder.engine.run import play
from ladder.engine.servers import check_recorded
from ladder.features.dry_run.rehearsal import rehearse
from ladder.features.dry_run.skills import untestable
from ladder.store.opened import OpenSuite
from ladder.suite.load import with_wording
from ladder.suite.lock import remember_played
from ladder.suite.surface import check_frozen, check_seals


@frozen
class Job:
    """A request, with all that it will play."""

    opened: OpenSuite
    """With the wording that the run uses."""
    request: Request
    plan: Plan
    resumed: Run | None = None


def prepare(opened: OpenSuite, request: Request) -> Job:
    check_recorded(opened.suite)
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
    if request.climb and not request.by_need:
        statuses = opened.statuses(here=True)
        cells = tuple(c for c in plan.cells if not statuses[c.key].clear)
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
    admit(job)
    return wait_for(play(job.opened, job.request, job.plan, job.resumed, listener))


def admit(job: Job) -> None:
    """Apply the guards, and note that its pairs can no longer be held out."""
    suite = job.opened.suite
    _guard(job.opened, job.plan)
    if not job.request.reserve:
        played = {each.pair for each in job.plan.every_scenario}
        remember_played(suite.root, (pair for pair in suite.pairs if pair.name in played))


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
