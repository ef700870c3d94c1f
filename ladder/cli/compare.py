"""`ladder compare`."""

from pathlib import Path

import click

from ladder.cli import documents, elsewhere, options

_EXIT_CODES = {"worse": 1, "unreadable": 3}
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".eval", ".yaml", ".yml")


def _is_file(arm: str) -> bool:
    # A misspelt file should be reported as missing, and not as an unknown wording.
    return Path(arm).suffix.lower() in _SUFFIXES or (Path(arm).is_file() and not arm.isalnum())


@click.command("compare")
@click.argument("base", shell_complete=options.complete_tiers)
@click.argument("candidate", shell_complete=options.complete_tiers)
@options.levels
@options.tiers
@elsewhere.layout
@documents.html
@documents.open_page
@options.as_json
def command(
    base: str,
    candidate: str,
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    columns: tuple[str, ...],
    max_score: float | None,
    pass_at: float | None,
    html: str | None,
    open_page: bool,
    as_json: bool,
) -> None:
    """Say whether a change did anything. Exits 1 on a regression, and 3 if it cannot be read.

    An arm is a run (7, or 7,8), a tier, or a wording: current, previous, none, a variant's folder
    or a hash from `ladder history`. Two files of graded rows, or Inspect logs, need no suite.

    \b
    Example: ladder compare previous current --level 2
    """
    from ladder.features.compare.compare import compare_stored
    from ladder.features.compare.comparison import Arm, compare
    from ladder.features.compare.text import render

    documents.check_targets([documents.STDOUT if as_json else None], html, open_page)
    if _is_file(base) or _is_file(candidate):
        ours, theirs = (
            Arm(path, elsewhere.read(path, levels, tiers, columns, max_score, pass_at))
            for path in (base, candidate)
        )
        found = compare(ours, theirs)
    else:
        elsewhere.refuse_layout(columns, max_score, pass_at)
        found = compare_stored(options.open_suite(), base, candidate, levels, tiers)
    if html or open_page:
        from ladder.documents.html.comparison import comparison_page

        documents.write_page(comparison_page(found), html, open_page)
    if html != documents.STDOUT:
        options.emit(found, render, as_json)
    click.get_current_context().exit(_EXIT_CODES.get(found.conclusion, 0))
