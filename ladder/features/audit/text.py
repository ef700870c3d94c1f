"""An audit for the terminal: the sample first, then each criterion, then the misses."""

import shlex
from collections import Counter
from collections.abc import Sequence

from ladder.core.text import capped, clean, counted, listed
from ladder.features import terminal
from ladder.features.audit.audit import Audit, BehaviourAudit, CriterionCounts, Miss
from ladder.features.status.many_text import WORST_FIRST

_MOST_MISSES = 10
_MOST_MISSES_OF_MANY = 3
_MOST_ROWS = 8
_MOST_NAMED = 12


def render(audit: Audit) -> str:
    left_out = [f"{name} was not applied: {why}." for name, why in audit.not_applied.items()]
    misses = [_miss(each, audit.many) for each in audit.misses]
    most = _MOST_MISSES_OF_MANY if len(audit.behaviours) > 1 else _MOST_MISSES
    return terminal.blocks(
        _sample(audit),
        _trigger(audit.trigger) if audit.trigger else "",
        _skills(audit) if audit.many else "",
        _triggers(audit) if audit.many else "",
        _criteria(audit),
        _wrapped(capped(left_out, _MOST_ROWS, terminal.REST_IN_JSON) if audit.many else left_out),
        "\n".join(capped(misses, most, terminal.REST_IN_JSON)),
        terminal.wrap(_closing(audit)),
    )


def _wrapped(lines: Sequence[str]) -> str:
    return "\n".join(terminal.wrap(line, hanging="  ") for line in lines)


def _sample(audit: Audit) -> str:
    eligible = audit.found - len(audit.excluded)
    drawn = "" if audit.seed is None else f", drawn from {eligible:,} with seed {audit.seed}"
    found = f"{counted(audit.found, 'log')} found, {len(audit.excluded):,} excluded"
    lines = [terminal.bold(f"{found}, {audit.graded:,} graded{drawn}.")]
    for reason, count in Counter(each.reason for each in audit.excluded).most_common():
        first = next(each.log for each in audit.excluded if each.reason == reason)
        which = first if count == 1 else f"{first} and {counted(count - 1, 'other')}"
        lines.append(terminal.wrap(f"{which}: {reason}", "  ", "    "))
    return "\n".join(lines)


def _causes(tally: CriterionCounts) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in tally.causes.most_common())


def _trigger(tally: CriterionCounts) -> str:
    happened, unknown = tally.outcomes["pass"], tally.outcomes["unknown"]
    said = f"The trigger happened in {happened:,}, and did not in {tally.outcomes['fail']:,}."
    return terminal.wrap(said + (f" Unknown: {_causes(tally)}." if unknown else ""))


def _skills(audit: Audit) -> str:
    used = [f"{each.name} {each.sessions:,}" for each in audit.skills if each.sessions]
    lines = [f"Sessions that used each skill: {listed(used, _MOST_NAMED)}."] * bool(used)
    if maybe := [each.name for each in audit.skills if each.ungraded and not each.sessions]:
        lines.append(f"Seen only in logs that were not graded: {listed(maybe, _MOST_NAMED)}.")
    if unused := [each for each in audit.skills if each.name in audit.never_used]:
        lines.append(f"Never used in these logs: {listed(audit.never_used, 2 * _MOST_NAMED)}.")
        if unknown := max(each.unknown for each in unused):
            lines[-1] += f" Up to {counted(unknown, 'log')} may not show a use."
    return _wrapped(lines)


def _triggers(audit: Audit) -> str:
    """Of the behaviours whose count the line on skills has not given."""
    said = {(each.name, each.sessions) for each in audit.skills}
    counts = [
        f"{each.name} {each.trigger.outcomes['pass']:,}"
        + (f" ({n:,} unknown)" if (n := each.trigger.outcomes["unknown"]) else "")
        for each in audit.behaviours
        if each.trigger and (each.name, each.trigger.outcomes["pass"]) not in said
    ]
    line = f"Sessions in which each trigger happened: {listed(counts, _MOST_NAMED)}."
    return _wrapped([line] * bool(counts))


def _worst_first(audit: Audit) -> list[BehaviourAudit]:
    def order(own: BehaviourAudit) -> tuple[int, int]:
        return (*WORST_FIRST, None).index(own.status), -sum(
            c.outcomes["fail"] for c in own.criteria
        )

    return sorted((each for each in audit.behaviours if each.criteria), key=order)


def _criteria(audit: Audit) -> str:
    owned = [(terminal.dim("shared"), each) for each in audit.criteria]
    fine = []
    for own in _worst_first(audit) if audit.many else ():
        if len(audit.behaviours) > 1 and all(each.status == "pass" for each in own.criteria):
            fine.append(own.name)
        else:
            owned += [(clean(own.name), each) for each in own.criteria]
    if not owned and not fine:
        return terminal.wrap(
            "No criterion was applied, so no miss could be found. A criterion's `applies_when` "
            "says in which logs the behaviour was due."
        )
    rows, unknowns = [], []
    shown = owned[:_MOST_ROWS] if len(audit.behaviours) > 1 else owned
    for owner, each in shown:
        name = clean(each.name) + (f" v{each.version}" if each.version else "")
        counts = [each.outcomes[key] for key in ("pass", "fail", "unknown", "not_applicable")]
        rows.append([*[owner] * audit.many, name, each.action, *(f"{count:,}" for count in counts)])
        if each.causes:
            unknowns.append(terminal.wrap(f"Unknown for {each.name}: {_causes(each)}."))
    headers = ["criterion", "action", "pass", "miss", "unknown", "not applicable"]
    lines = [terminal.table(rows, ["behaviour"] * audit.many + headers)] if rows else []
    if rest := len(owned) - len(shown):
        lines.append(terminal.REST_IN_JSON.format(f"{rest:,}"))
    passed = [terminal.wrap(f"No miss: {listed(fine, _MOST_NAMED)}.", hanging="  ")] * bool(fine)
    return "\n".join([*lines, *unknowns, *passed])


def _miss(miss: Miss, many: bool) -> str:
    whose = f"{miss.behaviour}, " if many and miss.behaviour else ""
    steps = f" (step {', '.join(map(str, miss.steps))})" if miss.steps else ""
    lines = [
        f"{terminal.paint('MISS', 'fail')} {clean(miss.log)}",
        terminal.wrap(f"{whose}{miss.criterion}: {miss.reason}{steps}", "  ", "    "),
        miss.draft and terminal.dim(terminal.wrap(miss.draft, "  ")),
    ]
    return "\n".join(filter(None, lines))


def _closing(audit: Audit) -> str:
    parts = []
    if audit.usage.calls:
        took = filter(None, (counted(audit.usage.calls, "request"), terminal.cost(audit.usage)))
        parts.append(f"The judges took {', '.join(took)}.")
    if audit.status == "inconclusive":
        parts.append(
            "Inconclusive: a blocking criterion is unknown in some log, or applied to none."
        )
    if unplaced := next((each for each in audit.misses if each.behaviour is None), None):
        parts.append(
            "A miss that is no one behaviour's gets no draft. Give it to one with "
            f"--behaviour NAME --criterion {shlex.quote(unplaced.criterion)}."
        )
    if audit.new_drafts:
        parts.append(
            f"Wrote {counted(audit.new_drafts, 'pinned draft')} to inbox/. Masking misses names "
            "and addresses, so git ignores each until you have read and accepted it."
            "\nNext: ladder accept"
        )
    return " ".join(parts)
