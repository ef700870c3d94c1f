"""labels/NAME.jsonl: a judge's cases, their labels and its calibrations, one to a line.

The file is committed and only ever appended to, so it merges by line. A case holds its evidence,
so a clone or a changed judge can be calibrated with no database.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import cattrs
from attrs import Factory, frozen

from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.verdict import Outcome

FORMAT = 1
Purpose: TypeAlias = Literal["challenge", "development"]
"""Development cases are for refining a rubric. Only challenge cases decide a calibration."""
PURPOSES: tuple[Purpose, ...] = ("challenge", "development")


@frozen
class Case:
    """What a judge is shown of one trial. Trials that look the same to it are one case."""

    id: str
    evidence: Mapping[str, str]
    purpose: Purpose = "challenge"
    scenario: str = ""
    groups: Mapping[str, str] = Factory(dict)
    """Its subgroups, such as its level and tier. Neither judge nor labeller sees them."""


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
    """The hash of its rubric, examples, prompt and tier settings."""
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
            if isinstance(line, Case) and (line.id not in cases or line.purpose == "development"):
                cases[line.id] = line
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

    def standing(self, case: str) -> list[Label]:
        """Each labeller's latest label. An adjudication replaces all that came before it."""
        latest: dict[str, Label] = {}
        for label in self._labels.get(case, []):
            if label.adjudicated:
                latest.clear()
            latest[label.by] = label
        return list(latest.values())

    def settled(self, case: str) -> Outcome | None:
        """The outcome that its labellers agree on, if they do."""
        outcomes = {label.outcome for label in self.standing(case)}
        return outcomes.pop() if len(outcomes) == 1 else None

    def disputed(self) -> list[Case]:
        labelled = (case for case in self.cases.values() if self.standing(case.id))
        return [case for case in labelled if self.settled(case.id) is None]


def labels_path(name: str) -> str:
    return f"labels/{name}.jsonl"


def read_labels(root: Path, name: str) -> Labels:
    path = labels_path(name)
    try:
        data = (root / path).read_bytes()
    except FileNotFoundError:
        return Labels()
    except OSError as error:
        raise LadderError(f"cannot read {path}: {error.strerror}") from None
    rows = enumerate(data.splitlines(), 1)
    return Labels(tuple(_parse(row, f"{path}:{number}") for number, row in rows if row.strip()))


def _parse(row: bytes, place: str) -> Line:
    try:
        fields = json.loads(row.decode("utf-8-sig"))
        if fields["format"] > FORMAT:
            raise LadderError(f"{place} was written by a newer ladder; upgrade eval-ladder")
        line: Line = cattrs.structure(fields, _KINDS[fields["kind"]])
    except (ValueError, LookupError, TypeError, cattrs.BaseValidationError):
        remedy = "restore it from git, or after a merge keep both sides and remove the markers"
        raise LadderError(f"{place} is not a case, a label or a calibration; {remedy}") from None
    return line


def as_lines(lines: Iterable[Line]) -> bytes:
    rows = (
        {"format": FORMAT, "kind": type(line).__name__.lower(), **attrs.asdict(line)}
        for line in lines
    )
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return text.encode("utf-8", "backslashreplace")
