"""Which column of a table of cases holds the prompt, the label, the skill and the rest."""

import re

from attrs import frozen

from ladder.core.suite import SIDES, Side
from ladder.features.importing.cases import (
    HELD_OUT,
    Hints,
)
from ladder.files.outcomes import truth
from ladder.files.table import ColumnError, Table, normalised

PROMPTS = ("prompt", "query", "text", "input", "question", "request", "message", "utterance")
OTHER_PROMPTS = ("user prompt", "user query", "user input", "user message", "value")
_LABELS = ("should trigger", "should fire", "should activate", "should invoke", "side")
_LOOSE_LABELS = ("label", "trigger", "triggers", "expected", "expect", "expected trigger", "type")
"""These are label columns only if they hold labels, since `expected` may be the expected output."""
_SKILLS = ("skill", "skill name", "target skill")
_EXPECTED_SKILLS = ("expected skill", "expect skill")
_FORBIDDEN = ("forbidden skill", "forbidden skills", "not skill", "not skills")
_ALTERNATIVES = (
    "acceptable alternative",
    "acceptable alternatives",
    "acceptable skills",
    "also acceptable",
)
_OWNERS = ("belongs to", "owner")
_CUES = ("cue", "why", "reason", "rationale", "note", "notes", "comment")
EXPECTATIONS = ("expectations", "assertions", "expected output")
NO_SKILL = frozenset(
    {"", "none", "null", "nil", "na", "no", "false", "neither", "nothing", "noskill", "noskills"}
)

_VERB = r"(trigger|fire|activate|invoke)[sd]?(ed)?"
_LIST = r"(prompts|queries|cases|examples|tests)?"
_ACT = rf"({_VERB}|use|load)(the)?(skill)?"
_SIDE_WORD = re.compile(r"trigger|activat|invo[kc]|fire|negative|positive")
_SIDE_NAMES: dict[Side, re.Pattern[str]] = {
    "positive": re.compile(rf"(pos|positives?|{_VERB}|(skill)?(should|must){_ACT}){_LIST}"),
    "negative": re.compile(
        rf"(neg|(hard)?negatives?|near(neighbou?rs?|miss(es)?)"
        rf"|(should|must|do)?(not|nt|no|non){_VERB}|(skill)?(should|must)(not|nt){_ACT}){_LIST}"
    ),
}


def _named_side(name: str) -> Side | None:
    return next((side for side in SIDES if _SIDE_NAMES[side].fullmatch(normalised(name))), None)


def labelled_side(label: str, column: str) -> Side | None:
    if label and normalised(column) in map(normalised, _EXPECTED_SKILLS):
        return "negative" if normalised(label) in NO_SKILL else "positive"
    stated = truth({"+": "yes", "-": "no"}.get(label, label))
    if stated is None:
        return _named_side(label)
    # Under `should_not_trigger`, true marks a negative.
    return "positive" if stated != (_named_side(column) == "negative") else "negative"


def _first(table: Table, *names: str) -> str | None:
    return next(iter(table.named(*names)), None)


@frozen
class ColumnRoles:
    """Which column of one table means what."""

    prompts: dict[str, Side | None]
    """The prompt column, or one for each side. Each maps to the side of its unlabelled rows."""
    label: str | None
    skill: str | None
    routed: bool
    """True if the `skill` column names the right skill to use, which may not be the one tested."""
    expected: str | None
    """The column of expected skills, if it may make a negative of a row that has no label."""
    forbidden: tuple[str, ...]
    """Columns of skills that the row must not use, whatever its side."""
    alternatives: tuple[str, ...]
    """Columns of skills that the row may use."""
    owner: str | None
    """The column that says which skill a negative's prompt is for."""
    split: str | None
    pair: str | None
    cue: str | None
    files: str | None

    def spare(self, table: Table) -> list[str]:
        """The columns with no role, which become the scenario's data."""
        used = {*self.prompts, self.label, self.skill, self.split, self.pair, self.cue, self.files}
        used |= {self.expected, self.owner, *self.forbidden, *self.alternatives}
        return [column for column in table.columns if column not in used]


