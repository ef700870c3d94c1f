"""Cases from promptfoo's tests.

A test becomes a row of a table, which gives it a side, a skill and a split as it does any row. Its
assertions become checks. Each that has no check is named in a note, and keeps its test in inbox/.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.text import capped, counted
from ladder.features.drafting.pair_files import NOT_GRADED
from ladder.features.importing import case_tables
from ladder.features.importing.cases import EvalCase, FoundCases, Hints, SkippedCase
from ladder.features.importing.column_roles import prompt_column
from ladder.features.importing.promptfoo_checks import WEIGHTLESS, Grading, named
from ladder.features.importing.promptfoo_files import (
    DOCUMENTS,
    FILE,
    Files,
    Test,
    dereferenced,
    document,
    items,
    listed_tests,
    mapping,
    row_tests,
)
from ladder.features.importing.promptfoo_vars import Variables, combinations, scalar_text
from ladder.files import yaml
from ladder.files.documents import read_text
from ladder.files.table import ColumnError, Table, TableRow

_PATH = re.compile(
    r"(file://|exec:|\w+://).*|\S+\.(txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py)(:\w+)?"
)
_BETWEEN_PROMPTS = re.compile(r"^\s*---\s*$", re.MULTILINE)
_MOST_PLACES = 3


@frozen
class _Row:
    """One test, with one value for each of its variables."""

    cells: Mapping[str, Json]
    """What may say its side, skill or split."""
    data: Mapping[str, Json]
    cue: str
    require: tuple[Json, ...]
    left_out: Sequence[tuple[str, str]]
    asserted: tuple[str, ...]


def holds_tests(value: Json) -> bool:
    """Whether a YAML or JSON file's content is a config, or a list of tests."""
    top = value if isinstance(value, dict) else {}
    if "defaultTest" in top or ("prompts" in top and top.keys() & {"providers", "targets"}):
        return True
    tests = items(top.get("tests", value))
    keys = {key for each in tests if isinstance(each, dict) for key in each}
    referred = "tests" in top and any(str(each).startswith(FILE) for each in tests)
    return referred or ("vars" in keys and not keys & {"prompt", "query"})


def read(path: Path, hints: Hints) -> FoundCases:
    """A config, or a YAML, JSON or JSONL file of tests."""
    files, source = Files(path.resolve().parent), document(path)
    try:
        value = dereferenced(source.value, source.value)
        config = value if isinstance(value, dict) and "vars" not in value else {}
        default = _with_files(files.loaded(config.get("defaultTest")), files)
        tests = list(
            _config_tests(config, files, source) if config else listed_tests(value, files, source)
        )
    except Invalid as error:
        raise ColumnError(path, str(error)) from None
    if not tests:
        raise ColumnError(path, "it is a promptfoo config with no `tests`")
    providers = items(config.get("providers", config.get("targets")))
    if any(isinstance(each, dict) and each.get("transform") for each in providers):
        default = _merged(default, {"options": {"transform": True}})
    notes = [
        f"{path.name}: its `{key}` is not imported"
        for key in ("extensions", "redteam")
        if config.get(key)
    ]
    template = None if hints.prompt_column else _template(path, config, files, notes)
    found = _cases(path, tests, default, template, files, hints)
    return evolve(found, notes=[*notes, *found.notes], parts=files.used)


def read_table(table: Table, hints: Hints) -> FoundCases:
    """A table with `__expected` or others of promptfoo's columns."""
    files = Files(table.path.resolve().parent)
    return _cases(table.path, list(row_tests(table)), {}, None, files, hints, table)


def _config_tests(
    config: Mapping[str, Json], files: Files, source: yaml.Document
) -> Iterator[Test]:
    yield from listed_tests(config.get("tests"), files, source, ("tests",))
    groups = (e for each in items(config.get("scenarios")) for e in items(files.loaded(each)))
    for index, group in enumerate(mapping(each, "scenario") for each in groups):
        at = ("scenarios", index, "tests")
        tests = list(listed_tests(group.get("tests") or [{}], files, source, at))
        for number, shared in enumerate(items(files.loaded(group.get("config"))), 1):
            for each in tests:
                keys = _merged(_with_files(shared, files), _with_files(each.keys, files))
                yield Test(f"scenario {index + 1}.{number}, {each.place}", keys, each.problem)


