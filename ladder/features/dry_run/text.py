"""The dry run as terminal text: one behaviour by scenario, or many by behaviour."""

from collections.abc import Sequence

from ladder.core.text import capped, clean, counted, listed
from ladder.features import terminal
from ladder.features.dry_run.records import DryRun, FabricatedPlay
from ladder.features.dry_run.skill_findings import SkillFinding

_AGENTS = ("compliant", "always-trigger", "never-trigger", "must_pass", "must_fail")
_MOST_FINDINGS = 10
_MOST_BEHAVIOURS = 5
_MOST_EACH = 2
_MOST_NAMED = 5


def _cell(play: FabricatedPlay | None) -> str:
    if play is None:
        return "-"
    if play.contradicts:
        return terminal.paint(f"{play.outcome.upper()} !", "fail")
    return play.outcome if play.expected else terminal.dim(f"({play.outcome})")


def render(result: DryRun) -> str:
    many = len(result.behaviours) > 1
    return terminal.blocks(
        _table(result) if len(result.behaviours) == 1 else "",
        _findings(result.findings),
        "\n".join(terminal.wrap(each, "", "  ") for each in result.notices),
        "\n".join(_by_behaviour(result) if many else _verdict(result)),
    )


def _table(result: DryRun) -> str:
    present = {play.agent for row in result.scenarios for play in row.plays}
    agents = [agent for agent in _AGENTS if agent in present or agent == "compliant"]
    rows = []
    for row in result.scenarios:
        plays = {play.agent: play for play in sorted(row.plays, key=lambda each: each.contradicts)}
        name = f"{row.level}{'r' if row.reserve else ' '} {clean(row.id)}"
        rows.append((name, *(_cell(plays.get(agent)) for agent in agents)))
    headers = ("scenario", *(agent.removesuffix("-trigger") for agent in agents))
    key = "always, never: when the agent triggers. ( ): any would do. r: reserve"
    return terminal.blocks(terminal.table(rows, headers), terminal.dim(terminal.wrap(key)))


def _items(lines: Sequence[str]) -> list[str]:
    return [terminal.wrap(each, "  ", " " * 6) for each in lines]


def _findings(findings: Sequence[SkillFinding]) -> str:
    if not findings:
        return ""
    head = terminal.paint(f"{counted(len(findings), 'finding')} in the skills", "warn")
    skills: dict[str, list[str]] = {}
    for each in findings:
        skills.setdefault(each.message, []).append(each.skill)
    lines = [f"{listed(names, _MOST_NAMED)}: {message}" for message, names in skills.items()]
    return "\n".join([f"{head}:", *_items(capped(lines, _MOST_FINDINGS, terminal.REST_IN_JSON))])


def _verdict(result: DryRun) -> list[str]:
    if found := result.contradictions:
        return [terminal.paint(f"{counted(len(found), 'contradiction')}:", "fail"), *_items(found)]
    tried = counted(len(result.scenarios), "scenario")
    return [terminal.paint("No contradiction", "pass") + f" in {tried}."]


def _by_behaviour(result: DryRun) -> list[str]:
    faulty = [each for each in result.behaviours if each.contradictions]
    lines = []
    for each in faulty[:_MOST_BEHAVIOURS]:
        head = terminal.paint(counted(len(each.contradictions), "contradiction"), "fail")
        lines += [f"{clean(each.name)}: {head}", *_items(capped(each.contradictions, _MOST_EACH))]
    if more := [each.name for each in faulty[_MOST_BEHAVIOURS:]]:
        lines.append(terminal.wrap(f"Also contradicted: {listed(more, _MOST_NAMED)}.", "", "  "))
    if sound := [each for each in result.behaviours if not each.contradictions]:
        tried = counted(sum(each.scenarios for each in sound), "scenario")
        names = listed([each.name for each in sound], _MOST_NAMED)
        line = terminal.wrap(f"No contradiction in {tried} of {names}.", "", "  ")
        lines.append(
            line.replace("No contradiction", terminal.paint("No contradiction", "pass"), 1)
        )
    if faulty:
        lines += ["", f"Next: ladder dry-run --behaviour {clean(faulty[0].name)}"]
    return lines
