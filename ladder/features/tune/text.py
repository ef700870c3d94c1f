"""What `tune` tried, found and spent, for the terminal."""

import shlex

from ladder.core.text import capped, clean, counted
from ladder.core.transcript import Usage
from ladder.features import terminal
from ladder.features.status.advice import run_flags
from ladder.features.terminal import sides_text
from ladder.features.tune.budget import Budget
from ladder.features.tune.search import Round
from ladder.features.tune.tune import Account, Tuned

_DIFF_LINES = 60


def render(result: Tuned) -> str:
    status = terminal.paint(result.status.upper(), result.status)
    head = f"level {result.level} on {clean(result.tier)}: {status}"
    rounds = [f"start    {sides_text(result.start)}"] if result.start else []
    return terminal.blocks(
        head,
        "\n".join([*rounds, *map(round_line, result.rounds)]),
        terminal.wrap(_outcome(result)),
        _diff(result),
        _account(result.account, len(result.rounds)),
        "\n".join(terminal.wrap(note) for note in result.notes),
        _next(result),
    )


def round_line(each: Round) -> str:
    name = " ".join(filter(None, (each.wording, each.outcome)))
    sides = f" at {sides_text(each.sides)}" if each.sides else ""
    head = f"round {each.number}".ljust(8) + " "
    return terminal.wrap(f"{name}{sides}: {each.reason}", head, " " * len(head))


def _outcome(result: Tuned) -> str:
    if result.status == "clear":
        if not result.confirmed_by:
            return "Counted runs had already made this wording clear."
        runs = ", ".join(map(str, result.confirmed_by))
        found = "The new wording" if result.diff_file else "The wording needed no change, and"
        return f"{found} is clear on fresh runs. Counted runs: {runs}."
    said = f"Stopped: {result.stopped.rstrip('.')}."
    if result.resumable:
        said += " The command below resumes the search, and pays for nothing twice."
    if result.held:
        return f"{said} The best wording passed its fresh runs."
    if result.unconfirmed:
        return f"{said} The best wording met the bar once, and is not confirmed."
    if result.diff_file:
        return f"{said} The best wording so far did better in its race, but is short of the bar."
    return said + " Nothing beat the starting wording." * bool(result.rounds)


def _diff(result: Tuned) -> str:
    if not (result.diff_file and result.wording):
        return ""
    lines = capped(
        terminal.coloured_diff(result.diff).split("\n"), _DIFF_LINES, "... more lines: {}"
    )
    wording, diff_file = terminal.shell_path(result.wording), terminal.shell_path(result.diff_file)
    where = f"Written to {wording}, with {diff_file}."
    adopt = "Your own files are unchanged: read the diff, then copy the changed files over them."
    return terminal.blocks("\n".join(lines), terminal.wrap(f"{where} {adopt}"))


def _account(account: Account, rounds: int) -> str:
    races, confirmation, budget = account.races, account.confirmation, account.budget
    if not races.attempts and not rounds:
        return "Nothing was spent."
    total = races.usage + confirmation.usage + account.proposer
    rows = [
        _row("races", races.attempts, "trial", races.usage),
        _row("confirmation", confirmation.attempts, "trial", confirmation.usage),
        _row("proposer", account.proposer.calls, "request", account.proposer),
    ]
    used = [
        f"{rounds} of {counted(budget.rounds, 'round')}",
        f"{races.attempts + confirmation.attempts:,} of {counted(budget.trials, 'trial')}",
    ]
    if cost := terminal.cost(total):
        used.append(f"{cost} of {terminal.money(budget.dollars)}")
    return terminal.wrap(f"Spent {', '.join(used)}:") + "\n" + terminal.table(rows, indent="  ")


def _row(name: str, count: int, noun: str, usage: Usage) -> list[str]:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    unpriced = "no known price" if count else ""
    cost = terminal.cost(usage) or unpriced
    return [name, counted(count, noun), tokens, cost]


def _next(result: Tuned) -> str:
    at = run_flags(result.tier, result.level, result.wording)
    reserve_run = [f"ladder reserve run {at}"] * bool(result.fresh_reserve)
    proposer = f"--proposer {shlex.quote(result.proposer)}"
    if result.resumable:
        start = run_flags(result.tier, result.level, result.start_wording)
        commands = [f"ladder tune {start} {proposer}{_budget_flags(result.account.budget)}"]
    elif result.status == "clear" and result.unclear:
        commands = [
            f"ladder run --climb {run_flags(result.tier, None, result.wording)}",
            *reserve_run,
        ]
    elif result.status == "clear":
        commands = reserve_run
    elif result.unconfirmed:
        commands = [f"ladder run {at}"]
    elif result.held:
        commands = ["calibrate the judge, as above"]
    else:
        commands = [f"ladder tune {at} {proposer}"]
    return clean("Next: " + "\nThen: ".join(commands)) if commands else ""


def _budget_flags(budget: Budget) -> str:
    """Without them, the resumed search could spend more than the user allowed."""
    usual = Budget()
    flags = f" --rounds {budget.rounds}" * (budget.rounds != usual.rounds)
    flags += f" --max-trials {budget.trials}" * (budget.trials != usual.trials)
    return flags if budget.cost is None else f"{flags} --max-cost {budget.cost:g}"
