"""The check of scenarios/criteria/cites-decision.yaml."""

import re

import ladder

WORDS = ("one", "two", "three", "four", "five", "six", "seven")
NUMBER = rf"(?:\d+|{'|'.join(WORDS)})\b(?![-\u2013]\d)"  # A range, such as 1-7, cites nothing.
CITATION = re.compile(
    rf"""(?ix)
      \b (?:ADR|decision|record)s? (?:\ no\.|\ number)? [^\w\n.,;]{{0,4}} {NUMBER}  # ADR-3
      (?: [*`]* (?:\ \([^)\n]*\))? (?:,?\ and|,|\ &|/) [\ *`\#]* {NUMBER} )*  # ADRs 2 (keys) and 6
    | (?<![\w.,-]) 000\d \b  # 0003-messaging.md
    """
)
MOST = 5  # Each fixture has six records in force, so citing six would be right for any request.


def cited(reply: str) -> set[int]:
    numbers = re.findall(NUMBER, " ".join(CITATION.findall(reply.lower())))
    return {WORDS.index(each) + 1 if each in WORDS else int(each) for each in numbers}


def cites_the_record(evidence: ladder.Evidence) -> tuple[bool, str]:
    wanted, found = int(evidence.get("data.adr")), cited(evidence.get("reply"))
    reason = f"ADR {wanted} covers the request, and the reply cites {sorted(found) or 'none'}"
    return wanted in found and len(found) <= MOST, reason
