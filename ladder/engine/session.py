"""The central loop: take a slot, play it, store it, grade it, count it."""

import asyncio
from collections.abc import Mapping, Sequence

from attrs import Factory, define, evolve

from ladder.checks.grading import skills_tested
from ladder.core import rules
from ladder.core.results import Cell, Grading, Planned, Run, Trial
from ladder.core.suite import Scenario
from ladder.core.transcript import FATAL, Proof, Transcript, Unknown, Usage
from ladder.engine.blocking import together
from ladder.engine.estimate import ungraded
from ladder.engine.events import Finished, Listener, Skipped
from ladder.engine.executor import Executor, StoredAsks
from ladder.engine.plan import Request
from ladder.engine.recording import record
from ladder.engine.scheduler import LevelScheduler
from ladder.models.window import Window
from ladder.store.opened import OpenSuite

_OUTAGE = 5
"""So many scenarios in a row must lose a trial before their provider is taken to be down."""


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
    lost: dict[str, list[tuple[str, str]]] = Factory(dict)
    """By tier, the scenario and the reason of each trial lost since the last that was answered."""
    stopped: str = ""
    """Which budget was reached."""
    cut: bool = False
    """The limit on cost left a trial unfinished or unjudged."""
    usage: Usage = Usage()
    """Of the trials that have ended."""
    started: int = 0
    finished: int = 0

    def __attrs_post_init__(self) -> None:
        self.asks.limit.most = self.request.max_cost
        self.asks.limit.known_only = self.request.known_cost_only

    def outage(self, tier: str) -> str:
        """Why no trial starts on this tier. One in play that is answered ends the outage."""
        lost = self.lost.get(tier, [])
        if len(lost) < _OUTAGE or len(dict(lost)) < min(_OUTAGE, len(self.scenarios)):
            return ""
        return f"{len(lost)} trials in a row were lost ({lost[-1][1]})"

    async def play_tier(
        self, tier: str, schedulers: Sequence[LevelScheduler], canary: Sequence[str]
    ) -> None:
        """One rep of the canary's scenarios first, and the rest only if the set-up held."""
        for scheduler in schedulers:
            self._skip(scheduler.unwanted())
        places = self.request.concurrency or self.opened.suite.tiers[tier].concurrency
        first = [
            (each, id)
            for each in schedulers
            for id in canary
            if self.scenarios[id].level == each.cell.level
        ]
        results: list[Trial] = []
        while first and not self.faults.get(tier):
            batch, first = first[:places], first[places:]
            slots = [(scheduler, self._take(scheduler, id)) for scheduler, id in batch]
            results += await together(
                self._play(scheduler, slot) for scheduler, slot in slots if slot
            )
        if len(results) > 1 and all(trial.cause == "rejected" for trial in results):
            self.faults[tier] = Unknown("setup", f"every request was rejected: {results[0].reason}")
        await self._play_all(schedulers, places)

    async def _play_all(self, schedulers: Sequence[LevelScheduler], places: int) -> None:
        playing = 0
        changed = asyncio.Event()
        # Neither a CLI nor a cluster's worker sees the others' 429s, so the trials share a window.
        window = Window(places)

        async def play_one() -> bool:
            nonlocal playing
            async with window:
                for scheduler in schedulers:
                    if slot := self._take(scheduler):
                        playing += 1
                        await self._play(scheduler, slot, window)
                        playing -= 1
                        changed.set()
                        return True
            return False

        async def work() -> None:
            while (played := await play_one()) or playing:
                if not played:
                    changed.clear()
                    await changed.wait()

        await together(work() for _ in range(min(places, sum(s.waiting for s in schedulers))))

    def _take(self, scheduler: LevelScheduler, scenario: str | None = None) -> Trial | None:
        if self._halted(scheduler.cell.tier) or self._over_budget():
            return None
        slot = scheduler.take(scenario)
        self.started += slot is not None
        return slot

    def _halted(self, tier: str) -> bool:
        return bool(tier in self.faults or self.asks.faults or self.outage(tier))

    def _over_budget(self) -> bool:
        most_trials, most_cost = self.request.max_trials, self.request.max_cost
        # A trial that the limit cuts is wasted, so none starts on what those in play will need.
        ended = (self.usage + self.asks.usage).cost or 0
        committed = ended * self.started / self.finished if self.finished else 0
        why = self.asks.limit.refusal
        if most_trials is not None and self.started >= most_trials:
            why = f"--max-trials {most_trials} was reached"
        elif most_cost is not None and committed >= most_cost:
            why = f"--max-cost {most_cost:g} was reached"
        self.stopped = why or self.stopped
        return bool(why)

    async def _play(
        self, scheduler: LevelScheduler, slot: Trial, window: Window | None = None
    ) -> Trial:
        scenario = self.scenarios[slot.scenario]
        attempt = await self.executor.play(slot.tier, scenario, lambda: scheduler.already_decided)
        transcript = attempt.transcript
        self.usage += transcript.usage
        if window:
            window.adapt(transcript)
        self._pin_model(scheduler, transcript)
        # Committed before it is graded, so that a kill during a judge's call loses nothing paid.
        id = self.opened.store.add_attempt(slot.id, attempt)
        self.asks.add_unpriced(slot.tier, transcript.usage)
        trial = evolve(slot, attempt=id, ending=transcript.ending.kind)
        grading = await self.executor.grade(scenario, attempt, scheduler.cell.model)
        before = scheduler.status
        scheduler.settle(trial.graded(grading))
        if scheduler.status != before:
            # A failure counts from this moment: stopping the run cannot take it back.
            record(self.opened.suite.root, self.run, scheduler)
        trial = self.opened.store.add_grading(trial, self.planned[trial.scenario].checker, grading)
        self.finished += 1
        if trial.cause == "stopped" and scheduler.already_decided:
            self._skip([trial])
        else:
            limit = self.asks.limit
            self.listener(Finished(trial, limit.spent, bool(limit.unpriced)))
        self._skip(scheduler.unwanted(trial.scenario))
        self._look_for_fault(trial, transcript)
        self._look_for_loss(trial, transcript.gap, grading)
        return trial

    async def grade_leftovers(self, cell: Cell) -> list[Trial]:
        """A cell's slots, after grading any attempt that a kill or a judge left ungraded."""
        trials = self.opened.store.trials(self.run.id, cell)
        for index, trial in enumerate(trials):
            if trial.attempt and ungraded(trial) and not self._halted(cell.tier):
                checker = self.planned[trial.scenario].checker
                attempt = self.opened.store.attempt(trial.attempt)
                grading = await self.executor.grade(
                    self.scenarios[trial.scenario], attempt, cell.model
                )
                trials[index] = self.opened.store.add_grading(trial, checker, grading)
                self._look_for_loss(trials[index], None, grading)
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

    def _look_for_loss(self, trial: Trial, gap: Unknown | None, grading: Grading) -> None:
        if refusal := self.asks.limit.refusal:
            self.stopped = refusal
            self.cut |= trial.cause in ("budget", "unjudged")
            return
        verdicts = (grading.verdict, *(each.verdict for each in grading.judgments))
        reasons = [each.reason for each in verdicts if each.cause == "unjudged"]
        if gap and gap.cause in ("transport", "rate_limit"):
            reasons.append(str(gap))
        if reasons:
            self.lost.setdefault(trial.tier, []).append((trial.scenario, reasons[-1]))
        else:
            self.lost.pop(trial.tier, None)
