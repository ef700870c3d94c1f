"""A script that Copilot asks before each tool call: `guard.py PLAN`.

Copilot's own check of a path does not follow links. This starts for every call, so it imports
nothing of ladder's. `setup.py` writes the plan.
"""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_PATCHED = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)")
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_SETTINGS = (".agents", ".claude", ".github")
_LOADING = ("skill", "task", "write_agent")
"""These make Copilot read skills or instructions anew."""


def files_under(folder: Path, within: Path) -> Iterator[Path]:
    """Through links too, as long as they stay within a folder. One that leaves it is listed."""
    ahead, seen = [folder], set()
    for path in ahead:
        if (real := Path(os.path.realpath(path))) not in seen and real.exists():
            seen.add(real)
            if real.is_dir() and real.is_relative_to(within):
                ahead += path.iterdir()
            else:
                yield path


def link_out(workspace: Path) -> str:
    """Says which link would make Copilot show the model a file from outside, if any would."""
    for name in (*INSTRUCTIONS, *_SETTINGS):
        for path in files_under(workspace / name, workspace):
            if not path.resolve().is_relative_to(workspace):
                return f"{path.relative_to(workspace)} is a link out of the workspace"
    return ""


def searched(args: Mapping[str, Any]) -> list[str]:
    """Where a call of grep, rg or glob looks. Copilot splits a path that does not exist."""
    named = args.get("paths") or args.get("path") or []
    whole = list(map(str, named)) if isinstance(named, list) else [str(named)]
    parts = (part for each in whole for part in re.findall(r"[^\s,;|]+", each))
    return list(dict.fromkeys([*whole, *parts]))


def _aims(tool: str, args: Mapping[str, Any]) -> tuple[list[str], bool]:
    """The paths that a call may reach, and whether it writes to them."""
    if tool == "apply_patch":
        return _PATCHED.findall("\n".join(map(str, args.values()))), True
    if tool in ("grep", "rg", "glob"):
        return searched(args), False
    if tool in ("view", "create", "edit", "str_replace_editor"):
        action = args.get("command") if tool == "str_replace_editor" else tool
        return [str(args.get("path", ""))], action != "view"
    return [], False


def objection(tool: str, args: Mapping[str, Any], plan: Mapping[str, Any]) -> str:
    workspace = Path(plan["writable"][0])
    if tool not in plan["tools"] and not tool.startswith(tuple(plan["prefixes"])):
        return f"{tool} is not available here"
    if tool == "bash" and args.get("detach"):
        return "a command cannot outlive the session here; run it without `detach`"
    if tool in _LOADING:
        return link_out(workspace)
    names, writes = _aims(tool, args)
    for name in (form for each in names for form in (each, each.strip(), each.strip(" \"'"))):
        path = workspace / os.path.expanduser(name.replace("\0", ""))  # noqa: PTH111
        # `link/..` is one place to the system, and another to a tool that tidies the path first.
        for real in (Path(os.path.realpath(each)) for each in (path, os.path.normpath(path))):
            if not any(map(real.is_relative_to, plan["writable"])):
                return f"{name} is outside the workspace"
            # The file system may ignore case.
            folded = Path(str(real).lower())
            if writes and any(folded.is_relative_to(each.lower()) for each in plan["guarded"]):
                return f"{name} is read-only"
    return ""


def main(plan_file: str) -> None:
    call = json.loads(sys.stdin.buffer.read())
    args = call["toolArgs"] if isinstance(call["toolArgs"], dict) else {"input": call["toolArgs"]}
    why = objection(call["toolName"], args, json.loads(Path(plan_file).read_bytes()))
    answer = {"permissionDecision": "deny" if why else "allow", "permissionDecisionReason": why}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
