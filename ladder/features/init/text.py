"""What `init` wrote, for the terminal."""

import os
import shlex
from pathlib import Path

from ladder.core.text import clean, counted, listed
from ladder.features import terminal
from ladder.features.importing.text import notes_text, remedy, summary
from ladder.features.init.records import NewSuite


def render(started: NewSuite) -> str:
    result = started.imported
    parts = summary(result) if result and (result.added or result.skipped) else []
    notes = notes_text([*(result.notes if result else ()), *started.notes])
    if places := " and ".join(started.agent_skill):
        notes = terminal.blocks(terminal.wrap(f"Wrote ladder's skill to {places}."), notes)
    if started.only_skill:
        return notes or "ladder's skill is there already."
    where = os.path.relpath(started.root)
    named = "" if started.root == Path.cwd().resolve() else f" --suite {shlex.quote(where)}"
    lacks = remedy(result) if result else ""
    step = _step(started) if not lacks or (result and result.many) else ""
    last = f"Next: ladder{clean(named)} {step}" if step else ""
    return terminal.blocks(
        _head(started), *parts, _unreadable(started), _empty(started), notes, lacks, last
    )


def _head(started: NewSuite) -> str:
    count = counted(len(started.behaviours), "behaviour")
    if started.existed and started.behaviours:
        return terminal.wrap(f"Added {count}: {listed(started.behaviours, 20)}.")
    if started.existed:
        did = "Added to [wording] in ladder.toml." if started.written else "Nothing was changed."
        return f"There is no new behaviour. {did}"
    what = f"a suite for the skill {started.skill}" if started.skill else "an example suite"
    what = f"a suite of {count}" if started.behaviours else what
    tops = dict.fromkeys("".join(path.partition("/")[:2]) for path in started.written)
    return terminal.wrap(f"Started {what} in {started.root}\n{'  '.join(tops)}", hanging="  ")


def _unreadable(started: NewSuite) -> str:
    if not started.unreadable:
        return ""
    lines = [f"{each.place}: {each.reason}" for each in started.unreadable]
    wrapped = (terminal.wrap(e, "  ", "    ") for e in terminal.few(lines, 12))
    return "\n".join([terminal.paint(f"Skills left out: {len(lines):,}", "warn"), *wrapped])


def _empty(started: NewSuite) -> str:
    if not started.without_cases:
        return ""
    return terminal.wrap(
        f"No pairs yet: {listed(started.without_cases, 70)}. `ladder generate --behaviour NAME` "
        "drafts some, and `ladder import FILE --level 1 --behaviour NAME` brings them in."
    )


def _step(started: NewSuite) -> str:
    result = started.imported
    if not started.behaviours:
        return "" if started.existed else "run --freeze"
    if result and {each.behaviour for each in result.added} - set(result.one_sided):
        return "run --freeze"
    return f"generate --behaviour {started.behaviours[0]} --level 1"
