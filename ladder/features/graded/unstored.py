"""The runs that the history has and this machine's store lacks, as in a clone."""

import math
from collections.abc import Iterable, Mapping

from ladder.core.files import digest
from ladder.core.results import Cell, HistoryLine, Run
from ladder.store.rep_marks import may_have_stopped


class Unstored:
    """Each has a negative id, which no stored run has. A line of format 1 holds no trials."""

    def __init__(self, lines: Iterable[HistoryLine] = (), stored: Iterable[Run] = ()) -> None:
        here = {run.uid for run in stored}
        self._lines = {each.key: each for each in lines if each.roster and each.run not in here}
        self.cells: list[tuple[Run, Cell]] = []
        self.wordings: dict[str, Mapping[str, str]] = {}
        """The parts of each, by what stands for its address in a `Run`."""
        ids: dict[str, int] = {}
        addresses: dict[int, str] = {}
        for line in self._lines.values():
            if id(line.wording) not in addresses:
                addresses[id(line.wording)] = digest(line.wording)
            address = addresses[id(line.wording)]
            self.wordings[address] = line.wording
            reps = max(map(len, (line.reps or line.marks).split(" ")))
            set_up = line.fingerprint, line.model, line.version, line.behaviour
            cell = Cell(line.tier, line.level, reps, math.nan, *set_up)
            run = Run(
                ids.setdefault(line.run, -1 - len(ids)),
                line.run,
                line.at,
                (cell,),
                surface="",
                wording=address,
                until_decided=may_have_stopped(line),
                part=line.part,
            )
            self.cells.append((run, cell))

    def line(self, run: Run, cell: Cell) -> HistoryLine | None:
        return self._lines.get((run.uid, *cell.key))
