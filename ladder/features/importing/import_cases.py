"""`ladder import`: other tools' cases become pair files, in one edit of the suite."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict, Unpack

from attrs import evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_of
from ladder.core import layout
from ladder.core.errors import LadderError, SuiteError, check_choice
from ladder.core.files import File, beneath, digest, subtree
from ladder.core.suite import SIDES, Folder, LevelId, Pair, Side, Suite, missing_side
from ladder.core.text import counted, decode
from ladder.features.arguments import Paths, as_paths
from ladder.features.drafting.editor_schemas import renewed_schemas
from ladder.features.drafting.pair_files import NOT_GRADED, PairFiles, check_fixture
from ladder.features.importing import promptfoo_checks, siblings, splitting, starter
from ladder.features.importing.assigning import assign
from ladder.features.importing.candidates import candidates
from ladder.features.importing.cases import EvalCase, FoundCases, Hints, SkippedCase
from ladder.features.importing.dealing import check_split, deal
from ladder.features.importing.dedupe import sift
from ladder.features.importing.eval_files import read_cases
from ladder.features.importing.matching import match
from ladder.store.opened import Where, open_suite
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
    behaviour: str
    borrowed: bool
    """True for a negative that is a sibling's positive. `place` is where that positive is."""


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
    """In a suite of one behaviour, the side that the level's run-set lacks, and needs to run."""
    one_sided: Mapping[str, Side]
    """The same in any suite, by the name of each behaviour that lacks a side."""
    _many: bool

    @property
    def many(self) -> bool:
        return self._many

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
    behaviour: str | None = None,
    split: float | None = None,
    **options: Unpack[ImportOptions],
) -> Imported:
    """Import files, or folders of them, into a level. `split` is the share to hold out.

    Among many behaviours, a case joins that of the skill that it names, or else `behaviour`.
    """
    if split is not None and not 0 <= split <= 1:
        raise LadderError("split must be from 0 to 1")
    check_choice("side", options.get("side") or SIDES[0], SIDES)
    with open_suite(suite, inbox=True, edit=True) as opened:
        hints, paths = (
            hints_for(opened.suite, Hints(behaviour=behaviour, **options)),
            as_paths(files),
        )
        reading = FoundCases()
        for path in paths:
            reading.extend(read_cases(path, hints))
        if not reading.cases and not reading.skipped:
            raise LadderError(f"{', '.join(map(str, paths))} holds no eval file")
        reading = assign(opened.suite, reading, hints.behaviour)
        result, edit = plan_import(
            opened.suite, opened.lock(), reading, level, split, hints.fixture
        )
        if edit:
            edits.commit(opened.suite.root, edit)
        return result


def hints_for(suite: Suite, hints: Hints) -> Hints:
    """The user's hints, checked against the suite and completed from it."""
    check_fixture(suite, hints.fixture)
    if hints.judge is not None:
        suite.tier(hints.judge)
    skills = tuple(skill.name for skill in suite.wording.skills)
    hints = evolve(hints, skills=skills, many=suite.many)
    if hints.behaviour is None and len(suite.behaviours) > 1:
        return hints
    own = suite.behaviour(hints.behaviour)
    if hints.judge is not None and own.within:
        raise LadderError("a judge needs the whole answer; remove `within` from ladder.toml")
    watched, triggered = skills_of(own.trigger), own.trigger is not None
    hints = evolve(hints, behaviour=own.name, watched=watched)
    return evolve(hints, triggered=triggered, required=bool(own.require))


