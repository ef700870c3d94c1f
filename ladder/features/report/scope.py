"""What a document or an export covers: the ladder as it stands, or one run."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import get_args

from attrs import Factory, evolve, frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Cell, CellKey, Part, Run, Status, Trial, pair_of
from ladder.core.suite import LevelId, Scenario, Suite, missing_side
from ladder.core.text import listed
from ladder.features import terminal
from ladder.features.dry_run.skills import untestable
from ladder.features.findings_text import place
from ladder.features.history.past_set_up import WHOLE
from ladder.features.status import status
from ladder.features.status.many_text import worst_first
from ladder.features.status.records import LevelReport, Played
from ladder.features.status.report import Report
from ladder.features.status.standing import stale_text
from ladder.store.opened import OpenSuite
from ladder.store.queries import trial_rows
from ladder.store.store import Store
from ladder.suite.fingerprint import fingerprints

_MOST_NAMED = 6


@frozen(slots=False)
class Scope:
    report: Report
    run: Run | None = None
    """None for the ladder as it stands."""
    moved: Mapping[CellKey, Sequence[str]] = Factory(dict)
    """The parts of the fingerprint in which the run differs from the suite today."""
    idle: frozenset[str] = frozenset()
    """Tiers that were not asked for and have never run, such as a judge's."""
    behaviours: Sequence[str] = ()
    """Those that were asked for. By default, all."""

    @property
    def many(self) -> bool:
        """A run may be of behaviours that have since left ladder.toml."""
        return self.report.many or any(each.level_id.behaviour for each in self.report.levels)

    @property
    def cost(self) -> str:
        """Behaviours share trials, so a run's cost cannot be divided among them."""
        cost = terminal.cost(self.report.spend.usage) if self.report.spend else ""
        return cost + " for the whole run" * bool(cost and self.many and self.behaviours)

    def in_view(self) -> "Scope":
        """Without the tiers that do not bear on the answer, for a person to read."""
        report = self.report.as_shown()
        return evolve(self, report=evolve(report, levels=tuple(report.in_view)))

    def held_out(self, level: LevelReport) -> Status | None:
        """How the reserve did on a level. A run's report speaks of that run alone."""
        where = level.tier, level.behaviour, level.level
        own = (e for e in self.report.reserve if (e.tier, e.behaviour, e.level) == where)
        return None if self.run else next((each.reserve.status for each in own), None)

    def place(self, level: LevelReport) -> str:
        """Such as `billing level 1`, or `level 1` in a suite of one behaviour."""
        return place(None, level.level, level.behaviour * self.many)

    @property
    def title(self) -> str:
        if self.run is None:
            return "The ladder as it stands"
        kind = "Reserve run" if self.run.reserve else "Run"
        return f"{kind} {self.run.id}, {self.run.started[:10]}"

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(each.tier for each in self.report.levels))

    @cached_property
    def levels(self) -> dict[LevelId, LevelReport]:
        """Each level on some tier: behaviours from the worst, and their levels from the lowest."""
        ladders = worst_first(self.report.levels).values()
        return {e.level_id: e for own in ladders for e in sorted(own, key=lambda e: e.level)}

    @cached_property
    def cells(self) -> dict[CellKey, LevelReport]:
        """The worst behaviours first."""
        return {each.key: each for own in worst_first(self.report.levels).values() for each in own}

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before believing a pass."""
        found = []
        if self.run and self.run.variant:
            other = (
                "no wording" if self.run.variant == "none" else "another wording than the suite's"
            )
            found.append(f"This run gave the agent {other}.")
        if self.report.uncounted:
            found.append(f"This run does not count toward clear ({self.report.uncounted}).")
        if self.run and _of_some(self.run):
            latest = all(each.settled is not None for each in self.report.levels)
            stands = latest and not (self.moved or self.run.uncounted)
            shown = "levels are as they stand" if stands else "it can pass no level"
            found.append(f"This run played chosen scenarios ({_of_some(self.run)}), so {shown}.")
        if parts := dict.fromkeys(part for each in self.moved.values() for part in each):
            found.append(f"This run differs from the suite today in its {' and '.join(parts)}.")
        return found

    @property
    def notices(self) -> list[str]:
        return [*self.stale(*self.tiers), *self.report.notices, *self.report.unused]

    def stale(self, *tiers: str) -> list[str]:
        several = len(self.tiers) > 1
        return [stale_text(each, several) for each in self.report.stale if each.tier in tiers]

    @property
    def played(self) -> list[Played]:
        """The stored trials behind the levels. A clone has none."""
        return [each for level in self.report.levels for each in level.played]


def _of_some(run: Run) -> str:
    """Why a run is not every scenario of its levels. Format 1 gave that as why it did not count."""
    return run.part if run.part not in WHOLE else run.uncounted * (run.uncounted in get_args(Part))


@frozen
class Asked:
    """What narrows a report. Each is by default all."""

    levels: Sequence[int]
    tiers: Sequence[str]
    behaviours: Sequence[str]

    def cells(self, suite: Suite, run: Run) -> tuple[Cell, ...]:
        return tuple(
            cell
            for cell in run.cells
            if (not self.levels or cell.level in self.levels)
            and (not self.tiers or cell.tier in self.tiers)
            and (not self.behaviours or suite.name_of(cell.behaviour) in self.behaviours)
        )


def choose(opened: OpenSuite, run: int | str | None, asked: Asked) -> Scope:
    """This run, or else the ladder. Where no run has counted yet, the latest run that there is."""
    suite, store = opened.suite, opened.store
    if run is not None:
        if run != "latest" and not str(run).isdecimal():
            raise LadderError(f"--run takes a run's number or `latest`, not '{run}'")
        found = store.run(None if run == "latest" else int(run))
        if not (run == "latest" and found.asked and found.variant == suite.variant):
            return _of_run(opened, found, asked)
        # The last of a command's runs leaves out the levels that an earlier one gave up on.
        flags = json.loads(found.asked)
        asked = Asked(*(getattr(asked, n) or flags[n] for n in ("levels", "tiers", "behaviours")))
    report = status.ladder_report(opened, asked.levels, asked.tiers, asked.behaviours)
    runs = [each for each in store.runs() if not each.reserve and asked.cells(suite, each)]
    active = {each.tier for each in report.levels if each.status != "not_run"}
    if runs and not active:
        return _of_run(opened, runs[-1], asked)
    if runs and runs[-1].uncounted:
        notice = (
            f"The latest run does not count ({runs[-1].uncounted}), so it is not here: "
            f"see `ladder report --run {runs[-1].id}`."
        )
        report = evolve(report, notices=(*report.notices, notice))
    ever_run = any(each.status != "not_run" for each in opened.statuses().values())
    idle = frozenset(report.idle if ever_run else ())
    return Scope(report, idle=idle, behaviours=asked.behaviours)


def trials_of(store: Store, played: Played) -> list[Trial]:
    trials = store.trials(played.run, played.cell)
    return [each for each in trials if each.scenario in played.scenarios]


def plays(store: Store, played: Iterable[Played]) -> dict[int, int]:
    """By trial, the attempt that holds its transcript, which other behaviours' trials may share."""
    columns = ("id", "scenario", "coalesce(shares, attempt)")
    return {
        trial: attempt
        for each in played
        for trial, scenario, attempt in trial_rows(store, each.run, each.cell, columns)
        if attempt is not None and scenario in each.scenarios
    }


