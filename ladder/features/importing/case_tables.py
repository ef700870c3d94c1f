"""Cases from tables: trigger sets, skill-creator's evals.json, and plain CSV, Excel or YAML.

A row's side comes from its label, else from the name of its list, else from `--side`, else from
the skill that it expects. Only a row of evals.json that says nothing is taken for a positive.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from attrs import evolve

from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.suite import Side
from ladder.features.importing.cases import (
    HELD_OUT,
    EvalCase,
    FoundCases,
    Hints,
    SkippedCase,
    input_files,
    judged,
)
from ladder.features.importing.column_roles import (
    EXPECTATIONS,
    NO_SKILL,
    OTHER_PROMPTS,
    PROMPTS,
    ColumnRoles,
    labelled_side,
    list_side,
    roles_of,
    sheet_gives_side,
)
from ladder.files import yaml
from ladder.files.blanks import as_id
from ladder.files.outcomes import truth
from ladder.files.table import Table, TableRow, normalised

_TUNED_ON = frozenset({"", "train", "training", "dev", "val", "validation", "runset", "scenarios"})
_SOME_SKILL = frozenset({"any", "either", "both", "ambiguous", "unknown"})
_SHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|NAME\?)")
Reader: TypeAlias = Callable[[Table, Hints], FoundCases]


def read(tables: Sequence[Table], hints: Hints, reader: Reader) -> FoundCases:
    """The lists or sheets of one file. `reader` reads each that holds cases."""
    tables = [_keyed(table, tables, hints) for table in tables]
    wanted = [*PROMPTS, *OTHER_PROMPTS[:-1], hints.prompt_column or "prompt", "positive"]
    of_cases = [t for t in tables if list_side(t) or t.named(*wanted) or _declares_holdout(t)]
    of_cases = of_cases or tables
    reading = FoundCases()
    for table in tables:
        name = table.path.name
        reading.notes.extend(f"{name}: {note}" for note in table.notes)
        if any(table is each for each in of_cases):
            reading.extend(reader(table, hints))
        else:
            kind, own = ("sheet", table.sheet) if table.sheet else ("list", ".".join(table.keys))
            reason = f"the {kind} has no prompt column, and its name is not that of a side"
            reading.skipped.append(SkippedCase(f"{name}, {own}", reason))
    return reading


def _keyed(table: Table, tables: Sequence[Table], hints: Hints) -> Table:
    """A sheet's name, like a list's, may give its side or hold it out."""
    if not table.sheet:
        return table
    # `Test` is a split only beside a sheet such as `Train`.
    split = any(normalised(each.sheet) in _TUNED_ON for each in tables)
    named = evolve(table, keys=(table.sheet,))
    held = _declares_holdout(named) and (split or normalised(table.sheet) != "test")
    return named if held or sheet_gives_side(table, hints) else table


def _declares_holdout(table: Table) -> bool:
    marked = [
        key for key, value in table.about.items() if normalised(key) != "test" and truth(value)
    ]
    names = [normalised(key) for key in (*table.keys, *marked, str(table.about.get("split")))]
    return any(name in HELD_OUT or name.startswith(("holdout", "heldout")) for name in names)


def read_rows(
    table: Table,
    hints: Hints,
    finished: Callable[[TableRow, EvalCase], EvalCase] = lambda _, case: case,
) -> FoundCases:
    """`finished` adds to a row's case, or raises `Invalid` to have it skipped."""
    unjudged = False
    roles = roles_of(table, hints)
    reading = FoundCases()
    named = dict.fromkeys(row.id(roles.skill) for row in table.rows if _is_positive(row, roles))
    # A sheet may spell the skill `pdf-forms` as "PDF Forms".
    shipped = {normalised(name): name for name in hints.skills}
    vague = _SOME_SKILL - set(shipped)
    skills = tuple(name for name in named if normalised(name) not in NO_SKILL | vague)
    for row, column, place in _prompt_cells(table, roles):
        try:
            case = _case(table, roles, row, column, place)
            if case.side == "positive" and normalised(row.id(roles.skill)) in vague:
                raise Invalid(f"its {roles.skill} does not say which skill; write a name, or none")
            own = _skills(table, roles, row, case.side, skills)
            case = evolve(case, skills=tuple(shipped.get(normalised(name), name) for name in own))
            case = _allowing(case, _listed_skills(row, roles.alternatives, shipped), hints)
            barred = _listed_skills(row, roles.forbidden, shipped)
            if case.side == "positive" and set(barred) & set(case.skills or hints.watched):
                raise Invalid("it both expects and forbids one skill")
            case = evolve(case, require=tuple({"not": {"skill": name}} for name in barred))
            if case.side == "negative":
                case = evolve(case, belongs_to=shipped.get(normalised(row.id(roles.owner)), ""))
            if hints.judge:
                case = evolve(case, require=(*case.require, *judged(_rubrics(case), hints.judge)))
            reading.cases.append(finished(row, case))
            unjudged = unjudged or (not hints.judge and bool(_rubrics(case)))
        except Invalid as error:
            reading.skipped.append(SkippedCase(place, str(error)))
    if unjudged:
        note = "expectations are kept under `data:`, and graded only if imported with --judge TIER"
        reading.notes.append(f"{table.path.name}: {note}")
    if spare := [each for each in roles.spare(table) if each not in table.named(*EXPECTATIONS)]:
        reading.notes.append(f"{table.path.name}: kept under `data:`: {', '.join(spare)}")
    return reading


