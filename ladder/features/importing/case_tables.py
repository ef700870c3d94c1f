"""Cases from tables: trigger sets, skill-creator's evals.json, and plain CSV, JSONL or YAML.

A row's side comes from its label, else from the name of its list, else from `--side`, else from
the skill that it expects. Only a row of evals.json that says nothing is taken for a positive.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve, frozen

from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.suite import SIDES, Side
from ladder.features.importing import unread_formats
from ladder.features.importing.cases import (
    HELD_OUT,
    EvalCase,
    FoundCases,
    Hints,
    SkippedCase,
    input_files,
    judged,
    named_holdout,
)
from ladder.files import yaml
from ladder.files.outcomes import truth
from ladder.files.table import ColumnError, Table, TableRow, normalised, read_tables

_PROMPTS = ("prompt", "query", "text", "input", "question", "request", "message", "utterance")
_OTHER_PROMPTS = ("user prompt", "user query", "user input", "user message", "value")
_LABELS = ("should trigger", "should fire", "should activate", "should invoke", "side")
_LOOSE_LABELS = ("label", "trigger", "triggers", "expected", "expect", "expected trigger", "type")
"""These are label columns only if they hold labels, since `expected` may be the expected output."""
_REPLY_CHECKS = re.compile(r"__expected\d*", re.IGNORECASE)
_SKILLS = ("skill", "skill name", "target skill")
_EXPECTED_SKILLS = ("expected skill", "expect skill")
_FORBIDDEN = ("forbidden skill", "forbidden skills", "not skill", "not skills")
_ALTERNATIVES = (
    "acceptable alternative",
    "acceptable alternatives",
    "acceptable skills",
    "also acceptable",
)
_CUES = ("cue", "why", "reason", "rationale", "note", "notes", "comment")
_EXPECTATIONS = ("expectations", "assertions", "expected output")
_TUNED_ON = frozenset({"", "train", "training", "dev", "val", "validation", "runset", "scenarios"})
_NO_SKILL = frozenset(
    {"", "none", "null", "nil", "na", "no", "false", "neither", "nothing", "noskill", "noskills"}
)
_SOME_SKILL = frozenset({"any", "either", "both", "ambiguous", "unknown"})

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


def _labelled_side(label: str, column: str) -> Side | None:
    if label and normalised(column) in map(normalised, _EXPECTED_SKILLS):
        return "negative" if normalised(label) in _NO_SKILL else "positive"
    stated = truth({"+": "yes", "-": "no"}.get(label, label))
    if stated is None:
        return _named_side(label)
    # Under `should_not_trigger`, true marks a negative.
    return "positive" if stated != (_named_side(column) == "negative") else "negative"


def _first(table: Table, *names: str) -> str | None:
    return next(iter(table.named(*names)), None)


@frozen
class _ColumnRoles:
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
    split: str | None
    pair: str | None
    cue: str | None
    files: str | None
    data: tuple[str, ...]

    def unused(self, table: Table) -> list[str]:
        used = {*self.prompts, self.label, self.skill, self.split, self.pair, self.cue, self.files}
        used |= {self.expected, *self.forbidden, *self.alternatives, *self.data}
        return [column for column in table.columns if column not in used]


def _column_roles(table: Table, hints: Hints) -> _ColumnRoles:
    sides = {column: side for column in table.columns if (side := _named_side(column))}
    both = sorted(sides.values()) == sorted(SIDES) and not table.named(*_PROMPTS)
    skill = table.find(*_SKILLS, flag="--skill-column", chosen=hints.skill_column)
    expected = None if skill else table.find(*_EXPECTED_SKILLS, flag="--skill-column")
    prompts: dict[str, Side | None]
    if both and hints.prompt_column is None:
        prompts, label = dict(sides), None
    else:
        side = _unlabelled_side(table, hints)
        prompts = {_prompt_column(table, hints): side}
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
    roles = _ColumnRoles(
        prompts,
        label,
        skill or expected,
        routed=expected is not None,
        expected=_first(table, *_EXPECTED_SKILLS) if _only_wrapped(table, hints) else None,
        forbidden=(*forbidden, *table.named(*_FORBIDDEN)) if hints.triggered else (),
        alternatives=tuple(table.named(*_ALTERNATIVES)) if hints.triggered else (),
        split=_first(table, "holdout", "held out", "split", *sets),
        pair=_first(table, "pair", "pair id"),
        cue=_first(table, *_CUES),
        files=_first(table, "files"),
        data=tuple(table.named(*_EXPECTATIONS)),
    )
    # With no trigger, checks need the rest of the row, such as the expected answer.
    return roles if hints.triggered else evolve(roles, data=(*roles.data, *roles.unused(table)))


def _prompt_column(table: Table, hints: Hints) -> str:
    flag, chosen = "--prompt-column", hints.prompt_column
    if table.columns == ("value",):
        return "value"
    found = table.find(*_PROMPTS, *_OTHER_PROMPTS, flag=flag, chosen=chosen)
    return found or table.column("prompt", "query", flag=flag)


def _label_column(table: Table, hints: Hints, needed: bool, otherwise: str | None) -> str | None:
    flag = "--label-column"
    wrapped = _only_wrapped(table, hints)
    loose = table.named(*_LOOSE_LABELS) if hints.triggered or wrapped else []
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
    if found or not (needed or doubtful):
        return found
    # Take sides from the expected skill only if no other column looks like a label.
    others = set(table.columns) - {otherwise, *table.named("id", *_PROMPTS)}
    if otherwise and not any(_holds_labels(table, each) for each in others):
        return otherwise
    if answers := next(filter(_REPLY_CHECKS.fullmatch, table.columns), None):
        problem = f"{answers!r} holds promptfoo's checks on the reply, which are not trigger labels"
        remedy = f"name the label with {flag}, or give every row's --side"
        raise ColumnError(table.path, f"{problem}; {remedy}")
    return table.column("should_trigger", "label", flag=f"{flag}, or give every row's --side")


def _states(column: str, wrapped: bool) -> bool:
    """Whether a column that is named for a side says what should happen."""
    return bool(re.search("should|must|neg" if wrapped else "should|must", normalised(column)))


def _holds_labels(table: Table, column: str) -> bool:
    """Whether at least half of the filled cells are labels. An answer may be `0` or `no` too."""
    if _REPLY_CHECKS.fullmatch(column):
        return False
    cells = [row.text(column) for row in table.rows if row.text(column)]
    return 2 * sum(bool(_labelled_side(cell, column)) for cell in cells) >= len(cells) > 0


def _list_side(table: Table) -> Side | None:
    return next(filter(None, map(_named_side, reversed(table.keys))), None)


def _unlabelled_side(table: Table, hints: Hints) -> Side | None:
    if side := _list_side(table) or hints.side:
        return side
    return "positive" if _only_wrapped(table, hints) or not hints.triggered else None


def _only_wrapped(table: Table, hints: Hints) -> bool:
    """Whether rows are positives only because they are the tasks of skill-creator's evals.json."""
    return table.keys == ("evals",) and "skill_name" in table.about and not hints.side


