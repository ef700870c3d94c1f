"""A run's progress on stderr: a live bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ladder.cli import options
from ladder.core.transcript import Usage
from ladder.engine.events import Finished, Listener, Progress, Started
from ladder.features import terminal

if TYPE_CHECKING:
    import rich.progress

_LOG_EVERY_SECONDS = 10


class _ProgressLine:
    def __init__(self, stack: ExitStack) -> None:
        self.run: int | None = None
        self.total = 0
        self.counts: Counter[str] = Counter()
        self._cost = ""
        self._named: set[str] = set()
        self._stack = stack
        self._bar: rich.progress.Progress | None = None
        self._logged = time.monotonic()

    def __call__(self, event: Progress) -> None:
        if isinstance(event, Started):
            self._name_logins(event)
            if self.run is None and sys.stderr.isatty():
                self._bar = self._stack.enter_context(_bar())
            self.run = event.run
            self.total += event.trials
        elif isinstance(event, Finished):
            self.counts[event.trial.outcome or "unknown"] += 1
            self._cost = terminal.cost(Usage(cost=event.cost, partial=event.partial))
        else:
            self.counts["skipped"] += event.trials
        done = self.counts.total()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], total=self.total, completed=done, tally=self)
        elif time.monotonic() - self._logged > _LOG_EVERY_SECONDS:
            self._logged = time.monotonic()
            options.say(f"{done:,}/{self.total:,} trials: {self}")

    def _name_logins(self, event: Started) -> None:
        for tier, account in event.accounts.items() if event.trials else ():
            if tier not in self._named:
                self._named.add(tier)
                options.say(f"Tier {tier} uses {account}.")

    def __str__(self) -> str:
        names = dict.fromkeys(["pass", "fail", *self.counts])
        parts = [f"{self.counts[name]:,} {name.replace('_', ' ')}" for name in names]
        return ", ".join(filter(None, (*parts, self._cost)))


def _bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[tally]}"),
        console=Console(stderr=True),
        transient=True,
    )
    bar.add_task("", tally="")
    return bar


@contextmanager
def watching(resume: str) -> Iterator[Listener]:
    """On an interrupt, say what was saved and which command goes on from there."""
    stack = ExitStack()
    tally = _ProgressLine(stack)
    try:
        with options.stdout_kept_clear(), stack:
            yield tally
    except KeyboardInterrupt:
        if tally.run is not None:
            saved = f"{tally.counts.total():,} of {tally.total:,} trials are saved"
            options.say(f"\nInterrupted: {saved}.\nTo finish run {tally.run}: {resume}")
        raise
