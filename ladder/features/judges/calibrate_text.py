"""What `ladder calibrate` prints, as text and as JSON."""

import attrs

from ladder.core.fields import Json
from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.findings_text import behaviours_text
from ladder.features.judges.calibrate import Calibrated
from ladder.features.judges.judged_elsewhere import TableAgreement
from ladder.stats.agreement import Agreement, ErrorRate, Rated

_KAPPA_KEY = "kappa is agreement with the labels beyond chance: 1 is full, and 0 is none."


def flattened(record: Calibrated | TableAgreement) -> dict[str, Json]:
    """For JSON: the deciding figures at the top, in the same keys for a suite as for a table."""
    fields = attrs.asdict(record, recurse=False)
    deciding = fields.pop("challenge" if isinstance(record, Calibrated) else "measured")
    return attrs.asdict(deciding, recurse=False) | fields


def render(record: Calibrated) -> str:
    name, state = record.validation.name, record.validation.state
    colour = {"calibrated": "pass", "under_threshold": "fail"}.get(state, "warn")
    grader = "judge" if record.tier else "check"
    total = record.challenge.cases + record.development.cases
    notes = [
        (record.model_labelled, f"Model-labelled: {record.model_labelled} of {total} cases."),
        (record.earlier_rubric, f"Labelled under an earlier rubric: {record.earlier_rubric}."),
        (record.disputed, f"Left out until adjudicated: {record.disputed}."),
        (record.lacking_evidence, f"Left out, lacking its evidence: {record.lacking_evidence}."),
        (
            len(record.unlabelled_behaviours),
            f"No challenge case is from {behaviours_text(record.unlabelled_behaviours)}, so this "
            f"says nothing of the {grader} there: ladder label {name} --behaviour NAME",
        ),
        (
            len(record.challenge.disagreements) if record.tier else 0,
            "The judge's reasons are shown only for development cases, so that the rubric is not "
            f"tuned on its own test: ladder label {name} --development",
        ),
    ]
    problem = record.validation.problem
    by = f"judge on tier {record.tier}" if record.tier else "code"
    return terminal.blocks(
        terminal.lines(
            terminal.answer(f"The {grader} {problem or 'is calibrated'}.", colour),
            terminal.dim(clean(f"{name} · {by} · needs kappa {record.threshold:g}")),
        ),
        _figures(record.challenge, "challenge case"),
        _figures(record.development, "development case"),
        terminal.key(_KAPPA_KEY) if total else "",
        "\n".join(terminal.wrap(note) for count, note in notes if count),
        "" if problem else clean(f"Next: commit labels/{name}.jsonl"),
    )


def render_table(record: TableAgreement) -> str:
    left = f"Left out, with no label: {counted(record.unlabelled, 'row')}."
    found = record.measured
    wrong = found.false_passes + found.false_fails
    said = f"The verdicts contradict the labels in {wrong:,} of {counted(found.cases, 'case')}"
    return terminal.blocks(
        terminal.answer(
            said + f", and are unknown in {found.unknowns:,}" * bool(found.unknowns) + "."
        ),
        _figures(found, "case"),
        terminal.key(_KAPPA_KEY),
        left if record.unlabelled else None,
    )


def _figures(found: Agreement, noun: str) -> str:
    if not found.cases:
        return ""
    kappa = "undefined" if found.kappa is None else f"{found.kappa:.3f}"
    span = "95% interval {:.3f} to {:.3f}".format(*found.kappa_interval or (0, 0))
    rows = [
        ("agreement", f"{found.agreement:.3f}", ""),
        ("kappa", kappa, span if found.kappa_interval else ""),
        ("false passes", found.false_passes, _rate(found.false_pass_rate, "fail")),
        ("false fails", found.false_fails, _rate(found.false_fail_rate, "pass")),
        ("unknown", found.unknowns, ""),
    ]
    named = [each for each in found.subgroups if each.by == "behaviour"]
    sound = [each for each in named if each.agreed == each.cases]
    weak = sorted((g for g in named if g not in sound), key=lambda g: g.agreed / g.cases)
    shown = [*weak, *(each for each in found.subgroups if each.by != "behaviour")]
    groups = [(clean(f"{g.by} {g.value}"), *attrs.astuple(g)[2:]) for g in shown]
    agreed = f"It agreed on every case of {behaviours_text(each.value for each in sound)}."
    headers = ("subgroup", "cases", "agreed", "false passes", "false fails", "unknown")
    return terminal.blocks(
        terminal.bold(counted(found.cases, noun)) + "\n" + terminal.table(rows, indent="  "),
        terminal.table(groups, headers, "  ") if groups else None,
        terminal.wrap(agreed, "  ") if sound else None,
        "\n".join(map(_disagreement, found.disagreements)),
    )


def _rate(rate: ErrorRate | None, label: str) -> str:
    if rate is None:
        return f"none is labelled {label}"
    span = f"95% interval {rate.low:.0%} to {rate.high:.0%}"
    return f"of {rate.of:,} labelled {label}: {rate.rate:.0%}, {span}"


def _disagreement(case: Rated) -> str:
    line = f"{case.case}: labelled {case.label}, judged {case.verdict}"
    return terminal.wrap(line + (f": {case.reason}" if case.reason else ""), "  ", "    ")
