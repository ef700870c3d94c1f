"""The files around a suite, on which a `python` or `command` agent may depend.

They are all that git tracks in the suite's repository, as they are in the working tree, and new
code that is not yet added. For a suite that git does not track, its own folder counts too. Suites'
own files and ladder's reports never count. Each file is known by the hash that git gives it, so few
have to be read.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.suite import ignoring
from ladder.suite.clone import Clone
from ladder.workspace import disk

_SUITE_PARTS = (*layout.ALL, ".gitignore", ".gitattributes", ".ignore")
_NOT_SOURCE = re.compile(r"\..*|node_modules|.*\.(log|pyc|egg-info|(db|sqlite3?)(-\w+)?)")
_CODE = re.compile(r".*\.(py|[cm]?[jt]sx?|sh|rb|go|rs|java|kt|cs|php|swift|c|cc|cpp|h)")
_REPORT_SUFFIXES = (".html", ".md", ".xml", ".json", ".jsonl", ".ndjson", ".csv")
_REPORT_PLACE = re.compile(r"report|result|ladder|junit|atif|-trial-\d|\.(html|md)$", re.IGNORECASE)
_REPORT = re.compile(
    rb"""(\xef\xbb\xbf)?(
        \Z  # The shell empties the file of `ladder status --json > FILE` before ladder starts.
      | <!doctype\ html>.{,400}?base-uri\ &\#39;none&\#39;
      | \#\#\ [^\n]*\n\r?\n(\*\*[^\n]*\n\r?\n)?[^\n]*\ wording\ `[0-9a-f]{6}`
      | <\?xml[^\n]*\n<testsuites\b
      | \W*run\W+\d*\W*tier\W.{,200}?\Wscenario_id\W
      | \W*behaviour\W[^\n]*\n\W*wording\W
      | \W*schema_version\W+ATIF
      | \W*case\W+label\W+note\W+rule\W
    )""",
    re.VERBOSE | re.DOTALL,
)


def files_around(root: Path, hashed: Iterable[Path], included: Iterable[Path]) -> dict[str, str]:
    """The hash of each file by its path from the root, but for those at or beneath `hashed`."""
    top = _top(root)
    files = _tracked(top) if top else {}
    base = top or root
    home = _prefix(root, base)
    if home + layout.CONFIG not in files:
        files |= _hashes(base, [home + name for name in _walk(root)], in_git=bool(top))
    if top:
        files |= _hashes(top, _new_code(top), in_git=True)
    inside = (path for path in included if path.is_relative_to(base))
    files |= _hashes(base, (n for path in inside for n in _all_at(path, base)), in_git=bool(top))
    configs = (name for name in files if f"/{name}".endswith(f"/{layout.CONFIG}"))
    suites = {home, *(name.removesuffix(layout.CONFIG) for name in configs)}
    own = [f"{suite}{part}/" for suite in suites for part in _SUITE_PARTS]
    left_out = (*own, *(_prefix(each, base) for each in hashed if each.is_relative_to(base)))
    # The name of the suite's folder plays no part, so that moving it changes nothing.
    return {
        name.removeprefix(home) if name.startswith(home) else f"/{name}": value
        for name, value in files.items()
        if not f"{name}/".startswith(left_out) and not _is_report(base, name, suites)
    }


def _prefix(path: Path, base: Path) -> str:
    return "".join(f"{disk.portable(part)}/" for part in path.relative_to(base).parts)


def _all_at(path: Path, base: Path) -> list[str]:
    prefix = _prefix(path, base)
    if not path.is_dir():
        return [prefix[:-1]]
    return [prefix + disk.portable(name) for name in disk.walk(path, disk.machine_made)]


def _is_report(base: Path, name: str, suites: Collection[str]) -> bool:
    """Only files in likely places are opened, which keeps a large repository fast."""
    if not name.endswith(_REPORT_SUFFIXES):
        return False
    folder = name[: name.rfind("/") + 1]
    if not folder or folder in suites or _REPORT_PLACE.search(name):
        with suppress(OSError), disk.native(base, name).open("rb") as file:
            return bool(_REPORT.match(file.read(1000)))
    return False


def _walk(root: Path) -> Iterator[str]:
    """With no git to say what is source, leave out what tools and running programs leave behind."""
    found: list[Path] = []
    for folder, folders, names in os.walk(root):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        own = _SUITE_PARTS if layout.CONFIG in names else ()
        for each in (folders, names):
            each[:] = [
                n for n in each if not (n in own or disk.litter(n) or _NOT_SOURCE.fullmatch(n))
            ]
        found += [Path(folder, name) for name in names]
    return (_prefix(path, root)[:-1] for path in Clone(root).among(found))


def _top(root: Path) -> Path | None:
    """The repository that holds the suite. For a suite in a submodule, the one that holds that."""
    top = ignoring.repository(root)
    if top and any((each / ".gitmodules").is_file() for each in top.parents):
        above = _git(top, "rev-parse", "--show-superproject-working-tree").strip()
        return _top(disk.native(top, above).resolve()) if above else top
    return top


def _tracked(top: Path) -> dict[str, str]:
    files: dict[str, str] = {}
    changed = set(_git(top, "ls-files", "-z", "--modified").split("\0")[:-1])
    for entry in _git(top, "ls-files", "-z", "--stage", "-v").split("\0")[:-1]:
        head, _, name = entry.partition("\t")
        tag, mode, files[name], _ = head.split()
        if mode == "160000":
            changed.discard(name)
            if (disk.native(top, name) / ".git").exists():
                inner = _tracked(disk.native(top, name))
                del files[name]
                files |= {f"{name}/{path}": value for path, value in inner.items()}
        elif tag != "H" and disk.native(top, name).exists():
            changed.add(name)  # Git was told not to look at it, or it is in a merge conflict.
    for name in changed:
        files.pop(name, None)
    return files | _hashes(top, changed, in_git=True)


def _new_code(top: Path) -> Iterator[str]:
    """Code that git neither tracks nor ignores. Any other such file may be a program's output.

    A new suite's ladder.toml comes too, so that the code in its fixtures is known as its own.
    """
    skipped = ("--exclude=.*", "--exclude=node_modules", "--exclude=site-packages")
    for name in _git(top, "ls-files", "-z", "--others", "--exclude-standard", *skipped).split("\0"):
        if _CODE.fullmatch(name) or name.rpartition("/")[2] == layout.CONFIG:
            yield name


def _hashes(base: Path, names: Iterable[str], in_git: bool) -> dict[str, str]:
    """As git would hash these files if they were committed. One that is gone has no hash."""
    hashes, for_git = {}, []
    for name in names:
        path = disk.native(base, name)
        if in_git and path.is_symlink():
            hashes[name] = _git(base, "hash-object", "--stdin", given=str(path.readlink())).strip()
        elif in_git and path.is_file():
            for_git.append(name)
        elif path.is_file():
            data = path.read_bytes()
            data = data if b"\0" in data else data.replace(b"\r\n", b"\n")
            blob = b"blob %d\0%b" % (len(data), data)
            hashes[name] = hashlib.sha1(blob, usedforsecurity=False).hexdigest()
    if for_git:
        escaped = (re.sub(r'["\\]', r"\\\g<0>", name).replace("\n", r"\n") for name in for_git)
        given = "".join(f'"{name}"\n' for name in escaped)
        found = _git(base, "hash-object", "--stdin-paths", given=given).split()
        hashes |= zip(for_git, found, strict=True)
    return hashes


def _git(folder: Path, *arguments: str, given: str = "") -> str:
    try:
        return ignoring.git(folder, *arguments, given=given)
    except OSError as why:
        raise LadderError(
            f"git cannot list the files that the agent depends on in {folder} ({why}); "
            "mend that, or name them under `files` in [wording]"
        ) from None
