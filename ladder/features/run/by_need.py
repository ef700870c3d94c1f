"""`--changed` and `--until-clear`: run after run of only what is needed, within one budget."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from attrs import Factory, define, evolve

from ladder.core import evidence
from ladder.core.errors import LadderError
from ladder.core.evidence import Standing
from ladder.core.results import Cell, CellKey, Spend
from ladder.core.text import listed
from ladder.engine.budget import cannot_hold
from ladder.engine.events import Listener
from ladder.engine.plan import Plan, Request
from ladder.features.run.job import Job, execute
from ladder.store.queries import has_grading
from ladder.suite.status import LevelStatus

Reps: TypeAlias = Mapping[str, int]
"""By scenario."""


@define
class Rounds:
    job: Job
    """Its plan has every scenario of the levels that were asked for."""
    runs: list[int] = Factory(list)
    notices: list[str] = Factory(list)
    _played: dict[CellKey, Counter[str]] = Factory(lambda: defaultdict(Counter))

    @property
    def spend(self) -> Spend:
        return sum(map(self.job.opened.store.spend, self.runs), Spend())

    def least(self) -> Plan:
        """All that would be played if every trial passed."""
        return self._plan(lambda each: each.passes_short, climb=False)

    def play(self, listener: Listener, resumed: Job | None = None) -> None:
        store, request = self.job.opened.store, self.job.request
        job = resumed or self._next()
        earlier = store.spend(job.resumed.id) if job.resumed else Spend()
        trials, dollars = 0, 0.0
        while job.plan.cells:
            if why := _exhausted(request, trials, dollars):
                self.notices.append(
                    f"Stopped: {why} was reached. The same command goes on from here."
                )
                return
            limited = evolve(job.request, spent=(trials, dollars), climb=False)
            id, stopped = execute(evolve(job, request=limited), listener)
            self.runs.append(id)
            spend = self.spend
            trials = spend.attempts - earlier.attempts
            dollars = (spend.usage.cost or 0) - (earlier.usage.cost or 0)
            unknown = spend.usage.unknown and not earlier.usage.unknown
            self.notices += stopped
            answered = any(has_grading(store, id, cell) for cell in job.plan.cells)
            for cell in job.plan.cells if not job.resumed else ():
                self._played[cell.key].update(job.plan.reps(cell))
            # With no pass or failure in a whole run, another would only pay for more of the same.
            if not (stopped or answered):
                self.notices.append(
                    f"No trial of run {id} was decided: `ladder report --run {id}`."
                )
            if stopped or not answered:
                return
            job = self._next()
            if job.plan.cells and unknown and request.max_cost is not None:
                raise LadderError(cannot_hold(job.plan.tiers[0]))
        self.notices += self._given_up()

    def _next(self) -> Job:
        plan = self._plan(lambda each: each.next_reps, self.job.request.climb)
        return evolve(self.job, plan=plan)

    def _plan(self, reps: Callable[[Standing], int], climb: bool) -> Plan:
        whole, statuses = self.job.plan, self.job.opened.statuses(here=True)
        chosen: dict[CellKey, Reps] = {}
        waiting: set[tuple[str, str]] = set()
        for cell in (c for c in whole.cells if (c.tier, c.behaviour) not in waiting):
            status = statuses[cell.key]
            if wanted := self._wanted(cell, status, reps):
                chosen[cell.key] = wanted
            done = status.clear or (self.job.request.changed and status.status == "pass")
            if climb and (wanted or not done):
                waiting.add((cell.tier, cell.behaviour))
        return whole.only(chosen)

    def _wanted(self, cell: Cell, status: LevelStatus, reps: Callable[[Standing], int]) -> Reps:
        played, standings = self._played[cell.key], status.standings
        if self.job.request.changed:
            return {
                id: cell.reps for id, each in standings.items() if not (each.latest or played[id])
            }
        scenarios = {each.id: each for each in self.job.plan.scenarios[cell.level_id]}
        needed = set(evidence.needed_to_clear(scenarios, standings, cell.bar, played))
        return {
            id: min(reps(standings[id]), evidence.MOST_TRIALS - played[id])
            for id in scenarios
            if id in needed
        }

    def _given_up(self) -> Iterator[str]:
        statuses = self.job.opened.statuses(here=True) if self.job.request.until_clear else {}
        ids = [
            id
            for cell in self.job.plan.cells
            if (status := statuses.get(cell.key)) and not (status.clear or status.held)
            for id, each in status.standings.items()
            if evidence.given_up(each, self._played[cell.key][id])
        ]
        if ids:
            yield f"Gave up on {listed(list(dict.fromkeys(ids)), 6)}: too many trials did not pass."


def _exhausted(request: Request, trials: int, dollars: float) -> str:
    if request.max_trials is not None and trials >= request.max_trials:
        return f"--max-trials {request.max_trials}"
    if request.max_cost is not None and dollars >= request.max_cost:
        return f"--max-cost {request.max_cost:g}"
    return ""
