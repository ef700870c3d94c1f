"""What `run --against` found: the sentences that every form of it shares, and the terminal's."""

from collections.abc import Iterator, Sequence

from ladder.core.text import brief, clean, counted, listed
from ladder.features import diffs, terminal
from ladder.features.findings_text import place
from ladder.features.per_trial import cost_line, cost_rows
from ladder.features.run.against import Verdict
from ladder.features.run.difference import Against, Change

_MOST_DIFF_LINES = 6
_MOST_LISTED = 5
_LONGEST_REASON = 160
CONCLUSIONS = {
    "worse": ("Regression.", "fail"),
    "undecided": ("Undecided.", "inconclusive"),
    "better": ("Better.", "pass"),
    "no_change": ("No regression.", "pass"),
}
GROUPS: dict[Verdict, str] = {
    "regression": "Now fails",
    "undecided": "Not decided",
    "gain": "Now passes",
}
_QUICK = " One trial can miss a scenario that now fails only at times; --reps 3 looks harder."
KEY = "base, now: trials that passed, of those played again to confirm a change."


def of_verdict(found: Against, verdict: Verdict) -> list[Change]:
    return [each for each in found.changes if each.verdict == verdict]


def headline(found: Against) -> str:
    """What follows the conclusion's word. It holds none of a user's text."""
    count = {verdict: len(of_verdict(found, verdict)) for verdict in GROUPS}
    words = {"regression": "got worse", "undecided": "could not be decided", "gain": "got better"}
    said = [f"{n:,} {words[verdict]}" for verdict, n in count.items() if n]
    every = counted(found.scenarios, "scenario") + f" on {len(found.tiers)} tiers" * _several(found)
    if not found.finished:
        return "It stopped before the end" + (f". Of {every}, {', '.join(said)}." if said else ".")
    if found.skipped == found.scenarios:
        return f"The change cannot have touched any of the {every}, so none was played."
    if not said and found.conclusion == "undecided":
        return f"None of {every} got worse, but some levels could not be played."
    return f"Of {every}, {', '.join(said)}." if said else f"None of {every} got worse."


def _several(found: Against) -> bool:
    return len(found.tiers) > 1


def name(found: Against, each: Change) -> str:
    return each.scenario + f" on {each.tier}" * _several(found)


def counts(each: Change) -> tuple[str, str]:
    if not each.rounds:
        return "-", "-"
    return f"{each.base} of {each.rounds}", f"{each.candidate} of {each.rounds}"


def reason(each: Change, whole: bool = True) -> str:
    """Unless `whole`, without the text of an error, which may hold one of the agent's secrets."""
    said = each.reason if whole or not each.cause else f"unknown: {each.cause}"
    return brief("on the base, " * each.of_base + said, _LONGEST_REASON)


def check_rows(found: Against) -> list[tuple[str, ...]]:
    rows = [
        (
            place(each.tier if _several(found) else None, each.level, each.behaviour),
            each.check,
            f"{each.base} of {each.scenarios}",
            f"{each.candidate} of {each.scenarios}",
        )
        for each in found.checks
    ]
    return [("first trial of each positive", "passed", "base", "now"), *rows] if rows else []


def costs(found: Against) -> list[tuple[str, ...]]:
    arms = ("base", found.base_per_trial), ("now", found.candidate_per_trial)
    return cost_rows(*arms) if found.base_per_trial.trials else []


def account(found: Against) -> str:
    if not found.runs:
        return ""
    spent = ", ".join(
        filter(None, (counted(found.spend.attempts, "trial"), terminal.cost(found.spend.usage)))
    )
    skipped = f" Skipped {counted(found.skipped, 'scenario')} that the change cannot have touched."
    quick = found.reps == 1 and found.conclusion in ("better", "no_change")
    return f"Spent {spent}.{skipped * bool(found.skipped)}{_QUICK * quick}"


def _group(found: Against, title: str, changes: Sequence[Change]) -> Iterator[str]:
    shown = changes[: terminal.most(_MOST_LISTED)]
    rows = [(f"{clean(name(found, each))}", *counts(each)) for each in shown]
    head, *lines = terminal.table([(terminal.bold(title), "base", "now"), *rows]).split("\n")
    yield head
    told = ""
    for line, each in zip(lines, shown, strict=True):
        yield line
        if reason(each) != told:
            yield terminal.dim(terminal.wrap(told := reason(each), "  "))
    yield from terminal.rest(len(changes) - len(shown))


def _table(rows: Sequence[Sequence[str]]) -> str:
    return terminal.table([[*map(clean, row)] for row in rows[1:]], rows[0]) if rows else ""


def render(found: Against) -> str:
    word, colour = CONCLUSIONS[found.conclusion]
    commit = f" ({found.commit[:7]})" if found.commit and found.commit[:7] not in found.base else ""
    lead = terminal.wrap(f"{word} {headline(found)} The base is {found.base}{commit}.")
    groups = {title: of_verdict(found, verdict) for verdict, title in GROUPS.items()}
    failing = [name(found, each) for each in of_verdict(found, "failing")]
    verbose = terminal.verbose()
    change = "" if verbose else cost_line(found.base_per_trial, found.candidate_per_trial)
    worst = next((each for own in groups.values() for each in own), None)
    return terminal.blocks(
        lead.replace(word, terminal.paint(word, colour), 1),
        *("\n".join(_group(found, title, own)) for title, own in groups.items() if own),
        terminal.dim(KEY) if any(each.rounds for own in groups.values() for each in own) else "",
        terminal.wrap(f"Failed on both wordings: {listed(failing, terminal.most(6))}")
        if failing
        else "",
        _table(check_rows(found)),
        diffs.in_brief(found.diff, _MOST_DIFF_LINES),
        _table(costs(found)) if verbose else "",
        "\n".join(
            map(
                terminal.wrap, filter(None, (found.stopped, *found.notices, change, account(found)))
            )
        ),
        f"Next: ladder show {worst.trial}" if worst and found.finished else "",
    )
