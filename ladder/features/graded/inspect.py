"""Inspect's logs, `.eval` or `.json`, as a table with a row for each sample and epoch."""

import json
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from ladder.core import limits
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.files.documents import read_text
from ladder.files.outcomes import INSPECT_GRADES
from ladder.files.table import Table, TableRow
from ladder.stats.rows import MARKERS, NONE, UNFINISHED

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_CODE_SCORERS = {"answer", "choice", "exact", "f1", "includes", "match", "math", "pattern"}
"""Inspect's built-in scorers that call no model. A user's own scorer may call one."""
_SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError)
_WRONG_SHAPE = (LookupError, TypeError, AttributeError)


def read_log(path: Path) -> Table | None:
    """The log's table, or None for a file of another kind. Each score is a `markers.` column."""
    try:
        if path.suffix.lower() == ".eval":
            return _archive(path)
        log = _json_log(path)
        return log and _table(path, log, log.get("samples") or ())
    except OSError as error:
        raise LadderError(f"cannot read {path}: {error.strerror}") from None
    except (*_DAMAGE, *_WRONG_SHAPE) as error:
        problem = f"{path} is not a whole Inspect log ({type(error).__name__}: {error})"
        raise LadderError(f"{problem}; copy it again once Inspect has finished") from None


def _json_log(path: Path) -> Json:
    text = read_text(path) if path.suffix.lower() == ".json" else ""
    try:
        log = json.loads(text) if text.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return None  # It may be JSONL. If not, the table reader names the line.
    return log if isinstance(log.get("eval"), dict) and "task" in log["eval"] else None


def _archive(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive:

        def member(name: str) -> Json:
            if archive.getinfo(name).file_size > limits.FILE_BYTES:
                size = f"{limits.FILE_BYTES // limits.MB} MB"
                raise LadderError(f"{path}: {name} is over {size}; export the scores as a table")
            return json.loads(archive.read(name))

        # A retried sample is in the archive twice. Reading it by name gives the later copy.
        names = dict.fromkeys(archive.namelist())
        header = member("header.json" if "header.json" in names else "_journal/start.json")
        samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
        return _table(path, header, map(member, samples))


def _table(path: Path, header: Json, samples: Iterable[Json]) -> Table:
    spec = header["eval"]
    found = {(str(each["id"]), each["epoch"]): _sample(each) for each in samples}
    if not found:
        raise LadderError(f"{path} holds no samples; run Inspect without --no-log-samples")
    # A cancelled run lacks its slowest samples. Add them as unfinished, so that they are counted.
    epochs = range(1, (spec.get("config", {}).get("epochs") or 1) + 1)
    for name, epoch in product(spec.get("dataset", {}).get("sample_ids") or (), epochs):
        found.setdefault((str(name), epoch), {"cause": UNFINISHED})
    shared = _set_up(spec, header.get("plan", {}))
    rows = [
        TableRow(
            f"sample {name}, epoch {epoch}", {"scenario_id": name, "rep": epoch} | cells | shared
        )
        for (name, epoch), cells in found.items()
    ]
    columns = dict.fromkeys(key for row in rows for key in row.cells)
    if not any(column.startswith(MARKERS) for column in columns):
        raise LadderError(f"{path} holds no scores; run `inspect score` on it first")
    return Table(path, tuple(columns), tuple(rows))


def _sample(sample: Json) -> dict[str, Json]:
    cells = {"prompt": sample.get("input"), "messages": sample.get("messages")}
    if sample.get("error"):
        return cells | {"cause": "crash"}
    return cells | dict(_scores(sample.get("scores") or {}))


def _scores(scores: Mapping[str, Json]) -> Iterator[tuple[str, Json]]:
    for scorer, score in scores.items():
        value = score["value"]
        parts = value if isinstance(value, dict) else {"": value}
        for key, part in parts.items():
            name = f"{scorer}.{key}" if key else scorer
            yield MARKERS + name, INSPECT_GRADES.get(part, part) if isinstance(part, str) else part


def _set_up(spec: Json, plan: Json) -> dict[str, str]:
    roles = {name: role["model"] for name, role in (spec.get("model_roles") or {}).items()}
    scorers = [(each["name"], each.get("options") or {}) for each in spec.get("scorers") or ()]
    # A model-graded scorer that names no model falls back on the one under test.
    judges = [
        str(options.get("model") or roles.get(options.get("model_role", "grader"), spec["model"]))
        for name, options in scorers
        if "model_graded" in name
    ]
    by_code = scorers and all(name.split("/")[-1] in _CODE_SCORERS for name, _ in scorers)
    config = (spec.get("model_generate_config") or {}) | (plan.get("config") or {})
    steps = [(step["solver"], step.get("params")) for step in plan.get("steps", ())]
    return {
        "model": spec["model"],
        "policy_version": (spec.get("metadata") or {}).get("policy_version", ""),
        "wording": digest(steps, config.get("system_message"), spec.get("task_args"))[:12],
        "settings": digest([config.get(name) for name in _SAMPLING], spec.get("model_args"))[:12],
        "surface": f"version {spec.get('task_version', 0)}",
        "checker": digest(scorers)[:12] if scorers else "",
        "judge_model": ", ".join(dict.fromkeys(judges))
        or (NONE if by_code else roles.get("grader", "")),
        "user_model": roles.get("user", NONE),
    }
