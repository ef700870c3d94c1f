"""Faults that show in a check's own text: it cannot pass, cannot fail, or rewards an echo."""

import itertools
from collections.abc import Iterator, Mapping

from attrs import frozen

from ladder.checks import patterns
from ladder.checks.actions import RunCheck, SkillCheck
from ladder.checks.combinators import All, AnyOf, Before, Not
from ladder.checks.command import CommandCheck
from ladder.checks.effects import FileMatches
from ladder.checks.values import REPLIES, Matches, Schema
from ladder.core.agent import Workspace
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.text import brief

_MOST_LEAVES = 10
_UNRELATED = ("x", "7", "?", "\u4f60", "Some words.\nMore words. " * 400)
_EXCLUDING = ("(?!", "(?<!", "[^")


@frozen
class Fault:
    what: str
    why: str
    """May quote the check's text. `what` never does, so it is safe to show for a reserve pair."""


def _leaves(check: Check, wanted: bool = True) -> Iterator[tuple[Check, bool]]:
    """Each check beneath `all`, `any` and `not`, and whether passing it helps."""
    if isinstance(check, All | AnyOf | Not):
        for part in check.parts():
            yield from _leaves(part, wanted != isinstance(check, Not))
    else:
        yield check, wanted


def _value(check: Check, leaves: Mapping[str, bool]) -> bool:
    if isinstance(check, Not):
        return not _value(check.check, leaves)
    if isinstance(check, All | AnyOf):
        values = (_value(part, leaves) for part in check.parts())
        return all(values) if isinstance(check, All) else any(values)
    return leaves[repr(check)]


def _fixed(
    leaf: Check, wanted: bool, workspace: Workspace | None, barred: Mapping[str, str]
) -> tuple[bool, str] | None:
    """The one answer that a check can give, and why; None if it can give either."""
    if leaf.data_names():
        return None
    if isinstance(leaf, Matches) and leaf.of in REPLIES:
        excludes = any(sign in leaf.pattern for sign in _EXCLUDING)
        if not excludes and all(patterns.search(leaf.pattern, text) for text in _UNRELATED):
            return True, "its pattern matches any reply"
    if isinstance(leaf, Schema) and not leaf.schema and leaf.of not in REPLIES:
        return True, "its schema is empty"
    if wanted and isinstance(leaf, SkillCheck) and leaf.name in barred:
        return False, barred[leaf.name]
    first = constant(leaf.checks[0], None, barred) if wanted and isinstance(leaf, Before) else None
    if first and first.what == "cannot pass":
        return False, first.why
    if workspace and wanted and not isinstance(leaf, RunCheck):
        try:
            leaf.example(workspace)
        except Invalid as error:
            return False, str(error)
    return None


def constant(check: Check, workspace: Workspace | None, barred: Mapping[str, str]) -> Fault | None:
    """Why a check cannot pass or cannot fail, if its form or the workspace shows that.

    `barred` names the skills that the agent could not use, each with the reason.
    """
    fixed = {repr(leaf): _fixed(leaf, wanted, workspace, barred) for leaf, wanted in _leaves(check)}
    if list(fixed.values()).count(None) > _MOST_LEAVES:
        return None
    choices = [(known[0],) if known else (True, False) for known in fixed.values()]
    answers = {
        _value(check, dict(zip(fixed, each, strict=True))) for each in itertools.product(*choices)
    }
    if len(answers) == 2:
        return None
    why = next((known[1] for known in fixed.values() if known), "its parts contradict each other")
    return Fault("cannot fail" if answers.pop() else "cannot pass", why)


def asks_for_a_state(check: Check) -> bool:
    """Whether it wants something of the workspace that could be true before the agent starts."""
    return any(
        want and isinstance(leaf, FileMatches | CommandCheck) for leaf, want in _leaves(check)
    )


def echo(check: Check, wording: str) -> Fault | None:
    """Why an agent would pass this check merely by repeating the wording."""
    for leaf, wanted in _leaves(check):
        if not (isinstance(leaf, Matches) and wanted and leaf.of in (*REPLIES, "transcript")):
            continue
        # A pattern that only bounds or excludes, such as ^(?!.*sorry), asks for no text.
        if leaf.in_wording or leaf.data_names() or patterns.search(leaf.pattern, _UNRELATED[0]):
            continue
        if wording and (found := patterns.search(leaf.pattern, wording)):
            quoted = f'it matches the wording\'s own text ("{brief(found[0], 40)}")'
            remedy = "tighten the pattern, or add `in_wording: true` if the wording dictates it"
            return Fault("rewards an echo", f"{quoted}; {remedy}")
    return None
