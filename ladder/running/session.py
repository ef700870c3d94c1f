"""The central loop: take a slot, play it, store it, grade it, count it."""

import asyncio
from collections.abc import Mapping, Sequence

from attrs import Factory, define, evolve

from ladder.core.results import Cell, Planned, Run, Trial
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import FATAL, Transcript, Unknown, Usage
from ladder.models.window import Window
from ladder.running.blocking import together
from ladder.running.board import Board
from ladder.running.events import Finished, Listener, Skipped
from ladder.running.executor import Executor, StoredAsks
from ladder.running.plan import Request
from ladder.running.recording import record
from ladder.store.store import Store


@define
class Session:
    suite: Suite
    request: Request
    store: Store
    run: Run
    executor: Executor
    asks: StoredAsks
    scenarios: Mapping[str, Scenario]
    planned: Mapping[str, Planned]
    listener: Listener
    boards: list[Board] = Factory(list)
    faults: dict[str, Unknown] = Factory(dict)
    """By tier, what stopped it."""
    stopped: str = ""
    """Which budget was reached."""
    usage: Usage = Usage()
    started: int = 0
    finished: int = 0

    @property
    def cost(self) -> float | None:
        return (self.usage + self.asks.usage).cost

    async def play_tier(self, tier: str, boards: Sequence[Board], canary: Sequence[str]) -> None:
        """One rep of the canary's scenarios first, and the rest only if the set-up held."""
        for board in boards:
            self._skip(board.unwanted())
        places = self.request.concurrency or self.suite.tiers[tier].concurrency
        first = [
            (b, id) for b in boards for id in canary if self.scenarios[id].level == b.cell.level
        ]
        results: list[Trial] = []
        while first and not self.faults.get(tier):
            batch, first = first[:places], first[places:]
            slots = [(board, self._take(board, id)) for board, id in batch]
            results += await together(self._play(board, slot) for board, slot in slots if slot)
        if len(results) > 1 and all(trial.cause == "rejected" for trial in results):
            self.faults[tier] = Unknown("setup", f"every request was rejected: {results[0].reason}")
        await self._play_all(boards, places)

    async def _play_all(self, boards: Sequence[Board], places: int) -> None:
        playing = 0
        changed = asyncio.Event()
        # Neither a CLI nor a cluster's worker sees the others' 429s, so the trials share a window.
        window = Window(places)

        async def play_one() -> bool:
            nonlocal playing
            async with window:
                for board in boards:
                    if slot := self._take(board):
                        playing += 1
                        await self._play(board, slot, window)
                        playing -= 1
                        changed.set()
                        return True
            return False

        async def work() -> None:
            while (played := await play_one()) or playing:
                if not played:
                    changed.clear()
                    await changed.wait()

        await together(work() for _ in range(min(places, sum(b.waiting for b in boards))))

    def _take(self, board: Board, scenario: str | None = None) -> Trial | None:
        if board.cell.tier in self.faults or self._over_budget():
            return None
        slot = board.take(scenario)
        self.started += slot is not None
        return slot

    def _over_budget(self) -> bool:
        most_trials, most_cost = self.request.max_trials, self.request.max_cost
        # The trials in play will be paid for too, at about the mean so far.
        committed = (self.cost or 0) * self.started / self.finished if self.finished else 0
        self.stopped = ""
        if most_trials is not None and self.started >= most_trials:
            self.stopped = f"--max-trials {most_trials} was reached"
        elif most_cost is not None and committed >= most_cost:
            self.stopped = f"--max-cost {most_cost:g} was reached"
        return bool(self.stopped)

    async def _play(self, board: Board, slot: Trial, window: Window | None = None) -> Trial:
        scenario = self.scenarios[slot.scenario]
        attempt = await self.executor.play(slot.tier, scenario, lambda: board.moot)
        transcript = attempt.transcript
        self.usage += transcript.usage
        if window:
            window.adapt(transcript)
        self._pin_model(board, transcript)
        # Committed before it is graded, so that a kill during a judge's call loses nothing paid.
        id = self.store.add_attempt(slot.id, attempt)
        trial = evolve(slot, attempt=id, ending=transcript.ending.kind)
        grading = await self.executor.grade(scenario, attempt, board.cell.model)
        before = board.status
        board.settle(trial.graded(grading))
        if board.status != before:
            # A failure counts from this moment: stopping the run cannot take it back.
            record(self.suite.root, self.run, board)
        trial = self.store.add_grading(trial, self.planned[trial.scenario].checker, grading)
        self.finished += 1
        if trial.cause == "stopped" and board.moot:
            self._skip([trial])
        else:
            self.listener(Finished(trial, self.cost))
        self._skip(board.unwanted(trial.scenario))
        self._look_for_fault(trial, transcript)
        return trial

    async def grade_leftovers(self, cell: Cell) -> list[Trial]:
        """A cell's slots, after grading any attempt that a kill left ungraded."""
        trials = self.store.trials(self.run.id, cell)
        for index, trial in enumerate(trials):
            if trial.attempt and trial.outcome is None:
                checker = self.planned[trial.scenario].checker
                attempt = self.store.attempt(trial.attempt)
                grading = await self.executor.grade(
                    self.scenarios[trial.scenario], attempt, cell.model
                )
                trials[index] = self.store.add_grading(trial, checker, grading)
        return trials

    def _pin_model(self, board: Board, transcript: Transcript) -> None:
        """The first model that a tier resolves to is the one that its trials must run on."""
        cell = board.cell
        model = cell.model or next(iter(transcript.models), None)
        version = cell.version or transcript.proof.version
        if (model, version) != (cell.model, cell.version):
            self.store.pin_model(self.run.id, cell.tier, model, version)
            for each in self.boards:
                if each.cell.tier == cell.tier:
                    each.cell = evolve(each.cell, model=model, version=version)

    def _skip(self, slots: Sequence[Trial]) -> None:
        if slots:
            self.store.skip(slot.id for slot in slots)
            self.listener(Skipped(len(slots)))

    def _look_for_fault(self, trial: Trial, transcript: Transcript) -> None:
        gap = transcript.gap
        if gap and gap.cause in FATAL:
            self.faults.setdefault(trial.tier, gap)
        elif trial.cause == "not_loaded":
            self.faults.setdefault(trial.tier, Unknown("not_loaded", trial.reason))
        elif self.request.max_cost is not None and transcript.usage.cost is None and not gap:
            reason = "its cost is not known, so --max-cost cannot hold; use --max-trials"
            self.faults.setdefault(trial.tier, Unknown("setup", reason))