def read(path: Path, hints: Hints) -> FoundCases:
    if hints.prompt_column is None and hints.label_column is None:
        unread_formats.refuse(path)
    tables = read_tables(path)
    wanted = [*_PROMPTS, *_OTHER_PROMPTS[:-1], hints.prompt_column or "prompt", "positive"]
    of_cases = [t for t in tables if _list_side(t) or t.named(*wanted) or _declares_holdout(t)]
    of_cases = of_cases or tables
    reading = FoundCases()
    for table in tables:
        if any(table is each for each in of_cases):
            reading.extend(_read_table(table, hints))
        else:
            reason = "the list has no prompt column, and its name is not that of a side"
            reading.skipped.append(SkippedCase(f"{path.name}, {'.'.join(table.keys)}", reason))
    if named_holdout(path) and not any(case.held_out for case in reading.cases):
        return evolve(reading, cases=[evolve(case, held_out=True) for case in reading.cases])
    return reading


def _declares_holdout(table: Table) -> bool:
    marked = [
        key for key, value in table.about.items() if normalised(key) != "test" and truth(value)
    ]
    names = [normalised(key) for key in (*table.keys, *marked, str(table.about.get("split")))]
    return any(name in HELD_OUT or name.startswith(("holdout", "heldout")) for name in names)


