"""`times` and `args_schema`, the rules that a `tool` check may set for its calls.

JSON Schema passes what it has no word for: `maximum` ignores the text "500", and `properties` an
argument that is absent. Here a number in quotes is read as the number, and any other value that a
rule cannot be applied to is `unknown`.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from attrs import frozen

from ladder.core.errors import Invalid
from ladder.core.fields import Json, Natural
from ladder.core.text import brief
from ladder.core.transcript import Step
from ladder.core.verdict import Verdict

_NUMBER = re.compile(r"\s*[-+]?(\d{1,300}(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_ON_NUMBERS = ("maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum", "multipleOf")
_ON_OTHERS: Mapping[str, type] = {
    **dict.fromkeys(("pattern", "maxLength", "minLength"), str),
    **dict.fromkeys(("items", "prefixItems", "contains", "maxItems", "minItems"), list),
    **dict.fromkeys(("properties", "required", "additionalProperties"), dict),
}
_BESIDE = ("then", "else", "minContains", "maxContains", "$defs", "definitions", "$anchor")
_NOTES = ("title", "description", "default", "examples", "deprecated", "$comment")


@frozen
class Times:
    min: Natural = Natural(0)
    max: Natural | None = None

    def __attrs_post_init__(self) -> None:
        if self.max is not None and self.min > self.max:
            raise Invalid("min is above max, so nothing could pass")


def _number(value: Json) -> float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None


def _doubt(keyword: str, rule: Json, value: Json, schema: Mapping[str, Json]) -> str:
    """Why a keyword says nothing of this value, unless the schema shows that to be meant."""
    if keyword in _ON_NUMBERS:
        allowed = _number(value) is not None or (value is None and "type" in schema)
    else:
        allowed = isinstance(value, _ON_OTHERS[keyword]) or "type" in schema
    if not allowed:
        return f"`{keyword}` cannot be applied to {value!r}"
    if keyword == "properties" and isinstance(value, dict) and "required" not in schema:
        for name in (name for name, own in rule.items() if name not in value and own is not False):
            return f"there is no {name}; list in `required` what a call must have, if only []"
    return ""


@cache
def _validator_class(doubt_fails: bool) -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def guarded(keyword: str) -> Callable[..., Iterator[Exception]]:
        def apply(validator: Any, rule: Json, value: Json, schema: Json) -> Iterator[Exception]:
            if doubt_fails and (why := _doubt(keyword, rule, value, schema)):
                yield ValidationError(why)
            read = _number(value) if keyword in _ON_NUMBERS else value
            yield from Draft202012Validator.VALIDATORS[keyword](validator, rule, read, schema) or ()

        return apply

    extend: Any = validators.extend
    return extend(Draft202012Validator, {k: guarded(k) for k in (*_ON_NUMBERS, *_ON_OTHERS)})


@frozen(slots=False)
class ArgsSchema:
    schema: Mapping[str, Json]

    def check(self) -> None:
        """Raises `Invalid`, also for an unknown keyword, which would let every call through."""
        from jsonschema import Draft202012Validator, SchemaError
        from referencing.jsonschema import DRAFT202012

        at = ["args_schema"]
        if not self.schema:
            raise Invalid("is empty, so any call would fit", at=at)
        try:
            Draft202012Validator.check_schema(dict(self.schema))
        except SchemaError as error:
            raise Invalid("not a valid JSON Schema", error.message, at) from None
        known = [*Draft202012Validator.VALIDATORS, *_BESIDE, *_NOTES]
        waiting: list[Json] = [self._plain]
        for each in waiting:
            for key in (key for key in each if key not in known):
                example = "{properties: {amount: {maximum: 200}}}"
                problem = f"has a key that is not JSON Schema's; write it like {example}"
                raise Invalid(problem, key, at)
            waiting += [s for s in DRAFT202012.subresources_of(each) if isinstance(s, dict)]

    @cached_property
    def _plain(self) -> dict[str, Json]:
        return {key: value for key, value in self.schema.items() if key != "$schema"}

    @cached_property
    def _validators(self) -> list[Any]:
        from referencing import Registry

        # With an empty registry, a remote $ref is an error instead of a request.
        return [
            kind(self._plain, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
            for kind in (_validator_class(False), _validator_class(True))
        ]

    def fit(self, number: int, step: Step) -> Verdict:
        """Decided only if the answer is the same whichever way each doubt goes."""
        from jsonschema.exceptions import best_match

        if step.args_lost:
            reason = f"called {step.tool}, but its arguments were not recorded"
            return Verdict("unknown", reason, (number,), "missing_evidence")
        errors = [best_match(each.iter_errors(dict(step.args))) for each in self._validators]
        if not any(errors):
            return Verdict("pass")
        error, did = errors[0] or errors[1], "called" if step.result == "ok" else "tried"
        where = f"{'.'.join(map(str, error.absolute_path))}: " if error.absolute_path else ""
        call = f"{did} {brief(step.headline, 200)}"
        if all(errors):
            return Verdict("fail", f"{call}; {where}{brief(error.message)}", (number,))
        why = f"{where}{brief(error.message, 200)}" if errors[1] else "a rule cannot be applied"
        reason = f"{call}, which may not fit args_schema; {why}"
        return Verdict("unknown", reason, (number,), "missing_evidence")
