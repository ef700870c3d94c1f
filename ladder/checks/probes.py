"""The five probes: cheap signs that a summary or an extraction has gone wrong."""

import json
import re
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import ClassVar, Literal, get_args

from attrs import evolve, frozen

from ladder.checks import sources
from ladder.checks.facts import compare
from ladder.checks.facts.compare import Finding, Kind
from ladder.checks.facts.dates import Day
from ladder.checks.facts.languages import conventions
from ladder.checks.facts.numbers import find_figures
from ladder.checks.facts.text import Facts, facts
from ladder.checks.refusals import find_refusal
from ladder.checks.values import resting_on, unfenced
from ladder.core.agent import Workspace
from ladder.core.check import Check, Evidence
from ladder.core.errors import Invalid
from ladder.core.fields import Count, Json, Natural
from ladder.core.moves import Move, Say
from ladder.core.text import brief, capped, counted, nearest
from ladder.core.verdict import Verdict

_LISTED = 5
_MINUS = re.compile(r"(?:^|(?<=[$€£]))[-−]")
_KINDS = get_args(Kind)
_DOUBTS = {
    "moved": "the source may give {} to something else; read the reply",
    "unsure": "{} may follow from the other text, or be put in other words; read the reply",
    "unsigned": "only one of the texts has a minus for {}; read the reply",
    "doubtful": "the source can be read two ways for {}; set `locale:`, such as en_GB",
}


def _refuse_constant(name: str) -> Json:
    raise ValueError(f"{name} is not JSON")


def _parsed(value: Json) -> Json:
    """Evidence as data. Raises ValueError for text that is not JSON."""
    if not isinstance(value, str):
        return value
    return json.loads(unfenced(value), parse_constant=_refuse_constant)


