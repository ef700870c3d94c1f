"""Numbers in a text, with their units. One that could be read two ways keeps both readings."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.checks.facts.signs import Sign, read_sign

Value: TypeAlias = Decimal | str
"""A quantity is a Decimal. A time of day, or a clause such as 4.2.1, is text."""


@frozen(cache_hash=True)
class Number:
    text: str
    readings: tuple[Value, ...]
    unit: str = ""
    """`%`, a currency, a period such as `day`, `item` for numbering, or nothing."""
    code: str = ""
    """Its currency's three letters, if it gives them. `$` may be CAD, but USD is not."""
    amount: bool = False
    """Money, a percentage, or a figure that is written or introduced as a sum."""
    ambiguous: bool = False
    """Its mark may be a decimal point or group thousands, as in 1.250."""
    parts: tuple["Number", ...] = ()
    """The separate numbers that this may really be, as `3 200` in a table may be 3 and 200."""
    sign: Sign = Sign()
    """The readings have none."""


_CURRENCIES = {
    "$": r"(?:[A-Z]{1,2})?\$|USD|CAD|AUD|NZD|SGD|HKD|BRL|MXN|(?i:(?:US\ )?dollars?)",
    "€": r"€|EUR|(?i:euros?)",
    "£": r"£|GBP|(?i:pounds?\ sterling|pounds?)",
    "money": r"[¥₹₽₩₺₪円元]|CHF|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|ZAR|AED|KRW|RUB|TRY"
    r"|Rs\.?|kr\.?|zł|Kč|(?i:francs?|yen|yuan|rupees?|kron[aeo]r?)",
}
_UNITS = {
    **_CURRENCIES,
    "%": r"[%％]|(?i:per\ ?cent|pct|prozent|procent|pour\ ?cent|por\ ciento|por\ cento)",
    **{name: rf"(?i:{name}s?)" for name in ("hour", "day", "week", "month", "year")},
    "item": r"(?i:(?:key\ |main\ |bullet\ )(?:point|term|takeaway)s|bullets|sentences|words)",
}
_SCALES = {
    -2: r"(?<=\d)(?<!\d{3})p|(?i:cents?|pence|basis\ points|bps)",
    3: r"[kK]|(?i:thousand|tausend|tsd\.?|mille|mila)",
    4: r"[万萬]",
    5: r"(?i:lakhs?)",
    6: r"MM?|m|(?i:mn|mio\.?|mln\.?|mill?[ij](?:on|oe|õe|ó)[a-z]{0,2}|mill[oó]n(?:es)?)",
    7: r"(?i:crores?)",
    8: r"[億亿]",
    9: r"B|(?i:bn|billions?|mrd\.?|mld\.?|mill?[ij]ard[a-z]{0,2})",
    12: r"(?i:tn|trillions?)",
}
_CONTEXT = 28
"""The characters on each side of a number that say what it is."""
_LETTER = r"[A-Za-zÀ-ɏ]"
# A group for each, so that a match's `lastindex` says which it found.
_SCALE, _UNIT = ("|".join(f"({each})" for each in table.values()) for table in (_SCALES, _UNITS))
_POWERS, _UNIT_NAMES = [0, *_SCALES], ["", *_UNITS]
_TOKEN = re.compile(
    r"""(?=\d)(?: (?P<hour>2[0-3]|[01]?\d)
        (?: (?:[:.](?P<minute>[0-5]\d))?\ ?(?P<half>[apAP])\.?[mM]\b
          | [:h](?P<minutes>[0-5]\d)
            (?::[0-5]\d(?:\.\d+)?(?:[-+]\d\d:?\d\d(?!:))?)?(?!\d) )
    | \d{1,3}(?:[\ \xa0\u202f\u2009]\d{3}(?!\d))+(?:[.,]\d+)?
    | \d++(?:['’]\d{3}(?!\d))+(?:[.,]\d+)?
    | \d+(?:[.,]\d+)* )""",
    re.VERBOSE,
)
_SCALED = re.compile(rf"\)?[\s-]?(?:{_SCALE})(?!{_LETTER}|[\d²³])")
_RANGE = re.compile(r"(?:[-–]| to | and )[$€£]?[\d.,]+")
_UNIT_AFTER = re.compile(rf"(?:[.,][-–])?\)?(?:[^\S\n]|-)?(?:d['’e] ?)?(?:{_UNIT})(?!{_LETTER})")
_UNIT_BEFORE = re.compile(rf"(?<!{_LETTER})(?:{_UNIT})[^\S\n]?\Z")
_MINUS_INSIDE = re.compile(r"(?<!\d )(?<!\d)([$€£¥₹] ?|\b(?:USD|EUR|GBP|CHF) )([-−])\Z")
"""$-500 is read as -$500. In 5€-10€ the dash is a range's."""
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])(?:\d\d\1)*\d{3}(?:\1\d{3})*)(?:(?!\1)[.,]\d+)?")
_SHOWS_MARK = re.compile(r"\d(?:[.,]\d{3}([.,])\d\d?\b|(?<![\d.,]\d)\d*+(,)\d\d?(?![.,]?\d))")
_REFERENCE = re.compile(r"(?i)(?:clause|section|article|paragraph|exhibit|version|§)s? ?\Z")
_CENTS = re.compile(r".{3,}[.,]\d\d|.+[.,]00")
"""A number that looks like money, such as 104.12 or 4.00. 4.12 is as likely a clause."""
_SUM = re.compile(
    r"(?i)\b(?:(?:total|amount|sum|fee|price|balance)\b(?: due)?(?: of| is)?[\s:=|\"]*"
    r"|(?:payment|rent|salary|deposit) (?:of|is) |invoice is for )$"
)
_LINE_START = re.compile(r"(?:^|\n)[ \t#>|•-]*\(?\Z")
_ITEM_END = re.compile(r"(?:[.):]| [-–])\s+[^\s\d]|[.)]\s+\d|\.?\s+[A-Z(|]")
_CODE = re.compile("|".join(re.findall(r"[A-Z]{3}", "".join(_CURRENCIES.values()))))


