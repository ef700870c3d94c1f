"""Run `ladder run --against`, write the job's summary, and exit as ladder does."""

import os
import subprocess
import sys
from collections import deque

import step

_LISTS = {"--tier": "TIERS", "--behaviour": "BEHAVIOURS", "--level": "LEVELS"}
_VALUES = {
    "--against": "BASE",
    "--reps": "REPS",
    "--max-trials": "MAX_TRIALS",
    "--max-cost": "MAX_COST",
}
_RUNNER_FILES = {f"GITHUB_{each}" for each in ("ENV", "PATH", "OUTPUT", "STATE", "STEP_SUMMARY")}
"""What is written to these steers later steps, one of which holds the token."""
_ERROR_LINES = 40


def _play(command: list[str]) -> tuple[int, str]:
    """Its exit code and the end of its stderr, which is shown as it comes."""
    env = {name: value for name, value in os.environ.items() if name not in _RUNNER_FILES}
    last: deque[bytes] = deque(maxlen=_ERROR_LINES)
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as ladder:
        for line in ladder.stderr or ():
            last.append(line)
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    return ladder.returncode, b"".join(last).decode(errors="replace").strip()


def run() -> int:
    report = step.new_folder() / "report.md"
    flags = [f"{flag}={each}" for flag, name in _LISTS.items() for each in step.given_list(name)]
    flags += [f"{flag}={step.given(name)}" for flag, name in _VALUES.items() if step.given(name)]
    suite = f"--suite={step.given('SUITE') or '.'}"
    code, said = _play(["ladder", suite, "run", *flags, f"--markdown={report}"])
    if not report.exists():
        # Python exits 1 when it crashes, which would read as a regression.
        raise step.Stop(said or "ladder wrote no report.", code if code > 1 else step.ERROR)
    step.append("GITHUB_STEP_SUMMARY", report.read_text(encoding="utf-8"))
    step.output("markdown", report)
    return code


if __name__ == "__main__":
    step.main(run)
