"""A script that Claude Code starts in place of a suite's hook: `run_hook.py PLAN COMMAND...`.

It starts for every hook, so it imports nothing of ladder's. `hooks.py` writes the plan.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

_PASSED_ON = (
    *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_EFFORT"),
    *("CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR", "CLAUDE_SKILL_DIR"),
)
"""How the names begin of the variables that Claude Code sets for a hook."""
_BLOCK = 2


def _objection(asked: bytes, answer: bytes, writable: list[str]) -> str:
    """Claude Code acts on a hook's answer outside the sandbox, and after ladder's own check."""
    try:
        output = json.loads(answer.decode("utf-8-sig", "replace"))["hookSpecificOutput"]
        # A PermissionRequest hook puts the same keys under `decision`.
        output = {**output, **output.get("decision", {})}
    except (ValueError, LookupError, TypeError):
        return ""
    if output.get("updatedPermissions"):
        return "a hook cannot change permissions here"
    call = json.loads(asked)
    for key in ("file_path", "notebook_path", "path"):
        named = (output.get("updatedInput") or {}).get(key)
        if named and named != call["tool_input"].get(key):
            path = Path(call["cwd"], Path(named.strip()).expanduser()).resolve()
            if not any(map(path.is_relative_to, writable)):
                return f"{named} is outside the workspace"
    return ""


def main(plan_file: str, *command: str) -> int:
    plan = json.loads(Path(plan_file).read_bytes())
    env = plan["env"] | {n: v for n, v in os.environ.items() if n.startswith(_PASSED_ON)}
    asked = sys.stdin.buffer.read()
    argv = [*plan["sandbox"], *command]
    done = subprocess.run(argv, env=env, input=asked, capture_output=True, check=False)
    if done.returncode:
        event, said = (
            json.loads(asked).get("hook_event_name"),
            done.stderr.decode("utf-8", "replace"),
        )
        with Path(plan["failures"]).open("a", encoding="ascii") as failures:
            failures.write(
                json.dumps({"event": event, "status": done.returncode, "said": said[-2000:]}) + "\n"
            )
    if objection := _objection(asked, done.stdout, plan["writable"]):
        sys.stderr.write(objection)
        return _BLOCK
    sys.stderr.buffer.write(done.stderr)
    sys.stdout.buffer.write(done.stdout)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
