"""Load the wording: the instructions, skills and plugins that are under test.

It comes from wording/, from the paths in ladder.toml's `[wording]`, or from a variant folder.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path, PurePosixPath

from attrs import evolve
from wcmatch import glob

from ladder.actions.calls import GLOB_FLAGS
from ladder.core import layout
from ladder.core.agent import Skill, Wording
from ladder.core.errors import Mistake
from ladder.core.fields import Json
from ladder.core.files import File, Tree, beneath, subtree
from ladder.core.mcp import Server
from ladder.core.text import decode
from ladder.files import front_matter, yaml
from ladder.suite.clone import LINKED, TESTS, Clone
from ladder.suite.schema import WordingTable
from ladder.suite.servers import listing_file, read_listing, source_files, undescribed
from ladder.suite.skill_tests import stray_tests
from ladder.suite.source import Source
from ladder.workspace import disk

_INSTRUCTIONS = ("instructions.md", "claude.md", "agents.md")
_SUITE_PARTS = layout.ALL - {layout.PRIVATE} | {".gitignore", ".gitattributes", ".ignore"}
_NEVER_SHIPPED = (".venv",)
_IMPORT = re.compile(rb"```.*?```|`[^`\n]*`|(?<![!-~])@([^\s`]*[^\s`.,;:)])", re.DOTALL)
_LOOSE_LINE = re.compile(
    r"""^([\w-]+):[ \t]+(?!".*"\s*$|'.*'\s*$|[|>][-+\d]*\s*$)(?=.*(?:[][{}*&#!|>%@`]|: ))(\S.*)$""",
    re.MULTILINE,
)
"""A top-level value that is not quoted and holds a sign that YAML may take for its own."""
_OVERRIDDEN = re.compile(r"^([\w-]+):.*\n(?:[ \t-].*\n|\n)*+(?=(?s:.*)^\1:)", re.MULTILINE)
"""A top-level entry whose key comes again later."""


def read_wording(
    clone: Clone,
    table: WordingTable,
    variant: str | None,
    mistakes: list[Mistake],
    servers: Sequence[Server] = (),
) -> Wording:
    """Read the suite's wording, or else `variant`: a folder laid out like wording/, or `none`."""
    config = Source(layout.CONFIG, mistakes)
    files = dict(_hashed_only(clone, table, config))
    files |= source_files(clone, servers, table)
    if variant == "none":
        files |= {f"mcp/{s.name}.json": File(listing_file(undescribed(s.listing))) for s in servers}
    elif variant is not None and servers:
        # A variant that says nothing of a server keeps its tools.
        recorded = _listed(_folder(clone, clone.root / layout.WORDING, []), servers)
        files |= {path: file for path, file in recorded.items() if path.startswith("mcp/")}
    if variant is None:
        files |= _listed(_shipped(clone, table, config), servers)
    elif variant != "none":
        # A copy of the shipped wording must not lose a file that is let in only where it ships.
        shipped = _shipped(clone, table, Source(layout.CONFIG, []))
        same = (disk.native(Path(variant), path.removeprefix("files/wording/")) for path in shipped)
        beside = Clone(Path(variant), [*clone.include, *same])
        own = _listed(_folder(beside, Path(variant), mistakes), servers)
        if all(path.startswith("files/") for path in own):
            message = "holds no wording; it needs instructions.md, skills/ or plugins/"
            mistakes.append(Mistake(variant, message))
        files |= own
        clone = beside
    imports = clone.imports.get(files.get("instructions.md", File(b"")).address, ())
    return evolve(from_files(files, mistakes), imports=imports)


def _listed(files: Tree, servers: Sequence[Server]) -> dict[str, File]:
    """A file in mcp/ is delivered only while ladder.toml has its server."""
    paths = {f"files/{layout.listing_path(s.name)}": f"mcp/{s.name}.json" for s in servers}
    return {paths.get(path, path): file for path, file in files.items()}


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
    listings = {
        name.removesuffix(".json"): read_listing(
            Source(f"{layout.WORDING}/mcp/{name}", mistakes), file
        )
        for name, file in subtree(files, "mcp").items()
    }
    return Wording(files, instructions or "", tuple(skills), plugins, listings=listings)


def _shipped(clone: Clone, table: WordingTable, config: Source) -> dict[str, File]:
    files = _folder(clone, clone.root / layout.WORDING, config.mistakes)
    for key, written in (
        ("instructions", (table.instructions,) if table.instructions else None),
        ("skills", table.skills),
        ("plugins", table.plugins),
    ):
        if written is None:
            continue
        files = {path: file for path, file in files.items() if not path.startswith(key)}
        for each in written:
            path = clone.root / Path(each).expanduser()
            found = _part(clone, key, path, config.mistakes, named=True)
            if not found:
                config.note(f"there are no {key} at {each}; correct the path", "wording", key)
            elif found.keys() & files.keys():
                config.note(f"{each} has the name of another; rename one", "wording", key)
            files |= found
    return files


def _part(
    clone: Clone, key: str, path: Path, mistakes: list[Mistake], named: bool = False
) -> dict[str, File]:
    if key == "instructions":
        return {"instructions.md": _with_imports(clone, path)} if path.is_file() else {}
    marker = "SKILL.md" if key == "skills" else ".claude-plugin"
    path = path.resolve().parent if path.name == marker else path.resolve()
    home = path if named else None
    # A plugin's manifest is optional, so a folder that has skills/ is a plugin too.
    if (path / marker).exists() or (key == "plugins" and (path / "skills").is_dir()):
        folders = {path: clone.names(path, home, _NEVER_SHIPPED)}
    else:
        found = clone.folders(path, home, _NEVER_SHIPPED)
        folders = {path / name: found[name] for name in found if not name.startswith((".", "__"))}
    files: dict[str, File] = {}
    for folder, names in folders.items():
        tree = _read_linked(clone, folder, _without_tests(clone, folder, names))
        tree = _without_stray_tests(clone, folder, tree)
        if key == "skills" and tree and "SKILL.md" not in tree:
            there = "SKILL.md" in (each.name for each in folder.iterdir())
            why = "has no SKILL.md" + (" that a clone would have" if there else ", in capitals")
            mistakes.append(Mistake(f"skills/{folder.name}", why))
        files |= beneath(f"{key}/{disk.portable(folder.name)}", tree)
    return files


def _folder(clone: Clone, folder: Path, mistakes: list[Mistake]) -> dict[str, File]:
    files = _part(clone, "skills", folder / "skills", mistakes)
    files |= _part(clone, "plugins", folder / "plugins", mistakes)
    names = clone.names(folder, skip=_NEVER_SHIPPED)
    others = disk.read_files(
        folder, (n for n in names if not {"skills", "plugins"} & set(n.split("/")))
    )
    by_name = {each.name.lower(): each.name for each in folder.glob("*") if not each.is_dir()}
    if main := next((by_name[name] for name in _INSTRUCTIONS if name in by_name), None):
        if others.pop(main, None) is None:
            remedy = "add it to git, or list it under `include` in [files]"
            message = f"git ignores it, so a clone would run without it; {remedy}"
            mistakes.append(Mistake(f"{folder.name}/{main}", message))
        files["instructions.md"] = _with_imports(clone, folder / main)
    elif near := get_close_matches("instructions.md", others, n=1, cutoff=0.75):
        message = "would never be delivered; rename it to instructions.md"
        mistakes.append(Mistake(f"{folder.name}/{near[0]}", message))
    return files | beneath("files/wording", others)


def _read_through_links(path: Path) -> File:
    return disk.read_file(path.resolve())


def _with_imports(clone: Clone, path: Path, above: tuple[Path, ...] = ()) -> File:
    """Instructions, followed by the files beside or beneath them that they import with `@path`."""
    file, imported = _read_through_links(path), []

    def take(found: re.Match[bytes]) -> bytes:
        name = decode(found[1] or b"")
        other = Path(os.path.normpath(disk.native(path.parent, name)))
        ours = name.removeprefix("./").partition("/")[0] in _SUITE_PARTS - {layout.WORDING}
        inside = other.is_relative_to(os.path.normpath((*above, path)[0].parent))
        if not name or ours or not inside or not os.path.isfile(other):  # noqa: PTH113
            return found[0]
        # Instructions that git ignores were named by the user, and so is what they import.
        first = (*above, path)[0]
        in_clone = Clone(clone.root).among([first], first.parent)
        if in_clone and not clone.among([other], first.parent):
            return found[0]
        if other not in (*above, path):
            text = _with_imports(clone, other, (*above, path)).data
            imported.append((name, text.removeprefix(BOM_UTF8)))
        return found[1]

    text = _IMPORT.sub(take, file.data)
    if text != file.data:
        file = File(b"\n\n".join([text, *(data for _, data in imported)]))
        clone.imports[file.address] = tuple((name, decode(data)) for name, data in imported)
    return file


def _without_tests(clone: Clone, folder: Path, names: list[str]) -> list[str]:
    """A skill's or plugin's files, without evals or suites: the agent must not see its tests."""
    tests = ["evals"]
    for path in (PurePosixPath(n) for n in names if n.endswith(("SKILL.md", layout.CONFIG))):
        if path.name == "SKILL.md":
            tests.append(str(path.parent / "evals"))
        elif path.name == layout.CONFIG:
            tests += [str(path.parent)] if path.parent.name else _SUITE_PARTS
    for each in tests:
        if (folder / each).is_dir() and clone.root not in (folder.resolve(), folder / each):
            clone.leave(folder / each, TESTS)
    prefixes = tuple(f"{each}/" for each in tests)
    return [name for name in names if not f"{name}/".startswith(prefixes)]


def _without_stray_tests(clone: Clone, folder: Path, tree: Tree) -> dict[str, File]:
    """A file that only looks like an eval file is let in by its own name in `[files] include`."""
    stray = {name: disk.native(folder.resolve(), name) for name in stray_tests(tree)}
    stray = {name: path for name, path in stray.items() if path not in clone.include}
    for path in stray.values():
        clone.leave(path, TESTS)
    prefixes = tuple(f"{name}/" for name in stray)
    return {name: file for name, file in tree.items() if not f"{name}/".startswith(prefixes)}


def _read_linked(clone: Clone, folder: Path, names: list[str]) -> dict[str, File]:
    """These files, with a link read as the file that it leads to, if a clone would have that."""
    links = {n: Path(os.path.realpath(folder / n)) for n in names if (folder / n).is_symlink()}
    kept = clone.among((each for each in links.values() if each.is_file()), folder)
    tree = {}
    for name in names:
        if name not in links or links[name] in kept:
            tree[disk.portable(name)] = disk.read_file(links.get(name, folder / name))
        else:
            clone.leave(folder / name, LINKED)
    return tree


def _hashed_only(clone: Clone, table: WordingTable, config: Source) -> Iterator[tuple[str, File]]:
    root, flags = clone.root, GLOB_FLAGS | glob.GLOBTILDE | glob.NODIR
    for pattern in table.files:
        names = glob.glob([pattern, f"{pattern}/**"], root_dir=root, flags=flags)
        plain = takewhile(
            lambda part: not glob.is_magic(part, flags=GLOB_FLAGS), Path(pattern).parts
        )
        named = root / Path(*plain).expanduser()
        paths = {root / name: PurePosixPath(name).parts for name in sorted(names)}
        own = _SUITE_PARTS - {layout.WORDING}
        others = [
            p for p, parts in paths.items() if not (parts[0] in own or layout.PRIVATE in parts)
        ]
        kept = others if named.is_file() else clone.among(others, named)
        if not names or (others and not kept):
            why = "git ignores all that" if names else "no file"
            config.note(f"{why} matches {pattern}; correct the glob", "wording", "files")
        for path in sorted(kept):
            safe = "/".join("_" if part in ("..", "/") else part for part in paths[path])
            yield f"files/{disk.portable(safe)}", _read_through_links(path)


def _front_matter(written: str) -> Json:
    """As Claude Code reads it: as YAML, or else with values such as `[from] [to]` taken as text."""
    with suppress(yaml.YamlError):
        return yaml.parse(written).value
    written = _OVERRIDDEN.sub(lambda entry: "\n" * entry[0].count("\n"), written)
    with suppress(yaml.YamlError):
        return yaml.parse(written).value
    written = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), written)
    return yaml.parse(_LOOSE_LINE.sub(_quoted, written)).value


def _quoted(line: re.Match[str]) -> str:
    """Only this line is quoted, so a value that goes on below it fails, as in Claude Code."""
    return "{}: '{}'".format(line[1], line[2].rstrip().replace("'", "''"))


def _skill(source: Source, files: Tree, plugin: str | None) -> Skill | None:
    text = source.text(files["SKILL.md"])
    if text is None:
        return None
    written, body = front_matter.split(text)
    if written is None:
        source.note("has no front matter between two --- lines, so the skill would never load")
        return None
    if not text.startswith("---"):
        source.note(
            "must start with ---, or Claude Code drops its description; remove what is above"
        )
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
