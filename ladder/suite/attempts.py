"""Each tier's result on the reserve, from all its attempts on today's wording.

On one agent and model, a later attempt can lower the result and never raise it, whatever became of
the tier's other settings or its name. An attempt stands as today's checker grades its transcripts.
"""

import itertools
from collections.abc import Iterator, Sequence

from attrs import frozen

from ladder.core import rules
from ladder.core.agent import Tier
from ladder.core.results import pair_of
from ladder.core.suite import LevelId, Suite
from ladder.suite.fingerprint import checker_digest, settings_digest
from ladder.suite.lock import LedgerLine, Lock
from ladder.suite.registry import registered_name
from ladder.suite.reserve import exposures, model_named, on_this_wording, tier_mark


@frozen
class Attempt:
    """One reserve run of one level on one tier."""

    exposure: LedgerLine
    lines: tuple[LedgerLine, ...]
    """Its own result, and each regrade."""
    checker: str
    """What would grade its pairs today."""

    @property
    def result(self) -> LedgerLine:
        """Today's checker decides. Until that has graded it, the worst that any other found."""
        decided = (e for e in reversed(self.lines) if e.status != "inconclusive")
        if today := next((e for e in decided if e.checker == self.checker), None):
            return today
        # A regrade that does not name its checker cannot be told from one that was withdrawn.
        named = [e for e in self.lines if e.event == "result" or e.checker]
        status = rules.worst(e.status or "inconclusive" for e in named)
        return next(e for e in named if e.status == status)

    @property
    def outdated(self) -> bool:
        return self.result.checker not in ("", self.checker)

    @property
    def pairs(self) -> set[str]:
        return set(self.exposure.pairs)


@frozen
class ReserveResult:
    tier: str
    level: LevelId
    deciding: Attempt
    attempts: tuple[Attempt, ...]
    """From oldest to newest, the deciding one included."""


def _attempts(suite: Suite, lock: Lock, exposed: Sequence[LedgerLine]) -> Iterator[Attempt]:
    for exposure in exposed:
        lines = tuple(e for e in lock.ledger if e.status and e.key == exposure.key)
        if any(line.event == "result" for line in lines):
            names = set(exposure.pairs)
            scenarios = [s for pair in suite.pairs if pair.name in names for s in pair.scenarios]
            yield Attempt(exposure, lines, checker_digest(suite, scenarios))


def failed_pairs(suite: Suite, lock: Lock) -> set[str]:
    """Under any wording. To fail with none at all is expected."""
    tried = _attempts(suite, lock, [each for each in exposures(lock) if not each.baseline])
    return {pair_of(id) for each in tried for id in each.result.failed}


def reserve_results(suite: Suite, lock: Lock) -> list[ReserveResult]:
    baseline = suite.variant == "none"
    exposed = [each for each in on_this_wording(suite, lock) if each.baseline == baseline]
    every = list(_attempts(suite, lock, exposed))
    present = {pair.name for pair in suite.pairs_in("reserve")}
    levels = sorted(filter(suite.has, {each.exposure.level_id for each in every}))
    found = []
    for level, tier in itertools.product(levels, suite.tiers.values()):
        if own := _bearing_on(suite, tier, [e for e in every if e.exposure.level_id == level]):
            found.append(ReserveResult(tier.name, level, _deciding(own, present), tuple(own)))
    return found


def _bearing_on(suite: Suite, tier: Tier, attempts: Sequence[Attempt]) -> list[Attempt]:
    """The tier's attempts with today's settings, and the others that did not pass."""
    settings, kind = settings_digest(tier), registered_name(tier.agent)
    named = [each for each in attempts if suite.may_be(tier.name, each.exposure.tier)]
    own = [each for each in named if each.exposure.settings == settings]
    answered = own[-1].result.model if own else ""

    def same_model(other: Attempt) -> bool:
        line = other.exposure
        if line.settings == settings:
            return True
        if line.agent not in (kind, ""):
            return False
        if answered and other.result.model:
            return answered == other.result.model
        if not line.agent:  # A line of format 1 names neither.
            return other in named
        # Two programs that name no model may each have their own.
        return line.model == model_named(tier) and (bool(line.model) or other in named)

    def binds(other: Attempt) -> bool:
        """Another tier is free of a failure only if it was set up as it is before that look."""
        declared = other.exposure.tiers
        return other in named or bool(own and declared and tier_mark(tier) not in declared)

    failed = [e for e in attempts if e.result.status != "pass" and same_model(e) and binds(e)]
    return [each for each in attempts if each in own or each in failed]


def _deciding(attempts: Sequence[Attempt], present: set[str]) -> Attempt:
    """The worst. An undecided attempt counts only as the latest, and with a pair that is new."""
    firsts: list[Attempt] = []
    repeats: list[Attempt] = []
    decided: set[str] = set()
    for each in attempts:
        new = not each.pairs <= decided
        if each.result.status != "inconclusive" or (new and each is attempts[-1]):
            (firsts if new else repeats).append(each)
            decided |= each.pairs
    # Once a refill has run, what was promoted before it no longer speaks for the reserve.
    latest = firsts[-1].pairs
    in_force = [e for e in (*reversed(firsts), *repeats) if e.pairs <= present | latest]
    status = rules.worst(each.result.status or "inconclusive" for each in in_force)
    return next(each for each in in_force if each.result.status == status)
