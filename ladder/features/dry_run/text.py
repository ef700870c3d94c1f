"""The dry run as terminal text: scenarios by fabricated agents."""

from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.dry_run.dry_run import DryRun, FabricatedPlay

_AGENTS = ("compliant", "always-trigger", "never-trigger", "must_pass", "must_fail")


def _cell(play: FabricatedPlay | None) -> str:
    if play is None:
        return "-"
    if play.contradicts:
        return terminal.paint(f"{play.outcome.upper()} !", "fail")
    return play.outcome if play.expected else terminal.dim(f"({play.outcome})")


def render(result: DryRun) -> str:
    present = {play.agent for row in result.scenarios for play in row.plays}
    agents = [agent for agent in _AGENTS if agent in present or agent == "compliant"]
    rows = []
    for row in result.scenarios:
        plays = {play.agent: play for play in sorted(row.plays, key=lambda each: each.contradicts)}
        name = f"{row.level}{'r' if row.reserve else ' '} {clean(row.id)}"
        rows.append((name, *(_cell(plays.get(agent)) for agent in agents)))
    headers = ("scenario", *(agent.removesuffix("-trigger") for agent in agents))
    key = "always, never: when the agent triggers. ( ): any would do. r: reserve"
    found = [terminal.wrap(each, "  ", " " * 6) for each in result.contradictions]
    verdict = terminal.paint(f"{counted(len(found), 'contradiction')}:", "fail")
    if not found:
        verdict = (
            terminal.paint("No contradiction", "pass") + f" in {counted(len(rows), 'scenario')}."
        )
    return terminal.blocks(
        terminal.table(rows, headers),
        terminal.dim(terminal.wrap(key)),
        "\n".join(terminal.wrap(each, "", "  ") for each in result.notices),
        "\n".join([verdict, *found]),
    )
