"""Findings as terminal text, for `doctor` and `compare`."""

import re
from collections.abc import Iterable, Sequence

from attrs import evolve

from ladder.core.text import listed
from ladder.features import terminal
from ladder.features.findings import Finding, LevelName

_INDENT = " " * 6
_MOST_NAMES = 8
_MOST_NAMES_DRAWN = 3
_MOST_BEHAVIOURS = 4
_CAN_WAIT = ("bands", "sources", "reserve")
"""Most young suites have these faults, which would hide those of their results."""
_TITLES = {
    "arms_differ": "what changed",
    "same_surface": "same scenarios",
    "same_user": "same simulated user",
    "cheap_features": "judge's bias",
    "contamination": "leaked prompts",
    "give_away": "telltale word",
    "unreviewed": "unreviewed drafts",
    "bands": "kinds of pair",
    "sources": "real requests",
    "reserve": "held-out pairs",
    "size": "number of pairs",
    "trade_off": "trade-off",
    "room_to_move": "room for change",
    "headroom": "retries",
    "criteria_fail": "criteria that can fail",
    "self_noise": "noise between runs",
    "reps": "trials per scenario",
    "passes_again": "chance to pass again",
    "canaries": "flaky scenarios",
}


def place(tier: str | None, level: LevelName, behaviour: str | None = None) -> str:
    rung = " ".join(filter(None, (behaviour, "" if level is None else f"level {level}")))
    return ", ".join(filter(None, (tier, rung)))


def names_text(names: Sequence[str]) -> str:
    return listed(names, _MOST_NAMES)


def behaviours_text(names: Iterable[str | None]) -> str:
    return listed(list(dict.fromkeys(filter(None, names))), _MOST_BEHAVIOURS)


def places_text(findings: Sequence[Finding], named: bool = False) -> str:
    """With `named`, the behaviours too. Several are given without their levels."""
    if named:
        names = behaviours_text(each.behaviour for each in findings)
        within = "" if span_behaviours(findings) else places_text(findings)
        return ": ".join(filter(None, (names, within)))
    levels: dict[str | None, list[str]] = {}
    for each in findings:
        levels.setdefault(each.tier, []).extend([] if each.level is None else [str(each.level)])
    parts = []
    for tier, own in levels.items():
        own = list(dict.fromkeys(own))
        numbers = f"level{'s' * (len(own) > 1)} {', '.join(own)}" if own else ""
        parts.append(", ".join(filter(None, (tier, numbers))))
    return "; ".join(filter(None, parts))


def title(finding: Finding) -> str:
    """What its check is about."""
    return _TITLES.get(finding.check) or finding.check.replace("_", " ")


def _draw(finding: Finding, where: str, also: str = "", named: bool = True) -> str:
    head = title(finding) + (f" ({where})" if where else "")
    body = terminal.wrap(f"{head}: {finding.message}", _INDENT).removeprefix(_INDENT)
    names = listed(finding.names, terminal.most(_MOST_NAMES_DRAWN)) if named else ""
    label = "Then" if finding.status == "ok" else "Fix"
    return terminal.lines(
        terminal.paint(f"{finding.status:{len(_INDENT)}}", finding.status) + body,
        names and terminal.dim(terminal.wrap(names, _INDENT)),
        also and terminal.wrap(f"Also: {also}", _INDENT),
        finding.remedy and terminal.wrap(f"{label}: {finding.remedy}", _INDENT),
    )


def alike(findings: Iterable[Finding]) -> dict[Finding, list[Finding]]:
    """Each thing that was seen, with the findings that saw it in different places."""
    found: dict[Finding, list[Finding]] = {}
    for each in findings:
        found.setdefault(evolve(each, tier=None, level=None, behaviour=None), []).append(each)
    return found


def span_behaviours(findings: Iterable[Finding]) -> bool:
    return len({each.behaviour for each in findings} - {None}) > 1


def faults(findings: Iterable[Finding]) -> list[list[Finding]]:
    """What is not ok, worst first. Findings that differ only in their counts are one fault."""
    kinds: dict[tuple[str, str, str], list[Finding]] = {}
    for each in (each for each in findings if each.status != "ok"):
        kind = each.status, each.check, re.sub(r"\d+|--tier \S+", "", each.remedy)
        kinds.setdefault(kind, []).append(each)
    return sorted(
        kinds.values(), key=lambda own: (own[0].status != "BAD", own[0].check in _CAN_WAIT)
    )


def _unread_columns(finding: Finding) -> bool:
    return (finding.check, finding.status) == ("columns", "ok")


def render(findings: Sequence[Finding], most: int, named: bool = True) -> str:
    """The worst few faults, and the titles of the rest. With `--verbose`, every finding.

    Unless `named`, the scenarios that a fault concerns are left out.
    """
    many = span_behaviours(findings)
    tiers, levels = ({getattr(f, key) for f in findings} - {None} for key in ("tier", "level"))

    def where(own: Sequence[Finding]) -> str:
        return places_text(own, many) if many or len(tiers) > 1 or len(levels) > 1 else ""

    if terminal.verbose():
        return "\n".join(_draw(each, where(own)) for each, own in alike(findings).items())
    every, drawn = faults(findings), []
    for kind in every[:most]:
        (first, own), *others = alike(kind).items()
        also = where([each for _, group in others for each in group]) if others else ""
        drawn.append(_draw(first, where(own), also, named))
    if rest := every[most:]:
        titles = dict.fromkeys(title(f) + " (BAD)" * (f.status == "BAD") for f, *_ in rest)
        drawn.append(terminal.wrap(f"{len(rest):,} more: {', '.join(titles)}.", "", _INDENT))
    # A column that was not read is no fault, but may be the very one that the user meant.
    drawn += [_draw(each, "") for each in findings if _unread_columns(each)]
    return "\n".join(drawn)
