"""Graded rows for tests, from one string of reps for each scenario."""

import json

from ladder.stats.rows import REWARDS, graded_frame

OUTCOMES = {".": "pass", "x": "fail", "?": "unknown", "-": "skipped", "n": "not_applicable"}


def records(scenarios, **shared):
    """`scenarios` maps ids to marks such as `..x`, or is a list of marks for numbered tasks."""
    if not isinstance(scenarios, dict):
        scenarios = {f"task{number}": marks for number, marks in enumerate(scenarios)}
    return [
        {"scenario_id": name, "rep": rep, "outcome": OUTCOMES[mark]}
        | {"reward": REWARDS.get(OUTCOMES[mark]), **shared}
        for name, marks in scenarios.items()
        for rep, mark in enumerate(marks, 1)
    ]


def paired(positives, negatives):
    sides = {"positive": positives, "negative": negatives}
    return {f"p{n}/{side}": marks for side, own in sides.items() for n, marks in enumerate(own)}


def frame(rows):
    """The frame that a file of these records would be read into."""
    placed = []
    for row in rows:
        pair, _, side = row["scenario_id"].partition("/")
        placed.append({"pair": pair, "side": side} | row)
    return graded_frame({name: [row[name] for row in placed] for name in placed[0]})


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def finding(done, check):
    """The gravest finding of one check, from a command's JSON."""
    return next(each for each in done.json["findings"] if each["check"] == check)
