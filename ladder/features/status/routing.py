"""Who took whose prompts: the counts, and what they say in words and as a matrix."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from ladder.core.text import clean, counted, shorten
from ladder.features import terminal
from ladder.features.status.records import LevelReport, Routed
from ladder.store.queries import routes
from ladder.store.store import Store

NO_SKILL = "no skill"
_MOST_ROWS = 4
_MOST_SAID = 2
_WIDEST = 18


def routing(store: Store, levels: Iterable[LevelReport]) -> tuple[Routed, ...]:
    """Of the stored trials that these levels rest on."""
    scenarios: dict[tuple[int, str, str], set[str]] = {}
    for level in levels:
        for each in level.played:
            scenarios.setdefault((each.run, each.cell.tier, level.tier), set()).update(
                each.scenarios
            )
    found = [
        (tier, positive, route)
        for (run, stored_as, tier), own in scenarios.items()
        for positive, _, route in routes(store, run, stored_as, own)
    ]
    # A negative's trial ends sooner, so it speaks only for a skill whose positives are not here.
    spoken_for = {(tier, route.expected) for tier, positive, route in found if positive}
    counts = Counter(
        (tier, route.expected, route.used)
        for tier, positive, route in found
        if positive or (tier, route.expected) not in spoken_for
    )
    rows = (Routed(*key, trials) for key, trials in counts.items())
    return tuple(
        sorted(rows, key=lambda each: (each.tier, each.expected, -each.trials, each.used or ""))
    )


@frozen
class Matrix:
    """One tier's routing. The skills that lost most of their prompts to others come first."""

    tier: str
    rows: dict[str, Counter[str | None]]
    """By the expected skill, the trials that each skill took."""

    def taken(self, expected: str) -> int:
        """By other skills."""
        return sum(n for used, n in self.rows[expected].items() if used not in (expected, None))

    @property
    def misrouted(self) -> list[str]:
        return [expected for expected in self.rows if self.taken(expected)]

    def takers(self, rows: Iterable[str]) -> list[str]:
        """The other skills that took these skills' prompts, from the one that took most."""
        counts: Counter[str] = Counter()
        for expected in rows:
            counts.update({u: n for u, n in self.rows[expected].items() if u and u != expected})
        return [name for name, _ in counts.most_common()]

    def sentences(self) -> Iterator[str]:
        for expected in self.misrouted:
            row, [taker, *_] = self.rows[expected], self.takers([expected])
            yield f"{taker} took {row[taker]:,} of {expected}'s {counted(row.total(), 'trial')}."


def matrices(rows: Sequence[Routed]) -> list[Matrix]:
    """One for each tier on which several skills were expected or used."""
    found: dict[str, Matrix] = {}
    for each in rows:
        matrix = found.setdefault(each.tier, Matrix(each.tier, {}))
        matrix.rows.setdefault(each.expected, Counter())[each.used] = each.trials
    return [
        Matrix(m.tier, {name: m.rows[name] for name in sorted(m.rows, key=m.taken, reverse=True)})
        for m in found.values()
        if len(m.rows) > 1 or m.misrouted
    ]


def routing_text(rows: Sequence[Routed]) -> str:
    """Only the skills that lost a prompt to another. Reports and `--json` have them all."""
    drawn = [each for each in matrices(rows) if each.misrouted]
    return terminal.blocks(*(_drawn(each, len(drawn) > 1) for each in drawn))


def _drawn(matrix: Matrix, with_tier: bool) -> str:
    shown = matrix.misrouted[: terminal.most(_MOST_ROWS)]
    for most in range(_MOST_ROWS, 0, -1):
        takers = matrix.takers(shown)[:most]
        table = _table(matrix, shown, takers, f" on {matrix.tier}" * with_tier)
        if terminal.fits(table):
            break
    said = list(matrix.sentences())[:_MOST_SAID]
    if rest := len(matrix.misrouted) - len(shown):
        said.append(f"{counted(rest, 'more skill')} lost prompts too; --verbose lists all.")
    return "\n".join([table, *(terminal.wrap(each, "", "  ") for each in said)])


def _table(matrix: Matrix, shown: Sequence[str], takers: Sequence[str], where: str) -> str:
    rows = []
    for expected in shown:
        row = matrix.rows[expected]
        taken = [0 if name == expected else row[name] for name in takers]
        counts = [row[expected], *taken, matrix.taken(expected) - sum(taken), row[None]]
        rows.append([shorten(clean(expected), 2 * _WIDEST), *(f"{n:,}" for n in counts)])
    names = (shorten(clean(name), _WIDEST) for name in takers)
    rows.insert(0, [clean(f"trials for{where}"), "used it", *names, "others", NO_SKILL])
    if all(row[-2] == "0" for row in rows[1:]):
        rows = [[*row[:-2], row[-1]] for row in rows]
    return terminal.table(rows[1:], rows[0])
