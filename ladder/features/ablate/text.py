"""What `ablate` found, for the terminal."""

from collections.abc import Iterator
from itertools import groupby

from ladder.core.text import clean, counted, listed, shorten
from ladder.features import terminal
from ladder.features.ablate.ablate import Ablation, Section

_MAY_MATTER = (
    "A section that no scenario needs may still matter: the scenarios may not test what it is for."
)
_COVERED = (
    "* It can go only while a section that is not needed stays, since they cover for each other."
)
_MOST_NAMED = 4


def _headline(found: Ablation) -> str:
    needed = [each for each in found.sections if each.needed_by]
    every = counted(len(found.sections), "section")
    if not found.finished:
        return f"It stopped before the end, with {len(needed):,} of {every} shown to be needed."
    if not needed and found.exit_code:
        return f"None of {every} was shown to be needed, but the scenarios could not settle that."
    if not needed:
        return f"The scenarios pass on {found.tier} without any of {every}, so they test none."
    tokens = [sum(each.tokens for each in own) for own in (needed, found.sections)]
    return (
        f"On {found.tier}, the scenarios need {len(needed):,} of {every}: "
        f"about {tokens[0]:,} of {counted(tokens[1], 'token')}."
    )


def _row(each: Section, unneeded: str) -> tuple[str, str, str]:
    needed = listed(each.needed_by, terminal.most(_MOST_NAMED)) + " *" * each.covered
    title = shorten(clean(each.title), terminal.width() // 2)
    return title, f"{each.tokens:,}", clean(needed) or terminal.dim(unneeded)


def _tables(found: Ablation) -> Iterator[str]:
    unneeded = "-" if found.finished and not found.unexplained else "not known"
    for part, own in groupby(found.sections, lambda each: each.part):
        yield terminal.table([_row(e, unneeded) for e in own], (clean(part), "tokens", "needed by"))


def _notes(found: Ablation) -> Iterator[str]:
    if any(each.covered for each in found.sections):
        yield _COVERED
    if found.finished and not all(each.needed_by for each in found.sections):
        yield _MAY_MATTER
    if found.failing:
        names = listed(found.failing, _MOST_NAMED)
        yield f"These fail with the whole wording, so what they need is not known: {names}."
    if found.unexplained:
        names = listed(found.unexplained, _MOST_NAMED)
        yield f"No trimmed wording was written, since these may do worse on it: {names}."
    yield from found.notices
    spent = counted(found.spend.attempts, "trial"), terminal.cost(found.spend.usage)
    yield f"Spent {', '.join(filter(None, spent))}."


def _written(found: Ablation) -> str:
    if not (found.wording and found.diff_file):
        return ""
    said = "The needed sections were tested together, and broke nothing. Your files are unchanged."
    return (
        f"{terminal.wrap(said)}\nWrote {clean(terminal.shell_path(found.wording))}\n"
        f"Next: read {clean(terminal.shell_path(found.diff_file))}"
    )


def render(found: Ablation) -> str:
    notes = "\n".join(map(terminal.wrap, _notes(found)))
    return terminal.blocks(
        terminal.answer(_headline(found)), *_tables(found), notes, _written(found)
    )
