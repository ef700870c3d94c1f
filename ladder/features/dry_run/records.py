"""What a dry run returns."""

from attrs import frozen

from ladder.core.fields import Json
from ladder.core.verdict import Outcome
from ladder.features import brief
from ladder.features.dry_run.skill_findings import SkillFinding


@frozen
class FabricatedPlay:
    agent: str
    outcome: Outcome
    expected: Outcome | None
    contradicts: bool


@frozen
class ScenarioPlays:
    id: str
    level: int
    reserve: bool
    plays: tuple[FabricatedPlay, ...]
    behaviour: str


@frozen
class BehaviourPlays:
    name: str
    scenarios: int
    contradictions: tuple[str, ...]


@frozen
class DryRun:
    scenarios: tuple[ScenarioPlays, ...]
    contradictions: tuple[str, ...]
    notices: tuple[str, ...]
    behaviours: tuple[BehaviourPlays, ...] = ()
    """Those with the most contradictions first."""
    findings: tuple[SkillFinding, ...] = ()
    """What is wrong with the skills themselves. It leaves the exit code alone."""

    @property
    def exit_code(self) -> int:
        return 1 if self.contradictions else 0

    def brief(self) -> Json:
        return {
            "scenarios_tried": len(self.scenarios),
            **brief.first("contradictions", self.contradictions),
            **brief.first("findings", self.findings),
            **brief.first("notices", self.notices),
        }
