"""Findings for a page, with those that several levels share drawn once."""

from collections.abc import Iterable

from attrs import evolve

from ladder.analysis.findings import Finding
from ladder.report.findings import _places


def grouped(findings: Iterable[Finding]) -> list[tuple[Finding, str]]:
    """Each finding, with the tiers and levels that it concerns."""
    alike: dict[Finding, list[Finding]] = {}
    for each in findings:
        alike.setdefault(evolve(each, tier=None, level=None), []).append(each)
    return [(finding, _places(own)) for finding, own in alike.items()]
