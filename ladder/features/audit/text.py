"""An audit for the terminal: the answer, the misses, and then the counts behind them."""

import shlex
from collections import Counter
from collections.abc import Sequence

from ladder.core.text import clean, counted, listed
from ladder.features import terminal
from ladder.features.audit.audit import Audit, BehaviourAudit, CriterionCounts, Miss
from ladder.features.status.many_text import WORST_FIRST

_MOST_MISSES = 5
_MOST_MISSES_OF_MANY = 3
_MOST_ROWS = 8
_MOST_NAMED = 12


def render(audit: Audit) -> str:
    left_out = [f"{name} was not applied: {why}." for name, why in audit.not_applied.items()]
    misses = [_miss(each, audit.many) for each in audit.misses]
    most = _MOST_MISSES_OF_MANY if len(audit.behaviours) > 1 else _MOST_MISSES
    return terminal.blocks(
        terminal.lines(_answer(audit), _sample(audit)),
        "\n".join(terminal.few(misses, most)),
        _trigger(audit.trigger) if audit.trigger else "",
        _skills(audit) if audit.many else "",
        _triggers(audit) if audit.many else "",
        _criteria(audit),
        _wrapped(terminal.few(left_out, _MOST_ROWS) if audit.many else left_out),
        terminal.wrap(_closing(audit)),
    )


def _answer(audit: Audit) -> str:
    logs = counted(audit.graded, "graded log")
    if missed := len({each.log for each in audit.misses}):
        return terminal.answer(f"A criterion was missed in {missed:,} of {logs}.", "fail")
    if audit.status == "inconclusive":
        said = "Inconclusive: a blocking criterion is unknown in some log, or applied to none."
        return terminal.answer(said, "inconclusive")
    if not audit.criteria and not any(each.criteria for each in audit.behaviours):
        return terminal.answer(
            "No criterion was applied, so no miss could be found. A criterion's `applies_when` "
            "says in which logs the behaviour was due."
        )
    return terminal.answer(f"No miss in {logs}.", "pass")


def _wrapped(lines: Sequence[str]) -> str:
    return "\n".join(terminal.wrap(line, hanging="  ") for line in lines)


def _sample(audit: Audit) -> str:
    eligible = audit.found - len(audit.excluded)
    drawn = "" if audit.seed is None else f", drawn from {eligible:,} with seed {audit.seed}"
    found = f"{counted(audit.found, 'log')} found, {len(audit.excluded):,} excluded"
    lines = [f"{found}, {audit.graded:,} graded{drawn}."]
    for reason, count in Counter(each.reason for each in audit.excluded).most_common():
        first = next(each.log for each in audit.excluded if each.reason == reason)
        which = first if count == 1 else f"{first} and {counted(count - 1, 'other')}"
        lines.append(terminal.wrap(f"{which}: {reason}", "  ", "    "))
    return "\n".join(lines)


def _causes(tally: CriterionCounts) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in tally.causes.most_common())


def _trigger(tally: CriterionCounts) -> str:
    happened, missed, unknown = (tally.outcomes[each] for each in ("pass", "fail", "unknown"))
    said = f"The trigger happened in {counted(happened, 'log')}, and did not in {missed:,}."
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
        return ""
    rows, unknowns = [], []
    shown = owned[: terminal.most(_MOST_ROWS)] if len(audit.behaviours) > 1 else owned
    for owner, each in shown:
        name = clean(each.name) + (f" v{each.version}" if each.version else "")
        counts = [each.outcomes[key] for key in ("pass", "fail", "unknown", "not_applicable")]
        rows.append([*[owner] * audit.many, name, each.action, *(f"{count:,}" for count in counts)])
        if each.causes:
            unknowns.append(terminal.wrap(f"Unknown for {each.name}: {_causes(each)}."))
    headers = ["criterion", "action", "pass", "miss", "unknown", "not applicable"]
    lines = [terminal.table(rows, ["behaviour"] * audit.many + headers)] if rows else []
    lines += [terminal.key("Each figure counts logs.")] * bool(rows)
    lines += terminal.rest(len(owned) - len(shown))
    passed = [terminal.wrap(f"No miss: {listed(fine, _MOST_NAMED)}.", hanging="  ")] * bool(fine)
    return "\n".join([*lines, *unknowns, *passed])


def _miss(miss: Miss, many: bool) -> str:
    whose = f"{miss.behaviour}, " if many and miss.behaviour else ""
    steps = f" (step {', '.join(map(str, miss.steps))})" if miss.steps else ""
    lines = [
        f"{terminal.paint('MISS', 'fail')} {clean(miss.log)}",
        terminal.wrap(f"{whose}{miss.criterion}: {miss.reason}{steps}", "  ", "    "),
        miss.draft and terminal.dim(terminal.wrap(f"draft: {miss.draft}", "  ")),
    ]
    return "\n".join(filter(None, lines))


def _closing(audit: Audit) -> str:
    parts = []
    if audit.usage.calls:
        took = filter(None, (counted(audit.usage.calls, "request"), terminal.cost(audit.usage)))
        parts.append(f"The judges took {', '.join(took)}.")
    if audit.status == "inconclusive" and audit.misses:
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
