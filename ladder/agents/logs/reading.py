"""Tell logs apart by their content: Claude Code, Codex, ATIF and OpenAI-style message lists."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from attrs import frozen

from ladder.agents.claude_code import log as claude_log
from ladder.agents.codex import rollout
from ladder.agents.copilot import log as copilot_log
from ladder.agents.gemini import log as gemini_log
from ladder.agents.logs import atif, messages
from ladder.agents.opencode import messages as opencode
from ladder.core import limits
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.transcript import Transcript
from ladder.files.documents import FileError, parse_json, read_text

LINES = (".jsonl", ".ndjson")
_HEAD_LINES = 20
_UNKNOWN = "it is not a Claude Code log, a Codex rollout, ATIF or a list of messages"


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


def logs_in(path: Path) -> Iterator[Log]:
    """At least one. A session that cannot be read does not hide the others in its file."""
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
            yield from list(_documents(path)) or [Log(str(path), problem="it is empty")]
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
    return named and "type" in record and "role" not in record and not _is_session(record)


def _of_subagent(first: dict[str, Json]) -> bool:
    match first:
        case {"kind": "subagent", "projectHash": _}:
            return True
        case {"isSidechain": True} | {"payload": {"source": {"subagent": _}}}:
            return True
    return False


def _documents(path: Path) -> Iterator[Log]:
    values, broken = _values(path)
    if any(isinstance(value, dict) and "role" in value for _, value in values):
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
    elif values and not any(_is_session(value) for _, value in values):
        yield Log(str(path), problem=_UNKNOWN)
    else:
        yield from (_session(f"{path}:{line}", value) for line, value in values)
        yield from broken


def _values(path: Path) -> tuple[list[tuple[int, Json]], list[Log]]:
    """The file's JSON values with their lines, and the lines of a JSONL file that hold none."""
    text = read_text(path)
    if path.suffix.lower() not in LINES:
        return parse_json(text, path), []
    values, broken = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += [(number, value) for _, value in parse_json(line, path)]
        except LadderError:
            broken.append(Log(f"{path}:{number}", problem="a line is not whole JSON"))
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
    except ValueError as error:
        return Log(name, problem=str(error))
    except (LookupError, TypeError, AttributeError, RecursionError):
        return Log(name, problem="a field that its format requires is missing, or of another type")
