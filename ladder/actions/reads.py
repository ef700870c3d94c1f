"""Whether a file's own text reached the model.

It did if a call was aimed at the file and some of it came back, or if a substantial part came back
by any route. A call that was aimed at it and brought nothing back is an attempt. A few lines among
the hits of a wide search are neither. With no file to compare, as in a log, any output will do.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal, Protocol

from ladder.actions import shell
from ladder.actions.calls import is_known, unexpanded
from ladder.actions.commands import PATH_LIKE, Command
from ladder.actions.contents import Contents, Returned, words
from ladder.actions.outputs import BY_CHANCE, SEARCH_TOOLS, Output, as_words
from ladder.actions.sightings import How, Sighting, StepCall
from ladder.core.files import File
from ladder.core.transcript import Action

_ENCODERS = {"base64", "base32", "xxd", "od", "hexdump", "rev", "tr", "openssl"}
_HIT = re.compile(r"[^\s:]+[./][^\s:]+:")
_QUIET = re.compile(r" -\w*q\b|(?<!2)> ?/dev/null")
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

    def versions(self, path: str) -> Sequence[File]:
        """One of those as it was at first, and at the end if that differs."""

    def is_content(self, line: str) -> bool:
        """Whether this line of output could be a part of one of them that counts."""

    def enough(self, call: StepCall, back: Returned) -> bool:
        """Whether so little counts, from a call that was aimed at the file."""


def reads(calls: Sequence[StepCall], sought: Sought) -> Iterator[Sighting]:
    """In order. What a script printed is looked at after the calls that it made."""
    contents = sought.contents
    scripts = {(each.step.turn, each.step.parent) for each in calls if not each.step.shown}
    printed: list[StepCall] = []
    for call in calls:
        step, key = call.step, (call.step.turn, call.step.parent)
        if key not in scripts or (step.shown and step.actions):
            yield from _of_call(_output(call, contents), sought)
        elif step.shown:
            printed.append(call)
        else:
            outer = [each.step for each in printed if (each.step.turn, each.step.parent) == key]
            output = Output(call, "\n".join(each.text for each in outer), contents)
            yield from _by_aim(output, sought, any(each.result == "pending" for each in outer))
    for call in printed:
        yield from _by_any_route(Output(call, call.step.text, contents), sought, ())


def _output(call: StepCall, contents: Contents) -> Output:
    """It is taken apart once, however many skills are looked for in it."""
    if contents not in call.outputs:
        call.outputs[contents] = Output(call, call.step.text, contents)
    output: Output = call.outputs[contents]
    return output


def _of_call(output: Output, sought: Sought) -> Iterator[Sighting]:
    yield from _by_aim(output, sought, False)
    if output.text:
        elsewhere = [each.target for each in output.call.step.actions if each.kind == "read"]
        yield from _by_any_route(output, sought, elsewhere)


def _by_aim(output: Output, sought: Sought, unfinished: bool) -> Iterator[Sighting]:
    call, step = output.call, output.call.step
    aimed = [(n, a) for n, a in enumerate(step.actions) if not a.unsure and sought.aimed(a)]
    for place, action in aimed:
        what = sought.name(action.target) if action.kind == "read" else str(action)
        if not (call.commands or step.meaning in SEARCH_TOOLS) and step.shown:
            back = "nothing" if action.missed else _from_a_file_tool(output, sought, action)
        elif not call.recorded:
            back = "nothing" if action.missed else "some"
        else:
            back = "nothing" if unfinished else _came_back(output, sought, action)
        if back == "nothing" and output.unfinished:
            back = "doubt"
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


def _from_a_file_tool(output: Output, sought: Sought, action: Action) -> Back:
    """A tool that reads one file says itself whether it worked, unless it was asked for a part."""
    args = output.call.step.args
    if output.call.step.result != "ok":
        return "nothing"
    partial = (args.get("offset") or args.get("limit")) and output.text
    return _came_back(output, sought, action) if partial else "some"


def _came_back(output: Output, sought: Sought, action: Action, opaque: bool = False) -> Back:
    """`opaque`: something that ladder cannot read had the file, and may print it in any form."""
    call, contents, paths = output.call, output.contents, sought.files(action.target)
    if not paths:
        return _without_the_file(output, sought, action)
    for copies, address in contents.returned(output.phrases):
        if {*copies} & {*paths}:
            back = contents.measure(address, output.phrases)
            if back.words < 3 and _QUIET.search(call.arguments):
                return "doubt"
            return "some" if sought.enough(call, back) else "other"
    if not any(each.data.strip() for path in paths for each in sought.versions(path)):
        # There was nothing in it to come back.
        return (
            "some" if call.step.result == "ok" and not _QUIET.search(call.arguments) else "nothing"
        )
    if not output.lines:
        return "nothing"
    files = [each for path in paths for each in sought.versions(path)]
    lines = [each for each in output.unexplained(paths) if sought.is_content(each)]
    if _COUNTING.search(call.arguments):
        lines = [each for each in lines if not all(map(str.isdigit, output.new_words(each)))]
    if output.any_of(lines, files):
        return "some"
    reshaped = opaque or call.reshapes(posixpath.basename(action.target))
    if reshaped and (in_part := _in_part(output, lines, files)):
        return in_part
    # Another file that came back only in part could have given the same lines.
    shared = output.any_of(output.unexplained(paths, wholly=True), files)
    if shared or (len(files) > len(paths) and lines and call.prints_once and not action.missed):
        return "doubt"
    return "other" if not all(map(sought.is_content, output.lines)) else "nothing"


def _in_part(output: Output, lines: Sequence[str], files: Sequence[File]) -> Back | None:
    """What lines amount to that are no file's, from a program that cuts or encodes its input."""
    whole = " ".join(word for each in files for word in words(each.text))
    known = set(whole.split())
    if any(len(piece := as_words(line)) > 8 and piece in whole for line in lines):
        return "some"
    if any((new := output.new_words(line)) and new <= known for line in lines):
        # Single words could be chance, if other commands were printing too.
        return "some" if output.call.prints_once else "doubt"
    size = min(len(each.data) for each in files)
    return "doubt" if sum(map(len, lines)) >= min(size // 2, 60) > 0 else None


def _without_the_file(output: Output, sought: Sought, action: Action) -> Back:
    call, lines = output.call, output.unexplained()
    name = posixpath.basename(action.target)
    if output.contents.tree and action.missed and action.kind == "read":
        return "nothing"
    if any(name in each for each in output.errors):
        return "nothing"
    if not any(map(sought.is_content, lines)):
        return "other" if lines else "nothing"
    if _COUNTING.search(call.arguments) and all(each.split()[0].isdigit() for each in lines):
        return "nothing"
    targets = {each.target for each in call.step.actions if each.kind == "read"}
    if call.prints_once and len(targets) < 2:
        return "doubt" if action.missed or _QUIET.search(call.arguments) else "some"
    # Any of several commands or files could have given this output.
    if output.searched:
        home = re.split(r"[*?[]", action.target)[0]
        if any(each.startswith((home, f"./{home}")) for each in lines):
            return "some"
        return "nothing" if call.prints_once and all(map(_HIT.match, lines)) else "doubt"
    hidden = re.search(r"2> ?/dev/null|\$\(", call.arguments) or _QUIET.search(call.arguments)
    return "doubt" if hidden or output.errors or action.missed else "some"


def _by_name(output: Output, sought: Sought) -> Iterator[Sighting]:
    """A call whose syntax shows no aim: a script, an unknown program or a computed path."""
    call, step = output.call, output.call.step
    printing = [each for each in call.commands if each.may_print_a_file]
    for place, action in enumerate(step.actions):
        if (action.unsure or unexpanded(action)) and sought.might_be_aimed(action):
            yield from _unsure(output, sought, action, place)
    texts: list[tuple[Command | None, str]] = [(each, each.text) for each in printing]
    texts += [(None, call.arguments)] if not step.actions and not is_known(step.meaning) else []
    for command, text in texts:
        if command and command.searches:
            continue  # The syntax shows its aim, and a word of it may be the pattern.
        given = dict.fromkeys(PATH_LIKE.findall(text))
        if command:
            given.pop(command.script, None)  # What a script prints is not its text.
        for path in filter(None, map(sought.named, given)):
            place = call.place_of(command) if command else 0
            how = _of_named(output, sought, command, path)
            yield from [Sighting(sought.name(path), how, call.number, place)] if how else ()


def _of_named(output: Output, sought: Sought, command: Command | None, path: str) -> How | None:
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
    binary = any(each.binary for own in sought.files(path) for each in sought.versions(own))
    back = _came_back(output, sought, Action("read", path), encodes or binary)
    if back == "some" and output.lines:
        return "doubt" if output.searched else "happened"
    return "doubt" if back == "doubt" and (encodes or binary or reader) else None


def _unsure(output: Output, sought: Sought, action: Action, place: int) -> Iterator[Sighting]:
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
        rest = [words(line) for line in output.unexplained()]
        if rest and any(each.program in _ENCODERS for each in call.commands):
            yield doubt
        elif shared := contents.phrases_in(rest):
            # Lines that several files have could be from any of them.
            files = (file for path, file in contents.tree.items() if sought.covers(path))
            if any(shared.intersection(contents.phrases_of(each.address)) for each in files):
                yield doubt


def _by_any_route(output: Output, sought: Sought, aimed_at: Sequence[str]) -> Iterator[Sighting]:
    call, contents = output.call, output.contents
    for paths, address in contents.returned(output.phrases):
        ours = [path for path in paths if sought.covers(path)]
        others = [path for path in paths if path not in ours]
        if not ours or any(p in aimed_at or p in call.arguments for p in others):
            continue
        back = contents.measure(address, output.phrases)
        if back.words < BY_CHANCE and (back.words < 3 or output.could_be_from_its_aim(address)):
            continue
        if how := _amount(back, output.searched):
            printing = [each for each in call.commands if each.may_print_a_file]
            place = call.place_of(printing[0]) if printing else 0
            # A copy that the check is not about could have been the one that was read.
            yield Sighting(sought.name(ours[0]), "doubt" if others else how, call.number, place)


def _amount(back: Returned, searched: bool) -> How | None:
    """Whether this much of a file is substantial, a few stray lines, or between the two."""
    if searched and back.lines <= 3 and back.words < 40 and (back.lines == 1 or back.share < 0.9):
        return None
    if back.share >= 0.9 or (back.share >= 0.5 and back.lines >= 4) or back.stretch >= 8:
        return "happened" if back.words >= BY_CHANCE else "doubt"
    if back.share >= 0.5 or back.lines >= 20 or (back.share >= 0.25 and back.lines >= 6):
        return "doubt"
    return "doubt" if not searched and back.stretch >= 4 else None
