"""Whether facts have changed places, as in "refund $5, fee $40" for "refund $40, fee $5".

A fact's role is the words of its clause. Only facts of one sort can change places: two sums of
money, two dates, two lengths.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import takewhile
from math import ceil, floor
from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

from ladder.checks.facts.languages import folded
from ladder.checks.facts.words import FILLERS, purpose

Words: TypeAlias = frozenset[Hashable]
Misplaced: TypeAlias = Literal["swapped", "moved"]


class Mention(NamedTuple):
    text: str
    sort: str
    value: Hashable
    """The same however the fact is written."""


class Role(NamedTuple):
    text: str
    words: Words
    label: Words
    """Those of its words that stand next to it."""


Roles: TypeAlias = Mapping[str, Mapping[Hashable, list[Role]]]
"""By sort and value, a role for each time that the fact is mentioned."""
_MARK = "\0"
_BREAK = re.compile(
    r"[.!?](?!\w)|[,;\n()—]| (?:and|but|or|while|whereas|with|plus|minus|less|after|before|versus"
    r"|vs|against|than|instead|including|excluding|which|when|because|so|then|if|compared)\b"
)
_TOKEN = re.compile(r"\0|[^\W\d_]+(?:-(?:in|out|up|off)\b)?")
_ASIDE = re.compile(r"\((\0[^\0()]*)\)|(?<=\0) +\(([^\0()]*)\)")
"""The brackets of "paint ($20)" and "$20 (paint)" end no clause."""
_ARTICLE = re.compile(r"^\W*A ")
_RESPECTIVELY = re.compile(r"[^.\n]+")
_PHRASE = re.compile(r"((?:For|On|In|Under) [^,.\n]{1,40}),")
_FIELD = re.compile(
    r"""((?:name|item|type|label|description)"?: [^,\n\0]*),?\s*(?="?\w+"?: "?\0)"""
)
_HEADING = re.compile(r"(:)\n(?=[- ]*\0\.?$)", re.MULTILINE)
_LEAD_INS = (_PHRASE, _FIELD, _HEADING)
"""Words before a comma, or on the line above, that say what the next fact is."""
_SIDES = (frozenset(["from", "to"]), frozenset(["was", "now"]))
"""These tell two facts apart only as a pair."""
_SIDE = _SIDES[0] | _SIDES[1]
_RING = 3
"""So many facts under each other's labels have all moved along by a place."""


def find_roles(text: str, placed: Iterable[tuple[int, int, Mention]]) -> Roles:
    pieces, mentions, position = [], [], 0
    for start, end, mention in sorted(placed, key=lambda each: (each[0], -each[1])):
        if start >= position:
            pieces.append(text[position:start].replace(_MARK, " "))
            mentions.append(mention)
            position = end
    marked = _MARK.join([*pieces, text[position:].replace(_MARK, " ")])
    for lead_in in _LEAD_INS:
        marked = lead_in.sub(lambda found: found[1] + " ", marked)
    if "(" in marked:
        marked = _ASIDE.sub(r" \1\2,", marked)
    if "respectively" in marked:
        marked = _RESPECTIVELY.sub(_without_words, marked)
    found: dict[str, dict[Hashable, list[Role]]] = defaultdict(dict)
    position = 0
    for clause in _BREAK.split(marked):
        if count := clause.count(_MARK):
            for mention, role in _in_clause(clause, tuple(mentions[position : position + count])):
                found[mention.sort].setdefault(mention.value, []).append(role)
            position += count
    return dict(found)


def _without_words(sentence: re.Match[str]) -> str:
    """In "A and B cost $1 and $2 respectively", the nearest words mislead."""
    text = sentence[0]
    return f",{_MARK}" * text.count(_MARK) if "respectively" in text else text


@lru_cache(maxsize=4096)
def _in_clause(clause: str, mentions: tuple[Mention, ...]) -> list[tuple[Mention, Role]]:
    remaining = iter(mentions)
    tokens = [
        next(remaining) if t == _MARK else _word(t)
        for t in _TOKEN.findall(_ARTICLE.sub("", clause))
    ]
    found = []
    for at, mention in enumerate(tokens):
        if isinstance(mention, str):
            continue
        before, shared_before = _until_rival(reversed(tokens[:at]), mention)
        after, shared_after = _until_rival(tokens[at + 1 :], mention)
        share = _share_of_the_later(tokens, mention.sort)
        before = before[: floor(len(before) * share)] if shared_before else before
        after = after[: ceil(len(after) * (1 - share))] if shared_after else after
        left, right = _telling(before), _telling(after)
        side = [word for word in before[:1] if word in _SIDE]
        role = Role(mention.text, frozenset(left + right + side), frozenset(left[:1] + right[:1]))
        found.append((mention, role))
    return found


