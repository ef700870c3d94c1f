"""Findings for a page: one entry for each check, however many levels and tiers it concerns."""

from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from ladder.features.findings import Finding, Severity
from ladder.features.findings_text import places_text


@frozen
class FindingGroup:
    check: str
    status: Severity
    cases: Sequence[tuple[Finding, str]]
    """Each thing that was seen, and where."""

    @property
    def one_remedy(self) -> bool:
        return len({finding.remedy for finding, _ in self.cases}) == 1


def grouped(findings: Iterable[Finding]) -> list[FindingGroup]:
    checks: dict[tuple[str, Severity], dict[Finding, list[Finding]]] = {}
    for each in findings:
        alike = checks.setdefault((each.check, each.status), {})
        alike.setdefault(evolve(each, tier=None, level=None), []).append(each)
    return [
        FindingGroup(*key, [(finding, places_text(own)) for finding, own in alike.items()])
        for key, alike in checks.items()
    ]
