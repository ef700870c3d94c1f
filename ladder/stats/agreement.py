"""How well a judge's verdicts agree with labels.

All four outcomes are categories. So a judge that answers `unknown` where a labeller could tell
disagrees with them, and cannot raise its kappa by leaving the hard cases out.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import Factory, frozen

from ladder.core.kappa import chance_agreement, interval
from ladder.core.verdict import OUTCOMES, Outcome


@frozen
class Rated:
    """One case, with its label and the judge's verdict."""

    case: str
    label: Outcome
    verdict: Outcome
    reason: str = ""
    groups: Mapping[str, str] = Factory(dict)


@frozen
class ErrorRate:
    """Errors among the cases on which they could be made, with a 95% Wilson interval."""

    of: int
    rate: float
    low: float
    high: float


@frozen
class Subgroup:
    by: str
    value: str
    cases: int
    agreed: int
    false_passes: int
    false_fails: int
    unknowns: int


@frozen
class Agreement:
    cases: int
    agreement: float | None
    kappa: float | None
    """Cohen's. None where labels and verdicts all have one and the same value."""
    kappa_interval: tuple[float, float] | None
    false_passes: int
    """Labelled fail, judged pass."""
    false_pass_rate: ErrorRate | None
    false_fails: int
    false_fail_rate: ErrorRate | None
    unknowns: int
    """The judge's."""
    subgroups: tuple[Subgroup, ...]
    disagreements: tuple[Rated, ...]


def measure(cases: Sequence[Rated]) -> Agreement:
    whole = _subgroup("", "", cases)
    labels = Counter(case.label for case in cases)
    kappa, interval = _kappa(cases)
    return Agreement(
        cases=whole.cases,
        agreement=whole.agreed / whole.cases if cases else None,
        kappa=kappa,
        kappa_interval=interval,
        false_passes=whole.false_passes,
        false_pass_rate=_error_rate(whole.false_passes, labels["fail"]),
        false_fails=whole.false_fails,
        false_fail_rate=_error_rate(whole.false_fails, labels["pass"]),
        unknowns=whole.unknowns,
        subgroups=_subgroups(cases),
        disagreements=tuple(case for case in cases if case.label != case.verdict),
    )


def _kappa(cases: Sequence[Rated]) -> tuple[float | None, tuple[float, float] | None]:
    labels, verdicts = [case.label for case in cases], [case.verdict for case in cases]
    if len({*labels, *verdicts}) < 2:
        return None, None
    agreement = sum(case.label == case.verdict for case in cases) / len(cases)
    chance = chance_agreement(labels, verdicts)
    return round((agreement - chance) / (1 - chance), 12), interval(agreement, chance, len(cases))


def _error_rate(errors: int, cases: int) -> ErrorRate | None:
    from statsmodels.stats.proportion import proportion_confint

    if not cases:
        return None
    low, high = proportion_confint(errors, cases, method="wilson")
    return ErrorRate(cases, errors / cases, float(low), float(high))


def _subgroups(cases: Sequence[Rated]) -> tuple[Subgroup, ...]:
    """For each grouping that tells any cases apart."""
    members: dict[tuple[str, str], list[Rated]] = {}
    for case in cases:
        for group in case.groups.items():
            members.setdefault(group, []).append(case)
    parts = sorted(group for group, each in members.items() if len(each) < len(cases))
    return tuple(_subgroup(*group, members[group]) for group in parts)


def _subgroup(by: str, value: str, cases: Sequence[Rated]) -> Subgroup:
    cells = Counter((case.label, case.verdict) for case in cases)
    agreed = sum(cells[outcome, outcome] for outcome in OUTCOMES)
    unknowns = sum(case.verdict == "unknown" for case in cases)
    errors = cells["fail", "pass"], cells["pass", "fail"]
    return Subgroup(by, value, len(cases), agreed, *errors, unknowns)