def plan_import(
    suite: Suite,
    lock: Lock,
    reading: FoundCases,
    level: int,
    split: float | None = None,
    fixture: str | None = None,
) -> tuple[Imported, edits.Edit]:
    """What is new, and the edit that adds it. Each case has been assigned to its behaviour."""
    if split is not None and any(case.held_out for case in reading.cases):
        raise LadderError("the file declares its own holdout, so leave out --split")
    notes = list(reading.notes)
    suite, files = _with_level(suite, level, notes)
    fixtures: dict[str, bytes] = {}
    cases = [_placed(suite, case, fixture, fixtures, notes) for case in reading.cases]
    cases = siblings.sharing_tasks(suite, cases, notes) if suite.many else cases
    sifted = sift(suite, cases, level, fixture)
    skipped = [*reading.skipped, *sifted.skipped]
    criteria = promptfoo_checks.criterion_files(suite, sifted.new)
    staged = _with_files(suite, fixtures | criteria)
    found = candidates(staged, lock, match(sifted.new), level, skipped)
    first = level == 1 and any(not each.pair.behaviour for each in found)
    removed = [starter.PATH] if first and starter.untouched(suite) else []
    kept = evolve(suite, pairs=tuple(pair for pair in suite.pairs if pair.path not in removed))
    dealt = deal(kept, lock, found, split, skipped, notes)
    batch = PairFiles(suite, lock)
    new = [each.at(batch.add(each.draft, each.pair.folder, each.pair.level_id)) for each in dealt]
    after = evolve(suite, pairs=(*kept.pairs, *new)) if new else suite
    keys = dict.fromkeys(case.behaviour for case in cases) if suite.many else suite.behaviours
    levels = [LevelId(key, level) for key in keys]
    lacking = {each.behaviour: missing_side(after.pairs_in("scenarios", each)) for each in levels}
    # A stand-in beside a one-sided trigger set would let that set pass as if it were whole.
    if removed and (side := lacking[""]) and not any(case.labelled for case in cases):
        files[starter.PATH] = starter.starter(skills_of(suite.behaviours[""].trigger)[0], [side])
        notes.append(f"no case is a {side}, so {starter.PATH} stands in for that side")
        removed, lacking[""] = [], None
    if split is not None or any(case.held_out for case in cases):
        check_split(after, levels, skipped)
    edit: edits.Edit = {}
    if new:
        for pair in (each for each in new if each.folder == "scenarios"):
            lock.remember(pair)
        used = {each.draft.fixture for each in dealt}
        files |= {path: data for path, data in fixtures.items() if layout.fixture_of(path) in used}
        files |= promptfoo_checks.criterion_files(suite, (c for e in dealt for c in e.cases))
        files |= {**renewed_schemas(suite.root), **batch.files, layout.LOCK: lock.dump()}
        edit = {**files, **dict.fromkeys(removed)}
        notes += [*(f"removed the stand-in {path}" for path in removed), *_warnings(after, new)]
    added = tuple(
        _added(suite, case, pair)
        for each, pair in zip(dealt, new, strict=True)
        for case in each.cases
    )
    said = tuple(dict.fromkeys(notes)) if new else ()
    one_sided = {suite.name_of(key): side for key, side in lacking.items() if side}
    missing = None if suite.many else lacking[""]
    known = tuple(sifted.known)
    return Imported(level, added, known, tuple(skipped), said, missing, one_sided, suite.many), edit


def _added(suite: Suite, case: EvalCase, pair: Pair) -> Added:
    id, paired = f"{pair.name}/{case.side}", len(pair.scenarios) > 1
    behaviour = suite.name_of(pair.behaviour)
    return Added(case.place, id, case.side, pair.folder, paired, behaviour, case.borrowed)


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
    own = suite.behaviours[case.behaviour]
    if case.require and own.within:
        why = f"`within = {own.within}` ends a trial before its answer"
        notes.append(f"graders other than the trigger were left out, since {why}")
        lost = {NOT_GRADED: list(case.asserted)} if case.asserted else {}
        case = evolve(case, require=(), data={**case.data, **lost})
    if not case.skills and isinstance(own.trigger, SkillCheck):
        case = evolve(case, skills=skills_of(own.trigger))
    if all(map(_is_text, case.files.values())):
        return evolve(case, fixture=fixture)
    # A pair file holds only text, so a case with a binary file gets a fixture of its own.
    base = subtree(suite.files, layout.fixture_folder(fixture))
    tree = base | {path: File(data) for path, data in case.files.items()}
    name = f"imported-{digest(tree)[:6]}"
    fixtures.update(
        {p: file.data for p, file in beneath(layout.fixture_folder(name), tree).items()}
    )
    return evolve(case, fixture=name, files={})


def _warnings(suite: Suite, new: Sequence[Pair]) -> Iterator[str]:
    scenarios = [each for pair in new for each in pair.scenarios]
    if waiting := sum(len(pair.scenarios) for pair in new if pair.folder == "inbox"):
        yield (
            f"inbox/ holds {counted(waiting, 'test')} that could pass with an assertion unchecked. "
            f"In each, write checks for what `{NOT_GRADED}` lists and delete that key; then run "
            "`ladder accept`"
        )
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
