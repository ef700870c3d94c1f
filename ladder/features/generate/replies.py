"""A drafting model's reply. Drafts are found wherever they stand in it, then held to few keys.

The reply is untrusted. It supplies words, and steps that the dry run can play without running or
writing anything. Every other key of a pair file comes from the suite.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import frozen

from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.moves import Call, Say, parse_move
from ladder.core.rules import same_skill
from ladder.core.suite import SIDES, Side
from ladder.core.text import CONTROL, brief
from ladder.features.drafting.pair_files import DraftSide
from ladder.files import yaml
from ladder.suite.structure import inside_path

_REPLY_CHARS = 200_000
_TEXT_CHARS = 10_000
_THINKING = re.compile(r"\A\s*<(think(?:ing)?)>.*?</\1>", re.DOTALL)
_FENCED = re.compile(r"^```[^\n]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_LABELS = ("name", "id", "level", "band", "source")
"""Models add these unasked. They are never read."""


@frozen
class Written:
    """What a model may contribute to a pair."""

    cue: str
    sides: Mapping[Side, DraftSide]


def find_drafts(reply: str) -> list[dict[str, Json]]:
    """Each object that names a side, in JSON or else in YAML, whatever stands around it."""
    text = _THINKING.sub("", reply[:_REPLY_CHARS].replace("\r\n", "\n"))
    found = list(_in_json(text))
    in_yaml: list[dict[str, Json]] = []
    for block in _FENCED.findall(text) or [text]:
        # Half an emoji cannot be given to the YAML parser.
        with suppress(yaml.YamlError, UnicodeEncodeError):
            in_yaml += _within(yaml.parse(block).value)
    # YAML also reads JSON with a trailing comma, of which the scan finds only the sound drafts.
    return max(found, in_yaml, key=len)


def _in_json(text: str) -> Iterator[dict[str, Json]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for brace in re.finditer(r'\{\s*"', text):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, brace.start())
                yield from _within(value)


def _within(value: Json) -> Iterator[dict[str, Json]]:
    if isinstance(value, dict) and any(key.lower() in SIDES for key in value):
        yield {key.lower(): each for key, each in value.items()}
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _within(each)


def texts_of(value: Json) -> list[str]:
    """Every key and text in a draft, whether or not the draft is valid."""
    texts, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            texts.append(each)
        elif isinstance(each, dict):
            waiting += [*each, *each.values()]
        elif isinstance(each, list):
            waiting += each
    return texts


def excerpt(draft: Mapping[str, Json], sides: Sequence[Side]) -> str:
    """The start of its first prompt, to know it by."""
    side = next((draft[each] for each in sides if each in draft), None)
    prompt = side.get("prompt") if isinstance(side, dict) else side
    return brief(prompt, 70) if isinstance(prompt, str) else ""


def validated(
    draft: Mapping[str, Json],
    sides: Sequence[Side],
    tools: Collection[str],
    siblings: Collection[str],
) -> Written:
    """The wanted sides of a draft. Raises `Invalid`.

    `tools` are the suite's mock tools, and `siblings` the skills that a negative may belong to.
    """
    _only(draft, ("cue", *SIDES, *_LABELS))
    if any(CONTROL.search(text.replace("\r\n", "\n")) for text in texts_of(draft)):
        raise Invalid("it holds a control character")
    cue = _text(draft["cue"], "cue") if draft.get("cue") else ""
    return Written(cue, {side: _side(draft.get(side), side, tools, siblings) for side in sides})


def _only(table: Mapping[str, Json], allowed: Collection[str]) -> None:
    if extra := [f"`{brief(key, 30)}`" for key in table if key not in allowed]:
        raise Invalid(f"it sets {', '.join(extra[:5])}, which a model's draft may not")


def _text(value: Json, what: str) -> str:
    if not isinstance(value, str) or not re.search(r"\w", value):
        raise Invalid(f"its {what} is not text")
    if len(value) > _TEXT_CHARS:
        raise Invalid(f"its {what} is over {_TEXT_CHARS:,} characters")
    return str(value).replace("\r\n", "\n").strip()


def _side(value: Json, side: Side, tools: Collection[str], siblings: Collection[str]) -> DraftSide:
    if not value:
        raise Invalid(f"it has no {side}")
    table = (
        {k.lower(): v for k, v in value.items()} if isinstance(value, dict) else {"prompt": value}
    )
    owner = _owner(table.pop("belongs_to", None), siblings) if side == "negative" else ""
    _only(table, ("prompt", "compliant"))
    steps = table.get("compliant") or []
    if not isinstance(steps, list):
        raise Invalid(f"its {side}'s `compliant` is not a list of steps")
    for step in steps:
        _check_step(step, tools)
    prompt = _text(table.get("prompt"), f"{side}'s prompt")
    return DraftSide(prompt, compliant=tuple(steps), belongs_to=owner)


def _owner(named: Json, siblings: Collection[str]) -> str:
    if found := next((each for each in siblings if same_skill(each, str(named))), ""):
        return found
    if named and str(named).lower() not in ("none", "null"):
        raise Invalid(f"its negative belongs to '{brief(str(named), 40)}', which is not a sibling")
    return ""


def _check_step(step: Json, tools: Collection[str]) -> None:
    try:
        move = parse_move(step)
        if isinstance(move, Call) and "read" in step:
            inside_path(step["read"])
    except Invalid as error:
        raise Invalid(f"a step is not valid: {error}") from None
    # `tool:` could name run_command, which the dry run would really run.
    mocked = isinstance(move, Call) and "tool" in step and move.tool in tools
    if not (isinstance(move, Say) or "read" in step or "skill" in step or mocked):
        raise Invalid("a step does more than read, use a skill, call a mock tool or speak")
