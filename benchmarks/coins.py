"""A seeded in-process agent that is right by chance, and users who try to make it clear.

One suite holds many behaviours. Each is a world of its own, with one level and its own prompts.
"""

import asyncio
import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import ladder
from benchmarks import suites
from ladder.engine.events import Finished
from ladder.store.opened import open_suite

PLAYED = Counter[str]()
"""By prompt. With the prompt, it seeds each trial, so the order of play changes no outcome."""
_FAILURE_TAKES = 60
"""Turns of the event loop. A pass takes none."""
_CONFIG = """\
levels.1 = {}
tiers.main = { agent = "python", function = "agent:run", concurrency = 8 }
"""
_AGENT = """\
from benchmarks import coins
async def run(task, workspace):
    return await coins.answer(task.prompt)
"""


async def answer(prompt: str) -> str:
    PLAYED[prompt] += 1
    *_, wanted, chance = prompt.split()
    if random.Random(f"{prompt} {PLAYED[prompt]}").random() < float(chance):
        return wanted
    for _ in range(_FAILURE_TAKES):
        await asyncio.sleep(0)
    return "no" if wanted == "yes" else "yes"


class _Stop(BaseException):
    """The user ends the command, with trials in play."""


class Worlds:
    def __init__(self, root: Path, count: int, chances: Sequence[float], seed: str) -> None:
        """`chances` has one for each scenario of a world, a positive's and then its negative's."""
        PLAYED.clear()
        self.root, self.random = root, random.Random(seed)
        self.names = [f"world-{number}" for number in range(count)]
        self.cleared: set[str] = set()
        """Those that were clear at any time."""
        tables = (f'behaviours.{name}.trigger = {{ matches = "yes" }}\n' for name in self.names)
        suites.write(root / "ladder.toml", _CONFIG + "".join(tables))
        suites.write(root / "agent.py", _AGENT)
        for name in self.names:
            for at in range(0, len(chances), 2):
                sides = zip(("positive", "negative"), ("yes", "no"), chances[at:], strict=False)
                pair = {s: {"prompt": f"{seed} {name} {at} {word} {p}"} for s, word, p in sides}
                suites.write(root / f"scenarios/{name}/level-1/case-{at}.yaml", pair)
        ladder.freeze(root)
        self.suite = ladder.load(root)

    def run(self, stop: Callable[[Finished], bool] = lambda _: False, **options) -> None:
        """The command is ended as soon as a trial is reported of which `stop` is true."""

        def progress(event: object) -> None:
            if isinstance(event, Finished) and stop(event):
                raise _Stop

        with suppress(_Stop, BaseExceptionGroup):
            ladder.run(self.suite, progress=progress, **options)
        self.look()

    def look(self) -> None:
        with open_suite(self.suite) as opened:
            self.statuses = {key[1].behaviour: each for key, each in opened.statuses().items()}
        self.cleared |= {name for name, each in self.statuses.items() if each.clear}

    def hopeful(self) -> list[str]:
        """The first scenario of each world that is worth another try."""
        ids = {name: f"{name}/case-0/positive" for name in self.names if name not in self.cleared}
        return [id for name, id in ids.items() if self.statuses[name].standings[id].score > -6]

    def stashed(self, **options) -> None:
        """Run, and put the history back as `git stash` would."""
        file = self.root / "ladder.history"
        before = file.read_bytes() if file.exists() else b""
        self.run(**options)
        file.write_bytes(before)
        self.look()


def until_clear(worlds: Worlds) -> None:
    worlds.run(until_clear=True)


def any_command(worlds: Worlds) -> None:
    """Commands at random, half of them stashed, and some cut short by a budget or a kill."""
    pick, size = worlds.random, len(worlds.names)
    worlds.run(reps=1)
    commands = [{}, {"until_decided": True}, {"changed": True}, {"until_clear": True}, {"reps": 2}]
    for options in pick.sample(commands, len(commands)):
        left = iter(range(pick.randrange(size, 6 * size)))
        cuts = [{"max_trials": 2 * size}, {"stop": lambda _, left=left: next(left, None) is None}]
        worlds.stashed(**options, **pick.choice(cuts))
        worlds.run(resume=True)
        if ids := worlds.hopeful():
            worlds.stashed(scenario=ids, reps=1)


def stashes_each_try(worlds: Worlds) -> None:
    """One more trial at a time, with a look after each."""
    worlds.run(until_clear=True, max_trials=1)
    worlds.run(scenario="*/negative", reps=4)
    worlds.run(scenario="*/negative", reps=1)
    for _ in range(13):
        if ids := worlds.hopeful():
            worlds.stashed(scenario=ids, reps=1)


def goes_back_to_an_earlier_run(worlds: Worlds) -> None:
    """Leaves a run unfinished, and resumes it after a later one, for a second chance."""
    worlds.run(scenario="*/negative", reps=4)
    worlds.run(reps=1)
    worlds.run(reps=4, max_trials=1)
    worlds.run(scenario="*/positive", reps=4)
    worlds.run(resume=True)


def stops_at_the_first_failure(worlds: Worlds) -> None:
    """Ends each command when it shows a failure, and resumes it."""
    for _ in range(2):
        options = {}
        while True:
            seen: list[Finished] = []
            worlds.run(lambda e, s=seen: e.trial.outcome == "fail" and not s.append(e), **options)
            options = {"resume": True}
            if not seen:
                break
