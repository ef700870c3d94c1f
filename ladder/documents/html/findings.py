"""Findings for a page: one entry for each check, however many places it concerns."""

from collections.abc import Sequence

from attrs import frozen

from ladder.features.findings import Finding, Severity
from ladder.features.findings_text import alike, places_text, span_behaviours, title


@frozen
class FindingGroup:
    title: str
    status: Severity
    cases: Sequence[tuple[Finding, str]]
    """Each thing that was seen, and where."""

    @property
    def one_remedy(self) -> bool:
        return len({finding.remedy for finding, _ in self.cases}) == 1


def grouped(findings: Sequence[Finding]) -> list[FindingGroup]:
    named = span_behaviours(findings)
    checks: dict[tuple[str, Severity], list[tuple[Finding, str]]] = {}
    for each, own in alike(findings).items():
        checks.setdefault((title(each), each.status), []).append((each, places_text(own, named)))
    return [FindingGroup(*key, cases) for key, cases in checks.items()]
