"""Find a suite, take a snapshot of its files, and turn that into a validated `Suite`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from attrs import evolve
from wcmatch import glob

from ladder.actions.calls import GLOB_FLAGS
from ladder.checks.actions import SkillCheck
from ladder.core import layout
from ladder.core.agent import Extension, Tier, Wording
from ladder.core.errors import LadderError, Mistake, SuiteError
from ladder.core.files import File, Tree, applied, beneath
from ladder.core.mcp import Server
from ladder.core.rules import same_skill
from ladder.core.suite import Behaviour, Criterion, Suite
from ladder.suite import edits
from ladder.suite.clone import IGNORED, LINKED, Clone
from ladder.suite.config import Config, own_levels, read_config, table_of
from ladder.suite.own_code import code_of, hashes_around, read_code
from ladder.suite.pairs import PairContext, distinct, read_criterion, read_pairs
from ladder.suite.repository import repositories
from ladder.suite.servers import read_servers, with_listing
from ladder.suite.source import Source
from ladder.suite.wording import read_wording
from ladder.workspace import disk

_OF_A_SKILL = re.compile(r"(?:plugins/[^/]+/)?skills/([^/]+)(?:/SKILL\.md)?")
_LET_IN = "add it to git, or list it under `include` in [files]"


def find_root(folder: Path | str | None = None) -> Path:
    """The named suite, or else the one in the current folder or the nearest above it."""
    if folder is not None:
        root = Path(folder).resolve()
        root = root.parent if root.name == layout.CONFIG else root
        if not (root / layout.CONFIG).is_file():
            raise LadderError(f"{folder} has no ladder.toml; `ladder init {folder}` starts a suite")
        return root
    for root in (Path.cwd(), *Path.cwd().parents):
        if (root / layout.CONFIG).is_file():
            return root
    raise LadderError("no ladder.toml here or above; use --suite DIR, or `ladder init` to start")


def load(
    folder: Path | str | None = None, wording: Path | str | None = None, inbox: bool = False
) -> Suite:
    """Read a suite. `wording` is a variant's folder, or "none". Raises `SuiteError`."""
    return _load(folder, wording, inbox, past=False)


def load_past(folder: Path) -> Suite:
    """A copy of another revision, whose checks nobody can mend."""
    return _load(folder, None, False, past=True)


def _load(folder: Path | str | None, wording: Path | str | None, inbox: bool, past: bool) -> Suite:
    root = find_root(folder)
    with edits.reading(root) as unwritten:
        files = {layout.CONFIG: disk.read_file((root / layout.CONFIG).resolve())}
        for name in layout.PAIR_FOLDERS if inbox else (layout.RUN_SET, layout.RESERVE):
            files |= _documents(root, name, unwritten)
        clone = _clone(root, files)
        for name, paths in clone.folders(root / layout.FIXTURES).items():
            fixture = _read_fixture(clone, root / layout.FIXTURES / name, paths)
            files |= beneath(layout.fixture_folder(disk.portable(name)), fixture)
        files = _finished(files, layout.FIXTURES, unwritten)
    variant = _variant(wording)
    suite = _parse(clone, files, variant, past=past)
    return evolve(suite, variant=variant, left_out=dict(sorted(clone.left_out.items())))


def hidden_from_agents(root: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys([root, *repositories(root)]))


def declared_servers(root: Path) -> list[Server]:
    """From ladder.toml alone, since the rest cannot be read until their tools are recorded."""
    toml = Source(layout.CONFIG, [])
    config = read_config(toml, disk.read_file((root / layout.CONFIG).resolve()))
    servers = read_servers(root, config.mcp, toml)
    if toml.mistakes and config.mcp:
        raise SuiteError(toml.mistakes)
    return servers


def _clone(root: Path, files: Tree) -> Clone:
    config = read_config(Source(layout.CONFIG, []), files[layout.CONFIG])
    return Clone(root, (path for each in config.files.include for path in _matches(root, each)))


