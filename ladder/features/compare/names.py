"""What the name of an arm means: some runs, a tier, a wording, or the suite at a git revision."""

from collections.abc import Collection, Mapping, Sequence

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.results import Cell, CellKey, Fingerprint, HistoryLine
from ladder.core.suite import LevelId, Suite
from ladder.features.history.history import (
    UnknownWording,
    current_wordings,
    find_wording,
    with_variant,
)
from ladder.features.history.past_set_up import surface_of
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import Hashes
from ladder.suite.history import read_history
from ladder.suite.load import load_past
from ladder.suite.revision import checked_out, commit_of, why_no_commit

_KINDS = ("run", "tier", "wording", "git")


@frozen
class Meaning:
    kind: str
    value: str
    suite: Suite
    """As it was at a revision, or with a variant's wording. Otherwise today's."""
    hashes: Collection[str] = ()
    """The wording's."""
    lines: Sequence[HistoryLine] = ()
    """The history that was committed at a revision."""
    set_ups: Mapping[CellKey, Fingerprint] = {}
    """Of a revision, and of `current` beside one: these mean a whole suite, not only a wording."""
    rosters: Mapping[LevelId, Mapping[str, str]] = {}
    """Likewise."""

    def elsewhere(self, cell: Cell) -> bool:
        """Whether it has a surface of its own, and the cell was run on another."""
        own = self.set_ups.get(cell.key, cell.fingerprint)
        return surface_of(own) != surface_of(cell.fingerprint)


def meanings(opened: OpenSuite, names: Sequence[str], behaviours: Collection[str]) -> list[Meaning]:
    suite = opened.suite
    tiers = {*suite.tiers, *(line.tier for line in opened.history())}
    tiers |= {cell.tier for run in opened.store.runs() for cell in run.cells}
    found = [_meaning(opened, name, tiers, behaviours) for name in names]
    # A tier and a branch are both often called main.
    kinds = {each.kind for each in found}
    for name in tiers & set(names) if kinds != {"tier"} else ():
        if commit_of(suite.root, name):
            raise _ambiguous(name, "revision", "git")
    today = ("wording", "current")
    return [_whole(e) if "git" in kinds and (e.kind, e.value) == today else e for e in found]


def _whole(meant: Meaning) -> Meaning:
    suite = meant.suite
    hashes = {level: Hashes(suite, level) for level in suite.ladder()}
    set_ups = {
        (name, level): own.fingerprint(tier)
        for level, own in hashes.items()
        for name, tier in suite.tiers.items()
    }
    return evolve(meant, set_ups=set_ups, rosters={at: own.roster() for at, own in hashes.items()})


def _meaning(opened: OpenSuite, name: str, tiers: set[str], behaviours: Collection[str]) -> Meaning:
    suite = opened.suite
    kind, value = _kind(name, tiers)
    if kind == "git":
        return _revision(suite, value, f"'{value}' cannot be read")
    if kind != "wording":
        return Meaning(kind, value, suite)
    try:
        hashes = find_wording(opened, value, behaviours)
    except UnknownWording as unknown:
        if value != name:
            raise
        return _revision(suite, value, f"{unknown}. Nor is it a revision")
    return Meaning(kind, value, with_variant(suite, value), hashes)


def _kind(name: str, tiers: set[str]) -> tuple[str, str]:
    kind, _, value = name.partition(":")
    if kind not in _KINDS or not value:
        kind, value = "", name
    numbers = all(part.isdecimal() for part in value.split(","))
    if kind == "run" and not numbers:
        raise LadderError(f"'{value}' is not a run's id, such as 7, or several, such as 7,8")
    is_tier = value in tiers
    # Six digits are more likely the start of a hash than the id of a run.
    is_run = numbers and (len(value) < 6 or "," in value)
    if kind:
        return kind, value
    if is_tier and (is_run or value in ("current", "previous", "none")):
        other = "run" if is_run else "wording"
        raise _ambiguous(value, other, other)
    if is_tier or is_run:
        return "tier" if is_tier else "run", value
    return "wording", value


def _ambiguous(name: str, other: str, prefix: str) -> LadderError:
    return LadderError(
        f"'{name}' could be a tier or a {other}; write tier:{name} or {prefix}:{name}"
    )


def _revision(today: Suite, name: str, if_unknown: str) -> Meaning:
    if not (commit := commit_of(today.root, name)):
        raise LadderError(f"{if_unknown}: {why_no_commit(today.root, name)}")
    instead = "to compare with no wording, use `ladder run --wording none` and the arm `none`"
    with checked_out(today.root, commit) as copy:
        root = copy.path(today.root)
        if not (root / layout.CONFIG).is_file():
            raise LadderError(f"revision {name} has no suite here, and so no wording; {instead}")
        try:
            suite = load_past(root)
            meant = _whole(Meaning("git", name, suite, current_wordings(suite), read_history(root)))
        except LadderError as error:
            raise LadderError(f"the suite at revision {name} cannot be read: {error}") from None
    if not (suite.wording.files or any(tier.source for tier in suite.tiers.values())):
        raise LadderError(f"revision {name} has no wording; {instead}")
    return meant