def _with_files(test: Json, files: Files) -> dict[str, Json]:
    """A test whose `vars` and `assert` are written out."""
    keys = mapping(test, "test")
    variables: dict[str, Json] = {}
    for each in items(keys.get("vars")):
        named = FILE + each.removeprefix(FILE) if isinstance(each, str) else each
        variables |= mapping(files.loaded(named), "`vars`")
    return keys | {"vars": variables, "assert": items(files.loaded(keys.get("assert")))}


def _merged(base: Mapping[str, Json], test: Mapping[str, Json]) -> dict[str, Json]:
    merged = {**base, **{key: value for key, value in test.items() if value is not None}}
    for key in ("vars", "options", "metadata"):
        merged[key] = mapping(base.get(key), f"`{key}`") | mapping(test.get(key), f"`{key}`")
    return merged | {"assert": [*base.get("assert", ()), *test.get("assert", ())]}


def _template(path: Path, config: Mapping[str, Json], files: Files, notes: list[str]) -> str | None:
    """The user's message in the config's prompts, which must all have the same one."""
    given = config.get("prompts")
    prompts = list(given) if isinstance(given, dict) else items(given)
    try:
        found = [_message(each) for prompt in prompts for each in _prompts(prompt, files)]
        if len({text for text, _ in found}) > 1:
            raise Invalid(f"it has {len(found)} prompts, and a scenario has one")
    except (Invalid, LadderError) as error:
        remedy = "name the variable that holds the user's message with --prompt-column"
        raise ColumnError(path, f"{error}; {remedy}") from None
    if any(system for _, system in found):
        notes.append(f"{path.name}: its system message is not imported; put it in the wording")
    return found[0][0] if found else None


def _prompts(prompt: Json, files: Files) -> Iterator[Json]:
    raw = prompt.get("raw", prompt.get("id")) if isinstance(prompt, dict) else prompt
    if not (isinstance(raw, str) and _PATH.fullmatch(raw)):
        yield raw
        return
    for path in files.paths(raw):
        if path.suffix.lower() in DOCUMENTS:
            yield document(path).value
        elif path.suffix.lower() == ".txt":
            parts = _BETWEEN_PROMPTS.split(read_text(path).replace("\r\n", "\n"))
            yield from filter(None, map(str.strip, parts))
        elif path.suffix.lower() in (".md", ".j2"):
            yield read_text(path)
        else:
            raise Invalid(f"its prompts in {path.name} are not read")


def _chat(prompt: Json) -> Json:
    """The messages that a prompt spells out in JSON or YAML, or else the prompt."""
    if isinstance(prompt, str) and re.match(r'\s*(\[\s*\{\s*"(role|content)"|- role:)', prompt):
        try:
            return json.loads(prompt) if prompt.lstrip()[0] == "[" else yaml.parse(prompt).value
        except ValueError:
            return None
    return prompt


def _message(prompt: Json) -> tuple[str, bool]:
    """A prompt's one message from the user, and whether it has a system message too."""
    if isinstance(chat := _chat(prompt), str):
        return chat, False
    messages = [each if isinstance(each, dict) else {} for each in items(chat)]
    said = [each for each in messages if each.get("role") not in ("system", "developer")]
    if [each.get("role") for each in said] != ["user"] or not isinstance(
        said[0].get("content"), str
    ):
        raise Invalid("its prompt is not one message of text from the user")
    return str(said[0]["content"]), len(messages) > 1


def _cases(
    path: Path,
    tests: Sequence[Test],
    default: Mapping[str, Json],
    template: str | None,
    files: Files,
    hints: Hints,
    table: Table | None = None,
) -> FoundCases:
    found = FoundCases()

    def skip(place: str, reason: object) -> None:
        found.skipped.append(SkippedCase(f"{path.name}, {place}", str(reason)))

    whole = []
    for test in tests:
        try:
            if test.problem:
                raise Invalid(test.problem)
            whole += _expanded(test, default, files)
        except (Invalid, LadderError) as error:
            skip(test.place, error)
    column = "" if template or not whole else _prompt_variable(path, whole, hints)
    rows: dict[str, _Row] = {}
    for test, variables in whole:
        try:
            rows[test.place] = _row(test.keys, variables, template, column, files, hints)
        except (Invalid, LadderError) as error:
            skip(test.place, error)
    left_out: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)

    def graded(own: TableRow, case: EvalCase) -> EvalCase:
        row = rows[own.place]
        require = (*case.require, *row.require)
        if not (require or case.skills or hints.triggered or hints.required):
            why = ", ".join(dict.fromkeys(f"`{kind}` ({why})" for kind, why in row.left_out))
            raise Invalid(f"nothing would grade it without {why}" if why else "it has no assertion")
        for each in row.left_out:
            left_out[each][own.place] = None
        cue, data = row.cue or case.cue, {**case.data, **row.data}
        return evolve(case, cue=cue, data=data, require=require, asserted=row.asserted)

    if rows:
        columns = tuple(dict.fromkeys(name for row in rows.values() for name in row.cells))
        own = tuple(TableRow(place, row.cells) for place, row in rows.items())
        table = evolve(table or Table(path, (), ()), columns=columns, rows=own)
        found.extend(case_tables.read_rows(table, evolve(hints, prompt_column="prompt"), graded))
    for (kind, why), places in left_out.items():
        where = "; ".join(capped(list(places), _MOST_PLACES))
        note = f"`{kind}` is not graded in {counted(len(places), 'test')} ({where}): {why}"
        found.notes.append(f"{path.name}: {note}")
    return found


