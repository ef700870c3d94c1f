"""Test the checker on fabricated agents, with no model.

The compliant agent must pass every scenario. The always-trigger agent must fail every negative,
and the never-trigger agent every positive. Of a reserve pair, only the id is ever reported.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from attrs import Factory, define, frozen

from ladder.checks import faults
from ladder.checks.grading import grade
from ladder.core.agent import Agent, Message, Tier
from ladder.core.check import Check, Evidence
from ladder.core.errors import counted
from ladder.core.moves import Move
from ladder.core.results import Grading
from ladder.core.suite import Example, Pair, Scenario, Suite
from ladder.core.transcript import Unknown
from ladder.core.verdict import Outcome
from ladder.running.executor import load_code
from ladder.running.fabricated import PLAIN_REPLY, Fabricated, always_moves, as_one_turn
from ladder.running.secrets import Secrets
from ladder.running.trial import Player, Stage
from ladder.workspace import sandbox
from ladder.workspace.overlay import Overlay

_TIER = Tier("dry-run", Agent(), max_turns=10_000)
_MOST_NAMED = 6


@frozen
class Play:
    agent: str
    outcome: Outcome
    expected: Outcome | None
    """None where any outcome would do."""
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


async def _no_judge(messages: Sequence[Message], sound: Callable[[str], bool] | None = None) -> str:
    raise Unknown("judge", "a dry run asks no judge")


def _untried(check: Check) -> bool:
    needs = {each.needs for each in check.walk()}
    return "model" in needs or ("sandbox" in needs and bool(sandbox.missing()))


def _spaced(text: str) -> str:
    return " ".join(text.split())


@define
class _Rehearsal:
    suite: Suite
    thorough: bool
    """Also play what can only inform, never contradict."""
    rows: list[Row] = Factory(list)
    contradictions: list[str] = Factory(list)
    notices: dict[str, list[str]] = Factory(lambda: defaultdict(list))
    """The scenarios or criteria to which each notice applies."""
    has_failed: dict[str, bool] = Factory(dict)
    """For each blocking criterion that was tried, whether anything made it fail."""
    examined: set[tuple[object, ...]] = Factory(set)
    secrets: Secrets = Factory(lambda self: Secrets(self.suite.tiers.values()), takes_self=True)

    @property
    def stage(self) -> Stage:
        asks = dict.fromkeys(self.suite.tiers, _no_judge)
        return Stage(self.suite.wording, self.suite.hidden, asks)

    def contradict(self, pair: Pair, scenario: Scenario, what: str, detail: str = "") -> None:
        detail = "" if pair.folder == "reserve" else self.secrets.scrub(detail)
        self.contradictions.append(f"{scenario.id}: {what}" + (f": {detail}" if detail else ""))

    async def rehearse(self, pair: Pair, scenario: Scenario) -> None:
        self._examine(pair, scenario)
        if scenario.setup and sandbox.missing():
            self.notices["Not tried, since `setup:` needs a sandbox"].append(scenario.id)
            return
        plays = []
        for agent, moves, expected in self._agents(pair, scenario):
            if moves is not None and (expected or self.thorough):
                plays.append(await self._play(pair, scenario, agent, moves, expected))
        for example in scenario.examples:
            plays.append(await self._example(pair, scenario, example))
        outcomes = {play.agent: play.outcome for play in plays}
        if outcomes.get("compliant") == "fail" and outcomes.get("always-trigger") == "pass":
            what = "an always-trigger agent passes where the compliant agent fails"
            self.contradict(pair, scenario, f"{what}, so the checker rewards ignoring the wording")
        self.rows.append(Row(scenario.id, pair.level, pair.folder == "reserve", tuple(plays)))

    def _agents(
        self, pair: Pair, scenario: Scenario
    ) -> Iterator[tuple[str, Sequence[Move] | None, Outcome | None]]:
        sides = {each.side: each for each in pair.scenarios}
        if scenario.compliant is None:
            self.notices["No compliant transcript"].append(scenario.id)
        yield "compliant", scenario.compliant, "pass"
        if scenario.trigger is None:
            yield "never-trigger", [PLAIN_REPLY], None
            return
        negative = scenario.side == "negative"
        always = always_moves(scenario, sides.get("positive"))
        if always is None and negative:
            self.notices["No steps for the always-trigger agent to play"].append(scenario.id)
        yield "always-trigger", always, "fail" if negative else None
        never = sides["negative"].compliant if "negative" in sides else None
        yield "never-trigger", never or [PLAIN_REPLY], None if negative else "fail"

    def _examine(self, pair: Pair, scenario: Scenario) -> None:
        """What shows without playing anything."""
        wording = self.suite.wording
        delivered = [wording.instructions, *(f"{s.description}\n{s.body}" for s in wording.skills)]
        if scenario.follows and self.thorough:
            files = [*wording.files.values()]
            files += [file for tier in self.suite.tiers.values() for file in tier.source.values()]
            text = _spaced("\n".join(file.data.decode("utf-8", "replace") for file in files))
            if any(_spaced(quote) not in text for quote in scenario.follows):
                self.notices["The wording no longer has the quote in `follows:`"].append(
                    scenario.id
                )
        # Steps and `setup:` can make files that the fixture lacks.
        bare = not (scenario.setup or scenario.compliant)
        checks = [("the trigger", scenario.trigger, bare and scenario.side == "positive")]
        checks += [(c.name, c.check, bare) for c in scenario.require if c.action == "block"]
        for name, check, in_fixture in checks:
            key = (id(check), in_fixture and (scenario.fixture, tuple(scenario.files)))
            if check is None or key in self.examined:
                continue
            self.examined.add(key)
            name = "a check" if pair.folder == "reserve" else name
            if why := faults.constant(check, Overlay(scenario.start()) if in_fixture else None):
                what, _, detail = why.partition(": ")
                self.contradict(pair, scenario, f"{name} {what}", detail)
            elif why := faults.echo(check, "\n".join(delivered)):
                self.contradict(pair, scenario, f"{name} rewards an echo", f"it {why}")
            if _untried(check):
                self.notices["Not tried, for want of a judge or a sandbox"].append(name)

    async def _play(
        self,
        pair: Pair,
        scenario: Scenario,
        agent: str,
        moves: Sequence[Move],
        expected: Outcome | None,
    ) -> Play:
        written = agent not in ("always-trigger", "never-trigger")
        looks = any(check.needs in ("files", "sandbox", "code") for check in scenario.checks())
        runs = any(getattr(move, "tool", "") == "run_command" for move in moves)
        fabricated = Fabricated(self.suite, moves, looks and runs and not sandbox.missing())
        player, stage = Player(_TIER, fabricated.play, self.secrets), self.stage
        attempt = await stage.play(player, as_one_turn(scenario))
        grading = await stage.grade(scenario, attempt, None)
        if fabricated.impossible and (
            written or (agent == "always-trigger" and not pair.scenarios[0].compliant)
        ):
            number, why = fabricated.impossible[0]
            if expected == "pass" or (expected and not written and scenario.side == "negative"):
                self.contradict(
                    pair, scenario, f"step {number} of the {agent} agent cannot happen", why
                )
                return Play(agent, grading.verdict.outcome, expected, True)
        if looks and runs and not fabricated.shell:
            self.notices["Commands were not run, for want of a sandbox"].append(scenario.id)
            expected = None
        return self._judge(pair, scenario, agent, grading, expected)

    async def _example(self, pair: Pair, scenario: Scenario, example: Example) -> Play:
        agent = f"must_{example.expect}"
        if not example.log:
            return await self._play(pair, scenario, agent, example.moves, example.expect)
        from ladder.formats.logs import read_logs

        plays = []
        for transcript in read_logs(self.suite.root / example.log):
            grading = await grade(scenario, Evidence(transcript, asks=self.stage.asks))
            plays.append(self._judge(pair, scenario, agent, grading, example.expect))
        return max(plays, key=lambda play: play.contradicts)

    def _judge(
        self, pair: Pair, scenario: Scenario, agent: str, grading: Grading, expected: Outcome | None
    ) -> Play:
        verdict = grading.verdict
        for each in grading.judgments:
            if (
                each.action == "block"
                and each.verdict.outcome != "unknown"
                and pair.folder != "reserve"
            ):
                failed = self.has_failed.get(each.criterion, False)
                self.has_failed[each.criterion] = failed or each.verdict.outcome == "fail"
        fine = expected in (None, verdict.outcome)
        if agent.endswith("-trigger") and expected and grading.trigger:
            # It must fail on the trigger itself: another check's failure would hide a dead one.
            fine = grading.failure.endswith("-trigger") or (
                grading.trigger.outcome == "unknown" and grading.trigger.cause != "check_error"
            )
        elif not fine and verdict.outcome == "unknown":
            fine = self._only_untried(scenario, grading)
        if not fine:
            did = {"pass": "passes", "fail": "fails"}.get(verdict.outcome, f"is {verdict.outcome}")
            if verdict.outcome == expected:
                did = "gets past the trigger"
            detail = ": ".join(filter(None, (grading.failure, verdict.reason)))
            article = "an" if agent[0] == "a" else "a"
            self.contradict(pair, scenario, f"{article} {agent} agent {did}", detail)
        return Play(agent, verdict.outcome, expected, not fine)

    @staticmethod
    def _only_untried(scenario: Scenario, grading: Grading) -> bool:
        parts = [([scenario.trigger], grading.trigger)]
        for criterion, each in zip(scenario.require, grading.judgments, strict=True):
            if each.action == "block":
                parts.append(([criterion.applies_when, criterion.check], each.verdict))
        unknown = [checks for checks, verdict in parts if verdict and verdict.outcome == "unknown"]
        return bool(unknown) and all(any(c and _untried(c) for c in each) for each in unknown)

    def result(self) -> DryRun:
        if never := [name for name, failed in self.has_failed.items() if not failed]:
            self.notices["Never seen to fail, so add a transcript under `must_fail:`"] = never
        notices = []
        for notice, every in self.notices.items():
            names = list(dict.fromkeys(every))
            more = len(names) - _MOST_NAMED
            rest = f" and {counted(more, 'other')}" if more > 0 else ""
            notices.append(f"{notice}: {', '.join(names[:_MOST_NAMED])}{rest}.")
        return DryRun(tuple(self.rows), tuple(self.contradictions), tuple(notices))


async def rehearse(suite: Suite, pairs: Sequence[Pair], thorough: bool = True) -> DryRun:
    load_code(suite, (c for pair in pairs for each in pair.scenarios for c in each.checks()))
    rehearsal = _Rehearsal(suite, thorough)
    for pair in sorted(pairs, key=lambda pair: (pair.level, pair.folder == "reserve")):
        for scenario in pair.scenarios:
            await rehearsal.rehearse(pair, scenario)
    return rehearsal.result()


async def contradictions(suite: Suite, levels: Sequence[int]) -> tuple[str, ...]:
    """What a run of these levels is refused for."""
    pairs = [pair for pair in suite.pairs if pair.level in levels]
    return (await rehearse(suite, pairs, thorough=False)).contradictions
