"""A suite of 2,000 scenarios with 500 full runs behind it."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import Bench, Row, fastest, under
from benchmarks.server import CUE

_RUN_COLUMNS = "surface, wording, uncounted, reserve, until_decided, climb"
_CELL_COLUMNS = "tier, behaviour, level, reps, bar, fingerprint, model, version, recorded"


def write_suite(root: Path, behaviours: int, levels: int, pairs: int) -> None:
    config = ['tiers.main = { agent = "python", function = "agent:run" }']
    config += [f"levels.{number + 1} = {{}}" for number in range(levels)]
    config += [f'behaviours.b{n}.trigger = {{ matches = "{CUE}" }}' for n in range(behaviours)]
    suites.write(root / "ladder.toml", "\n".join(config))
    suites.write(root / "agent.py", "async def run(task, workspace):\n    return task.prompt\n")
    for at in range(places := behaviours * levels):
        folder = root / f"scenarios/b{at // levels}/level-{at % levels + 1}"
        suites.write_pairs(folder, range(at, pairs, places))


def repeat_the_run(root: Path, times: int) -> None:
    """Copy its lines, and its rows of `runs` and `cells`, as earlier runs. They get no trials."""
    file = root / "ladder.history"
    records = [json.loads(line) for line in file.read_bytes().splitlines()]
    own = [each for each in records if "run" in each]
    kept = [each for each in records if "run" not in each]
    with closing(sqlite3.connect(root / ".ladder/ladder.db")) as db, db:
        for number in range(times):
            uid, at = f"{number:012}", f"2020-01-01T00:00:00.{number:06}+00:00"
            kept += [each | {"run": uid, "at": at} for each in own]
            runs = f"select ?, ?, ?, {_RUN_COLUMNS} from runs where id = 1"
            id = number - times
            db.execute(f"insert into runs (id, uid, started, {_RUN_COLUMNS}) {runs}", [id, uid, at])
            cells = f"select ?, {_CELL_COLUMNS} from cells where run = 1"
            db.execute(f"insert into cells (run, {_CELL_COLUMNS}) {cells}", [id])
    suites.write(file, "".join(json.dumps(each) + "\n" for each in [*kept, *own]))


def rows(bench: Bench) -> Iterator[Row]:
    runs, pairs = max(500 // bench.shrink, 2), max(1000 // bench.shrink, 100)
    for name, behaviours, levels in (("4 levels", 1, 4), ("100 behaviours", 100, 1)):
        root = bench.new_folder()
        write_suite(root, behaviours, levels, pairs)
        bench.ladder(root, "run", "--freeze")

        def best(*args: object, root: Path = root) -> float:
            return fastest(bench.ladder(root, *args) for _ in range(3)).wall

        what = f"{2 * pairs:,} scenarios in {name}"
        yield Row(f"{what}, 1 run, `status`", f"{best('status'):.2f} s")
        repeat_the_run(root, runs - 1)
        what += f", {runs} runs"
        yield under(f"{what}, `status`", best("status"), 1, "s")
        one = best("run", "--scenario", "part-00000")
        yield Row(f"{what}, a run of one pair, recorded", f"{one:.2f} s")
        shutil.rmtree(root / ".ladder")
        yield under(f"{what}, `status` in a clone", best("status"), 1, "s")
