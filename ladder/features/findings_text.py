"""Findings as terminal text, for `doctor` and `compare`."""

import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from ladder.core.text import listed
from ladder.features import terminal
from ladder.features.findings import Finding, LevelName

_INDENT = " " * 6
_MOST_NAMES = 8
_MOST_BEHAVIOURS = 4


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


def _title(finding: Finding) -> str:
    return finding.check.replace("_", " ")


def _draw(finding: Finding, where: str) -> str:
    title = _title(finding) + (f" ({where})" if where else "")
    body = terminal.wrap(f"{title}: {finding.message}", _INDENT).removeprefix(_INDENT)
    lines = [terminal.paint(f"{finding.status:{len(_INDENT)}}", finding.status) + body]
    if finding.names:
        lines.append(terminal.dim(terminal.wrap(names_text(finding.names), _INDENT)))
    if finding.remedy:
        label = "Next" if finding.status == "ok" else "Fix"
        lines.append(terminal.wrap(f"{label}: {finding.remedy}", _INDENT))
    return "\n".join(lines)


def alike(findings: Iterable[Finding]) -> dict[Finding, list[Finding]]:
    """Each thing that was seen, with the findings that saw it in different places."""
    found: dict[Finding, list[Finding]] = {}
    for each in findings:
        found.setdefault(evolve(each, tier=None, level=None, behaviour=None), []).append(each)
    return found


def span_behaviours(findings: Iterable[Finding]) -> bool:
    return len({each.behaviour for each in findings} - {None}) > 1


def _by_kind(findings: Iterable[Finding]) -> Iterator[str]:
    """Of findings that differ only in their counts, the first, and where the others are."""
    kinds: dict[tuple[str, str, str], list[Finding]] = {}
    for each in findings:
        kind = re.sub(r"\d+", "", each.remedy) if each.behaviour else each.message
        kinds.setdefault((each.status, each.check, kind), []).append(each)
    for own in kinds.values():
        (first, places), *others = alike(own).items()
        yield _draw(first, places_text(places, named=True))
        if others:
            rest = places_text([each for _, group in others for each in group], named=True)
            yield terminal.wrap(f"Also: {rest}", _INDENT)


def render(findings: Sequence[Finding]) -> str:
    """A finding that several levels share is drawn once. Over several, plain `ok`s are listed."""
    tiers, levels = ({getattr(f, key) for f in findings} - {None} for key in ("tier", "level"))
    many = span_behaviours(findings)
    several = many or len(tiers) > 1 or len(levels) > 1
    loud, quiet = [], []
    for each in findings:
        if several and each.status == "ok" and not each.remedy and each.check != "runs":
            quiet.append(_title(each))
        else:
            loud.append(each)
    if many:
        drawn = list(_by_kind(loud))
    else:
        drawn = [_draw(f, places_text(own) if several else "") for f, own in alike(loud).items()]
    if quiet:
        rest = f"{len(quiet):,} more, of {', '.join(dict.fromkeys(quiet))}."
        rest += f" Name one {'--behaviour, ' * many}--level and --tier to read them."
        drawn.append(
            terminal.paint("ok    ", "ok") + terminal.wrap(rest, _INDENT).removeprefix(_INDENT)
        )
    return "\n".join(drawn)
