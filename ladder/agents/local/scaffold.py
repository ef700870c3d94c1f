"""All that the `local` agent adds to a model.

Small models make no usable free-form tool call, so each turn is one line under a grammar. Nothing
here may lean toward a behaviour: the examples are about no suite's subject, and show both acting
and not acting. The grammar never ends a reply or makes it the only choice: a stop is the model's.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from os.path import commonprefix

from ladder.agents.tools import Toolbox
from ladder.core.agent import Message, MockTool
from ladder.core.fields import Json
from ladder.core.text import capped, well_formed
from ladder.core.transcript import Step
from ladder.models.chat import Requested

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
TEMPERATURE = 0.5
CONTEXT = 8192
SAMPLING = {
    "max_tokens": 768,
    "seed": -1,  # Drawn afresh for each request, so that reps are independent.
    "top_k": 40,
    "top_p": 0.95,
    "min_p": 0.05,
    "chat_template_kwargs": {"enable_thinking": False},
}
COMMAND_SAMPLING = SAMPLING | {
    "max_tokens": 256,
    # Held to one line, a small model can repeat a phrase until it is cut. This penalises only
    # long repeats, so that it is still free to copy a path.
    "dry_multiplier": 0.8,
    "dry_allowed_length": 24,
    "dry_penalty_last_n": 128,
    "dry_sequence_breakers": ["\n"],
}

_LISTED_LINES = 20
_COMMANDS = """\
Answer each message with one command:
read FILE
list FOLDER
search "PATTERN"
write FILE "CONTENT"
reply TEXT"""
_EXAMPLES = (
    ("What colour is a lemon?", "reply Yellow."),
    ("Note down that we need milk.", 'write notes.txt "Milk"'),
    ("Result:\nWrote notes.txt.", "reply I noted it."),
    ("Make the soup serve six.", "read recipes/soup.txt"),
    ("Result:\nLeek soup for four\n4 leeks\n2 potatoes", "reply Use 6 leeks and 3 potatoes."),
)
_SKILL_EXAMPLE = (
    ("Fold me a paper crane.", "skill origami"),
    ("Result:\nStart from a square.", "reply Start from a square of paper."),
)
_TOOL_EXAMPLE = (
    ("When is high tide in Cork?", 'call tides {"port": "Cork"}'),
    ("Result:\n14:10", "reply At 14:10."),
)
_RULES = r"""
search ::= "search " string
write ::= "write " ([^ "\x00-\x1f]+ | string) " " string
reply ::= "reply " [^ \n] [^\n]*
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\nt])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,15})?
boolean ::= "true" | "false"
value ::= string | number | boolean | "null" | array | object
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
"""
_STRING = r'"(?:[^"\\]|\\.)*"'
_WRITE = re.compile(rf'write ({_STRING}|[^ "]+) ({_STRING})?')


def scaffold() -> Json:
    """The text and options here, for the fingerprint. A change of logic needs a new revision."""
    examples = [_EXAMPLES, _SKILL_EXAMPLE, _TOOL_EXAMPLE]
    return [SAMPLING, COMMAND_SAMPLING, _LISTED_LINES, _COMMANDS, examples, _RULES]


def is_plain(toolbox: Toolbox) -> bool:
    """With nothing to act on, the model just chats."""
    task = toolbox.task
    return task.bare or not (toolbox.declared or task.wording.skills or toolbox.workspace.paths())


def as_text(text: str) -> str:
    """Keeps a marker such as <|im_end|> in a file from being taken for the end of a turn."""
    return well_formed(text).replace("<|", "<\u200b|")


def _spelled(name: str) -> str:
    """A name that would not survive on a line of its own is quoted."""
    usual = name.isprintable() and name == name.strip() and '"' not in name
    return name if usual else json.dumps(name)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _one_of(lines: Iterable[str]) -> str:
    """As a tree of shared prefixes: llama.cpp crawls through thousands of flat alternatives."""
    branches = []
    for _, group in groupby(sorted(lines), key=lambda line: line[:1]):
        shared = commonprefix(alike := list(group))  # noqa: RUF071
        rest = _one_of(line[len(shared) :] for line in alike) if len(alike) > 1 else ""
        branches.append(_literal(shared) + rest)
    return f"({' | '.join(branches)})"


def _value(schema: Json) -> str:
    match schema:
        case {"enum": [_, *_] as values}:
            return _one_of({json.dumps(value, ensure_ascii=False) for value in values})
        case {"type": "string" | "integer" | "number" | "boolean" | "array" | "object" as kind}:
            return str(kind)
    return "value"


def _call(tool: MockTool) -> str:
    """Its arguments come in the schema's order, each required one and any of the others."""
    required, starts, rest = tool.parameters.get("required", ()), ['""'], ""
    for key, schema in reversed(tool.parameters.get("properties", {}).items()):
        argument = f"{_literal(_literal(key) + ': ')} {_value(schema)}"
        # The first argument, which has no comma, can be any up to the first required one.
        starts = [f"{argument} {rest}", *(() if key in required else starts)]
        rest = f'(", " {argument}){"" if key in required else "?"} {rest}'
    return f'{_literal(f"call {tool.name} ")} "{{" ({" | ".join(starts)}) "}}"'


