"""`ladder import`: other tools' cases become pair files, in one edit of the suite."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack

from attrs import evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.core import layout
from ladder.core.errors import LadderError, SuiteError, check_choice
from ladder.core.files import File, beneath, digest, subtree
from ladder.core.suite import SIDES, Folder, LevelId, Pair, Side, Suite, missing_side
from ladder.core.text import counted, decode
from ladder.features.arguments import Paths, as_paths
from ladder.features.drafting.pair_files import PairFiles, check_fixture
from ladder.features.importing import splitting, starter
from ladder.features.importing.candidates import Candidate, candidates
from ladder.features.importing.cases import EvalCase, FoundCases, Hints, SkippedCase
from ladder.features.importing.dedupe import sift, skills_of
from ladder.features.importing.eval_files import read_cases
from ladder.features.importing.matching import match
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite import edits
from ladder.suite.load import reparse
from ladder.suite.lock import Lock


@frozen
class Added:
    place: str
    id: str
    side: Side
    folder: Folder
    paired: bool


@frozen
class Imported:
    """Every row is added, known or skipped. It holds no prompt."""

    level: int
    added: tuple[Added, ...]
    known: tuple[SkippedCase, ...]
    """Already in the suite."""
    skipped: tuple[SkippedCase, ...]
    notes: tuple[str, ...]
    missing: str | None
    """The side that the level's run-set lacks, without which it cannot run."""

    @property
    def exit_code(self) -> int:
        return 0 if self.added or self.known else LadderError.exit_code


class ImportOptions(TypedDict, total=False):
    """The flags of `ladder import` that say how to read a file."""

    fixture: str | None
    side: Side | None
    prompt_column: str | None
    label_column: str | None
    skill_column: str | None
    judge: str | None


def import_cases(
    suite: Where,
    files: Paths,
    level: int,
    *,
    split: float | None = None,
    **options: Unpack[ImportOptions],
) -> Imported:
    """Import files, or folders of them, into a level. `split` is the share to hold out."""
    if split is not None and not 0 <= split <= 1:
        raise LadderError("split must be from 0 to 1")
    check_choice("side", options.get("side") or SIDES[0], SIDES)
    with open_suite(suite, inbox=True, edit=True) as opened:
        hints, paths = hints_for(opened.suite, Hints(**options)), as_paths(files)
        reading = FoundCases()
        for path in paths:
            reading.extend(read_cases(path, hints))
        if not reading.cases and not reading.skipped:
            raise LadderError(f"{', '.join(map(str, paths))} holds no eval file")
        return add_cases(opened, reading, level, hints.fixture, split)


def hints_for(suite: Suite, hints: Hints) -> Hints:
    """The user's hints, checked against the suite and completed from it."""
    check_fixture(suite, hints.fixture)
    if hints.judge is not None:
        suite.tier(hints.judge)
        if suite.behaviour().within:
            raise LadderError("a judge needs the whole answer; remove `within` from ladder.toml")
    skills = tuple(skill.name for skill in suite.wording.skills)
    watched = skills_of(suite.behaviour().trigger)
    return evolve(
        hints, skills=skills, watched=watched, triggered=suite.behaviour().trigger is not None
    )


def add_cases(
    opened: OpenSuite, reading: FoundCases, level: int, fixture: str | None, split: float | None
) -> Imported:
    """Write what is new. The suite must be open for editing, with its inbox."""
    declared = any(case.held_out for case in reading.cases)
    if split is not None and declared:
        raise LadderError("the file declares its own holdout, so leave out --split")
    notes, lock = list(reading.notes), opened.lock()
    suite, files = _with_level(opened.suite, level, notes)
    at = LevelId(suite.behaviour().key, level)
    fixtures: dict[str, bytes] = {}
    cases = [_placed(suite, case, fixture, fixtures, notes) for case in reading.cases]
    sifted = sift(suite, cases, level, fixture)
    skipped = [*reading.skipped, *sifted.skipped]
    found = candidates(_with_files(suite, fixtures), match(sifted.new), at, skipped)
    dealt = list(_deal(suite, lock, found, split, skipped))
    batch = PairFiles(suite)
    new = [each.at(batch.add(each.draft, folder, at), folder) for each, folder in dealt]
    removed = [starter.PATH] if new and level == 1 and starter.untouched(suite) else []
    after = evolve(suite, pairs=(*(p for p in suite.pairs if p.path not in removed), *new))
    run_set = after.pairs_in("scenarios", at)
    missing = missing_side(run_set)
    # A stand-in beside a one-sided trigger set would let that set pass as if it were whole.
    if removed and missing and not any(case.labelled for case in reading.cases):
        files[starter.PATH] = starter.starter(skills_of(suite.behaviour().trigger)[0], [missing])
        notes.append(f"no case is a {missing}, so {starter.PATH} stands in for that side")
        removed, missing = [], None
    if split is not None or declared:
        splitting.check_split(level, run_set, after.pairs_in("reserve", at))
    if new:
        for pair in (each for each in new if each.folder == "scenarios"):
            lock.remember(pair)
        used = {each.draft.fixture for each, _ in dealt}
        files |= {path: data for path, data in fixtures.items() if layout.fixture_of(path) in used}
        files |= {**batch.files, layout.LOCK: lock.dump()}
        edits.commit(suite.root, {**files, **dict.fromkeys(removed)})
        notes += [*(f"removed the stand-in {path}" for path in removed), *_warnings(after, new)]
    added = tuple(
        Added(case.place, f"{pair.name}/{case.side}", case.side, folder, len(each.cases) > 1)
        for (each, folder), pair in zip(dealt, new, strict=True)
        for case in each.cases
    )
    said = tuple(dict.fromkeys(notes)) if new else ()
    return Imported(level, added, tuple(sifted.known), tuple(skipped), said, missing)


