"""A comparison as GitHub's Markdown, for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from ladder.core.text import capped, counted
from ladder.documents.markdown_text import (
    as_code,
    as_sentence,
    as_table,
    as_words,
    folded,
    folded_diff,
)
from ladder.features import findings_text, terminal
from ladder.features.compare import words
from ladder.features.compare.records import Comparison, Difference

_MOST = 20
"""Of any list, so that the whole stays within GitHub's limit for a comment."""


def comparison_markdown(comparison: Comparison) -> str:
    word, _ = words.CONCLUSIONS[comparison.conclusion]
    shown, others = words.leading(comparison)
    head, *arms = words.costs(comparison)
    faults = capped(list(_faults(comparison)), _MOST, "- and {} more")
    blocks = terminal.blocks(
        f"**{word}.** {as_sentence(words.answer(comparison))}",
        "\n".join(capped(list(_notes(comparison)), _MOST, "- and {} more")),
        *(_level(where, own) for where, own in shown),
        words.KEY * bool(shown),
        "\n".join(_rest(comparison, others)),
        folded_diff(comparison.diff or ""),
        as_table([head, *((as_words(name), *cells) for name, *cells in arms)]),
        folded("Findings", "\n".join(faults)),
    )
    return f"{blocks}\n"


def _names(names: Sequence[str]) -> str:
    return ", ".join(capped([as_code(name) for name in names], _MOST))


def _notes(comparison: Comparison) -> Iterator[str]:
    for doubt, places in words.doubts(comparison).items():
        yield f"- {_names(places)}: {as_sentence(doubt)}" if places else f"- {as_sentence(doubt)}"
    for title, names in words.flips(comparison):
        yield f"- {as_words(title)}: {_names(names)}"
    if fallen := words.fallen(comparison):
        yield f"- {words.STATUS_FELL}: {_names(fallen)}"


def _level(where: str, differences: Sequence[Difference]) -> str:
    def name(each: Difference) -> str:
        return "- " * bool(each.criterion) + as_words(words.label(each))

    rows = [(name(each), *words.figures(each)) for each in differences]
    return as_table([(as_words(where), *words.HEADERS), *rows])


def _rest(comparison: Comparison, levels: int) -> Iterator[str]:
    for word, _, own in words.by_conclusion(comparison) if comparison.behaviours[1:] else ():
        yield f"- {word}: {_names(own)}"
    if levels:
        yield f"- `--html` and `--json` have the {counted(levels, 'level')} not shown here."


def _faults(comparison: Comparison) -> Iterator[str]:
    for finding, places in findings_text.alike(words.faults(comparison)).items():
        where = as_words(findings_text.places_text(places, comparison.many))
        said = f"{as_sentence(finding.message)} {as_sentence(finding.remedy)}"
        yield f"- **{finding.status}** {f'({where}) ' if where else ''}{said}"