class Commands:
    """The commands open to the model in one trial."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._named: dict[str, Requested] = {}
        self._spent: set[str] = set()
        """Commands used since the last reply. A small model would repeat one for ever."""

    def system_prompt(self) -> str:
        lines = [_COMMANDS]
        if self._toolbox.skills:
            lines.append("skill NAME")
        for tool in self._toolbox.declared:
            shape = dict.fromkeys(tool.parameters.get("properties", ()), "...")
            lines.append(f"call {tool.name} {json.dumps(shape)} - {tool.description}")
        return f"{self._toolbox.system_prompt()}\n\n".lstrip() + "\n".join(lines)

    def examples(self) -> Iterable[Message]:
        tool = _TOOL_EXAMPLE if self._toolbox.declared else ()
        skill = _SKILL_EXAMPLE if self._toolbox.skills else ()
        for said, command in (*skill, *tool, *_EXAMPLES):
            yield from (Message("user", said), Message("assistant", command))

    def grammar(self) -> str:
        choices = ["reply", "search", "write", *map(_call, self._toolbox.declared)]
        self._named = dict(self._named_calls())
        if unspent := set(self._named) - self._spent:
            choices.append(_one_of(unspent))
        return f"root ::= {' | '.join(choices)}{_RULES}"

    def _named_calls(self) -> Iterator[tuple[str, Requested]]:
        """The commands that can name only what exists."""
        folders = {"."}
        for path in self._toolbox.workspace.paths():
            yield f"read {_spelled(path)}", Requested("", "read_file", {"path": path})
            while path := posixpath.dirname(path):
                folders.add(path)
        for folder in folders:
            yield f"list {_spelled(folder)}", Requested("", "list_dir", {"path": folder})
        for skill in self._toolbox.skills:
            yield f"skill {_spelled(skill.name)}", Requested("", "use_skill", {"name": skill.name})

    def parse(self, line: str, whole: bool) -> Requested | str:
        """A call, or words to the user. A cut command is an attempt once it names its target."""
        verb, _, rest = line.partition(" ")
        if verb == "reply":
            self._spent.clear()
            return rest
        if verb == "call" and " " in rest:
            return Requested.parse("", *rest.split(" ", 1))
        if written := _WRITE.match(line):
            path, content = written.groups('""')
            path = json.loads(path) if path.startswith('"') else path
            self._spent.discard(f"read {_spelled(path)}")
            return Requested("", "write_file", {"path": path, "content": json.loads(content)})
        if not whole:
            return ""
        if verb == "search":
            return Requested("", "search", {"pattern": json.loads(rest)})
        self._spent.add(line)
        return self._named[line]


def result(step: Step) -> str:
    lines = step.text.split("\n")
    if step.tool in ("list_dir", "search"):
        lines = capped(lines, _LISTED_LINES, "[and {} more]")
    return "\n".join(["Result:", *lines])
