"""What the page's script draws on demand: each cell's pairs, their reps, and transcripts."""

import json
from collections.abc import Mapping, Sequence
from itertools import islice
from urllib.parse import urlencode

from attrs import frozen

from ladder.core import rules
from ladder.core.fields import Json
from ladder.core.results import Planned, Trial
from ladder.core.suite import Pair, Scenario
from ladder.core.text import clean, shorten
from ladder.core.transcript import Step, Transcript
from ladder.documents.standings import score_text
from ladder.features.diffs import diff_lines
from ladder.features.report.page import Page
from ladder.features.show.show import Shown
from ladder.features.show.text import facts_text, may_have_written
from ladder.features.status import level_text
from ladder.features.status.records import LevelReport, mark

MOST_TRANSCRIPTS = 2000
_MOST_CHARACTERS = 12_000_000
_LONGEST_OUTPUT = 3000
_LONGEST_TEXT = 20_000


def _cut(value: str, most: int = _LONGEST_TEXT) -> str:
    return clean(shorten(value, most, f"\n… cut from {len(value):,} characters"))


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


def _cell(level: LevelReport, trials: Sequence[Trial], place: str) -> dict[str, Json]:
    """Each scenario is its status, why, a mark for each rep, each rep's trial, and its score."""
    reps = rules.by_scenario(trials)
    scenarios = {}
    for each in level.scenarios:
        own = reps.get(each.id, ())
        scenarios[clean(each.id)] = [
            each.status,
            _cut(level_text.why_text(each), 500),
            "".join(map(mark, own)) or each.marks,
            [trial.id for trial in own],
            score_text(each),
        ]
    where = {"address": address(level), "title": clean(f"{level.tier}, {place}")}
    return where | {"level": str(level.level_id), "status": level.status, "scenarios": scenarios}


def address(level: LevelReport, **more: object) -> str:
    """What follows the `#` in a link to a cell."""
    behaviour = {"behaviour": level.level_id.behaviour} if level.level_id.behaviour else {}
    return urlencode({"tier": level.tier, **behaviour, "level": level.level, **more})


def ladder_data(page: Page) -> dict[str, Json]:
    pairs = {level: list(map(_written_pair, own)) for level, own in page.pairs.items()}
    pairs |= {level: _planned_pairs(own) for level, own in page.planned.items()}
    return {
        "pairs": {str(level): own for level, own in pairs.items()},
        "cells": [
            _cell(each, page.trials.get(key, ()), page.scope.place(each))
            for key, each in page.scope.cells.items()
        ],
    }


@frozen
class Transcripts:
    kept: Sequence[Json]
    by_trial: Mapping[int, Json]
    """Each verdict, with the place in `kept` of a transcript that several trials may share."""
    left_out: int


def _step(step: Step) -> dict[str, Json]:
    drawn: dict[str, Json] = {"kind": step.kind, "sub": step.parent is not None}
    if step.kind != "call":
        return drawn | {"text": _cut(step.text)}
    args = [[clean(k), _cut(_json(v), _LONGEST_OUTPUT)] for k, v in step.args.items()]
    output = _cut(step.text, _LONGEST_OUTPUT)
    return drawn | {"tool": _cut(step.tool), "args": args, "result": step.result, "text": output}


def _verdict(shown: Shown) -> dict[str, Json]:
    grading = shown.grading
    return {
        "why": _cut(grading.why) if grading else "It has not been graded.",
        "deciding": grading.verdict.steps if grading else [],
        "judgments": [
            [clean(each.criterion), each.action, each.verdict.outcome, _cut(each.verdict.reason)]
            for each in (grading.judgments if grading else ())
        ],
    }


def _transcript(shown: Shown, transcript: Transcript) -> dict[str, Json]:
    return {
        "steps": [_step(step) for step in transcript.steps],
        "evidence": [[_cut(each.name), _cut(_json(each.value))] for each in transcript.attachments],
        "diff": list(diff_lines(_cut(shown.diff))),
        "unchanged": not shown.diff and may_have_written(transcript),
        "facts": _cut(facts_text(transcript, shown.seconds)),
    }


def transcripts(page: Page) -> Transcripts:
    """As many as leave the page quick to open."""
    kept: list[Json] = []
    by_trial: dict[int, Json] = {}
    room = _MOST_CHARACTERS
    for sharing in islice(page.transcripts, MOST_TRANSCRIPTS):
        first = sharing[0]
        assert first.transcript
        drawn = _transcript(first, first.transcript)
        verdicts = {
            each.trial.id: _verdict(each)
            | {"at": len(kept), "also": [clean(o.scenario) for o in sharing if o is not each]}
            for each in sharing
            if each.trial
        }
        room -= len(json.dumps([drawn, verdicts]))
        if room < 0:
            break
        kept.append(drawn)
        by_trial |= verdicts
    return Transcripts(kept, by_trial, page.played - len(kept))
