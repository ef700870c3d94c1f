"""Many trials, and a large fixture."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import VERDICTS, Bench, Cost, Row, fastest, under

_SAME = 1.2
"""How far a time may grow and still count as the same."""
_CHECKS = """\
[behaviour]
require = [{ matches = 'ADR \\d' }, { not = { write = "**" } }, { no_refusal = true }]"""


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


def rows(bench: Bench) -> Iterator[Row]:
    yield from _many_trials(bench)
    yield from _large_fixture(bench)
