"""The work, written as a suite: pairs whose positives should call one mock tool."""

from pathlib import Path

import yaml

from benchmarks.bench import Bench
from benchmarks.server import CUE

INSTRUCTIONS = "Look up the recorded decisions before a change of design."
REPS = 3
AT_ONCE = 64
_CONFIG = """\
[behaviour]
name = "consult"
trigger = {{ tool = "lookup" }}

[tools.lookup]
description = "Look up a record."
parameters = {{ type = "object", properties = {{ query = {{ type = "string" }} }} }}
returns = "record 7"

[levels.1]
reps = {reps}

[tiers.main]
agent = "openai"
model = "scripted"
base_url = "{url}"
concurrency = {at_once}
"""


def prompts(number: int) -> tuple[str, str]:
    """A pair's positive and negative."""
    return f"Change the {CUE} of part {number}.", f"Change the spelling of part {number}."


def write(path: Path, content: str | dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else yaml.safe_dump(content)
    path.write_text(text, encoding="utf-8")


def edit(path: Path, old: str, new: str) -> None:
    write(path, path.read_text(encoding="utf-8").replace(old, new))


def write_pairs(folder: Path, numbers: range, require: tuple = (), **keys: object) -> None:
    """`require` is asked of each positive."""
    for number in numbers:
        positive, negative = ({"prompt": prompt} for prompt in prompts(number))
        if require:
            positive["require"] = list(require)
        pair = {"positive": positive, "negative": negative, **keys}
        write(folder / f"part-{number:05}.yaml", pair)


def write_fixture(root: Path, files: int) -> None:
    for number in range(files):
        code = f"def part_{number}():\n    return {number}\n" * 30
        write(root / f"fixtures/app/package_{number // 50}/part_{number}.py", code)


def new_suite(
    bench: Bench, url: str, pairs: int, reps: int = REPS, at_once: int = AT_ONCE, **keys
) -> Path:
    """Not yet frozen."""
    root = bench.new_folder()
    write(root / "ladder.toml", _CONFIG.format(url=url, reps=reps, at_once=at_once))
    write(root / "wording/instructions.md", INSTRUCTIONS)
    write_pairs(root / "scenarios/level-1", range(pairs), **keys)
    return root
