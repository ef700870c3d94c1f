"""Cases of `claude plugin eval`: a folder with case.yaml, or prompt.md and graders/, or both.

The grader on the `Skill` tool gives the case's side and trigger. Each other grader becomes a check
if ladder has one with the same meaning. If not, a note says that the grader was left out.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import regex

from ladder.core import limits
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.suite import Side
from ladder.features.importing.cases import (
    EvalCase,
    FoundCases,
    Hints,
    SkippedCase,
    judged,
    named_holdout,
)
from ladder.files import front_matter, yaml
from ladder.files.documents import parse_yaml, read_text
from ladder.files.outcomes import truth

CASE_FILES = ("case.yaml", "prompt.md")
_NOT_LITERAL = re.compile(r"\\[a-zA-Z]|\[[^\]]*\]|\{[\d,]+\}")


def is_case(folder: Path) -> bool:
    return any((folder / name).is_file() for name in CASE_FILES)


def read(folder: Path, hints: Hints) -> FoundCases:
    folder = folder.resolve()
    reading = FoundCases()
    try:
        reading.cases.append(_case(folder, hints, reading.notes))
    except (Invalid, LadderError) as error:
        return FoundCases(skipped=[SkippedCase(folder.name, str(error))])
    return reading


def _mapping(value: Json, what: str) -> dict[str, Json]:
    if value and not isinstance(value, dict):
        raise Invalid(f"its {what} is not a mapping")
    return value or {}


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


def _markdown(path: Path) -> tuple[dict[str, Json], str]:
    """A Markdown file's front matter and its body."""
    head, body = front_matter.split(re.sub(r"\r\n?", "\n", read_text(path)))
    return _mapping(parse_yaml(head or "", path).value, "front matter"), body


def _settings(folder: Path) -> tuple[dict[str, Json], list[dict[str, Json]]]:
    """The case's settings and its graders. A setting in prompt.md overrides one in case.yaml."""
    path = folder / "case.yaml"
    base = _mapping(parse_yaml(read_text(path), path).value, path.name) if path.is_file() else {}
    settings = dict(base)
    for section in ("context", "execution"):
        settings |= _mapping(base.get(section), section)
    if (folder / "prompt.md").is_file():
        front, body = _markdown(folder / "prompt.md")
        settings |= front | ({"prompt": body} if body else {})
    graders = [_mapping(each, "grader") for each in _items(base.get("graders"))]
    for path in sorted(folder.glob("graders/[!.]*.md")):
        front, body = _markdown(path)
        if front:
            graders.append({"name": path.stem, "pattern": body, "criteria": body} | front)
    return settings, graders


def _case(folder: Path, hints: Hints, notes: list[str]) -> EvalCase:
    settings, graders = _settings(folder)
    prompt = settings.get("prompt")
    if settings.get("history_file"):
        raise Invalid("it replays an earlier conversation, which a scenario cannot")
    if not isinstance(prompt, str) or not prompt.strip():
        raise Invalid("it has no prompt")
    for key in ("scaffold_script", "add_dirs"):
        if settings.get(key) and not hints.fixture:
            remedy = "put those files in fixtures/NAME, and import it with --fixture NAME"
            raise Invalid(f"its workspace comes from `{key}`; {remedy}")
    side, skills, others = _trigger(graders, hints)
    checks = [(grader, _check(grader, hints)) for grader in others]
    left = [f"grader {g.get('name', g.get('type'))}" for g, check in checks if check is None]
    left += [key for key in ("append_system_prompt", "env") if settings.get(key)]
    if left:
        unjudged = not hints.judge and any(grader.get("type") == "llm" for grader in others)
        remedy = "; --judge TIER grades `llm` graders" if unjudged else ""
        notes.append(f"{folder.name}: imported without {', '.join(left)}{remedy}")
    return EvalCase(
        folder.name,
        prompt.strip(),
        side,
        skills,
        held_out=named_holdout(folder) or "holdout" in _items(settings.get("tags")),
        cue=str(settings.get("description") or "").strip(),
        require=tuple(check for _, check in checks if check is not None),
    )


