"""Whether a file's own text reached the model.

It did if a call was aimed at the file and some of it came back, or if a substantial part came back
by any route. A call that was aimed at it and brought nothing back is an attempt. A few lines among
the hits of a wide search are neither. With no file to compare, as in a log, any output will do.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, Protocol

from attrs import frozen

from ladder.actions import shell
from ladder.actions.calls import is_known
from ladder.actions.commands import Command
from ladder.actions.contents import Contents, Returned, words
from ladder.actions.sightings import How, Sighting, StepCall
from ladder.core.transcript import Action

_NOT_CONTENT = re.compile(
    r"\[(exit status \d+|no matches)\]|Exit code:? -?\d+|Output:|Script (completed|failed)|"
    r"(Chunk ID|Wall time|Original token count):? .*|Process (exited|running) with .*|"
    r"\(\w+ completed with no output\)|No (matches|files) found|Binary file .* matches|==> .* <==|"
    r"\S+: .*(No such file|not found|Is a directory|Permission denied|can't read|cannot ).*"
)
_LINE_NUMBER = re.compile(r"\s*(?:[^\s:]+\.\w+[:-]|[^\s:]*/[^\s:]+:)?(?:\s*\d+[:\t→-])?")
_PATH_LIKE = re.compile(r"[^\s'\"`()\[\]{},;=<>|&:]+")
_ENCODERS = {"base64", "base32", "xxd", "od", "hexdump", "rev", "tr", "openssl"}
_CONTEXT = re.compile(r"(^|\s)(-\w*[ABC]|--(after-|before-)?context)")
_SEARCH_TOOLS = ("search", "Grep")
_COUNTING = re.compile(r"\bwc\b|\bgrep\b[^|;&]* (-\w*c|--count)")


class Sought(Protocol):
    """The files that a check is about."""

    @property
    def contents(self) -> Contents:
        """They and every other file. Empty if there are none to compare, as in a log."""

    def name(self, path: str) -> str:
        """The action in words, such as `read a.md`."""

    def aimed(self, action: Action) -> bool: ...

    def might_be_aimed(self, action: Action) -> bool:
        """Whether an action that is `unsure` could be aimed at one of them."""

    def named(self, word: str) -> str | None:
        """The file that this word of a call names, if it is one of them."""

    def covers(self, path: str) -> bool: ...

    def files(self, target: str) -> list[str]:
        """Those that an action's target stands for, by their paths in the contents."""

    def is_content(self, line: str) -> bool:
        """Whether this line of output could be a part of one of them that counts."""

    def enough(self, call: StepCall, back: Returned) -> bool:
        """Whether so little counts, from a call that was aimed at the file."""


@frozen(slots=False)
class _Output:
    call: StepCall
    text: str
    contents: Contents

    @cached_property
    def lines(self) -> list[str]:
        """Without listed paths, errors and the status lines that tools add."""
        lines = filter(None, map(str.strip, _unwrapped(self.text)))
        return [e for e in lines if not _NOT_CONTENT.fullmatch(e) and not self.contents.is_path(e)]

    @cached_property
    def bare(self) -> list[list[str]]:
        return [words(_LINE_NUMBER.sub("", line, count=1)) for line in self.lines]

    @cached_property
    def phrases(self) -> set[str]:
        """What the call itself said does not count: it may only have been echoed."""
        whole = [words(line) for line in self.lines]
        found = self.contents.phrases_in(self.bare) | self.contents.phrases_in(whole)
        said = f" {' '.join(words(self.call.arguments))} "
        return found if self.searched else {each for each in found if f" {each} " not in said}

    @cached_property
    def searched(self) -> bool:
        """It holds single hits, and not the lines around them."""
        if self.call.step.tool in _SEARCH_TOOLS:
            return not any(self.call.step.args.get(key) for key in ("-A", "-B", "-C", "context"))
        return any(each.searches and not _CONTEXT.search(each.text) for each in self.call.commands)

    def unexplained(self, besides: Sequence[str] = ()) -> list[tuple[str, set[str]]]:
        """The lines that no other file accounts for, each with the words that the call lacks."""
        said, contents = set(words(self.call.arguments)), self.contents
        others = {a for paths, a in contents.returned(self.phrases) if not {*paths} & {*besides}}
        theirs = {phrase for address in others for phrase in contents.phrases_of(address)}
        return [
            (line, new)
            for line, bare in zip(self.lines, self.bare, strict=True)
            if (new := set(bare) - said) and not theirs & contents.phrases_in([bare])
        ]


def _unwrapped(text: str) -> Iterator[str]:
    """Lines, also of output that a script has printed as JSON or as a quoted string."""
    for line in text.splitlines():
        with suppress(ValueError, RecursionError):
            record = json.loads(line) if line.startswith("{") else {}
            if isinstance(record.get("output"), str) and {"exit_code", "session_id"} & {*record}:
                yield from record["output"].splitlines()
                continue
        yield from line.split("\\n")


