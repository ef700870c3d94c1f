"""Findings as terminal text, for `doctor` and `compare`."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from ladder.core.text import listed
from ladder.features import terminal
from ladder.features.findings import Finding, LevelName

_INDENT = " " * 6
_MOST_NAMES = 8


def place(tier: str | None, level: LevelName) -> str:
    return ", ".join(filter(None, (tier, "" if level is None else f"level {level}")))


def names_text(names: Sequence[str]) -> str:
    return listed(names, _MOST_NAMES)


def places_text(findings: Iterable[Finding]) -> str:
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


def render(findings: Sequence[Finding]) -> str:
    """A finding that several levels share is drawn once. Over several, plain `ok`s are listed."""
    tiers, levels = ({getattr(f, key) for f in findings} - {None} for key in ("tier", "level"))
    several = len(tiers) > 1 or len(levels) > 1
    alike: dict[Finding, list[Finding]] = {}
    quiet = []
    for each in findings:
        if several and each.status == "ok" and not each.remedy and each.check != "runs":
            quiet.append(_title(each))
        else:
            alike.setdefault(evolve(each, tier=None, level=None), []).append(each)
    drawn = [_draw(each, places_text(own) if several else "") for each, own in alike.items()]
    if quiet:
        rest = f"{len(quiet):,} more, of {', '.join(dict.fromkeys(quiet))}."
        rest += " Name one --level and --tier to read them."
        drawn.append(
            terminal.paint("ok    ", "ok") + terminal.wrap(rest, _INDENT).removeprefix(_INDENT)
        )
    return "\n".join(drawn)
