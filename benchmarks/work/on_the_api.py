"""Time each call of the Python API on the suite in this folder, and print the seconds as JSON."""

import json
import time

import ladder

CALLS = {
    "load()": lambda: ladder.load(),
    "freeze(check=True)": lambda: ladder.freeze(suite, check=True),
    "dry_run()": lambda: ladder.dry_run(suite),
    "plan()": lambda: ladder.plan(suite),
    "run(level=1)": lambda: ladder.run(suite, level=1),
    "status()": lambda: ladder.status(suite),
    "show()": lambda: ladder.show(suite, "part-00000"),
    "frame()": lambda: ladder.frame(suite),
    "doctor()": lambda: ladder.doctor(suite),
    "compare()": lambda: ladder.compare(suite, 1, 2),
    "regrade()": lambda: ladder.regrade(suite),
    "reserve_status()": lambda: ladder.reserve_status(suite),
    "read_logs()": lambda: ladder.read_logs("logs.jsonl"),
}

began = time.perf_counter()
suite = ladder.load()
seconds = {"ladder.load(), with its imports": time.perf_counter() - began}
for name, call in CALLS.items():
    began = time.perf_counter()
    call()
    seconds[f"ladder.{name}"] = time.perf_counter() - began
print(json.dumps(seconds))