def _read_table(table: Table, hints: Hints) -> FoundCases:
    roles = _column_roles(table, hints)
    reading = FoundCases()
    named = dict.fromkeys(row.text(roles.skill) for row in table.rows if _is_positive(row, roles))
    # A sheet may spell the skill `pdf-forms` as "PDF Forms".
    shipped = {normalised(name): name for name in hints.skills}
    vague = _SOME_SKILL - set(shipped)
    skills = tuple(name for name in named if normalised(name) not in _NO_SKILL | vague)
    for row, column, place in _prompt_cells(table, roles):
        try:
            case = _case(table, roles, row, column, place)
            if case.side == "positive" and normalised(row.text(roles.skill)) in vague:
                raise Invalid(f"its {roles.skill} does not say which skill; write a name, or none")
            own = _skills(table, roles, row, case.side, skills)
            case = evolve(case, skills=tuple(shipped.get(normalised(name), name) for name in own))
            case = _allowing(case, _listed_skills(row, roles.alternatives, shipped), hints)
            barred = _listed_skills(row, roles.forbidden, shipped)
            if case.side == "positive" and set(barred) & set(case.skills or hints.watched):
                raise Invalid("it both expects and forbids one skill")
            case = evolve(case, require=tuple({"not": {"skill": name}} for name in barred))
            if hints.judge:
                case = evolve(case, require=(*case.require, *judged(_rubrics(case), hints.judge)))
            reading.cases.append(case)
        except Invalid as error:
            reading.skipped.append(SkippedCase(place, str(error)))
    if not hints.judge and any(map(_rubrics, reading.cases)):
        note = "expectations are kept under `data:`, and graded only if imported with --judge TIER"
        reading.notes.append(f"{table.path.name}: {note}")
    if unused := roles.unused(table):
        reading.notes.append(f"{table.path.name}: columns not used: {', '.join(unused)}")
    return reading


def _prompt_cells(table: Table, roles: _ColumnRoles) -> Iterator[tuple[TableRow, str, str]]:
    """Each prompt's row, its column, and its place for use in messages."""
    for row in table.rows:
        for column in roles.prompts:
            which = column if len(roles.prompts) > 1 else ""
            parts = (table.path.name, ".".join(table.keys), row.place, which)
            yield row, column, ", ".join(filter(None, parts))


def _is_positive(row: TableRow, roles: _ColumnRoles) -> bool:
    label = _labelled_side(row.text(roles.label), roles.label or "")
    return label == "positive" if label else "positive" in roles.prompts.values()


def _case(table: Table, roles: _ColumnRoles, row: TableRow, column: str, place: str) -> EvalCase:
    # A list may mix records with plain prompts.
    column = "value" if list(row.cells) == ["value"] else column
    if isinstance(row.cells.get(column), dict | list):
        raise Invalid("its prompt is a list or a mapping, not text; in YAML, put it in quotes")
    if not row.text(column):
        raise Invalid("it has no prompt")
    if re.search(r"[\ud800-\udfff]", row.text(column)):
        raise Invalid("its prompt holds half of a character, as when an emoji is cut; remove it")
    pair = row.place if len(roles.prompts) > 1 else row.text(roles.pair)
    return EvalCase(
        place,
        row.text(column),
        _side(table, roles, row, roles.prompts.get(column, _list_side(table))),
        pair=f"{table.path}: {pair}" if pair else "",
        labelled=bool(roles.label or _list_side(table) or len(roles.prompts) > 1),
        held_out=_held_out(row, roles.split) or _declares_holdout(table),
        cue=row.text(roles.cue),
        files=input_files(_texts(row.cells.get(roles.files or "")), table.path.resolve().parent),
        data={key: yaml.typed(row.cells[key]) for key in roles.data if row.text(key)},
    )