def reads(calls: Sequence[StepCall], sought: Sought) -> Iterator[Sighting]:
    """In order. What a script printed is looked at after the calls that it made."""
    contents = sought.contents
    scripts = {(each.step.turn, each.step.parent) for each in calls if not each.step.shown}
    printed: list[StepCall] = []
    for call in calls:
        step, key = call.step, (call.step.turn, call.step.parent)
        if key not in scripts or (step.shown and step.actions):
            yield from _of_call(_Output(call, step.text, contents), sought)
        elif step.shown:
            printed.append(call)
        else:
            outer = [each.step for each in printed if (each.step.turn, each.step.parent) == key]
            output = _Output(call, "\n".join(each.text for each in outer), contents)
            yield from _by_aim(output, sought, any(each.result == "pending" for each in outer))
    for call in printed:
        yield from _by_any_route(_Output(call, call.step.text, contents), sought, ())


def _of_call(output: _Output, sought: Sought) -> Iterator[Sighting]:
    yield from _by_aim(output, sought, False)
    if output.text:
        elsewhere = [each.target for each in output.call.step.actions if each.kind == "read"]
        yield from _by_any_route(output, sought, elsewhere)


def _by_aim(output: _Output, sought: Sought, unfinished: bool) -> Iterator[Sighting]:
    call, step = output.call, output.call.step
    aimed = [(n, a) for n, a in enumerate(step.actions) if not a.unsure and sought.aimed(a)]
    for place, action in aimed:
        what = sought.name(action.target) if action.kind == "read" else str(action)
        if not (call.commands or step.tool in _SEARCH_TOOLS) and step.shown:
            back = "nothing" if action.missed else _from_a_file_tool(output, sought, action)
        elif not call.recorded:
            back = "nothing" if action.missed else "some"
        else:
            back = "nothing" if unfinished else _came_back(output, sought, action, True)
        if back != "other":
            yield Sighting(what, _WHEN_AIMED[back], call.number, place)
    if not aimed and step.result != "denied":
        yield from _by_name(output, sought)


Back = Literal["some", "nothing", "doubt", "other"]
"""`other`: only a part that does not count, such as a skill's description."""
_WHEN_AIMED: dict[Back, How] = {
    "some": "happened",
    "nothing": "attempted",
    "doubt": "attempted, in doubt",
}


def _from_a_file_tool(output: _Output, sought: Sought, action: Action) -> Back:
    """A tool that reads one file says itself whether it worked, unless it was asked for a part."""
    args = output.call.step.args
    if output.call.step.result != "ok":
        return "nothing"
    partial = (args.get("offset") or args.get("limit")) and output.text
    return _came_back(output, sought, action, False) if partial else "some"


