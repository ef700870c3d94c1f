"""The trials behind a report, for other programs: graded rows, and transcripts as ATIF."""

from ladder.agents.logs import atif
from ladder.core.fields import Json
from ladder.core.results import Run, Trial
from ladder.core.transcript import Transcript
from ladder.files.table import csv_text


def as_csv(records: list[dict[str, Json]]) -> str:
    return csv_text(list(records[0]), (list(record.values()) for record in records))


def trajectory(run: Run, trial: Trial, transcript: Transcript) -> dict[str, Json]:
    """As ATIF, with the trial's verdict under `extra.ladder.trial`."""
    named = ("run", "tier", "level", "scenario", "rep", "outcome", "failure", "cause", "reason")
    written = atif.write(transcript, f"{run.uid}-trial-{trial.id}", trial.tier)
    written["extra"]["ladder"]["trial"] = {key: getattr(trial, key) for key in named}
    return written