def _side(table: Table, roles: _ColumnRoles, row: TableRow, otherwise: Side | None) -> Side:
    label = row.text(roles.label)
    if roles.label and roles.label == roles.skill and not label:
        if roles.label not in row.cells:
            raise Invalid(f"it has no {roles.label}; write a skill's name, or none")
        return "negative"
    if not label and roles.expected and roles.expected in row.cells:
        wanted, tested = (normalised(row.text(each)) for each in (roles.expected, roles.skill))
        if wanted in _NO_SKILL or tested not in ("", wanted):
            return "negative"
    side = _labelled_side(label, roles.label or "") if label else otherwise
    if side is None:
        shown = f" {label!r}" if re.fullmatch(r"\S{1,12}", label) else ""
        problem = f"its label{shown} is not true or false" if label else "it has no label"
        raise Invalid(f"{problem}; write true, false, positive or negative")
    if _list_side(table) not in (side, None):
        raise Invalid(f"it is labelled {side}, but its list is of the other side")
    return side


def _held_out(row: TableRow, column: str | None) -> bool:
    value = row.text(column)
    if normalised(column or "") in HELD_OUT and truth(value) is not None:
        return bool(truth(value))
    if normalised(value) not in HELD_OUT | _TUNED_ON:
        raise Invalid(f"its {column} is not one of train, dev, validation, test and holdout")
    return normalised(value) in HELD_OUT


def _skills(
    table: Table, roles: _ColumnRoles, row: TableRow, side: Side, positives: tuple[str, ...]
) -> tuple[str, ...]:
    """The skills whose use triggers this row. `positives` are those that positive rows expect."""
    declared = table.about.get("skill_name") or table.about.get("skill")
    default = (declared.strip(),) if isinstance(declared, str) and declared.strip() else ()
    own = row.text(roles.skill)
    if side == "positive":
        return default if normalised(own) in _NO_SKILL else (own,)
    if normalised(own) in _NO_SKILL or (roles.routed and own not in positives):
        return default or positives
    if roles.routed and len(positives) > 1:
        raise Invalid(
            f"it is a negative that expects {own}, which may be the skill to avoid or the one to "
            f"use instead; if the first, give --skill-column {roles.skill}"
        )
    return (own,)


def _listed_skills(row: TableRow, columns: tuple[str, ...], shipped: dict[str, str]) -> list[str]:
    """The skills in these cells, each of which holds a list, or names with commas between."""
    found = []
    for column in columns:
        for part in re.split(r"[,;|]", ",".join(_texts(row.cells.get(column)))):
            name = shipped.get(normalised(part), part.strip())
            if normalised(name) in _NO_SKILL:
                continue
            if truth(name) or not re.fullmatch(r"\w[\w.:-]*", name):
                raise Invalid(f"its {column} is not a skill's name, or a list of them")
            found.append(name)
    return found


def _allowing(case: EvalCase, alternatives: list[str], hints: Hints) -> EvalCase:
    """An alternative satisfies a positive, and does not fail a negative."""
    if not alternatives:
        return case
    tested = case.skills or hints.watched
    if not tested:
        raise Invalid("it names an alternative, but no skill that it is an alternative to")
    if case.side == "positive":
        return evolve(case, skills=tuple(dict.fromkeys((*tested, *alternatives))))
    if rest := tuple(name for name in tested if name not in alternatives):
        return evolve(case, skills=rest)
    raise Invalid("it is a negative that accepts the skill under test, so it could not fail")


def _texts(value: Json) -> list[str]:
    """The texts in a cell, which may hold one or a list, each plain or as `{text: ...}`."""
    items = value if isinstance(value, list) else [value]
    texts = (item.get("text", item) if isinstance(item, dict) else item for item in items)
    return [str(text).strip() for text in texts if text is not None and str(text).strip()]


def _rubrics(case: EvalCase) -> list[str]:
    """What a judge should grade: the case's expectations, or else its expected output."""
    found = {normalised(key): _texts(value) for key, value in case.data.items()}
    return next(filter(None, (found.get(normalised(name)) for name in _EXPECTATIONS)), [])
