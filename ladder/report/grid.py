"""The dry run as terminal text: scenarios by fabricated agents."""

from ladder.core.errors import counted
from ladder.report import text
from ladder.running.dry_run import DryRun, Play

_AGENTS = ("compliant", "always-trigger", "never-trigger", "must_pass", "must_fail")


def _cell(play: Play | None) -> str:
    if play is None:
        return "-"
    if play.contradicts:
        return text.paint(f"{play.outcome.upper()} !", "fail")
    return play.outcome if play.expected else text.dim(f"({play.outcome})")


def render(result: DryRun) -> str:
    present = {play.agent for row in result.scenarios for play in row.plays}
    agents = [agent for agent in _AGENTS if agent in present or agent == "compliant"]
    rows = []
    for row in result.scenarios:
        plays = {play.agent: play for play in sorted(row.plays, key=lambda each: each.contradicts)}
        name = f"{row.level}{'r' if row.reserve else ' '} {text.clean(row.id)}"
        rows.append((name, *(_cell(plays.get(agent)) for agent in agents)))
    headers = ("scenario", *(agent.removesuffix("-trigger") for agent in agents))
    key = "always, never: when the agent triggers. ( ): any would do. r: reserve"
    found = [text.wrap(each, "  ", " " * 6) for each in result.contradictions]
    verdict = text.paint(f"{counted(len(found), 'contradiction')}:", "fail")
    if not found:
        verdict = text.paint("No contradiction", "pass") + f" in {counted(len(rows), 'scenario')}."
    return text.blocks(
        text.table(rows, headers),
        text.dim(text.wrap(key)),
        "\n".join(text.wrap(each, "", "  ") for each in result.notices),
        "\n".join([verdict, *found]),
    )
