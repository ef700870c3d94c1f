"""What the ledger says of each reserve pair.

A pair is fresh until a reserve run exposes it. It is then exposed for as long as all the wording
that its run was shown is unchanged, and all the pairs exposed with it are still in the reserve.
Otherwise it is spent, as is a pair that was copied to the run-set. A run with no wording at all is
a baseline for the wording that ships, and exposes the pairs to that one.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from ladder.core.agent import Tier
from ladder.core.files import digest
from ladder.core.suite import LevelId, Pair, Suite, behaviour_of
from ladder.suite.fingerprint import code_behind, settings_digest
from ladder.suite.load import with_wording
from ladder.suite.lock import LedgerLine, Lock, pair_mark, side_marks, task_marks
from ladder.suite.registry import registered_name
from ladder.suite.sharing import tuned_elsewhere
from ladder.suite.wording_parts import as_seen, wording_parts

State: TypeAlias = Literal["fresh", "exposed", "spent"]


@frozen
class ReservePair:
    pair: str
    level: int
    state: State
    why: str = ""

    @property
    def level_id(self) -> LevelId:
        return LevelId(behaviour_of(self.pair), self.level)


def _source(tier: Tier, around: bool = True) -> str:
    if around and tier.around:
        return digest(*code_behind(tier))[:12]
    return digest(tier.source)[:12] if tier.source else ""


def model_named(tier: Tier) -> str:
    return str(getattr(tier.agent, "model", None) or "")


def tier_mark(tier: Tier) -> str:
    return digest(tier.name, settings_digest(tier))[:12]


def _wording(suite: Suite) -> str:
    return (with_wording(suite, None) if suite.variant == "none" else suite).wording.digest[:12]


def exposure(suite: Suite, run: str, tier: Tier, level: LevelId, pairs: list[Pair]) -> LedgerLine:
    return LedgerLine(
        "exposed",
        pairs=tuple(pair.name for pair in pairs),
        marks=tuple(map(pair_mark, pairs)),
        tasks=tuple(mark for pair in pairs for mark in task_marks(pair)),
        run=run,
        tier=tier.name,
        behaviour=level.behaviour,
        level=level.number,
        wording=_wording(suite),
        baseline=suite.variant == "none",
        source=_source(tier),
        sources=tuple(sorted(set(map(_source, suite.tiers.values())) - {""})),
        around=True,
        settings=settings_digest(tier),
        tiers=tuple(map(tier_mark, suite.tiers.values())),
        agent=registered_name(tier.agent),
        model=model_named(tier),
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


def _other_code(suite: Suite, line: LedgerLine) -> bool:
    tier = suite.tiers.get(line.tier)
    # An agent whose tier was renamed is still the same agent only if some tier has its source.
    sources = [_source(each, line.around) for each in ([tier] if tier else suite.tiers.values())]
    return (bool(line.source) or tier is not None) and line.source not in sources


def on_this_wording(suite: Suite, lock: Lock) -> list[LedgerLine]:
    """The exposures that were made with today's wording, and today's code behind the agent."""
    wording, every = _wording(suite), exposures(lock)
    unmoved = _unmoved(suite, lock) if any(e.wording != wording for e in every) else set()
    # The attempts on a pair fall together, or a failure could go and leave the pass that followed.
    fallen = {p for e in every if e.wording != wording and e.key not in unmoved for p in e.pairs}
    same = (
        each
        for each in every
        if each.wording == wording or (each.key in unmoved and fallen.isdisjoint(each.pairs))
    )
    return [each for each in same if not _other_code(suite, each)]


def _unmoved(suite: Suite, lock: Lock) -> set[tuple[str, str, LevelId]]:
    """The decided attempts whose trials were shown nothing that has been edited since."""
    parts = wording_parts(suite.wording)
    results = [line for line in lock.ledger if line.status]

    def stands(line: LedgerLine) -> bool:
        tier = suite.tiers.get(line.tier)
        known = tier and tier.agent.loads_skills_on_use and line.status != "inconclusive"
        return bool(known) and line.seen == as_seen(parts, line.seen)

    return {line.key for line in results} - {line.key for line in results if not stands(line)}


def states(suite: Suite, lock: Lock, tiers: Sequence[str] = ()) -> list[ReservePair]:
    """With `tiers`, as they stand for a run on those: a new agent's code is new wording too."""
    pairs = suite.pairs_in("reserve")
    if not pairs:
        return []
    marks = {pair.name: pair_mark(pair) for pair in pairs}
    tasks = {pair.name: set(task_marks(pair)) for pair in pairs}
    found = {pair.name: ReservePair(pair.name, pair.level, "fresh") for pair in pairs}
    elsewhere = tuned_elsewhere(suite, lock.seen)
    tuned_on = lock.seen | {m for pair in suite.pairs_in("scenarios") for m in side_marks(pair)}
    for pair in pairs:
        if tuned_on.issuperset(side_marks(pair)) or elsewhere(pair):
            why = "a copy has been in the run-set"
            found[pair.name] = ReservePair(pair.name, pair.level, "spent", why)
    # Not a pair that only another branch has: nothing was dropped from this one's reserve.
    ever_held = {name for line in lock.ledger if not line.run for name in line.pairs}
    current = {line.key for line in on_this_wording(suite, lock)}
    for line in exposures(lock):
        resealed = {
            name
            for each in lock.ledger
            if each.event == "resealed" and each.at > line.at
            for name in each.pairs
        }
        sources = {_source(suite.tiers[name], line.around) for name in tiers} - {""}
        why = ""
        if not line.wording:
            why = "it was run here, and the lock has lost the record"
        elif line.key not in current:
            why = "it was run on another wording"
        elif not sources <= set(line.sources):
            why = "it was run before this agent's code was written"
        elif ever_held.intersection(line.pairs) - marks.keys():
            why = "a pair that was run with it has left the reserve"
        elif resealed & set(line.pairs):
            why = "a pair of its run was edited afterwards"
        for name, mark in marks.items():
            shared = behaviour_of(name) != line.behaviour and not tasks[name].isdisjoint(line.tasks)
            if (name in line.pairs or mark in line.marks or shared) and found[
                name
            ].state != "spent":
                found[name] = evolve(found[name], state="spent" if why else "exposed", why=why)
    return list(found.values())
