"""Twelve trials of a skill in the real Claude Code, by `ladder` and by `claude plugin eval`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import LADDER, REPOSITORY, Bench, Cost, Row, fastest
from benchmarks.server import CUE
from tests.support.cli_model import CliModel, Turn

_PAIRS = 2
_AT_ONCE = 4
_GRANT = ("--allow-tools", "Bash", "Write", "Edit")
_SKILL = "---\nname: decisions\ndescription: Use it for a change of design.\n---\nRead the records."
_CONFIG = """\
behaviour = {{ name = "consult", trigger = {{ skill = "decisions" }} }}
wording = {{ plugins = ["{plugin}"] }}
levels.1 = {{}}
tiers.main = {{ agent = "claude-code", model = "sonnet", executable = "{claude}" }}
"""


def install() -> None:
    subprocess.run(["sh", REPOSITORY / ".ci/install-clis"], check=True, stdout=sys.stderr)


def executable() -> Path:
    return next(REPOSITORY.glob(".tools/node_modules/@anthropic-ai/claude-code-*/claude"))


def environment(model: CliModel) -> dict[str, str]:
    env = {"ANTHROPIC_API_KEY": "dummy-key", "ANTHROPIC_BASE_URL": model.url}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    return env | {"PYTHONPATH": str(REPOSITORY)}


def _write_plugin(folder: Path) -> None:
    suites.write(folder / ".claude-plugin/plugin.json", json.dumps({"name": "shop"}))
    suites.write(folder / "skills/decisions/SKILL.md", _SKILL)
    for number in range(_PAIRS):
        for prompt in suites.prompts(number):
            bounds = {"min": 1} if CUE in prompt else {"min": 0, "max": 0}
            case = {
                "schema_version": "1.1",
                "name": f"part-{number}-{bounds['min']}",
                "execution": {"prompt": prompt, "allowed_tools": ["Read", "Skill"]},
                "graders": [{"name": "fired", "type": "tool_used", "tool": "Skill", **bounds}],
            }
            suites.write(folder / f"evals/{case['name']}/case.yaml", case)


def rows(bench: Bench) -> Iterator[Row]:
    claude = executable()
    plugin, root = bench.new_folder() / "shop", bench.new_folder()
    _write_plugin(plugin)
    suites.write(root / "ladder.toml", _CONFIG.format(plugin=plugin, claude=claude))
    suites.write_pairs(root / "scenarios/level-1", range(_PAIRS))
    bench.ladder(root, "freeze")
    theirs = [claude, "plugin", "eval", plugin, "--model", "sonnet", "--ablation", "none"]
    theirs += ["--trust-plugin", "--no-publish", "--runs", suites.REPS]
    with CliModel() as model:
        use_skill = Turn(calls=[("Skill", {"skill": "shop:decisions"})])
        model.scripts[f"Change the {CUE}"] = [use_skill, Turn("Done.")]
        env = environment(model)

        def best(argv: list[object]) -> Cost:
            argv = [*argv, "--concurrency", _AT_ONCE]
            return fastest(bench.measure(argv, root, env) for _ in range(3))

        ours = best([*LADDER, "run"])
        # `ladder` always gives the agent a sandboxed shell and the tools that write.
        peers = {"with the same tools": best([*theirs, *_GRANT]), "with no shell": best(theirs)}
    for how, peer in peers.items():
        share = ours.wall / peer.wall
        what = f"Claude Code, 12 trials, wall time against `claude plugin eval` {how}"
        measured = f"{share:.2f} ({ours.wall:.2f} s; {peer.wall:.2f} s)"
        yield Row(what, measured, "at most 1", share <= 1)
