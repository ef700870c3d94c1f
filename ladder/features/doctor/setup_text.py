"""What `doctor --setup` tried, for the terminal and for a bug report."""

from collections.abc import Iterator

from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.doctor.setup import SetUp, TierSetUp

_INDENT = " " * 20


def _lines(tier: TierSetUp) -> Iterator[str]:
    statuses = {each.status for each in tier.checks}
    answer = "cannot run yet" if "BAD" in statuses else "is ready"
    answer = "answers, but not all was tried" if statuses == {"ok", "unknown"} else answer
    yield terminal.bold(clean(f"Tier {tier.tier} ({tier.agent}) {answer}."))
    for each in tier.checks:
        head = terminal.paint(f"{each.status:8}", each.status) + f"{each.what:12}"
        yield head + terminal.wrap(each.message, _INDENT).removeprefix(_INDENT)
    if tier.usage.calls:
        spent = counted(tier.usage.calls, "request"), terminal.cost(tier.usage)
        yield f"Spent {', '.join(filter(None, spent))}."


def render(found: SetUp) -> str:
    return terminal.blocks(*("\n".join(_lines(each)) for each in found.tiers), found.machine)
