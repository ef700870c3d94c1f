"""What `import` did, for the terminal. It quotes no prompt."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ladder.core.text import capped, counted, listed
from ladder.features import terminal
from ladder.features.importing.import_cases import Imported

_MOST_LINES = 12


def render(result: Imported) -> str:
    runs = any(each.folder != "inbox" for each in result.added)
    step = remedy(result) or ("Next: ladder run --freeze" if runs else "")
    return terminal.blocks(*summary(result), notes_text(result.notes), step)


def summary(result: Imported) -> list[str]:
    sides = Counter(each.side for each in result.added if not each.borrowed)
    both = f"{counted(sides['positive'], 'positive')} and {counted(sides['negative'], 'negative')}"
    names = list(dict.fromkeys(each.behaviour for each in result.added if result.many))
    whose = listed(names, 5) if len(names) <= 5 else counted(len(names), "behaviour")
    level = f"level {result.level}" + (f" of {whose}" if names else "")
    head = f"Imported {both} into {level}." if sides else "Nothing was imported."
    if borrowed := sum(each.borrowed for each in result.added):
        head += (
            f" Paired {counted(borrowed, 'positive')} with a sibling's nearest positive as the "
            "negative, which costs no extra trial."
        )
    if result.known:
        head += f" The suite already has {counted(len(result.known), 'case')}."
    return [terminal.wrap(head), _table(result), _skipped(result)]


def _table(result: Imported) -> str:
    rows = []
    for folder, name in (("scenarios", "run-set"), ("reserve", "reserve"), ("inbox", "inbox")):
        kinds = Counter(each.paired or each.side for each in result.added if each.folder == folder)
        if kinds:
            rows.append([name, kinds[True] // 2, kinds["positive"], kinds["negative"]])
    headers = ["", "pairs", "unpaired positives", "unpaired negatives"]
    return terminal.table(rows, headers, "  ") if rows else ""


def _skipped(result: Imported) -> str:
    skipped = result.skipped
    places: dict[str, list[str]] = defaultdict(list)
    for each in skipped:
        places[each.reason].append(each.place)
    if result.many:
        # Whole files come before rows, so that one that cannot be read is always named.
        ordered = sorted(places.items(), key=lambda item: all(", " in at for at in item[1]))
        said = [f"{'; '.join(capped(at, terminal.most(3)))}: {why}" for why, at in ordered]
        said = terminal.few(said, _MOST_LINES)
    else:
        said = [f"{'; '.join(at)}: {why}" for why, at in places.items()]
    lines = [terminal.wrap(each, "  ", "    ") for each in said]
    return (
        "\n".join([terminal.paint(f"Not imported: {len(skipped):,}", "warn"), *lines])
        if lines
        else ""
    )


def notes_text(notes: Iterable[str]) -> str:
    return "\n".join(terminal.wrap(f"Note: {note}.", hanging="  ") for note in notes)


def remedy(result: Imported) -> str:
    if result.many and result.one_sided:
        lacks = [f"{name} has no {side}" for name, side in result.one_sided.items()]
        return terminal.wrap(
            f"Level {result.level} of these cannot run: {listed(lacks, 10)}. Write some, import "
            "some, or have `ladder generate --behaviour NAME` draft them."
        )
    if not result.missing:
        return ""
    return terminal.wrap(
        f"Level {result.level} cannot run until it has {result.missing}s. Write some, import some, "
        "or have `ladder generate` draft them."
    )
