"""What `tune` tried, found and spent, for the terminal."""

from ladder.core.text import capped, clean, counted, listed
from ladder.core.transcript import Usage
from ladder.features import diffs, terminal
from ladder.features.findings_text import place
from ladder.features.status.advice import run_flags, tune_command
from ladder.features.status.cut_search import SearchCommand
from ladder.features.status.level_text import cells_key
from ladder.features.terminal import sides_text
from ladder.features.tune.duels import Duel
from ladder.features.tune.search import Round
from ladder.features.tune.tune import Account, Tuned

_DIFF_LINES = 60
_MOST_NAMED = 6


def render(result: Tuned) -> str:
    status = terminal.paint(result.status.upper(), result.status)
    head = clean(f"{place(None, result.level, _named(result))} on {result.tier}: ") + status
    rounds = [f"start    {sides_text(result.start)}"] if result.start else []
    search = "\n".join([*rounds, *map(round_line, result.rounds)])
    return terminal.blocks(
        terminal.lines(head, terminal.wrap(_outcome(result))),
        terminal.lines(search, terminal.key(*cells_key(search))),
        _others(result),
        _diff(result),
        _account(result.account, len(result.rounds)),
        "\n".join(terminal.wrap(note) for note in result.notes),
        _next(result),
    )


def _named(result: Tuned) -> str:
    """What `--behaviour` takes, where it is needed."""
    return result.behaviour if result.others else ""


def _unchecked(result: Tuned) -> tuple[str, ...]:
    return result.others.unchecked if result.others else ()


def round_line(each: Round) -> str:
    name = " ".join(filter(None, (each.wording, each.outcome)))
    sides = f" at {sides_text(each.sides)}" if each.sides else ""
    head = f"round {each.number}".ljust(8) + " "
    indent = " " * len(head)
    duels = (terminal.wrap(_duel(duel), indent, indent + "  ") for duel in each.head_to_head)
    return "\n".join([terminal.wrap(f"{name}{sides}: {each.reason}", head, indent), *duels])


def _duel(duel: Duel) -> str:
    counts = f"passed {duel.passed} of {duel.trials} with the edit, {duel.passed_before} without"
    return f"{duel.scenario} {counts}" + " (may be luck)" * (duel.state != "confirmed")


def _outcome(result: Tuned) -> str:
    if result.status == "clear":
        if not result.confirmed_by:
            return "Counted runs had already made this wording clear."
        runs = ", ".join(map(str, result.confirmed_by))
        found = "The new wording" if result.diff_file else "The wording needed no change, and"
        return f"{found} is clear on fresh runs. Counted runs: {runs}."
    said = f"Stopped: {result.stopped.rstrip('.')}."
    if result.resumable:
        said += " The command below resumes the search, and keeps every finished trial."
    if result.held:
        return f"{said} The best wording passed its fresh runs."
    if result.unconfirmed and _unchecked(result):
        return f"{said} The best wording met the bar, and is not confirmed on the other behaviours."
    if result.unconfirmed:
        return f"{said} The best wording met the bar once, and is not confirmed."
    if result.unsettled:
        best = "best" if result.diff_file else "starting"
        return f"{said} The {best} wording passes the level, but some scenarios have not settled."
    if result.diff_file:
        return f"{said} The best wording so far won head to head, but is short of the bar."
    return said + " No edit is offered." * bool(result.rounds)


def _others(result: Tuned) -> str:
    if not (result.others and result.diff_file):
        return ""
    groups = {
        "It may break these, which were not yet played on it": result.others.unchecked,
        "It was played on these, and broke none": result.others.held,
        "No result of these rests on what it changes": result.others.untouched,
        "It may break these, which have no pairs or cannot run": result.others.untested,
    }
    lines = (f"{said}: {listed(names, _MOST_NAMED)}." for said, names in groups.items() if names)
    return "\n".join(terminal.wrap(line, hanging="  ") for line in lines)


def _diff(result: Tuned) -> str:
    if not (result.diff_file and result.wording):
        return ""
    lines = capped(
        diffs.coloured(result.diff).split("\n"),
        terminal.most(_DIFF_LINES),
        "... more lines: {}",
    )
    wording, diff_file = terminal.shell_path(result.wording), terminal.shell_path(result.diff_file)
    where = f"Written to {wording}, with {diff_file}."
    adopt = "Your own files are unchanged: read the diff, then copy the changed files over them."
    if _unchecked(result):
        adopt = "Your own files are unchanged. Keep them so until the others have been played."
    return terminal.blocks("\n".join(lines), terminal.wrap(f"{where} {adopt}"))


def _account(account: Account, rounds: int) -> str:
    races, confirmation, budget = account.races, account.confirmation, account.budget
    others = account.others
    total = races.usage + confirmation.usage + account.proposer + others.usage
    trials = races.attempts + confirmation.attempts + others.attempts
    if not trials and not rounds and not total.cost:
        return "Nothing was spent."
    rows = [
        _row("trying edits", races.attempts, "trial", races.usage),
        _row("counted runs", confirmation.attempts, "trial", confirmation.usage),
        *[_row("other behaviours", others.attempts, "trial", others.usage)] * bool(others.attempts),
        _row("proposer", account.proposer.calls, "request", account.proposer),
    ]
    used = [
        f"{rounds} of {counted(budget.rounds, 'round')}",
        f"{trials:,} of {counted(budget.trials, 'trial')}",
    ]
    if cost := terminal.cost(total):
        used.append(f"{cost} of {terminal.money(budget.dollars)}")
    table = terminal.table(rows, indent="  ") if terminal.verbose() else ""
    return terminal.lines(terminal.wrap(f"Spent {', '.join(used)}."), table)


def _row(name: str, count: int, noun: str, usage: Usage) -> list[str]:
    tokens = counted(usage.input_tokens + usage.output_tokens, "token")
    unpriced = "no known price" if count else ""
    cost = terminal.cost(usage) or unpriced
    return [name, counted(count, noun), tokens, cost]


def _next(result: Tuned) -> str:
    def tune(wording: str | None, budget: str = "") -> str:
        at = result.tier, _named(result), result.level
        return tune_command(SearchCommand(*at, result.proposer, wording, budget))

    at = run_flags(result.tier, result.level, result.wording, _named(result))
    everything = run_flags(result.tier, None, result.wording)
    reserve_run = [f"ladder reserve run {at}"] * bool(result.fresh_reserve)
    if result.resumable:
        commands = [tune(result.start_wording, result.account.budget.flags())]
    elif _unchecked(result):
        # A search that began from this wording would take what it broke for an old failure.
        commands = [f"ladder run {everything}"]
    elif result.status == "clear" and (result.unclear or (result.others and result.diff_file)):
        commands = [f"ladder run --until-clear --climb {everything}", *reserve_run]
    elif result.status == "clear":
        commands = reserve_run
    elif result.unconfirmed:
        commands = [f"ladder run --until-clear {at}"]
    elif result.held:
        commands = ["calibrate the judge, as above"]
    else:
        commands = [tune(result.wording)]
    return clean("Next: " + "\nThen: ".join(commands)) if commands else ""
