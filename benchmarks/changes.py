"""`python -m benchmarks.changes`: how often `run --against` and `ablate` are right.

Each sample is the real command on a suite of its own, played by a seeded in-process agent.
"""

import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import click
from tabulate import tabulate

import ladder
from benchmarks import suites

PLAYED = Counter[str]()
SEED = [""]
NOISY = [0.98] * 16 + [0.8] * 3 + [0.5]
"""The chances of a pass that are dealt out to the scenarios."""
STEADY = [0.98]
_CONFIG = """\
levels.1 = {}
tiers.main = { agent = "python", function = "agent:run", concurrency = 8 }
"""
_AGENT = """\
from benchmarks import changes
async def run(task, workspace):
    return changes.answer(task.prompt, task.wording.instructions)
"""


def answer(prompt: str, instructions: str) -> str:
    """A prompt is `NUMBER WORD CHANCE`. The wording may break its number, or hold its rule."""
    number, wanted, chance = prompt.split()
    for name, now in re.findall(r"set (\S+) to (\S+)", instructions):
        chance = now if name == number else chance
    rule, _, otherwise = chance.partition("?")[2].partition(":")
    chance = chance.partition("?")[0] if not rule or f"Rule {rule}." in instructions else otherwise
    PLAYED[prompt] += 1
    right = random.Random(f"{SEED[0]} {prompt} {PLAYED[prompt]}").random() < float(chance)
    return wanted if right else {"yes": "no", "no": "yes"}[wanted]


class World:
    def __init__(self, root: Path, chances: Sequence[object], behaviours: int = 1) -> None:
        """`chances` has one for each scenario, a positive's and then its negative's."""
        self.root, self.ids = root, []
        names = [f"b{number}" for number in range(behaviours)]
        tables = (f'behaviours.{name}.trigger = {{ matches = "yes" }}\n' for name in names)
        suites.write(root / "ladder.toml", _CONFIG + "".join(tables))
        suites.write(root / "agent.py", _AGENT)
        suites.write(root / "wording/instructions.md", "Be right.")
        for at in range(0, len(chances), 2):
            sides = zip(("positive", "negative"), ("yes", "no"), (at, at + 1), strict=True)
            pair = {side: {"prompt": f"{n} {word} {chances[n]}"} for side, word, n in sides}
            name = names[at // 2 % behaviours]
            suites.write(root / f"scenarios/{name}/level-1/case-{at}.yaml", pair)
            self.ids += [f"{name}/case-{at}/{side}" for side in pair]
        ladder.freeze(root)

    def afresh(self, seed: str, instructions: str) -> None:
        PLAYED.clear()
        SEED[0] = seed
        for name in (".ladder", "tuned"):
            shutil.rmtree(self.root / name, ignore_errors=True)
        (self.root / "ladder.history").unlink(missing_ok=True)
        suites.write(self.root / "wording/instructions.md", instructions)


def against(
    folder: Path,
    size: int,
    samples: int,
    behaviours: int = 1,
    broken: float | None = None,
    reps: int = 1,
    cut: bool = False,
) -> tuple[float, float, float, float]:
    """The shares with a false alarm, with the broken one found and undecided; trials a scenario.

    `broken` is the new chance of one scenario. With `cut`, a budget ends each command at a
    random point, and half are resumed.
    """
    world = World(folder / "suite", [NOISY[n * 7 % 20] for n in range(size)], behaviours)
    suites.write(folder / "base/instructions.md", "Be right.")
    rows = []
    for seed in range(samples):
        pick = random.Random(f"{size} {behaviours} {seed}")
        at = pick.randrange(size)
        world.afresh(
            f"{broken} {seed}", f"Be good, and set {at} to {broken}" if broken else "Be good."
        )
        budget = pick.randrange(size, size * 13 // 10) if cut else None
        found = ladder.run(world.root, against=folder / "base", max_trials=budget, reps=reps)
        if not found.finished and seed % 2:
            found = ladder.run(world.root, against=folder / "base", resume=True)
        wanted = {world.ids[at]} if broken else set()
        false = bool({*found.regressions, *found.gains} - wanted)
        hit = bool(wanted & {*found.regressions})
        rows.append((false, hit, found.exit_code == 3, found.spend.attempts / size))
    return tuple(map(fmean, zip(*rows, strict=True)))


def ablation(
    folder: Path, size: int, chances: Sequence[float], without: float, samples: int
) -> tuple[float, float, float]:
    """Each of three behaviours needs one of 20 sections, and `without` it has that chance.

    The shares that found just those and that wrote a wording which lacks one; and the trials, as a
    share of removing each section in turn at three reps.
    """
    own = [chances[n * 7 % len(chances)] for n in range(size)]
    needs = [f"{p}?{n // 2 % 3}:{without}" if n % 2 == 0 else p for n, p in enumerate(own)]
    world, rows = World(folder / "suite", needs, behaviours=3), []
    for seed in range(samples):
        rules = random.Random(seed).sample(range(20), 20)
        world.afresh(str(seed), "\n".join(f"# Part {n}\nRule {n}.\n" for n in rules))
        found = ladder.ablate(world.root)
        needed = {each.title: each.needed_by for each in found.sections if each.needed_by}
        truth = {f"Part {n}": (f"b{n}",) for n in range(3)}
        harmful = bool(found.wording and truth.keys() - needed.keys())
        rows.append((needed == truth, harmful, found.spend.attempts / (20 * 3 * size)))
    return tuple(map(fmean, zip(*rows, strict=True)))


def _in_a_folder(measure: Callable[..., tuple[float, ...]], *values, **more) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as folder:
        return measure(Path(folder), *values, **more)


def _against_rows(samples: int) -> Iterator[tuple[object, ...]]:
    for what, size, more in (
        ("Nothing broken", 24, {}),
        ("Nothing broken", 200, {}),
        ("Nothing broken, 30 behaviours", 240, {"behaviours": 30}),
        ("The same, cut by a budget", 240, {"behaviours": 30, "cut": True}),
        ("One falls to 0.02", 24, {"broken": 0.02}),
        ("One falls to 0.02", 200, {"broken": 0.02}),
        ("One falls to 0.4", 24, {"broken": 0.4}),
        ("The same, with --reps 3", 24, {"broken": 0.4, "reps": 3}),
    ):
        *shares, trials = _in_a_folder(against, size, samples, **more)
        yield what, size, *(f"{each:.1%}" for each in shares), f"{trials:.2f}"


def _ablation_rows(samples: int) -> Iterator[tuple[object, ...]]:
    for size, name, chances, without in (
        (12, "steady", STEADY, 0.02),
        (24, "steady", STEADY, 0.02),
        (24, "noisy", NOISY, 0.02),
        (24, "steady", STEADY, 0.5),
    ):
        shares = _in_a_folder(ablation, size, chances, without, samples)
        yield size, name, without, *(f"{each:.0%}" for each in shares)


@click.command()
@click.argument("part", type=click.Choice(["against", "ablate"]))
@click.option("--samples", type=click.IntRange(1), default=200)
def main(part: str, samples: int) -> None:
    if part == "against":
        head = ("", "scenarios", "false alarm", "found", "exit 3", "trials each")
        click.echo(tabulate(_against_rows(samples), head, "github"))
    else:
        head = ("scenarios", "agent", "passes without", "exact", "harmful trim", "trials")
        click.echo(tabulate(_ablation_rows(samples), head, "github"))


if __name__ == "__main__":
    from benchmarks import changes  # The agent imports this name, and must share its seed.

    changes.main()
