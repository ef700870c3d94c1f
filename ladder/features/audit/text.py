"""An audit for the terminal: the sample first, then each criterion, then the misses."""

from collections import Counter

from ladder.core.text import capped, clean, counted
from ladder.features import terminal
from ladder.features.audit.audit import Audit, CriterionCounts, Miss

_MOST_MISSES = 10


def render(audit: Audit) -> str:
    left_out = [f"{name} was not applied: {why}." for name, why in audit.not_applied.items()]
    return terminal.blocks(
        _sample(audit),
        _trigger(audit.trigger) if audit.trigger else "",
        _criteria(audit),
        "\n".join(terminal.wrap(line, hanging="  ") for line in left_out),
        "\n".join(capped([*map(_miss, audit.misses)], _MOST_MISSES, terminal.REST_IN_JSON)),
        terminal.wrap(_closing(audit)),
    )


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


def _criteria(audit: Audit) -> str:
    if not audit.criteria:
        return terminal.wrap(
            "No criterion was applied, so no miss could be found. A criterion's `applies_when` "
            "says in which logs the behaviour was due."
        )
    rows, unknowns = [], []
    for each in audit.criteria:
        name = clean(each.name) + (f" v{each.version}" if each.version else "")
        counts = [each.outcomes[key] for key in ("pass", "fail", "unknown", "not_applicable")]
        rows.append([name, each.action, *(f"{count:,}" for count in counts)])
        if each.causes:
            unknowns.append(terminal.wrap(f"Unknown for {each.name}: {_causes(each)}."))
    headers = ["criterion", "action", "pass", "miss", "unknown", "not applicable"]
    return "\n".join([terminal.table(rows, headers), *unknowns])


def _miss(miss: Miss) -> str:
    steps = f" (step {', '.join(map(str, miss.steps))})" if miss.steps else ""
    lines = [
        f"{terminal.paint('MISS', 'fail')} {clean(miss.log)}",
        terminal.wrap(f"{miss.criterion}: {miss.reason}{steps}", "  ", "    "),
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
    if audit.new_drafts:
        parts.append(
            f"Wrote {counted(audit.new_drafts, 'pinned draft')} to inbox/. Masking misses names "
            "and addresses, so git ignores each until you have read and accepted it."
            "\nNext: ladder accept"
        )
    return " ".join(parts)
