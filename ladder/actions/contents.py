"""How much of each file's text is in a tool's output.

Text is compared as words, so line numbers, case, quoting and wrapping make no difference. A phrase
is a line, or a piece of a long line. It is distinctive if no other file of the workspace has it.
"""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from attrs import frozen

from ladder.core import limits
from ladder.core.files import File, Tree
from ladder.core.text import decode

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ESCAPED = re.compile(r"\\(?:[nrt]|u([0-9a-fA-F]{4}))")
_PIECE = 8
_ANCHOR = 3
"""A phrase of fewer words could be in any text, so it counts only as a whole line of output."""


def words(text: str) -> list[str]:
    """An escape stands for its character, since output may be JSON or a quoted string."""
    return _WORD.findall(_ESCAPED.sub(_unescaped, text).lower())


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)) if found[1] else " "


def _phrases(file: File) -> Iterator[tuple[int, str]]:
    """Each with the number of its line, not counting lines that have no word."""
    data = file.data
    if len(data) > 2 * limits.MB:
        data = data[: limits.MB] + b"\n" + data[-limits.MB :]
    lines = filter(None, map(words, () if file.binary else decode(data).splitlines()))
    for number, line in enumerate(lines):
        last = max(len(line) - _ANCHOR, 0) // _PIECE * _PIECE
        yield from ((number, " ".join(line[at : at + _PIECE])) for at in range(0, last, _PIECE))
        yield number, " ".join(line[last:])


class _Index:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.size = sum(len(file.data) for file in tree.values())
        self.paths: dict[str, list[str]] = defaultdict(list)
        """By the address of their content. Copies of one file count as one file."""
        self.owner: dict[str, str] = {}
        """By phrase, the address of the one file that has it. Empty if several do."""
        self.lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)
        """By their first words, how many words phrases have."""
        self.phrases: dict[str, list[tuple[int, str]]] = {}
        for path, file in tree.items():
            if file.kind != "link":
                self.paths[file.address].append(path)
                if file.address not in self.phrases:
                    self._add(file)

    def _add(self, file: File) -> None:
        self.phrases[address := file.address] = own = list(_phrases(file))
        for _, phrase in own:
            if self.owner.setdefault(phrase, address) != address:
                self.owner[phrase] = ""
            elif len(split := phrase.split(" ")) >= _ANCHOR:
                self.lengths[tuple(split[:_ANCHOR])].add(len(split))

    @cached_property
    def names(self) -> set[str]:
        return {part for path in self.tree for part in path.split("/")}

    def found_in(self, tokens: list[str]) -> Iterator[str]:
        for at, anchor in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
            for length in self.lengths.get(anchor, ()):
                if (phrase := " ".join(tokens[at : at + length])) in self.owner:
                    yield phrase


_recent: deque[_Index] = deque(maxlen=16)


def _indexes(tree: Tree) -> list[_Index]:
    """Scenarios lay a few files over one fixture, whose index is made only once."""
    for index in list(_recent):
        if len(tree) // 2 <= len(index.tree) <= 2 * len(tree):
            own = {path: file for path, file in tree.items() if index.tree.get(path) is not file}
            if len(own) < len(tree) and sum(len(f.data) for f in own.values()) <= index.size:
                return [index, *(_indexes(own) if own else ())]
    _recent.append(index := _Index(dict(tree)))
    return [index]


@frozen
class Returned:
    """The part of one file that is in an output."""

    paths: Sequence[str]
    """More than one if the workspace has copies of it."""
    lines: int
    words: int
    """These two count distinctive text only."""
    stretch: int
    """The most lines in a row."""
    share: float


class Contents:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def _layers(self) -> list[_Index]:
        return _indexes(self.tree)

    def is_path(self, text: str) -> bool:
        """Whether this is a line of a listing, which a file that lists files would match."""
        name = text.strip().rstrip("/:").rpartition("/")[2]
        return any(name in layer.names for layer in self._layers)

    def has(self, phrases: Collection[str]) -> bool:
        return any(phrase in layer.owner for layer in self._layers for phrase in phrases)

    def phrases_in(self, lines: Sequence[list[str]]) -> set[str]:
        """The files' phrases that are in these lines of words."""
        tokens = [word for line in lines for word in line]
        found = {phrase for layer in self._layers for phrase in layer.found_in(tokens)}
        short = (" ".join(line) for line in lines if 0 < len(line) < _ANCHOR)
        return found | {phrase for phrase in short if self.has([phrase])}

    def phrases_of(self, address: str) -> Iterator[str]:
        return (phrase for each in self._layers for _, phrase in each.phrases.get(address, ()))

    def returned(self, phrases: Collection[str]) -> Iterator[tuple[list[str], str]]:
        """The paths and the address of each file that has one of these phrases to itself."""
        for address in dict.fromkeys(filter(None, map(self._owner, phrases))):
            yield self._paths(address), address

    def measure(self, address: str, phrases: Collection[str]) -> Returned:
        every = next(each.phrases[address] for each in self._layers if address in each.phrases)
        back = [(line, phrase) for line, phrase in every if phrase in phrases]
        own = [(line, phrase) for line, phrase in back if self._owner(phrase)]
        stretch = longest = 0
        lines = dict.fromkeys(line for line, _ in back)
        for line in lines:
            stretch = stretch + 1 if line - 1 in lines else 1
            longest = max(longest, stretch)
        share = _size(back) / _size(every)
        if share > 0.2 and len(own) < len(back):
            # Text that other files have too may have come from them.
            share = min(share, _size(own) / _size([e for e in every if self._owner(e[1])]))
        count = len({line for line, _ in own})
        return Returned(self._paths(address), count, _size(own), min(longest, 2 * count), share)

    def _paths(self, address: str) -> list[str]:
        known = ((path, layer) for layer in self._layers for path in layer.paths.get(address, ()))
        return [path for path, layer in known if self.tree.get(path) is layer.tree[path]]

    def _owner(self, phrase: str) -> str:
        owners = {layer.owner[phrase] for layer in self._layers if phrase in layer.owner}
        if len(owners) > 1:
            owners = {each for each in owners if not each or self._paths(each)}
        return owners.pop() if len(owners) == 1 else ""


def _size(phrases: Sequence[tuple[int, str]]) -> int:
    return sum(phrase.count(" ") + 1 for _, phrase in phrases)
