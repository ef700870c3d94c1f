"""What a server can leave in a model's text: its thinking, and tool calls that it did not parse.

A tag is only being talked about when it stands in code or in quotes, or in the middle of a
sentence. Such text is left as it is.
"""

import re
from collections.abc import Collection, Iterator

REVISION = 2
"""In the fingerprint of each tier whose model may write such text. Raise it with the rules here."""

_THOUGHTS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_THOUGHT_TAG = re.compile("|".join(map(re.escape, [*_THOUGHTS, *_THOUGHTS.values()])))

_BAR = "\N{FULLWIDTH VERTICAL LINE}"
_CALL_TAG = re.compile(
    r"(?:<[|\w:]{0,12}(?:tool_?call|function_?call|TOOLCALL)[|\w]{0,16}>"
    rf"|<{_BAR}(?:tool▁|DSML{_BAR}function_)calls?(?:▁begin{_BAR})?>"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|<\|(?:python_tag|python_start|START_ACTION|action_start)\|>)"
    # What follows the tag must start a call: JSON, another tag, or a name and its arguments.
    r"(?=\s*(?:[{\[]|<[^/]|```|[\w.:-]+\s*(?:[{\[(]|<[^/])))"
    r"|(?:<function=|<invoke name=\")(?P<tool>[\w.-]+)|functools(?=\[\{)"
    r"|(?:<\|channel\|>\w+|commentary|assistant) to=functions\."
)
_QUOTED = r'```(?s:.*?)```|`[^`\n]+`|(?<!\\)"(?:[^"\\\n]|\\.)*"'
_FENCE = re.compile(r"```\w*\n((?:(?!```).)*)```", re.DOTALL)
_MID_SENTENCE = re.compile(r"[\w,] ['(]?\Z")
_JSON_START = re.compile(r"(?:^|(?<=[.!] ))[ \t]*(?:\[\s*)?\{", re.MULTILINE)
_JSON_NAME = re.compile(r'"(?:name|tool|tool_name|function)"\s*:\s*"([^"]+)"')
_JSON_ARGUMENTS = re.compile(r'"(?:arguments|parameters|args)"\s*:(?!\s*\{\s*"type":\s*"object")')
_PYTHON_CALL = re.compile(
    r"(?:^\[|\A|^```tool_(?:code|call)\n(?:print\()?)([\w.-]+)"
    r"\((?:\s*(?:\w+ ?=|[\"'{])|\)[])`\s]*\Z)",
    re.MULTILINE,
)


def _unquoted(tag: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    if tag.search(text):
        either = re.finditer(f"(?P<quoted>{_QUOTED})|{tag.pattern}", text)
        yield from (found for found in either if not found["quoted"])


def _mid_sentence(found: re.Match[str]) -> bool:
    return bool(_MID_SENTENCE.search(found.string, max(found.start() - 3, 0), found.start()))


def without_thinking(text: str) -> str:
    """`<think>Lisbon?</think>Porto` gives `Porto`. A thought that is never closed runs to the end.

    Some chat templates write the opening tag themselves, so a closing tag alone ends a thought too.
    Cutting a reply can hide what a check looks for, so a tag counts only where a model puts one.
    """
    kept = ""
    while found := next(_unquoted(_THOUGHT_TAG, text), None):
        before, tag, after = text[: found.start()], found[0], text[found.end() :]
        if tag in _THOUGHTS and (not before.strip() or before.endswith((".", "!", "?"))):
            kept, text = kept + before.lstrip(), after.partition(_THOUGHTS[tag])[2].lstrip()
        elif tag not in _THOUGHTS and _ends_a_thought(before, after):
            text = after.lstrip()
        else:
            break
    return kept + text


def _ends_a_thought(before: str, after: str) -> bool:
    glued = re.fullmatch(r"[!-~。]", before[-1:]) and after[:1].isalnum()
    return bool(glued) or not before.rpartition("\n")[2].strip() or after.startswith("\n\n")


def unparsed_call(text: str, tools: Collection[str]) -> str:
    """The text from where a tool call starts in it. Empty if it holds none."""
    text = text.strip()
    if whole := _FENCE.fullmatch(text):
        text = whole[1].strip()
    last = text.removesuffix("```").rstrip()[-1:]
    for found in _unquoted(_CALL_TAG, text):
        if found["tool"] and found["tool"] not in tools:
            continue
        if not _mid_sentence(found) or last in (">", "}", "]"):
            return text[found.start() :]
    # With no tag, a call is known by starting or ending the reply, and naming an offered tool.
    if (start := _JSON_START.search(text)) and (last in ("}", "]") or start.start() == 0):
        call = text[start.start() :]
        if _JSON_ARGUMENTS.search(call) and any(n in tools for n in _JSON_NAME.findall(call)):
            return call
    if last in (")", "]") and any(name in tools for name in _PYTHON_CALL.findall(text)):
        return text
    return ""