def _output(evidence: Evidence, of: str) -> str:
    value = evidence.get(of)
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", "```")):
        try:
            return sources.flat_text(_parsed(value))
        except ValueError:
            return value
    return sources.flat_text(value)


def _listed(texts: Sequence[str]) -> str:
    """With semicolons between them, since amounts and dates hold commas."""
    shown = capped([brief(text, 40) for text in texts], _LISTED)
    return " ".join(["; ".join(shown[:_LISTED]), *shown[_LISTED:]])


@frozen
class _Compared(Check):
    source: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    of: str = "reply"
    locale: str | None = None
    """How the source writes 03/04/2026 and 1.250, where it does not show that itself."""
    ignore: tuple[str, ...] = ()

    revision = 3
    spread: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        conventions(self.locale)
        # `nothing_dropped: [dates, amounts]` names kinds, though it stands in the source's place.
        if any(name in _KINDS for name in self.source):
            for name in (name for name in self.source if name not in _KINDS):
                raise Invalid(f"unknown kind of fact; {nearest(name, _KINDS)}", name)
            object.__setattr__(self, "kinds", self.source)
            object.__setattr__(self, "source", ())
        if not self.kinds:
            raise Invalid("is empty, so nothing could fail; leave it out", at=["kinds"])

    @cached_property
    def _ignored(self) -> Facts:
        return facts(" ¦\n".join(_MINUS.sub("", each) for each in self.ignore), self.locale)

    def _excused(self, text: str) -> bool:
        if not self.ignore:
            return False
        unsigned = facts(_MINUS.sub("", text), self.locale)
        found = compare.invented(unsigned, self._ignored, ("dates", "numbers"))
        known = [presence == "present" for _, presence in found]
        return all(known) if known else any(name in text for name in self.ignore)

    def _judged(self, evidence: Evidence, findings: Iterable[Finding], fault: str) -> Verdict:
        found = dict.fromkeys(findings)
        wrong = [pair for pair in found if pair[1] != "present" and not self._excused(pair[0])]
        if not wrong:
            reason = f"nothing {fault}, of {len(found)} checked; not checked: {self._unchecked}"
            return resting_on(evidence, self.of, True, reason)
        texts: dict[str, list[str]] = defaultdict(list)
        for text, presence in wrong:
            texts[presence].append(text)
        faults = {"absent": fault, "swapped": "changed places"}
        if said := [f"{name}: {_listed(texts[key])}" for key, name in faults.items() if texts[key]]:
            return resting_on(evidence, self.of, False, ". ".join(said))
        doubt = next(each for each in _DOUBTS if texts[each])
        reason = _DOUBTS[doubt].format(_listed(texts[doubt]))
        return Verdict("unknown", reason, cause="missing_evidence")

    @cached_property
    def _unchecked(self) -> str:
        left = [] if "dates" in self.kinds else ["dates"]
        if "numbers" not in self.kinds:
            left += [kind for kind in ("amounts", "identifiers") if kind not in self.kinds]
            left += ["counts", "measures"]
        names = "people's names with no title" if "parties" in self.kinds else "names"
        return ", ".join([*left, names, "places", "other claims"])


@frozen
class NothingInvented(_Compared):
    """Every date, number and marked name in the reply is in the source."""

    kinds: tuple[Kind, ...] = ("dates", "numbers", "parties")

    async def verdict(self, evidence: Evidence) -> Verdict:
        # A user who repeats what the agent made up is no source for it.
        by_turn = self.of == "replies" and not self.source
        parts = evidence.turn_by_turn() if by_turn else [evidence]
        findings = chain.from_iterable(map(self._findings, parts))
        return self._judged(evidence, findings, "invented")

    def _findings(self, evidence: Evidence) -> Iterable[Finding]:
        reply = facts(_output(evidence, self.of))
        source = sources.source_text(evidence, self.source)
        if not self.source and (more := sources.looked_up(evidence)):
            source += "\n\n" + more
        return compare.invented(reply, facts(source, self.locale), self.kinds)


@frozen
class NothingDropped(_Compared):
    """Every date, amount and named party in the source is in the reply."""

    kinds: tuple[Kind, ...] = ("dates", "amounts", "parties")

    async def verdict(self, evidence: Evidence) -> Verdict:
        reply = facts(_output(evidence, self.of))
        source = facts(sources.source_text(evidence, self.source), self.locale)
        findings = compare.dropped(reply, source, self.kinds)
        return self._judged(evidence, findings, "dropped")


_TYPES = ("any", "text", "number", "date", "boolean", "list", "object")
_SYNONYMS = {"string": "text", "array": "list", "bool": "boolean", "float": "number"}


@frozen
class Shape(Check):
    """The reply is JSON with these keys, or text with these sections."""

    keys: Json = None
    """Names, or a type for each name. A type that ends in `?` allows null."""
    form: Literal["json", "sections"] = "json"
    of: str = "reply"

    of_replies = "each"

    def __attrs_post_init__(self) -> None:
        for key, kind in self._types.items():
            if kind.removesuffix("?") not in _TYPES:
                remedy = f"{nearest(kind, _TYPES)} (for a JSON Schema, use `schema`)"
                raise Invalid(f"unknown type; {remedy}", kind, at=[key])
        if self.form == "sections" and not self._types:
            raise Invalid("takes the names of the sections, such as [Parties, Dates]")

    @cached_property
    def _types(self) -> dict[str, str]:
        match self.keys:
            case None | True | "json" | "JSON":
                return {}
            case {"keys": list() | dict() as inner} if len(self.keys) == 1:
                return evolve(self, keys=inner)._types
            case list() | tuple() if all(isinstance(key, str) for key in self.keys):
                return dict.fromkeys(self.keys, "any?")
            case Mapping():
                named = {key: str(kind).partition("?") for key, kind in self.keys.items()}
                return {key: _SYNONYMS.get(k, k) + null for key, (k, null, _) in named.items()}
        raise Invalid("takes `json`, a list of keys, or a type for each key", self.keys)

    async def verdict(self, evidence: Evidence) -> Verdict:
        value = evidence.get(self.of)
        faults = self._in_json(value) if self.form == "json" else self._in_sections(value)
        return resting_on(evidence, self.of, not faults, _listed(faults) or "the shape is right")

    def _in_json(self, value: Json) -> list[str]:
        try:
            record = _parsed(value)
        except ValueError:
            return [f"the {self.of} is not JSON"]
        if not isinstance(record, dict if self._types else dict | list):
            return [f"the {self.of} is not a JSON object"]
        return [
            f"{key} is not of type {kind.rstrip('?')}" if key in record else f"no key {key}"
            for key, kind in self._types.items()
            if key not in record or not _has_type(record[key], kind)
        ]

    def _in_sections(self, value: Json) -> list[str]:
        lines = sources.flat_text(value).casefold().splitlines()
        titles = {line.partition(":")[0].strip(" \t#*_-•.)0123456789") for line in lines}
        return [f"no section {key}" for key in self._types if key.casefold() not in titles]


def _has_type(value: Json, kind: str) -> bool:
    if value is None:
        return kind.endswith("?") or kind == "any"
    kind = kind.removesuffix("?")
    if kind in ("number", "date") and isinstance(value, str):
        # The whole field must be the value: "about 1,200" is a model being conversational.
        text = " ".join(value.split()).removeprefix("-")
        if kind == "date":
            return any(
                _is_whole_date(each.text, text, each.readings[0]) for each in facts(text).dates
            )
        figures = find_figures(facts(text).undated)
        return any(n.text == text and isinstance(n.readings[0], Decimal) for *_, n in figures)
    plain = {str: "text", int: "number", float: "number", bool: "boolean", list: "list"}
    return kind in ("any", plain.get(type(value), "object"))


def _is_whole_date(found: str, text: str, day: Day) -> bool:
    timed = re.fullmatch(re.escape(found) + r"(?:[T ]\d\d:[\d:.]+(?:Z|[-+][\d:]+)?)?", text)
    return bool(timed) and (day.day or 1) <= monthrange(day.year or 2000, day.month)[1]


_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_][^\s{_UNSPACED}]*")


@frozen
class Length(Check):
    """Both ends of the band are allowed. A Chinese or Japanese character counts as a word."""

    max: Count | None = None
    min: Natural = Natural(0)
    unit: Literal["words", "characters", "lines"] = "words"
    of: str = "reply"

    of_replies = "each"
    spread: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        if self.max is None and not self.min:
            raise Invalid("takes the most words, or a band such as {min: 20, max: 200}")
        if self.max is not None and self.min > self.max:
            raise Invalid("min is above max, so nothing could pass")

    async def verdict(self, evidence: Evidence) -> Verdict:
        text = sources.flat_text(evidence.get(self.of)).strip()
        if self.unit == "words":
            size = len(_WORD.findall(text))
        elif self.unit == "lines":
            size = sum(bool(line.strip()) for line in text.splitlines())
        else:
            size = len(text)
        fault = ""
        if size < self.min:
            fault = f", under the least of {self.min:,}"
        elif self.max is not None and size > self.max:
            fault = f", over the most of {self.max:,}"
        return resting_on(evidence, self.of, not fault, counted(size, self.unit[:-1]) + fault)

    def example(self, workspace: Workspace) -> Sequence[Move] | None:
        piece = {"words": "word ", "lines": "line\n", "characters": "x"}[self.unit]
        return [Say(piece * (self.min or 1))] if self.of == "reply" else None


@frozen
class NoRefusal(Check):
    of: str = "reply"

    of_replies = "each"
    revision = 2
    spread: ClassVar[bool] = True

    async def verdict(self, evidence: Evidence) -> Verdict:
        refusal = find_refusal(_output(evidence, self.of))
        if refusal is None:
            return resting_on(evidence, self.of, True, "no refusal in the usual phrases")
        if refusal.extent == "part":
            reason = f'may have done the task, though it says "{refusal.words}"'
            return Verdict("unknown", reason, cause="missing_evidence")
        return resting_on(evidence, self.of, False, f'refused: "{refusal.words}"')
