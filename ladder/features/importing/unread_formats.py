"""Formats that `import` knows but does not read.

Each has lists, such as tags or prompt templates, that would otherwise be taken for cases.
"""

from pathlib import Path

from ladder.core.fields import Json
from ladder.files.table import ColumnError

_INSTEAD = "which ladder does not read; list its prompts in a table with `should_trigger`"


def refuse(path: Path, document: Json) -> None:
    """Raise an error that names the file's format, if it is one of these."""
    if problem := _problem(document):
        raise ColumnError(path, f"it is {problem}")


def _problem(document: Json) -> str | None:
    top = document if isinstance(document, dict) else {}
    if "run_summary" in top:
        return "skill-creator's benchmark.json, which holds results; import its evals.json"
    if {"evalId", "results"} <= top.keys():
        return "promptfoo's results, which `ladder doctor` and `ladder compare` read"
    stimuli = _keys(top.get("stimuli"))
    if "graders" in {*stimuli, *top} and stimuli and "should_trigger" not in stimuli:
        return f"a Vally eval, {_INSTEAD}"
    if "prompt" in _keys([top.get("inputs")]):
        return f"a waza task, {_INSTEAD}"
    if {"skill", "tasks"} <= top.keys() and top.keys() & {"config", "metrics", "graders"}:
        return None if "prompt" in _keys(top["tasks"]) else f"a waza eval, {_INSTEAD}"
    return None


def _keys(records: Json) -> set[str]:
    """Every key of the records in a list."""
    items = records if isinstance(records, list) else []
    return {key for item in items if isinstance(item, dict) for key in item}
