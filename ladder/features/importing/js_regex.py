"""A JavaScript regular expression with no flags, as a pattern that means the same in a check."""

import regex

from ladder.core.errors import Invalid

_TOKEN = regex.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\(?:x\p{AHex}{2}|u\p{AHex}{4}|.)|\(\?(?:[:=!]|<[=!]|<\w+>)"
    r"|(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??|.",
    regex.DOTALL,
)
_MEMBER = regex.compile(r"\\(?:x\p{AHex}{2}|u\p{AHex}{4}|.)|.", regex.DOTALL)
_REPEAT = regex.compile(r"[*+?]|\{[0-9]")
_HALVES = regex.compile(r"\\u[dD][89a-fA-F]")
_OUTSIDE = {
    ".": r"[^\r\n\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}
_INSIDE = {
    "[": r"\[",
    "{": r"\{",
    r"\b": r"\x08",
    r"\d": "0-9",
    r"\D": r"\D\P{ASCII}",
    r"\w": "A-Za-z0-9_",
    r"\W": r"\W\P{ASCII}",
}
_SETS = frozenset(rf"\{letter}" for letter in "dDwWsS")


def translated(source: str) -> str:
    tokens = _TOKEN.findall(source)
    for before, token in zip(["(", *tokens], tokens, strict=False):
        # Here `(?i)` and `a++` have a meaning. In JavaScript they are mistakes.
        if _REPEAT.match(token) and (before[0] in "(|^$" or _REPEAT.match(before)):
            raise Invalid("its pattern is not valid in JavaScript")
        if token[0] == "[" or _REPEAT.match(token):
            _refuse_halves(token if token[0] == "[" else before[-1])
    pattern = "".join(_OUTSIDE.get(each) or _translated(each) for each in tokens)
    try:
        regex.compile(pattern)
    except regex.error:
        raise Invalid("its pattern is not valid") from None
    return pattern


def _refuse_halves(text: str) -> None:
    if max(text) > "\uffff":
        raise Invalid("JavaScript takes an emoji in its pattern for two characters")


def _translated(token: str) -> str:
    if token[0] != "[" or len(token) == 1:
        return _escape(token)
    start = 2 if token[1] == "^" else 1
    members = _MEMBER.findall(token[start:-1])
    parts = [
        # Beside a set such as \w, a hyphen makes no range.
        r"\-"
        if each == "-" and _SETS & {*members[max(at - 1, 0) : at + 2]}
        else _INSIDE.get(each) or _escape(each)
        for at, each in enumerate(members)
    ]
    return f"{token[:start]}{''.join(parts)}]"


def _escape(token: str) -> str:
    r"""In JavaScript `\A` and `\p` are plain letters, and `\1` may match an unset group."""
    unlike = len(token) == 2 and token[0] == "\\" and token[1].isalnum()
    if (unlike and token[1] not in "sSnrtfv") or _HALVES.match(token):
        raise Invalid("its pattern has an escape that means something else in JavaScript")
    return token
