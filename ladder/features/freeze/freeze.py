"""Record the surface in ladder.lock and seal the reserve, or check that neither has moved."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress

from attrs import Factory, frozen

from ladder.core import layout
from ladder.core.errors import Refused
from ladder.core.suite import Criterion, Suite
from ladder.engine.servers import listings
from ladder.features.drafting.editor_schemas import renewed_schemas
from ladder.store.opened import Where, open_suite, root_of
from ladder.suite import edits
from ladder.suite.identity import identity
from ladder.suite.load import declared_servers, hidden_from_agents
from ladder.suite.lock import LedgerLine, Lock
from ladder.suite.servers import listing_file, read_listing
from ladder.suite.sharing import SharedTasks
from ladder.suite.source import Source
from ladder.suite.surface import Drift, barred, check_frozen, check_seals, drift, seals, surface
from ladder.workspace import disk


@frozen
class Frozen:
    files: int
    sealed: int
    differences: tuple[Drift, ...] = ()
    """From the lock as it was."""
    left_out: Mapping[str, str] = Factory(dict)
    """Why each of these paths is no part of the suite."""
    recorded: tuple[str, ...] = ()
    """The files of the MCP servers whose tools or instructions were new."""


def freeze(suite: Where = None, check: bool = False) -> Frozen:
    """Record the surface as it is on disk, or only check it. Raises `Refused`."""
    recorded = () if check else record_listings(suite)
    with open_suite(suite, edit=not check) as opened:
        suite, lock = opened.suite, opened.lock()
        if check:
            check_frozen(suite, lock)
            return Frozen(len(lock.files), len(lock.sealed))
        check_seals(suite, lock)
        differences = drift(suite, lock)
        _record_rules(suite, lock)
        _log_fixtures(suite, lock, differences)
        seal(suite, lock)
        lock.files = surface(suite)
        edits.commit(suite.root, {**renewed_schemas(suite.root), layout.LOCK: lock.dump()})
    return Frozen(len(lock.files), len(lock.sealed), tuple(differences), suite.left_out, recorded)


def record_listings(suite: Where) -> tuple[str, ...]:
    """Write down what each real server tells a model, and give the files that changed."""
    root = root_of(suite)
    if not (servers := declared_servers(root)):
        return ()
    files = {}
    for server, live in zip(servers, listings(servers, hidden_from_agents(root)), strict=True):
        path = layout.listing_path(server.name)
        there = (root / path).is_file()
        if (
            not there
            or read_listing(Source(path, []), disk.read_file((root / path).resolve())) != live
        ):
            files[path] = listing_file(live)
    edits.commit(root, files)
    return tuple(files)


def seal(suite: Suite, lock: Lock) -> None:
    """Seal the reserve as it is, and remember the run-set, whose pairs may never enter it."""
    today = seals(suite)
    new = [p for p in suite.pairs_in("reserve") if lock.sealed.get(p.path) != today[p.path]]
    run_set = SharedTasks(suite, "scenarios")
    new += [pair for pair in suite.pairs_in("reserve") if pair not in new and run_set.with_(pair)]
    if reasons := barred(suite, lock, new, wholly=True):
        named = "".join(f"\n  {p.path}: {reasons[p.name]}" for p in new if p.name in reasons)
        remedy = "Move them to scenarios/, or `ladder promote` those that are sealed."
        raise Refused(f"these cannot be held out:{named}\n{remedy}")
    if added := tuple(pair.name for pair in new if pair.path not in lock.sealed):
        lock.ledger.append(LedgerLine("sealed", pairs=added))
    lock.sealed = today
    for pair in suite.pairs_in("scenarios"):
        lock.remember(pair)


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
            changed.append(f"\n  {layout.criterion_path(name)}: set `version: {latest + 1}`")
    if changed:
        raise Refused(f"a criterion's rule changed, but not its version:{''.join(changed)}")


def _log_fixtures(suite: Suite, lock: Lock, differences: list[Drift]) -> None:
    sealed = [pair for pair in suite.pairs_in("reserve") if pair.path in lock.sealed]
    for fixture in layout.fixtures_in(each.path for each in differences):
        if names := tuple(pair.name for pair in sealed if pair.scenarios[0].fixture == fixture):
            lock.ledger.append(LedgerLine("fixture_changed", pairs=names, note=fixture))
