"""The text that a call gave the model, line by line, and which files account for it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise, product, takewhile

from attrs import frozen

from ladder.actions import shell
from ladder.actions.commands import PATH_LIKE
from ladder.actions.contents import Contents, words
from ladder.actions.sightings import StepCall
from ladder.core.files import File

SEARCH_TOOLS = ("search", "Grep")
BY_CHANCE = 6
"""Fewer words than this, such as a version number, can be in an output by chance."""
_LABEL = 12
"""The most words that a label is taken to have."""

_STATUS = re.compile(
    r"\[(exit status \d+|no matches)\]|Exit code:? -?\d+|Output:|Script (completed|failed)|"
    r"(Chunk ID|Wall time|Original token count):? .*|Process (exited|running) with .*|"
    r"\(\w+ completed with no output\)|No (matches|files) found|Binary file .* matches|==> .* <=="
)
_ERROR = re.compile(
    r"(line )?\S+: .*(No such file|not found|Is a directory|Permission denied|"
    r"can't (read|cd)|cannot ).*"
)
_FRAME = re.compile(r'File ".*", line \d+.*|\S+:\d+: in \S+')
_GOES_ON = re.compile(r'^(Process|Script|Command) running (with|in background)|"session_id":', re.M)
_LINE_NUMBER = re.compile(r"\s*(?:[^\s:]+\.\w+[:-]|[^\s:]*/[^\s:]+:)?(?:\s*\d+[:\t→-])?")
_CONTEXT = re.compile(r"(^|\s)(-\w*[ABC]|--(after-|before-)?context)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def as_words(line: str) -> str:
    """A line in the form in which lines are compared. One with no word, such as `}`, is itself."""
    return " ".join(words(line)) or line.strip()


@lru_cache(maxsize=8192)
def _lines_of(file: File) -> frozenset[str]:
    return frozenset(map(as_words, file.text.splitlines()))


def _unwrapped(text: str) -> Iterator[str]:
    """Lines, also of output that a script has printed as JSON or as a quoted string."""
    for line in _COLOUR.sub("", text).splitlines():
        with suppress(ValueError, RecursionError):
            record = json.loads(line) if line.startswith("{") else {}
            if isinstance(record.get("output"), str) and {"exit_code", "session_id"} & {*record}:
                yield from _COLOUR.sub("", record["output"]).splitlines()
                continue
        yield from line.split("\\n")


@frozen(slots=False)
class Output:
    call: StepCall
    text: str
    contents: Contents

    @cached_property
    def _printed(self) -> list[str]:
        lines = filter(None, map(str.strip, _unwrapped(self.text)))
        return [each for each in lines if not _STATUS.fullmatch(each)]

    @property
    def unfinished(self) -> bool:
        """The command runs on, and the rest of its output may come with a later call."""
        return bool(_GOES_ON.search(self.text))

    @cached_property
    def errors(self) -> list[str]:
        return list(filter(_ERROR.fullmatch, self._printed))

    @cached_property
    def lines(self) -> list[str]:
        """Without listed paths, errors, status lines, and the lines that a traceback quotes."""
        errors = set(self.errors)
        return [
            line
            for before, line in pairwise(["", *self._printed])
            if not (line in errors or _FRAME.fullmatch(before) or self.contents.is_path(line))
        ]

    @cached_property
    def _bare(self) -> list[list[str]]:
        return [words(_LINE_NUMBER.sub("", line, count=1)) for line in self.lines]

    @cached_property
    def _said(self) -> list[str]:
        """The call's own words, which it may only have echoed. A reader echoes no pattern."""
        if not self.call.commands:
            return [] if self.searched else words(self.call.arguments)
        return [
            word
            for each in self.call.commands
            for word in words(each.given if each.program in shell.READERS else each.text)
            if not each.searches
        ]

    @cached_property
    def phrases(self) -> set[str]:
        whole = [words(line) for line in self.lines]
        found = self.contents.phrases_in(self._bare) | self.contents.phrases_in(whole)
        said = f" {' '.join(self._said)} "
        return {each for each in found if f" {each} " not in said}

    @cached_property
    def searched(self) -> bool:
        """It holds single hits, and not the lines around them."""
        if self.call.step.meaning in SEARCH_TOOLS:
            return not any(self.call.step.args.get(key) for key in ("-A", "-B", "-C", "context"))
        return any(each.searches and not _CONTEXT.search(each.text) for each in self.call.commands)

    @cached_property
    def _aims(self) -> list[str]:
        """The files that the call reads or names."""
        targets = [each.target for each in self.call.step.actions if each.kind == "read"]
        named = (PATH_LIKE.findall(e.text) for e in self.call.commands if e.may_print_a_file)
        paths = dict.fromkeys([*targets, *(path for own in named for path in own)])
        return [path for path in paths if path in self.contents.tree]

    def any_of(self, lines: Sequence[str], files: Sequence[File]) -> bool:
        """Whether one of these lines of the output is a line of one of the files."""
        forms = {form for line in lines for form in self._forms(line)}
        return bool(forms) and any(not forms.isdisjoint(_lines_of(each)) for each in files)

    def _forms(self, line: str) -> Iterator[str]:
        """A line with and without a path and a number, or a label that the call echoed."""
        yield from filter(None, (as_words(line), as_words(_LINE_NUMBER.sub("", line, count=1))))
        own, said = words(line), set(self._said)
        label, tail = (len(list(takewhile(said.__contains__, e))) for e in (own, own[::-1]))
        for start, cut in product(range(min(label, _LABEL) + 1), range(min(tail, _LABEL) + 1)):
            yield from filter(None, [" ".join(own[start : len(own) - cut])])

    def new_words(self, line: str) -> set[str]:
        return set(words(_LINE_NUMBER.sub("", line, count=1))).difference(self._said)

    def could_be_from_its_aim(self, address: str) -> bool:
        """Whether all that came back of this file is also in another that the call names."""
        back = self.phrases.intersection(self.contents.phrases_of(address))
        files = (self.contents.tree[path] for path in self._aims)
        texts = (f" {as_words(each.text)} " for each in files if each.address != address)
        return any(all(f" {phrase} " in text for phrase in back) for text in texts)

    def unexplained(self, besides: Sequence[str] = (), wholly: bool = False) -> list[str]:
        """The lines that neither the call nor another file accounts for.

        Each line of a file accounts for one of the output. `wholly`: only a file that came back
        whole accounts for any.
        """
        contents, spare = self.contents, Counter[str]()
        others = {contents.tree[path].address for path in self._aims if path not in besides}
        for paths, address in contents.returned(self.phrases):
            if not {*paths} & {*besides} and not self._by_chance(address):
                others.add(address)
        for own in (list(contents.phrases_of(address)) for address in others):
            spare.update(own if not wholly or self.phrases.issuperset(own) else ())
        lines, said = [], f" {' '.join(self._said)} "
        for line, bare in zip(self.lines, self._bare, strict=True):
            if theirs := [each for each in contents.phrases_in([bare]) if spare[each] > 0]:
                spare.subtract(theirs)
            elif f" {' '.join(bare) or line} " not in said and (bare or self.call.prints_once):
                lines.append(line)
        return lines

    def _by_chance(self, address: str) -> bool:
        back = self.contents.measure(address, self.phrases)
        if self.searched:
            return back.words < BY_CHANCE and not any(path in self.text for path in back.paths)
        return back.words < BY_CHANCE or (self.call.prints_once and not self._aims)
