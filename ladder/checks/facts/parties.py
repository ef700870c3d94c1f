"""Named parties in a text, found by the marks that documents give them.

A name counts if it ends in a legal form (Ltd, GmbH), follows a title (Ms, Dr), is given a role
(`Tenant: Ana Silva`, `Ana Silva ("the Tenant")`), has an agreement made "between" it and
another, or signs, pays or is paid (`Acme will pay Globex $500`).
"""

import re
from functools import lru_cache

from attrs import evolve, frozen

from ladder.checks.facts.languages import folded


@frozen
class Party:
    text: str
    words: tuple[str, ...]
    """The folded words that tell it from others: no title, legal form or role."""
    aliases: tuple[str, ...] = ()
    """Its initials, and any short name that the text defines."""
    company: bool = False
    """It has a legal form, so it goes by its first word. A person may go by their last."""


_FORMS = (
    r"Ltd|LTD|Limited|LIMITED|LLC|L\.L\.C|LLP|L\.?P|Inc|INC|Incorporated|Corp|CORP|Corporation"
    r"|Co|PLC|[Pp]lc|GmbH|AG|KG|S\.?A\.?S|S\.?A\.?R\.?L|S\.?A|S\.?L|S\.?p\.?A|S\.?r\.?l|B\.?V|N\.?V"
    r"|AB|A/S|ApS|Oyj?|Pty|Pte|Ltda|Lda|K\.K"
)
_TITLES = r"Mrs?|Ms|Mx|Miss|Dr|Prof|Herrn?|Frau|Mme|Madame|Monsieur|Sra?"
_ROLES = (
    "agency agent bank borrower buyer carrier client company consultant contractor customer "
    "developer distributor employee employer guarantor insurer landlord lender lessee lessor "
    "licensee licensor owner parties party partner provider purchaser recipient seller "
    "subcontractor supplier tenant vendor"
)
_COMMON = frozenset(
    f"""{_ROLES} a an the this that these any each either both no our your its and or of for by to
    from with in on at as if under between whereas dear signed pay agreement contract lease order
    invoice summary service services group holdings trading international global solutions systems
    he she it we you they who nobody neither everyone one rent interest tax vat
    disclosing receiving private public parent der die das zwischen und entre la le el de van von
    """.split()
)
_WORD = r"[A-ZÀ-ÖØ-ÞĀ-Ž][\w'’&-]*"
_NAME = rf"\b(?:[A-Z]\. )*{_WORD}(?: (?:[A-Z]\. |(?:&|of|de|van|von|der) )*{_WORD}){{0,5}}"
_ANY_ROLE = "(?i:" + "|".join(_ROLES.split()) + ")"
_NO_FORM = r"(?<=LIMITED)\s+(?:TO|BY)\b|(?i:(?<=limited)\s+(?:liability|warranty)|\ tax\b)"
_FORM = re.compile(rf" (?<!\bNOT )(?<!\bIS )(?<!\bBE )(?:{_FORMS})(?![\w-]|{_NO_FORM})")
_NAME_BEFORE = re.compile(rf"{_NAME}(?: \(\w+\))?(?:,| &)?\Z")
_NO_NAME = re.compile(r"\ban? [\w ]{1,30} (?:Corporation|Limited)$|, (?:AB|SA|NV|AG)$")
"""A kind of company, as in "a Delaware Corporation", or an address, as in "Reno, NV"."""
_NEXT_LINE = r"\n(?<![.\n]\n)(?=[A-Z])(?![\w ]+:)"
_WRAPPED = re.compile(rf"((?<=[a-z,] ){_WORD}(?: {_WORD}){{0,3}}){_NEXT_LINE}")
_TITLED = re.compile(rf"(?=[A-Z])\b(?:{_TITLES})\.? (?:(?:{_TITLES})\.? )?{_NAME}")
_LABELLED = re.compile(rf"(?m)^[ \t|-]*{_ANY_ROLE} ?[:|][ \t]*({_NAME})(?=[ \t]*(?:[,.;(|]|$))")
_DEFINED = re.compile(
    rf"({_NAME}) \((?:hereinafter )?(?:the )?[\"“']?(?:the )?{_ANY_ROLE}[\"”']?\)"
)
_BETWEEN = re.compile(
    r"(?i:agreement|contract|lease|deed|made|entered into)\b[^.;\n]{0,60}?\b(?i:between):?\s+"
    rf"({_NAME})(?:\.? \([^)]*\)|, [^.;\n]{{0,80}}?)?\.?,?\s+(?i:and)\s+({_NAME})"
)
_PAYS = re.compile(
    rf"(?:^|(?<=[.:;,] )|(?<=\n))(?!The |\w+s )({_NAME}) "
    r"(?:pays|owes|(?:shall|will|must|agrees to) (?:pay|deliver|supply|sell|buy|lend))\b"
)
_IS_PAID = re.compile(rf"\b(?:pays?|owes?) (?!The )({_NAME}) (?:[$€£]|the sum)")
_RECEIVES = re.compile(rf"(?:[Ss]igned by|(?:payable|paid|owed|pays? \S*\d) to) (?!The )({_NAME})")
_ALIAS = re.compile(rf"\.?(?:, [^.;()\n]{{0,80}})? \((?:the )?[\"“']?({_WORD})[\"”']?\)")
_MARK = re.compile(rf"(?:{_FORMS}|{_TITLES})\.?")


def marked_parties(text: str) -> list[Party]:
    """Companies with a legal form and people with a title."""
    text = _unwrapped(text)
    found = [_party(text, *match.span()) for match in _TITLED.finditer(text)]
    for form in _FORM.finditer(text):
        name = _NAME_BEFORE.search(text, max(0, form.start() - 100), form.start())
        if name and not _NO_NAME.search(text, max(0, name.start() - 3), form.end()):
            found.append(_party(text, name.start(), form.end(), company=True))
    return _distinct(found)


def find_parties(text: str) -> list[Party]:
    text = _unwrapped(text)
    kinds = (_LABELLED, _DEFINED, _BETWEEN, _PAYS, _IS_PAID, _RECEIVES)
    matches = [each for kind in kinds for each in kind.finditer(text)]
    spans = [each.span(group) for each in matches for group in range(1, each.re.groups + 1)]
    return _distinct([*marked_parties(text), *(_party(text, *span) for span in spans)])


def _unwrapped(text: str) -> str:
    """A name may be wrapped in mid-sentence, but a heading above it is no part of it."""
    return _WRAPPED.sub(r"\1 ", text) if re.search(_NEXT_LINE, text) else text


def _party(text: str, start: int, end: int, company: bool = False) -> Party:
    alias = _ALIAS.match(text, end)
    return _named(" ".join(text[start:end].split()), alias[1] if alias else "", company)


@lru_cache(maxsize=4096)
def _named(name: str, alias: str, company: bool) -> Party:
    bare = [word for word in name.replace(",", "").split() if not _MARK.fullmatch(word)]
    initials = "".join(word[0] for word in bare if word[0].isupper())
    aliases = _telling(alias) + _telling(initials if len(initials) > 2 else "")
    return Party(name, _telling(" ".join(bare)), aliases, company)


def _telling(name: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", folded(name))
    return tuple(word for word in words if len(word) > 1 and word not in _COMMON)


def _distinct(parties: list[Party]) -> list[Party]:
    kept: dict[tuple[str, ...], Party] = {}
    for party in parties:
        first = kept.setdefault(party.words, party)
        if party.aliases != first.aliases:
            kept[party.words] = evolve(first, aliases=first.aliases + party.aliases)
    return [party for words, party in kept.items() if words]
