"""What the finders know of each language. Month names and conventions are the CLDR's, by Babel."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from attrs import frozen

from ladder.core.errors import Invalid

MONTH_LANGUAGES = (
    *("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb"),
    *("fi", "pl", "cs", "ro", "tr", "el", "ru", "uk"),
)
WORD_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
"""The languages in which spelled-out numbers are read too."""


def folded(text: str) -> str:
    """Without case or accents, so that MÜLLER is Muller."""
    if text.isascii():
        return text.lower()
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def as_digits(text: str, language: str) -> str:
    """With the numbers that it spells out put in digits."""
    from text_to_num import alpha2digit  # type: ignore[import-untyped]

    return str(alpha2digit(text, language, 0))


@frozen
class Month:
    number: int
    needs_year: bool
    """The name is also a common word, as the Portuguese `set` and `out` are."""


@cache
def months() -> Mapping[str, Month]:
    """By folded name or abbreviation."""
    from babel import Locale

    found = {"sept": Month(9, needs_year=False)}
    for width in ("wide", "abbreviated"):
        for language in MONTH_LANGUAGES:
            for context in ("format", "stand-alone"):
                for number, name in Locale.parse(language).months[context][width].items():
                    doubtful = width == "abbreviated" and language != "en"
                    found.setdefault(folded(name).rstrip("."), Month(number, doubtful))
    return found


@frozen
class Conventions:
    """How to read 03/04/2026 and 1.250 in a text. None means that it is not known."""

    day_first: bool | None = None
    decimal_mark: str | None = None


@cache
def conventions(locale: str | None) -> Conventions:
    if locale is None:
        return Conventions()
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        known = Locale.parse(locale.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise Invalid("not a locale; write one such as en_GB, en_US or de", locale) from None
    order = known.date_formats["short"].pattern
    return Conventions(order.find("d") < order.find("M"), get_decimal_symbol(known))
