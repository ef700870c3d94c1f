"""Shell programs that hand paths or a command to another: `find`, `xargs` and wrappers."""

import posixpath
import re
from itertools import dropwhile, pairwise, takewhile

UNRESOLVED = "$?"
"""Stands for the part of a path that only running the command would give."""


def wrapped(words: list[str]) -> list[str]:
    """The command that follows a wrapper's options and settings."""
    return list(dropwhile(re.compile(r"-|\d|\w+=").match, words))


def xargs(words: list[str], piped: list[str]) -> list[list[str]]:
    """The commands that `xargs` runs when these paths are piped to it."""
    at = next((at for at, word in enumerate(words) if word.startswith("-I")), None)
    if at is None or words[at:] == ["-I"]:
        return [wrapped(words) + piped]
    mark, *rest = words[at + 1 :] if words[at] == "-I" else [words[at][2:], *words[at + 1 :]]
    return [[word.replace(mark, path) for word in wrapped(rest)] for path in piped]


def somewhere_in(listed: str) -> str:
    """A stand-in for unknown paths in a folder or a glob, such as those that grep lets through."""
    folder = re.split(r"[*?[{$]", listed)[0].rstrip("/")
    return posixpath.join(folder, UNRESOLVED)


def found(words: list[str], at_root: bool) -> list[str]:
    """What `find` prints: globs if its tests are simple, and unresolved paths if not."""
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words)) or ["."]
    tests = list(pairwise(words))
    names = [value for test, value in tests if test in ("-name", "-iname")]
    paths = [value for test, value in tests if test == "-path"]
    used = {word for word in words if word.startswith(("-", "!"))} - {"-type", "-print", "-print0"}
    shallow = ("-maxdepth", "1") in tests
    if used - {"-name", "-o"} <= ({"-maxdepth"} if shallow else set()):
        return [
            f"{root}/{'' if shallow else '**/'}{name}" for root in roots for name in names or ["*"]
        ]
    if used == {"-path"} and re.fullmatch(r"(\./)?[\w/.-]+/\*[\w.]*", paths[0]):
        return paths[:1]
    # A find that only excludes paths still searches the whole workspace, which is not a read.
    excludes = bool(used & {"-not", "!", "-prune"})
    aims = not excludes and (paths or any(not name.startswith("*.") for name in names))
    return [f"{root}/{UNRESOLVED}" for root in roots if aims or root != "." or not at_root]
