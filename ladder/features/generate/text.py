"""What `generate` kept and dropped, for the terminal."""

from collections import Counter

from ladder.core.text import clean, counted, listed
from ladder.core.transcript import Usage
from ladder.features import terminal
from ladder.features.generate.generate import Dropped, Generated

_MOST_LISTED = 6


def render(result: Generated) -> str:
    several = len(result.asked_of) > 1
    notes = "\n".join(terminal.wrap(note, hanging="  ") for note in result.notes)
    if not result.asked and not result.stopped:
        return terminal.blocks("No unpaired scenario of the run-set lacks a draft.", notes)
    head = f"Kept {counted(len(result.kept), 'draft')} of {result.asked:,} asked of {result.tier}."
    rows = [(clean(each.path), each.band or "") for each in result.kept]
    dropped = [*map(_dropped, result.dropped)]
    dropped = terminal.few(dropped, _MOST_LISTED) if several else dropped
    return terminal.blocks(
        terminal.wrap(head),
        _by_behaviour(result) if several else terminal.table(rows, indent="  ") if rows else "",
        "\n".join([terminal.paint("Dropped", "warn"), *dropped]) if dropped else "",
        terminal.wrap(f"Stopped: {result.stopped}") if result.stopped else "",
        notes,
        spent(result.usage) + "." + ("  Next: ladder accept" if result.kept else ""),
    )


def _by_behaviour(result: Generated) -> str:
    """Those that got as many drafts share a line, from the fewest."""
    kept = Counter(each.behaviour for each in result.kept)
    groups: dict[int, list[str]] = {}
    for name in sorted(result.asked_of, key=kept.__getitem__):
        groups.setdefault(kept[name], []).append(name)
    lines = (f"{counted(n, 'draft')}: {listed(names, _MOST_LISTED)}" for n, names in groups.items())
    return "\n".join(terminal.wrap(line, "  ", "    ") for line in lines)


def _dropped(dropped: Dropped) -> str:
    line = terminal.wrap(f"{dropped.place}: {dropped.reason}", "  ", "    ")
    return line + (
        "\n" + terminal.dim(terminal.wrap(f'"{dropped.excerpt}"', "    "))
        if dropped.excerpt
        else ""
    )


def spent(usage: Usage) -> str:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    cost = terminal.cost(usage) or "no known price"
    return f"{counted(usage.calls, 'request')}, {tokens}, {cost}"
