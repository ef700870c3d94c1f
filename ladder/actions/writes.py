"""Whether a file was written. A path that changed was, whatever changed it.

A shell command that was aimed at a path and left it unchanged is an attempt. With no diff to look
at, as in a log, the command's syntax decides.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ladder.actions.calls import is_known, unexpanded
from ladder.actions.commands import PATH_LIKE
from ladder.actions.sightings import How, Sighting, StepCall
from ladder.workspace.disk import machine_made

_UNDOING = {"checkout", "restore", "stash", "reset", "clean"}
_WRITING = re.compile(r"""(?i)write|unlink|remove|rename|dump|["'][wa]b?["']|(^| )-\w*i\b""")


def writes(
    calls: Sequence[StepCall], covers: Callable[[str], bool], changed: Collection[str] | None
) -> Iterator[Sighting]:
    """`changed` is None if there is no workspace. A change that may be the earliest comes first."""
    aimed = [
        (call, place, action)
        for call in calls
        for place, action in enumerate(call.step.actions)
        if action.kind == "write"
    ]
    named = {a.target for c, _, a in aimed if not a.missed and c.step.result != "denied"}
    found = [
        _author(calls, path) for path in sorted(changed or ()) if covers(path) and path not in named
    ]
    for call, place, action in aimed:
        path = action.target
        if not covers(path):
            continue
        seen = changed is not None and not any(map(machine_made, path.split("/")))
        if not (seen and call.commands and call.recorded):
            if not action.unsure:
                done = not action.missed and call.step.result in ("ok", "error")
                how: How = "happened" if done else "attempted"
                found.append(Sighting(f"write {path}", how, call.number, place))
        elif path in (changed or ()) and call.step.result != "pending":
            found.append(Sighting(f"write {path}", "happened", call.number, place))
        elif not action.unsure:
            how = "attempted, in doubt" if _undone(calls, call, place, path) else "attempted"
            found.append(Sighting(f"write {path}", how, call.number, place))
    yield from sorted(found, key=lambda each: (each.step or 0, each.place))


def possible_writes(call: StepCall) -> Iterator[str]:
    """With no diff: the paths, globs and folders that a call may have written, for all it shows."""
    for action in (each for each in call.step.actions if each.kind == "write"):
        if action.unsure or unexpanded(action):
            yield action.target
        elif any(each.program in ("rm", "mv", "cp", "git") for each in call.commands):
            yield f"{action.target}/**"
    for each in call.commands:
        patches = each.program == "patch" or (each.program, each.subcommand) == ("git", "apply")
        if patches or (each.code and _WRITING.search(each.text)):
            paths = PATH_LIKE.findall(each.text)
            yield from (re.sub(r"^[ab]/", "", path) for path in paths if "." in path.strip("."))


def _author(calls: Sequence[StepCall], path: str) -> Sighting:
    """A change that no action names, at the one call that could have made it, if there is one."""
    able = [
        (call, command)
        for call in calls
        for command in call.commands or [None]
        if (
            command.may_write
            if command
            else not call.step.actions and not is_known(call.step.meaning)
        )
    ]
    name = posixpath.basename(path)
    able = [(k, c) for k, c in able if name in (c.text if c else k.arguments)] or able
    if len({call.number for call, _ in able}) != 1:
        return Sighting(f"write {path}", "happened")
    call, command = able[0]
    return Sighting(
        f"write {path}", "happened", call.number, call.place_of(command) if command else 0
    )


def _undone(calls: Sequence[StepCall], call: StepCall, place: int, path: str) -> bool:
    """Whether something later could have put the path back as it was."""
    name = posixpath.basename(path)
    naming = [each for each in call.commands if name in each.text]
    if naming and naming[-1].may_write and call.arguments.count(name) > 1:
        return True  # A step lists each action once, however often it was done.
    for later in (each for each in calls if each.number >= call.number):
        actions = later.step.actions[place + 1 if later is call else 0 :]
        if any(a.kind == "write" and f"{path}/".startswith(f"{a.target}/") for a in actions):
            return True
        if any(each.program == "git" and each.subcommand in _UNDOING for each in later.commands):
            return True
    return False
