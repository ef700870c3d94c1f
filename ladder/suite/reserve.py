"""What the ledger says of each reserve pair, and of each tier's attempts on the reserve.

A pair is fresh until a reserve run exposes it. It is then exposed for as long as the wording is
the one that it was run on and all the pairs exposed with it are still in the reserve. Otherwise
it is spent, as is a pair that was copied to the run-set.
"""

import itertools
from collections.abc import Sequence
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.agent import Tier
from ladder.core.files import digest
from ladder.core.suite import Pair, Suite
from ladder.suite.fingerprint import code_behind, settings_digest
from ladder.suite.lock import LedgerLine, Lock, pair_mark, side_marks

State: TypeAlias = Literal["fresh", "exposed", "spent"]


@frozen
class ReservePair:
    pair: str
    level: int
    state: State
    why: str = ""


@frozen
class Attempts:
    """One tier's reserve runs of one level on the current wording and settings."""

    tier: str
    level: int
    first: LedgerLine
    """The first that was decided, or else the latest: the tier's reserve status."""
    later: tuple[LedgerLine, ...]
    """Repeats, regrades and undecided attempts."""


def _source(tier: Tier, around: bool = True) -> str:
    if around and tier.around:
        return digest(*code_behind(tier))[:12]
    return digest(tier.source)[:12] if tier.source else ""


def exposure(suite: Suite, run: str, tier: Tier, level: int, pairs: list[Pair]) -> LedgerLine:
    return LedgerLine(
        "exposed",
        pairs=tuple(pair.name for pair in pairs),
        marks=tuple(map(pair_mark, pairs)),
        run=run,
        tier=tier.name,
        level=level,
        wording=suite.wording.digest[:12],
        source=_source(tier),
        sources=tuple(sorted(set(map(_source, suite.tiers.values())) - {""})),
        around=True,
        settings=settings_digest(tier),
    )


def exposures(lock: Lock) -> list[LedgerLine]:
    """Those that were not released. One that was released and then resumed counts again."""
    in_force = {}
    for line in lock.ledger:
        if line.event == "exposed":
            in_force[line.key] = line
        elif line.event == "released":
            in_force.pop(line.key, None)
    return list(in_force.values())


def _other_wording(suite: Suite, line: LedgerLine) -> bool:
    tier = suite.tiers.get(line.tier)
    # An agent whose tier was renamed is still the same agent only if some tier has its source.
    sources = [_source(each, line.around) for each in ([tier] if tier else suite.tiers.values())]
    moved = (bool(line.source) or tier is not None) and line.source not in sources
    return moved or line.wording != suite.wording.digest[:12]


def states(suite: Suite, lock: Lock, tiers: Sequence[str] = ()) -> list[ReservePair]:
    """With `tiers`, as they stand for a run on those: a new agent's code is new wording too."""
    pairs = suite.pairs_in("reserve")
    marks = {pair.name: pair_mark(pair) for pair in pairs}
    found = {pair.name: ReservePair(pair.name, pair.level, "fresh") for pair in pairs}
    tuned_on = lock.seen | {
        mark for pair in suite.pairs_in("scenarios") for mark in side_marks(pair)
    }
    for pair in (pair for pair in pairs if tuned_on.issuperset(side_marks(pair))):
        found[pair.name] = ReservePair(
            pair.name, pair.level, "spent", "a copy has been in the run-set"
        )
    for line in exposures(lock):
        resealed = {
            name
            for each in lock.ledger
            if each.event == "resealed" and each.at > line.at
            for name in each.pairs
        }
        sources = {_source(suite.tiers[name], line.around) for name in tiers} - {""}
        why = ""
        if _other_wording(suite, line):
            why = "it was run on another wording"
        elif not sources <= set(line.sources):
            why = "it was run before this agent's code was written"
        elif not marks.keys() >= set(line.pairs):
            why = "a pair that was run with it has left the reserve"
        elif resealed & set(line.pairs):
            why = "a pair of its run was edited afterwards"
        for name, mark in marks.items():
            if (name in line.pairs or mark in line.marks) and found[name].state != "spent":
                found[name] = evolve(found[name], state="spent" if why else "exposed", why=why)
    return list(found.values())


def attempts(suite: Suite, lock: Lock) -> list[Attempts]:
    exposed = {line.key: line for line in exposures(lock) if not _other_wording(suite, line)}
    present = {pair.name for pair in suite.pairs_in("reserve")}
    found = []
    for level, tier in itertools.product(suite.levels, suite.tiers.values()):
        pairs = {
            at: set(line.pairs)
            for at, line in exposed.items()
            if line.level == level
            and line.settings == settings_digest(tier)
            and suite.may_be(tier.name, line.tier)
        }
        lines = [e for e in lock.ledger if e.event in ("result", "regraded") and e.key in pairs]
        if results := [(line, pairs[line.key]) for line in lines if line.event == "result"]:
            first = _deciding(results, present)
            later = tuple(line for line in lines if line is not first)
            found.append(Attempts(tier.name, level, first, later))
    return found


def _deciding(results: list[tuple[LedgerLine, set[str]]], present: set[str]) -> LedgerLine:
    """An attempt with a pair that no earlier one decided is no repeat. The worst of those holds."""
    firsts: list[tuple[LedgerLine, set[str]]] = []
    decided: set[str] = set()
    for line, pairs in results:
        if not pairs <= decided and (line.status != "inconclusive" or line is results[-1][0]):
            firsts.append((line, pairs))
            decided |= pairs
    # Once a refill has run, what was promoted before it no longer speaks for the reserve.
    in_force = [line for line, pairs in firsts if pairs <= present or line is firsts[-1][0]]
    status = rules.worst(line.status or "inconclusive" for line in in_force)
    return next(line for line in reversed(in_force) if line.status == status)
