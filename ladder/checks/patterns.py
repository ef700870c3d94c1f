"""Globs and regular expressions, matched the same way by every check."""

import posixpath
from functools import cache

import regex
from wcmatch import glob

from ladder.actions.calls import GLOB_FLAGS
from ladder.core import limits
from ladder.core.transcript import Unknown

BadPattern = regex.error


@cache
def _matcher(pattern: str) -> "glob.WcMatcher[str]":
    return glob.compile(pattern, flags=GLOB_FLAGS)


def path_matches(pattern: str, path: str) -> bool:
    """Globs are anchored at the workspace, so `**` never matches a path outside it."""
    if path.startswith(("/", "../", "~")):
        return False
    return path == pattern or _matcher(pattern).match(path)


def folder_matches(pattern: str, folder: str) -> bool:
    """Whether a search of this folder is aimed at the glob's files, not at something wider."""
    inside = pattern.endswith("**") and path_matches(pattern, folder + "/file")
    home = posixpath.dirname(pattern)
    return inside or (
        "*" in posixpath.basename(pattern)
        and home not in ("", "**")
        and path_matches(home, folder + "/")
    )


def could_match(pattern: str, start: str) -> bool:
    """Whether some path that starts like this could match the glob."""
    fixed = regex.split(r"[*?{[]", pattern)[0]
    if start.startswith(("/", "../", "~")):
        return False
    if "*" in start:
        return path_matches(start, sample_path(pattern) or "")
    # An extension shows that the path is whole, and only the command was in doubt.
    if posixpath.splitext(start)[1]:
        return path_matches(pattern, start)
    return fixed.startswith(start) or (start.startswith(fixed) and fixed != pattern)


def sample_path(pattern: str) -> str | None:
    """A made-up path that the glob matches."""
    path = regex.sub(r"\{([^,}]*)[^}]*\}", r"\1", pattern).replace("**/", "")
    path = regex.sub(r"\*+", "example", path).replace("?", "x")
    return path if path_matches(pattern, path) else None


def search(pattern: str, text: str, start: int = 0) -> "regex.Match[str] | None":
    try:
        return regex.search(pattern, text, pos=start, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        reason = f"a pattern took more than {limits.REGEX_SECONDS:g} s; simplify it"
        raise Unknown("check_error", reason) from None


def sample_text(pattern: str) -> str | None:
    """Text that a nearly literal pattern matches."""
    text = regex.sub(r"\(\?\w+\)|\\b|^\^|\$$", "", pattern.split("|")[0])
    text = regex.sub(r"\\(\W)", r"\1", regex.sub(r"\\s[+*]?|\.[+*]", " ", text))
    text = regex.sub(r"\\[dw][+*]?", "1", text)
    return text if text.strip() and search(pattern, text) else None


def search_all(pattern: str, text: str) -> list["regex.Match[str]"]:
    """The matches, overlapping ones too, up to a number that no real command reaches."""
    found: list[regex.Match[str]] = []
    while len(found) < 100 and (
        match := search(pattern, text, found[-1].start() + 1 if found else 0)
    ):
        found.append(match)
        if match.start() >= len(text):
            break
    return found
