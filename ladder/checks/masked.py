"""Grading a trial in which a key was said, used or written, and so is masked in what is stored.

While the real text is at hand, it decides each check. Later only the masked text is left, and a
check that might answer otherwise on the real text is `unknown`. A judge only ever sees the mask.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

from attrs import evolve, frozen

from ladder.checks.actions import ActionCheck, RunCheck, ToolCheck
from ladder.checks.combinators import All, AnyOf, Before, Not
from ladder.checks.command import CommandCheck
from ladder.checks.effects import Changed, FileMatches
from ladder.checks.measures import Measure
from ladder.checks.probes import Length, NoRefusal, Shape
from ladder.checks.values import Contains, Equals, Matches, Schema
from ladder.core.check import Check, Evidence, evaluate, reads_every_reply
from ladder.core.secrets import MASK, is_masked
from ladder.core.suite import Criterion, Scenario
from ladder.core.transcript import Unknown
from ladder.core.verdict import Verdict

Decide = Callable[[Check, Evidence], Awaitable[Verdict]]


async def on_real_text(
    hide: Callable[[Evidence], Evidence], check: Check, evidence: Evidence
) -> Verdict:
    """The outcome comes from the real text, and the reason from the text that `hide` masks.

    A reason may quote a part of a key, and masking finds only whole keys.
    """
    shown = await evaluate(check, hide(evidence))
    if check.needs == "model":
        return shown
    real = await evaluate(check, evidence)
    if (real.outcome, real.intent, real.steps) == (shown.outcome, shown.intent, shown.steps):
        return evolve(real, reason=shown.reason)
    return evolve(real, reason=f"decided by a key, which is shown as {MASK}")


async def on_masked_text(check: Check, evidence: Evidence) -> Verdict:
    verdict = await evaluate(check, evidence)
    undecided = verdict.outcome == "unknown" and not verdict.intent
    if undecided or check.needs == "model" or not is_masked(_looked_at(check, evidence, verdict)):
        return verdict
    reason = f"the answer may depend on a key that is stored as {MASK}; run the trial again"
    return Verdict.unknown(Unknown("missing_evidence", reason))


def _looked_at(check: Check, evidence: Evidence, verdict: Verdict) -> object:
    """All that this verdict may rest on. For a check that is not known here, that is everything."""
    transcript = evidence.transcript
    if isinstance(check, Measure):
        return ()
    if isinstance(check, Contains | Equals | Matches | Schema | Length | Shape | NoRefusal):
        with suppress(Unknown):
            return evidence.get("replies" if reads_every_reply(check, evidence) else check.of)
    changes = dict(evidence.workspace.changes()) if evidence.workspace else {}
    # No later step can undo an action that was seen.
    last = verdict.at[0] if isinstance(check, ActionCheck) and verdict.at else None
    last = None if isinstance(check, ToolCheck) and check.limits else last
    calls = [step for step in transcript.steps[:last] if step.kind == "call"]
    asked = [(step.tool, step.args, step.actions) for step in calls]
    if isinstance(check, RunCheck | ToolCheck):
        return asked
    if isinstance(check, ActionCheck):
        return calls, [] if last else list(changes)
    if isinstance(check, Changed):
        return [step.actions for step in calls], list(changes)
    if isinstance(check, FileMatches | CommandCheck):
        return asked, changes
    return transcript.steps, transcript.attachments, changes


@frozen
class _Through(Check):
    check: Check
    decide: Decide

    def walk(self) -> Iterator[Check]:
        return self.check.walk()

    async def verdict(self, evidence: Evidence) -> Verdict:
        return await self.decide(self.check, evidence)


def through(check: Check, decide: Decide = on_masked_text) -> Check:
    """The same check, with `decide` answering for each one beneath the combinators."""
    if isinstance(check, Not):
        return Not(through(check.check, decide))
    if isinstance(check, All | AnyOf | Before):
        return evolve(check, checks=tuple(through(each, decide) for each in check.checks))
    return _Through(check, decide)


def criterion_through(criterion: Criterion, decide: Decide = on_masked_text) -> Criterion:
    applies = criterion.applies_when and through(criterion.applies_when, decide)
    return evolve(criterion, check=through(criterion.check, decide), applies_when=applies)


def scenario_through(scenario: Scenario, decide: Decide = on_masked_text) -> Scenario:
    require = tuple(criterion_through(each, decide) for each in scenario.require)
    trigger = scenario.trigger and through(scenario.trigger, decide)
    return evolve(scenario, trigger=trigger, require=require)
