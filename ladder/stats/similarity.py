"""Which texts copy from others, and which nearly repeat each other.

Texts are compared as words, whatever their case, punctuation or Unicode form. In scripts that are
written without spaces, each character stands for a part of a word.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby, pairwise
from typing import TypeAlias

import regex
from attrs import frozen

GRAM_WORDS = 8
SHORTEST_WORDS = 4
"""A shorter text turns up inside others by chance, so it matches only its equal."""
TEMPLATE_TEXTS = 4
"""A phrase in more of the texts than this is their template, which says nothing of any one."""
COPIED = 0.5
"""Above this share of its words, a text counts as copied."""
NEAR_DUPLICATE = 0.8
_CANDIDATES = 25

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(rf"(?V1)[[{_UNSPACED}]&&\w]\p{{M}}*|[\w--[{_UNSPACED}]]+")
_SCRIPT = regex.compile(rf"(?P<han>\p{{Han}})|[{_UNSPACED}]")
_WORD = 6
"""A word's weight. A Han character is two thirds of it, and other unspaced characters a third."""

Gram: TypeAlias = tuple[str, ...]


def tokens(text: str) -> Gram:
    # The same answer, several times sooner.
    if text.isascii():
        return tuple(re.findall(r"\w+", text.lower()))
    return tuple(_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()))


def _weight(token: str) -> int:
    script = None if token.isascii() else _SCRIPT.match(token)
    if script is None:
        return _WORD
    return 4 if script["han"] else 2


@lru_cache(maxsize=2**15)
def terms(text: str) -> Gram:
    """Its words. Where there are no spaces to find them by, each two neighbouring characters."""
    if text.isascii():
        return tokens(text)
    found: list[str] = []
    for spaced, group in groupby(tokens(text), key=lambda token: _weight(token) == _WORD):
        run = list(group)
        found += run if spaced or len(run) == 1 else map("".join, pairwise(run))
    return tuple(found)


def _grams(words: Gram) -> dict[Gram, set[int]]:
    """Each run of eight words with the places that it covers, or else the whole of a short text."""
    weights = [_weight(word) for word in words]
    grams: dict[Gram, set[int]] = defaultdict(set)
    end = weight = 0
    for start in range(len(words)):
        while end < len(words) and weight < GRAM_WORDS * _WORD:
            weight += weights[end]
            end += 1
        if weight < GRAM_WORDS * _WORD and start > 0:
            break
        grams[words[start:end]].update(range(start, end))
        weight -= weights[start]
    return grams


@frozen
class Overlap:
    """It holds names and no words, so it is safe to print for a reserve pair."""

    name: str
    source: str
    share: float
    """Of the text's words for `overlaps`; of both texts' distinct words for near-duplicates."""


def overlaps(texts: Mapping[str, str], sources: Mapping[str, str]) -> list[Overlap]:
    """Each text that shares an 8-gram with the sources, and the source that it shares most with."""
    grams = {name: _grams(tokens(text)) for name, text in texts.items()}
    uses = Counter(gram for each in grams.values() for gram in each)
    holders = _holders(set(uses), sources)
    found = []
    for name, every in grams.items():
        own = [gram for gram in every if uses[gram] <= TEMPLATE_TEXTS] or list(every)
        if shared := [gram for gram in own if gram in holders]:
            [(source, _)] = Counter(holders[gram] for gram in shared).most_common(1)
            covered = {place for gram in shared for place in every[gram]}
            places = {place for gram in own for place in every[gram]}
            found.append(Overlap(name, source, len(covered) / len(places)))
    return found


def _holders(grams: set[Gram], sources: Mapping[str, str]) -> dict[Gram, str]:
    """The first source that holds each gram. The sources may be far larger than the grams."""
    lengths: dict[Gram, set[int]] = defaultdict(set)
    for gram in grams:
        if sum(map(_weight, gram)) >= SHORTEST_WORDS * _WORD:
            lengths[gram[:SHORTEST_WORDS]].add(len(gram))
    holders: dict[Gram, str] = {}
    for name, text in sources.items():
        for gram in _runs(tokens(text), lengths):
            if gram in grams:
                holders.setdefault(gram, name)
    return holders


def _runs(words: Gram, lengths: Mapping[Gram, set[int]]) -> Iterator[Gram]:
    yield words
    for start in range(len(words)):
        for length in lengths.get(words[start : start + SHORTEST_WORDS], ()):
            yield words[start : start + length]


class Seen:
    """A growing set of texts, which can say whether a new one nearly repeats any of them."""

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self._terms: dict[str, frozenset[str]] = {}
        self._users: dict[str, list[str]] = defaultdict(list)
        for name, text in (texts or {}).items():
            self.add(name, text)

    def add(self, name: str, text: str) -> None:
        self._terms[name] = frozenset(terms(text))
        for term in self._terms[name]:
            self._users[term].append(name)

    def repeated(self, name: str, text: str) -> Overlap | None:
        """The closest text seen, if the two have four fifths of their distinct words in common."""
        mine = frozenset(terms(text))
        # Any text that close holds one of these rarest terms, so the rest need no looking up.
        rarest = sorted(mine, key=lambda term: (len(self._users[term]), term))
        probes = rarest[: len(mine) - math.floor(NEAR_DUPLICATE * len(mine)) + 1]
        # Without the cap, thousands of texts from one template would each meet every other.
        others = [other for term in probes for other in self._users[term][-_CANDIDATES:]]
        best = None
        for other in dict.fromkeys(others):
            common = len(mine & self._terms[other])
            share = common / (len(mine) + len(self._terms[other]) - common)
            if share >= NEAR_DUPLICATE and (best is None or share > best.share):
                best = Overlap(name, other, share)
        return best


def near_duplicates(texts: Mapping[str, str]) -> list[Overlap]:
    """Each text that nearly repeats an earlier one."""
    seen = Seen()
    found = []
    for name, text in texts.items():
        if repeat := seen.repeated(name, text):
            found.append(repeat)
        seen.add(name, text)
    return found
