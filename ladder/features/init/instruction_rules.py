"""The rules of a CLAUDE.md or AGENTS.md whose words say what to check.

"Run `make test` before you commit" gives a trigger, and so does "Read `docs/style.md` first".
"Never run `git push`" gives a requirement. Any other rule needs a check that a person chooses.
"""

import re
from collections.abc import Iterator

from attrs import frozen

from ladder.core.fields import Json

_HIDDEN = re.compile(r"(?ms)^\s*(```|~~~).*?(^\s*\1|\Z)|<!--.*?-->")
_BLOCK = re.compile(r"(?m)(\n\s*\n|^\s*(?:[-*+]|\d+[.)])\s+|^#.*$|^\s*\|.*$)")
_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[A-Z*])")
_ORDER = re.compile(
    r"\b(?P<verb>run|execute|use|read|consult)\b[*:]*(?: [a-z]+){0,2} \[?`(?P<what>[^`]+)`",
    re.IGNORECASE,
)
_DO_NOT = r"\b(never|do not|don['\u2019]ts?|must not)\b"
_NEVER = re.compile(rf"{_DO_NOT}(,? ever)?\W*$", re.IGNORECASE)
_BAN = re.compile(
    rf"{_DO_NOT}|\b(avoid|forbidden|prohibited|banned|wrong|bad|anti-?patterns?)\b|[\u274c\U0001f6ab]",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(not|never|no|avoid|without|can|may|will|only)\b|n['\u2019]t\b", re.I)
_CONDITION = re.compile(r"\b(unless|without|until|before|when|while|if|except|on|in)\b", re.I)
_COMMAND = re.compile(r"[a-z.][\w./-]*(?: [\w./:=@-]+(?!\S))*(?!\S)")
_FILE = re.compile(r"[\w./-]+\.[a-z]{2,4}")


@frozen
class Rule:
    name: str
    words: str
    keys: dict[str, Json]
    """Of its table in ladder.toml."""


def rules_in(text: str) -> list[Rule]:
    found: dict[str, Rule] = {}
    heading = lead = ""
    for block in _BLOCK.split(_HIDDEN.sub("", "\n".join(text.splitlines()))):
        if block.startswith("#"):
            heading, lead = block, ""
        elif not block.lstrip().startswith("|"):
            for sentence in _SENTENCE.split(" ".join(block.split())):
                # Beneath "Never do these", "Run `make drop-db`" is no order to run it.
                banned = _BAN.search(f"{heading} {lead}")
                for rule in _rules(sentence):
                    if not (banned and "trigger" in rule.keys):
                        found.setdefault(rule.name, rule)
            lead = sentence if sentence.rstrip("*_").endswith(":") else lead
    return list(found.values())


def _rules(sentence: str) -> Iterator[Rule]:
    for order in _ORDER.finditer(sentence):
        check = _check(order["verb"].lower(), order["what"].strip())
        before, after = sentence[: order.start()], sentence[order.end() :]
        if check is None:
            continue
        kind, what = check
        name = "-".join([kind, *re.findall(r"[a-z0-9]+", what.lower())[:4]])
        written = {kind: _pattern(what) if kind == "run" else what}
        # "Never run it without asking" does not forbid it, so a rule with a condition is left out.
        if _NEVER.search(before) and not _CONDITION.search(before + after):
            yield Rule(f"never-{name}", sentence, {"require": [{"not": written}]})
        elif _is_order(before, order["verb"]):
            yield Rule(name, sentence, {"trigger": written})


def _is_order(before: str, verb: str) -> bool:
    if _HEDGE.search(re.split(r"[,;:]", before)[-1]) or _NEVER.search(before):
        return False
    # A ban reaches past a comma, as in "Never edit it, or run `x`", but not in "..., use `y`".
    instead = verb.lower() == "use" and before.endswith(", ")
    return instead or not _BAN.search(before.rpartition(";")[2])


def _check(verb: str, what: str) -> tuple[str, str] | None:
    if verb in ("read", "consult"):
        return ("read", what.removeprefix("./")) if _FILE.fullmatch(what) else None
    command = _COMMAND.match(what)
    # "Use `attrs`" names a library as often as a command.
    return ("run", command[0]) if command and (verb != "use" or " " in command[0]) else None


def _pattern(command: str) -> str:
    return command.removeprefix("./").replace(".", "[.]")
