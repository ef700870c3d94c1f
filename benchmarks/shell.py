"""A large fixture that has to be on disk, since each trial runs one command that edits a file."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import VERDICTS, Bench, Row, under

_PAIRS = 2
_AT_ONCE = 4
_EDITED = {"changed": "package_0/part_0.py"}
_PROGRAM = """\
[tiers.program]
agent = "command"
command = ["sh", "-c", "echo '# More.' >> package_0/part_0.py && echo Done."]

[tiers.main]"""
_SHORT_TIMEOUT = 0.5


def _cpu_per_trial(bench: Bench, root: Path, tier: str, reps: int) -> float:
    few, many = (
        bench.ladder(root, "run", "--tier", tier, "--reps", n, codes=VERDICTS).cpu
        for n in (1, 1 + reps)
    )
    return (many - few) / (2 * _PAIRS * reps)


def rows(bench: Bench) -> Iterator[Row]:
    files = 10_000 // bench.shrink
    keys = {"fixture": "app", "require": (_EDITED,)}
    root = suites.new_suite(bench, bench.base_url("shell"), _PAIRS, 1, _AT_ONCE, **keys)
    suites.write_fixture(root, files)
    suites.edit(root / "ladder.toml", "[tiers.main]", _PROGRAM)
    bench.ladder(root, "run", "--freeze", "--tier", "main")  # Stores the fixture; must pass.
    what = f"A {files:,}-file fixture"
    each = _cpu_per_trial(bench, root, "main", 8)
    yield under(f"{what}, CPU per extra trial with one command", each, 0.3, "s")
    each = _cpu_per_trial(bench, root, "program", 2)
    yield Row(f"{what}, the same for a `command` agent, in a git repository", f"{each:.2f} s")
    hurried = f"[tiers.main]\ntimeout = {_SHORT_TIMEOUT}"
    suites.edit(root / "ladder.toml", "[tiers.main]", hurried)
    said = bench.ladder(root, "run", "--tier", "main", "--reps", 3, "--json", codes=VERDICTS).output
    late = "still at work" in said or '"timeout"' in said
    what = f"{what}, time-outs with `timeout = {_SHORT_TIMEOUT}`"
    yield Row(what, "some" if late else "none", "none", not late)
