"""Where a repository keeps its skills and their eval files.

A marketplace's manifest says which plugins it ships, and a plugin's which skills. In any other
folder, each SKILL.md is looked for.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.text import listed
from ladder.features.importing import eval_files
from ladder.features.importing.cases import FoundCases, Hints
from ladder.features.importing.eval_files import EVAL_FOLDERS, shown
from ladder.files.documents import parse_json, read_text
from ladder.suite.clone import Clone
from ladder.workspace import disk

_MANIFESTS = ".claude-plugin"
_DEPTH = 6
_NOT_SHIPPED = EVAL_FOLDERS | {"fixtures", "node_modules", "venv", ".venv", ".git", "worktrees"}


@frozen
class Place:
    folder: Path
    plugin: Path | None = None


def is_skill(folder: Path) -> bool:
    """True for a skill.md too, so that the slip is named."""
    return any(os.path.lexists(folder / name) for name in ("SKILL.md", "skill.md", "Skill.md"))


def one_skill(path: Path) -> Path:
    """The folder that holds SKILL.md, given that file, that folder, or one not far above it."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100  A link's siblings lie beside it.
    path = path.parent if path.name == "SKILL.md" else path
    if (path / "SKILL.md").is_file():
        return path.parent.resolve() / path.name
    path = path.resolve()
    places = ("*", "skills/*", ".claude/skills/*", ".agents/skills/*")
    found = sorted({each.parent.resolve() for at in places for each in path.glob(f"{at}/SKILL.md")})
    if len(found) > 1:
        names = ", ".join(os.path.relpath(each, path) for each in found[:20])
        remedy = "give --skill one of them, or --skills this folder"
        raise LadderError(f"{path} holds several skills ({names}); {remedy}")
    if not found:
        raise LadderError(f"{path} has no SKILL.md; give --skill the folder that holds one")
    return found[0]


def with_siblings(skill: Path) -> list[Place]:
    """The skill first. One that is a repository has no siblings, unless it lies in skills/."""
    alone = (skill / ".git").exists() and skill.parent.name != "skills"
    beside = [] if alone else [each for each in subfolders(skill.parent) if is_skill(each)]
    return _distinct([Place(each) for each in (skill, *_not_ignored(skill.parent, beside))])


def skills_in(folder: Path, notes: list[str]) -> list[Place]:
    found = list(_marketplace(folder, notes))
    if not found and (folder / _MANIFESTS / "plugin.json").is_file():
        found = list(_plugin(folder, notes))
    if not found:
        # Hidden folders come last: they often hold copies, made for one agent or another.
        paths = sorted(_search(folder), key=lambda each: "/." in f"/{each.relative_to(folder)}")
        found = [Place(each, _plugin_of(each, folder)) for each in _not_ignored(folder, paths)]
    return _distinct(found)


def subfolders(folder: Path) -> list[Path]:
    """Those that the loader would take for skills, were it pointed at this folder."""
    inner = (each for each in folder.glob("*") if not each.name.startswith((".", "__")))
    return sorted(e for e in inner if os.access(e, os.R_OK | os.X_OK) and e.is_dir())


def _not_ignored(home: Path, folders: Sequence[Path]) -> list[Path]:
    kept = Clone(home).among(folders)
    return [each for each in folders if each in kept or each == home]


def _distinct(places: Sequence[Place]) -> list[Place]:
    first: dict[Path, Place] = {}
    for place in places:
        first.setdefault(place.folder.resolve(), place)
    return list(first.values())


