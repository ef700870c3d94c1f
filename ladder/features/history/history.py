"""Past wordings: list them, find one by name, and get its files from the store or from git."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.files import File, Tree, beneath, subtree
from ladder.core.results import Cell, HistoryLine
from ladder.core.suite import Suite
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.history.timeline import WordingPeriod, timeline
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.store import Store
from ladder.suite.fingerprint import wording_digest
from ladder.suite.ignoring import git
from ladder.suite.load import load_past, with_wording
from ladder.suite.revision import checked_out, commit_of

_SHORTEST_PREFIX = 4


class UnknownWording(LadderError):
    """The name is not that of any wording."""


def current_wordings(suite: Suite) -> set[str]:
    """One hash, and another for each tier whose own source counts as wording."""
    return {wording_digest(suite, tier) for tier in suite.tiers.values()}


@frozen
class History:
    suite: str
    levels: Mapping[int, str]
    """The name of each."""
    turns: tuple[WordingPeriod, ...]
    many: bool = False
    """Whether there are behaviours to tell apart."""


def behaviour_keys(suite: Suite, names: Names, recorded: Iterable[str]) -> set[str]:
    """Of the named behaviours. One that has left ladder.toml still has its recorded results."""
    known = set(recorded) - {""}
    return {name if name in known else suite.behaviour(name).key for name in as_names(names)}


def history(
    suite: Where = None, level: Levels = None, tier: Names = None, *, behaviour: Names = None
) -> History:
    """Each wording with its results. It is from ladder.history alone, so a clone has it too."""
    with open_suite(suite) as opened:
        suite, entries = opened.suite, opened.history()
    levels, tiers = as_levels(level), as_names(tier)
    # A level or a tier that has left ladder.toml still has its history.
    for number in set(levels) - {entry.level for entry in entries}:
        suite.level_number(number)
    for name in set(tiers) - {entry.tier for entry in entries}:
        suite.tier(name)
    keys = behaviour_keys(suite, behaviour, (entry.behaviour for entry in entries))
    entries = [
        e
        for e in entries
        if e.level in (levels or [e.level])
        and e.tier in (tiers or [e.tier])
        and e.behaviour in (keys or [e.behaviour])
    ]
    names = {number: each.name for number, each in suite.levels.items()}
    turns = timeline(suite, entries, current_wordings(suite))
    return History(suite.name, names, tuple(turns), suite.many or any(e.behaviour for e in entries))


def find_wording(opened: OpenSuite, name: str, behaviours: Collection[str] = ()) -> set[str]:
    """The hashes meant by `current`, `previous`, `none`, a variant's folder or a hash's start.

    With the keys of some `behaviours`, `previous` is the last on which one of those was run.
    """
    suite, store = opened.suite, opened.store
    current = current_wordings(suite)
    if name == "current":
        return current
    entries = opened.history()
    if name == "previous":
        counted = [
            e.fingerprint.wording for e in entries if e.behaviour in (behaviours or [e.behaviour])
        ]
        # A variant that was tried since the current wording's last run did not come before it.
        last = max((at for at, each in enumerate(counted) if each in current), default=None)
        if earlier := [each for each in counted[:last] if each not in current]:
            return {earlier[-1]}
        raise LadderError("no earlier wording has a counted run; see `ladder history`")
    if (variant := with_variant(suite, name)) is not suite:
        return current_wordings(variant)
    stored = [cell.fingerprint.wording for run in store.runs() for cell in run.cells]
    known = {*current, *(entry.fingerprint.wording for entry in entries), *stored}
    found = {each for each in known if each.startswith(name.lower())}
    # Reports head their ladder with the hash of the delivered wording, less any agent's source.
    if len(name) >= _SHORTEST_PREFIX and suite.wording.digest.startswith(name.lower()):
        return current
    if len(found) > 1:
        raise LadderError(f"'{name}' starts {len(found)} wordings' hashes; give more of it")
    if not found or len(name) < _SHORTEST_PREFIX:
        raise UnknownWording(
            f"'{name}' is no run, tier, file or wording that is known here. A wording is current, "
            "previous, none, a variant's folder, or a hash from `ladder history`"
        )
    return found


@frozen
class PastWording:
    name: str
    files: dict[str, str]
    """The text of each file, by its path. A binary file is described in one line."""
    tiers: tuple[str, ...]
    """Those that have it or ran it."""


def past_wording(suite: Where, name: str) -> PastWording:
    """A wording's text. `name` is a hash, "current", "previous", "none" or a variant's folder."""
    with open_suite(suite) as opened:
        hashes = find_wording(opened, name)
        return wording_text(opened.as_suite(with_variant(opened.suite, name)), hashes, name)


def with_variant(suite: Suite, name: str) -> Suite:
    """The suite with the wording of this name, if that is `none` or a variant's folder."""
    return with_wording(suite, name) if name == "none" or Path(name).is_dir() else suite