def find_numbers(text: str, decimal_mark: str | None = None) -> list[Number]:
    """The numbers that are written in digits. Dates must have been taken out of the text."""
    if decimal_mark is None:
        marks = {grouped or alone for grouped, alone in _SHOWS_MARK.findall(text)}
        decimal_mark = marks.pop() if len(marks) == 1 else None
    found: list[Number] = []
    for match in _TOKEN.finditer(text):
        before = text[max(0, match.start() - _CONTEXT) : match.start()]
        after = text[match.end() : match.end() + _CONTEXT]
        found += (
            [_time(match)] if match["hour"] else _numbers(before, match[0], after, decimal_mark)
        )
    return list(dict.fromkeys(found))


def _time(match: re.Match[str]) -> Number:
    hour, minute = int(match["hour"]), int(match["minute"] or match["minutes"] or 0)
    if match["half"]:
        hours = [hour % 12 + 12 * (match["half"] in "pP")]
    else:
        hours = [hour, hour + 12] if 0 < hour < 12 and match[0][0] != "0" else [hour]
    # 17.00 and "17 Uhr" are times too, and are found as plain numbers.
    plain = [Decimal(f"{each}.{minute:02}") for each in hours]
    return Number(match[0], (*(f"{each}:{minute:02}" for each in hours), *plain), "time")


@lru_cache(maxsize=4096)
def _numbers(before: str, digits: str, after: str, decimal_mark: str | None) -> tuple[Number, ...]:
    text, start, end = before + digits + after, len(before), len(before + digits)
    if re.search(r"(?:^|[\s($€£])\.\Z", before):
        digits, before, start = "0." + digits, before[:-1], start - 1
    if before.endswith(("-", "−")) and (inside := _MINUS_INSIDE.search(before)):
        before = before[: inside.start()] + inside[2] + inside[1]
        text = before + text[start:]
    symbol = _UNIT_BEFORE.search(before[-5:])
    currency = _UNIT_NAMES[symbol.lastindex or 0] if symbol else ""
    if symbol and currency in _CURRENCIES:
        start -= len(symbol[0])
    else:
        currency = ""
    power, unit, end = _suffix(text, end, currency)
    readings = _readings(digits, decimal_mark, unit, scaled=bool(power))
    if not readings:
        return _several(digits)
    ambiguous = len(readings) > 1
    # In "$1-2 million", the first number may borrow the second's scale.
    if not power and (other := _RANGE.match(text, end)):
        borrowed, _, _ = _suffix(text, other.end(), currency)
        readings += tuple(value.scaleb(borrowed) for value in readings if borrowed)
    if not unit and not power and _numbering(digits, before, text[end : end + 4]):
        unit = "item"
    written = (_GROUPED.fullmatch(digits) and not ambiguous) or _CENTS.fullmatch(digits)
    summed = (
        not unit and (power or written or _SUM.search(before)) and not _REFERENCE.search(before)
    )
    code = _CODE.search(text, start, end) or _CODE.match(text, end + 1)
    sign = read_sign(text[:start], text[end:], bare=not (unit or summed))
    number = Number(
        "-" * (sign.kind == "minus") + " ".join(text[start:end].split()).rstrip(")"),
        tuple(value.scaleb(power) for value in readings),
        unit,
        code=code[0] if code and unit in _CURRENCIES else "",
        amount=bool(unit == "%" or unit in _CURRENCIES or summed),
        ambiguous=ambiguous,
        sign=sign if any(readings) else Sign("either"),
    )
    in_a_row = " " in digits or re.search(r"(?:[^\s,],|\[)\Z", before)
    if not in_a_row or currency:
        return (number,)
    first, *others = _several(digits)
    return (evolve(number, parts=(evolve(first, sign=number.sign), *others)),)


