"""Set up `run --against`, or take up the one that was cut off."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve

from ladder.core.errors import LadderError
from ladder.engine import estimate, resume
from ladder.engine.events import Listener
from ladder.engine.executor import load_code
from ladder.engine.plan import Request
from ladder.features.run import series
from ladder.features.run.against import Search, played_to_the_end
from ladder.features.run.base import Base, open_base
from ladder.features.run.difference import Against, summarise
from ladder.features.run.job import admit, prepare
from ladder.features.run.series import Series, Stopped
from ladder.store.opened import OpenSuite
from ladder.suite.load import with_wording

_NOT_WITH = ("climb", "canary", "until_decided", "changed", "until_clear")


def resumed_base(opened: OpenSuite, request: Request) -> str | None:
    """The REF of the `--against` that a plain `--resume` would go on with, if it is one."""
    run = resume.find(opened, request)
    return str(series.asked_again(run, request)[1]["against"]) if run.part == "against" else None


def run_against(opened: OpenSuite, request: Request, name: str, listener: Listener) -> Against:
    with _set_up(opened, request, name, listener) as (runs, base, search):
        admit(runs.job)
        try:
            search.run()
        except Stopped as why:
            return summarise(runs, base, search, str(why))
        return summarise(runs, base, search, "")


def plan_against(opened: OpenSuite, request: Request, name: str) -> list[estimate.Estimate]:
    """The least that it would play: the screen of the scenarios that are not skipped."""
    with _set_up(opened, request, name, lambda _: None) as (runs, _, search):
        plan = runs.plan(search.candidate.suite, dict.fromkeys(search.touched, search.reps))
        return estimate.estimates(runs.job.opened, plan, request.concurrency)


@contextmanager
def _set_up(
    opened: OpenSuite, request: Request, name: str, listener: Listener
) -> Iterator[tuple[Series, Base, Search]]:
    if flag := next((each for each in _NOT_WITH if getattr(request, each)), None):
        raise LadderError(f"--against chooses its own trials; drop --{flag.replace('_', '-')}")
    asked, source = "", name
    if request.resume:
        run = series.latest(
            opened.store,
            lambda r: r.part == "against" and series.asked_again(r, request)[1]["against"] == name,
            f"run against {name}",
        )
        asked, (request, flags) = run.asked, series.asked_again(run, request)
        source = flags["source"]
        if flags["wording"] and not opened.suite.variant:
            opened = opened.as_suite(with_wording(opened.suite, flags["wording"]))
    job, suite = prepare(opened, request), opened.suite
    load_code(suite)  # The first code to be loaded keeps its plain names, and that must be today's.
    with open_base(suite, source, job.plan.tiers, request.behaviours) as base:
        if request.executor == "ray" and any(each.home for each in base.suite.tiers.values()):
            raise LadderError(f"the agent's code in {name} cannot be sent; drop --executor ray")
        base = base if base.is_none else evolve(base, name=name)
        own = {"against": name, "source": base.source, "wording": suite.variant}
        plan = evolve(
            job.plan,
            part="against",
            asked=asked or series.as_asked(request, job.plan.tiers, **own),
            scenarios={n: played_to_the_end(s, base) for n, s in job.plan.scenarios.items()},
        )
        runs = Series(evolve(job, plan=plan), listener)
        yield runs, base, Search(runs, base)
