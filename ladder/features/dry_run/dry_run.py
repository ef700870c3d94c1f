"""Test the checker on fabricated agents, with no model.

The compliant agent must pass every scenario. The always-trigger agent must fail every negative,
and the never-trigger agent every positive. Of a reserve pair, only the id is ever reported.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import Factory, define, evolve, frozen

from ladder.checks import faults
from ladder.checks.grading import grade
from ladder.core.agent import Agent, Message, Tier
from ladder.core.check import Check, Evidence
from ladder.core.errors import LadderError
from ladder.core.results import Grading
from ladder.core.secrets import Secrets
from ladder.core.suite import Pair, Scenario, Suite
from ladder.core.text import counted, decode
from ladder.core.transcript import Unknown
from ladder.core.verdict import Outcome
from ladder.engine.executor import load_code
from ladder.engine.trial import OpenAgent, TrialRunner
from ladder.features.dry_run.fabricated import Fabricated, Part, as_one_turn, parts, runs_commands
from ladder.workspace import sandbox
from ladder.workspace.overlay import Overlay

_TIER = Tier("dry-run", Agent(), max_turns=10_000)
_MOST_NAMED = 6
_UNPLAYABLE = {
    "compliant": "No compliant transcript",
    "always-trigger": "No steps for the always-trigger agent to play",
    "never-trigger": "No steps for the never-trigger agent to play",
}


@frozen
class Play:
    agent: str
    outcome: Outcome
    expected: Outcome | None
    contradicts: bool


@frozen
class Row:
    id: str
    level: int
    reserve: bool
    plays: tuple[Play, ...]


@frozen
class DryRun:
    scenarios: tuple[Row, ...]
    contradictions: tuple[str, ...]
    notices: tuple[str, ...]

    @property
    def exit_code(self) -> int:
        return 1 if self.contradictions else 0


async def rehearse(suite: Suite, pairs: Sequence[Pair], thorough: bool = True) -> DryRun:
    """Unless `thorough`, leave out the plays that can only inform, never contradict."""
    load_code(suite, (c for pair in pairs for each in pair.scenarios for c in each.checks()))
    shared = _Shared(suite, thorough)
    rows = [
        await _Rehearsal(shared, pair, scenario).row()
        for pair in sorted(pairs, key=lambda pair: (pair.level, pair.folder == "reserve"))
        for scenario in pair.scenarios
    ]
    for name in (name for name, failed in shared.has_failed.items() if not failed):
        shared.notice("Never seen to fail, so add a transcript under `must_fail:`", name)
    notices = (f"{notice}: {_some(list(names))}." for notice, names in shared.notices.items())
    return DryRun(tuple(rows), tuple(shared.contradictions), tuple(notices))


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {counted(more, 'other')}" if more > 0 else "")


async def _no_judge(messages: Sequence[Message], sound: Callable[[str], bool] | None = None) -> str:
    raise Unknown("judge", "a dry run asks no judge")


def _untried(*checks: Check | None) -> bool:
    needs = {each.needs for check in checks if check for each in check.walk()}
    return "model" in needs or ("sandbox" in needs and bool(sandbox.missing()))


@define
class _Shared:
    suite: Suite
    thorough: bool
    contradictions: list[str] = Factory(list)
    notices: dict[str, dict[str, None]] = Factory(dict)
    """The scenarios or criteria to which each notice applies."""
    has_failed: dict[str, bool] = Factory(dict)
    """For each blocking criterion that was decided, whether anything made it fail."""
    examined: set[tuple[object, ...]] = Factory(set)

    def notice(self, notice: str, name: str) -> None:
        self.notices.setdefault(notice, {})[name] = None

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.suite.tiers.values())

    @cached_property
    def stage(self) -> TrialRunner:
        asks = dict.fromkeys(self.suite.tiers, _no_judge)
        return TrialRunner(self.suite.wording, self.suite.hidden, asks)

    @cached_property
    def delivered(self) -> str:
        wording = self.suite.wording
        skills = (f"{skill.description}\n{skill.body}" for skill in wording.skills)
        return "\n".join([wording.instructions, *skills])

    @cached_property
    def quotable(self) -> str:
        trees = [self.suite.wording.files, *(tier.source for tier in self.suite.tiers.values())]
        data = b"\n".join(file.data for tree in trees for file in tree.values())
        return " ".join(decode(data).split())


@frozen
class _Rehearsal:
    shared: _Shared
    pair: Pair
    scenario: Scenario

    @property
    def sealed(self) -> bool:
        return self.pair.folder == "reserve"

    def contradict(self, what: str, detail: str = "") -> None:
        detail = "" if self.sealed else self.shared.secrets.scrub(detail)
        self.shared.contradictions.append(": ".join(filter(None, (self.scenario.id, what, detail))))

    async def row(self) -> Row:
        scenario, shared = self.scenario, self.shared
        self._examine()
        if any(" ".join(quote.split()) not in shared.quotable for quote in scenario.follows):
            shared.notice("The wording no longer has the quote in `follows:`", scenario.id)
        plays = []
        for part in parts(self.pair, scenario):
            if scenario.setup and sandbox.missing():
                shared.notice("Not tried, since `setup:` needs a sandbox", scenario.id)
            elif part.moves is None and part.expected:
                shared.notice(_UNPLAYABLE[part.agent], scenario.id)
            elif part.moves is not None and (part.expected or shared.thorough):
                plays += await self._recorded(part) if part.log else [await self._play(part)]
        outcomes = {play.agent: play.outcome for play in plays}
        if (outcomes.get("compliant"), outcomes.get("always-trigger")) == ("fail", "pass"):
            what = "an always-trigger agent passes where the compliant agent fails"
            self.contradict(f"{what}, so the checker rewards ignoring the wording")
        return Row(scenario.id, scenario.level, self.sealed, tuple(plays))

    def _examine(self) -> None:
        """The faults that show in a check without playing anything. Each is reported once."""
        scenario, shared = self.scenario, self.shared
        # Steps and `setup:` can make files that the fixture lacks.
        bare = not (scenario.setup or scenario.compliant)
        checks = [("the trigger", scenario.trigger, bare and scenario.side == "positive")]
        blocking = [each for each in scenario.require if each.action == "block"]
        checks += [(each.name, each.check, bare and not each.applies_when) for each in blocking]
        for name, check, in_fixture in checks:
            key = (id(check), in_fixture and (scenario.fixture, tuple(scenario.files)))
            if check is None or key in shared.examined:
                continue
            shared.examined.add(key)
            name = "a check" if self.sealed else name
            workspace = Overlay(scenario.start()) if in_fixture else None
            if fault := faults.constant(check, workspace) or faults.echo(check, shared.delivered):
                self.contradict(f"{name} {fault.what}", fault.why)
            if _untried(check):
                shared.notice("Not tried, for want of a judge or a sandbox", name)

    async def _play(self, part: Part, shell: bool = False) -> Play:
        scenario, shared = self.scenario, self.shared
        agent = Fabricated(shared.suite, part.moves or (), shell)
        player = OpenAgent(_TIER, agent.play, shared.secrets)
        attempt = await shared.stage.play(player, as_one_turn(scenario))
        # A command is really run only if a check, or a later step, may depend on what it does.
        if runs_commands(agent.moves) and not shell and self._needs_their_effects(agent):
            if not sandbox.missing():
                return await self._play(part, shell=True)
            shared.notice("Commands were not run, for want of a sandbox", scenario.id)
            part = evolve(part, expected=None, exact=False)
        grading = await shared.stage.grade(scenario, attempt, None)
        if part.exact and agent.impossible:
            number, why = agent.impossible[0]
            self.contradict(f"step {number} of the {part.agent} agent cannot happen", why)
            return Play(part.agent, grading.verdict.outcome, part.expected, True)
        return self._weigh(part, grading)

    def _needs_their_effects(self, agent: Fabricated) -> bool:
        looks = any(check.needs in ("files", "sandbox", "code") for check in self.scenario.checks())
        earlier = (agent.moves[: number - 1] for number, _ in agent.impossible)
        return looks or any(map(runs_commands, earlier))

    async def _recorded(self, part: Part) -> list[Play]:
        from ladder.agents.logs.reading import read_logs

        try:
            logs = read_logs(self.shared.suite.root / part.log)
        except (LadderError, OSError) as error:
            self.contradict(f"a log under {part.agent} cannot be read", str(error))
            return []
        every = [Evidence(transcript, asks=self.shared.stage.asks) for transcript in logs]
        return [self._weigh(part, await grade(self.scenario, evidence)) for evidence in every]

    def _weigh(self, part: Part, grading: Grading) -> Play:
        has_failed, outcome = self.shared.has_failed, grading.verdict.outcome
        for each in () if self.sealed else grading.judgments:
            if each.action == "block" and each.verdict.outcome != "unknown":
                failed = each.verdict.outcome == "fail"
                has_failed[each.criterion] = has_failed.get(each.criterion) or failed
        fine = self._as_expected(part, grading)
        if not fine:
            did = {"pass": "passes", "fail": "fails"}.get(outcome, f"is {outcome}")
            did = "gets past the trigger" if outcome == part.expected else did
            who = f"{'an' if part.agent[0] == 'a' else 'a'} {part.agent} agent"
            why = ": ".join(filter(None, (grading.failure, grading.verdict.reason)))
            self.contradict(f"{who} {did}", why)
        return Play(part.agent, outcome, part.expected, not fine)

    def _as_expected(self, part: Part, grading: Grading) -> bool:
        trigger = grading.trigger
        if part.expected is None:
            return True
        if trigger and part.agent.endswith("-trigger"):
            # It must fail on the trigger itself: another check's failure would hide a dead one.
            undecidable = trigger.outcome == "unknown" and trigger.cause != "check_error"
            return undecidable or grading.failure in ("under-trigger", "over-trigger")
        if grading.verdict.outcome != "unknown":
            return grading.verdict.outcome == part.expected
        excused = [_untried(self.scenario.trigger)] if trigger and trigger.cause else []
        for criterion, each in zip(self.scenario.require, grading.judgments, strict=True):
            if each.action == "block" and each.verdict.outcome == "unknown":
                excused.append(_untried(criterion.applies_when, criterion.check))
        return all(excused)
