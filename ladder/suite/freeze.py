"""Record the surface in the lock, and refuse a surface that has drifted from it."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.suite import Criterion, Pair, Suite
from ladder.suite import edits
from ladder.suite.identity import identity
from ladder.suite.load import code_of, load
from ladder.suite.lock import NAME, LedgerLine, Lock, name_mark, read_lock, side_marks

_MOST_LISTED = 30
_LEVELS = "ladder.toml [levels]"


@frozen
class Difference:
    path: str
    change: str


@frozen
class Frozen:
    files: int
    sealed: int
    differences: tuple[Difference, ...] = ()
    """From the lock as it was."""


def surface(suite: Suite) -> dict[str, str]:
    """The hash of each part of the surface but the reserve. Tiers and wording are no part."""
    checks = [check for pair in suite.pairs for each in pair.scenarios for check in each.checks()]
    checks += [check for criterion in suite.criteria.values() for check in criterion.checks()]
    files = {**suite.files, **code_of(suite.code, checks)}
    hashes = {
        path: file.digest
        for path, file in files.items()
        if path != "ladder.toml" and not path.startswith(("reserve/", "inbox/"))
    }
    require = [each.name if each.version else each for each in suite.require]
    return hashes | {
        "ladder.toml [behaviour]": identity(suite.trigger, require, suite.within),
        _LEVELS: identity(list(suite.levels.values())),
        "ladder.toml [tools]": identity(suite.tools),
    }


def _seals(suite: Suite) -> dict[str, str]:
    return {pair.path: suite.files[pair.path].digest for pair in suite.pairs_in("reserve")}


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[Difference]:
    return [
        Difference(path, "added" if path not in old else "changed" if path in new else "removed")
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path)
    ]


def listed(differences: list[Difference] | tuple[Difference, ...]) -> str:
    shown = [f"\n  {each.change:8} {each.path}" for each in differences[:_MOST_LISTED]]
    more = len(differences) - _MOST_LISTED
    return "".join(shown) + (f"\n  and {more:,} more" if more > 0 else "")


def _broken_seals(suite: Suite, lock: Lock) -> list[Difference]:
    return [each for each in _differences(lock.sealed, _seals(suite)) if each.change != "added"]


def check_seals(suite: Suite, lock: Lock) -> None:
    if broken := _broken_seals(suite, lock):
        raise Refused(
            f"sealed reserve pairs were touched:{listed(broken)}\n"
            "Restore them, or accept that with `ladder reserve reseal --reason TEXT`."
        )


def drift(suite: Suite, lock: Lock) -> list[Difference]:
    return _differences(lock.files | lock.sealed, surface(suite) | _seals(suite))


def check_frozen(suite: Suite) -> Frozen:
    lock = read_lock(suite.root)
    if not lock.files:
        raise Refused(
            "the suite is not frozen. Run `ladder freeze`, or try it uncounted with `run --draft`."
        )
    check_seals(suite, lock)
    if differences := drift(suite, lock):
        raise Refused(
            f"the surface has drifted from ladder.lock:{listed(differences)}\n"
            "Restore it, or accept the change with `ladder freeze`."
        )
    return Frozen(len(lock.files), len(lock.sealed))


def check_levels(suite: Suite) -> None:
    """`clear_after` moves no fingerprint, so the gate must see that it is the frozen one."""
    if read_lock(suite.root).files.get(_LEVELS) != identity(list(suite.levels.values())):
        check_frozen(suite)


def barred(suite: Suite, lock: Lock, pairs: list[Pair], wholly: bool = False) -> dict[str, str]:
    """Those of these pairs that may never enter the reserve, each with the reason.

    One side that was in the run-set bars a pair, or with `wholly` only all its sides do.
    """
    seen = Lock(seen=set(lock.seen))
    for pair in suite.pairs_in("scenarios"):
        seen.remember(pair)
    reasons = {}
    for pair in pairs:
        known = [mark in seen.seen for mark in side_marks(pair)]
        if pair.pinned:
            reasons[pair.name] = "it is pinned"
        elif all(known) if wholly else any(known):
            reasons[pair.name] = "its prompts have been in the run-set"
        elif name_mark(pair) in seen.seen:
            reasons[pair.name] = "a pair of that name has been in the run-set"
    return reasons


def _seal(suite: Suite, lock: Lock) -> None:
    seals = _seals(suite)
    new = [p for p in suite.pairs_in("reserve") if lock.sealed.get(p.path) != seals[p.path]]
    if reasons := barred(suite, lock, new, wholly=True):
        named = "".join(f"\n  {p.path}: {reasons[p.name]}" for p in new if p.name in reasons)
        raise Refused(f"these cannot be held out:{named}\nMove them to scenarios/.")
    if added := tuple(pair.name for pair in new if pair.path not in lock.sealed):
        lock.ledger.append(LedgerLine("sealed", pairs=added))
    lock.sealed = seals


def _definitions(suite: Suite, criterion: Criterion) -> Iterator[str]:
    """The text of each function that it calls, so that a neighbour in the module may change."""
    for name in (name for check in criterion.checks() for name in check.sources()):
        for file in suite.code[name].values():
            text = file.text.replace("\r\n", "\n")
            with suppress(SyntaxError):
                for node in ast.parse(text).body:
                    if getattr(node, "name", None) == name.rpartition(":")[2]:
                        yield ast.get_source_segment(text, node) or ""


def _record_rules(suite: Suite, lock: Lock) -> None:
    changed = []
    for name, each in suite.criteria.items():
        definitions = list(_definitions(suite, each))
        rule = identity(each.check, each.applies_when, each.required_evidence, definitions)
        if lock.rules.setdefault((name, each.version or 1), rule) != rule:
            latest = max(version for other, version in lock.rules if other == name)
            changed.append(f"\n  scenarios/criteria/{name}.yaml: set `version: {latest + 1}`")
    if changed:
        raise Refused(f"a criterion's rule changed, but not its version:{''.join(changed)}")


def _log_fixtures(suite: Suite, lock: Lock, differences: list[Difference]) -> None:
    changed = {each.path.split("/")[1] for each in differences if each.path.startswith("fixtures/")}
    sealed = [pair for pair in suite.pairs_in("reserve") if pair.path in lock.sealed]
    for fixture in sorted(changed):
        if names := tuple(pair.name for pair in sealed if pair.scenarios[0].fixture == fixture):
            lock.ledger.append(LedgerLine("fixture_changed", pairs=names, note=fixture))


def freeze(root: Path) -> Frozen:
    with edits.editing(root):
        suite, lock = load(root), read_lock(root)
        check_seals(suite, lock)
        differences = drift(suite, lock)
        _record_rules(suite, lock)
        _log_fixtures(suite, lock, differences)
        _seal(suite, lock)
        lock.files = surface(suite)
        for pair in suite.pairs_in("scenarios"):
            lock.remember(pair)
        edits.commit(root, {NAME: lock.dump()})
    return Frozen(len(lock.files), len(lock.sealed), tuple(differences))


def reseal(root: Path, reason: str) -> Frozen:
    """Accept the reserve as it now is. An exposed pair stays exposed."""
    if not reason.strip():
        raise LadderError("give the reason, which the ledger keeps: --reason TEXT")
    with edits.editing(root):
        suite, lock = load(root), read_lock(root)
        broken = _broken_seals(suite, lock)
        if not broken:
            raise LadderError("no sealed pair was touched; `ladder freeze` seals new ones")
        names = tuple(Path(each.path).stem for each in broken)
        lock.ledger.append(LedgerLine("resealed", pairs=names, note=reason))
        _seal(suite, lock)
        for pair in suite.pairs_in("scenarios"):
            lock.remember(pair)
        edits.commit(root, {NAME: lock.dump()})
    return Frozen(len(lock.files), len(lock.sealed), tuple(broken))
