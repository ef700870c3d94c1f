"""The surface is all that a freeze records. These guards refuse one that differs from the lock."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import Refused
from ladder.core.suite import Pair, Suite
from ladder.core.text import capped
from ladder.suite.config import table_of
from ladder.suite.identity import identity
from ladder.suite.lock import Lock, name_mark, side_marks
from ladder.suite.own_code import code_of
from ladder.suite.sharing import tuned_elsewhere

_MOST_LISTED = 30
_LEVELS = "ladder.toml [levels]"


@frozen
class Drift:
    path: str
    change: str


def surface(suite: Suite) -> dict[str, str]:
    """The hash of each part of the surface but the reserve. Tiers and wording are no part."""
    checks = [check for pair in suite.pairs for each in pair.scenarios for check in each.checks()]
    checks += [check for criterion in suite.criteria.values() for check in criterion.checks()]
    files = {**suite.files, **code_of(suite.code, checks)}
    hashes = {
        path: file.digest
        for path, file in files.items()
        if path.partition("/")[0] not in (layout.CONFIG, layout.RESERVE, layout.INBOX)
    }
    for key, each in suite.behaviours.items():
        require = [rule.name if rule.version else rule for rule in each.require]
        table = ".".join(table_of(key))
        hashes[f"ladder.toml [{table}]"] = identity(each.trigger, require, each.within)
    hashes |= {f"ladder.toml [mcp.{each.name}]": identity(each) for each in suite.servers}
    return hashes | {_LEVELS: _levels(suite), "ladder.toml [tools]": identity(suite.tools)}


def _levels(suite: Suite) -> str:
    own = {
        k: list(b.levels.values()) for k, b in suite.behaviours.items() if b.levels != suite.levels
    }
    return identity(list(suite.levels.values()), *[own] * bool(own))


def seals(suite: Suite) -> dict[str, str]:
    return {pair.path: suite.files[pair.path].digest for pair in suite.pairs_in("reserve")}


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[Drift]:
    return [
        Drift(path, "added" if path not in old else "changed" if path in new else "removed")
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path)
    ]


def drift_text(differences: Sequence[Drift]) -> str:
    lines = [f"{each.change:8} {each.path}" for each in differences]
    return "".join(f"\n  {line}" for line in capped(lines, _MOST_LISTED))


def broken_seals(suite: Suite, lock: Lock) -> list[Drift]:
    """A pair that a merge left with two seals may match either."""
    today = seals(suite)
    return [
        each
        for each in _differences(lock.sealed, today)
        if each.change != "added" and today.get(each.path) not in lock.sealed[each.path].split()
    ]


def check_seals(suite: Suite, lock: Lock) -> None:
    if broken := broken_seals(suite, lock):
        raise Refused(
            f"sealed reserve pairs were touched:{drift_text(broken)}\n"
            "Restore them, or accept that with `ladder reserve reseal --reason TEXT`."
        )


def drift(suite: Suite, lock: Lock) -> list[Drift]:
    return _differences(lock.files | lock.sealed, surface(suite) | seals(suite))


def check_frozen(suite: Suite, lock: Lock) -> None:
    if not lock.files:
        raise Refused(
            "the suite is not frozen. Run `ladder freeze`, or try it uncounted with `run --draft`."
        )
    check_seals(suite, lock)
    if differences := drift(suite, lock):
        left_out = tuple(f"{path}/" for path in suite.left_out)
        there = any(f"{e.path}/".startswith(left_out) for e in differences if e.change == "removed")
        hint = "\nA removed file is there, but git ignores it; `include` in [files] lets it in."
        raise Refused(
            f"the surface has drifted from ladder.lock:{drift_text(differences)}\n"
            f"Restore it, or accept the change with `ladder freeze`.{hint if there else ''}"
        )


def check_levels(suite: Suite, lock: Lock) -> None:
    """To lower `clear_after`, or to remove the pairs that fail, could clear a suite with no run."""
    removed = (
        path for path in lock.files.keys() - suite.files.keys() if layout.place_of_pair(path)
    )
    # Under a bar that forgives some failures, so could an edit that unpins one.
    lenient = (p.path for p in suite.pairs_in("scenarios") if suite.level(p.level_id).bar < 1)
    edited = (path for path in lenient if lock.files.get(path) != suite.files[path].digest)
    if lock.files.get(_LEVELS) != _levels(suite) or any(removed) or any(edited):
        check_frozen(suite, lock)


def barred(suite: Suite, lock: Lock, pairs: list[Pair], wholly: bool = False) -> dict[str, str]:
    """Those of these pairs that may never enter the reserve, each with the reason.

    One side that was in the run-set bars a pair, or with `wholly` only all its sides do.
    """
    seen = Lock(seen=set(lock.seen))
    for pair in suite.pairs_in("scenarios"):
        seen.remember(pair)
    reasons = {}
    elsewhere = tuned_elsewhere(suite, seen.seen)
    for pair in pairs:
        known = [mark in seen.seen for mark in side_marks(pair)]
        if pair.pinned:
            reasons[pair.name] = "it is pinned"
        elif elsewhere(pair):
            reasons[pair.name] = "one of its prompts has been in another behaviour's run-set"
        elif all(known) if wholly else any(known):
            reasons[pair.name] = "its prompts have been in the run-set"
        elif name_mark(pair) in seen.seen:
            reasons[pair.name] = "a pair of that name has been in the run-set"
    return reasons