def _search(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    if is_skill(folder):
        yield folder
        if depth < _DEPTH or not (folder / "skills").is_dir():
            return
    own = layout.ALL - {layout.WORDING} if (folder / layout.CONFIG).exists() else ()
    for each in sorted(folder.glob("*")) if depth else ():
        if each.name in own or disk.litter(each.name) or not os.access(each, os.R_OK | os.X_OK):
            continue
        # skill-creator keeps old copies of a skill in NAME-workspace.
        passed = each.name in _NOT_SHIPPED or each.name.endswith("-workspace")
        if each.is_dir() and (is_skill(each) or not (passed or each.is_symlink())):
            yield from _search(each, depth - 1)


def _plugin_of(skill: Path, top: Path) -> Path | None:
    above = (each for each in skill.parents if each.is_relative_to(top))
    return next((each for each in above if (each / _MANIFESTS / "plugin.json").is_file()), None)


def _manifest(path: Path, notes: list[str]) -> dict[str, Json]:
    try:
        values = parse_json(read_text(path), path) if path.is_file() else ()
        return next((value for _, value in values if isinstance(value, dict)), {})
    except LadderError as error:
        notes.append(f"passed over a manifest that cannot be read: {error}")
        return {}


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


def _listed(home: Path, paths: Json, notes: list[str]) -> Iterator[Path]:
    """The skills at the paths that a manifest gives."""
    for written in _items(paths):
        path = Path(os.path.normpath(home / str(written)))
        path = path.parent if path.name == "SKILL.md" else path
        if path.is_relative_to(home) and path.is_dir():
            yield from _search(path)
        else:
            notes.append(f"a manifest lists {written}, which is no folder in {shown(home)}")


def _plugin(home: Path, notes: list[str]) -> Iterator[Place]:
    more = _listed(home, _manifest(home / _MANIFESTS / "plugin.json", notes).get("skills"), notes)
    found = [*_not_ignored(home, list(_search(home / "skills"))), *more]
    yield from (Place(each, home) for each in found or filter(is_skill, [home]))


def _marketplace(home: Path, notes: list[str]) -> Iterator[Place]:
    manifest = _manifest(home / _MANIFESTS / "marketplace.json", notes)
    about = manifest.get("metadata")
    base = str(about.get("pluginRoot", "")) if isinstance(about, dict) else ""
    elsewhere = []
    for entry in (each for each in _items(manifest.get("plugins")) if isinstance(each, dict)):
        source = entry.get("source")
        ways = (home / each / source for each in (base, "")) if isinstance(source, str) else ()
        paths = (Path(os.path.normpath(each)) for each in ways)
        plugin = next((each for each in paths if each.is_relative_to(home) and each.is_dir()), None)
        if plugin is None:
            elsewhere.append(str(entry.get("name")))
            continue
        # Several entries may share the repository's root, each with its own list of skills.
        if plugin != home or not entry.get("skills"):
            yield from _plugin(plugin, notes)
        yield from map(Place, _listed(plugin, entry.get("skills"), notes))
    if elsewhere:
        notes.append(f"the marketplace fetches these from elsewhere: {listed(elsewhere, 10)}")


def cases_around(top: Path, places: Sequence[Place], hints: Hints) -> FoundCases:
    """The cases in and beside these skills, and in the eval folders of all that holds them."""
    # `--skills skills` and `--skills .` must find the same evals/.
    top = top.parent if top.name == "skills" else top
    # So must `--skills .claude/skills`, though not in a user's home, which is no project.
    top = top.parent if top.name.startswith(".") and (top.parent / ".git").exists() else top
    homes = dict.fromkeys(
        each
        for place in places
        for each in (place.folder, *place.folder.parents)
        if each.is_relative_to(top)
    )
    reading = FoundCases()
    for folder in dict.fromkeys(each for home in homes for each in with_workspace(home)):
        reading.extend(cases_at(folder, hints))
    return reading


def with_workspace(home: Path) -> list[Path]:
    """A folder and, if it is a skill, the NAME-workspace that skill-creator keeps beside it."""
    beside = [home.with_name(f"{home.name}-workspace")] if is_skill(home) else []
    return [home, *(each for each in beside if each.is_dir() and not is_skill(each))]


def cases_at(home: Path, hints: Hints) -> FoundCases:
    """Those in the eval files that lie in a folder, and in its folders of evals and tests."""
    reading = eval_files.read_found(home, eval_files.loose_eval_files(home), hints)
    for folder in (home / name for name in sorted(EVAL_FOLDERS)):
        if folder.is_dir() and not is_skill(folder):
            mixed = not folder.name.startswith("eval")
            reading.extend(eval_files.read_cases(folder, hints, mixed))
    return reading
