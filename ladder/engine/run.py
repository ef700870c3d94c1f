"""Play a plan: store it, open the executor, play each tier, and record what was decided."""

import subprocess
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from attrs import evolve
from filelock import Timeout

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.files import beneath
from ladder.core.results import Cell, Planned, Run
from ladder.core.suite import Scenario, Suite, judge_tiers, user_tiers
from ladder.engine import estimate, exposure
from ladder.engine.blocking import together
from ladder.engine.events import Listener, Started
from ladder.engine.executor import Executor, StoredAsks, in_process
from ladder.engine.plan import Plan, Request
from ladder.engine.recording import record
from ladder.engine.scheduler import LevelScheduler
from ladder.engine.session import Session
from ladder.store.history import run_lock
from ladder.store.opened import OpenSuite
from ladder.store.store import Store
from ladder.suite.fingerprint import scenario_checkers, task_digests
from ladder.suite.lines import now
from ladder.workspace import scratch


class RunStopped(LadderError):
    """A set-up fault ended a tier's trials."""

    def __init__(self, fault: str, remedy: str = "") -> None:
        super().__init__("\n".join(filter(None, (fault, remedy))))
        self.fault = fault


async def play(
    opened: OpenSuite, request: Request, plan: Plan, resumed: Run | None, listener: Listener
) -> tuple[int, list[str]]:
    """The run's id, and a notice for each thing that stopped it short. No guard is applied here."""
    scratch.sweep()
    async with _session(opened, request, plan, resumed, listener) as session:
        await together(_play_tier(session, plan, tier) for tier in plan.tiers)
    return session.run.id, list(_why_it_stopped(session))


def _open_executor(
    suite: Suite, request: Request, plan: Plan, asks: StoredAsks
) -> AbstractAsyncContextManager[Executor]:
    scenarios = plan.every_scenario
    tiers = [*plan.tiers, *judge_tiers(scenarios), *user_tiers(suite, scenarios)]
    if request.concurrency:
        # An API agent limits its own requests to its tier's concurrency.
        wider = {n: evolve(suite.tiers[n], concurrency=request.concurrency) for n in plan.tiers}
        suite = evolve(suite, tiers={**suite.tiers, **wider})
    if request.executor == "ray":
        from ladder.engine.ray.executor import on_cluster

        return on_cluster(suite, scenarios, tiers, asks, request.until_decided)
    return in_process(suite, tiers, asks, request.until_decided)


@asynccontextmanager
async def _session(
    opened: OpenSuite, request: Request, plan: Plan, run: Run | None, listener: Listener
) -> AsyncIterator[Session]:
    suite, store = opened.suite, opened.store
    asks = StoredAsks(store)
    async with _open_executor(suite, request, plan, asks) as executor:
        run = run or _store_plan(suite, request, store, plan)
        asks.run = run.id
        scenarios = {each.id: each for each in plan.every_scenario}
        session = Session(
            opened, request, run, executor, asks, scenarios, store.planned(run.id), listener
        )
        with _sole_runner(suite.root, run):
            store.set_recorded(run.id, None)
            try:
                yield session
            finally:
                record(
                    suite.root, store, run, [each for each in session.schedulers if each.evidence]
                )
                asks.store_the_rest()
            if run.reserve:
                exposure.release_unseen(session)


def _store_plan(suite: Suite, request: Request, store: Store, plan: Plan) -> Run:
    """The snapshot holds only the pairs that will run, so no fresh reserve text is stored."""
    scenarios = plan.every_scenario
    names, fixtures = {s.pair for s in scenarios}, {None, *(s.fixture for s in scenarios)}
    others = {pair.path for pair in suite.pairs if pair.name not in names}
    files = {
        path: file
        for path, file in suite.files.items()
        if path not in others and layout.fixture_of(path) in fixtures
    }
    for tree in (*suite.code.values(), *(tier.source for tier in suite.tiers.values())):
        files |= beneath("code", tree)
    del files[layout.CONFIG]  # A tier's `env` may hold a key.
    tasks, checkers = task_digests(scenarios), scenario_checkers(suite, scenarios)
    planned = (
        Planned(s.id, s.level, s.pinned, s.prompt, tasks[s.id], checkers[s.id]) for s in scenarios
    )
    commit = plan.commit or _git_commit(suite.root)
    with store.writing():
        run = Run(
            id=0,
            uid=uuid.uuid4().hex[:12],
            started=now(),
            cells=plan.cells,
            surface=store.put_tree(files),
            wording=store.put_tree(suite.wording.files),
            variant=suite.variant,
            uncounted=plan.uncounted,
            reserve=request.reserve,
            until_decided=request.until_decided,
            climb=request.climb,
            commit=commit,
            part=plan.part,
            asked=plan.asked,
        )
        return store.add_run(run, list(planned), plan.reps)


