"""Every command and the Python API, on a small and a large suite."""

import csv
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import REPOSITORY, VERDICTS, Bench, Row, fastest, under
from benchmarks.server import CUE, REPLY

_LEVELS = (1, 2, 3, 4)
_TIER = '\n[tiers.{0}]\nagent = "openai"\nmodel = "{0}"\nbase_url = "{1}"\nconcurrency = 64\n'
_JUDGED = {"judge": {"tier": "judging", "rubric": "It cites a decision."}}
# In an order in which each has something to work on.
_COMMANDS = (
    *("freeze", "freeze --check", "dry-run", "run", "run --wording none", "run --plan", "status"),
    *("show part-00000", "report", "report --html r.html", "report --csv r.csv", "doctor"),
    *("compare 1 2", "history", "regrade --all", "label cites --export sheet.csv"),
    *("label cites --import sheet.csv --by-model --by scripted", "calibrate cites"),
    "tune --level 1 --tier failing --proposer proposing --rounds 2 --max-trials 5000",
    *("reserve run --yes", "reserve status", "promote", "generate --tier drafting --level 1"),
    *("audit logs.jsonl", "accept --all", "import cases.csv --level 1", "init new"),
)


def _suite(bench: Bench, pairs: int) -> Path:
    """With this many pairs in each level, half as many held out, and inputs in proportion."""
    root = suites.new_suite(bench, bench.base_url(), 0)
    with (root / "ladder.toml").open("a", encoding="utf-8") as config:
        config.writelines(f"\n[levels.{level}]\n" for level in _LEVELS[1:])
        for kind in ("judging", "drafting", "proposing", "failing"):
            config.write(_TIER.format(kind, bench.base_url(kind)))
    for name, check in (("cites", _JUDGED), ("numbered", {"matches": r"ADR \d"})):
        action = "inform" if check is _JUDGED else "block"
        criterion = {"version": 1, "action": action, "check": check}
        suites.write(root / f"scenarios/criteria/{name}.yaml", criterion)
    suites.write_fixture(root, 2 * pairs)
    keys = {"require": ("cites", "numbered"), "fixture": "app"}
    for level in _LEVELS:
        first = (level - 1) * 2 * pairs
        suites.write_pairs(root / f"scenarios/level-{level}", range(first, first + pairs), **keys)
        held = range(first + pairs, first + pairs * 3 // 2)
        suites.write_pairs(root / f"reserve/level-{level}", held, **keys)
    _write_inputs(root, 4 * pairs)
    return root


def _write_inputs(root: Path, count: int) -> None:
    choose = random.Random(0).choices
    tasks = [" ".join(choose([f"word{n}" for n in range(2000)], k=8)) for _ in range(2 * count)]
    cases = (f"Move the {CUE} of {task},true\nFix a typo in {task},false\n" for task in tasks[::2])
    suites.write(root / "cases.csv", "prompt,should_trigger\n" + "".join(cases))
    reply = {"role": "assistant", "content": REPLY}
    logs = ({"messages": [{"role": "user", "content": task}, reply]} for task in tasks[1::2])
    suites.write(root / "logs.jsonl", "".join(json.dumps(log) + "\n" for log in logs))


def _label(sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        cases = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(cases[0]))
        writer.writeheader()
        writer.writerows(case | {"label": "pass"} for case in cases)


def _seconds(bench: Bench, pairs: int) -> dict[str, float]:
    root, seconds = _suite(bench, pairs), {}
    for command in _COMMANDS:
        if "--import" in command:
            _label(root / "sheet.csv")
        if command.startswith("tune"):
            script = [sys.executable, Path(__file__).parent / "work/on_the_api.py"]
            api = json.loads(bench.measure(script, root, {"PYTHONPATH": str(REPOSITORY)}).output)
        seconds[command] = bench.ladder(root, *command.split(), codes=VERDICTS).wall
    return seconds | api


def rows(bench: Bench) -> Iterator[Row]:
    example = " on the worked example"
    for command, where, limit in (
        ("--help", "", 0.2),
        ("dry-run --level 1", example, 1),
        ("dry-run", example, 1),
    ):
        cost = fastest(bench.ladder(REPOSITORY, *command.split()) for _ in range(5))
        yield under(f"`ladder {command}`{where}", cost.wall, limit, "s")
    pairs = max(6, 125 // bench.shrink)
    small, large = _seconds(bench, 6), _seconds(bench, pairs)
    yield Row("Pairs in the run-set", f"24; {4 * pairs:,}")
    for name in small:
        shown = name if name.startswith("ladder.") else " ".join(name.split()[:3])
        yield Row(f"`{shown}`", f"{small[name]:.2f} s; {large[name]:.2f} s")
