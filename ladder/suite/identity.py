"""What makes an agent, a check or another record of a suite the same as it was before.

An agent or a check is its registered name, the value of each setting, its revision and its
scaffold. The names of classes and the text of source files play no part.

Users' files hold these hashes, so the way that a record is written down must not change. The
tables here freeze that spelling. Only a setting whose value equals the one in its table is left
out, so a default that changes in the code still moves the hash.
"""

from collections.abc import Mapping
from typing import TypeAlias

import attrs

from ladder.checks.judge import Reviewed
from ladder.core.agent import Agent, Extension, Message, MockTool, Tier
from ladder.core.fields import Json
from ladder.core.files import File, digest
from ladder.core.mcp import Server
from ladder.core.suite import Criterion, Level
from ladder.suite.registry import registered_name

Spelling: TypeAlias = tuple[str, Mapping[str, Json]]
"""The tag under which a record is hashed, and the settings to leave out at these values."""

_API: dict[str, Json] = {"base_url": None, "params": {}, "shell": True}
_CLI: dict[str, Json] = {"model": None, "env": {}}
_LOCAL = {"temperature": 0.5, "context": 8192, "max_tokens": None}
_AGENTS: Mapping[str, Spelling] = {
    "anthropic": ("Anthropic", _API),
    "claude-code": ("ClaudeCode", _CLI | {"skill_budget": None}),
    "codex": ("Codex", _CLI | {"skill_budget": None, "config": {}}),
    "command": ("Command", _CLI),
    "local": ("Local", _LOCAL | {"model": "HuggingFaceTB/SmolLM2-360M-Instruct"}),
    "openai": ("OpenAI", _API),
    "python": ("Python", {"model": None}),
}
_REPLY = {"of": "reply"}
_FACTS = _REPLY | {"source": (), "locale": None, "ignore": ()}
_CHECKS: Mapping[str, Spelling] = {
    "all": ("All", {}),
    "any": ("AnyOf", {}),
    "before": ("Before", {}),
    "changed": ("Changed", {}),
    "command": ("Command", {}),
    "created": ("Created", {}),
    "equals": ("Equals", _REPLY),
    "file": ("FileMatches", {"matches": ""}),
    "judge": ("Judge", {"of": (), "examples": ()}),
    "length": ("Length", _REPLY | {"max": None, "min": 0, "unit": "words"}),
    "matches": ("Matches", _REPLY),
    "no_refusal": ("NoRefusal", _REPLY),
    "not": ("Not", {}),
    "nothing_dropped": ("NothingDropped", _FACTS | {"kinds": ("dates", "amounts", "parties")}),
    "nothing_invented": ("NothingInvented", _FACTS | {"kinds": ("dates", "numbers", "parties")}),
    "python": ("Python", {}),
    "read": ("Read", {}),
    "run": ("Run", {}),
    "schema": ("Schema", _REPLY),
    "shape": ("Shape", _REPLY | {"keys": None, "form": "json"}),
    "skill": ("Skill", {}),
    "tool": ("Tool", {"args": {}, "args_schema": None, "times": None}),
    "write": ("Write", {}),
}
_NO_PARAMETERS = {"type": "object", "properties": {}}
_RECORDS: Mapping[type, Spelling] = {
    Criterion: (
        "Criterion",
        {"applies_when": None, "required_evidence": (), "action": "block", "turns": ()},
    ),
    Level: ("Level", {"reps": 3, "bar": 1.0, "clear_after": 2}),
    Message: ("Message", {}),
    MockTool: ("MockTool", {"description": "", "parameters": _NO_PARAMETERS, "returns": ""}),
    Server: ("Server", {}),
    Reviewed: ("Reviewed", {"reason": ""}),
    Tier: ("Tier", {"max_turns": 20}),
}
_SCAFFOLDS = {
    "98c62c45ad9149d38229bef66fc6b719": "2032eb8eb445938e8aeb5a916817d6d2",  # local
    "433527edfd70d0b37f2f7d384189d9c9": "87f7c15c2ca8fd6b06b1eaff9fab04ed",  # openai, anthropic
    "447ea66738b741bde01fd37092468592": "",  # claude-code
    "459b5ac522bd33ea51da68ce2919af56": "",  # codex
}
"""How stored results spell each of these scaffolds. Delete a line when its scaffold changes."""


def identity(*values: object) -> str:
    """A hash of records and plain data by what they mean, however they were written down."""
    return digest(*map(_plain, values))


def internals(extension: Extension) -> str:
    """What an agent or a check does that its settings do not show: its scaffold and revision."""
    scaffold = extension.scaffold()
    if not isinstance(scaffold, str):
        scaffold = digest(scaffold)
        scaffold = _SCAFFOLDS.get(scaffold, scaffold)
    # A setting that happens to be named `revision` is hashed with the other settings.
    kind: type = type(extension)
    if extension.revision == 1 or "revision" in attrs.fields_dict(kind):
        return scaffold
    return digest(registered_name(extension), extension.revision, scaffold)


def _plain(value: Json) -> Json:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, File) or not attrs.has(type(value)):
        return value
    tag, left_out = _spelling(value)
    settings = {
        field.name: _plain(setting)
        for field in attrs.fields(type(value))
        if not field.metadata.get("inert")
        and (setting := getattr(value, field.name)) != left_out.get(field.name, attrs.NOTHING)
    }
    return [tag, settings]


def _spelling(record: object) -> Spelling:
    if not isinstance(record, Extension):
        return _RECORDS.get(type(record), ("", {}))
    name = registered_name(record)
    # Not inherited: a subclass is another agent or check, and needs a hash of its own.
    built_in = _AGENTS if isinstance(record, Agent) else _CHECKS
    return built_in.get(name) or vars(type(record)).get("format_1") or (name, {})
