"""The user's own code behind a suite's agents and checks, and the files that an agent may use."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ladder.core.agent import Extension
from ladder.core.errors import Mistake
from ladder.core.files import File, Tree, digest
from ladder.core.suite import Suite
from ladder.suite.around import files_around
from ladder.suite.clone import Clone
from ladder.suite.schema import WordingTable
from ladder.workspace import code, disk


def read_code(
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
                    remedy = "put it in the suite's folder or beside it, or install it"
                    mistakes.append(Mistake(path, f"no module {function[1]}; {remedy}"))
            elif (root / name).is_file() and clone.among([root / name]):
                sources[name] = {name: disk.read_file((root / name).resolve())}
    return sources


def _modules(clone: Clone, module: str, mistakes: list[Mistake]) -> Tree:
    """A module and its imports. One that git ignores is imported from the disk, and not kept."""
    root, tree = clone.root, dict(code.gather(clone.root, module))
    if named := code.module_file(root, module):
        imported = [path for path in tree if path != named and not path.startswith(code.BESIDE)]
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


def hashes_around(suite: Suite, table: WordingTable, clone: Clone) -> dict[str, str]:
    """For each tier that runs the user's own program, a hash of what no other hash covers."""
    own = [tier for tier in suite.tiers.values() if tier.agent.own_program]
    if table.files or not own:
        return {}
    files = files_around(suite.root, wording_places(suite.root, table), clone.include)
    required = [each for behaviour in suite.behaviours.values() for each in behaviour.require]
    checks = [c for each in (*required, *suite.criteria.values()) for c in each.checks()]
    scenarios = (each for pair in suite.pairs if pair.folder != "inbox" for each in pair.scenarios)
    checks += [check for each in scenarios for check in each.checks()]
    # Only a check's own module: one that it imports may be the application's.
    for name in {name for check in checks for name in check.sources()}:
        files.pop(code.module_file(suite.root, name.partition(":")[0]) or name, None)
    rests = {t.name: {p: each for p, each in files.items() if p not in t.source} for t in own}
    return {name: digest(rest) for name, rest in rests.items() if rest}


def wording_places(root: Path, table: WordingTable) -> Iterator[Path]:
    """What `[wording]` points at. Copying a variant over it must give the variant's fingerprint."""
    if table.instructions:
        yield (root / Path(table.instructions).expanduser()).resolve()
    for written in (*(table.skills or ()), *(table.plugins or ())):
        path = (root / Path(written).expanduser()).resolve()
        path = path.parent if path.name in ("SKILL.md", ".claude-plugin") else path
        for pattern in ("SKILL.md", "*/SKILL.md", "skills/*/SKILL.md", "*/skills/*/SKILL.md"):
            yield from (each.parent for each in path.glob(pattern))
