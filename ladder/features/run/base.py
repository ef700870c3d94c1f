"""The base of `run --against`: today's surface, with another wording."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from attrs import evolve, frozen

from ladder.checks.grading import skills_of
from ladder.core import layout
from ladder.core.agent import Wording
from ladder.core.errors import LadderError
from ladder.core.fields import Text
from ladder.core.suite import Suite
from ladder.core.text import listed
from ladder.features.drafting import revisions
from ladder.suite import past_code, revision
from ladder.suite.clone import Clone
from ladder.suite.config import Config, read_config
from ladder.suite.fingerprint import settings_digest
from ladder.suite.ignoring import git
from ladder.suite.load import with_wording
from ladder.suite.revision import Checkout
from ladder.suite.schema import WordingTable
from ladder.suite.source import Source
from ladder.suite.wording import read_wording
from ladder.workspace import disk, scratch


@frozen
class Base:
    name: str
    source: str
    """What opens it again later, when a branch may have moved."""
    suite: Suite
    commit: str | None = None
    """Of a revision."""
    playing: Callable[[], AbstractContextManager[object]] = nullcontext
    """Its trials are played inside this."""
    notices: tuple[str, ...] = ()

    @property
    def is_none(self) -> bool:
        return self.source == "none"


@contextmanager
def open_base(
    suite: Suite, name: str, tiers: Sequence[str], behaviours: Sequence[str]
) -> Iterator[Base]:
    if name == "none":
        yield _none(suite, behaviours)
        return
    commit = revision.commit_of(suite.root, name)
    if commit and Path(name).is_dir():
        raise LadderError(f"'{name}' is a folder and a revision; write ./{name} or {commit[:7]}")
    if commit:
        with revision.checked_out(suite.root, commit) as copy:
            yield _revision(suite, name, copy, tiers)
    elif (Path(name) / layout.CONFIG).is_file():
        raise LadderError(f"{name} is a whole suite; name a folder of wording, or a revision")
    elif name and Path(name).is_dir():
        yield Base(name, str(Path(name).resolve()), with_wording(suite, name))
    else:
        why = revision.why_no_commit(suite.root, name)
        raise LadderError(
            f"--against takes a revision, a folder or none. '{name}' is no folder, and {why}"
        )


def _none(suite: Suite, behaviours: Sequence[str]) -> Base:
    skills = [skills_of(suite.behaviour(name).trigger) for name in behaviours]
    if skills and all(skills):
        names = list(dict.fromkeys(name for own in skills for name in own))
        wording = evolve(revisions.without_skills(suite.wording, names), variant=True)
        return Base(
            f"the wording without {listed(names, 3)}", "none", evolve(suite, wording=wording)
        )
    if any(skills):
        raise LadderError(
            "a skill's base lacks only that skill, and a rule's lacks all the wording; "
            "give --against none the skills and the rules in separate commands"
        )
    return Base("no wording", "none", with_wording(suite, "none"))


def _revision(suite: Suite, name: str, copy: Checkout, tiers: Sequence[str]) -> Base:
    root = copy.path(suite.root)
    today = read_config(Source(layout.CONFIG, []), suite.files[layout.CONFIG])
    # The change may have moved the wording, or may be the one that adds the suite.
    then = _config(root) or today
    clone, table = Clone(root, [copy.top]), _within(copy, suite.root, then.wording)
    wording = read_wording(clone, table, None, [], suite.servers)
    shared = _not_supplied(suite, name, copy, table, wording)
    own = [tier for tier in map(suite.tier, tiers) if tier.agent.own_program]
    # An agent of the user's own may have no wording but its code.
    if not _delivered(wording) and (_delivered(suite.wording) or len(own) < len(tiers)):
        raise LadderError(f"{name} has no wording; to compare with none, use --against none")
    for folder in layout.PAIR_FOLDERS:
        scratch.remove(root / folder)  # An agent must not find the reserve in the copy.
    notices = shared + tuple(
        f"Tier {tier} has other settings in {name}. Both wordings were played with today's."
        for tier in tiers
        if (old := then.tiers.get(tier))
        and settings_digest(old) != settings_digest(suite.tier(tier))
    )
    if suite.servers:
        notices += (
            f"The base showed the tools as {name} recorded them, and called today's servers.",
        )
    base = Base(
        name,
        copy.commit,
        evolve(suite, wording=wording, variant=None),
        copy.commit,
        notices=notices,
    )
    if moved := past_code.tiers_then(suite, name, copy, table, wording, own):
        past = evolve(base.suite, tiers={**suite.tiers, **moved})
        return evolve(base, suite=past, playing=past_code.Running(copy))
    return evolve(base, suite=evolve(base.suite, wording=evolve(wording, variant=True)))


def _within(copy: Checkout, root: Path, table: WordingTable) -> WordingTable:
    """The table with its paths leading into the copy, but for those that git does not keep."""

    def moved(written: Text) -> Text:
        today = Path(os.path.normpath(root / Path(written).expanduser()))
        then = copy.path(today)
        return Text(str(then if then.exists() or not _ignored(today) else today))

    return evolve(
        table,
        instructions=table.instructions and moved(table.instructions),
        skills=table.skills and tuple(map(moved, table.skills)),
        plugins=table.plugins and tuple(map(moved, table.plugins)),
    )


def _ignored(path: Path) -> bool:
    with suppress(OSError):
        listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return bool(git(path.parent, *listing, "--", path.name))
    return False


def _not_supplied(
    suite: Suite, name: str, copy: Checkout, table: WordingTable, wording: Wording
) -> tuple[str, ...]:
    """A notice of the wording that is today's in both arms. Raises if that leaves no comparison."""
    written = (table.instructions, *(table.skills or ()), *(table.plugins or ()))
    places = [copy.path(suite.root / layout.WORDING), *map(Path, filter(None, written))]
    for folder in copy.absent:
        if any(each.is_relative_to(folder) or folder.is_relative_to(each) for each in places):
            raise LadderError(
                f"{name} has wording in the submodule {folder.relative_to(copy.top)}, which is not "
                "checked out here; check it out, or give --against a folder"
            )
    outside = [os.path.relpath(p.resolve(), suite.root) for p in places if not copy.holds(p)]
    if not outside:
        return ()
    why = f"git does not keep {listed(outside, 3)} in the suite's repository"
    if wording.digest == suite.wording.digest:
        raise LadderError(f"{why}, so {name} cannot supply it; give --against a folder")
    return (f"Both wordings have today's text where {why}.",)


def _config(root: Path) -> Config | None:
    if not (root / layout.CONFIG).is_file():
        return None
    config = read_config(
        Source(layout.CONFIG, []), disk.read_file((root / layout.CONFIG).resolve())
    )
    return config if config.readable else None


def _delivered(wording: Wording) -> bool:
    return bool(
        wording.instructions.strip() or wording.skills or wording.plugins or wording.listings
    )
