"""A repository of skills: its requests in the real Claude Code beside caliper's, and its size."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import claude_code, peers, suites
from benchmarks.bench import LADDER, Bench, Row, fastest, under
from tests.support.cli_model import CliModel, Turn

_SKILLS = ("billing", "shipping", "hiring")
_OWNERS = {
    "Refund invoice 12.": "billing",
    "Correct the tax on invoice 31.": "billing",
    "Find the late parcel.": "shipping",
    "Book a courier for Monday.": "shipping",
    "Draft an offer for the new designer.": "hiring",
    "Explain what a refund is.": None,
    "Spell the word parcel.": None,
    "Say what a designer does.": None,
}
_PAIRS = ((0, 5), (1, 2), (2, 6), (3, 4), (4, 7))
"""Each positive and its negative, by their places above."""
_TURNS = 5
_CALIPER = "caliper-eval==0.21.0"
_BEHAVIOUR = """
[behaviours.{name}]
trigger = {{ skill = "{name}" }}
stop_when_decided = true
"""


def install() -> None:
    if os.geteuid() == 0:
        sys.exit("Claude Code refuses root as caliper starts it; run `skills` as an ordinary user")
    claude_code.install()
    peers.install_python("caliper", (_CALIPER,))


def write_skills(root: Path, names: Sequence[str], tier: str) -> None:
    behaviours = "".join(_BEHAVIOUR.format(name=name) for name in names)
    suites.write(root / "ladder.toml", f"levels.1 = {{}}\ntiers.main = {{ {tier} }}\n{behaviours}")
    for name in names:
        text = f"---\nname: {name}\ndescription: Use it for {name}.\n---\nFollow the handbook.\n"
        suites.write(root / f"wording/skills/{name}/SKILL.md", text)


def write_pair(
    root: Path, number: int, own: tuple[str, str | None], other: tuple[str, str | None]
) -> None:
    """Each side is a prompt and the skill that it is for."""
    negative = {"prompt": other[0]} | ({"belongs_to": other[1]} if other[1] else {})
    pair = {"positive": {"prompt": own[0]}, "negative": negative}
    suites.write(root / f"scenarios/{own[1]}/level-1/case-{number}.yaml", pair)


def _for_caliper(bench: Bench, root: Path, env: dict[str, str]) -> tuple[list[object], str]:
    """Its command, and its PATH. It passes on no variable of ours, so a script sets them."""
    tasks = [
        {"name": prompt, "prompt": prompt, "activates": [owner] if owner else []}
        for prompt, owner in _OWNERS.items()
    ]
    skills = [f"./wording/skills/{name}/SKILL.md" for name in _SKILLS]
    suites.write(root / "shop.eval.yaml", {"skills": skills, "tasks": tasks})
    script = bench.new_folder() / "claude"
    command = ["env", *(f"{name}={env[name]}" for name in env), str(claude_code.executable())]
    suites.write(script, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    argv = [peers.PEERS / "caliper/bin/caliper", "run", "shop.eval.yaml"]
    return [*argv, "--model", "claude-code:sonnet"], f"{script.parent}:{os.defpath}"


def _requests(bench: Bench) -> Iterator[Row]:
    root, prompts = bench.new_folder(), list(_OWNERS.items())
    tier = f'agent = "claude-code", model = "sonnet", executable = "{claude_code.executable()}"'
    write_skills(root, _SKILLS, tier)
    for own, other in _PAIRS:
        write_pair(root, own, prompts[own], prompts[other])
    bench.ladder(root, "freeze")
    with CliModel() as model:
        work = [Turn(calls=[("Bash", {"command": "ls"})])] * (_TURNS - 2)
        for prompt, owner in prompts:
            used = [Turn(calls=[("Skill", {"skill": owner})]), *work] if owner else []
            model.scripts[prompt] = [*used, Turn("Done.")]
        env = claude_code.environment(model)
        caliper, path = _for_caliper(bench, root, env)

        def requests(argv: list[object], env: dict[str, str]) -> int:
            model.requests.clear()
            bench.measure(argv, root, env)
            if unsent := [prompt for prompt in _OWNERS if prompt not in model.seen]:
                sys.exit(f"{argv} never sent {unsent}")
            return len(model.requests)

        for reps in (1, suites.REPS):
            ours = requests([*LADDER, "run", "--reps", reps], env)
            theirs = requests([*caliper, "--k", reps], {"PATH": path})
            what = f"3 skills, 8 prompts, `--reps {reps}`, requests against caliper"
            yield Row(
                what, f"{ours / theirs:.2f} ({ours}; {theirs})", "at most 0.5", 2 * ours <= theirs
            )


def _status(bench: Bench) -> Iterator[Row]:
    root, each = bench.new_folder(), 20
    names = [f"skill-{number}" for number in range(max(70 // bench.shrink, 2))]
    tier = f'agent = "openai", model = "scripted", base_url = "{bench.base_url("routing")}"'
    write_skills(root, names, f"{tier}, concurrency = {suites.AT_ONCE}")
    for name, sibling in zip(names, [*names[1:], names[0]], strict=True):
        for number in range(each):
            sides = ((f"Help with {n} request {number}.", n) for n in (name, sibling))
            write_pair(root, number, *sides)
    bench.ladder(root, "run", "--freeze")
    cost = fastest(bench.ladder(root, "status") for _ in range(3))
    what = f"{len(names)} skills, {len(names) * each:,} prompts, a full run, then `status`"
    yield under(what, cost.wall, 1, "s")


def rows(bench: Bench) -> Iterator[Row]:
    yield from _requests(bench)
    yield from _status(bench)
