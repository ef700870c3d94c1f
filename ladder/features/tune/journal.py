"""What a search has paid for so far, so that the same command can go on after it is cut off.

A search is decided by its runs and its proposer's replies. So it resumes by starting again from the
top, and taking each of those from here for as long as there is one.
"""

import re
from collections import defaultdict
from pathlib import Path

from attrs import frozen

from ladder.core.files import digest
from ladder.core.results import Run
from ladder.core.suite import Suite
from ladder.core.text import counted
from ladder.core.transcript import Usage
from ladder.engine.plan import Request
from ladder.features.status.cut_search import SearchCommand, note_search
from ladder.store import codec
from ladder.store.opened import OpenSuite
from ladder.suite import edits


@frozen
class Reply:
    text: str
    problem: str
    """Why the reply was not whole, if it was not."""
    usage: Usage
    """Of all the search's proposals up to and including this one."""


@frozen
class _Paid:
    """A run, or else a request to the proposer."""

    key: str
    run: str = ""
    """Its uid, since a new database numbers its runs from 1 again."""
    reply: Reply | None = None


class Journal:
    def __init__(self, opened: OpenSuite, command: SearchCommand) -> None:
        suite, self._store = opened.suite, opened.store
        self._root, self._name, self._command = suite.root, command.journal(suite), command
        self._runs = {run.uid: run for run in self._store.runs()}
        self._paid = self._read()
        self._ahead = list(self._paid)
        self.resumed = bool(self._paid)
        self._costs = self._read_costs()

    @property
    def _path(self) -> Path:
        return self._root / self._name

    def _read(self) -> list[_Paid]:
        if not self._path.exists():
            return []
        paid = codec.loads(self._path.read_text(encoding="utf-8"), list[_Paid])
        return paid if all(each.run in self._runs for each in paid if each.run) else []

    @property
    def _costs_path(self) -> Path:
        """A line for each reply that had a price: its run's uid, and the dollars."""
        return self._path.with_suffix(".costs")

    def _read_costs(self) -> dict[str, float]:
        costs: dict[str, float] = defaultdict(float)
        text = self._costs_path.read_text("ascii", "replace") if self._costs_path.exists() else ""
        for uid, dollars in re.findall(r"(\w+) (\d+\.\d+)\n", text):
            costs[uid] += float(dollars)
        return costs

    def cost(self, run: Run) -> float:
        """All that it has cost, with the trials that a kill kept out of the store."""
        return self._costs[run.uid]

    def add_cost(self, run: Run, dollars: float) -> None:
        self._costs[run.uid] += dollars
        with self._costs_path.open("a", encoding="ascii") as file:
            file.write(f"{run.uid} {dollars:.12f}\n")

    def notice(self) -> str:
        runs = [self._runs[each.run] for each in self._ahead if each.run]
        trials = counted(sum(self._store.spend(run.id).attempts for run in runs), "trial")
        return (
            f"Resuming the search that was cut off: {trials} and "
            f"{counted(len(self._ahead) - len(runs), 'proposal')} are not paid for again. "
            f"To start afresh instead, delete {self._path}."
        )

    @property
    def caught_up(self) -> bool:
        return not self._ahead

    @property
    def runs_ahead(self) -> set[str]:
        """The uids of the runs that the search has yet to come to again."""
        return {each.run for each in self._ahead}

    def has_run(self, suite: Suite, request: Request) -> bool:
        return any(each.key == _key(suite, request) for each in self._ahead)

    def take_run(self, suite: Suite, request: Request) -> Run | None:
        """The run that the search began at this point before it was cut off."""
        paid = self._take(_key(suite, request))
        return self._runs[paid.run] if paid else None

    def add_run(self, suite: Suite, request: Request, run: Run) -> None:
        self._add(_Paid(_key(suite, request), run.uid))

    def playing(self, run: Run) -> None:
        note_search(self._root, self._command, run)

    def take_reply(self, prompt: str) -> Reply | None:
        paid = self._take(digest(prompt))
        return paid.reply if paid else None

    def add_reply(self, prompt: str, reply: Reply) -> Reply:
        self._add(_Paid(digest(prompt), reply=reply))
        return reply

    def close(self) -> None:
        """The search has ended, so the next one is a new one."""
        self._path.unlink(missing_ok=True)
        self._costs_path.unlink(missing_ok=True)

    def _take(self, key: str) -> _Paid | None:
        found = next((each for each in self._ahead if each.key == key), None)
        if found:
            self._ahead.remove(found)
        return found

    def _add(self, paid: _Paid) -> None:
        self._paid.append(paid)
        edits.commit(self._root, {self._name: codec.dumps(self._paid).encode("utf-8")})


def _key(suite: Suite, request: Request) -> str:
    # Which levels a counted run plays depends on the history, which has grown since.
    chosen = [list(request.levels), list(request.scenarios)] if request.uncounted else None
    return digest(suite.wording.digest, chosen, request.until_decided, request.reps)
