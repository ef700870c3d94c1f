"""Which of a level's recorded trials still stand, scenario by scenario, and why others do not.

A trial stands while its task, its checker, its tier, the model and all that it was shown are as
they were. A scenario that was ever shown a skill's body depends on it in all its trials: to keep
only those that happened not to load it would bias them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice

from attrs import Factory, define, evolve, frozen

from ladder.core.results import Fingerprint, HistoryLine
from ladder.suite.wording_parts import SKILL, differing, seen

OLD_FORMAT = "history format"
_MOST_COMPARED = 30
"""Of a scenario's latest set-ups, how many are searched for the one nearest to today's."""


@frozen
class Today:
    """One level on one tier, as it is set up now."""

    fingerprint: Fingerprint
    model: str | None
    """The latest that answered for the tier, on any level."""
    roster: Mapping[str, str]
    simulated: frozenset[str]
    """The scenarios that have a simulated user."""
    wording: Mapping[str, str]
    """Its parts. Empty for an agent that may have seen them all, whatever its steps."""


@define
class Trials:
    """One scenario's that stand, oldest first."""

    lines: list[HistoryLine] = Factory(list)
    marks: list[str] = Factory(list)
    """Those of each line."""


@frozen
class Fall:
    """Why a scenario's trials do not stand."""

    moved: tuple[str, ...]
    parts: tuple[str, ...] = ()
    """Those of the wording that changed, where that is known."""


@frozen
class _Batch:
    """Lines in a row with one set-up and one roster."""

    lines: Sequence[HistoryLine]
    moved: tuple[str, ...]
    """What differs from today for every scenario."""
    parts: Sequence[str]
    """The parts of the wording that differ."""

    @property
    def first(self) -> HistoryLine:
        return self.lines[0]

    def fall(self, id: str, today: Today, shown: set[str]) -> Fall | None:
        moved, parts = list(self.moved), seen(self.parts, shown) if self.parts else ()
        if parts and "wording" not in moved:
            moved.insert(0, "wording")
        if (then := self.first.roster[id]) != today.roster[id]:
            pairs = zip(
                ("scenarios", "checker"), then.split(), today.roster[id].split(), strict=True
            )
            moved += [name for name, old, new in pairs if old != new]
        if id in today.simulated and self.first.fingerprint.user != today.fingerprint.user:
            moved.append("user")
        return Fall(tuple(moved), tuple(parts)) if moved else None


def latest_model(lines: Sequence[HistoryLine], today: Fingerprint) -> str | None:
    alike = (each for each in reversed(lines) if each.model and _same_tier(each.fingerprint, today))
    return next((each.model for each in alike), None)


def _batches(lines: Sequence[HistoryLine], today: Today) -> Iterator[_Batch]:
    now, model = today.fingerprint, today.model
    for _, own in groupby(lines, lambda e: (id(e.roster), e.wording, e.fingerprint, e.model)):
        line, *rest = own
        # The level's own parts are compared for each scenario, or play no part.
        then = evolve(
            line.fingerprint,
            scenarios=now.scenarios,
            checker=now.checker,
            bar=now.bar,
            user=now.user,
        )
        moved, parts = now.moved(then), []
        if "wording" in moved and line.wording and today.wording:
            parts = differing(line.wording, today.wording)
            if parts and all(name.startswith(SKILL) for name in parts):
                moved.remove("wording")
        if line.model not in (model, None) and _same_tier(then, now):
            moved.append("model")
        yield _Batch([line, *rest], tuple(moved), parts)


def _joined(batches: Iterable[_Batch]) -> Iterator[_Batch]:
    """Those in a row that differ from today in the same way, as after many edits of one skill."""
    for _, own in groupby(
        batches, lambda b: (id(b.first.roster), b.first.fingerprint.user, b.moved, b.parts)
    ):
        first, *rest = own
        yield evolve(first, lines=[line for batch in (first, *rest) for line in batch.lines])


def _same_tier(one: Fingerprint, other: Fingerprint) -> bool:
    return (one.tier, one.server) == (other.tier, other.server)


def _shown(batches: Sequence[_Batch], today: Today) -> dict[str, set[str]]:
    """By scenario, the skills shown in any trial that only a skill's edit could make stale."""
    shown: dict[str, set[str]] = {id: set() for id in today.roster}
    if any(batch.parts for batch in batches):
        for batch in (each for each in batches if not each.moved):
            ids = list(batch.first.roster)
            for skill, places in {each for line in batch.lines for each in line.shown.items()}:
                for id in (ids[int(place)] for place in places.split()):
                    if batch.first.roster[id] == today.roster.get(id):
                        shown[id].add(skill)
    return shown


def standing_trials(
    lines: Sequence[HistoryLine], today: Today
) -> tuple[dict[str, Trials], dict[str, Fall]]:
    """The trials that stand, and why there are none of each other scenario that had or lacks some.

    A scenario is in neither if only runs of other scenarios were made.
    """
    batches = list(_batches(lines, today))
    shown = _shown(batches, today)
    found: dict[str, Trials] = {}
    for batch in _joined(each for each in batches if each.first.roster and not each.moved):
        columns = zip(*(line.marks.split(" ") for line in batch.lines), strict=True)
        for id, marks in zip(batch.first.roster, columns, strict=True):
            if id in today.roster and not batch.fall(id, today, shown[id]):
                own = found.get(id) or found.setdefault(id, Trials())
                own.lines += batch.lines
                own.marks += marks
    falls, unseen = {}, _never_run(lines, today.fingerprint)
    for id in (id for id in today.roster if id not in found or not any(found[id].marks)):
        # The nearest, so that a variant that was tried since is not blamed.
        latest = islice((b for b in reversed(batches) if id in b.first.roster), _MOST_COMPARED)
        reasons = [batch.fall(id, today, shown[id]) for batch in latest]
        if fall := min(filter(None, reasons), key=lambda each: len(each.moved), default=None):
            falls[id] = fall
            found.pop(id, None)
        elif unseen and id not in found:
            falls[id] = unseen
    return found, falls


def _never_run(lines: Sequence[HistoryLine], today: Fingerprint) -> Fall | None:
    """For a scenario that is in no roster: it is new, or its trials were not kept by scenario."""
    if lines and not lines[-1].roster:
        moved = today.moved(evolve(lines[-1].fingerprint, bar=today.bar))
        return Fall(tuple(moved) or (OLD_FORMAT,))
    if lines and lines[-1].fingerprint.scenarios != today.scenarios:
        return Fall(("scenarios",))
    return Fall((OLD_FORMAT,)) if any(not line.roster for line in lines) else None
