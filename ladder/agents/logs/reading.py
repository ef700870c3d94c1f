"""Tell logs apart by their content: those of coding agents, ATIF, lists of messages, and traces."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from attrs import Factory, define, frozen

from ladder.agents.claude_code import log as claude_log
from ladder.agents.codex import rollout
from ladder.agents.copilot import log as copilot_log
from ladder.agents.gemini import log as gemini_log
from ladder.agents.logs import atif, exports, messages, wire
from ladder.agents.logs.traced import Work, conversations, examples_in, transcript_of
from ladder.agents.opencode import messages as opencode
from ladder.core import limits
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.transcript import Transcript
from ladder.files.documents import FileError, parse_json, read_text

LINES = (".jsonl", ".ndjson")
_HEAD_LINES = 20
_UNKNOWN = (
    "it is not a coding agent's log, ATIF, a list of messages, OTLP, or an export of Langfuse or "
    "LangSmith"
)
_NO_MODEL = (
    "none of its spans is a model's or a tool's. Export whole traces; in OTLP, ladder reads "
    "`gen_ai.*` and OpenInference"
)


@frozen
class Log:
    """One session of a file: its transcript, or why it has none."""

    name: str
    """The file's path, and the session's place in a file of several."""
    transcript: Transcript | None = None
    problem: str = ""


def read_logs(path: Path | str) -> list[Transcript]:
    """Every session in a file. Raises `LadderError` if any cannot be read."""
    transcripts = []
    for log in logs_in(Path(path)):
        if log.transcript is None:
            raise LadderError(f"{log.name}: {log.problem}")
        transcripts.append(log.transcript)
    return transcripts


def logs_in(*paths: Path) -> Iterator[Log]:
    """A session that cannot be read does not hide the others in its file.

    Traces come last, since one may go on in any other file.
    """
    traces = _Traces()
    for path in paths:
        yield from _file(path, traces)
    yield from traces.logs()


@define
class _Traces:
    operations: dict[str, list[exports.Operation]] = Factory(dict)
    """By the trace's id, as is `files`."""
    files: dict[str, dict[Path, None]] = Factory(dict)
    broken: set[str] = Factory(set)
    count: int = 0

    def add(self, path: Path, values: list[tuple[int, Json]], broken: list[int]) -> Iterator[Log]:
        """Yields the lines that cannot be read, and notes each trace that lies across one."""
        lines: dict[str, list[int]] = {}
        for line, value in values:
            try:
                found = list(exports.operations(value, f"{path}:{line}", self.count))
                if not found and not exports.is_export(value):
                    raise ValueError("a line is not a span, as the others are")
            except (ValueError, *exports.MALFORMED) as error:
                broken = [*broken, line]
                yield Log(f"{path}:{line}", problem=_problem(error))
                continue
            self.count += len(found)
            for each in found:
                self.operations.setdefault(each.span.trace, []).append(each)
                self.files.setdefault(each.span.trace, {})[path] = None
                lines.setdefault(each.span.trace, []).append(line)
        self.broken |= {id for id, at in lines.items() if any(at[0] < n < at[-1] for n in broken)}
        if not lines and not broken:
            yield Log(str(path), problem="it is empty")

    def logs(self) -> Iterator[Log]:
        """A trace with no model or tool, such as a health check's, is no session."""
        works, used = [], set[Path]()
        for id, operations in self.operations.items():
            work = Work(operations, id in self.broken)
            try:
                # Reading its spans may fail, and that must not stop the other traces.
                if work.thread or work.trace.ran or (work.conversation and not work.trace.roots()):
                    works.append(work)
                    used |= self.files[id].keys()
            except (ValueError, *exports.MALFORMED) as error:
                used |= self.files[id].keys()
                yield Log(self._name(work), problem=_problem(error))
        found = conversations(works)
        for each, examples in zip(found, examples_in(found), strict=True):
            yield _log(self._name(each[0]), partial(transcript_of, each, examples))
        files = dict.fromkeys(path for each in self.files.values() for path in each)
        yield from (Log(str(path), problem=_NO_MODEL) for path in files if path not in used)

    def _name(self, work: Work) -> str:
        id = work.operations[0].span.trace
        path = str(next(iter(self.files[id])))
        return id if id.startswith(path) else f"{path}#{work.conversation or id}"