def roles_of(table: Table, hints: Hints) -> ColumnRoles:
    sides = {column: side for column in table.columns if (side := _named_side(column))}
    both = sorted(sides.values()) == sorted(SIDES) and not table.named(*PROMPTS)
    skill = table.find(*_SKILLS, flag="--skill-column", chosen=hints.skill_column)
    expected = None if skill else table.find(*_EXPECTED_SKILLS, flag="--skill-column")
    prompts: dict[str, Side | None]
    if both and hints.prompt_column is None:
        prompts, label = dict(sides), None
    else:
        side = _unlabelled_side(table, hints)
        prompts = {prompt_column(table, hints): side}
        label = _label_column(table, hints, needed=side is None, otherwise=expected)
    # A `set` column may just name groups. It is a split only if some row is held out.
    sets = [
        c for c in table.named("set") if any(normalised(r.text(c)) in HELD_OUT for r in table.rows)
    ]
    forbidden = [
        column
        for column, side in sides.items()
        if side == "negative"
        and column not in (label, *prompts)
        and _states(column, wrapped=False)
        and not _holds_labels(table, column)
    ]
    return ColumnRoles(
        prompts,
        label,
        skill or expected,
        routed=expected is not None,
        expected=_first(table, *_EXPECTED_SKILLS) if _only_wrapped(table, hints) else None,
        forbidden=(*forbidden, *table.named(*_FORBIDDEN)) if hints.triggered else (),
        alternatives=tuple(table.named(*_ALTERNATIVES)) if hints.triggered else (),
        owner=_first(table, *_OWNERS, *_EXPECTED_SKILLS) if hints.many else None,
        split=_first(table, "holdout", "held out", "split", *sets),
        pair=_first(table, "pair", "pair id"),
        cue=_first(table, *_CUES),
        files=_first(table, "files"),
    )


def prompt_column(table: Table, hints: Hints) -> str:
    flag, chosen = "--prompt-column", hints.prompt_column
    if table.columns == ("value",):
        return "value"
    found = table.find(*PROMPTS, *OTHER_PROMPTS, flag=flag, chosen=chosen)
    return found or table.column("prompt", "query", flag=flag)


def _label_column(table: Table, hints: Hints, needed: bool, otherwise: str | None) -> str | None:
    flag = "--label-column"
    wrapped = _only_wrapped(table, hints)
    loose = table.named(*_LOOSE_LABELS) if hints.triggered or wrapped else []
    answers = _answer_columns(table)
    loose = [column for column in loose if column not in answers]
    # Beside a usual label, a column such as `triggered` is what some run observed.
    usual = table.named(*_LABELS) or any(_holds_labels(table, column) for column in loose)
    if hints.triggered or wrapped:
        sided = [column for column in table.columns if _named_side(column) and not usual]
        loose += [*table.named("should not trigger"), *(c for c in sided if _states(c, wrapped))]
    holding = [column for column in loose if _holds_labels(table, column)]
    found = table.find(*_LABELS, *holding, flag=flag, chosen=hints.label_column)
    doubtful = wrapped and any(
        _SIDE_WORD.search(normalised(each)) and _holds_labels(table, each) for each in table.columns
    )
    for column in answers if wrapped and not found else ():
        cells = [row.text(column) for row in table.rows if row.text(column)]
        if cells and all(labelled_side(cell, column) for cell in cells):
            problem = f"{column!r} may hold the right answers, or whether the skill should be used"
            remedy = f"if the first, give --side positive, and if the second, {flag} {column}"
            raise ColumnError(table.path, f"{problem}; {remedy}")
    if found or not (needed or doubtful):
        return found
    # Take sides from the expected skill only if no other column looks like a label.
    others = set(table.columns) - {otherwise, *table.named("id", *PROMPTS)}
    if otherwise and not any(_holds_labels(table, each) for each in others):
        return otherwise
    return table.column("should_trigger", "label", flag=f"{flag}, or give every row's --side")


def _answer_columns(table: Table) -> list[str]:
    """In evals.json, `expected: no` may be a task's answer. `expected: no_trigger` is a label."""
    columns = table.named("expected", "expect") if _is_evals_json(table) else []
    return [c for c in columns if not any(_named_side(row.text(c)) for row in table.rows)]


def _states(column: str, wrapped: bool) -> bool:
    """Whether a column that is named for a side says what should happen."""
    return bool(re.search("should|must|neg" if wrapped else "should|must", normalised(column)))


def _holds_labels(table: Table, column: str) -> bool:
    """Whether at least half of the filled cells are labels. An answer may be `0` or `no` too."""
    cells = [row.text(column) for row in table.rows if row.text(column)]
    return 2 * sum(bool(labelled_side(cell, column)) for cell in cells) >= len(cells) > 0


def list_side(table: Table) -> Side | None:
    return next(filter(None, map(_named_side, reversed(table.keys))), None)


def sheet_gives_side(table: Table, hints: Hints) -> bool:
    """A sheet named `Triggers` may hold both sides, so labels come before its name."""
    if not _named_side(table.sheet) or table.named(*_EXPECTED_SKILLS):
        return False
    return not _label_column(table, hints, needed=False, otherwise=None)


def _unlabelled_side(table: Table, hints: Hints) -> Side | None:
    if side := list_side(table) or hints.side:
        return side
    return "positive" if _only_wrapped(table, hints) or not hints.triggered else None


def _only_wrapped(table: Table, hints: Hints) -> bool:
    """Whether rows are positives only because they are the tasks of skill-creator's evals.json."""
    return _is_evals_json(table) and not hints.side


def _is_evals_json(table: Table) -> bool:
    return table.keys == ("evals",) and "skill_name" in table.about