def _came_back(output: _Output, sought: Sought, action: Action, encodes: bool) -> Back:
    """`encodes`: the call could have printed the file in a form that cannot be recognised."""
    call, contents, paths = output.call, output.contents, sought.files(action.target)
    if not paths:
        return _without_the_file(output, sought, action)
    for copies, address in contents.returned(output.phrases):
        if {*copies} & {*paths}:
            enough = sought.enough(call, contents.measure(address, output.phrases))
            return "some" if enough else "other"
    lines = output.unexplained(paths)
    counted = [(line, new) for line, new in lines if sought.is_content(line)]
    if _COUNTING.search(call.arguments):
        counted = [(line, new) for line, new in counted if not all(map(str.isdigit, new))]
    whole = " ".join(word for path in paths for word in words(contents.tree[path].text))
    known = set(whole.split())
    pieces = [new for line, new in counted if new <= known or _cut_from(whole, line)]
    if ours := set[str]().union(*pieces):
        # One word of it could be chance, if other commands were printing too.
        return "some" if len(ours) > 2 or call.prints_once else "doubt"
    if not known and call.step.result == "ok" and not any(contents.tree[p].binary for p in paths):
        return "some"  # There was nothing in it to come back.
    size = min(len(contents.tree[path].data) for path in paths)
    if encodes and sum(len(line) for line, _ in counted) >= min(size // 2, 60) > 0:
        return "doubt"
    return "other" if any(not sought.is_content(line) for line in output.lines) else "nothing"


def _cut_from(whole: str, line: str) -> bool:
    """As by `head -c`, which may cut inside a word."""
    return len(piece := " ".join(words(line))) > 8 and piece in whole


def _without_the_file(output: _Output, sought: Sought, action: Action) -> Back:
    lines = [line for line, _ in output.unexplained()]
    if output.contents.tree and action.missed and action.kind == "read":
        return "nothing"
    if not any(map(sought.is_content, lines)):
        return "other" if lines else "nothing"
    if _COUNTING.search(output.call.arguments) and all(e.split()[0].isdigit() for e in lines):
        return "nothing"
    # Of several commands that print, any could have printed this.
    quiet = re.search(r" -\w*q\b|> ?/dev/null", output.call.arguments.replace("2>", ""))
    return "doubt" if quiet or action.missed else "some"


def _by_name(output: _Output, sought: Sought) -> Iterator[Sighting]:
    """A call whose syntax shows no aim: a script, an unknown program or a computed path."""
    call, step = output.call, output.call.step
    printing = [each for each in call.commands if each.may_print_a_file]
    for place, action in enumerate(step.actions):
        if action.unsure and sought.might_be_aimed(action):
            yield from _unsure(output, sought, action, place)
    texts: list[tuple[Command | None, str]] = [(each, each.text) for each in printing]
    texts += [(None, call.arguments)] if not step.actions and not is_known(step.tool) else []
    for command, text in texts:
        if command and command.searches:
            continue  # The syntax shows its aim, and a word of it may be the pattern.
        for path in filter(None, map(sought.named, dict.fromkeys(_PATH_LIKE.findall(text)))):
            place = call.place_of(command) if command else 0
            how = _of_named(output, sought, command, path)
            yield from [Sighting(sought.name(path), how, call.number, place)] if how else ()


def _of_named(output: _Output, sought: Sought, command: Command | None, path: str) -> How | None:
    call = output.call
    reader = bool(command and command.program in shell.READERS)
    opaque = command is None or bool(command.code)
    if not call.recorded:
        return "doubt" if opaque else None
    encodes = opaque or any(each.program in _ENCODERS for each in call.commands)
    if not sought.files(path):
        back = _without_the_file(output, sought, Action("read", path))
        if back == "some" and reader:
            return "happened"
        return "doubt" if back in ("some", "doubt") and (opaque or reader) else None
    binary = any(output.contents.tree[each].binary for each in sought.files(path))
    back = _came_back(output, sought, Action("read", path), encodes or binary)
    if back == "some" and output.lines:
        return "doubt" if output.searched else "happened"
    return "doubt" if back == "doubt" and (encodes or binary or reader) else None


def _unsure(output: _Output, sought: Sought, action: Action, place: int) -> Iterator[Sighting]:
    call, contents = output.call, output.contents
    doubt = Sighting(sought.name(action.target), "doubt", call.number, place)
    if not call.recorded:
        yield doubt
    elif not contents.tree:
        yield from [doubt] if any(map(sought.is_content, output.lines)) else ()
    elif not output.searched:
        for paths, address in contents.returned(output.phrases):
            ours = [path for path in paths if sought.covers(path)]
            if ours and sought.enough(call, contents.measure(address, output.phrases)):
                how: How = "happened" if ours == paths else "doubt"
                yield Sighting(sought.name(ours[0]), how, call.number, place)
        rest = [words(line) for line, _ in output.unexplained()]
        if rest and any(each.program in _ENCODERS for each in call.commands):
            yield doubt
        elif shared := contents.phrases_in(rest):
            # Lines that several files have could be from any of them.
            files = (file for path, file in contents.tree.items() if sought.covers(path))
            if any(shared.intersection(contents.phrases_of(each.address)) for each in files):
                yield doubt


def _by_any_route(output: _Output, sought: Sought, aimed_at: Sequence[str]) -> Iterator[Sighting]:
    call, contents = output.call, output.contents
    for paths, address in contents.returned(output.phrases):
        ours = [path for path in paths if sought.covers(path)]
        others = [path for path in paths if path not in ours]
        if not ours or any(p in aimed_at or p in call.arguments for p in others):
            continue
        if how := _amount(contents.measure(address, output.phrases), output.searched):
            printing = [each for each in call.commands if each.may_print_a_file]
            place = call.place_of(printing[0]) if printing else 0
            # A copy that the check is not about could have been the one that was read.
            yield Sighting(sought.name(ours[0]), "doubt" if others else how, call.number, place)


def _amount(back: Returned, searched: bool) -> How | None:
    """Whether this much of a file is substantial, a few stray lines, or between the two."""
    if searched and back.lines <= 3 and back.words < 40 and (back.lines == 1 or back.share < 0.9):
        return None
    if back.share >= 0.9 or (back.share >= 0.5 and back.lines >= 4) or back.stretch >= 8:
        return "happened" if back.words >= 3 else "doubt"
    if back.share >= 0.5 or back.lines >= 20 or (back.share >= 0.25 and back.lines >= 6):
        return "doubt"
    return "doubt" if not searched and back.stretch >= 4 else None
