"""What the page's script draws on demand: each cell's pairs, their reps, and transcripts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TypeAlias

from attrs import frozen

from ladder.core import rules
from ladder.core.fields import Json
from ladder.core.results import Planned, Trial, pair_of
from ladder.core.suite import Pair, Scenario
from ladder.core.text import clean
from ladder.core.transcript import Step
from ladder.features import terminal as text
from ladder.features.report.scope import Key, Scope
from ladder.features.status import text as terminal
from ladder.features.status.records import LevelReport, mark
from ladder.store.store import Store
from ladder.suite.fingerprint import task_digests

MOST_TRANSCRIPTS = 2000
_MOST_CHARACTERS = 12_000_000
_LONGEST_OUTPUT = 3000
_LONGEST_TEXT = 20_000
Trials: TypeAlias = Mapping[Key, Sequence[Trial]]


def _cut(value: str, most: int = _LONGEST_TEXT) -> str:
    rest = f"\n… {len(value) - most:,} more characters" if len(value) > most else ""
    return clean(value[:most]) + rest


def _json(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _parts(scenario: Scenario) -> dict[str, str]:
    """What the agent meets beside the prompt, by the name under which the page shows it."""
    parts = {f"turn {number}": turn for number, turn in enumerate(scenario.turns, 2)}
    parts |= {"user": scenario.user, "setup": "\n".join(scenario.setup)}
    parts |= {f"tool {tool.name}": tool.returns for tool in scenario.tools}
    for path, file in scenario.files.items():
        binary = f"(binary, {file.digest[:6]})"
        parts[f"file {path}"] = binary if file.binary else file.text
    return {name: value for name, value in parts.items() if value}


def _written_pair(pair: Pair) -> dict[str, Json]:
    """Of all but the prompt, only what tells the two sides apart."""
    parts = [_parts(each) for each in pair.scenarios]
    shared = parts[0].items() & parts[-1].items() if len(parts) > 1 else set()
    sides: dict[str, Json] = {
        scenario.side: [
            [clean(name), _cut(value)]
            for name, value in [("", scenario.prompt), *own.items()]
            if (name, value) not in shared
        ]
        for scenario, own in zip(pair.scenarios, parts, strict=True)
    }
    return {"name": clean(pair.name), "cue": clean(pair.cue), **sides}


def _planned_pairs(planned: Sequence[Planned]) -> list[dict[str, Json]]:
    pairs: dict[str, dict[str, Json]] = {}
    for each in planned:
        name, _, side = each.id.rpartition("/")
        pairs.setdefault(name, {"name": clean(name)})[side] = [["", _cut(each.prompt)]]
    return list(pairs.values())


def _pairs(scope: Scope, store: Store, level: int) -> list[dict[str, Json]]:
    """As they are written today, unless the run that is shown met other ones."""
    run = scope.run
    if run is None:
        return [_written_pair(each) for each in scope.suite.pairs_in("scenarios", level)]
    planned = [each for each in store.planned(run.id).values() if each.level == level]
    names = {pair_of(each.id) for each in planned}
    pairs = [each for each in scope.suite.pairs if each.name in names]
    today = task_digests([scenario for pair in pairs for scenario in pair.scenarios])
    if any(today.get(each.id) != each.task for each in planned):
        return _planned_pairs(planned)
    return [_written_pair(each) for each in pairs]


def _cell(level: LevelReport, trials: Sequence[Trial]) -> dict[str, Json]:
    """Each scenario is its status, why, a mark for each rep, and each rep's trial."""
    reps = rules.by_scenario(trials)
    scenarios = {}
    for each in level.scenarios:
        own = reps.get(each.id, ())
        marks, ids = "".join(map(mark, own)), [trial.id for trial in own]
        scenarios[clean(each.id)] = [
            each.status,
            _cut(terminal.why_text(each), 500),
            marks,
            ids,
        ]
    return {"level": level.level, "scenarios": scenarios}


