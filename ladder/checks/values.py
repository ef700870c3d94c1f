"""Checks on the reply, or on the evidence named by `of:`: `equals`, `matches` and the like."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

from attrs import field, frozen

from ladder.checks import patterns
from ladder.checks.sources import flat_text
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid
from ladder.core.fields import INERT, Json, Pattern, Text
from ladder.core.moves import Move, Say
from ladder.core.placeholders import Filled
from ladder.core.text import brief
from ladder.core.verdict import Verdict

REPLIES = ("reply", "replies")
_LONGEST_PATTERN = 50
_FENCE = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def unfenced(text: str) -> str:
    """The inside of a reply that is one code block, or else the reply."""
    fenced = _FENCE.fullmatch(text.strip())
    return fenced[1] if fenced else text


def _named(of: str) -> str:
    return "the reply" if of == "reply" else of


def _is_document(of: str) -> bool:
    """Whether this evidence is always text, so that data in it has to be parsed."""
    return of == "reply" or of.startswith("file:")


def resting_on(evidence: Evidence, of: str, passed: bool, reason: str) -> Verdict:
    """A verdict on the evidence named `of`. If that is the reply, it cites the reply's steps."""
    steps = evidence.transcript.reply_steps if of == "reply" else ()
    at = (steps[-1], 0) if steps and passed else None
    return Verdict("pass" if passed else "fail", reason, steps, at=at, tried_at=at)


def _same(left: Json, right: Json) -> bool:
    """JSON's equality, in which true is not 1."""
    if isinstance(right, Filled) and not isinstance(left, str):
        return right.stands_for(left)
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


@frozen
class Equals(Check):
    value: Json
    of: str = "reply"

    text_field = "value"
    of_replies = "any"

    async def verdict(self, evidence: Evidence) -> Verdict:
        found, wanted = evidence.get(self.of), self.value
        if _is_document(self.of) and isinstance(wanted, str):
            found, spelled = found.strip(), isinstance(wanted, Filled) and _spells(wanted, found)
            wanted = found if spelled else wanted.strip()
        elif _is_document(self.of):
            try:
                found = json.loads(unfenced(found))
            except ValueError:
                found = found.strip()
        passed = _same(found, wanted)
        reason = f"{_named(self.of)} is {_shown(found)}"
        reason += "" if passed else f", not {_shown(wanted)}"
        return resting_on(evidence, self.of, passed, reason)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        return [Say(as_text(self.value))] if self.of in REPLIES else None


def _spells(wanted: Filled, text: str) -> bool:
    """`data` keeps neither the zero of an unquoted 19.90 nor the layout of a record."""
    try:
        return wanted.stands_for(json.loads(unfenced(text)))
    except ValueError:
        return False


def _shown(value: Json) -> str:
    return brief(json.dumps(value, ensure_ascii=False))


@frozen
class Matches(Check):
    pattern: Pattern
    of: str = "reply"
    in_wording: bool = field(default=False, metadata=INERT)
    """The wording is meant to contain a match, as when it dictates a marker."""

    pattern_field = "pattern"
    of_replies = "any"

    async def verdict(self, evidence: Evidence) -> Verdict:
        found = patterns.search(self.pattern, as_text(evidence.get(self.of)))
        if found:
            reason = f"{_named(self.of)} has {_shown(found[0])}"
        else:
            readable = brief(self.pattern, _LONGEST_PATTERN) == self.pattern
            what = f"/{self.pattern}/" if readable else "the check's pattern"
            reason = f"{_named(self.of)} does not match {what}"
        return resting_on(evidence, self.of, bool(found), reason)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        text = patterns.sample_text(self.pattern)
        return [Say(text)] if text and self.of in REPLIES else None


@frozen
class Contains(Check):
    text: Text
    of: str = "reply"

    text_field = "text"
    of_replies = "any"

    async def verdict(self, evidence: Evidence) -> Verdict:
        value = evidence.get(self.of)
        # A table's cell may end in a space, and a YAML block ends in a line end.
        sought = self.text.strip() if isinstance(self.text, Filled) else self.text
        # JSON escapes the quotes and line ends in a record's texts.
        texts = (normalize("NFC", each(value)) for each in (as_text, flat_text))
        found = any(normalize("NFC", sought) in each for each in texts)
        reason = f"{_named(self.of)} {'has' if found else 'lacks'} {_shown(sought)}"
        return resting_on(evidence, self.of, found, reason)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        return [Say(self.text)] if self.of in REPLIES else None


@frozen
class Schema(Check):
    schema: Mapping[str, Json]
    of: str = "reply"

    of_replies = "each"

    def __attrs_post_init__(self) -> None:
        from jsonschema import SchemaError

        try:
            self._validator.check_schema(dict(self.schema))
        except SchemaError as error:
            raise Invalid("not a valid JSON Schema", error.message) from None

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        kind = validators.validator_for(self.schema, Draft202012Validator)
        # With an empty registry, a remote $ref is an error instead of a request.
        return kind(self.schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)

    async def verdict(self, evidence: Evidence) -> Verdict:
        from jsonschema.exceptions import best_match

        value, name = evidence.get(self.of), _named(self.of)
        if _is_document(self.of):
            try:
                value = json.loads(unfenced(value))
            except ValueError:
                if self.schema.get("type") != "string":
                    return resting_on(evidence, self.of, False, f"{name} is not JSON")
        error = best_match(self._validator.iter_errors(value))
        if error is None:
            return resting_on(evidence, self.of, True, f"{name} fits the schema")
        reason = f"{name} at {error.json_path}: {brief(error.message)}"
        return resting_on(evidence, self.of, False, reason)
