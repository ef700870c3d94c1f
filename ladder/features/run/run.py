"""A run from end to end: guards, the stored plan, the trials, and the record of its results."""

import subprocess
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from attrs import evolve, frozen
from filelock import FileLock, Timeout

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Cell, Planned, Run
from ladder.core.suite import Suite
from ladder.engine import estimate, exposure, resume
from ladder.engine.blocking import together
from ladder.engine.events import Listener, Started
from ladder.engine.executor import Executor, StoredAsks, in_process, judge_tiers, user_tiers
from ladder.engine.plan import Plan, Request, check_means, make_plan
from ladder.engine.recording import record
from ladder.engine.scheduler import LevelScheduler
from ladder.engine.session import Session
from ladder.features.dry_run import dry_run
from ladder.store.store import Store
from ladder.suite import edits
from ladder.suite.fingerprint import scenario_checkers, task_digests
from ladder.suite.freeze import check_frozen, check_seals
from ladder.suite.lines import now
from ladder.suite.load import load
from ladder.suite.lock import read_lock, remember_drafts
from ladder.suite.status import level_statuses
from ladder.workspace import scratch


@frozen
class Ran:
    suite: Suite
    """With the wording that the run used."""
    run: int | None
    """None if there was nothing to run."""
    notices: tuple[str, ...] = ()


async def guard(suite: Suite, plan: Plan) -> None:
    """All that can refuse a run before it spends anything."""
    if plan.uncounted == "draft":
        check_seals(suite, read_lock(suite.root))
    else:
        check_frozen(suite)
    check_means(suite, plan)
    # A variant may lack a skill on purpose, so the checker is tried against what ships.
    shipped = suite if suite.variant is None else load(suite.root)
    pairs = [pair for pair in shipped.pairs if pair.level in plan.scenarios]
    if found := (await dry_run.rehearse(shipped, pairs, thorough=False)).contradictions:
        listed = "".join(f"\n  {line}" for line in found[:10])
        raise Refused(f"the checker fails its dry run:{listed}\nSee `ladder dry-run`.")


def prepare(suite: Suite, store: Store, request: Request) -> tuple[Suite, Plan, Run | None]:
    """What a request will play: on which wording, which cells, and in which run if it resumes."""
    if request.resume:
        run = resume.find(store, request)
        if request.until_decided and not run.until_decided:
            raise LadderError(f"run {run.id} began without --until-decided, and must end so")
        suite = load(suite.root, run.variant) if run.variant and not suite.variant else suite
        return suite, resume.plan_again(suite, store, run), run
    plan = _climbing(suite, make_plan(suite, request), request)
    return suite, _canary_only(suite, store, plan) if request.canary and plan.cells else plan, None


async def execute(suite: Suite, request: Request, listener: Listener = lambda _: None) -> Ran:
    with Store(suite.root) as store:
        suite, plan, run = prepare(suite, store, request)
    if not plan.cells:
        return Ran(suite, None)
    await guard(suite, plan)
    request = evolve(request, until_decided=run.until_decided) if run else request
    with Store(suite.root, create=True) as store:
        if plan.uncounted == "draft":
            played = {each.pair for each in plan.every_scenario}
            remember_drafts(suite.root, (pair for pair in suite.pairs if pair.name in played))
        scratch.sweep()
        async with _session(suite, request, store, plan, run, listener) as session:
            await together(_play_tier(session, plan, tier) for tier in plan.tiers)
        return Ran(suite, session.run.id, (*plan.notices, *_why_it_stopped(session)))


def _climbing(suite: Suite, plan: Plan, request: Request) -> Plan:
    if not request.climb:
        return plan
    ladder = level_statuses(suite)
    cells = tuple(c for c in plan.cells if ladder[c.tier, c.level].streak.standing != "clear")
    return evolve(plan, cells=cells, scenarios={c.level: plan.scenarios[c.level] for c in cells})


def _canary_only(suite: Suite, store: Store, plan: Plan) -> Plan:
    _, flaky = estimate.records(suite, store, plan.cells[0])
    level = plan.cells[0].level
    cells = tuple(evolve(cell, reps=1) for cell in plan.cells if cell.level == level)
    return evolve(
        plan, cells=cells, scenarios={level: estimate.canary(plan.scenarios[level], flaky)}
    )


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
    suite: Suite, request: Request, store: Store, plan: Plan, run: Run | None, listener: Listener
) -> AsyncIterator[Session]:
    asks = StoredAsks(store)
    async with _open_executor(suite, request, plan, asks) as executor:
        run = run or _store_plan(suite, request, store, plan)
        asks.run = run.id
        scenarios = {each.id: each for each in plan.every_scenario}
        session = Session(
            suite, request, store, run, executor, asks, scenarios, store.planned(run.id), listener
        )
        with _sole_runner(suite.root, run):
            try:
                yield session
            finally:
                for scheduler in session.schedulers:
                    if scheduler.evidence:
                        record(suite.root, run, scheduler)
            if run.reserve:
                exposure.release_unseen(session)


