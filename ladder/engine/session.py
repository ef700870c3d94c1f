"""The central loop: take a slot, play it, store it, grade it, count it."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import Factory, define, evolve, frozen

from ladder.checks.grading import skills_tested
from ladder.core import rules
from ladder.core.results import Cell, CellKey, Grading, Planned, Run, Trial, pair_of
from ladder.core.suite import Scenario, judge_tiers, user_tiers
from ladder.core.transcript import FATAL, Proof, Transcript, Unknown, Usage
from ladder.engine.blocking import together
from ladder.engine.estimate import paid_so_far, ungraded
from ladder.engine.events import Finished, Listener, Skipped
from ladder.engine.executor import Executor, StoredAsks
from ladder.engine.plan import Request, shared_tasks
from ladder.engine.recording import record
from ladder.engine.scheduler import LevelScheduler
from ladder.models.window import Window
from ladder.store.opened import OpenSuite

Slots: TypeAlias = Sequence[tuple[LevelScheduler, Trial]]
"""The slots that one trial fills, each of another behaviour."""

_OUTAGE = 5
"""So many scenarios in a row must lose a trial before their provider is taken to be down."""
_COMPARING = frozenset({"against", "ablation", "tuning"})
"""In these runs, that one wording crashes is a finding."""


@frozen
class _Loss:
    scenario: str
    reason: str
    asked: set[str]
    """The tiers of its judges and simulated user that were down."""


@define
class Session:
    opened: OpenSuite
    request: Request
    run: Run
    executor: Executor
    asks: StoredAsks
    scenarios: Mapping[str, Scenario]
    planned: Mapping[str, Planned]
    listener: Listener
    schedulers: list[LevelScheduler] = Factory(list)
    faults: dict[str, Unknown] = Factory(dict)
    """By tier, what stopped it."""
    lost: dict[str, list[_Loss]] = Factory(dict)
    """By tier, the trials that were lost since whatever lost them last answered."""
    stopped: str = ""
    """Which budget was reached."""
    cut: bool = False
    """The limit on cost left a trial unfinished or unjudged."""
    usage: Usage = Usage()
    """Of the trials that have ended."""
    started: int = 0
    finished: int = 0
    accounts: dict[str, str] = Factory(dict)
    """By tier, the login that pays."""
    _playing: Counter[str] = Factory(Counter)
    """By tier."""
    _paid_before: tuple[float, int] = (0, 0)
    """The dollars and the trials of the run before it was resumed."""
    _by_cell: dict[CellKey, LevelScheduler] = Factory(dict)
    _sharing: dict[str, Sequence[Scenario]] = Factory(dict)
    """For a scenario, those of any behaviour that have its task."""

    def __attrs_post_init__(self) -> None:
        self.asks.limit.watcher = self.request.on_spend
        self.asks.limit.most = self.request.max_cost
        self.started, self.asks.limit.spent = self.request.spent[0], self.request.spent[1] or None
        self.asks.limit.known_only = self.request.known_cost_only
        if self.request.max_cost is not None:
            self._paid_before = paid_so_far(self.opened.store, self.run)
        for group in shared_tasks(list(self.scenarios.values())):
            self._sharing |= {each.id: group for each in group}
        # A cluster's workers have their own logins.
        if self.request.executor != "ray":
            suite, scenarios = self.opened.suite, list(self.scenarios.values())
            asked = (*judge_tiers(scenarios), *user_tiers(suite, scenarios))
            for name in dict.fromkeys([*(cell.tier for cell in self.run.cells), *asked]):
                if account := suite.tier(name).agent.account():
                    self.accounts[name] = account

    def outage(self, tier: str) -> str:
        """Why no trial starts on this tier. One in play that is answered ends the outage."""
        lost = self.lost.get(tier, [])
        scenarios = {each.scenario for each in lost}
        if len(lost) < _OUTAGE or len(scenarios) < min(_OUTAGE, len(self.scenarios)):
            return ""
        return f"{len(lost)} trials in a row were lost ({lost[-1].reason})"

    async def play_tier(
        self, tier: str, schedulers: Sequence[LevelScheduler], canary: Sequence[Scenario]
    ) -> None:
        """One rep of the canary's scenarios first, and the rest only if the set-up held."""
        for scheduler in schedulers:
            self._by_cell[scheduler.cell.key] = scheduler
            self._skip(scheduler.unwanted())
        places = self.request.concurrency or self.opened.suite.tiers[tier].concurrency
        results: list[Trial] = []
        while canary and not self.faults.get(tier):
            batch, canary = canary[:places], canary[places:]
            taken = [self._take([self._by_cell[tier, each.level_id]], each.id) for each in batch]
            results += await together(self._play(slots) for slots in taken if slots)
        if len(results) > 1 and all(trial.cause == "rejected" for trial in results):
            self.faults[tier] = Unknown("setup", f"every request was rejected: {results[0].reason}")
        elif len(results) > 1 and await self._only_crashes(schedulers, results):
            self.faults[tier] = Unknown("setup", f"every trial crashed: {results[0].reason}")
        await self._play_all(schedulers, places)

    async def _only_crashes(
        self, schedulers: Sequence[LevelScheduler], canary: Sequence[Trial]
    ) -> bool:
        """Whether the tier cannot work at all, as opposed to crashing on the canary's pair."""
        tier, pair = canary[0].tier, pair_of(canary[0].scenario)
        if (
            {self.run.part, self.run.uncounted} & _COMPARING
            or any(each.evidence for each in self.schedulers if each.cell.tier == tier)
            or any(trial.cause != "crash" for trial in canary)
        ):
            return False
        for id in (id for id in self.scenarios if pair_of(id) != pair):
            if slots := self._take(schedulers, id):
                return (await self._play(slots)).cause == "crash"
        return not self._halted(tier) and not self.stopped

    async def _play_all(self, schedulers: Sequence[LevelScheduler], places: int) -> None:
        tier = schedulers[0].cell.tier
        changed = asyncio.Event()
        # Neither a CLI nor a cluster's worker sees the others' 429s, so the trials share a window.
        window = Window(places)

        async def play_one() -> bool:
            async with window:
                if slots := self._take(schedulers):
                    await self._play(slots, window)
                    changed.set()
            return bool(slots)

        async def work() -> None:
            while (played := await play_one()) or self._playing[tier]:
                if not played:
                    changed.clear()
                    await changed.wait()

        await together(work() for _ in range(min(places, sum(s.waiting for s in schedulers))))

    def _take(self, schedulers: Sequence[LevelScheduler], scenario: str | None = None) -> Slots:
        """The next slot that is wanted, and one of each other behaviour that waits for its task."""
        tier = schedulers[0].cell.tier
        if self._halted(tier) or self._over_budget() or self._would_be_cut(tier):
            return []
        for scheduler in schedulers:
            if slot := scheduler.take(scenario):
                self.started += 1
                self._playing[tier] += 1
                slots = {scheduler.cell.behaviour: (scheduler, slot)}
                for each in self._sharing.get(slot.scenario, ()):
                    other = self._by_cell.get((tier, each.level_id))
                    free = other and other.cell.behaviour not in slots
                    if other and free and (shared := other.take(each.id)):
                        slots[other.cell.behaviour] = (other, shared)
                return list(slots.values())
        return []

    def _halted(self, tier: str) -> bool:
        return bool(tier in self.faults or self.asks.faults or self.outage(tier))

    def _over_budget(self) -> bool:
        most_trials, why = self.request.max_trials, self.asks.limit.refusal
        if most_trials is not None and self.started >= most_trials:
            why = f"--max-trials {most_trials} was reached"
        self.stopped = why or self.stopped
        return bool(why)

    def _would_be_cut(self, tier: str) -> bool:
        """A trial that the limit cuts is wasted, so the last of the money goes to one at a time."""
        if self.request.max_cost is None or not self._playing[tier]:
            return False
        ended = (self.usage + self.asks.usage).cost or 0
        dollars, trials = self._paid_before
        mean = (dollars + ended) / max(trials + self.finished, 1)
        ended += self.request.spent[1]
        committed = max(ended + mean * self._playing.total(), self.asks.limit.spent or 0)
        return committed + mean > self.request.max_cost

    async def _play(self, slots: Slots, window: Window | None = None) -> Trial:
        """Play one task for all these slots. Gives the first one's trial."""
        first, scenarios = slots[0][0], [self.scenarios[slot.scenario] for _, slot in slots]
        attempt = await self.executor.play(
            first.cell.tier, scenarios, lambda: all(each.already_decided for each, _ in slots)
        )
        transcript = attempt.transcript
        self.usage += transcript.usage
        if window:
            window.adapt(transcript)
        self._pin_model(first, transcript)
        # Committed before it is graded, so that a kill during a judge's call loses nothing paid.
        ids = self.opened.store.add_attempt([slot.id for _, slot in slots], attempt)
        self.asks.unstored.stored(first.cell.tier, transcript.usage)
        gradings = await self.executor.grade(scenarios, attempt, first.cell.model)
        self.finished += 1
        self._playing[first.cell.tier] -= 1
        trials = [
            self._count(scheduler, evolve(slot, attempt=id, ending=transcript.ending.kind), grading)
            for (scheduler, slot), id, grading in zip(slots, ids, gradings, strict=True)
        ]
        for trial in trials:
            self._look_for_fault(trial, transcript)
        self._look_for_loss(trials, transcript.gap, gradings)
        return trials[0]

    def _count(self, scheduler: LevelScheduler, trial: Trial, grading: Grading) -> Trial:
        before = scheduler.status
        scheduler.settle(trial.graded(grading))
        if self.run.reserve and scheduler.status != before:
            # A failure counts from this moment: stopping the run cannot take it back.
            record(self.opened.suite.root, self.opened.store, self.run, [scheduler])
        trial = self.opened.store.add_grading(trial, self.planned[trial.scenario].checker, grading)
        if trial.cause == "stopped" and scheduler.already_decided:
            self._skip([trial])
        else:
            limit = self.asks.limit
            self.listener(Finished(trial, limit.spent, bool(limit.unpriced)))
        self._skip(scheduler.unwanted(trial.scenario))
        return trial

    async def grade_leftovers(self, cell: Cell) -> list[Trial]:
        """A cell's slots, after grading any attempt that a kill or a judge left ungraded."""
        trials = self.opened.store.trials(self.run.id, cell)
        for index, trial in enumerate(trials):
            if trial.attempt and ungraded(trial) and not self._halted(cell.tier):
                checker = self.planned[trial.scenario].checker
                attempt = self.opened.store.attempt(trial.attempt)
                scenario = self.scenarios[trial.scenario]
                [grading] = await self.executor.grade([scenario], attempt, cell.model)
                trials[index] = self.opened.store.add_grading(trial, checker, grading)
                self._look_for_loss([trials[index]], None, [grading])
        return trials

    def _pin_model(self, scheduler: LevelScheduler, transcript: Transcript) -> None:
        """The first model that a tier resolves to is the one that its trials must run on."""
        cell = scheduler.cell
        model = cell.model or next(iter(transcript.models), None)
        version = cell.version or transcript.proof.version
        if (model, version) != (cell.model, cell.version):
            self.opened.store.pin_model(self.run.id, cell.tier, model, version)
            for each in self.schedulers:
                if each.cell.tier == cell.tier:
                    each.cell = evolve(each.cell, model=model, version=version)

    def _skip(self, slots: Sequence[Trial]) -> None:
        if slots:
            self.opened.store.skip(slot.id for slot in slots)
            self.listener(Skipped(len(slots)))

    def _spares_others(self, trial: Trial, proof: Proof) -> bool:
        """Whether what it lost is the description of a skill that some scenarios do not test."""
        lost = {
            id
            for id, scenario in self.scenarios.items()
            if rules.lost_description(proof, skills_tested(scenario))
        }
        return trial.scenario in lost and len(lost) < len(self.scenarios)

    def _look_for_fault(self, trial: Trial, transcript: Transcript) -> None:
        gap = transcript.gap
        if trial.cause == "not_loaded" and self._spares_others(trial, transcript.proof):
            return
        if gap and gap.cause in FATAL:
            self.faults.setdefault(trial.tier, gap)
        elif trial.cause == "not_loaded":
            self.faults.setdefault(trial.tier, Unknown("not_loaded", trial.reason))

    def _look_for_loss(
        self, trials: Sequence[Trial], gap: Unknown | None, gradings: Sequence[Grading]
    ) -> None:
        trial = trials[0]
        if refusal := self.asks.limit.refusal:
            self.stopped = refusal
            self.cut |= any(each.cause in ("budget", "unjudged") for each in trials)
            return
        verdicts = [each.verdict for each in gradings]
        verdicts += [each.verdict for grading in gradings for each in grading.judgments]
        reasons = [each.reason for each in verdicts if each.cause == "unjudged"]
        if gap and gap.cause in ("transport", "rate_limit"):
            reasons.append(str(gap))
        lost, down = self.lost.setdefault(trial.tier, []), self.asks.down
        if reasons:
            own = [self.scenarios[each.scenario] for each in trials]
            asked = down & {*judge_tiers(own), *user_tiers(self.opened.suite, own)}
            lost.append(_Loss(trial.scenario, reasons[-1], asked))
        else:
            # A trial that needed no judge does not show that the judge is back.
            lost[:] = [each for each in lost if each.asked & down]