def wording_text(opened: OpenSuite, hashes: set[str], name: str) -> PastWording:
    """From the suite if it has that wording, or else from the store or from git."""
    suite, store, entries = opened.suite, opened.store, opened.history()
    files = _of_suite(suite, hashes)
    if files is None:
        files = _from_store(suite, store, hashes)
    cells = [cell for run in store.runs() for cell in run.cells]
    ran: list[HistoryLine | Cell] = [*entries, *cells]
    tiers = {each.tier for each in ran if each.fingerprint.wording in hashes}
    tiers |= {name for name, tier in suite.tiers.items() if wording_digest(suite, tier) in hashes}
    if files is None:
        files = _from_git(suite, entries, hashes)
    label = min(hashes)[:6] if len(hashes) == 1 else name
    texts = {path: _text(file) for path, file in sorted(files.items())}
    return PastWording(label, texts, tuple(sorted(tiers)))


def _text(file: File) -> str:
    if file.binary:
        return f"(binary, {len(file.data):,} bytes, {file.digest[:6]})\n"
    return file.text.replace("\r\n", "\n")


def _of_suite(suite: Suite, hashes: set[str]) -> Tree | None:
    tiers = [tier for tier in suite.tiers.values() if wording_digest(suite, tier) in hashes]
    sources = {path: file for tier in tiers for path, file in tier.source.items()}
    # A tier may have been run before its listing of the skills was part of its hash.
    found = tiers or any(map(suite.wording.digest.startswith, hashes))
    return {**suite.wording.files, **beneath("code", sources)} if found else None


def _from_store(suite: Suite, store: Store, hashes: set[str]) -> Tree | None:
    for run in reversed(store.runs()):
        for cell in (cell for cell in run.cells if cell.fingerprint.wording in hashes):
            # The surface holds the checks' code too, which is no part of the wording.
            tier = suite.tiers.get(cell.tier)
            code = subtree(store.tree(run.surface), "code") if tier and tier.source else {}
            sources = {path: file for path, file in code.items() if tier and path in tier.source}
            return {**store.tree(run.wording), **beneath("code", sources)}
    return None


def _commits(root: Path, entry: HistoryLine) -> Iterator[str]:
    if (found := re.match(r"[0-9a-f]{7,}", entry.commit or "")) and commit_of(root, found[0]):
        yield found[0]
    # A wording is often run before it is committed, and then goes in with its line of history.
    with suppress(OSError):
        added = git(root, "log", "--format=%H", f"-S{entry.run}", "--", layout.HISTORY)
        yield from reversed(added.split())


def _from_git(suite: Suite, history: Sequence[HistoryLine], hashes: set[str]) -> Tree:
    entries = [each for each in history if each.fingerprint.wording in hashes]
    runs = {each.run: each for each in (*entries[:1], *entries[-2:])}
    for commit in dict.fromkeys(c for each in runs.values() for c in _commits(suite.root, each)):
        with suppress(LadderError), checked_out(suite.root, commit) as copy:
            # The hash proves that the commit holds the very wording that was run.
            files = _of_suite(load_past(copy.path(suite.root)), hashes)
            if files is not None:
                return files
    commit = next((f" beside commit {e.commit[:7]}" for e in entries if e.commit), "")
    raise LadderError(
        f"wording {min(hashes)[:6]} was run{commit}, but its text is neither in git nor in this "
        "machine's store; look at it on the machine that ran it"
    )


@frozen
class WordingDiff:
    old: str
    new: str
    diff: str
    """Unified, of every file. Empty if the two have the same text."""


def wording_diff(suite: Where = None, old: str = "previous", new: str = "current") -> WordingDiff:
    """What changed from one wording to another. Each is named as for `past_wording`."""
    with open_suite(suite) as opened:
        suite = opened.suite
    return difference(suite, past_wording(suite, old), past_wording(suite, new))


def difference(suite: Suite, old: PastWording, new: PastWording) -> WordingDiff:
    def code(names: set[str]) -> set[str]:
        return {f"code/{path}" for n in names & set(suite.tiers) for path in suite.tiers[n].source}

    # The source of a tier that only one of them covers was neither added nor removed.
    both = set(old.tiers) & set(new.tiers)
    apart = code({*old.tiers, *new.tiers}) - code(both) if both else set()
    lines: list[str] = []
    for path in sorted((old.files.keys() | new.files.keys()) - apart):
        before, after = (each.files.get(path, "").splitlines() for each in (old, new))
        names = f"{old.name}/{path}", f"{new.name}/{path}"
        lines += difflib.unified_diff(before, after, *names, lineterm="")
    return WordingDiff(old.name, new.name, "\n".join(lines))
