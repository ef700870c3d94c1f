"""The records and helpers that all readers of other tools' eval files share."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from attrs import Factory, frozen

from ladder.core import limits
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.suite import Side
from ladder.features.drafting.pair_files import NOT_GRADED
from ladder.files.table import normalised
from ladder.suite.clone import Clone

HELD_OUT = frozenset({"holdout", "heldout", "reserve", "test"})


@frozen
class EvalCase:
    place: str
    """The file, and the line or item in it."""
    prompt: str
    side: Side
    skills: tuple[str, ...] = ()
    """The case triggers if the agent uses any of these. If empty, the suite's trigger applies."""
    pair: str = ""
    """Two cases with the same value here form a pair."""
    labelled: bool = False
    """True if the file is a trigger set: a list of prompts that states the side of each."""
    held_out: bool = False
    cue: str = ""
    fixture: str | None = None
    files: Mapping[str, bytes] = Factory(dict)
    data: Mapping[str, Json] = Factory(dict)
    require: tuple[Json, ...] = ()
    """Checks, as they are written in a pair file."""
    behaviour: str = ""
    """The key of the behaviour that it joins."""
    belongs_to: str = ""
    """For a negative, the skill whose prompt it is."""
    borrowed: bool = False
    """True for a negative that is no row of a file, but a copy of a sibling's positive."""
    asserted: tuple[str, ...] = ()
    """The types of the assertions that its source would fail it on."""

    @property
    def waits(self) -> bool:
        """Whether it could pass where its source fails it, and so goes to inbox/."""
        return NOT_GRADED in self.data


@frozen
class SkippedCase:
    place: str
    reason: str
    """Why the case was skipped. The reason never quotes the prompt, which may be held out."""


@frozen
class FoundCases:
    """The result of reading eval files. Each row is in either `cases` or `skipped`."""

    cases: list[EvalCase] = Factory(list)
    skipped: list[SkippedCase] = Factory(list)
    notes: list[str] = Factory(list)
    """Messages about what was not imported, such as an assertion."""
    parts: set[Path] = Factory(set)
    """The files that were read as part of another, such as the tests of a promptfoo config."""

    def extend(self, other: "FoundCases") -> None:
        self.cases.extend(other.cases)
        self.skipped.extend(other.skipped)
        self.notes.extend(other.notes)
        self.parts.update(other.parts)


@frozen
class Hints:
    """The command's options and the facts about the suite that a reader needs."""

    prompt_column: str | None = None
    label_column: str | None = None
    skill_column: str | None = None
    side: Side | None = None
    """The side to give to cases that have no label."""
    judge: str | None = None
    """The tier that judges expectations written in words."""
    fixture: str | None = None
    skills: tuple[str, ...] = ()
    """The names of the wording's skills."""
    watched: tuple[str, ...] = ()
    """The skills that the suite's trigger names."""
    triggered: bool = True
    """Whether the suite has a trigger. Without one, a case needs no label."""
    required: bool = False
    """Whether the behaviour has checks of its own, for every scenario."""
    many: bool = False
    """Whether the suite has `[behaviours.NAME]` tables."""
    behaviour: str | None = None
    """The name of the behaviour that takes the cases that name no skill."""


def named_holdout(path: Path) -> bool:
    """Whether the name of a file or case, or of its folder, says that it is held out."""
    stem, folder = normalised(path.stem), normalised(path.parent.name)
    return any(word in stem or folder.endswith(word) for word in ("holdout", "heldout"))


def judged(rubrics: Iterable[str], tier: str) -> tuple[Json, ...]:
    return tuple({"judge": {"tier": tier, "rubric": rubric}} for rubric in rubrics)


def input_files(names: Iterable[str], home: Path) -> dict[str, bytes]:
    """Read a case's input files from `home`, or from its parent, where skill-creator keeps them."""
    files = {}
    for name in names:
        relative = Path(name.replace("\\", "/"))
        if relative.is_absolute() or ".." in relative.parts:
            raise Invalid(f"its file {name} is outside the skill's folder")
        roots = [root for root in (home, home.parent) if (root / relative).is_file()]
        if not roots:
            raise Invalid(f"its file {name} is not beside the eval file or in the folder above")
        path = (roots[0] / relative).resolve()
        # A link in a downloaded skill must not copy the user's own files into the suite.
        if not path.is_relative_to(home.parent):
            raise Invalid(f"its file {name} is a link out of the skill's folder")
        if not Clone(home if path.is_relative_to(home) else home.parent).among([path]):
            raise Invalid(f"its file {name} is one that git ignores; `git add -f` lets it in")
        if path.stat().st_size > limits.FILE_BYTES:
            raise Invalid(f"its file {name} is over {limits.FILE_BYTES // limits.MB} MB")
        files[relative.as_posix()] = path.read_bytes()
    return files
