"""What the name of an arm means: some runs, a tier, a wording, or the suite at a git revision."""

from collections.abc import Collection, Sequence

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.results import HistoryLine
from ladder.core.suite import Suite
from ladder.features.history.history import (
    UnknownWording,
    current_wordings,
    find_wording,
    with_variant,
)
from ladder.store.opened import OpenSuite
from ladder.suite.history import read_history
from ladder.suite.load import load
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


def meanings(opened: OpenSuite, names: Sequence[str], behaviours: Collection[str]) -> list[Meaning]:
    suite = opened.suite
    tiers = {*suite.tiers, *(line.tier for line in opened.history())}
    tiers |= {cell.tier for run in opened.store.runs() for cell in run.cells}
    found = [_meaning(opened, name, tiers, behaviours) for name in names]
    # A tier and a branch are both often called main.
    for name in tiers & set(names) if any(each.kind == "git" for each in found) else ():
        if commit_of(suite.root, name):
            raise _ambiguous(name, "revision", "git")
    return found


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
            suite, lines = load(root), read_history(root)
        except LadderError as error:
            raise LadderError(f"the suite at revision {name} cannot be read: {error}") from None
    if not (suite.wording.files or any(tier.source for tier in suite.tiers.values())):
        raise LadderError(f"revision {name} has no wording; {instead}")
    return Meaning("git", name, suite, current_wordings(suite), lines)
