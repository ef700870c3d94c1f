"""promptfoo's assertions as checks that pass on the same replies, and why the rest have none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

import regex
from attrs import Factory, define

from ladder.core import layout
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.suite import Suite
from ladder.features.importing import js_regex
from ladder.features.importing.cases import EvalCase
from ladder.features.importing.promptfoo_files import FILE, Files, items, mapping
from ladder.features.importing.promptfoo_vars import Variables, scalar_text
from ladder.files import yaml

WEIGHTLESS = "with a weight of 0 it never fails a test"
_UNTRIMMED = {"not": {"matches": r"\A\s|\s\Z", "in_wording": True}}
"""`equals` trims the reply, and promptfoo does not."""
_BARE_JSON = {"matches": r'^(?:[^"`NI]++|"(?:[^"\\]++|\\.)*+")*+\Z', "in_wording": True}
"""No code fence, NaN or Infinity, which `schema` and `equals` accept and promptfoo does not."""
_IS_JSON = {"all": [{"schema": {}}, _BARE_JSON]}
_CRITERIA: dict[str, Json] = {
    "promptfoo-is-json": _IS_JSON,
    "promptfoo-not-is-json": {"not": _IS_JSON},
    "promptfoo-no-space-around": _UNTRIMMED,
}
"""Written in a pair, each would be named for its pattern."""
_CONTAINS = re.compile(r"(i?)contains(?:-(any|all))?")
_FIELD = re.compile(r'[\s,]*(?:"((?:\\["\\]|""|[^"])*+)"\s*(?=,|\Z)|([^\s,"][^,]*)|\Z)')
_DATA = re.compile(r"\{\{\s*data\b")
"""A check would fill this in from the scenario's data."""
_UNLIKE = {"format": str, "pattern": str, "nullable": bool, "items": list}
_UNLIKE |= {"patternProperties": dict, "dependencies": dict}
"""The keywords of a schema that promptfoo's validator reads in another way, with their types."""
_SCORED = "its `threshold` lets some assertions make up for others"


@define
class Grading:
    """Makes the checks of one test."""

    variables: Variables
    files: Files
    judge: str | None
    own_rubric_prompt: bool = False
    left_out: list[tuple[str, str]] = Factory(list)
    """The type of each assertion that has no check, and why."""

    def assertions(self, value: Json) -> list[dict[str, Json]]:
        listed = items(self.files.loaded(value))
        return [mapping(e, "assertion") for each in listed for e in items(self.files.loaded(each))]

    def leave_out(self, assertions: Sequence[dict[str, Json]], reason: str) -> list[Json]:
        self.left_out += [(str(each.get("type", "$ref")), reason) for each in assertions]
        return []

    def checks(self, assertions: Sequence[dict[str, Json]], threshold: Json = None) -> list[Json]:
        """Checks that must all pass. None of them fails a reply that promptfoo passes."""
        weightless = [each for each in assertions if each.get("weight") == 0]
        self.leave_out(weightless, WEIGHTLESS)
        counted = [each for each in assertions if each.get("weight") != 0]
        if threshold is None or not counted:
            return [check for each in counted for check in self._checks(each)]
        weights = [each.get("weight", 1) for each in counted]
        if (
            not all(_is_number(each) and each > 0 for each in (threshold, *weights))
            or threshold > 1
        ):
            return self.leave_out(counted, "its `threshold` is not above 0 and at most 1")
        # A rubric or a set has a score of its own, which may lie between 0 and 1.
        graded = [e for e in counted if str(e.get("type")).endswith(("-rubric", "assert-set"))]
        total, least = sum(weights), min(weights)
        if threshold > (total - least) / total:
            self.leave_out(graded, _SCORED)
            return self.checks([each for each in counted if each not in graded])
        trial = Grading(self.variables, self.files, self.judge)
        parts = [trial._checks(each) for each in counted]
        if threshold <= least / total and not graded and not trial.left_out:
            return [_joined("any", [_joined("all", each) for each in parts])]
        return self.leave_out(counted, _SCORED)

    def _checks(self, assertion: dict[str, Json]) -> list[Json]:
        kind = str(assertion.get("type"))
        try:
            if kind == "assert-set":
                inner = self.assertions(assertion.get("assert"))
                return self.checks(inner, assertion.get("threshold"))
            if assertion.get("transform"):
                raise Invalid("its `transform` is code")
            check = self._check(kind.removeprefix("not-"), assertion)
            if any(_DATA.search(each) for each in _texts(check)):
                raise Invalid("its value holds `{{data.`, which a check would fill in")
        except (Invalid, LadderError) as error:
            return self.leave_out([assertion], str(error))
        return [{"not": check} if kind.startswith("not-") else check]

    def _value(self, assertion: dict[str, Json]) -> Json:
        def rendered(value: Json) -> Json:
            if isinstance(value, str) and value.startswith((FILE, "package:")):
                return self.files.loaded(FILE + value.removeprefix(FILE))
            return self.variables.filled(value) if isinstance(value, str) else value

        value = assertion.get("value")
        return list(map(rendered, value)) if isinstance(value, list) else rendered(value)

    def _check(self, kind: str, assertion: dict[str, Json]) -> Json:
        if found := _CONTAINS.fullmatch(kind):
            value = self._value(assertion)
            texts = map(_filled_text, _listed(value) if found[2] else [value])
            return _joined(found[2], [_contains(each, bool(found[1])) for each in texts])
        match kind:
            case "equals":
                return _equals(self._value(assertion))
            case "starts-with":
                return _matches("^" + _literal(_filled_text(self._value(assertion))))
            case "regex":
                return _matches(js_regex.translated(_filled_text(self._value(assertion))))
            case "is-json":
                return {"all": [{"schema": _schema(self._value(assertion))}, _BARE_JSON]}
            case "latency" | "cost":
                most = assertion.get("threshold")
                if not (_is_number(most) and most > 0):
                    raise Invalid("it has no `threshold` above 0")
                return {kind: {"max": most / 1000 if kind == "latency" else most}}
            case "skill-used":
                value = self._value(assertion)
                if isinstance(value, str) and re.fullmatch(r"\w[\w.:-]*", value):
                    return {"skill": value}
                raise Invalid("its value is not one skill's name")
            case "llm-rubric":
                return self._judged(assertion)
        raise Invalid("no check means the same")

    def _judged(self, assertion: dict[str, Json]) -> Json:
        if self.own_rubric_prompt or assertion.keys() & {"threshold", "rubricPrompt"}:
            raise Invalid("a judge has no `threshold` or `rubricPrompt`")
        rubric = _filled_text(self._value(assertion))
        if not self.judge:
            raise Invalid("it needs --judge TIER")
        return {"judge": {"tier": self.judge, "rubric": rubric, "of": ["reply"]}}


