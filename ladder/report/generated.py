"""What `generate` kept and dropped, for the terminal."""

from ladder.authoring.generate.generating import Dropped, Generated
from ladder.core.errors import counted
from ladder.core.transcript import Usage
from ladder.report import text


def render(result: Generated) -> str:
    notes = "\n".join(text.wrap(note, hanging="  ") for note in result.notes)
    if not result.asked and not result.stopped:
        return text.blocks("No unpaired scenario of the run-set lacks a draft.", notes)
    head = f"Kept {counted(len(result.kept), 'draft')} of {result.asked:,} asked of {result.tier}."
    rows = [(text.clean(each.path), each.band or "") for each in result.kept]
    dropped = [text.paint("Dropped", "warn"), *map(_dropped, result.dropped)]
    return text.blocks(
        text.wrap(head),
        text.table(rows, indent="  ") if rows else "",
        "\n".join(dropped) if result.dropped else "",
        text.wrap(f"Stopped: {result.stopped}") if result.stopped else "",
        notes,
        spent(result.usage) + "." + ("  Next: ladder accept" if result.kept else ""),
    )


def _dropped(dropped: Dropped) -> str:
    line = text.wrap(f"{dropped.place}: {dropped.reason}", "  ", "    ")
    return line + (
        "\n" + text.dim(text.wrap(f'"{dropped.excerpt}"', "    ")) if dropped.excerpt else ""
    )


def spent(usage: Usage) -> str:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    cost = "no known price" if usage.cost is None else text.money(usage.cost)
    return f"{counted(usage.calls, 'request')}, {tokens}, {cost}"
