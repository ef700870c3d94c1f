"""`ladder dry-run`: rehearse the checker, and look for faults in the skills."""

from attrs import evolve

from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_tested
from ladder.core.errors import LadderError
from ladder.core.rules import same_skill
from ladder.core.text import listed
from ladder.engine.blocking import wait_for
from ladder.features.arguments import Levels, Names, as_behaviours, as_levels, as_names
from ladder.features.dry_run.records import DryRun
from ladder.features.dry_run.rehearsal import MOST_NAMED, rehearse
from ladder.features.dry_run.skill_findings import skill_findings
from ladder.store.opened import Where, open_suite


def dry_run(suite: Where = None, level: Levels = None, *, behaviour: Names = None) -> DryRun:
    """Test the checker on fabricated agents, with no model, and look for faults in the skills."""
    with open_suite(suite) as opened:
        loaded, names = opened.suite, as_names(behaviour)
        levels = set(loaded.ladder(names, as_levels(level)))
        pairs = [pair for pair in loaded.pairs if pair.level_id in levels]
        if not pairs and not loaded.many:
            raise LadderError("there is no pair to try; write one in scenarios/level-N")
        result = wait_for(rehearse(loaded, pairs))
    asked = as_behaviours(loaded, names)
    tried, notices = {each.name for each in result.behaviours}, result.notices
    if bare := [each.name for each in asked if each.name not in tried]:
        notices += (f"No pair to try: {listed(bare, MOST_NAMED)}.",)
    findings = skill_findings(loaded.wording)
    if names and loaded.many:
        tested = {name for pair in pairs for s in pair.scenarios for name in skills_tested(s)}
        tested |= {each.trigger.name for each in asked if isinstance(each.trigger, SkillCheck)}
        findings = [
            each
            for each in findings
            if any(same_skill(n, each.skill) or same_skill(n, each.other or "") for n in tested)
        ]
    return evolve(result, notices=notices, findings=tuple(findings))
