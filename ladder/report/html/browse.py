"""What the page's script draws on demand: each cell's pairs, their reps, and transcripts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from ladder.core.fields import Json
from ladder.core.results import Planned, Trial
from ladder.core.suite import Pair, Scenario
from ladder.core.transcript import Step
from ladder.report import terminal, text
from ladder.report.record import LevelReport, mark
from ladder.report.scope import Key, Scope
from ladder.store.store import Store

MOST_TRANSCRIPTS = 2000
_MOST_CHARACTERS = 12_000_000
_LONGEST_OUTPUT = 3000
_LONGEST_TEXT = 20_000
Trials: TypeAlias = Mapping[Key, Sequence[Trial]]


def _cut(value: str, most: int = _LONGEST_TEXT) -> str:
    rest = f"\n… {len(value) - most:,} more characters" if len(value) > most else ""
    return text.clean(value[:most]) + rest


def _json(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _parts(scenario: Scenario) -> dict[str, str]:
    """What the agent meets beside the prompt, by the name under which the page shows it."""
    parts = {f"turn {number}": turn for number, turn in enumerate(scenario.turns, 2)}
    parts |= {"user": scenario.user, "setup": "\n".join(scenario.setup)}
    parts |= {f"tool {tool.name}": _json(tool.returns) for tool in scenario.tools}
    for path, file in scenario.files.items():
        binary = f"(binary, {file.digest[:6]})"
        parts[f"file {path}"] = binary if file.binary else file.data.decode("utf-8-sig", "replace")
    return {name: value for name, value in parts.items() if value}


def _written_pair(pair: Pair) -> dict[str, Json]:
    """Of all but the prompt, only what tells the two sides apart."""
    parts = [_parts(each) for each in pair.scenarios]
    shared = parts[0].items() & parts[-1].items() if len(parts) > 1 else set()
    sides = {
        scenario.side: [
            [text.clean(name), _cut(value)]
            for name, value in [("", scenario.prompt), *own.items()]
            if (name, value) not in shared
        ]
        for scenario, own in zip(pair.scenarios, parts, strict=True)
    }
    return {"name": text.clean(pair.name), "cue": text.clean(pair.cue), **sides}


def _planned_pairs(planned: Sequence[Planned]) -> list[dict[str, Json]]:
    pairs: dict[str, dict[str, Json]] = {}
    for each in planned:
        name, _, side = each.id.rpartition("/")
        pairs.setdefault(name, {"name": text.clean(name)})[side] = [["", _cut(each.prompt)]]
    return list(pairs.values())


def _pairs(scope: Scope, store: Store, level: int) -> list[dict[str, Json]]:
    """As they are written today, unless the run that is shown met other ones."""
    run = scope.run
    if run is None:
        return [_written_pair(each) for each in scope.suite.pairs_in("scenarios", level)]
    planned = [each for each in store.planned(run.id).values() if each.level == level]
    if any("scenarios" in parts for key, parts in scope.moved.items() if key[1] == level):
        return _planned_pairs(planned)
    names = {each.id.rpartition("/")[0] for each in planned}
    return [_written_pair(each) for each in scope.suite.pairs if each.name in names]


def _cell(level: LevelReport, trials: Sequence[Trial]) -> dict[str, Json]:
    """Each scenario is its status, why, a mark for each rep, and each rep's trial."""
    reps = defaultdict(list)
    for trial in trials:
        reps[trial.scenario].append(trial.id)
    scenarios = {
        text.clean(s.id): [s.status, _cut(terminal.why_text(s), 500), s.marks, reps[s.id]]
        for s in level.scenarios
    }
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


def _by_worth(trials: Trials) -> list[Trial]:
    """A rep of each scenario that went wrong, then its other such reps, then passes likewise."""
    ranked: dict[tuple[bool, bool], list[tuple[int, Trial]]] = defaultdict(list)
    for own in trials.values():
        seen: set[tuple[str, str]] = set()
        places: dict[tuple[bool, bool], int] = defaultdict(int)
        for trial in (each for each in own if each.attempt is not None):
            kind = (trial.scenario, mark(trial))
            rank = (trial.skipped or trial.outcome in ("pass", "not_applicable"), kind in seen)
            seen.add(kind)
            # Ordering by the place within its cell gives every cell a share.
            places[rank] += 1
            ranked[rank].append((places[rank], trial))
    return [
        trial
        for rank in sorted(ranked)
        for _, trial in sorted(ranked[rank], key=lambda each: each[0])
    ]


def _step(step: Step) -> dict[str, Json]:
    drawn: dict[str, Json] = {"kind": step.kind, "sub": step.parent is not None}
    if step.kind != "call":
        return drawn | {"text": _cut(step.text)}
    args = [[text.clean(k), _cut(_json(v), _LONGEST_OUTPUT)] for k, v in step.args.items()]
    output = _cut(step.text, _LONGEST_OUTPUT)
    return drawn | {"tool": _cut(step.tool), "args": args, "result": step.result, "text": output}


def _verdicts(store: Store, trial: Trial, checker: str) -> dict[str, Json]:
    grading = store.grading(trial.attempt or 0, checker)
    if grading is None:
        return {"why": "It has not been graded.", "deciding": [], "judgments": []}
    verdict = grading.verdict
    why = ": ".join(filter(None, (grading.failure or verdict.cause, verdict.reason)))
    judgments = [
        [text.clean(each.criterion), each.action, each.verdict.outcome, _cut(each.verdict.reason)]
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


def transcripts(store: Store, trials: Trials) -> Transcripts:
    """As many as leave the page quick to open."""
    played = _by_worth(trials)
    kept = dict(_fitting(store, played[:MOST_TRANSCRIPTS]))
    return Transcripts(kept, len(played) - len(kept))