def _wanted_side(grader: dict[str, Json]) -> Side | None:
    """Positive if a grader wants at least one call, negative if it wants none, and else None."""
    bounds = (yaml.typed(grader.get("min", 1)), yaml.typed(grader.get("max")))
    if bounds == (1, None):
        return "positive"
    return "negative" if bounds == (0, 0) else None


def _is_skill_grader(grader: dict[str, Json]) -> bool:
    return (grader.get("type"), grader.get("tool")) == ("tool_used", "Skill")


def _trigger(
    graders: list[dict[str, Json]], hints: Hints
) -> tuple[Side, tuple[str, ...], list[dict[str, Json]]]:
    """The side, the skills of the trigger, and the graders that are not part of it."""
    positive = [
        each for each in graders if _is_skill_grader(each) and _wanted_side(each) == "positive"
    ][:1]
    negative = [
        each for each in graders if _is_skill_grader(each) and _wanted_side(each) == "negative"
    ]
    deciding = positive or negative
    side = _wanted_side(deciding[0]) if deciding else hints.side
    if side is None and hints.triggered:
        raise Invalid("no grader says whether a skill should be used; give its --side")
    skills = dict.fromkeys(name for each in deciding for name in _skills(each, hints.skills))
    return side or "positive", tuple(skills), [each for each in graders if each not in deciding]


def _skills(grader: dict[str, Json], known: Sequence[str]) -> list[str]:
    """The skills that `input_match` matches, among `known` and the names written in the pattern."""
    pattern = str(grader.get("input_match") or "")
    if not pattern:
        return list(known)
    spelled = re.findall(r"\w[\w-]*:?", _NOT_LITERAL.sub(" ", pattern.replace("\\-", "-")))
    plugins = ["", *(word for word in spelled if word.endswith(":"))]
    words = [word for word in spelled if word != "skill" and not word.endswith(":")]

    def matches(name: str) -> bool:
        inputs = [{"skill": plugin + name} for plugin in plugins]
        calls = [json.dumps(each, separators=(",", gap)) for each in inputs for gap in (":", ": ")]
        return any(regex.search(pattern, call, timeout=limits.REGEX_SECONDS) for call in calls)

    try:
        found = list(filter(matches, known))
        found += [w for w in words if matches(w) and not any(w in name for name in found)]
    except (regex.error, TimeoutError):
        found = []
    if not found:
        raise Invalid("the skill's name cannot be read from its grader's `input_match`")
    return found


def _check(grader: dict[str, Json], hints: Hints) -> Json:
    """The check that is equivalent to a grader, or None if there is none."""
    kind, wanted = grader.get("type"), _wanted_side(grader)
    if _is_skill_grader(grader) and wanted and (names := _skills(grader, hints.skills)):
        return _negated_if({"any": [{"skill": name} for name in names]}, wanted == "negative")
    if kind == "tool_used" and wanted and grader.get("tool") and not grader.get("input_match"):
        return _negated_if({"tool": grader["tool"]}, wanted == "negative")
    if kind == "file_exists" and grader.get("path"):
        return _negated_if({"created": grader["path"]}, not truth(grader.get("exists", True)))
    if kind == "regex":
        return _regex_check(grader)
    if kind == "llm" and hints.judge and grader.get("criteria"):
        on_words = grader.get("focus", "last_message") in ("last_message", "trace")
        return judged([grader["criteria"]], hints.judge)[0] if on_words else None
    return None


def _regex_check(grader: dict[str, Json]) -> Json:
    flags = "".join(flag for flag in str(grader.get("flags", "")) if flag in "ims")
    pattern = (f"(?{flags})" if flags else "") + str(grader.get("pattern", ""))
    target, match = grader.get("target", "last_message"), grader.get("match", "contains")
    try:
        regex.compile(pattern)
    except regex.error:
        return None
    if match not in ("contains", "not_contains") or not grader.get("pattern"):
        return None
    if isinstance(target, dict) and target.get("path"):
        in_file = {"file": {"path": target["path"], "matches": pattern}}
        return _negated_if(in_file, match == "not_contains")
    on_reply = _negated_if({"matches": pattern}, match == "not_contains")
    return on_reply if target == "last_message" else None


def _negated_if(check: Json, negated: bool) -> Json:
    return {"not": check} if negated else check
