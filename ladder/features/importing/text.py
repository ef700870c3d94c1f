"""What `init` and `import` did, for the terminal. It quotes no prompt."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.importing.cases import SkippedCase
from ladder.features.importing.import_cases import Imported
from ladder.features.init.init import Started


def render(result: Imported) -> str:
    step = _remedy(result) or ("Next: ladder run --freeze" if result.added else "")
    return terminal.blocks(*_parts(result), _notes(result.notes), step)


def render_started(started: Started) -> str:
    where = os.path.relpath(started.root)
    what = f"a suite for the skill {started.skill}" if started.skill else "an example suite"
    tops = dict.fromkeys("".join(path.partition("/")[:2]) for path in started.written)
    head = terminal.wrap(f"Started {what} in {started.root}\n{'  '.join(tops)}", hanging="  ")
    result = started.imported
    parts = _parts(result) if result and (result.added or result.skipped) else []
    notes = _notes([*(result.notes if result else ()), *started.notes])
    named = "" if started.root == Path.cwd().resolve() else f" --suite {shlex.quote(where)}"
    step = f"Next: ladder{clean(named)} run --freeze"
    return terminal.blocks(head, *parts, notes, (result and _remedy(result)) or step)


def _parts(result: Imported) -> list[str]:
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


def _notes(notes: Iterable[str]) -> str:
    return "\n".join(terminal.wrap(f"Note: {note}.", hanging="  ") for note in notes)


def _remedy(result: Imported) -> str:
    if not result.missing:
        return ""
    return terminal.wrap(
        f"Level {result.level} cannot run until it has {result.missing}s. Write some, import some, "
        "or have `ladder generate` draft them."
    )
