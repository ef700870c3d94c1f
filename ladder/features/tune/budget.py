"""The runs of a search for wording, all on one tier's run-set and within one budget."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, get_args

from attrs import Factory, define, evolve, frozen

from ladder.core import rules
from ladder.core.errors import LadderError
from ladder.core.results import Run, Spend, Trial
from ladder.core.suite import LevelId, Suite
from ladder.core.transcript import LOST
from ladder.engine import resume
from ladder.engine.budget import CostLimit, cannot_hold
from ladder.engine.events import Listener, Progress, Started
from ladder.engine.plan import Request
from ladder.features.drafting.model import DraftingModel
from ladder.features.run.job import Job, execute, prepare
from ladder.features.tune.journal import Journal
from ladder.features.tune.scores import Score
from ladder.store.opened import OpenSuite
from ladder.suite.status import LevelStatuses, level_statuses

DEFAULT_ROUNDS = 8
DEFAULT_TRIALS = 1000
DEFAULT_COST = 20.0
_ROUNDING = 1e-6

Purpose: TypeAlias = Literal["races", "confirmation", "others"]
Wanted: TypeAlias = Mapping[LevelId, Mapping[str, int]]
"""Each level's scenarios, with their reps."""
COUNTED = Request(until_clear=True)


@frozen(kw_only=True)
class Budget:
    rounds: int = DEFAULT_ROUNDS
    trials: int = DEFAULT_TRIALS
    cost: float | None = None
    """US dollars. Left out, it is `DEFAULT_COST` for whatever has a known price."""
    _usual_trials: int = DEFAULT_TRIALS
    """What `trials` is by default in this suite."""

    def __attrs_post_init__(self) -> None:
        if not all(each > 0 for each in (self.rounds, self.trials, self.dollars)):
            raise LadderError("a budget's rounds, trials and cost must be above 0")

    @property
    def dollars(self) -> float:
        return DEFAULT_COST if self.cost is None else self.cost

    def flags(self) -> str:
        """Without them, a resumed search could spend more than the user allowed."""
        flags = f" --rounds {self.rounds}" * (self.rounds != DEFAULT_ROUNDS)
        flags += f" --max-trials {self.trials}" * (self.trials != self._usual_trials)
        return flags if self.cost is None else f"{flags} --max-cost {self.cost:g}"


class Halt(Exception):
    """The search cannot go on. `undecided`: for want of evidence, not of budget.

    `resumable`: a later try may get that evidence.
    """

    def __init__(self, reason: str, undecided: bool = False, resumable: bool = False) -> None:
        super().__init__(reason)
        self.undecided = undecided
        self.resumable = resumable


