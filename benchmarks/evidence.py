"""How often a level clears by luck, and how few calls it takes to be clear again after an edit."""

from collections.abc import Callable, Iterator
from statistics import NormalDist

from benchmarks import coins, skills, suites
from benchmarks.bench import Bench, Row

MOST_BY_LUCK = 0.05
TABLE = {
    "All always right": ([1] * 24, 1, 120),
    "All right 90% of the time": ([0.9] * 24, 0.76, 197),
    "One is a coin flip": ([0.5] + [1] * 23, 0.048, 125),
    "One is right 40% of the time": ([0.4] + [1] * 23, 0.014, 121),
}
"""Each scenario's chance, and by the rule alone how often the level clears, in how many trials."""
USERS = {
    "`--until-clear`": coins.until_clear,
    "any command, stashed, cut short and resumed": coins.any_command,
    "one trial at a time, each stashed": coins.stashes_each_try,
    "`--resume` after a later run": coins.goes_back_to_an_earlier_run,
    "Ctrl-C at each failure, then `--resume`": coins.stops_at_the_first_failure,
}
_NEEDS_THE_BODY = 'require = [{ matches = "Done" }]\n'


def noise(rate: float, count: int) -> float:
    """How far a share of so many falls from its rate, 99 times in 100."""
    return NormalDist().inv_cdf(0.995) * (rate * (1 - rate) / count) ** 0.5


def _table(bench: Bench) -> Iterator[Row]:
    for name, (chances, rate, trials) in TABLE.items():
        count = max((200 if rate < 1 else 20) // bench.shrink, 2)
        worlds = coins.Worlds(bench.new_folder(), count, chances, "table")
        coins.until_clear(worlds)
        share, mean = len(worlds.cleared) / count, coins.PLAYED.total() / count
        met = abs(share - rate) <= noise(rate, count) and abs(mean / trials - 1) < 0.1
        yield Row(name, f"{share:.1%} of {count}, {mean:.0f} trials", f"{rate:.1%}, {trials}", met)


def _user(bench: Bench, name: str, user: Callable[[coins.Worlds], None]) -> Row:
    # That user gives a command for each failure, so its time grows with the square of the size.
    count = max((60 if user is coins.stops_at_the_first_failure else 400) // bench.shrink, 2)
    worlds = coins.Worlds(bench.new_folder(), count, (0.5, 1), user.__name__)
    user(worlds)
    share = len(worlds.cleared) / count
    met = share <= MOST_BY_LUCK + noise(MOST_BY_LUCK, count)
    return Row(f"A coin flip: {name}", f"{share:.1%} of {count}", "at most 5%", met)


def _edits(bench: Bench, checks: str, require: str) -> Iterator[Row]:
    root, names = bench.new_folder(), [f"skill-{number}" for number in range(20)]
    tier = f'agent = "openai", model = "scripted", base_url = "{bench.base_url("routing")}"'
    skills.write_skills(root, names, tier)
    suites.edit(root / "ladder.toml", "stop_when", require + "stop_when")

    def pair(number: int, *owners: str) -> None:
        skills.write_pair(root, number, *((f"Help with {n} request {number}.", n) for n in owners))

    def calls() -> int:
        return bench.ladder(root, "run", "--freeze", "--until-clear").calls

    for owners in zip(names, [*names[1:], names[0]], strict=True):
        for number in range(4):
            pair(number, *owners)
    everything = calls()
    suites.edit(root / f"wording/skills/{names[0]}/SKILL.md", "handbook", "new handbook")
    body = calls()
    pair(4, *names[:2])
    for what, needed in (("one body edited", body), ("one pair added", calls())):
        saving = f"{everything / needed:.0f}x fewer" if needed else "none needed"
        measured = f"{saving} ({needed} calls; {everything})"
        yield Row(f"20 skills, {checks}, {what}", measured, "10x", everything >= 10 * needed)


def rows(bench: Bench) -> Iterator[Row]:
    yield from _edits(bench, "triggers only", "")
    yield from _edits(bench, "a check on the reply", _NEEDS_THE_BODY)
    yield from _table(bench)
    yield from (_user(bench, name, user) for name, user in USERS.items())