def _as_whole(report: Report, stands: bool) -> Report:
    """Some scenarios' passing is not their level's. `stands`: the ladder rests on this run."""
    ladder = {each.key: each for each in report.ladder if stands}

    def whole(level: LevelReport) -> LevelReport:
        # Only a level that no later run has played has its scores.
        if level.settled is not None and (found := ladder.get(level.key)):
            own = {
                name: getattr(level, name) for name in ("run", "scenarios", "criteria", "played")
            }
            return evolve(found, result=None, **own)
        return evolve(level, status="inconclusive") if level.status == "pass" else level

    return evolve(report, levels=tuple(map(whole, report.levels)))


def _of_run(opened: OpenSuite, run: Run, asked: Asked) -> Scope:
    suite = opened.suite
    for name in set(asked.behaviours) - {suite.name_of(cell.behaviour) for cell in run.cells}:
        suite.behaviour(name)
    run = evolve(run, cells=asked.cells(suite, run))
    if not run.cells:
        what = "behaviours, " * bool(asked.behaviours) + "levels and tiers"
        raise LadderError(f"run {run.id} has none of those {what}; leave them out")
    report = _run_report(opened, run, asked)
    if report.shared:
        # A trial whose other behaviours are out of view is not shared here.
        own = plays(opened.store, (each for level in report.levels for each in level.played))
        report = evolve(report, shared=min(report.shared, len(own) - len(set(own.values()))))
    ids = {scenario.id for level in report.levels for scenario in level.scenarios}
    if run.reserve:
        _refuse_fresh(opened, run, ids)
    moved = dict(_moved(suite, run, ids))
    report = _as_whole(report, stands=not (moved or run.uncounted)) if _of_some(run) else report
    return Scope(report, run, moved, behaviours=asked.behaviours)


def _absent(suite: Suite, run: Run, asked: Asked) -> dict[LevelId, list[Scenario]]:
    """Among many that passed, nobody would miss one that was left out for a broken skill."""
    numbers, ran = {cell.level for cell in run.cells}, {cell.level_id for cell in run.cells}
    found: dict[LevelId, list[Scenario]] = {}
    for pair in suite.pairs_in("reserve" if run.reserve else "scenarios"):
        wanted = not asked.behaviours or suite.name_of(pair.behaviour) in asked.behaviours
        if wanted and pair.level in numbers and pair.level_id not in ran:
            found.setdefault(pair.level_id, []).extend(pair.scenarios)
    return found


def _run_report(opened: OpenSuite, run: Run, asked: Asked) -> Report:
    """A level that cannot run is shown as not run, as it was by `run`. Others get a notice."""
    suite, tiers = opened.suite, list({cell.tier for cell in run.cells} & {*opened.suite.tiers})
    absent = _absent(suite, run, asked)
    barred = [n for n, own in absent.items() if missing_side(own) or untestable(suite, own, tiers)]
    ran = {cell.behaviour for cell in run.cells}
    names = [suite.name_of(each.behaviour) for each in absent if each.behaviour not in ran]
    notice = f"Not in this run: {listed([*dict.fromkeys(names)], _MOST_NAMED)}."
    known = all(cell.tier in tiers for cell in run.cells)
    return status.run_report(
        opened, run, [notice] * bool(names), barred if known else (), alone=True
    )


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
