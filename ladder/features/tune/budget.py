"""The runs of a search for wording, all on one tier's run-set and within one budget."""

from collections.abc import Sequence

from attrs import Factory, define, evolve, frozen

from ladder.core import rules
from ladder.core.errors import LadderError
from ladder.core.results import Run, Spend, Trial
from ladder.core.suite import LevelId, Suite
from ladder.core.transcript import LOST
from ladder.engine import resume
from ladder.engine.budget import cannot_hold
from ladder.engine.events import Listener, Progress, Started
from ladder.engine.plan import Request
from ladder.features.drafting.model import DraftingModel
from ladder.features.run.run import Job, execute, prepare
from ladder.features.tune.journal import Journal
from ladder.features.tune.scores import Score
from ladder.store.opened import OpenSuite

DEFAULT_ROUNDS = 8
DEFAULT_TRIALS = 1000
DEFAULT_COST = 20.0


@frozen(kw_only=True)
class Budget:
    rounds: int = DEFAULT_ROUNDS
    trials: int = DEFAULT_TRIALS
    cost: float | None = None
    """US dollars. Left out, it is `DEFAULT_COST` for whatever has a known price."""

    def __attrs_post_init__(self) -> None:
        if not all(each > 0 for each in (self.rounds, self.trials, self.dollars)):
            raise LadderError("a budget's rounds, trials and cost must be above 0")

    @property
    def dollars(self) -> float:
        return DEFAULT_COST if self.cost is None else self.cost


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
    races: list[int] = Factory(list)
    confirmations: list[int] = Factory(list)

    def __attrs_post_init__(self) -> None:
        self.proposer.limit.most = self.budget.cost

    def spend(self, runs: Sequence[int]) -> Spend:
        return sum(map(self.opened.store.spend, runs), Spend())

    def left(self) -> tuple[int, float]:
        """The trials and dollars that may still be spent. Raises `Halt` if there are none."""
        spent = self.spend([*self.races, *self.confirmations])
        trials = self.budget.trials - spent.attempts
        usage = spent.usage + self.proposer.usage
        dollars = self.budget.dollars - (usage.cost or 0)
        if trials <= 0:
            raise Halt(f"--max-trials {self.budget.trials} was reached")
        if dollars <= 0:
            raise Halt(f"--max-cost {self.budget.dollars:g} was reached")
        if self.budget.cost is not None and usage.unknown:
            raise LadderError(cannot_hold(self.proposer.limit.unpriced or self.tier))
        return trials, dollars

    def measure(self, score: Score, levels: Sequence[LevelId], ids: Sequence[str] = ()) -> Score:
        """Every rep, uncounted."""
        request = Request(
            levels=[each.number for each in levels], scenarios=ids, uncounted="tuning"
        )
        return score.with_trials(self._run(score.suite, request))

    def race(self, score: Score, before: Score, levels: Sequence[LevelId]) -> Score:
        """Decide the untried scenarios, uncounted, but only until something is broken."""
        for level in levels:
            # A run ends once its level is decided, and the other scenarios must still be compared.
            while (ids := score.untried(level)) and not score.broken(before, levels):
                request = Request(
                    levels=[level.number], scenarios=ids, until_decided=True, uncounted="tuning"
                )
                score = score.with_trials(self._run(score.suite, request))
        return score

    def confirm(self, score: Score, levels: Sequence[LevelId]) -> Score:
        """One fresh run, which counts."""
        return score.with_trials(
            self._run(score.suite, Request(levels=[each.number for each in levels]))
        )

    def _run(self, suite: Suite, request: Request) -> list[Trial]:
        # A run stops at a cost that is not known, which a default must not cause.
        request = evolve(request, tiers=[self.tier], known_cost_only=self.budget.cost is None)
        begun = self._begun(suite, request)
        trials, dollars = self.left()
        request = evolve(request, max_trials=trials, max_cost=dollars)
        played = self._execute(suite, request, begun)
        undecided = {
            id for id, each in rules.tallies(played).items() if each.status == "inconclusive"
        }
        wanted = [t for t in played if t.scenario in undecided and not t.skipped]
        # Neither gap says anything about the wording, so neither may decide between candidates.
        if any(each.attempt is None or each.cause in LOST for each in wanted):
            self.left()
            if lost := [each for each in played if each.cause in LOST]:
                again = any(map(rules.unplayed, wanted))
                raise Halt(f"trials were lost: {lost[-1].reason}", undecided=True, resumable=again)
            raise Halt(f"--max-cost {self.budget.dollars:g} was reached")
        return played

    def _begun(self, suite: Suite, request: Request) -> Run | None:
        """This request's run from before the search was cut off. It counts towards the budget."""
        if run := self.journal.take_run(suite, request):
            (self.races if request.uncounted else self.confirmations).append(run.id)
        return run

    def _execute(self, suite: Suite, request: Request, begun: Run | None) -> list[Trial]:
        runs = self.races if request.uncounted else self.confirmations
        opened = self.opened.as_suite(suite)
        # Only the last is played on: the search has already acted on what the others showed.
        if begun and not self.journal.caught_up:
            return opened.store.trials(begun.id)

        def listen(event: Progress) -> None:
            # Noted as it starts, so that a run that is interrupted is in the account too.
            if isinstance(event, Started) and event.run not in runs:
                runs.append(event.run)
                self.journal.add_run(suite, request, event.run)
            self.listener(event)

        if begun:
            job = Job(opened, request, resume.plan_again(opened, begun), begun)
        else:
            job = prepare(opened, request)
        id, _ = execute(job, listen)
        return self.opened.store.trials(id)
