"""The dry run as terminal text: one behaviour by scenario, or many by behaviour."""

from collections.abc import Sequence

from ladder.core.text import capped, clean, counted, listed
from ladder.features import terminal
from ladder.features.dry_run.records import DryRun, FabricatedPlay
from ladder.features.dry_run.skill_findings import SkillFinding

_AGENTS = ("compliant", "always-trigger", "never-trigger", "must_pass", "must_fail")
_KEY = (
    "How each made-up agent was graded. compliant does as the scenario says; always and never "
    "trigger so. ( ): either result would do. !: the wrong result. Before a name is its level, "
    "with r for the reserve."
)
_MOST_CONTRADICTIONS = 10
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
    faulty = [each.name for each in result.behaviours if each.contradictions]
    step = "ladder run --freeze" if result.scenarios else "write a pair, or ladder generate"
    if result.contradictions:
        step = f"ladder dry-run --behaviour {faulty[0]}" if many else "ladder dry-run --verbose"
    return terminal.blocks(
        terminal.lines(_answer(result), *(_by_behaviour(result) if many else _found(result))),
        _findings(result.findings),
        "\n".join(terminal.wrap(each, "", "  ") for each in result.notices),
        _table(result) if terminal.verbose() and result.scenarios else "",
        "" if terminal.verbose() and step.endswith("--verbose") else clean(f"Next: {step}"),
    )


def _answer(result: DryRun) -> str:
    if found := result.contradictions:
        said = "the suite would not grade these as it should"
        return terminal.answer(f"{counted(len(found), 'contradiction')}: {said}.", "fail")
    if not result.scenarios:
        return terminal.answer("There are no pairs to try yet.")
    tried = sum(any(play.outcome != "unknown" for play in row.plays) for row in result.scenarios)
    if not tried:
        return terminal.answer("No scenario could be graded without a model, so none was tried.")
    some = f"{tried:,} of " * (tried < len(result.scenarios))
    said = "made-up agents passed and failed as they should"
    every = counted(len(result.scenarios), "scenario")
    return terminal.answer(f"No contradiction in {some}{every}: {said}.", "pass")


def _table(result: DryRun) -> str:
    present = {play.agent for row in result.scenarios for play in row.plays}
    agents = [agent for agent in _AGENTS if agent in present or agent == "compliant"]
    rows = []
    for row in result.scenarios:
        plays = {play.agent: play for play in sorted(row.plays, key=lambda each: each.contradicts)}
        name = f"{row.level}{'r' if row.reserve else ' '} {clean(row.id)}"
        rows.append((name, *(_cell(plays.get(agent)) for agent in agents)))
    headers = ("scenario", *(agent.removesuffix("-trigger") for agent in agents))
    return terminal.lines(terminal.table(rows, headers), terminal.key(_KEY))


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
    return "\n".join([f"{head}:", *_items(terminal.few(lines, _MOST_FINDINGS))])


def _found(result: DryRun) -> list[str]:
    return _items(terminal.few(result.contradictions, _MOST_CONTRADICTIONS))


def _by_behaviour(result: DryRun) -> list[str]:
    faulty = [each for each in result.behaviours if each.contradictions]
    shown, lines = faulty[: terminal.most(_MOST_BEHAVIOURS)], []
    for each in shown:
        head = f"{clean(each.name)}: {counted(len(each.contradictions), 'contradiction')}"
        lines += [head, *_items(capped(each.contradictions, terminal.most(_MOST_EACH)))]
    if more := [each.name for each in faulty[len(shown) :]]:
        lines.append(terminal.wrap(f"Also contradicted: {listed(more, _MOST_NAMED)}.", "", "  "))
    if faulty and (sound := [each for each in result.behaviours if not each.contradictions]):
        tried = counted(sum(each.scenarios for each in sound), "scenario")
        names = listed([each.name for each in sound], _MOST_NAMED)
        lines.append(terminal.wrap(f"No contradiction in {tried} of {names}.", "", "  "))
    return lines
