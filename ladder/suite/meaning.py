"""Checks that could be read, but would not mean what they seem to. Each raises `Invalid`."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from ladder.checks.actions import ToolCheck
from ladder.checks.combinators import AnyOf, Before, Not
from ladder.checks.values import Contains
from ladder.core import placeholders
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.suite import Criterion, Scenario, Side
from ladder.core.text import nearest
from ladder.core.transcript import Unknown
from ladder.suite.registry import registered_name

_WHICH = "add `of: replies` for all of them, or `of: reply` for the last"
_NO_DATA = {
    "judge": "a judge would take it for an instruction; show it with `of: [reply, data.NAME]`",
    "command": "a shell would run it; read `data` in a `python` check",
}


def _leaves(check: Check, negated: bool = False) -> Iterator[tuple[Check, bool]]:
    for part in check.parts():
        yield from _leaves(part, negated != isinstance(check, Not))
    if not check.parts():
        yield check, negated


def check_form(check: Check, condition: bool) -> None:
    """`condition`: it is an `applies_when`, whose failure excuses a trial, as under a `not`."""
    for leaf, negated in _leaves(check, condition):
        if negated and isinstance(leaf, ToolCheck) and leaf.args_schema:
            raise Invalid(
                "`args_schema` is a rule for every call, so here one call that breaks it would "
                "excuse the others; give the schema of the calls that are allowed, with "
                f"times: {{min: 0}}, and {'put it under' if condition else 'drop the'} `not`"
            )
        _check_placeholders(leaf)
    for ordered in (each for each in check.walk() if isinstance(each, Before)):
        if any(isinstance(each, ToolCheck) and each.limits for each in ordered.walk()):
            remedy = "make that a check of its own, beside `before`"
            raise Invalid(f"`args_schema` and a most in `times` hold at no one moment; {remedy}")


def _check_placeholders(leaf: Any) -> None:
    for name, value in attrs.asdict(leaf).items():
        if name not in (leaf.text_field, leaf.pattern_field) and list(placeholders.names_in(value)):
            places = "it may stand in `contains`, `equals`, a pattern, and the `args` of `tool`"
            why = _NO_DATA.get(registered_name(leaf), places)
            raise Invalid(f"{{{{data.NAME}}}} cannot stand here: {why}")


def check_data(scenario: Scenario) -> None:
    for check in scenario.checks():
        for name in check.data_names():
            try:
                placeholders.text_of(name, scenario.data)
            except Unknown as why:
                hint = "" if name in scenario.data else f"; {nearest(name, scenario.data)}"
                problem = "a check has a {{data.NAME}} that `data:` gives no text for"
                raise Invalid(problem, f"{why}{hint if scenario.data else ''}") from None
            sought = isinstance(check, Contains) or check.pattern_field
            if sought and isinstance(placeholders.value_of(name, scenario.data), list | Mapping):
                problem = "a list or a record would be sought as its JSON, brackets and all"
                remedy = "name one value of it, as in {{data.NAME.0}}"
                raise Invalid(f"{problem}; {remedy}", f"data.{name}")


def check_trigger(trigger: Check | None) -> None:
    """`times: 0` says that the trigger is an absence. `times: {max: 1}` hides it."""
    if isinstance(trigger, AnyOf):
        for part in trigger.checks:
            check_trigger(part)
    elif isinstance(trigger, ToolCheck) and not trigger.least and trigger.most != 0:
        remedy = "add `min: 1` to its `times`, or put the limit in `require`"
        raise Invalid(f"the trigger would happen with no call of {trigger.name}; {remedy}")


def check_messages(scenario: Scenario) -> None:
    """Braces that name none of the scenario's `data` may be a template that the user quotes."""
    for name in placeholders.names_in([scenario.prompt, *scenario.turns, scenario.user]):
        if name in scenario.data:
            problem = "{{data.NAME}} is filled in only in checks, so the agent would get the braces"
            raise Invalid(f"{problem}; write the value out", f"data.{name}")


def unsaid_replies(scenario: Scenario) -> Iterator[tuple[Check, Invalid]]:
    """What forbids or orders something of a reply, and would overlook all but the last."""
    if not scenario.turns and not scenario.user:
        return
    whole = (each for each in scenario.require if 0 in (each.turns or [0]))
    named = [(each.name, check) for each in whole for check in (each.check, each.applies_when)]
    for name, check in [("the trigger", scenario.trigger), *named]:
        is_trigger = check is scenario.trigger
        if check is None or (is_trigger and any(scenario.trigger_on.values())):
            continue
        forbidden = is_trigger and scenario.side == "negative"
        ordered = [e for each in check.walk() if isinstance(each, Before) for e in each.walk()]
        for leaf, negated in _leaves(check):
            under = "not" if negated else "before" * any(each is leaf for each in ordered)
            if (under or forbidden) and leaf.assumes_last_reply:
                what = f"a check under `{under}`" if under else "a negative's trigger"
                problem = f"in a conversation, {what} must say which replies it means"
                yield leaf, Invalid(f"{problem}; beside `{registered_name(leaf)}`, {_WHICH}", name)


def check_in_turn(criterion: Criterion) -> None:
    names = list(criterion.required_evidence)
    for check in criterion.checks():
        for setting in (getattr(check, key, ()) for key in ("of", "source")):
            names += [setting] if isinstance(setting, str) else setting
    on_files = any(check.needs in ("files", "sandbox") for check in criterion.checks())
    if on_files or any(name == "diff" or name.startswith("file:") for name in names):
        remedy = "use `write`, or check the whole conversation"
        raise Invalid(f"files are seen only at the end, and not after one turn; {remedy}")


def check_turn_trigger(trigger: Check | None, wanted: bool, side: Side) -> None:
    if trigger is None:
        raise Invalid("there is no trigger; give the behaviour or the pair one", at=["trigger"])
    if wanted and side == "negative":
        remedy = "write these `turns` under `positive:`"
        raise Invalid(f"a negative must not trigger on any turn; {remedy}", at=["trigger"])
    check_in_turn(Criterion("trigger", trigger))