def _share_of_the_later(tokens: list[str | Mention], sort: str) -> float:
    """Of the words between two rivals: all in "rent $9 fee $5", none in "$9 rent $5 fee"."""

    def labelled(side: Iterable[str | Mention]) -> bool:
        return bool(_telling(takewhile(lambda t: isinstance(t, str) or t.sort != sort, side)))

    return (1 + labelled(tokens) - labelled(reversed(tokens))) / 2


def _word(written: str) -> str:
    """The A of "Plan A" is no article."""
    return written if len(written) == 1 and written != "I" else folded(written)


def _until_rival(
    tokens: Iterable[str | Mention], mention: Mention
) -> tuple[list[str | Mention], bool]:
    """The tokens up to the next fact of the same sort, and whether words are shared with one."""
    found: list[str | Mention] = []
    for token in tokens:
        if isinstance(token, str) or token.sort != mention.sort:
            found.append(token)
        # In "rose from $10 to $12", both have all the words but `from` and `to`.
        elif found not in (["to"], ["from"]):
            return found, True
    return found, False


def _telling(tokens: Iterable[str | Mention]) -> list[Hashable]:
    """Another sort of fact is a word too, as the date is in "$40 on 3 May"."""
    return [
        purpose(token) if isinstance(token, str) else token.value
        for token in tokens
        if token not in FILLERS
    ]


@frozen
class Rivals:
    """A source's facts of one sort."""

    sort: str
    roles: Mapping[Hashable, list[Role]]

    @cached_property
    def words(self) -> dict[Hashable, Words]:
        return {value: _words(roles) for value, roles in self.roles.items()}

    @cached_property
    def owners(self) -> dict[Hashable, list[Hashable]]:
        """For each word, the facts that have it."""
        found = defaultdict(list)
        for value, words in self.words.items():
            for word in words:
                found[word].append(value)
        return dict(found)

    def misplaced(self, reply: Roles) -> Iterator[tuple[str, Misplaced]]:
        """`swapped` if facts have each other's words alone. `moved` is less sure."""
        said = {v: roles for v, roles in _of_sort(reply, self.sort).items() if v in self.roles}
        here = {value: _words(roles) for value, roles in said.items()}
        lenders = {
            value: dict.fromkeys(each for word in foreign for each in self.owners.get(word, ()))
            for value, words in here.items()
            if (foreign := words - self.words[value])
        }
        moved = {}
        for value, others in lenders.items():
            for other in (each for each in others if value in lenders.get(each, ())):
                if how := _crossed(here[value], here[other], self.words[value], self.words[other]):
                    yield said[value][0].text, how
            for role in (each for each in said[value] if each.words.isdisjoint(self.words[value])):
                # Its label is one that the source gives to another fact, and the reply does not.
                labels = ((r.label, here.get(v, ())) for v in others for r in self.roles[v])
                if any((role.label & label).difference(kept) for label, kept in labels):
                    moved[value] = role.text
        for text in moved.values():
            yield text, "swapped" if len(moved) >= _RING else "moved"


def find_rivals(roles: Roles) -> list[Rivals]:
    """The sorts of which there are two facts or more. No others can change places."""
    sorts = (Rivals(sort, _of_sort(roles, sort)) for sort in dict.fromkeys([*roles, "money"]))
    return [each for each in sorts if len(each.roles) > 1]


def _of_sort(roles: Roles, sort: str) -> Mapping[Hashable, list[Role]]:
    """A record gives money as bare numbers."""
    found = roles.get(sort, {})
    return {**roles[""], **found} if sort == "money" and "" in roles else found


def _words(roles: list[Role]) -> Words:
    return roles[0].words if len(roles) == 1 else frozenset().union(*(r.words for r in roles))


def _crossed(one: Words, other: Words, one_was: Words, other_was: Words) -> Misplaced | None:
    """From two facts' words in the reply, and in the source. Words that both have say nothing."""
    one, other = one - other, other - one
    one_was, other_was = one_was - other_was, other_was - one_was
    crossed = one & other_was, other & one_was
    if not any(pair <= crossed[0] | crossed[1] for pair in _SIDES):
        crossed = crossed[0] - _SIDE, crossed[1] - _SIDE
    kept = len(one & one_was) + len(other & other_was)
    if not all(crossed) or kept >= sum(map(len, crossed)):
        return None
    return "moved" if kept else "swapped"