def _suffix(text: str, end: int, currency: str) -> tuple[int, str, int]:
    """The power of ten and the unit that follow a number, and where they end."""
    scale = _SCALED.match(text, end)
    unit = _UNIT_AFTER.match(text, scale.end() if scale else end)
    name = _UNIT_NAMES[unit.lastindex or 0] if unit else ""
    # In "2 $50", the sign belongs to the next number.
    if unit and name in _CURRENCIES and re.match(r"\d", text[unit.end() : unit.end() + 1]):
        unit, name = None, ""
    # Without a currency, 5 m is a length and 4B is a flat.
    if scale and scale[0].strip(") -") in ("m", "B") and not (currency or name in _CURRENCIES):
        return 0, "", end
    power = _POWERS[scale.lastindex or 0] if scale else 0
    last = scale if currency else unit or scale
    return power, currency or name, last.end() if last else end


def _readings(
    digits: str, decimal_mark: str | None, unit: str, scaled: bool
) -> tuple[Decimal, ...]:
    """Nothing if the marks fit no one number, as in 4.2.1 or 1,2,3."""
    if digits.isdecimal():
        return (Decimal(digits),)
    joined = re.sub(r"[^\d.,]", "", digits)
    marks = re.findall(r"[.,]", joined)
    grouped = _GROUPED.fullmatch(digits)
    if not grouped:
        return (Decimal(joined.replace(",", ".")),) if len(marks) < 2 else ()
    whole = Decimal(joined.replace(grouped[1], "").replace(",", "."))
    if len(marks) > 1:
        return (whole,)
    # One mark before three digits: 1,200 or 1.200.
    fraction = Decimal(joined.replace(",", "."))
    if unit == "%":
        return (fraction,)
    if digits.endswith("00") and not scaled and decimal_mark != marks[0]:
        return (whole,)
    if decimal_mark:
        return (fraction,) if decimal_mark == marks[0] and not digits.endswith("000") else (whole,)
    if marks == [","] or (unit in ("€", "money") and not scaled):
        return (whole,)
    return (fraction,) if scaled or unit in ("$", "£") else (fraction, whole)


def _several(digits: str) -> tuple[Number, ...]:
    pieces = digits.split(" " if " " in digits else ",")
    return tuple(
        Number(
            each,
            _readings(each, None, "", scaled=False) or (each,),
            amount=bool(_CENTS.fullmatch(each)),
            sign=Sign("either"),
        )
        for each in pieces
    )


def _numbering(digits: str, before: str, after: str) -> bool:
    """Whether it counts a list's items or a footnote, or ends a name such as Q3 or B2B."""
    if not re.fullmatch(r"\d\d?(?:\.\d\d?)?", digits):
        return False
    bracketed = before[-1:] + after[:1] in ("()", "[]") or before.endswith("[^")
    listed = after.startswith(") ") and re.search(r"[:;,] (?:and )?\Z", before)
    first = _LINE_START.search(before) and _ITEM_END.match(after)
    named = re.search(rf"(?:{_LETTER}|\b(?i:step|point|item) )\Z", before)
    return bool(bracketed or listed or first or named)
