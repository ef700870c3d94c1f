"""The one function that says what a tool call means, for every agent and every log."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping

from attrs import evolve, frozen
from wcmatch import glob

from ladder.actions import shell
from ladder.core.fields import Json
from ladder.core.transcript import Action

GLOB_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX

# What each tool does. One table serves every agent, because an ATIF log, a message list or a
# user's own agent can use any of these names without saying whose they are.
_KINDS = {
    # ladder's own tools.
    "read_file": "read",
    "write_file": "write",
    "edit_file": "write",
    "run_command": "shell",
    "use_skill": "skill",
    # Claude Code.
    **dict.fromkeys(("Read", "NotebookRead"), "read"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "write"),
    "Grep": "grep",
    "Bash": "shell",
    "Skill": "skill",
    # Codex.
    "view_image": "read",
    "apply_patch": "patch",
    **dict.fromkeys(("shell", "shell_command", "exec_command"), "shell"),
    # Other agents' logs.
    **dict.fromkeys(("bash", "execute_bash"), "shell"),
}
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_SKILL_FILE = re.compile(r"(?:^|/)\.(?:agents|claude|codex)/skills/([^/]+)/SKILL\.md$")


@frozen
class CallContext:
    """Where a call was made."""

    root: str = ""
    """The workspace's absolute path, where the agent knows one."""
    cwd: str = "."
    """The shell's folder, from the root."""
    paths: Callable[[], Collection[str]] | None = None
    """Lists the workspace, to expand globs and to tell files from folders. A log has none."""

    def relative(self, path: str) -> str:
        path = posixpath.normpath(path)
        if self.root and (path + "/").startswith(self.root.rstrip("/") + "/"):
            return posixpath.relpath(path, self.root)
        return path


def actions_of(
    tool: str, args: Mapping[str, Json], context: CallContext, failed: bool
) -> tuple[Action, ...]:
    """A call's actions, in order, with workspace-relative paths. `failed`: it gave an error."""
    actions: list[Action] = []
    for action in _actions(tool, args, context, failed):
        actions.append(action)
        # Some agents have no skill tool, and load a skill by reading its SKILL.md.
        if (
            action.kind == "read"
            and not action.unsure
            and (skill := _SKILL_FILE.search(action.target))
        ):
            actions.append(Action("skill", skill[1], action.missed))
    return tuple(dict.fromkeys(actions))


def _first(args: Mapping[str, Json], *keys: str) -> str:
    value = next((args[key] for key in keys if args.get(key)), "")
    return shlex.join(map(str, value)) if isinstance(value, list) else str(value)


def _actions(
    tool: str, args: Mapping[str, Json], context: CallContext, failed: bool
) -> Iterator[Action]:
    kind, path = _KINDS.get(tool), _first(args, "path", "file_path", "notebook_path")
    if kind == "read" and not path and len(args) == 1:
        path = _first(args, *args)  # The model misnamed its only argument.
    if kind in ("read", "write") and path:
        yield Action("read" if kind == "read" else "write", context.relative(path), failed)
    elif kind == "grep" and path and args.get("output_mode") == "content":
        yield from _reads(context.relative(path), context, failed)
    elif kind == "skill":
        yield Action("skill", _first(args, "name", "skill", "command").lstrip("/"), failed)
    elif kind == "patch":
        yield from _patch(_first(args, "input", "patch"), context, failed)
    elif kind == "shell" and (command := _first(args, "command", "cmd")):
        yield from _shell(
            command,
            posixpath.join(context.root, context.cwd, _first(args, "workdir")),
            context,
            failed,
        )
        if "apply_patch" in command:
            yield from _patch(command, context, failed)
        yield Action("run", command)


def _shell(command: str, cwd: str, context: CallContext, failed: bool) -> Iterator[Action]:
    written = set()
    for use in shell.uses(command, cwd):
        # A command that exits with an error has still run.
        if use.kind == "run":
            yield use
            continue
        target = context.relative(use.target)
        if use.unsure:
            yield evolve(use, target="" if target == "." else target)
        elif use.kind == "write" or target in written:
            written.add(target)
            yield evolve(use, target=target)
        else:
            yield from _reads(target, context, failed)


def _patch(text: str, context: CallContext, failed: bool) -> Iterator[Action]:
    return (Action("write", context.relative(path), failed) for path in _PATCHED.findall(text))


def _reads(target: str, context: CallContext, failed: bool) -> Iterator[Action]:
    """The actions of a command such as `cat` or `grep` on a file, a glob or a folder."""
    if target == "." or target.startswith("**/*"):
        return
    if context.paths is None or target.startswith(("/", "../")):
        name = posixpath.basename(target)
        yield Action("read", target, failed)
        if "." not in name and "*" not in name:
            yield Action("search", target, failed)
        return
    paths = context.paths()
    if target in paths:
        yield Action("read", target)
    elif any(path.startswith(target + "/") for path in paths):
        yield Action("search", target)
    elif found := glob.globfilter(sorted(paths), target, flags=GLOB_FLAGS):
        yield from (Action("read", path) for path in found)
    else:
        yield Action("read", target, missed=True)
