"""Many trials, and a large fixture."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import ladder
from benchmarks import suites
from benchmarks.bench import REPOSITORY, VERDICTS, Bench, Cost, Row, fastest, under

_SAME = 1.2
"""How far a time may grow and still count as the same."""
_CHECKS = """\
[behaviour]
require = [{ matches = 'ADR \\d' }, { not = { write = "**" } }, { no_refusal = true }]"""
_ACTION_CHECKS = """\
[behaviour]
require = [{ read = "package_0/*" }, { not = { read = "package_1/*" } }, { not = { write = "**" } }]
"""
_SUMMARISER = """\
import random
SUMMARIES = {summaries!r}
def run(task, workspace):
    return SUMMARIES[task.prompt] + "See " + "".join(random.choices("bcdfgh", k=12)) + "."
"""


def _ran(bench: Bench, pairs: int, reps: int) -> tuple[Path, Cost]:
    root = suites.new_suite(bench, bench.base_url(), pairs, reps)
    bench.ladder(root, "freeze")
    return root, bench.ladder(root, "run")


def _many_trials(bench: Bench) -> Iterator[Row]:
    pairs = 500 // bench.shrink
    (_, base), (fewer, some), (root, many) = (_ran(bench, pairs, reps) for reps in (1, 10, 100))
    each = [1000 * (c.cpu - base.cpu) / (2 * pairs * n) for c, n in ((many, 99), (some, 9))]
    name, ratio = f"{200 * pairs:,} trials", each[0] / each[1]
    measured = f"{ratio:.2f} ({each[0]:.2f} ms; {each[1]:.2f} ms)"
    what = f"{name}, CPU per extra trial against {20 * pairs:,}"
    yield Row(what, measured, f"at most {_SAME}", ratio <= _SAME)
    yield under(f"{name}, peak memory", many.megabytes, 250, "MB")
    for command, limit in (
        ("status", 1),
        ("report", 5),
        ("report --html r.html", 5),
        ("doctor", 5),
    ):
        cost = fastest(bench.ladder(root, *command.split(), codes=VERDICTS) for _ in range(2))
        yield under(f"{name}, then `{command}`", cost.wall, limit, "s")
    suites.edit(fewer / "ladder.toml", "[behaviour]", _CHECKS)
    bench.ladder(fewer, "freeze")
    regraded = bench.ladder(fewer, "regrade")
    yield under(f"{20 * pairs:,} trials regraded by three new code checks", regraded.wall, 5, "s")


def _probes(bench: Bench) -> Iterator[Row]:
    """The contracts example, answered with its compliant summaries, no two of them the same."""
    root = bench.new_folder() / "suite"
    shutil.copytree(REPOSITORY / "examples/contracts", root)
    summaries = {each.prompt: each.compliant[-1].text for each in ladder.load(root).scenarios()}
    suites.write(root / "agent.py", _SUMMARISER.format(summaries=summaries))
    suites.edit(root / "ladder.toml", 'agent = "local"', 'agent = "python"\nfunction = "agent:run"')
    reps = 500 // bench.shrink
    bench.ladder(root, "run", "--draft", "--reps", reps)
    suites.edit(root / "ladder.toml", "max = 120", "max = 121")  # A changed checker.
    regraded = bench.ladder(root, "regrade")
    yield under(
        f"{20 * reps:,} contract summaries regraded by the five probes", regraded.wall, 5, "s"
    )


def _large_fixture(bench: Bench) -> Iterator[Row]:
    def ran(files: int, reps: int) -> Cost:
        root = suites.new_suite(bench, bench.base_url("writing"), 5, reps, fixture="app")
        suites.write_fixture(root, files)
        bench.ladder(root, "freeze")
        return bench.ladder(root, "run")

    once, often = (ran(5000, reps).cpu - ran(1, reps).cpu for reps in (1, 101))
    what = "A 5,000-file fixture, extra CPU"
    yield under(f"{what} for a trial that writes a file", often - once, 10, "ms")  # 1,000 trials.
    yield Row(f"{what} once a run", f"{once:.2f} s")


def _grading_reads(bench: Bench) -> Iterator[Row]:
    """Each trial lists the workspace, searches it and reads one file."""

    def regraded(reps: int) -> Cost:
        root = suites.new_suite(bench, bench.base_url("reading"), 5, reps, fixture="app")
        suites.write_fixture(root, 5000 // bench.shrink)
        bench.ladder(root, "run", "--draft")
        suites.edit(root / "ladder.toml", "[behaviour]", _ACTION_CHECKS)
        return bench.ladder(root, "regrade")

    once, often = regraded(1), regraded(21)
    what, each = "A 5,000-file fixture, CPU to grade", 1000 * (often.cpu - once.cpu) / 200
    yield under(f"{what} by two reads and a write", each, 10, "ms")
    yield Row(f"{what} the first ten", f"{once.cpu:.2f} s")


def rows(bench: Bench) -> Iterator[Row]:
    yield from _many_trials(bench)
    yield from _probes(bench)
    yield from _large_fixture(bench)
    yield from _grading_reads(bench)
