"""The hook that keeps Gemini CLI's file tools in bounds. It is run as a script, so it is small.

The CLI confines reads by real path, but for a GEMINI.md, which it loads through any link. It lets
writes reach the wording, its own settings and its own log.
"""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

REFUSED = "Access denied"
WRITING = ("write_file", "replace")
WATCHED = (*WRITING, "read_file", "list_directory")
_REWRITTEN = re.compile(r"%[0-9a-fA-F]{2}|\0|\\")
"""The CLI would decode or drop these, and so open another file than the one that was checked."""


def _inside(path: Path, folders: Sequence[Path]) -> bool:
    """Whatever the case, since macOS ignores it."""
    real = Path(os.path.realpath(path).casefold())
    return any(real.is_relative_to(os.path.realpath(each).casefold()) for each in folders)


def _meant(path: str, root: Path) -> Iterator[Path]:
    for spelling in (path, re.sub("^@/*", "", path)):
        yield Path(os.path.realpath(os.path.normpath(root / spelling)))


def refusal(tool: str, args: Mapping[str, str], root: Path, guarded: Sequence[Path]) -> str:
    """Why this call may not go on. With no tool, it is a user's message that is checked."""
    path = args.get("file_path") or args.get("dir_path") or "."
    if _REWRITTEN.search(path):
        return "the path holds an escape"
    meant = list(_meant(path, root))
    if any(_REWRITTEN.search(os.path.relpath(each, root)) for each in meant):
        return "the path holds an escape"
    if tool == "replace" and args.get("old_string") and not meant[0].exists():
        # The CLI then edits the one file whose path ends so.
        meant += [each for each in root.rglob("*") if str(each).endswith(path.lstrip("@"))]
    if tool in WRITING and any(_inside(p, guarded) or not _inside(p, [root]) for p in meant):
        return f"{path} is read-only"
    folders = [up for each in meant for up in (each, *each.parents) if up.is_relative_to(root)]
    for folder in folders if tool else (Path(each) for each, _, _ in os.walk(root)):
        if not _inside(folder / "GEMINI.md", [root]):
            return f"{folder / 'GEMINI.md'} leads out of the workspace"
    return ""


if __name__ == "__main__":
    root, *guarded = map(Path, sys.argv[1:])
    call = json.load(sys.stdin.buffer)
    why = refusal(call.get("tool_name", ""), call.get("tool_input", {}), root, guarded)
    json.dump({"decision": "deny", "reason": f"{REFUSED}: {why}"} if why else {}, sys.stdout)
