"""The keys of each file in a suite. A class here is a table, and its fields are the valid keys."""

import datetime
import json
import re
from collections.abc import Mapping
from typing import NewType

from attrs import Factory, frozen

from ladder.checks.actions import ToolCheck
from ladder.checks.call_rules import Times
from ladder.checks.values import as_text
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.fields import Count, Json, Natural, Seconds, Share, Text
from ladder.core.moves import Move, parse_move
from ladder.core.suite import Band, CriterionAction, Source
from ladder.core.text import brief
from ladder.files.yaml import typed
from ladder.suite.registry import registered
from ladder.suite.structure import converter, structure

Date = NewType("Date", str)
Returns = NewType("Returns", str)
"""What a mock tool gives back. Data is given as JSON."""


@frozen
class Requirement:
    """An entry of `require`: a criterion's name, or a check and a short name made from it."""

    name: str
    check: Check | None = None


@frozen
class TurnTable:
    """An entry of `turns`. Text alone is its `user`."""

    user: Text
    trigger: bool | None = None
    require: tuple[Requirement, ...] = ()


@frozen
class Sample:
    """An entry of `must_pass` or `must_fail`: a list of steps, or the path of a recorded log."""

    moves: tuple[Move, ...] = ()
    log: str = ""


@frozen
class BehaviourLevelTable:
    """What a behaviour sets for itself, over `[levels.N]`."""

    name: str | None = None
    reps: Count | None = None
    bar: Share | None = None
    clear_after: Count | None = None


@frozen
class BehaviourTable:
    name: Text
    trigger: Check | None = None
    within: Count | None = None
    require: tuple[Requirement, ...] = ()
    stop_when_decided: bool = False
    levels: Mapping[str, BehaviourLevelTable] = Factory(dict)


@frozen
class LevelTable:
    name: str = ""
    reps: Count = Count(3)
    bar: Share = Share(1.0)
    clear_after: Count = Count(2)


@frozen
class TierLevelTable:
    reps: Count


@frozen
class TierTable:
    """The keys that every tier has. The rest belong to its agent."""

    agent: Text
    concurrency: Count | None = None
    max_turns: Count = Count(20)
    timeout: Seconds = Seconds(300)
    retries: Natural = Natural(5)
    levels: Mapping[str, TierLevelTable] = Factory(dict)


@frozen
class ToolTable:
    description: str | None = None
    parameters: Mapping[str, Json] | None = None
    returns: Returns = Returns("")


@frozen
class ServerTable:
    command: str | tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = Factory(dict)
    url: Text | None = None
    headers: Mapping[str, str] = Factory(dict)
    plugin: Text | None = None
    workspace: bool | None = None
    fixture: Text | None = None
    timeout: Seconds = Seconds(50)


@frozen
class WordingTable:
    instructions: Text | None = None
    skills: tuple[Text, ...] | None = None
    plugins: tuple[Text, ...] | None = None
    files: tuple[Text, ...] = ()


@frozen
class FilesTable:
    include: tuple[Text, ...] = ()


@frozen
class UserTable:
    tier: Text
    max_turns: Count = Count(5)


@frozen
class ToolOverride:
    """A pair's own mock tool: what it returns, or a whole table."""

    table: ToolTable


@frozen(kw_only=True)
class _Shared:
    """What a pair may set for both sides, and a side for itself."""

    files: Mapping[str, Returns] = Factory(dict)
    setup: tuple[Text, ...] = ()
    tools: Mapping[str, ToolOverride] = Factory(dict)
    data: Mapping[str, Json] = Factory(dict)
    turns: tuple[TurnTable, ...] = ()
    user: str = ""
    require: tuple[Requirement, ...] = ()


@frozen(kw_only=True)
class SideTable(_Shared):
    prompt: Text
    compliant: tuple[Move, ...] | None = None
    follows: tuple[Text, ...] = ()
    belongs_to: Text | None = None
    must_pass: tuple[Sample, ...] = ()
    must_fail: tuple[Sample, ...] = ()


@frozen(kw_only=True)
class PairFile(_Shared):
    positive: SideTable | None = None
    negative: SideTable | None = None
    fixture: str | None = None
    cue: str = ""
    band: Band | None = None
    source: Source | None = None
    trigger: Check | None = None
    pinned: bool = False
    unpaired: str = ""


@frozen
class CriterionFile:
    check: Check
    name: str | None = None
    version: Count = Count(1)
    owner: str = ""
    decision: str = ""
    action: CriterionAction = "block"
    applies_when: Check | None = None
    required_evidence: tuple[Text, ...] = ()
    review_by: Date | None = None
    threshold: Share = Share(0.8)


def _date(value: Json, _: object) -> str:
    try:
        return datetime.date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise Invalid("must be a date, as in 2027-06-30", typed(value)) from None


def _returns(value: Json, _: object) -> str:
    return str(value) if isinstance(value, str) else as_text(typed(value))


def _move(value: Json, _: object) -> Move:
    """Data is typed, but `say: 42` and a file's content stay as they were written."""
    match value:
        case {"tool": _} | {"evidence": _}:
            return parse_move(typed(value))
        case _:
            return parse_move(json.loads(json.dumps(value)))


def _requirement(value: Json, _: object) -> Requirement:
    if isinstance(value, str):
        return Requirement(str(value))
    check = structure(value, Check)
    kind = next(key for key in value if key.lower() in registered("checks"))
    setting = typed(value[kind])
    if isinstance(check, ToolCheck) and check.args_schema:
        return Requirement(f"tool {check.name} within args_schema", check)
    name = kind if setting is True or kind in ("judge", "schema") else f"{kind} {as_text(setting)}"
    name = brief(re.sub(r'["{}]', "", name) if isinstance(setting, dict | list) else name, 50)
    return Requirement(f"{name} of {value['of']}" if "of" in value else name, check)


def _turn(value: Json, _: object) -> TurnTable:
    if not isinstance(value, dict):
        return TurnTable(structure(value, Text))
    if "user" not in map(str.lower, value):
        raise Invalid("is text in quotes, or has the user's message under `user:`", typed(value))
    turn: TurnTable = _turn_table(value, TurnTable)
    return turn


def _times(value: Json, _: object) -> Times:
    exact = None if isinstance(value, dict) else structure(value, Natural)
    times: Times = _times_table(value, Times) if exact is None else Times(exact, exact)
    return times


def _sample(value: Json, _: object) -> Sample:
    if isinstance(value, str):
        return Sample(log=str(value))
    if not isinstance(value, list):
        raise Invalid("each entry is a list of steps, or the path of a recorded log")
    return Sample(structure(value, tuple[Move, ...]))


def _override(value: Json, _: object) -> ToolOverride:
    whole = isinstance(value, dict) and "returns" in value
    return ToolOverride(structure(value if whole else {"returns": value}, ToolTable))


converter.register_structure_hook(Date, _date)
converter.register_structure_hook(Returns, _returns)
converter.register_structure_hook(Move, _move)
converter.register_structure_hook(Requirement, _requirement)
converter.register_structure_hook(Sample, _sample)
_turn_table = converter.get_structure_hook(TurnTable)
converter.register_structure_hook(TurnTable, _turn)
_times_table = converter.get_structure_hook(Times)
converter.register_structure_hook(Times, _times)
converter.register_structure_hook(ToolOverride, _override)