def ladder_data(scope: Scope, store: Store, trials: Trials) -> dict[str, Json]:
    return {
        "pairs": {level: _pairs(scope, store, level) for level in scope.levels},
        "cells": [_cell(level, trials.get(key, ())) for key, level in scope.cells.items()],
    }


@frozen
class Transcripts:
    by_trial: Mapping[int, Json]
    left_out: int


def _ranked(level: LevelReport, trials: Sequence[Trial]) -> list[list[Trial]]:
    """Reps that went wrong come first; of those, failing scenarios'; of those, one of each."""
    passed = {each.id for each in level.scenarios if each.status == "pass"}
    ranks: list[list[Trial]] = [[] for _ in range(8)]
    seen: set[tuple[str, str | None]] = set()
    for trial in trials:
        if trial.attempt is not None:
            kind = (trial.scenario, trial.outcome)
            sound = trial.skipped or trial.outcome in ("pass", "not_applicable")
            ranks[4 * sound + 2 * (trial.scenario in passed) + (kind in seen)].append(trial)
            seen.add(kind)
    return ranks


def _by_worth(scope: Scope, trials: Trials) -> list[Trial]:
    """Within a rank the cells take turns, so that a large one leaves room for the others."""
    ranks = zip(*(_ranked(scope.cells[key], own) for key, own in trials.items()), strict=True)
    return [trial for cells in ranks for turn in zip_longest(*cells) for trial in turn if trial]


def _step(step: Step) -> dict[str, Json]:
    drawn: dict[str, Json] = {"kind": step.kind, "sub": step.parent is not None}
    if step.kind != "call":
        return drawn | {"text": _cut(step.text)}
    args = [[clean(k), _cut(_json(v), _LONGEST_OUTPUT)] for k, v in step.args.items()]
    output = _cut(step.text, _LONGEST_OUTPUT)
    return drawn | {"tool": _cut(step.tool), "args": args, "result": step.result, "text": output}


def _verdicts(store: Store, trial: Trial, checker: str) -> dict[str, Json]:
    grading = store.grading(trial.attempt or 0, checker)
    if grading is None:
        return {"why": "It has not been graded.", "deciding": [], "judgments": []}
    verdict = grading.verdict
    why = ": ".join(filter(None, (grading.failure or verdict.cause, verdict.reason)))
    judgments = [
        [clean(each.criterion), each.action, each.verdict.outcome, _cut(each.verdict.reason)]
        for each in grading.judgments
    ]
    return {"why": _cut(why), "deciding": verdict.steps, "judgments": judgments}


def _transcript(store: Store, trial: Trial, checker: str) -> dict[str, Json]:
    attempt = store.attempt(trial.attempt or 0)
    transcript, cost = attempt.transcript, attempt.transcript.usage.cost
    facts = (
        f"Ended early: {transcript.gap}" if transcript.gap else "Ended whole",
        *transcript.models,
        "" if cost is None else text.money(cost),
        text.duration(attempt.seconds),
    )
    return _verdicts(store, trial, checker) | {
        "steps": [_step(step) for step in transcript.steps],
        "evidence": [[_cut(each.name), _cut(_json(each.value))] for each in transcript.attachments],
        "diff": _cut(attempt.diff),
        "facts": _cut(" · ".join(filter(None, facts))),
    }


def _fitting(store: Store, trials: Sequence[Trial]) -> Iterator[tuple[int, Json]]:
    planned = {run: store.planned(run) for run in {each.run for each in trials}}
    room = _MOST_CHARACTERS
    for trial in trials:
        drawn = _transcript(store, trial, planned[trial.run][trial.scenario].checker)
        room -= len(json.dumps(drawn))
        if room < 0:
            return
        yield trial.id, drawn


def transcripts(scope: Scope, store: Store, trials: Trials) -> Transcripts:
    """As many as leave the page quick to open."""
    played = _by_worth(scope, trials)
    kept = dict(_fitting(store, played[:MOST_TRANSCRIPTS]))
    return Transcripts(kept, len(played) - len(kept))
