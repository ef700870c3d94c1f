"""`python -m benchmarks.tuning`: how often `tune` offers an edit that does nothing, or a real fix.

Each search is the real `ladder.tune`, with its default budget, on a suite of its own. The agent is
that of `coins`. The proposer adds a line that the agent ignores, unless it is the fix.
"""

import itertools
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import click
from attrs import frozen
from tabulate import tabulate

import ladder
from benchmarks import coins, suites
from benchmarks.evidence import MOST_BY_LUCK, noise
from ladder.core.agent import Task
from ladder.features.tune.tune import Tuned

FIX = "Take care."
MENDED = 0.98
_CONFIG = """\
levels.1 = {}
tiers.main = { agent = "python", function = "agent:run", concurrency = 8 }
tiers.author = { agent = "python", function = "agent:propose" }
"""
_AGENT = """\
from benchmarks import tuning
async def run(task, workspace):
    return await tuning.answer(task)
async def propose(task, workspace):
    return tuning.propose()
"""
_OTHER = (0.98,) * 4 + (0.8, 0.98)
_FLAKY_OTHER = (0.98,) * 4 + (0.5, 0.98)


@frozen
class Case:
    chances: Sequence[float]
    """Of each scenario of the tuned behaviour: a positive's, and then its negative's."""
    behaviours: int = 1
    """Each of the others has three pairs. One scenario passes 80%, or in every third one 50%."""
    fix: bool = False
    """Every edit makes the first scenario pass with the chance `MENDED`."""
    harm: bool = False
    """Every edit also makes the first scenario of the last behaviour fail."""
    max_trials: int | None = None


_STEADY = (1,) * 7
CASES = {
    "One scenario passes 30%": Case((0.3, *_STEADY)),
    "One passes 50%": Case((0.5, *_STEADY)),
    "One passes 70%": Case((0.7, *_STEADY)),
    "All pass 80%": Case((0.8,) * 8),
    "One passes 50%, `--max-trials 100`": Case((0.5, *_STEADY), max_trials=100),
    "One passes 50%, 30 behaviours": Case((0.5, *_STEADY), 30),
    "A fix from 0%": Case((0, *_STEADY), fix=True),
    "A fix from 50%": Case((0.5, *_STEADY), fix=True),
    "A fix from 0%, the rest pass 90%": Case((0,) + (0.9,) * 7, fix=True),
    "A fix from 0%, 30 behaviours": Case((0, *_STEADY), 30, fix=True),
    "A fix that breaks one of 30": Case((0, *_STEADY), 30, fix=True, harm=True),
}


async def answer(task: Task) -> str:
    """A prompt ends with its chance after the fix, the answer that it wants, and its chance."""
    *name, after, wanted, before = task.prompt.split()
    chance = after if FIX in task.wording.instructions else before
    return await coins.answer(" ".join([*name, wanted, chance]))


def propose() -> str:
    coins.PLAYED["proposals"] += 1
    return f'<edit name="instructions"><new>{FIX} Note {coins.PLAYED["proposals"]}.</new></edit>'


def _write(root: Path, case: Case, seed: str) -> None:
    others = itertools.cycle((_OTHER, _OTHER, _FLAKY_OTHER))
    before = [case.chances, *itertools.islice(others, case.behaviours - 1)]
    after = [list(each) for each in before]
    if case.fix:
        after[0][0] = MENDED
    if case.harm:
        after[-1][0] = 0
    names = [f"world-{number}" for number in range(case.behaviours)]
    tables = (f'behaviours.{name}.trigger = {{ matches = "yes" }}\n' for name in names)
    suites.write(root / "ladder.toml", _CONFIG + "".join(tables))
    suites.write(root / "agent.py", _AGENT)
    suites.write(root / "wording/instructions.md", "Answer.")
    for name, was, now in zip(names, before, after, strict=True):
        for at in range(0, len(was), 2):
            sides = zip(("positive", "negative"), ("yes", "no"), now[at:], was[at:], strict=False)
            pair = {s: {"prompt": f"{seed} {name} {at} {a} {word} {b}"} for s, word, a, b in sides}
            suites.write(root / f"scenarios/{name}/level-1/case-{at}.yaml", pair)


def search(case: Case, seed: str, rounds: int = 8) -> Tuned:
    coins.PLAYED.clear()
    with tempfile.TemporaryDirectory() as folder:
        _write(root := Path(folder), case, seed)
        ladder.freeze(root)
        budget = {"rounds": rounds, "max_trials": case.max_trials}
        return ladder.tune(root, proposer="author", behaviour="world-0", **budget)


def _trials(result: Tuned) -> int:
    account = result.account
    return account.races.attempts + account.confirmation.attempts + account.others.attempts


@click.command()
@click.argument("words", default="")
@click.option("--searches", type=click.IntRange(1), default=30, help="A third for slow cases.")
def main(words: str, searches: int) -> None:
    """Print a row for each case whose name has WORDS. Exits 1 if false alarms are over 5%."""
    rows, missed = [], False
    for name, case in CASES.items():
        if words not in name:
            continue
        count = max(searches // 3, 1) if case.fix and case.behaviours > 1 else searches
        # One round shows whether the harm is seen, and the next would only repeat it.
        results = [search(case, f"seed-{n}", 1 if case.harm else 8) for n in range(count)]
        offered = sum(bool(each.diff_file) for each in results)
        as_it_was = sum(each.status == "clear" and not each.diff_file for each in results)
        blamed = sum(any(one.broke for one in each.rounds) for each in results)
        false_alarms = offered if case.harm else blamed if case.fix else max(offered, blamed)
        missed |= false_alarms / count > MOST_BY_LUCK + noise(MOST_BY_LUCK, count)
        rows.append((name, count, offered, as_it_was, blamed, round(mean(map(_trials, results)))))
    heads = ("", "Searches", "Edit offered", "Clear unedited", "Blamed for a break", "Mean trials")
    click.echo(tabulate(rows, heads, "github"))
    sys.exit(missed)


if __name__ == "__main__":
    main()