def _matches(root: Path, pattern: str) -> Iterator[Path]:
    names = glob.iglob(pattern, root_dir=root, flags=GLOB_FLAGS | glob.GLOBTILDE)
    return (root / name for name in names)


def _read_fixture(clone: Clone, folder: Path, names: Iterable[str]) -> Tree:
    tree = disk.read_files(folder, names)
    for name, file in tree.items():
        if file.kind == "link":
            target = os.path.normpath(PurePosixPath(name).parent / file.text)
            if target.partition("/")[0] in ("", ".."):
                clone.leave(disk.native(folder, name), LINKED)
    return tree


def _variant(wording: Path | str | None) -> str | None:
    if wording is None or str(wording) == "none":
        return None if wording is None else "none"
    return str(Path(wording).resolve())


def with_wording(suite: Suite, wording: Path | str | None) -> Suite:
    """The same snapshot with a variant's wording, with "none", or with the one that ships."""
    mistakes: list[Mistake] = []
    config = read_config(Source(layout.CONFIG, mistakes), suite.files[layout.CONFIG])
    variant = _variant(wording)
    read = _wording(_clone(suite.root, suite.files), config, variant, mistakes, suite.servers)
    if mistakes:
        raise SuiteError(mistakes)
    return evolve(suite, wording=read, variant=variant)


def _wording(
    clone: Clone,
    config: Config,
    variant: str | None,
    mistakes: list[Mistake],
    servers: Sequence[Server],
) -> Wording:
    """Where skills are the behaviours, one that cannot be read holds back only its own."""
    found: list[Mistake] = []
    wording = read_wording(clone, config.wording, variant, found, servers)
    own = table.trigger if (table := config.behaviours.get("")) else None
    of_a_skill = isinstance(own, SkillCheck) and any(
        same_skill(own.name, each.name) for each in wording.skills
    )
    broken = {}
    for each in found:
        if (any(config.behaviours) or of_a_skill) and (skill := _OF_A_SKILL.fullmatch(each.file)):
            broken[skill[1]] = str(each)
        else:
            mistakes.append(each)
    return evolve(wording, broken=broken)


def with_inbox(suite: Suite) -> Suite:
    """The same snapshot with the drafts that inbox/ holds now."""
    with edits.reading(suite.root) as unwritten:
        drafts = _documents(suite.root, layout.INBOX, unwritten)
    return reparse(suite, {**suite.files, **drafts}) if drafts else suite


def reparse(suite: Suite, files: Tree, past: bool = False) -> Suite:
    """The suite as it would be with these files in place of `suite.files`. Nothing is written."""
    parsed = _parse(_clone(suite.root, files), files, suite.wording, suite.tiers, past)
    return evolve(parsed, variant=suite.variant, left_out=suite.left_out)


def _documents(root: Path, top: str, unwritten: edits.Edit) -> dict[str, File]:
    folder, files = root / top, {}
    for name in disk.walk(folder, disk.litter) if folder.is_dir() else ():
        if not name.lower().endswith(".md") and "/." not in f"/{name}":
            path = (folder / name).resolve() if (folder / name).is_symlink() else folder / name
            files[disk.portable(name)] = disk.read_file(path)
    return _finished(
        beneath(top, files), top, {p: d for p, d in unwritten.items() if "/." not in p}
    )


def _finished(files: dict[str, File], top: str, unwritten: edits.Edit) -> dict[str, File]:
    """These files, with what a killed edit had yet to do in this folder."""
    changes = {
        path: None if data is None else File(data)
        for path, data in unwritten.items()
        if path.startswith(f"{top}/")
    }
    return dict(applied(files, changes))