def _expanded(
    test: Test, default: Mapping[str, Json], files: Files
) -> list[tuple[Test, Variables]]:
    own = _with_files(test.keys, files)
    alone = mapping(own.get("options"), "`options`").get("disableDefaultAsserts") is True
    keys = _merged({**default, "assert": []} if alone else default, own)
    if keys.get("providerOutput"):
        raise Invalid("it grades a stored `providerOutput`, and asks no agent")
    if keys["options"].get("transformVars"):
        raise Invalid("its `transformVars` is code, which is not run")
    found = list(combinations(keys["vars"], files, not keys["options"].get("disableVarExpansion")))
    return [
        (Test(test.place + f" ({number} of {len(found)})" * (len(found) > 1), keys), each)
        for number, each in enumerate(found, 1)
    ]


def _prompt_variable(path: Path, tests: Sequence[tuple[Test, Variables]], hints: Hints) -> str:
    names = tuple(dict.fromkeys(name for _, variables in tests for name in variables.values))
    if not names:
        raise ColumnError(path, "its tests have no variable to take the prompt from; add one")
    if len(names) == 1 and hints.prompt_column is None:
        return names[0]
    return prompt_column(Table(path, names, ()), hints)


def _row(
    test: Mapping[str, Json],
    variables: Variables,
    template: str | None,
    column: str,
    files: Files,
    hints: Hints,
) -> _Row:
    options = test["options"]
    prefix, suffix = (
        variables.filled(scalar_text(options.get(k) or "")) for k in ("prefix", "suffix")
    )
    message = variables.filled(template) if template else variables.text(column)
    if _chat(message) != message:
        raise Invalid("its prompt is a list of messages, not text")
    grading = Grading(variables, files, hints.judge, bool(options.get("rubricPrompt")))
    assertions = grading.assertions(test["assert"])
    code = [key for key in ("transform", "postprocess") if options.get(key)]
    code += ["assertScoringFunction"] * bool(test.get("assertScoringFunction"))
    if code:
        require = grading.leave_out(assertions, f"it rests on a `{code[0]}`, which is code")
    else:
        require = grading.checks(assertions, test.get("threshold"))
    # A variable that a template takes is part of the task, even if it is named `label` or `files`.
    given = {name: value for name, value in variables.values.items() if value not in (None, "")}
    taken = {name for name in variables.used | {"prompt"} if name != hints.label_column}
    cells = {name: value for name, value in variables.values.items() if name not in taken}
    cells |= {**test["metadata"], "prompt": prefix + message + suffix}
    data = {name: value for name, value in given.items() if name in taken and value != message}
    data |= {"assertions": assertions} if assertions else {}
    if unchecked := [kind for kind, why in grading.left_out if why != WEIGHTLESS]:
        data[NOT_GRADED] = list(dict.fromkeys(unchecked))
    if not cells.keys() & {"should_trigger", "skill", hints.label_column}:
        cells |= _trigger(require)
    cue = scalar_text(test.get("description") or "").strip()
    asserted = tuple(dict.fromkeys(str(each.get("type")) for each in assertions))
    return _Row(cells, data, cue, tuple(named(require)), grading.left_out, asserted)


def _trigger(require: list[Json]) -> dict[str, Json]:
    """Take out the check that says a skill is used, or else is not, and give it as a label."""
    for wanted in (True, False):
        for check in require:
            if skill := (check if wanted else check.get("not", {})).get("skill"):
                require.remove(check)
                return {"should_trigger": wanted, "skill": skill}
    return {}
