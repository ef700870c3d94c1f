"""What `run --against` found, as GitHub's Markdown for a pull request's comment.

It holds no error's text, since GitHub masks no secret in a comment.
"""

from collections.abc import Sequence

from ladder.core.text import capped, listed, shorten
from ladder.documents.markdown_text import (
    as_code,
    as_sentence,
    as_table,
    as_words,
    folded_diff,
)
from ladder.features import terminal
from ladder.features.run import against_text as text
from ladder.features.run.difference import Against, Change

_MOST_ROWS = 20
_LONGEST = 200
_SYMBOLS = {"fail": "❌", "inconclusive": "⚠️", "pass": "✅"}


def _table(rows: Sequence[Sequence[str]]) -> str:
    shown = [[as_words(shorten(cell, _LONGEST)) for cell in row] for row in rows[: _MOST_ROWS + 1]]
    rest = capped([""] * (len(rows) - 1), _MOST_ROWS)[_MOST_ROWS:]
    return terminal.blocks(as_table(shown), *rest) if len(rows) > 1 else ""


def _changes(found: Against, title: str, changes: Sequence[Change]) -> str:
    rows = [
        (text.name(found, each), *text.counts(each), text.reason(each, whole=False))
        for each in changes
    ]
    return _table([(title, "base", "now", "why"), *rows])


def render(found: Against) -> str:
    word, status = text.CONCLUSIONS[found.conclusion]
    groups = {title: text.of_verdict(found, verdict) for verdict, title in text.GROUPS.items()}
    failing = [as_code(text.name(found, each)) for each in text.of_verdict(found, "failing")]
    tiers = listed([*map(as_code, found.tiers)], 5)
    notices = capped([shorten(each, 600) for each in found.notices], 10)
    parts = (
        f"## {_SYMBOLS[status]} {word.rstrip('.')}",
        f"{text.headline(found)} The base is {as_code(found.base)}, on {tiers}.",
        *(_changes(found, title, own) for title, own in groups.items()),
        text.KEY if any(each.rounds for own in groups.values() for each in own) else "",
        f"Failed on both wordings: {listed(failing, _MOST_ROWS)}" if failing else "",
        _table(text.check_rows(found)),
        folded_diff(found.diff),
        _table(text.costs(found)),
        ""
        if found.finished
        else "A budget or an outage stopped it; the command's output says which.",
        *map(as_sentence, notices),
        text.account(found),
    )
    return terminal.blocks(*parts) + "\n"
