"""Numbers in a text, with their units. One that could be read two ways keeps both readings."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from ladder.checks.facts import identifiers
from ladder.checks.facts.signs import Sign, read_sign
from ladder.checks.facts.units import Measure, read_measure

Value: TypeAlias = Decimal | str
"""A quantity is a Decimal. A time of day, an identifier or a clause such as 4.2.1 is text."""


@frozen(cache_hash=True)
class Number:
    text: str
    readings: tuple[Value, ...]
    unit: str = ""
    """`%`, a currency, a unit such as `day`, `id`, `item` for numbering, or nothing."""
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
    measure: Measure = Measure()
    rough: bool = False
    """It follows a word such as "about"."""
    total: bool = False
    """It is called a total or a remainder, so it may have been worked out."""
    version: Literal["", "maybe", "surely"] = ""
    """Whether it numbers a release, so that 3.10 is not 3.1. After a name, it may."""

    @property
    def shown(self) -> str:
        return self.text + self.measure.words

    @property
    def money(self) -> bool:
        return self.unit in _CURRENCIES


def size(quantity: Number) -> Decimal:
    return Decimal(quantity.readings[0])


def precision(quantity: Number) -> Decimal:
    """What it may have been rounded to: 100 for 1,200."""
    return Decimal(1).scaleb(int(size(quantity).normalize().as_tuple().exponent))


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
          | (?=(?:\ ?[-–]\ ?|\ (?:to|until|till)\ )
              (?P<until>1[0-2]|[1-9])(?:[:.][0-5]\d)?\ ?(?P<until_half>[apAP])\.?[mM]\b)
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
_VERSION = re.compile(r"(?i)\b(?:v|(?:version|release)s? )\Z")
_NAMED = re.compile(r"\b\w*[A-Z][\w.]* \Z")
_CENTS = re.compile(r".{3,}[.,]\d\d|.+[.,]00")
"""A number that looks like money, such as 104.12 or 4.00. 4.12 is as likely a clause."""
_SUM = re.compile(
    r"(?i)\b(?:(?:total|amount|sum|fee|price|balance)\b(?: due)?(?: of| is)?[\s:=|\"]*"
    r"|(?:payment|rent|salary|deposit) (?:of|is) |invoice is for )$"
)
_LINE_START = re.compile(r"(?:^|\n)[ \t#>|•-]*\(?\Z")
_ITEM_END = re.compile(r"(?:[.):]| [-–])\s+[^\s\d]|[.)]\s+\d|\.?\s+[A-Z(|]")
_CURRENCY = re.compile(rf"(?:{'|'.join(_CURRENCIES.values())})(?!{_LETTER})")
_ID_LABEL = re.compile(
    r"(?:(?i:\b(?:order|invoice|ticket|case|account|booking|claim|policy|flight|room|ref|reference"
    r"|id|zip|postcode|code|number|ending(?: in)?)) #?|\w #|\b(?i:id|zip|postcode|number): )\Z"
)
_ZIP = re.compile(r", [A-Z]{2} \d{5}\Z")
_ROUGH = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|over|under) |~)\Z"
)
_TOTAL = re.compile(
    r"(?i)\b(?:total\w*|in all|(?:al)?together|combined|overall|remain\w+|leaving|difference)\b"
)
_CODE = re.compile("|".join(re.findall(r"[A-Z]{3}", "".join(_CURRENCIES.values()))))


def find_numbers(text: str, decimal_mark: str | None = None) -> list[tuple[int, int, Number]]:
    """The numbers in digits, each with where it starts and ends. Dates must be out of the text."""
    found = []
    for name in identifiers.find_identifiers(text, _CURRENCY):
        found.append((*name.span(), _identifier(name[0])))
    if found:
        letters = list(text)
        for start, end, _ in found:
            letters[start:end] = "¦" * (end - start)
        text = "".join(letters)
    return found + find_figures(text, decimal_mark)


def find_figures(text: str, decimal_mark: str | None = None) -> list[tuple[int, int, Number]]:
    """The same, for a text that names nothing: here `401k` is 401,000."""
    if decimal_mark is None:
        marks = {grouped or alone for grouped, alone in _SHOWS_MARK.findall(text)}
        decimal_mark = marks.pop() if len(marks) == 1 else None
    found = []
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        if match["hour"]:
            found.append((start, end, _time(match)))
            continue
        before, after = text[max(0, start - _CONTEXT) : start], text[end : end + 2 * _CONTEXT]
        earlier, later, numbers = _numbers(before, match[0], after, decimal_mark)
        found += [(start - earlier, end + later, number) for number in numbers]
    return found


def _identifier(name: str) -> Number:
    runs = re.findall(r"\d+", name)
    parts = tuple(Number(run, (Decimal(run),), "part", sign=Sign("either")) for run in runs)
    return Number(name, (identifiers.plain(name),), "id", parts=parts)


def _time(match: re.Match[str]) -> Number:
    hour, minute = int(match["hour"]), int(match["minute"] or match["minutes"] or 0)
    if match["half"]:
        hours = [hour % 12 + 12 * (match["half"] in "pP")]
    elif match["until"] and hour <= 12:
        # "5-10 pm" starts in the afternoon, and "9-5 pm" in the morning.
        afternoon = (match["until_half"] in "pP") != (hour % 12 > int(match["until"]) % 12)
        hours = [hour % 12 + 12 * afternoon]
    else:
        hours = [hour, hour + 12] if 0 < hour < 12 and match[0][0] != "0" else [hour]
    # 17.00 and "17 Uhr" are times too, and are found as plain numbers.
    plain = [Decimal(f"{each}.{minute:02}") for each in hours]
    # The 1 of "Day 1 - 3 pm" is no time.
    plain += [Decimal(hour)] * bool(match["until"])
    return Number(match[0], (*(f"{each}:{minute:02}" for each in hours), *plain), "time")


@lru_cache(maxsize=4096)
def _numbers(
    before: str, digits: str, after: str, decimal_mark: str | None
) -> tuple[int, int, tuple[Number, ...]]:
    """How far its currency and unit reach before and after the digits, and what it is."""
    text, start, end = before + digits + after, len(before), len(before + digits)
    first_digit, last_digit = start, end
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
        return 0, 0, _several(digits)
    ambiguous = len(readings) > 1
    # In "$1-2 million", the first number may borrow the second's scale.
    measure = read_measure(text[:start], text[end:], bool(unit))
    reach = end + len(measure.words) * bool(measure.unit)
    unit = unit or measure.unit
    if not power and (other := _RANGE.match(text, end)):
        borrowed, _, _ = _suffix(text, other.end(), currency)
        if not unit and not other[0].startswith(" and"):
            measure = evolve(read_measure("", text[other.end() :], False), words="")
            unit = measure.unit
        readings += tuple(value.scaleb(borrowed) for value in readings if borrowed)
    released = "." in digits and not (unit or power) and _VERSION.search(before)
    if not (unit or power or released) and _numbering(digits, before, text[end : end + 4]):
        unit = "item"
    elif not (unit or power or measure.thing) and digits.isdecimal():
        unit = "id" if _ID_LABEL.search(before) or _ZIP.search(before + digits) else ""
    written = (_GROUPED.fullmatch(digits) and not ambiguous) or _CENTS.fullmatch(digits)
    summed = (
        not unit and (power or written or _SUM.search(before)) and not _REFERENCE.search(before)
    )
    named = "." in digits and not (unit or summed) and _NAMED.search(before)
    code = _CODE.search(text, start, end) or _CODE.match(text, end + 1)
    sign = read_sign(
        text[:start], text[end : last_digit + _CONTEXT], bare=unit in ("", "id") and not summed
    )
    number = Number(
        "-" * (sign.kind == "minus") + " ".join(text[start:end].split()).rstrip(")"),
        tuple(value.scaleb(power) for value in readings),
        unit,
        code=code[0] if code and unit in _CURRENCIES else "",
        amount=bool(unit == "%" or unit in _CURRENCIES or (summed and not released)),
        ambiguous=ambiguous,
        sign=sign if any(readings) else Sign("either"),
        measure=measure,
        rough=bool(_ROUGH.search(text[:start])),
        total=bool(_TOTAL.search(text, 0, end + 16)),
        version="surely" if released else "maybe" if named else "",
    )
    in_a_row = " " in digits or re.search(r"(?:[^\s,],|\[)\Z", before)
    if in_a_row and not currency:
        first, *others = _several(digits)
        number = evolve(number, parts=(evolve(first, sign=number.sign), *others))
    return first_digit - start, reach - last_digit, (number,)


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
    """Whether it counts a list's items or a footnote, or ends a name such as Q3."""
    if not re.fullmatch(r"\d\d?(?:\.\d\d?)?", digits):
        return False
    bracketed = before[-1:] + after[:1] in ("()", "[]") or before.endswith("[^")
    listed = after.startswith(") ") and re.search(r"[:;,] (?:and )?\Z", before)
    first = _LINE_START.search(before) and _ITEM_END.match(after)
    named = re.search(rf"(?:{_LETTER}|\b(?i:step|point|item) )\Z", before)
    return bool(bracketed or listed or first or named)
