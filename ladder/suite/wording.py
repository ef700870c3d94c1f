"""Load the wording: the instructions, skills and plugins that are under test.

It comes from wording/, from the paths in ladder.toml's `[wording]`, or from a variant folder.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from wcmatch import glob

from ladder.actions.calls import GLOB_FLAGS
from ladder.core import layout
from ladder.core.agent import Skill, Wording
from ladder.core.errors import Mistake
from ladder.core.fields import Json
from ladder.core.files import File, Tree, beneath, subtree
from ladder.core.text import decode
from ladder.files import front_matter, yaml
from ladder.suite.schema import WordingTable
from ladder.suite.source import Source
from ladder.workspace import disk

_INSTRUCTIONS = ("instructions.md", "claude.md", "agents.md")
_SUITE_PARTS = layout.ALL - {layout.PRIVATE} | {".gitignore", ".gitattributes", ".ignore"}
_IMPORT = re.compile(rb"```.*?```|`[^`\n]*`|(?<![!-~])@([^\s`]*[^\s`.,;:)])", re.DOTALL)
_LOOSE_LINE = re.compile(
    r"""^([\w-]+):[ \t]+(?!".*"\s*$|'.*'\s*$|[|>][-+\d]*\s*$)(?=.*(?:[][{}*&#!|>%@`]|: ))(\S.*)$""",
    re.MULTILINE,
)
"""A top-level value that is not quoted and holds a sign that YAML may take for its own."""
_OVERRIDDEN = re.compile(r"^([\w-]+):.*\n(?:[ \t-].*\n|\n)*+(?=(?s:.*)^\1:)", re.MULTILINE)
"""A top-level entry whose key comes again later."""


def read_wording(
    root: Path, table: WordingTable, variant: str | None, mistakes: list[Mistake]
) -> Wording:
    """Read the suite's wording, or else `variant`: a folder laid out like wording/, or `none`."""
    config = Source(layout.CONFIG, mistakes)
    files = dict(_hashed_only(root, table, config))
    if variant is None:
        files |= _shipped(root, table, config)
    elif variant != "none":
        own = _folder(Path(variant), mistakes)
        if all(path.startswith("files/") for path in own):
            message = "holds no wording; it needs instructions.md, skills/ or plugins/"
            mistakes.append(Mistake(variant, message))
        files |= own
    return from_files(files, mistakes)


def from_files(files: Tree, mistakes: list[Mistake]) -> Wording:
    """Build a wording from files that have already been read."""
    instructions = Source("instructions.md", mistakes).text(files.get("instructions.md", File(b"")))
    skills = []
    for path in files:
        if found := re.fullmatch(r"((?:plugins/([^/]+)/)?skills/[^/]+)/SKILL\.md", path):
            skill = _skill(Source(path, mistakes), subtree(files, found[1]), found[2])
            skills += [skill] if skill else []
    names = dict.fromkeys(path.split("/")[1] for path in files if path.startswith("plugins/"))
    plugins = {name: subtree(files, f"plugins/{name}") for name in names}
    return Wording(files, instructions or "", tuple(skills), plugins)


def _shipped(root: Path, table: WordingTable, config: Source) -> dict[str, File]:
    files = _folder(root / layout.WORDING, config.mistakes)
    for key, written in (
        ("instructions", (table.instructions,) if table.instructions else None),
        ("skills", table.skills),
        ("plugins", table.plugins),
    ):
        if written is None:
            continue
        files = {path: file for path, file in files.items() if not path.startswith(key)}
        for each in written:
            path = root / Path(each).expanduser()
            found = _part(key, path, config.mistakes)
            if not found:
                config.note(f"there are no {key} at {each}; correct the path", "wording", key)
            elif found.keys() & files.keys():
                config.note(f"{each} has the name of another; rename one", "wording", key)
            files |= found
    return files


def _part(key: str, path: Path, mistakes: list[Mistake]) -> dict[str, File]:
    if key == "instructions":
        return {"instructions.md": _with_imports(path)} if path.is_file() else {}
    marker = "SKILL.md" if key == "skills" else ".claude-plugin"
    path = path.resolve().parent if path.name == marker else path.resolve()
    if not path.is_dir():
        return {}
    # A plugin's manifest is optional, so a folder that has skills/ is a plugin too.
    single = (path / marker).exists() or (key == "plugins" and (path / "skills").is_dir())
    files: dict[str, File] = {}
    for folder in [path] if single else sorted(path.iterdir()):
        if not folder.is_dir() or (not single and folder.name.startswith((".", "__"))):
            continue
        tree = _without_tests(folder)
        if key == "skills" and tree and "SKILL.md" not in tree:
            mistakes.append(Mistake(f"skills/{folder.name}", "has no SKILL.md, in capitals"))
        files |= beneath(f"{key}/{disk.portable(folder.name)}", tree)
    return files


def _folder(folder: Path, mistakes: list[Mistake]) -> dict[str, File]:
    files = _part("skills", folder / "skills", mistakes)
    files |= _part("plugins", folder / "plugins", mistakes)
    others = disk.read_tree(folder, lambda name: disk.litter(name) or name in ("skills", "plugins"))
    by_name = {name.lower(): name for name in others}
    if main := next((by_name[name] for name in _INSTRUCTIONS if name in by_name), None):
        del others[main]
        files["instructions.md"] = _with_imports(folder / main)
    elif near := get_close_matches("instructions.md", others, n=1, cutoff=0.75):
        message = "would never be delivered; rename it to instructions.md"
        mistakes.append(Mistake(f"{folder.name}/{near[0]}", message))
    return files | beneath("files/wording", others)


def _read_through_links(path: Path) -> File:
    return disk.read_file(path.resolve())


def _with_imports(path: Path, above: tuple[Path, ...] = ()) -> File:
    """Instructions, followed by the files beside or beneath them that they import with `@path`."""
    file, imported = _read_through_links(path), []

    def take(found: re.Match[bytes]) -> bytes:
        name = decode(found[1] or b"")
        other = Path(os.path.normpath(disk.native(path.parent, name)))
        ours = name.removeprefix("./").partition("/")[0] in _SUITE_PARTS - {layout.WORDING}
        inside = other.is_relative_to(os.path.normpath((*above, path)[0].parent))
        if not name or ours or not inside or not os.path.isfile(other):  # noqa: PTH113
            return found[0]
        if other not in (*above, path):
            imported.append(_with_imports(other, (*above, path)).data.removeprefix(BOM_UTF8))
        return found[1]

    text = _IMPORT.sub(take, file.data)
    return File(b"\n\n".join([text, *imported])) if text != file.data else file


def _without_tests(folder: Path) -> dict[str, File]:
    """A skill's or plugin's files, without evals or suites: the agent must not see its tests."""
    names = list(
        disk.walk(folder, lambda name: disk.litter(name) or name in (layout.PRIVATE, ".venv"))
    )
    tests = ["evals"]
    for path in map(PurePosixPath, names):
        if path.name == "SKILL.md":
            tests.append(str(path.parent / "evals"))
        elif path.name == layout.CONFIG:
            tests += [str(path.parent)] if path.parent.name else _SUITE_PARTS
    prefixes = tuple(f"{each}/" for each in tests)
    kept = (name for name in names if not f"{name}/".startswith(prefixes))
    return {
        disk.portable(n): _read_through_links(folder / n) for n in kept if (folder / n).is_file()
    }


def _hashed_only(root: Path, table: WordingTable, config: Source) -> Iterator[tuple[str, File]]:
    for pattern in table.files:
        flags = GLOB_FLAGS | glob.GLOBTILDE | glob.NODIR
        names = glob.glob([pattern, f"{pattern}/**"], root_dir=root, flags=flags)
        if not names:
            config.note(f"no file matches {pattern}; correct the glob", "wording", "files")
        for name in sorted(names):
            parts = PurePosixPath(name).parts
            own = parts[0] in _SUITE_PARTS - {layout.WORDING} or layout.PRIVATE in parts
            if not own and not any(map(disk.litter, parts)):
                safe = "/".join("_" if part in ("..", "/") else part for part in parts)
                yield f"files/{disk.portable(safe)}", _read_through_links(root / name)


def _front_matter(written: str) -> Json:
    """As Claude Code reads it: as YAML, or else with values such as `[from] [to]` taken as text."""
    with suppress(yaml.YamlError):
        return yaml.parse(written).value
    written = _OVERRIDDEN.sub(lambda entry: "\n" * entry[0].count("\n"), written)
    with suppress(yaml.YamlError):
        return yaml.parse(written).value
    written = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), written)
    return yaml.parse(_LOOSE_LINE.sub(r"\1: >-\n  \2", written)).value


def _skill(source: Source, files: Tree, plugin: str | None) -> Skill | None:
    text = source.text(files["SKILL.md"])
    if text is None:
        return None
    written, body = front_matter.split(text)
    if written is None:
        source.note("has no front matter between two --- lines, so the skill would never load")
        return None
    try:
        head = _front_matter(written)
    except yaml.YamlError as error:
        source.note(f"the skill would never load; its front matter: {error}")
        return None
    description = head.get("description") if isinstance(head, dict) else None
    if not isinstance(description, str) or not description.strip():
        source.note("its front matter needs a `description:`, or no agent could choose the skill")
        return None
    name = PurePosixPath(source.path).parent.name
    if isinstance(head.get("name"), str) and re.fullmatch(r"\w[\w.-]*", head["name"]):
        name = str(head["name"])
    when = head["when_to_use"] if isinstance(head.get("when_to_use"), str) else ""
    manual = str(head.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1")
    when = "" if yaml.typed(when) is None else when.strip()
    return Skill(name, description.strip(), body, files, plugin, when, manual)
