"""The one function that says what a tool call means, for every agent and every log."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping

from attrs import evolve, frozen
from wcmatch import glob

from ladder.actions import shell
from ladder.core.fields import Json
from ladder.core.transcript import Action, Step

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
_HARMLESS = {
    *("list_dir", "search", "Glob", "LS", "Agent", "Task", "TodoWrite", "TaskCreate", "TaskUpdate"),
    *("TaskList", "TaskGet", "TaskOutput", "TaskStop", "BashOutput", "KillShell", "ToolSearch"),
    *("WebFetch", "WebSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "update_plan"),
    *("exec", "wait", "spawn_agent", "wait_agent", "close_agent", "send_input", "web_search"),
}
"""Tools that do nothing to files but what other steps, or their own output, show."""
_HINTS = {
    "read": {"read", "view", "open", "cat"},
    "write": {"write", "edit", "patch", "replace"},
    "run": {"run", "exec", "execute", "shell", "bash", "terminal", "command", "python", "tests"},
    "skill": {"skill", "skills"},
}
_ARGUMENT_CHARS = 1000
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)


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
    actions = list(_actions(tool, args, context, failed))
    return tuple(dict.fromkeys(actions))


def is_known(tool: str) -> bool:
    return tool in _KINDS or tool in _HARMLESS


def unexpanded(action: Action) -> bool:
    """Whether its target is a glob, as in a log, which has no files to expand it by."""
    return action.kind != "run" and "*" in action.target and not action.missed


def tails(action: Action) -> Iterator[Action]:
    """What an absolute path would be, were the workspace some folder above it."""
    parts = action.target.split("/")
    if action.kind != "run" and not parts[0]:
        yield from (evolve(action, target="/".join(parts[at:])) for at in range(1, len(parts)))


def possible_actions(step: Step) -> Iterator[Action]:
    """What a call to an unknown tool could have been, going by its arguments."""
    if step.actions or is_known(step.meaning):
        return
    for key, value in step.args.items():
        if not isinstance(value, str) or len(value) > _ARGUMENT_CHARS:
            continue
        if "skill" in f"{step.tool} {key}".lower():
            yield Action("skill", value)
        if re.search("command|cmd|keystrokes|chars", key, re.IGNORECASE):
            yield Action("run", value)
        if re.search("path|file|command|cmd|keystrokes|chars", key, re.IGNORECASE):
            for word in value.split() or [""]:
                yield from tails(Action("read", f"/{word}"))
                yield from tails(Action("write", f"/{word}"))


def hints_at(step: Step, kind: str) -> bool:
    """Whether an unknown tool's name suggests this kind of action, and nothing says more."""
    parts = re.findall(r"[A-Z]?[a-z]+", step.tool.rpartition("__")[2])
    kinds = {each for each, names in _HINTS.items() if names & set(map(str.lower, parts))}
    suggests = kind in kinds or ("run" in kinds and kind != "tool")
    return (
        suggests
        and not step.actions
        and not is_known(step.meaning)
        and not any(possible_actions(step))
    )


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
    elif kind == "grep" and args.get("output_mode") == "content":
        only = _first(args, "glob")
        aim = posixpath.join(path, only) if "/" in only and not path else path
        yield from _reads(context.relative(aim), context, failed) if aim else ()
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