def _store_plan(suite: Suite, request: Request, store: Store, plan: Plan) -> Run:
    """The snapshot holds only the pairs that will run, so no fresh reserve text is stored."""
    scenarios = plan.every_scenario
    names, fixtures = {s.pair for s in scenarios}, {s.fixture for s in scenarios}
    others = {pair.path for pair in suite.pairs if pair.name not in names}
    files = {
        path: file
        for path, file in suite.files.items()
        if path not in others
        and (not path.startswith("fixtures/") or path.split("/")[1] in fixtures)
    }
    files |= {f"code/{path}": file for tree in suite.code.values() for path, file in tree.items()}
    del files["ladder.toml"]  # A tier's `env` may hold a key.
    tasks, checkers = task_digests(scenarios), scenario_checkers(suite, scenarios)
    planned = (
        Planned(s.id, s.level, s.pinned, s.prompt, tasks[s.id], checkers[s.id]) for s in scenarios
    )
    commit = _git_commit(suite.root)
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
        )
        return store.add_run(run, list(planned))


def _git_commit(root: Path) -> str | None:
    with suppress(OSError):
        command = ["git", "rev-parse", "--short", "--verify", "--quiet", "HEAD"]
        done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
        return done.stdout.strip() or None
    return None


@contextmanager
def _sole_runner(root: Path, run: Run) -> Iterator[None]:
    """Two commands that resumed one run would each pay for its trials."""
    lock = FileLock(edits.private_folder(root) / "runs" / f"{run.id}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise LadderError(f"run {run.id} is still going in another command") from None
    try:
        yield
    finally:
        lock.release()


async def _play_tier(session: Session, plan: Plan, tier: str) -> None:
    cells = [cell for cell in plan.cells if cell.tier == tier]
    if not session.run.climb:
        await _play_cells(session, plan, cells)
        return
    for at, cell in enumerate(cells):
        if below := [
            scheduler.cell for scheduler in session.schedulers if scheduler.cell.tier == tier
        ]:
            cell = evolve(cell, model=below[-1].model, version=below[-1].version)
        [scheduler] = await _play_cells(session, plan, [cell])
        if scheduler.status != "pass":
            # The levels above stay in the plan only while a resumed run could still reach them.
            if scheduler.status == "fail" or not estimate.unfinished(
                session.store, session.run, cell
            ):
                session.store.forget_cells(session.run, cells[at + 1 :])
            return


async def _play_cells(session: Session, plan: Plan, cells: Sequence[Cell]) -> list[LevelScheduler]:
    suite, store, run = session.suite, session.store, session.run
    schedulers: list[LevelScheduler] = []
    canary: list[str] = []
    for cell in cells:
        failed, flaky = estimate.records(suite, store, cell)
        trials = await session.grade_leftovers(cell)
        scheduler = LevelScheduler(
            cell, trials, run.until_decided, failed if run.until_decided else None
        )
        schedulers.append(scheduler)
        if not canary and scheduler.waiting:
            waiting = [each for each in plan.scenarios[cell.level] if scheduler.waits(each.id)]
            canary = [
                s.id for s in estimate.canary(waiting, failed if run.until_decided else flaky)
            ]
    session.schedulers += schedulers
    if run.reserve:
        exposure.expose(session, plan, cells)
    session.listener(Started(run.id, sum(scheduler.waiting for scheduler in schedulers)))
    await session.play_tier(cells[0].tier, schedulers, canary)
    return schedulers


def _why_it_stopped(session: Session) -> Iterator[str]:
    again = f"`ladder {'reserve ' * session.run.reserve}run --resume` goes on from here"
    for tier, fault in session.faults.items():
        if fault.cause != "quota":
            kept = (
                f"\nOnce it is mended, {again}."
                if any(b.evidence for b in session.schedulers)
                else ""
            )
            raise LadderError(f"tier {tier}: {fault}{kept}")
        yield f"Tier {tier} stopped: {fault}. Later, {again}."
    if session.stopped and any(scheduler.waiting for scheduler in session.schedulers):
        yield f"Stopped: {session.stopped}. {again}."
