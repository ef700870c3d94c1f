"""A finding: one answer to whether a number can be read."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from attrs import asdict, frozen

from ladder.core.fields import Json
from ladder.features import brief

Severity: TypeAlias = Literal["BAD", "WARN", "ok"]
LevelName: TypeAlias = int | str | None
"""A ladder's levels are numbers. A file's may be words, and most files have none."""

_CHECKS = (
    # What became of one behaviour among many must not be lost under what they all share.
    "routing",
    # A comparison means nothing until its arms are sound.
    "arms_differ",
    "one_change",
    "same_surface",
    "same_judge",
    "same_user",
    # Nor does a rate until its trials were graded, fairly, on scenarios that were not learnt.
    "runs",
    "columns",
    "grading",
    "cheap_features",
    "judge_model",
    "contamination",
    # Changing scenarios moves the surface, so it comes before reading any result more closely.
    "unpaired",
    "give_away",
    "unlike_negatives",
    "near_duplicates",
    "unreviewed",
    "bands",
    "sources",
    "reserve",
    "size",
    "wordings_tried",
    "trade_off",
    "room_to_move",
    "headroom",
    "criteria_fail",
    "self_noise",
    "reps",
    "passes_again",
    "canaries",
)
"""Every check, in the order in which to fix them."""


@frozen
class Finding:
    check: str
    status: Severity
    """WARN: it could not be verified. BAD: the number should not be quoted."""
    message: str
    """What was seen, with its count."""
    remedy: str = ""
    names: tuple[str, ...] = ()
    """The scenarios, pairs or criteria concerned."""
    tier: str | None = None
    level: LevelName = None
    behaviour: str | None = None
    """Its name."""


def in_order(
    findings: Iterable[Finding], worst_first: Iterable[str | None] = ()
) -> tuple[Finding, ...]:
    """The order in which to fix them. Within a check, that of the behaviours in `worst_first`."""
    severity = {"BAD": 0, "WARN": 1, "ok": 2}
    ranks = {name: at for at, name in enumerate(dict.fromkeys([None, *worst_first]))}

    def rank(each: Finding) -> tuple[int, int, int]:
        behaviour = ranks.get(each.behaviour, len(ranks)) if len(ranks) > 2 else 0
        return severity[each.status], _CHECKS.index(each.check), behaviour

    return tuple(sorted(findings, key=rank))


def points(share: float) -> str:
    return f"{share * 100:.{0 if share >= 0.0995 or share == 0 else 1}f} points"


def percent(share: float) -> str:
    """A share that is never rounded to all or nothing."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def briefly(findings: Iterable[Finding]) -> dict[str, Json]:
    """Those that are not ok, for `--brief`."""
    wrong = sorted((f for f in findings if f.status != "ok"), key=lambda f: f.status != "BAD")
    short = [asdict(each) | brief.first("names", each.names, 5) for each in wrong]
    return brief.first("findings", short)
