"""Test the checker on fabricated agents, with no model.

The compliant agent must pass every scenario. The always-trigger agent must fail every negative,
and the never-trigger agent every positive. Of a reserve pair, only the id is ever reported.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import Factory, define, evolve, frozen

from ladder.checks import faults
from ladder.checks.actions import ReadCheck, SkillCheck, WriteCheck
from ladder.checks.grading import grade, log_evidence, skills_tested
from ladder.checks.measures import Measure
from ladder.core.agent import Agent, Message, Tier
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.fields import Text
from ladder.core.moves import Call
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets
from ladder.core.suite import Pair, Scenario, Suite
from ladder.core.text import listed
from ladder.core.transcript import Unknown
from ladder.engine.ask import user_side
from ladder.engine.blocking import together
from ladder.engine.executor import load_code
from ladder.engine.trial import OpenAgent, TrialRunner
from ladder.features.dry_run.fabricated import Fabricated, Part, as_rehearsed, parts, runs_commands
from ladder.features.dry_run.records import BehaviourPlays, DryRun, FabricatedPlay, ScenarioPlays
from ladder.features.dry_run.skills import out_of_reach, unreadable
from ladder.suite.identity import identity
from ladder.workspace import sandbox
from ladder.workspace.overlay import Overlay

_TIER = Tier("dry-run", Agent(), max_turns=10_000)
MOST_NAMED = 6
_UNPLAYABLE = {
    "compliant": "No compliant transcript",
    "always-trigger": "No steps for the always-trigger agent to play",
    "never-trigger": "No steps for the never-trigger agent to play",
}


async def rehearse(
    suite: Suite, pairs: Sequence[Pair], thorough: bool = True, tiers: Sequence[str] = ()
) -> DryRun:
    """Unless `thorough`, leave out the plays that can only inform, never contradict.

    Each of `tiers` must be able to use a skill that is asked for. With none, any one tier must.
    """
    load_code(suite, (c for pair in pairs for each in pair.scenarios for c in each.checks()))
    found = _Findings(suite, thorough, tiers)
    ordered = sorted(pairs, key=lambda pair: (pair.level_id, pair.folder == "reserve"))
    every = [_Rehearsal(found, pair, scenario) for pair in ordered for scenario in pair.scenarios]
    waiting = iter(every)

    async def work() -> None:
        for each in waiting:
            await each.rehearse()

    # A check may run a command, such as the fixture's tests.
    await together(work() for _ in range(os.cpu_count() or 1))
    noticed: dict[str, dict[str, None]] = defaultdict(dict)
    broken: dict[str, list[str]] = defaultdict(list)
    for each in every:
        broken[each.behaviour] += each.contradictions
        for notice, name in each.notices:
            noticed[notice][name] = None
    for name in sorted(name for name, failed in found.has_failed.items() if not failed):
        noticed["Never seen to fail, so add a transcript under `must_fail:`"][name] = None
    notices = (f"{notice}: {listed(list(names), MOST_NAMED)}." for notice, names in noticed.items())
    rows = [each.row for each in every]
    behaviours = [
        BehaviourPlays(name, count, tuple(broken[name]))
        for name, count in Counter(row.behaviour for row in rows).items()
    ]
    behaviours.sort(key=lambda each: -len(each.contradictions))
    contradictions = (what for each in behaviours for what in each.contradictions)
    return DryRun(tuple(rows), tuple(contradictions), tuple(notices), tuple(behaviours))


async def _no_judge(messages: Sequence[Message], sound: Callable[[str], bool] | None = None) -> str:
    raise Unknown("judge", "a dry run asks no judge")


def _untried(*checks: Check | None) -> bool:
    needs = {each.needs for check in checks if check for each in check.walk()}
    return "model" in needs or ("sandbox" in needs and bool(sandbox.missing()))


def _measures(*checks: Check | None) -> bool:
    return any(isinstance(each, Measure) for check in checks if check for each in check.walk())


def _instant(attempt: Attempt) -> Attempt:
    """How long written steps take on this machine says nothing of an agent."""
    exchanges = tuple(evolve(each, seconds=0) for each in attempt.transcript.exchanges)
    transcript = evolve(attempt.transcript, exchanges=exchanges)
    return evolve(attempt, transcript=transcript, real=attempt.real and _instant(attempt.real))


@define
class _Findings:
    suite: Suite
    thorough: bool
    tiers: Sequence[str]
    has_failed: dict[str, bool] = Factory(dict)
    """For each blocking criterion that was decided, whether anything made it fail."""
    examined: set[tuple[object, ...]] = Factory(set)
    played: dict[tuple[object, ...], tuple[Fabricated, Grading]] = Factory(dict)

    def first_time(self, *key: object) -> bool:
        seen = key in self.examined
        self.examined.add(key)
        return not seen

    def why_barred(self, skill: str, scenario: Scenario) -> str:
        suite = self.suite
        tiers = map(suite.tier, self.tiers or suite.tiers)
        whys = [out_of_reach(skill, scenario, suite.wording, tier) for tier in tiers]
        return max(whys) if self.tiers else min(whys)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.suite.tiers.values())

    @cached_property
    def runner(self) -> TrialRunner:
        asks = dict.fromkeys(self.suite.tiers, _no_judge)
        return TrialRunner(
            self.suite.wording, self.suite.hidden, asks, self.secrets, real_tools=False
        )

    @cached_property
    def delivered(self) -> str:
        wording = self.suite.wording
        skills = (f"{s.description}\n{s.when_to_use}\n{s.body}" for s in wording.skills)
        return "\n".join([wording.instructions, *skills])

    @cached_property
    def quotable(self) -> str:
        trees = [self.suite.wording.files, *(tier.source for tier in self.suite.tiers.values())]
        return " ".join(word for tree in trees for f in tree.values() for word in f.text.split())


@frozen
class _Rehearsal:
    found: _Findings
    pair: Pair
    scenario: Scenario
    plays: list[FabricatedPlay] = Factory(list)
    contradictions: list[str] = Factory(list)
    notices: list[tuple[str, str]] = Factory(list)
    """Each with the scenario or criterion to which it applies."""

    @property
    def sealed(self) -> bool:
        return self.pair.folder == "reserve"

    @property
    def behaviour(self) -> str:
        return self.found.suite.name_of(self.pair.behaviour)

    def contradict(self, what: str, detail: str = "") -> None:
        detail = "" if self.sealed else self.found.secrets.scrub(detail)
        said = ": ".join(filter(None, (self.scenario.id, what, detail)))
        self.contradictions.append(said)

    def notice(self, notice: str, name: str) -> None:
        self.notices.append((notice, name))

    @property
    def row(self) -> ScenarioPlays:
        id, level = self.scenario.id, self.scenario.level
        return ScenarioPlays(id, level, self.sealed, tuple(self.plays), self.behaviour)

    def _tests_an_unreadable_skill(self) -> bool:
        """`run` leaves such a level out before its own dry run, and plays the others."""
        wording = self.found.suite.wording
        broken = [name for name in skills_tested(self.scenario) if unreadable(name, wording)]
        if broken and self.found.first_time("unreadable", self.pair.level_id):
            self.contradict("its skill cannot be read, so `run` leaves this level out", broken[0])
        return bool(broken)

    def _examine_owner(self) -> None:
        owner, found = self.scenario.belongs_to, self.found
        triggers = (each.trigger for each in found.suite.behaviours.values())
        if not found.thorough and SkillCheck(Text(owner)) in triggers:
            return  # If it is out of reach, `run` names it and leaves out its own behaviour.
        if unreadable(owner, found.suite.wording):
            # The negative still tests its own trigger, so a sibling's fault must not stop it.
            self.notice("`belongs_to` names a skill that cannot be read", self.behaviour)
        elif (why := found.why_barred(owner, self.scenario)) and found.first_time(
            "belongs_to", self.behaviour, owner
        ):
            self.contradict("`belongs_to` names no skill that can be used", why)

    async def rehearse(self) -> None:
        """All that is said only once is claimed before the first wait, so the order is fixed."""
        if self._tests_an_unreadable_skill():
            return
        scenario, found = self.scenario, self.found
        self._examine()
        if scenario.belongs_to:
            self._examine_owner()
        if any(" ".join(quote.split()) not in found.quotable for quote in scenario.follows):
            self.notice("The wording no longer has the quote in `follows:`", scenario.id)
        chosen = []
        for part in parts(self.pair, scenario):
            if scenario.setup and sandbox.missing():
                self.notice("Not tried, since `setup:` needs a sandbox", scenario.id)
            elif part.moves is None and part.expected:
                self.notice(_UNPLAYABLE[part.agent], scenario.id)
            elif part.moves is not None and self._worth_playing(part):
                chosen.append(part)
        for part in chosen:
            self.plays.extend(await self._recorded(part) if part.log else [await self._play(part)])
        outcomes = {play.agent: play.outcome for play in self.plays}
        if (outcomes.get("compliant"), outcomes.get("always-trigger")) == ("fail", "pass"):
            what = "an always-trigger agent passes where the compliant agent fails"
            self.contradict(f"{what}, so the checker rewards ignoring the wording")

    def _worth_playing(self, part: Part) -> bool:
        scenario, found = self.scenario, self.found
        if part.expected or found.thorough:
            return True
        if not self._states_at_stake(part):
            return False
        # A `command` may be slow, so it is run once for all the pairs that start alike.
        conditional = any(each.applies_when for each in scenario.require)
        own = identity(scenario.require, scenario.files, scenario.setup, scenario.data)
        start = (scenario.fixture, own, conditional and scenario.request)
        return found.first_time(self.behaviour, *start)

    def _states_at_stake(self, part: Part) -> list[str]:
        """With no trigger, the `file` and `command` criteria that should stop an idle positive."""
        scenario = self.scenario
        if scenario.trigger or (scenario.side, part.agent) != ("positive", "never-trigger"):
            return []
        blocking = (each for each in scenario.require if each.action == "block")
        return [each.name for each in blocking if faults.asks_for_a_state(each.check)]

    def _examine(self) -> None:
        """The faults that show in a check without playing anything. Each is reported once."""
        scenario, found = self.scenario, self.found
        # Steps and `setup:` can make files that the fixture lacks.
        bare = not (scenario.setup or scenario.compliant)
        checks = [("the trigger", scenario.trigger, scenario.side == "positive")]
        blocking = [each for each in scenario.require if each.action == "block"]
        checks += [(each.name, each.check, not each.applies_when) for each in blocking]
        skills = {str(each.name) for each in scenario.checks() if isinstance(each, SkillCheck)}
        whys = {name: why for name in sorted(skills) if (why := found.why_barred(name, scenario))}
        for name, check, must_pass in checks:
            in_fixture, barred = bare and must_pass, whys if must_pass else {}
            key = (id(check), in_fixture and (scenario.fixture, tuple(scenario.files)), *barred)
            if check is None or not found.first_time(self.behaviour, *key):
                continue
            name = "a check" if self.sealed else name
            workspace = Overlay(scenario.start()) if in_fixture else None
            if fault := faults.constant(check, workspace, barred) or faults.echo(
                check, found.delivered
            ):
                self.contradict(f"{name} {fault.what}", fault.why)
            if _untried(check):
                self.notice("Not tried, for want of a judge or a sandbox", name)

    async def _play(self, part: Part, shell: bool = False) -> FabricatedPlay:
        scenario, found = self.scenario, self.found
        alike = self._alike(part)
        if alike in found.played:
            return self._concluded(part, *found.played[alike])
        played = as_rehearsed(scenario)
        moves, later = part.moves or (), len(played.turns)
        agent = Fabricated(found.suite, moves, self._within_reach, shell, later)
        player = OpenAgent(_TIER, agent.play, found.secrets)
        attempt = _instant(await found.runner.play(player, [played], user_side(played, None, 0)))
        # A command is really run only if a check, or a later step, may depend on what it does.
        if runs_commands(agent.moves) and not shell and self._needs_their_effects(agent):
            if not sandbox.missing():
                return await self._play(part, shell=True)
            self.notice("Commands were not run, for want of a sandbox", scenario.id)
            part = evolve(part, expected=None, exact=False)
        real = any(map(agent.is_real, agent.moves))
        if real and not part.tests_trigger and self._needs_their_effects(agent):
            self.notice("Not decided, since a dry run calls no real tool", scenario.id)
            part = evolve(part, expected=None, exact=False)
        grading = await found.runner.grade(scenario, attempt, None)
        if alike:
            found.played[alike] = agent, grading
        return self._concluded(part, agent, grading)

    def _alike(self, part: Part) -> tuple[object, ...]:
        """All that a play depends on, if the pair holds only prompts and a skill. Else empty."""
        scenario = self.scenario
        if not isinstance(scenario.trigger, SkillCheck) or any(
            each.require
            or each.setup
            or each.files
            or each.compliant
            or each.examples
            or each.by_turn
            or each.trigger != scenario.trigger
            for each in self.pair.scenarios
        ):
            return ()
        used = [str(move.args["name"]) for move in part.moves or () if isinstance(move, Call)]
        reach = [(name, self._within_reach(name)) for name in used]
        return (scenario.trigger.name, scenario.side, scenario.fixture, scenario.within, *reach)

    def _concluded(self, part: Part, agent: Fabricated, grading: Grading) -> FabricatedPlay:
        if part.exact and agent.impossible:
            number, why = agent.impossible[0]
            self.contradict(f"step {number} of the {part.agent} agent cannot happen", why)
            return FabricatedPlay(part.agent, grading.verdict.outcome, part.expected, True)
        return self._weigh(part, grading)

    def _within_reach(self, skill: str) -> bool:
        return not all(self.found.why_barred(skill, each) for each in self.pair.scenarios)

    def _needs_their_effects(self, agent: Fabricated) -> bool:
        looks = any(
            check.needs in ("files", "sandbox", "code")
            or isinstance(check, ReadCheck | WriteCheck | SkillCheck)
            for check in self.scenario.checks()
        )
        earlier = (agent.moves[: number - 1] for number, _ in agent.impossible)
        return looks or any(map(runs_commands, earlier))

    async def _recorded(self, part: Part) -> list[FabricatedPlay]:
        from ladder.agents.logs.reading import read_logs

        try:
            logs = read_logs(self.found.suite.root / part.log)
        except (LadderError, OSError) as error:
            self.contradict(f"a log under {part.agent} cannot be read", str(error))
            return []
        every = [log_evidence(self.found.suite, each, self.found.runner.asks) for each in logs]
        return [self._weigh(part, await grade(self.scenario, evidence)) for evidence in every]

    def _weigh(self, part: Part, grading: Grading) -> FabricatedPlay:
        has_failed, outcome = self.found.has_failed, grading.verdict.outcome
        measured = {each.name for each in self.scenario.require if _measures(each.check)}
        for each in () if self.sealed else grading.judgments:
            decided = each.verdict.outcome != "unknown" and each.criterion not in measured
            if each.action == "block" and decided:
                failed = each.verdict.outcome == "fail"
                has_failed[each.criterion] = has_failed.get(each.criterion) or failed
        passed = {each.criterion for each in grading.judgments if each.verdict.outcome == "pass"}
        met = [name for name in self._states_at_stake(part) if name in passed]
        if met and outcome == "pass":
            remedy = (
                "add a check that only the work can pass, such as `changed`; "
                "or, if doing nothing is right, make this side the negative"
            )
            what = "an agent that does nothing passes"
            self.contradict(what, f"the fixture already meets {listed(met, MOST_NAMED)}; {remedy}")
            return FabricatedPlay(part.agent, outcome, "fail", True)
        fine = self._as_expected(part, grading)
        if not fine:
            did = {"pass": "passes", "fail": "fails"}.get(outcome, f"is {outcome}")
            did = "gets past the trigger" if outcome == part.expected else did
            who = f"{'an' if part.agent[0] == 'a' else 'a'} {part.agent} agent"
            split = self.scenario.by_turn and not part.log and part.expected == "pass"
            self.contradict(f"{who} {did}", grading.why + " (each `say` ends a turn)" * split)
        return FabricatedPlay(part.agent, outcome, part.expected, not fine)

    def _as_expected(self, part: Part, grading: Grading) -> bool:
        trigger = grading.trigger
        if part.expected is None:
            return True
        if trigger and part.tests_trigger:
            # It must fail on the trigger itself: another check's failure would hide a dead one.
            undecidable = trigger.outcome == "unknown" and trigger.cause != "check_error"
            return undecidable or grading.failure in ("under-trigger", "over-trigger")
        if grading.verdict.outcome != "unknown":
            return grading.verdict.outcome == part.expected
        excused = [_untried(self.scenario.trigger)] if trigger and trigger.cause else []
        for criterion, each in zip(self.scenario.require, grading.judgments, strict=True):
            if each.action == "block" and each.verdict.outcome == "unknown":
                checks = criterion.applies_when, criterion.check
                unmeasured = part.expected == "pass" and _measures(*checks)  # As in a log.
                excused.append(unmeasured or _untried(*checks))
        return all(excused)
