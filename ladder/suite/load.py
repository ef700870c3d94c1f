"""Find a suite, take a snapshot of its files, and turn that into a validated `Suite`."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from attrs import evolve
from wcmatch import glob

from ladder.actions.calls import GLOB_FLAGS
from ladder.core import layout
from ladder.core.agent import Extension, Tier, Wording
from ladder.core.errors import LadderError, Mistake, SuiteError
from ladder.core.files import File, Tree, applied, beneath, digest
from ladder.core.suite import Behaviour, Criterion, Pair, Suite
from ladder.core.text import nearest
from ladder.suite import edits
from ladder.suite.around import files_around
from ladder.suite.clone import IGNORED, LINKED, Clone
from ladder.suite.config import Config, own_levels, read_config, table_of
from ladder.suite.pairs import PairContext, PairReader, distinct, read_criterion
from ladder.suite.schema import WordingTable
from ladder.suite.source import Source
from ladder.suite.wording import read_wording
from ladder.workspace import code, disk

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
    suite = _parse(clone, files, variant)
    return evolve(suite, variant=variant, left_out=dict(sorted(clone.left_out.items())))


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
    read = _wording(_clone(suite.root, suite.files), config, variant, mistakes)
    if mistakes:
        raise SuiteError(mistakes)
    return evolve(suite, wording=read, variant=variant)


def _wording(clone: Clone, config: Config, variant: str | None, mistakes: list[Mistake]) -> Wording:
    """Among many behaviours, a skill that cannot be read holds back only those that test it."""
    found: list[Mistake] = []
    wording = read_wording(clone, config.wording, variant, found)
    broken = [e for e in found if any(config.behaviours) and e.file.endswith("/SKILL.md")]
    mistakes += [each for each in found if each not in broken]
    return evolve(wording, broken={each.file.split("/")[-2]: str(each) for each in broken})


def with_inbox(suite: Suite) -> Suite:
    """The same snapshot with the drafts that inbox/ holds now."""
    with edits.reading(suite.root) as unwritten:
        drafts = _documents(suite.root, layout.INBOX, unwritten)
    return reparse(suite, {**suite.files, **drafts}) if drafts else suite


def reparse(suite: Suite, files: Tree) -> Suite:
    """The suite as it would be with these files in place of `suite.files`. Nothing is written."""
    parsed = _parse(_clone(suite.root, files), files, suite.wording, suite.tiers)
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
    context = PairContext(config, criteria, _fixtures(files))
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
    pairs = tuple(_pairs(files, context, always, mistakes))
    for name in {each.fixture for pair in pairs for each in pair.scenarios} - {
        None,
        *context.fixtures,
    }:
        place = layout.fixture_folder(name)
        if IGNORED in (clone.left_out.get(place), clone.left_out.get(layout.FIXTURES)):
            mistakes.append(Mistake(place, f"git ignores it, so a clone would lack it; {_LET_IN}"))
    if not isinstance(wording, Wording):
        wording = _wording(clone, config, wording, mistakes)
    tiers = {name: tier for name, tier in config.tiers.items() if tier}
    named = {name: each for name, each in criteria.items() if each}
    users: list[tuple[str, Extension]] = [(layout.CONFIG, tier.agent) for tier in tiers.values()]
    users += [(layout.criterion_path(c.name), k) for c in named.values() for k in c.checks()]
    required = [each for own in always.values() for each in own]
    users += [(layout.CONFIG, check) for each in required for check in each.checks()]
    users += [(p.path, check) for p in pairs for each in p.scenarios for check in each.checks()]
    sources = _code(clone, users, mistakes)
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
        hidden=tuple(dict.fromkeys([root, *_repositories(root)])),
    )
    if known is None:
        around = _around(suite, config.wording, clone)
    else:
        around = {name: tier.around for name, tier in known.items()}
    tiers = {name: evolve(t, around=around.get(name, "")) for name, t in suite.tiers.items()}
    return evolve(suite, tiers=tiers)


def _around(suite: Suite, table: WordingTable, clone: Clone) -> dict[str, str]:
    """For each tier that runs the user's own program, a hash of what no other hash covers."""
    own = [tier for tier in suite.tiers.values() if tier.agent.own_program]
    if table.files or not own:
        return {}
    files = files_around(suite.root, _wording_places(suite.root, table), clone.include)
    required = [each for behaviour in suite.behaviours.values() for each in behaviour.require]
    checks = [c for each in (*required, *suite.criteria.values()) for c in each.checks()]
    scenarios = (each for pair in suite.pairs if pair.folder != "inbox" for each in pair.scenarios)
    checks += [check for each in scenarios for check in each.checks()]
    # Only a check's own module: one that it imports may be the application's.
    for name in {name for check in checks for name in check.sources()}:
        files.pop(code.module_file(suite.root, name.partition(":")[0]) or name, None)
    rests = {t.name: {p: each for p, each in files.items() if p not in t.source} for t in own}
    return {name: digest(rest) for name, rest in rests.items() if rest}


