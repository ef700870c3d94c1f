"""One level on one tier while it runs: what is decided, and which slot is worth playing next."""

from collections import deque
from collections.abc import Iterable, Mapping

from attrs import Factory, define

from ladder.core import rules
from ladder.core.results import Cell, Status, Trial
from ladder.core.transcript import LOST


@define
class _Reps:
    """The reps of one scenario."""

    waiting: deque[Trial] = Factory(deque)
    passes: int = 0
    fails: int = 0
    playing: int = 0


class LevelScheduler:
    def __init__(
        self,
        cell: Cell,
        trials: Iterable[Trial],
        until_decided: bool = False,
        priority: Mapping[str, float] | None = None,
    ) -> None:
        """Scenarios with a higher `priority` go first."""
        self.cell = cell
        self.until_decided = until_decided
        self.status: Status = "inconclusive"
        self.evidence = False
        """Whether any trial has said anything about the agent."""
        reps = rules.by_scenario(trials)
        self.tally = rules.LevelTally({id: own[0] for id, own in reps.items()}, cell.bar)
        self._rows = {id: _Reps(deque(filter(rules.unplayed, own))) for id, own in reps.items()}
        for trial in (trial for own in reps.values() for trial in own):
            if not trial.skipped and not rules.unplayed(trial):
                self._count(trial)
        # Those that lost a trial go last, or a few that always do would stop each resumed run.
        lost = {id for id, row in self._rows.items() if any(t.attempt for t in row.waiting)}
        order = sorted(self._rows, key=lambda id: (id in lost, -(priority or {}).get(id, 0)))
        self._queue = deque(self._rows[id] for id in order if self._rows[id].waiting)

    @property
    def waiting(self) -> int:
        return sum(len(row.waiting) for row in self._rows.values())

    @property
    def already_decided(self) -> bool:
        """Whether no further trial could change the level's status, so none is wanted."""
        return self.until_decided and self.status != "inconclusive"

    def waits(self, scenario: str) -> bool:
        return scenario in self._rows and bool(self._rows[scenario].waiting)

    def take(self, scenario: str | None = None) -> Trial | None:
        """The next slot to play, if one is wanted now. One may be wanted again after a result."""
        if scenario is not None:
            return self._take(self._rows[scenario]) if self.waits(scenario) else None
        while self._queue:
            if trial := self._take(self._queue[0]):
                return trial
            self._queue.popleft()
        return None

    def _take(self, row: _Reps) -> Trial | None:
        if not row.waiting or self.already_decided:
            return None
        if self.until_decided:
            # No rep starts while those in play could settle the scenario. So the reps that run
            # are exactly those that would have run one at a time.
            best = rules.majority(row.passes + row.playing, row.fails, self.cell.reps)
            worst = rules.majority(row.passes, row.fails + row.playing, self.cell.reps)
            if best == "pass" or worst == "fail":
                return None
        row.playing += 1
        return row.waiting.popleft()

    def settle(self, trial: Trial) -> None:
        """Take in the result of a slot that was taken."""
        row = self._rows[trial.scenario]
        row.playing -= 1
        self._count(trial)
        if self.until_decided and row.waiting and not self._decided(trial.scenario):
            self._queue.appendleft(row)
        if trial.cause in LOST and self._queue and self._queue[0] is row:
            # Other scenarios go first, and show whether the fault is this one's or the provider's.
            self._queue.rotate(-1)

    def unwanted(self, scenario: str | None = None) -> list[Trial]:
        """Give up the slots that can no longer matter, of one scenario or of all."""
        ids = self._rows if self.already_decided or not scenario else [scenario]
        slots: list[Trial] = []
        for id in ids if self.until_decided else ():
            if self.already_decided or self._decided(id):
                slots += self._rows[id].waiting
                self._rows[id].waiting.clear()
        return slots

    def _decided(self, scenario: str) -> bool:
        return self.tally.statuses[scenario] != "inconclusive"

    def _count(self, trial: Trial) -> None:
        row = self._rows[trial.scenario]
        row.passes += trial.outcome == "pass"
        row.fails += trial.outcome == "fail"
        self.evidence |= trial.outcome is not None and trial.cause not in _NO_EVIDENCE
        status = rules.majority(row.passes, row.fails, self.cell.reps)
        if status != self.tally.statuses[trial.scenario]:
            self.tally.decide(trial.scenario, status)
            self.status = self.tally.status


_NO_EVIDENCE = (LOST - {"unjudged"}) | {"not_loaded", "rejected", "crash", "timeout"}
