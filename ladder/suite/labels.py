"""labels/NAME.jsonl: a criterion's cases, their labels and its calibrations, one to a line.

The file is committed and only ever appended to, so it merges by line. A case holds its evidence,
so a clone or a changed judge can be calibrated with no database.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
from attrs import Factory, frozen

from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.layout import PRIVATE, labels_path
from ladder.core.transcript import Transcript
from ladder.core.verdict import Outcome
from ladder.suite import edits, lines

Purpose: TypeAlias = Literal["challenge", "development"]
"""Development cases are for refining a rubric. Only challenge cases decide a calibration."""


@frozen
class Recorded:
    """What code is given of a trial or a log, where a judge is given text."""

    transcript: Transcript
    data: Mapping[str, Json] = Factory(dict)
    turn: int = 0
    """The one on which the criterion is applied, or 0 for the whole."""


@frozen
class Case:
    """What a judge is shown of one trial. Trials that look the same to it are one case."""

    id: str
    evidence: Mapping[str, str]
    purpose: Purpose = "challenge"
    scenario: str = ""
    groups: Mapping[str, str] = Factory(dict)
    """Its subgroups, such as its level and tier. Neither judge nor labeller sees them."""
    recorded: Recorded | None = None
    """For a criterion with no judge."""


def case_id(evidence: Mapping[str, str]) -> str:
    # The letter keeps a spreadsheet from reading an id such as 1234e5 as a number.
    return "c" + digest(evidence)[:11]


@frozen
class Label:
    case: str
    outcome: Outcome
    by: str
    by_model: bool
    at: str
    rule: str = ""
    """The hash of the rule that the labeller read."""
    note: str = ""
    adjudicated: bool = False


@frozen
class Calibration:
    """How one judge did on the challenge cases."""

    at: str
    judge: str
    """The hash of its rubric, examples, prompt and tier settings, or else of the criterion."""
    labels: str
    """The hash of the labels that it was measured against."""
    version: int | None
    cases: int
    model_labelled: int
    agreement: float | None
    kappa: float | None
    false_passes: int
    false_fails: int
    unknowns: int


Line: TypeAlias = Case | Label | Calibration
_KINDS: dict[str, type[Line]] = {"case": Case, "label": Label, "calibration": Calibration}


@frozen
class Labels:
    lines: tuple[Line, ...] = ()

    @cached_property
    def cases(self) -> dict[str, Case]:
        cases: dict[str, Case] = {}
        for line in self.lines:
            # Where a merge brings one case in twice, its use for development is what counts.
            if isinstance(line, Case):
                old = cases.get(line.id, line)
                kept = line if line.purpose == "development" else old
                cases[line.id] = attrs.evolve(kept, recorded=old.recorded or line.recorded)
        return cases

    @cached_property
    def _labels(self) -> dict[str, list[Label]]:
        by_case: dict[str, list[Label]] = {}
        labels = (line for line in self.lines if isinstance(line, Label))
        for label in sorted(labels, key=lambda label: label.at):
            by_case.setdefault(label.case, []).append(label)
        return by_case

    @property
    def calibrations(self) -> list[Calibration]:
        """From oldest to newest."""
        found = (line for line in self.lines if isinstance(line, Calibration))
        return sorted(found, key=lambda calibration: calibration.at)

    def labellers(self, case: str) -> set[str]:
        return {label.by for label in self._labels.get(case, [])}

    def history(self, case: str, by: str) -> list[Label]:
        return [label for label in self._labels.get(case, []) if label.by == by]

    def model_labelled(self, case: str) -> bool:
        """Whether no person stands behind its label."""
        return all(label.by_model for label in self.current(case))

    def current(self, case: str) -> list[Label]:
        """Each labeller's latest label. An adjudication replaces all that came before it."""
        latest: dict[str, Label] = {}
        for label in self._labels.get(case, []):
            if label.adjudicated:
                latest.clear()
            latest[label.by] = label
        return list(latest.values())

    def settled(self, case: str) -> Outcome | None:
        """The outcome that its labellers agree on, if they do."""
        outcomes = {label.outcome for label in self.current(case)}
        return outcomes.pop() if len(outcomes) == 1 else None

    def disputed(self) -> list[Case]:
        labelled = (case for case in self.cases.values() if self.current(case.id))
        return [case for case in labelled if self.settled(case.id) is None]


def read_labels(root: Path, name: str) -> Labels:
    return Labels(tuple(lines.read(root / labels_path(name), _build)))


def _build(fields: dict[str, Json]) -> Line:
    line: Line = lines.converter.structure(fields, _KINDS[fields["kind"]])
    return line


def append_lines(root: Path, name: str, new: Iterable[Line]) -> None:
    with edits.editing(root):
        every = [*read_labels(root, name).lines, *new]
        edits.commit(root, {labels_path(name): lines.dump(map(_row, every))})


def _row(line: Line) -> dict[str, Json]:
    fields = attrs.asdict(line, filter=lambda field, _: field.name != "recorded")
    if isinstance(line, Case) and line.recorded:
        fields["recorded"] = lines.converter.unstructure(line.recorded)
    return {"kind": type(line).__name__.lower(), **fields}


def read_waiting(root: Path, name: str) -> dict[str, Case]:
    """Cases from logs that were handed out. They stay out of git until someone has read them."""
    return read_labels(root / PRIVATE, name).cases


def keep_waiting(root: Path, name: str, cases: Iterable[Case]) -> None:
    with edits.editing(root):
        every = read_waiting(root, name) | {case.id: case for case in cases}
        rows = map(_row, every.values())
        edits.commit(root, {f"{PRIVATE}/{labels_path(name)}": lines.dump(rows)})