def _parse(
    clone: Clone,
    files: Tree,
    wording: Wording | str | None,
    known: Mapping[str, Tier] | None = None,
    past: bool = False,
) -> Suite:
    """`known` are the tiers of an earlier snapshot, whose files are not hashed again."""
    mistakes: list[Mistake] = []
    toml = Source(layout.CONFIG, mistakes)
    config = read_config(toml, files[layout.CONFIG])
    root = clone.root
    for pattern in config.files.include:
        if not any(_matches(root, pattern)):
            toml.note(
                f"no file matches {pattern}; make it, or correct the glob", "files", "include"
            )
    criteria: dict[str, Criterion | None] = {}
    servers = tuple(with_listing(clone, s, mistakes) for s in read_servers(root, config.mcp, toml))
    # After a mistake, a tool that seems to be missing may not be.
    context = PairContext(config, criteria, _fixtures(files), () if mistakes else servers, past)
    for path in filter(layout.is_criterion, files):
        source = Source(path, mistakes)
        if PurePosixPath(path).stem in criteria:
            source.note("has the name of another criterion; keep one")
        criterion = criteria[PurePosixPath(path).stem] = read_criterion(source, files[path])
        for key in ("applies_when", "check") if criterion else ():
            context.validate(source, getattr(criterion, key), key)
    always = {}
    for key, table in config.behaviours.items():
        at = table_of(key)
        always[key] = distinct(context.require(toml, table.require if table else (), *at))
        context.validate(toml, table.trigger if table else None, *at, "trigger")
    pairs = tuple(read_pairs(files, context, always, mistakes))
    for name in {each.fixture for pair in pairs for each in pair.scenarios} - {
        None,
        *context.fixtures,
    }:
        place = layout.fixture_folder(name)
        if IGNORED in (clone.left_out.get(place), clone.left_out.get(layout.FIXTURES)):
            mistakes.append(Mistake(place, f"git ignores it, so a clone would lack it; {_LET_IN}"))
    if not isinstance(wording, Wording):
        wording = _wording(clone, config, wording, mistakes, servers)
    tiers = {name: tier for name, tier in config.tiers.items() if tier}
    named = {name: each for name, each in criteria.items() if each}
    users: list[tuple[str, Extension]] = [(layout.CONFIG, tier.agent) for tier in tiers.values()]
    users += [(layout.criterion_path(c.name), k) for c in named.values() for k in c.checks()]
    required = [each for own in always.values() for each in own]
    users += [(layout.CONFIG, check) for each in required for check in each.checks()]
    users += [(p.path, check) for p in pairs for each in p.scenarios for check in each.checks()]
    sources = read_code(clone, users, mistakes)
    if mistakes:
        raise SuiteError(mistakes)
    behaviours = {
        key: Behaviour(
            key,
            t.name,
            t.trigger,
            always[key],
            t.within,
            t.stop_when_decided,
            own_levels(config, t),
        )
        for key, t in config.behaviours.items()
        if t
    }
    suite = Suite(
        root=root,
        name=root.name if any(behaviours) else behaviours[""].name,
        behaviours=behaviours,
        tools=tuple(tool for tool in config.tools.values() if tool),
        levels={number: level for number, level in sorted(config.levels.items()) if level},
        tiers={name: evolve(t, source=code_of(sources, [t.agent])) for name, t in tiers.items()},
        user=config.user,
        criteria=named,
        pairs=pairs,
        wording=wording,
        files=files,
        code=sources,
        hidden=hidden_from_agents(root),
        servers=servers,
    )
    if known is None:
        around = hashes_around(suite, config.wording, clone)
    else:
        around = {name: tier.around for name, tier in known.items()}
    tiers = {name: evolve(t, around=around.get(name, "")) for name, t in suite.tiers.items()}
    return evolve(suite, tiers=tiers)


def _fixtures(files: Tree) -> Mapping[str, Tree]:
    fixtures: dict[str, dict[str, File]] = defaultdict(dict)
    for path, file in files.items():
        if name := layout.fixture_of(path):
            fixtures[name][path.split("/", 2)[2]] = file
    return dict(fixtures)
