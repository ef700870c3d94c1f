"""The hashes that say whether two runs tested the same thing."""

from collections.abc import Iterable, Sequence

from ladder.core import layout
from ladder.core.agent import Tier
from ladder.core.check import Check
from ladder.core.files import digest
from ladder.core.results import Fingerprint, side_of
from ladder.core.suite import LevelId, Scenario, Suite, judge_tiers, user_tiers
from ladder.suite.identity import identity, internals
from ladder.suite.own_code import code_of

_SHORT = 12

USER_PROMPT = """\
You are playing a person who is using an assistant. This is who you are and what you want:

{brief}

This is the conversation so far:

{conversation}

Write your next message to the assistant, and nothing else. If you have nothing more to ask or to
answer, write only the word DONE."""
"""What a simulated user is told. It stands here because it is part of the fingerprint."""


def _short(*values: object) -> str:
    return identity(*values)[:_SHORT]


def settings_digest(tier: Tier) -> str:
    return _short(tier, internals(tier.agent))


def code_behind(tier: Tier) -> tuple[object, ...]:
    """A tier's source and the files around it. With none of those, it hashes as it always has."""
    return (tier.source, tier.around) if tier.around else (tier.source,)


def tier_digest(tier: Tier) -> str:
    """A tier as a judge or a simulated user: its settings, its internals and the code behind it."""
    return _short(tier, internals(tier.agent), *code_behind(tier))


def wording_digest(suite: Suite, tier: Tier) -> str:
    """The wording, and with it the files of a `python` or `command` agent."""
    if tier.source or tier.around:
        return _short(suite.wording.digest, *code_behind(tier))
    if listing := tier.agent.listing(suite.wording):
        return _short(suite.wording.digest, listing)
    return suite.wording.digest[:_SHORT]


def _words(suite: Suite) -> str:
    """The wording without what `[wording] files` names, which for such an agent are its files."""
    files = suite.wording.files
    listed = {path for path in files if path.startswith("files/")}
    listed -= {path for path in listed if path.startswith(f"files/{layout.WORDING}/")}
    return _short({path: file for path, file in files.items() if path not in listed})


def _behind(suite: Suite, checks: Sequence[Check]) -> list[object]:
    """What checks depend on beside their own settings: code, internals and judges' tiers."""
    scaffolds = sorted(set(map(internals, checks)) - {""})
    judges = {name for check in checks for name in check.tiers()}
    tiers = {name: tier_digest(suite.tiers[name]) for name in judges}
    return [code_of(suite.code, checks), scaffolds, tiers]


def checks_digest(suite: Suite, checks: Iterable[Check]) -> str:
    """These checks and all that they depend on."""
    every = [part for check in checks for part in check.walk()]
    return _short(every, _behind(suite, every))


def scenario_checkers(suite: Suite, scenarios: Sequence[Scenario]) -> dict[str, str]:
    """For each scenario, all that grades it."""
    shared: dict[tuple[int, ...], str] = {}
    digests = {}
    for each in scenarios:
        key = (id(each.trigger), *map(id, each.require))
        if key not in shared:
            require = sorted(each.require, key=lambda criterion: criterion.name)
            behind = _behind(suite, list(each.checks()))
            shared[key] = _short(each.trigger, each.within, require, behind)
        own = _short(shared[key], each.data) if each.data else shared[key]
        own = _short(own, sorted(each.trigger_on.items())) if each.trigger_on else own
        digests[each.id] = digest(own, each.belongs_to)[:_SHORT] if each.belongs_to else own
    return digests


def task_digests(scenarios: Sequence[Scenario]) -> dict[str, str]:
    """For each scenario, all that the agent meets in it."""
    fixtures = {each.fixture: each.fixture_files for each in scenarios}
    hashed = {name: digest(files) for name, files in fixtures.items()}
    return {
        s.id: identity(
            s.prompt, s.turns, s.user, hashed[s.fixture], s.files, s.setup, s.tools, *s.servers
        )
        for s in scenarios
    }


def helper_tiers(suite: Suite, scenarios: Sequence[Scenario]) -> list[Tier]:
    """The tiers that judge these scenarios or play their user."""
    names = {*judge_tiers(scenarios), *user_tiers(suite, scenarios)}
    return [suite.tier(name) for name in sorted(names)]


def _servers(tier: Tier, helpers: Iterable[Tier]) -> str:
    own, others = tier.agent.server(), sorted({each.agent.server() for each in helpers} - {""})
    return _short(own, others) if own or others else ""


def checker_digest(suite: Suite, scenarios: Sequence[Scenario]) -> str:
    return _level_checker(scenario_checkers(suite, scenarios))


def _level_checker(by_scenario: dict[str, str]) -> str:
    """Adding a pair that is graded like all the others does not move the checker."""
    sides = {(side_of(id), each) for id, each in by_scenario.items()}
    alike = len(sides) == len({side for side, _ in sides})
    return _short(sorted(sides) if alike else by_scenario)


def roster_entry(task: str, checker: str) -> str:
    """What the history keeps of a scenario, to know whether it is still the same."""
    return f"{task[:_SHORT]} {checker}"


class Hashes:
    """Those of a level's run-set, or of the given scenarios."""

    def __init__(
        self, suite: Suite, level: LevelId, scenarios: Sequence[Scenario] | None = None
    ) -> None:
        self._suite, self._level = suite, level
        self.scenarios = scenarios = suite.scenarios(level) if scenarios is None else scenarios
        self.tasks = task_digests(scenarios)
        self.checkers = scenario_checkers(suite, scenarios)
        self._scenarios, self._checker = _short(self.tasks), _level_checker(self.checkers)
        self._pinned = sorted(each.id for each in scenarios if each.pinned)
        self.helpers = helper_tiers(suite, scenarios)
        self._user = ""
        if suite.user and any(each.user for each in scenarios):
            played_by = tier_digest(suite.tiers[suite.user.tier])
            self._user = _short(played_by, suite.user.max_turns, USER_PROMPT)

    def roster(self) -> dict[str, str]:
        return {id: roster_entry(task, self.checkers[id]) for id, task in self.tasks.items()}

    def fingerprint(self, tier: Tier) -> Fingerprint:
        suite, level = self._suite, self._level
        return Fingerprint(
            wording=wording_digest(suite, tier),
            scenarios=self._scenarios,
            bar=_short(suite.level(level).bar, suite.reps(tier.name, level), self._pinned),
            checker=self._checker,
            tier=settings_digest(tier),
            user=self._user,
            server=_servers(tier, self.helpers),
            shell="withheld" if tier.agent.shell_withheld() else "",
            words=_words(suite) if tier.agent.own_program else "",
        )


def fingerprints(
    suite: Suite, level: LevelId, scenarios: Sequence[Scenario] | None = None
) -> dict[str, Fingerprint]:
    """By tier, for a level's run-set or for the given scenarios."""
    hashes = Hashes(suite, level, scenarios)
    return {name: hashes.fingerprint(tier) for name, tier in suite.tiers.items()}