@define
class BudgetedRuns:
    opened: OpenSuite
    tier: str
    budget: Budget
    proposer: DraftingModel
    listener: Listener
    journal: Journal
    runs: dict[Purpose, list[Run]] = Factory(lambda: {each: [] for each in get_args(Purpose)})
    _unpriced: str = ""
    """A tier that spent an unknown sum in this command. To resume is to accept an earlier one."""

    def __attrs_post_init__(self) -> None:
        self.proposer.limit.most = self.budget.cost

    def spend(self, *purposes: Purpose) -> Spend:
        return sum((self._spend(run) for each in purposes for run in self.runs[each]), Spend())

    def _spend(self, run: Run) -> Spend:
        spend, noted = self.opened.store.spend(run.id), self.journal.cost(run)
        if noted <= (spend.usage.cost or 0) + _ROUNDING:
            return spend
        return evolve(spend, usage=evolve(spend.usage, cost=noted))

    def left(self) -> tuple[int, float]:
        """The trials and dollars that may still be spent. Raises `Halt` if there are none."""
        spent = self.spend(*self.runs)
        trials = self.budget.trials - spent.attempts
        dollars = self.budget.dollars - ((spent.usage + self.proposer.usage).cost or 0)
        if trials <= 0:
            raise Halt(f"--max-trials {self.budget.trials} was reached")
        if dollars <= 0:
            raise Halt(f"--max-cost {self.budget.dollars:g} was reached")
        if self.budget.cost is not None and (
            tier := self.proposer.limit.unpriced or self._unpriced
        ):
            raise LadderError(cannot_hold(tier))
        return trials, dollars

    def measure(
        self,
        score: Score,
        levels: Sequence[LevelId],
        ids: Sequence[str] = (),
        purpose: Purpose = "races",
    ) -> Score:
        """Every rep, uncounted."""
        request = Request(scenarios=ids, uncounted="tuning")
        return score.with_trials(self._run(score.suite, levels, request, purpose))

    def decide(self, score: Score, levels: Sequence[LevelId], purpose: Purpose) -> Score:
        """The untried scenarios, uncounted, until each of these levels is decided."""
        ids = [id for level in levels for id in score.untried(level)]
        request = Request(scenarios=ids, until_decided=True, uncounted="tuning")
        return score.with_trials(self._run(score.suite, levels, request, purpose))

    def race(
        self, score: Score, before: Score, levels: Sequence[LevelId], purpose: Purpose = "races"
    ) -> Score:
        """Decide the untried scenarios, but only until something is broken."""
        for level in levels:
            # A run ends once its level is decided, and the other scenarios must still be compared.
            while score.untried(level) and not score.broken(before, levels):
                score = self.decide(score, [level], purpose)
        return score

    def repeat(
        self, suite: Suite, level: LevelId, reps: Mapping[str, int], purpose: Purpose
    ) -> list[Trial]:
        """So many fresh trials of each scenario, uncounted, with none left out."""
        request = Request(scenarios=list(reps), reps=max(reps.values()), uncounted="tuning")
        return self._run(suite, [level], request, purpose, {level: reps})

    def statuses(self, suite: Suite) -> LevelStatuses:
        """At this point of the search. One that resumes has later runs in its history already."""
        later = self.journal.runs_ahead
        lines = [line for line in self.opened.history() if line.run not in later]
        return level_statuses(suite, lines, here=True)

    def confirm(self, suite: Suite, wanted: Wanted) -> list[Trial]:
        """One fresh run, which counts."""
        return self._run(suite, list(wanted), COUNTED, "confirmation", wanted)

    def _run(
        self,
        suite: Suite,
        levels: Sequence[LevelId],
        request: Request,
        purpose: Purpose,
        only: Wanted | None = None,
    ) -> list[Trial]:
        request = evolve(
            request,
            tiers=[self.tier],
            behaviours=[suite.name_of(each.behaviour) for each in levels],
            levels=[each.number for each in levels],
            # A run stops at a cost that is not known, which a default must not cause.
            known_cost_only=self.budget.cost is None,
        )
        # A run from before the search was cut off counts towards the budget.
        if begun := self.journal.take_run(suite, request):
            self.runs[purpose].append(begun)
        trials, dollars = self.left()
        request = evolve(request, max_trials=trials, max_cost=dollars)
        played = self.opened.store.trials(begun.id) if begun else []
        # Only the last is played on: the search has already acted on what the others showed.
        if not begun or self.journal.caught_up or _gaps(played, request):
            played = self._execute(suite, request, begun, self.runs[purpose], only)
        if wanted := _gaps(played, request):
            self.left()
            if lost := [each for each in played if each.cause in LOST]:
                again = any(map(rules.unplayed, wanted))
                raise Halt(f"trials were lost: {lost[-1].reason}", undecided=True, resumable=again)
            raise Halt(f"--max-cost {self.budget.dollars:g} was reached")
        return played

    def _execute(
        self,
        suite: Suite,
        request: Request,
        begun: Run | None,
        runs: list[Run],
        only: Wanted | None,
    ) -> list[Trial]:
        opened, run, noted = self.opened.as_suite(suite), begun, 0.0

        def listen(event: Progress) -> None:
            nonlocal run
            # Noted as it starts, so that a run that is interrupted is in the account too.
            if isinstance(event, Started):
                if run is None:
                    runs.append(run := opened.store.run(event.run))
                    self.journal.add_run(suite, request, run)
                self.journal.playing(run)
            self.listener(event)

        def on_spend(limit: CostLimit) -> None:
            nonlocal noted
            self._unpriced = self._unpriced or limit.unpriced
            if run and limit.spent and limit.spent > noted:
                self.journal.add_cost(run, limit.spent - noted)
                noted = limit.spent

        watched = evolve(request, on_spend=on_spend)
        if begun:
            job = Job(opened, watched, resume.plan_again(opened, begun), begun)
        else:
            job = prepare(opened, watched)
            if only:
                chosen = {cell.key: only[cell.level_id] for cell in job.plan.cells}
                job = evolve(job, plan=job.plan.only(chosen))
        id, _ = execute(job, listen)
        return opened.store.trials(id)


def _gaps(played: Sequence[Trial], request: Request) -> list[Trial]:
    """Unplayed or lost trials, which say nothing about the wording.

    A scenario with a majority can do without them, unless a number of reps was asked for.
    """
    tallies = rules.tallies(played).items()
    undecided = {id for id, each in tallies if request.reps or each.status == "inconclusive"}
    wanted = (each for each in played if each.scenario in undecided and not each.skipped)
    return [each for each in wanted if each.attempt is None or each.cause in LOST]
