"""The trials behind a report, for other programs: graded rows, and transcripts as ATIF."""

from collections.abc import Sequence

from ladder.agents.logs import atif
from ladder.core.fields import Json
from ladder.core.results import Run, Trial
from ladder.core.transcript import Transcript
from ladder.files.table import csv_text


def as_csv(records: list[dict[str, Json]]) -> str:
    return csv_text(list(records[0]), (list(record.values()) for record in records))


def trajectory(
    run: Run, trials: Sequence[tuple[str, Trial]], transcript: Transcript
) -> dict[str, Json]:
    """As ATIF, with a verdict for each behaviour that the transcript served."""
    named = ("run", "tier", "level", "scenario", "rep", "outcome", "failure", "cause", "reason")
    first, *others = (
        {key: getattr(trial, key) for key in named} | {"behaviour": behaviour}
        for behaviour, trial in trials
    )
    _, trial = trials[0]
    written = atif.write(transcript, f"{run.uid}-trial-{trial.id}", trial.tier)
    written["extra"]["ladder"] |= {"trial": first} | ({"shared_with": others} if others else {})
    return written
