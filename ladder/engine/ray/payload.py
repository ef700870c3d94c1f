"""What each worker is sent at the start of a run, and its check that it matches the driver."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from attrs import evolve, frozen

from ladder.core.agent import Extension, Tier
from ladder.core.errors import LadderError
from ladder.core.files import digest, subtree
from ladder.core.secrets import Secrets
from ladder.core.suite import LevelId, Scenario, Suite
from ladder.engine.plan import Plan, check_means
from ladder.suite.fingerprint import scenario_checkers, task_digests, tier_digest
from ladder.workspace import code, disk


@frozen
class Payload:
    suite: Suite
    """With no pairs, and with only the tiers and the code that the run uses."""
    scenarios: Mapping[str, Scenario]
    until_decided: bool
    hashes: Mapping[str, str]
    """The driver's hash of each thing that must be the same on a worker, by its description."""
    shells: tuple[str, ...]
    """The tiers whose agents can run commands on the driver."""
    machine: Mapping[str, tuple[str, bool]]
    """By tier, what the fingerprint took from the driver's machine."""

    def unpack(self, root: Path) -> Suite:
        """Write the suite's code into this empty folder. Raises if a trial would differ here."""
        suite, scenarios = evolve(self.suite, root=root), list(self.scenarios.values())
        for tree in (subtree(suite.wording.files, "files"), *suite.code.values()):
            own = {path: file for path, file in tree.items() if not path.startswith(code.INSTALLED)}
            disk.write_tree(root, own)
        for part, here in _hashes(suite, scenarios).items():
            if here != self.hashes[part]:
                raise LadderError(f"{part} differs from the driver's; install the same packages")
        check_means(suite, Plan((), {LevelId("", 0): scenarios}))
        for name in self.shells:
            if why := suite.tiers[name].agent.no_shell():
                raise LadderError(f"tier {name} cannot run commands: {why}")
        for name, given in _machine(suite).items():
            if given != self.machine[name]:
                remedy = "give them the same *_BASE_URL variable, and a sandbox or shell = false"
                raise LadderError(
                    f"tier {name} has another server or shell than on the driver; {remedy}"
                )
        return suite


def pack(
    suite: Suite, scenarios: Sequence[Scenario], names: Sequence[str], until_decided: bool
) -> Payload:
    """Only these scenarios are packed, so the reserve is sent only in a reserve run."""
    if suite.servers:
        raise LadderError("the servers in [mcp] run only on this machine; drop --executor ray")
    tiers = {name: suite.tier(name) for name in names}
    for tier in tiers.values():
        _check_portable(tier)
    users: list[Extension] = [tier.agent for tier in tiers.values()]
    users += [check for each in scenarios for check in each.checks()]
    sources = {name: suite.code[name] for user in users for name in user.sources()}
    sent = evolve(suite, tiers=tiers, code=sources, pairs=(), files={}, criteria={})
    shells = tuple(name for name, tier in tiers.items() if not tier.agent.no_shell())
    by_id = {each.id: each for each in scenarios}
    return Payload(sent, by_id, until_decided, _hashes(sent, scenarios), shells, _machine(sent))


def _machine(suite: Suite) -> dict[str, tuple[str, bool]]:
    return {name: (t.agent.server(), t.agent.shell_withheld()) for name, t in suite.tiers.items()}


def _check_portable(tier: Tier) -> None:
    settings = repr(tier.agent)
    if Secrets([tier]).scrub(settings) != settings:
        raise LadderError(
            f"tier {tier.name} has a key written in ladder.toml, and keys are never sent; "
            'write "$NAME" there, and set NAME on the workers'
        )
    for path in tier.source:
        if ".." in PurePosixPath(path).parts:
            raise LadderError(
                f"tier {tier.name} runs {path}, which is outside the suite and cannot be sent; "
                "move it inside, or install it on the workers"
            )


def _hashes(suite: Suite, scenarios: Sequence[Scenario]) -> dict[str, str]:
    hashes = {
        "the release of ladder": version("eval-ladder"),
        "the surface": digest(task_digests(scenarios), scenario_checkers(suite, scenarios)),
    }
    hashes |= {f"tier {name}": tier_digest(tier) for name, tier in suite.tiers.items()}
    for name, tree in suite.code.items():
        if any(path.startswith(code.INSTALLED) for path in tree):
            module = name.partition(":")[0]
            hashes[f"the module {module}"] = digest(code.gather(suite.root, module))
    return hashes
