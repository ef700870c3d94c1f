"""What a document or an export covers: the ladder as it stands, or one run."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import Factory, evolve, frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Cell, CellKey, Run, pair_of
from ladder.core.suite import LevelId, Suite
from ladder.features.status import status
from ladder.features.status.levels import stored_level
from ladder.features.status.records import LevelReport
from ladder.features.status.report import Report
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import fingerprints


@frozen
class Scope:
    report: Report
    played: Mapping[CellKey, tuple[Run, Cell]]
    """The stored run behind each level. A clone has none."""
    run: Run | None = None
    """None for the ladder as it stands."""
    moved: Mapping[CellKey, Sequence[str]] = Factory(dict)
    """The parts of the fingerprint in which the run differs from the suite today."""
    undecided: tuple[LevelReport, ...] = ()
    """Inconclusive runs that came after the ones that the ladder rests on."""
    idle: frozenset[str] = frozenset()
    """Tiers that were not asked for and have never run, such as a judge's."""

    @property
    def title(self) -> str:
        if self.run is None:
            return "The ladder as it stands"
        kind = "Reserve run" if self.run.reserve else "Run"
        return f"{kind} {self.run.id}, {self.run.started[:10]}"

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(each.tier for each in self.report.levels))

    @property
    def levels(self) -> dict[LevelId, str]:
        """Each level's name, from the lowest."""
        return dict(sorted({each.level_id: each.name for each in self.report.levels}.items()))

    @property
    def cells(self) -> dict[CellKey, LevelReport]:
        return {each.key: each for each in self.report.levels}

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before believing a pass."""
        found = []
        if self.report.uncounted:
            found.append(f"This run does not count toward clear ({self.report.uncounted}).")
        if parts := dict.fromkeys(part for each in self.moved.values() for part in each):
            found.append(f"This run differs from the suite today in its {' and '.join(parts)}.")
        found += [
            f"A later run of {each.level_id} on {each.tier} was inconclusive: "
            f"see `ladder report --run {each.run}`."
            for each in self.undecided
        ]
        return found

    @property
    def notices(self) -> list[str]:
        rungs = {} if self.run else self.report.rungs
        stands = [f"{tier} stands on rung {rung}." for tier, rung in rungs.items() if rung]
        return [*self.report.notices, *stands]


def choose(
    opened: OpenSuite, run: int | str | None, levels: Sequence[int], tiers: Sequence[str]
) -> Scope:
    """This run, or else the ladder. Where no run has counted yet, the latest run that there is."""
    suite, store = opened.suite, opened.store
    if run is not None:
        if run != "latest" and not str(run).isdecimal():
            raise LadderError(f"--run takes a run's number or `latest`, not '{run}'")
        return _of_run(opened, store.run(None if run == "latest" else int(run)), levels, tiers)
    report = status.ladder_report(opened, levels, tiers)
    runs = [each for each in store.runs() if not each.reserve and _asked(each, levels, tiers)]
    active = {each.tier for each in report.levels if each.status != "not_run"}
    if runs and not active:
        return _of_run(opened, runs[-1], levels, tiers)
    if runs and runs[-1].uncounted:
        notice = (
            f"The latest run does not count ({runs[-1].uncounted}), so it is not here: "
            f"see `ladder report --run {runs[-1].id}`."
        )
        report = evolve(report, notices=(*report.notices, notice))
    behind = {each.key: each.run for each in report.levels}
    played = {
        cell.key: (each, cell)
        for each in runs
        for cell in each.cells
        if behind.get(cell.key) == each.id
    }
    ever_run = {each.tier for each in report.ladder if each.status != "not_run"}
    idle = suite.tiers.keys() - ever_run if ever_run and not tiers else ()
    undecided = tuple(_undecided(opened, runs, behind))
    return Scope(report, played, undecided=undecided, idle=frozenset(idle))


def _asked(run: Run, levels: Sequence[int], tiers: Sequence[str]) -> tuple[Cell, ...]:
    return tuple(
        cell
        for cell in run.cells
        if (not levels or cell.level in levels) and (not tiers or cell.tier in tiers)
    )


def _undecided(
    opened: OpenSuite, runs: Sequence[Run], behind: Mapping[CellKey, int | None]
) -> Iterator[LevelReport]:
    """An inconclusive run leaves the ladder as it was, and an old pass must not hide it."""
    latest = {c.key: (run, c) for run in runs if not run.uncounted for c in run.cells}
    others = {
        key: each for key, each in latest.items() if behind.get(key, each[0].id) != each[0].id
    }
    statuses = opened.statuses() if others else {}
    for key, (run, cell) in others.items():
        entry = statuses[key].current
        if entry and entry.fingerprint == cell.fingerprint and entry.at <= run.started:
            level = stored_level(opened, run.id, cell)
            if level.status == "inconclusive":
                yield level


def _of_run(opened: OpenSuite, run: Run, levels: Sequence[int], tiers: Sequence[str]) -> Scope:
    run = evolve(run, cells=_asked(run, levels, tiers))
    if not run.cells:
        raise LadderError(f"run {run.id} has none of those levels and tiers; leave them out")
    report = status.run_report(opened, run)
    ids = {scenario.id for level in report.levels for scenario in level.scenarios}
    if run.reserve:
        _refuse_fresh(opened, run, ids)
    played = {cell.key: (run, cell) for cell in run.cells}
    return Scope(report, played, run, dict(_moved(opened.suite, run, ids)))


def _refuse_fresh(opened: OpenSuite, run: Run, ids: set[str]) -> None:
    """A run that was killed as it began is stored, and has exposed nothing."""
    pairs = {pair_of(id) for id in ids}
    for held in opened.reserve():
        if held.state == "fresh" and held.pair in pairs:
            raise Refused(f"run {run.id} never played {held.pair}, which is still fresh")


def _moved(suite: Suite, run: Run, ids: set[str]) -> Iterator[tuple[CellKey, Sequence[str]]]:
    for level in {cell.level_id for cell in run.cells}:
        held = [s for p in suite.pairs_in("reserve", level) for s in p.scenarios if s.id in ids]
        known = suite.has(level)
        today = fingerprints(suite, level, held if run.reserve else None) if known else {}
        for cell in (cell for cell in run.cells if cell.level_id == level):
            gone = ["tier" if known else "scenarios"]
            parts = today[cell.tier].moved(cell.fingerprint) if cell.tier in today else gone
            if parts:
                yield (cell.tier, level), parts
