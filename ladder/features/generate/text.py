"""What `generate` kept and dropped, for the terminal."""

from ladder.core.text import clean, counted
from ladder.core.transcript import Usage
from ladder.features import terminal
from ladder.features.generate.generate import Dropped, Generated


def render(result: Generated) -> str:
    notes = "\n".join(terminal.wrap(note, hanging="  ") for note in result.notes)
    if not result.asked and not result.stopped:
        return terminal.blocks("No unpaired scenario of the run-set lacks a draft.", notes)
    head = f"Kept {counted(len(result.kept), 'draft')} of {result.asked:,} asked of {result.tier}."
    rows = [(clean(each.path), each.band or "") for each in result.kept]
    dropped = [terminal.paint("Dropped", "warn"), *map(_dropped, result.dropped)]
    return terminal.blocks(
        terminal.wrap(head),
        terminal.table(rows, indent="  ") if rows else "",
        "\n".join(dropped) if result.dropped else "",
        terminal.wrap(f"Stopped: {result.stopped}") if result.stopped else "",
        notes,
        spent(result.usage) + "." + ("  Next: ladder accept" if result.kept else ""),
    )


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
