"""Many behaviours and their routing, arranged for a document: the worst first, the rest grouped."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from ladder.core.results import LadderStatus, explain
from ladder.features.report.scope import Scope
from ladder.features.status.many_text import WORST_FIRST, standing, worst_first
from ladder.features.status.records import LevelReport, ReserveReport, Routed, ScenarioReport
from ladder.features.status.routing import Matrix, matrices

FEW = 10
"""So many behaviours or skills can be read one by one."""
_WORTH_A_COLUMN = 3
Ladders: TypeAlias = Mapping[str, Mapping[int, LevelReport]]
"""By behaviour and level."""


@frozen
class Standings:
    """The behaviours of one tier."""

    tier: str
    numbers: Sequence[int]
    leading: Ladders
    """Those that a reader should see first."""
    rest: Mapping[LadderStatus, Ladders]
    """By the status of their worst level."""
    counts: Mapping[LadderStatus, int]


def standings(scope: Scope) -> Iterator[Standings]:
    for tier in scope.tiers:
        levels = [each for each in scope.report.levels if each.tier == tier]
        behaviours = worst_first(levels)
        few = len(behaviours) <= FEW and any(each.status != "not_run" for each in levels)
        leading, rest = {}, dict[LadderStatus, dict[str, Mapping[int, LevelReport]]]()
        for name, own in behaviours.items():
            status, ladder = standing(own), {each.level: each for each in own}
            lost = any(scope.held_out(each) == "fail" for each in own)
            if lost or status in ("fail", "inconclusive") or (few and status != "clear"):
                leading[name] = ladder
            else:
                rest.setdefault(status, {})[name] = ladder
        numbers = sorted({each.level for each in levels})
        yield Standings(tier, numbers, leading, rest, Counter(map(standing, behaviours.values())))


def commonest_fault(ladder: Mapping[int, LevelReport]) -> str:
    """What most often went wrong on the lowest of a behaviour's worst levels."""
    status = standing(list(ladder.values()))
    level = next(ladder[number] for number in sorted(ladder) if ladder[number].status == status)
    held_back = (each for each in level.scenarios if each.status == status != "pass")
    faults = Counter(explain(each.failure or each.cause, each.reason) for each in held_back)
    return max(filter(None, faults), key=faults.__getitem__, default="")


def score_text(scenario: ScenarioReport) -> str:
    if scenario.score is None:
        return ""
    return f"score {scenario.score}" + ", settled" * scenario.settled


def reserve_worst_first(results: Sequence[ReserveReport]) -> list[ReserveReport]:
    return sorted(results, key=lambda each: WORST_FIRST.index(each.reserve.status))


@frozen
class RoutingRow:
    """Where the trials of one skill's prompts went."""

    skill: str
    trials: int
    kept: int
    taken: Sequence[int]
    """By each of the table's takers."""
    others: Sequence[tuple[str, int]]
    """By the skills that have no column."""
    unused: int

    def by_name(self, takers: Sequence[str]) -> list[tuple[str, int]]:
        """Every skill that took some, for a screen with no room for columns."""
        return [each for each in (*zip(takers, self.taken, strict=True), *self.others) if each[1]]


@frozen
class RoutingTable:
    """Where many skills took prompts, only those that took from several have a column."""

    tier: str
    takers: Sequence[str]
    rows: Sequence[RoutingRow]
    left_out: Sequence[str]
    """Skills that lost trials, for which there is no room."""
    sound: Sequence[str]
    """Skills that kept every trial, where there are too many for a row each."""
    sentences: Sequence[str]

    @property
    def others(self) -> str:
        """The heading of the column that names the other takers, if there are any."""
        return ("others" if self.takers else "taken by") * any(each.others for each in self.rows)


def routing_tables(
    routing: Sequence[Routed], most_takers: int, most_rows: int | None = None
) -> list[RoutingTable]:
    return [_routing_table(each, most_takers, most_rows) for each in matrices(routing)]


def _routing_table(matrix: Matrix, most_takers: int, most_rows: int | None) -> RoutingTable:
    counts = matrix.rows
    skills = sorted(counts, key=lambda name: (-matrix.taken(name), -counts[name][None]))
    lost = [n for n in skills if len(skills) <= FEW or counts[n][n] < counts[n].total()]
    shown = lost[:most_rows]
    takers = matrix.takers(shown)
    if len(takers) > most_takers:
        robbed = Counter(taker for name in shown for taker in matrix.takers([name]))
        takers = [each for each in takers if robbed[each] >= _WORTH_A_COLUMN][:most_takers]
    rows = [
        RoutingRow(
            name,
            counts[name].total(),
            counts[name][name],
            [0 if taker == name else counts[name][taker] for taker in takers],
            [(each, counts[name][each]) for each in matrix.takers([name]) if each not in takers],
            counts[name][None],
        )
        for name in shown
    ]
    sound = [name for name in skills if name not in lost]
    said = list(matrix.sentences())[:3]
    return RoutingTable(matrix.tier, takers, rows, lost[len(shown) :], sound, said)