def named(checks: Iterable[Json]) -> Iterator[Json]:
    """The same requirements, with a criterion's name in place of each fixed pattern."""
    for check in checks:
        if name := next((name for name, own in _CRITERIA.items() if own == check), None):
            yield name
        elif "all" in check:
            yield from named(_IS_JSON if each == _BARE_JSON else each for each in check["all"])
        else:
            yield check


def criterion_files(suite: Suite, cases: Iterable[EvalCase]) -> dict[str, bytes]:
    """The criteria that these cases name and the suite lacks."""
    used = {each for case in cases for each in case.require if isinstance(each, str)}
    return {
        layout.criterion_path(name): yaml.dump({"version": 1, "check": check}).encode("utf-8")
        for name, check in _CRITERIA.items()
        if name in used and name not in suite.criteria
    }


def _is_number(value: Json) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _joined(word: str, checks: list[Json]) -> Json:
    return checks[0] if len(checks) == 1 else {word: checks}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(each)


def _filled_text(value: Json) -> str:
    if not (text := scalar_text(value)):
        raise Invalid("its value is empty")
    return text


def _listed(value: Json) -> list[Json]:
    """A list, or text with commas between its items, each of which may be in quotes."""
    found = value if isinstance(value, list) else []
    position = 0
    while isinstance(value, str) and position < len(value):
        if not (field := _FIELD.match(value, position)):
            raise Invalid("a quote in its value is not closed properly")
        if field[1] is not None:
            found.append(re.sub(r'\\(["\\])|"(")', r"\1\2", field[1]))
        elif field[2]:
            found.append(field[2].strip())
        position = field.end()
    if not found:
        raise Invalid("its value is not a list")
    return found


def _literal(text: str) -> str:
    return regex.escape(text, literal_spaces=True)


def _matches(pattern: str) -> Json:
    """promptfoo passes a reply that quotes the wording, so the dry run must allow that."""
    return {"matches": pattern, "in_wording": True}


def _contains(text: str, any_case: bool) -> Json:
    if any_case or _DATA.search(text) or text != text.strip():
        return _matches("(?i)" * any_case + _literal(text))
    return {"contains": text}


def _equals(value: Json) -> Json:
    if isinstance(value, dict | list):
        return {"all": [{"equals": value}, _BARE_JSON]}
    text = scalar_text(value)
    if not text or text != text.strip() or _DATA.search(text):
        return _matches(rf"^{_literal(text)}\Z")
    return {"all": [{"equals": text}, _UNTRIMMED]}


def _schema(value: Json) -> Json:
    try:
        schema = yaml.typed(yaml.parse(value).value) if isinstance(value, str) else value
    except yaml.YamlError:
        raise Invalid("its schema is not valid YAML") from None
    schema = {key: each for key, each in mapping(schema, "schema").items() if key != "$schema"}
    if schema.get("type") == "string":
        raise Invalid("`schema` would also pass text that is not JSON")
    if keyword := next(_unlike(schema), None):
        raise Invalid(f"promptfoo reads its schema's `{keyword}` in another way")
    return schema


def _unlike(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key, kind in _UNLIKE.items() if isinstance(value.get(key), kind))
        if isinstance(value.get("$ref"), str) and not value["$ref"].startswith("#"):
            yield "$ref"
    for each in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _unlike(each)