def _prompt_cells(table: Table, roles: ColumnRoles) -> Iterator[tuple[TableRow, str, str]]:
    """Each prompt's row, its column, and its place for use in messages."""
    for row in table.rows:
        for column in roles.prompts:
            which = column if len(roles.prompts) > 1 else ""
            parts = (table.path.name, "" if table.sheet else ".".join(table.keys), row.place, which)
            yield row, column, ", ".join(filter(None, parts))


def _is_positive(row: TableRow, roles: ColumnRoles) -> bool:
    label = labelled_side(row.text(roles.label), roles.label or "")
    return label == "positive" if label else "positive" in roles.prompts.values()


def _case(table: Table, roles: ColumnRoles, row: TableRow, column: str, place: str) -> EvalCase:
    # A list may mix records with plain prompts.
    column = "value" if list(row.cells) == ["value"] else column
    if isinstance(row.cells.get(column), dict | list):
        raise Invalid("its prompt is a list or a mapping, not text; in YAML, put it in quotes")
    if not row.text(column):
        raise Invalid("it has no prompt")
    if _SHEET_ERROR.fullmatch(row.text(column)):
        raise Invalid("its prompt is a spreadsheet's error; mend the formula")
    if re.search(r"[\ud800-\udfff]", row.text(column)):
        raise Invalid("its prompt holds half of a character, as when an emoji is cut; remove it")
    pair = row.place if len(roles.prompts) > 1 else row.id(roles.pair)
    spare = [key for key in roles.spare(table) if key != column]
    return EvalCase(
        place,
        row.text(column),
        _side(table, roles, row, roles.prompts.get(column, list_side(table))),
        pair=f"{table.path}: {pair}" if pair else "",
        labelled=bool(roles.label or list_side(table) or len(roles.prompts) > 1),
        held_out=_held_out(row, roles.split) or _declares_holdout(table),
        cue=row.text(roles.cue),
        files=input_files(_texts(row.cells.get(roles.files or "")), table.path.resolve().parent),
        data={key: yaml.typed(row.cells[key]) for key in spare if row.text(key)},
    )


def _side(table: Table, roles: ColumnRoles, row: TableRow, otherwise: Side | None) -> Side:
    label = row.text(roles.label)
    if roles.label and roles.label == roles.skill and not label:
        if roles.label not in row.cells:
            raise Invalid(f"it has no {roles.label}; write a skill's name, or none")
        return "negative"
    if not label and roles.expected and roles.expected in row.cells:
        wanted, tested = (normalised(row.text(each)) for each in (roles.expected, roles.skill))
        if wanted in NO_SKILL or tested not in ("", wanted):
            return "negative"
    side = labelled_side(label, roles.label or "") if label else otherwise
    if side is None:
        shown = f" {label!r}" if re.fullmatch(r"\S{1,12}", label) else ""
        problem = f"its label{shown} is not true or false" if label else "it has no label"
        raise Invalid(f"{problem}; write true, false, positive or negative")
    if list_side(table) not in (side, None):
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
    table: Table, roles: ColumnRoles, row: TableRow, side: Side, positives: tuple[str, ...]
) -> tuple[str, ...]:
    """The skills whose use triggers this row. `positives` are those that positive rows expect."""
    declared = table.about.get("skill_name") or table.about.get("skill")
    default = (as_id(declared),) if isinstance(declared, str) and as_id(declared) else ()
    own = row.id(roles.skill)
    if side == "positive":
        return default if normalised(own) in NO_SKILL else (own,)
    if normalised(own) in NO_SKILL or (roles.routed and own not in positives):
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
            name = shipped.get(normalised(part), as_id(part))
            if normalised(name) in NO_SKILL:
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
    return next(filter(None, (found.get(normalised(name)) for name in EXPECTATIONS)), [])