def _git_commit(root: Path) -> str | None:
    with suppress(OSError):
        command = ["git", "rev-parse", "--short", "--verify", "--quiet", "HEAD"]
        done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
        return done.stdout.strip() or None
    return None


@contextmanager
def _sole_runner(root: Path, run: Run) -> Iterator[None]:
    """Two commands that resumed one run would each pay for its trials."""
    lock = run_lock(root, run.id)
    try:
        lock.acquire()
    except Timeout:
        raise LadderError(f"run {run.id} is still going in another command") from None
    try:
        yield
    finally:
        lock.release()


async def _play_tier(session: Session, plan: Plan, tier: str) -> None:
    store, cells = session.opened.store, [cell for cell in plan.cells if cell.tier == tier]
    if not session.run.climb:
        await _play_cells(session, plan, cells)
        return
    ladders: dict[str, list[Cell]] = {}
    for cell in cells:
        ladders.setdefault(cell.behaviour, []).append(cell)
    while lowest := [own.pop(0) for own in ladders.values() if own]:
        if below := [each.cell for each in session.schedulers if each.cell.tier == tier]:
            lowest = [evolve(c, model=below[-1].model, version=below[-1].version) for c in lowest]
        for each in await _play_cells(session, plan, lowest):
            if each.status != "pass":
                above = ladders.pop(each.cell.behaviour)
                # The levels above stay in the plan only while a resumed run could still reach them.
                if each.status == "fail" or not estimate.unfinished(store, session.run, each.cell):
                    store.forget_cells(session.run, above)


async def _play_cells(session: Session, plan: Plan, cells: Sequence[Cell]) -> list[LevelScheduler]:
    run = session.run
    failed, flaky = estimate.track_record(session.opened, cells)
    priority = failed if run.until_decided else None
    schedulers = [
        LevelScheduler(cell, await session.grade_leftovers(cell), run.until_decided, priority)
        for cell in cells
    ]
    canary: list[Scenario] = []
    if first := next((each for each in schedulers if each.waiting), None):
        waiting = [each for each in plan.scenarios[first.cell.level_id] if first.waits(each.id)]
        canary = estimate.canary(waiting, failed if run.until_decided else flaky)
    session.schedulers += schedulers
    if run.reserve:
        exposure.expose(session, plan, cells)
    trials = sum(scheduler.waiting for scheduler in schedulers)
    session.listener(Started(run.id, trials, session.accounts))
    await session.play_tier(cells[0].tier, schedulers, canary)
    return schedulers


def _why_it_stopped(session: Session) -> Iterator[str]:
    command = "ladder reserve run --resume" if session.run.reserve else session.request.resume_with
    again = f"`{command}` goes on from here"
    kept = any(each.evidence for each in session.schedulers)
    faults = session.faults | session.asks.faults
    for tier, fault in faults.items():
        if fault.cause != "quota":
            raise RunStopped(f"tier {tier}: {fault}", f"Once it is mended, {again}." * kept)
        yield f"Tier {tier} stopped: {fault}. Later, {again}."
    for tier in session.lost:
        if not faults and (outage := session.outage(tier)):
            yield f"Tier {tier} stopped: {outage}. Later, {again}."
    if session.stopped and (session.cut or any(each.waiting for each in session.schedulers)):
        limit = session.asks.limit
        if limit.refusal and not limit.reached:
            raise RunStopped(limit.refusal, f"{again}." * (kept or not session.run.reserve))
        yield f"Stopped: {session.stopped}. {again}."