def _file(path: Path, traces: _Traces) -> Iterator[Log]:
    try:
        head = _head(path)
        if any(map(_of_subagent, head[:1])):
            yield Log(str(path), problem="it is a subagent's log, which is read with its parent's")
        elif any(each.get("type") == "session_meta" for each in head):
            yield _log(str(path), lambda: rollout.read_log(path))
        elif any(each.get("type") == "session.start" for each in head):
            yield _log(str(path), lambda: copilot_log.read_log(path))
        elif any(map(gemini_log.is_session, head[:1])):
            yield _log(str(path), lambda: gemini_log.read_log(path))
        elif any(map(_of_claude_code, head)):
            yield _log(str(path), lambda: claude_log.read_log(path))
        else:
            yield from list(_documents(path, traces))
    except OSError as error:
        yield Log(str(path), problem=f"it cannot be read: {error.strerror}")
    except FileError as error:
        where = f"line {error.line}: " if error.line else ""
        # The fault may lie in a subagent's log, which is another file.
        yield Log(str(path), problem=where + error.problem if error.path == path else str(error))


def _head(path: Path) -> list[dict[str, Json]]:
    """The records on the first lines. The CLIs' logs may be huge, or end in half a line."""
    records = []
    with path.open("rb") as file:
        for line in islice(iter(lambda: file.readline(limits.DOCUMENT_BYTES), b""), _HEAD_LINES):
            with suppress(ValueError, RecursionError):
                records.append(json.loads(line))
    return [each for each in records if isinstance(each, dict)]


def _of_claude_code(record: dict[str, Json]) -> bool:
    """A row of a saved session, or of `--output-format stream-json`."""
    named = "sessionId" in record or "claude_code_version" in record
    other = "role" in record or _is_session(record) or exports.is_export(record)
    return named and "type" in record and not other


def _of_subagent(first: dict[str, Json]) -> bool:
    match first:
        case {"kind": "subagent", "projectHash": _}:
            return True
        case {"isSidechain": True} | {"payload": {"source": {"subagent": _}}}:
            return True
    return False


def _documents(path: Path, traces: _Traces) -> Iterator[Log]:
    values, lines = _values(path)
    broken = [Log(f"{path}:{line}", problem="a line is not whole JSON") for line in lines]
    if not values:
        yield from broken or [Log(str(path), problem="it is empty")]
        return
    if any(exports.is_export(value) for _, value in values):
        yield from [*traces.add(path, values, lines), *broken]
        return
    if any(wire.is_message(value) for _, value in values):
        # Each line is one message of one session, so a broken line could hide a step.
        whole = [value for _, value in values]
        yield Log(str(path), problem=broken[0].problem) if broken else _session(str(path), whole)
        return
    if len(values) == 1 and gemini_log.is_session(values[0][1]):
        yield _log(str(path), lambda: gemini_log.read_log(path, [values[0][1]]))
    elif len(values) == 1 and not broken:
        records = _records(values[0][1])
        names = [f"{path}#{n}" for n in range(1, len(records) + 1)]
        yield from map(_session, names if len(records) > 1 else [str(path)], records)
    elif not any(_is_session(value) for _, value in values):
        yield Log(str(path), problem=_UNKNOWN)
    else:
        yield from (_session(f"{path}:{line}", value) for line, value in values)
        yield from broken


def _values(path: Path) -> tuple[list[tuple[int, Json]], list[int]]:
    """The file's JSON values with their lines, and the lines of a JSONL file that hold none."""
    text = read_text(path)
    if path.suffix.lower() not in LINES:
        return parse_json(text, path), []
    values, broken = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += [(number, value) for _, value in parse_json(line, path)]
        except LadderError:
            broken.append(number)
    return values, broken


def _is_session(value: Json) -> bool:
    if opencode.is_export(value):
        return True
    return atif.is_atif(value) or messages.messages_in(value) is not None


def _records(value: Json) -> list[Json]:
    """The value itself, or the list of sessions that it is or wraps."""
    if not _is_session(value):
        for each in value.values() if isinstance(value, dict) else [value]:
            if isinstance(each, list) and any(map(_is_session, each)):
                return each
    return [value]


def _session(name: str, record: Json) -> Log:
    if not _is_session(record):
        return Log(name, problem=_UNKNOWN)
    if opencode.is_export(record):
        return _log(name, lambda: opencode.read_export(record))
    return _log(name, lambda: atif.read(record) if atif.is_atif(record) else messages.read(record))


def _log(name: str, read: Callable[[], Transcript]) -> Log:
    try:
        return Log(name, read())
    except (ValueError, *exports.MALFORMED) as error:
        return Log(name, problem=_problem(error))


def _problem(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error)
    return "a field that its format requires is missing, or of another type"