def _with_files(suite: Suite, files: dict[str, bytes]) -> Suite:
    if not files:
        return suite
    return reparse(suite, {**suite.files, **{path: File(data) for path, data in files.items()}})


def _with_level(suite: Suite, level: int, notes: list[str]) -> tuple[Suite, dict[str, bytes]]:
    """The next level is added to ladder.toml. Any other that is not there is taken for a slip."""
    if level != max(suite.levels) + 1:
        suite.level_number(level)
        return suite, {}
    old = suite.files[layout.CONFIG].data
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    files = {layout.CONFIG: line_end.join([old.rstrip(), b"", b"[levels.%d]" % level, b""])}
    notes.append(f"added [levels.{level}] to ladder.toml")
    try:
        return _with_files(suite, files), files
    except SuiteError:
        # Levels that are written as one inline table cannot be added to from outside it.
        raise LadderError(f"ladder.toml has no level {level}; add it to `levels`") from None


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and decode(data).encode("utf-8") == data.removeprefix(BOM_UTF8)


def _placed(
    suite: Suite, case: EvalCase, fixture: str | None, fixtures: dict[str, bytes], notes: list[str]
) -> EvalCase:
    """The case with its trigger's skills and its fixture, less what this suite would misgrade."""
    if case.require and suite.behaviour().within:
        why = f"`within = {suite.behaviour().within}` ends a trial before its answer"
        notes.append(f"graders other than the trigger were left out, since {why}")
        case = evolve(case, require=())
    if not case.skills and isinstance(suite.behaviour().trigger, SkillCheck):
        case = evolve(case, skills=skills_of(suite.behaviour().trigger))
    if all(map(_is_text, case.files.values())):
        return evolve(case, fixture=fixture)
    # A pair file holds only text, so a case with a binary file gets a fixture of its own.
    base = subtree(suite.files, layout.fixture_folder(fixture))
    tree = base | {path: File(data) for path, data in case.files.items()}
    own = f"imported-{digest(tree)[:6]}"
    fixtures.update({p: file.data for p, file in beneath(layout.fixture_folder(own), tree).items()})
    return evolve(case, fixture=own, files={})


def _deal(
    suite: Suite,
    lock: Lock,
    found: Sequence[Candidate],
    split: float | None,
    skipped: list[SkippedCase],
) -> Iterator[tuple[Candidate, Folder]]:
    pairs = [each.pair for each in found]
    held = {each.pair.name for each in found if each.cases[0].held_out}
    tuned = [pair for pair in pairs if pair.name not in held] if split is None else []
    ineligible = splitting.ineligible(suite, lock, pairs, tuned)
    if split is not None:
        held = splitting.choose(suite, pairs, ineligible, split)
    for each in found:
        if each.pair.name not in held:
            yield each, "scenarios"
        elif each.pair.name not in ineligible:
            yield each, "reserve"
        else:
            reason = "its pair has a prompt that has been in the run-set, so it cannot be held out"
            skipped += [SkippedCase(case.place, reason) for case in each.cases]


def _warnings(suite: Suite, new: Sequence[Pair]) -> Iterator[str]:
    scenarios = [each for pair in new for each in pair.scenarios]
    if empty := sum(not each.start() for each in scenarios):
        remedy = "--fixture NAME at import, or `fixture: NAME` in their files, gives them one"
        yield f"the workspace will be empty in {counted(empty, 'scenario')}; {remedy}"
    shipped = {skill.name for skill in suite.wording.skills}
    named = {name for each in scenarios for name in skills_of(each.trigger)}
    if absent := sorted(name for name in named if name.rpartition(":")[2] not in shipped):
        yield f"the wording has no skill {', '.join(absent)}; add it under [wording] in ladder.toml"
    if held := {pair.name for pair in new if pair.folder == "reserve"}:
        yield "the imported file still holds the reserve's prompts; keep it from whoever tunes"
        both = [*suite.pairs_in("scenarios"), *(pair for pair in new if pair.name in held)]
        tuned = {pair.name for pair in suite.pairs_in("scenarios")}
        if near := {one for one, other in splitting.echoes(both) if one in held and other in tuned}:
            yield f"{counted(len(near), 'reserve pair')} nearly repeat the run-set, and prove less"
