"""What `tune` tried, found and spent, for the terminal."""

import shlex

from ladder.authoring.tune.searching import Round
from ladder.authoring.tune.tuning import Account, Tuned
from ladder.core.errors import counted
from ladder.core.transcript import Usage
from ladder.report import text
from ladder.report.advice import flags
from ladder.report.reserve import sides_text

_DIFF_LINES = 60


def render(result: Tuned) -> str:
    status = text.paint(result.status.upper(), result.status)
    head = f"level {result.level} on {text.clean(result.tier)}: {status}"
    rounds = [f"start    {sides_text(result.start)}"] if result.start else []
    return text.blocks(
        head,
        "\n".join([*rounds, *map(round_line, result.rounds)]),
        text.wrap(_outcome(result)),
        _diff(result),
        _account(result.account, len(result.rounds)),
        "\n".join(text.wrap(note) for note in result.notes),
        _next(result),
    )


def round_line(each: Round) -> str:
    name = " ".join(filter(None, (each.wording, each.outcome)))
    sides = f" at {sides_text(each.sides)}" if each.sides else ""
    head = f"round {each.number}".ljust(8) + " "
    return text.wrap(f"{name}{sides}: {each.reason}", head, " " * len(head))


def _outcome(result: Tuned) -> str:
    if result.status == "clear":
        if not result.confirmed_by:
            return "Counted runs had already made this wording clear."
        runs = ", ".join(map(str, result.confirmed_by))
        found = "The new wording" if result.diff_file else "The wording needed no change, and"
        return f"{found} is clear on fresh runs. Counted runs: {runs}."
    said = f"Stopped: {result.stopped.rstrip('.')}."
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
    lines = text.coloured_diff(result.diff).split("\n")
    more = [f"and {counted(len(lines) - _DIFF_LINES, 'more line')}"] * (len(lines) > _DIFF_LINES)
    where = (
        f"Written to {text.shell_path(result.wording)}, with {text.shell_path(result.diff_file)}."
    )
    adopt = "Your own files are unchanged: read the diff, then copy the changed files over them."
    return text.blocks("\n".join(lines[:_DIFF_LINES] + more), text.wrap(f"{where} {adopt}"))


def _account(account: Account, rounds: int) -> str:
    races, confirmation, budget = account.races, account.confirmation, account.budget
    if not races.attempts and not rounds:
        return "Nothing was spent."
    total = races.usage + confirmation.usage + account.proposer
    rows = [
        _row("races", counted(races.attempts, "trial"), races.usage),
        _row("confirmation", counted(confirmation.attempts, "trial"), confirmation.usage),
        _row("proposer", counted(account.proposer.calls, "request"), account.proposer),
    ]
    used = [
        f"{rounds} of {counted(budget.rounds, 'round')}",
        f"{races.attempts + confirmation.attempts:,} of {counted(budget.trials, 'trial')}",
    ]
    if total.cost is not None:
        used.append(f"{text.money(total.cost)} of {text.money(budget.dollars)}")
    return text.wrap(f"Spent {', '.join(used)}:") + "\n" + text.table(rows, indent="  ")


def _row(name: str, amount: str, usage: Usage) -> list[str]:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    unpriced = "no known price" if amount[0] != "0" else ""
    return [name, amount, tokens, unpriced if usage.cost is None else text.money(usage.cost)]


def _next(result: Tuned) -> str:
    at = flags(result.tier, result.level, result.wording)
    reserve_run = [f"ladder reserve run {at}"] * bool(result.fresh_reserve)
    if result.status == "clear" and result.unclear:
        commands = [f"ladder run --climb {flags(result.tier, None, result.wording)}", *reserve_run]
    elif result.status == "clear":
        commands = reserve_run
    elif result.unconfirmed:
        commands = [f"ladder run {at}"]
    elif result.held:
        commands = ["calibrate the judge, as above"]
    else:
        commands = [f"ladder tune {at} --proposer {shlex.quote(result.proposer)}"]
    return text.clean("Next: " + "\nThen: ".join(commands)) if commands else ""
