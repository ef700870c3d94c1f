"""A store for one reader that asks for the same trials several times."""

from pathlib import Path

from ladder.core.results import Cell, Trial
from ladder.store.store import Store


class RememberingStore(Store):
    """Reads each cell's trials once, so that documents agree even while a run is writing."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._read: dict[tuple[int, Cell | None], list[Trial]] = {}

    def trials(self, run: int, cell: Cell | None = None) -> list[Trial]:
        if (run, cell) not in self._read:
            self._read[run, cell] = super().trials(run, cell)
        return self._read[run, cell]
