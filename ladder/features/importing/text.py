"""What `import` did, for the terminal. It quotes no prompt."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ladder.core.text import counted
from ladder.features import terminal
from ladder.features.importing.cases import SkippedCase
from ladder.features.importing.import_cases import Imported


def render(result: Imported) -> str:
    step = remedy(result) or ("Next: ladder run --freeze" if result.added else "")
    return terminal.blocks(*summary(result), notes_text(result.notes), step)


def summary(result: Imported) -> list[str]:
    sides = Counter(each.side for each in result.added)
    both = f"{counted(sides['positive'], 'positive')} and {counted(sides['negative'], 'negative')}"
    head = f"Imported {both} into level {result.level}." if sides else "Nothing was imported."
    if result.known:
        head += f" The suite already has {counted(len(result.known), 'case')}."
    return [terminal.wrap(head), _table(result), _skipped(result.skipped)]


def _table(result: Imported) -> str:
    rows = []
    for folder, name in (("scenarios", "run-set"), ("reserve", "reserve")):
        kinds = Counter(each.paired or each.side for each in result.added if each.folder == folder)
        if kinds:
            rows.append([name, kinds[True] // 2, kinds["positive"], kinds["negative"]])
    headers = ["", "pairs", "unpaired positives", "unpaired negatives"]
    return terminal.table(rows, headers, "  ") if rows else ""


def _skipped(skipped: Sequence[SkippedCase]) -> str:
    places: dict[str, list[str]] = defaultdict(list)
    for each in skipped:
        places[each.reason].append(each.place)
    lines = [terminal.wrap(f"{'; '.join(at)}: {why}", "  ", "    ") for why, at in places.items()]
    return (
        "\n".join([terminal.paint(f"Not imported: {len(skipped):,}", "warn"), *lines])
        if lines
        else ""
    )


def notes_text(notes: Iterable[str]) -> str:
    return "\n".join(terminal.wrap(f"Note: {note}.", hanging="  ") for note in notes)


def remedy(result: Imported) -> str:
    if not result.missing:
        return ""
    return terminal.wrap(
        f"Level {result.level} cannot run until it has {result.missing}s. Write some, import some, "
        "or have `ladder generate` draft them."
    )