def _wording_places(root: Path, table: WordingTable) -> Iterator[Path]:
    """What `[wording]` points at. Copying a variant over it must give the variant's fingerprint."""
    if table.instructions:
        yield (root / Path(table.instructions).expanduser()).resolve()
    for written in (*(table.skills or ()), *(table.plugins or ())):
        path = (root / Path(written).expanduser()).resolve()
        path = path.parent if path.name in ("SKILL.md", ".claude-plugin") else path
        for pattern in ("SKILL.md", "*/SKILL.md", "skills/*/SKILL.md", "*/skills/*/SKILL.md"):
            yield from (each.parent for each in path.glob(pattern))


def _fixtures(files: Tree) -> Mapping[str, Tree]:
    fixtures: dict[str, dict[str, File]] = defaultdict(dict)
    for path, file in files.items():
        if name := layout.fixture_of(path):
            fixtures[name][path.split("/", 2)[2]] = file
    return dict(fixtures)


def _pairs(
    files: Tree,
    context: PairContext,
    always: Mapping[str, tuple[Criterion, ...]],
    mistakes: list[Mistake],
) -> Iterator[Pair]:
    config = context.config
    taken: dict[str, str] = {}
    for path, file in files.items():
        if path == layout.CONFIG or layout.fixture_of(path) or layout.is_criterion(path):
            continue
        source = Source(path, mistakes)
        found = layout.place_of_pair(path)
        if not found:
            between = "BEHAVIOUR/" * any(config.behaviours)
            source.note(
                f"would never run; a pair is {path.split('/')[0]}/{between}level-N/NAME.yaml"
            )
            continue
        folder, (key, level) = found
        if config.readable and key not in config.behaviours:
            mistakes.append(Mistake(path.rpartition("/")[0], _no_behaviour(folder, key, config)))
            continue
        if config.levels and level not in config.levels:
            message = f"has no level; add [levels.{level}] to ladder.toml"
            mistakes.append(Mistake(path.rpartition("/")[0], message))
        # Case is folded, since two such files cannot both be checked out on macOS.
        other = taken.setdefault(layout.pair_name(path).casefold(), path)
        if other != path:
            # `git checkout` after a promotion brings one back, and leaves the other.
            remedy = "delete one, as they are the same" if files[other] == file else "rename one"
            source.note(f"has the same name as {other}; {remedy}")
        reader = PairReader(source, context, config.behaviours.get(key), always.get(key, ()))
        if pair := reader.read(file, folder, level):
            yield pair


def _no_behaviour(folder: str, key: str, config: Config) -> str:
    if not key:
        return f"would never run, as there is no [behaviour]; move it to {folder}/BEHAVIOUR/"
    named = list(filter(None, config.behaviours))
    remedy = nearest(key, named) if named else f"or move it up to {folder}/"
    return f"would never run; add [behaviours.{key}] to ladder.toml; {remedy}"


def _code(
    clone: Clone, users: Iterable[tuple[str, Extension]], mistakes: list[Mistake]
) -> dict[str, Tree]:
    """The files behind each function or script that these agents and checks name."""
    root = clone.root
    sources: dict[str, Tree] = {}
    for path, user in users:
        for name in user.sources():
            if name in sources:
                continue
            sources[name] = {}
            if function := re.fullmatch(r"([\w.]+):[\w.]+", name):
                sources[name] = _modules(clone, function[1], mistakes)
                if not sources[name]:
                    remedy = "put it in the suite's folder, or install it"
                    mistakes.append(Mistake(path, f"no module {function[1]}; {remedy}"))
            elif (root / name).is_file() and clone.among([root / name]):
                sources[name] = {name: disk.read_file((root / name).resolve())}
    return sources


def _modules(clone: Clone, module: str, mistakes: list[Mistake]) -> Tree:
    """A module and its imports. One that git ignores is imported from the disk, and not kept."""
    root, tree = clone.root, dict(code.gather(clone.root, module))
    if named := code.module_file(root, module):
        imported = [path for path in tree if path != named]
        kept = clone.among(root / path for path in imported)
        for path in (path for path in imported if root / path not in kept):
            del tree[path]
            if path.removesuffix(".py") in sys.stdlib_module_names:
                why = "git ignores it, so Python's own module would be imported; rename it"
                mistakes.append(Mistake(path, why))
    return tree


def code_of(sources: Mapping[str, Tree], users: Iterable[Extension]) -> dict[str, File]:
    """The user's code behind these agents or checks."""
    names = dict.fromkeys(name for user in users for name in user.sources())
    return {path: file for name in names for path, file in sources[name].items()}


def _repositories(root: Path) -> Iterator[Path]:
    """Each git repository around the suite: a committed reserve can be read out of any of them."""
    for folder in (root, *root.parents):
        marker = folder / ".git"
        if marker.exists():
            yield folder
        if marker.is_file():
            # A linked worktree or a submodule keeps its objects in another repository.
            pointer = marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
            store = (folder / pointer).resolve()
            yield next((each.parent for each in store.parents if each.name == ".git"), store)
