import shutil
import subprocess
import sys
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ladder.core.suite import LevelId
from ladder.features.drafting.pair_files import Draft, DraftSide, PairFiles
from ladder.suite import edits
from ladder.suite.load import load
from tests.support.evals import files_in, saved, scenarios_from, trigger_set

POSITIVES = [
    "Rethink our architecture",
    "New architecture, please",
    "Sketch one architecture",
    "架构 architecture",
]
NEGATIVES = ["Fix the typo", "Bump a version", "Sort imports", "오타를 고쳐 줘"]


@pytest.fixture
def bring(suite, tmp_path):
    suite.configure(levels={2: {}})

    def bring(content, *args, name="set.json", level=2):
        return suite.ladder("import", saved(tmp_path / name, content), "--level", level, *args)

    return bring


def imported(suite, folder="scenarios"):
    return scenarios_from(suite.root, "imported", folder)


def test_an_imported_set_runs(suite, bring):
    done = bring(trigger_set(POSITIVES, NEGATIVES), "--fixture", "app")
    assert "Imported 4 positives and 4 negatives into level 2." in done.out
    assert "will be empty" not in done.out
    run = suite.run("--level", 2)
    assert (run.status, len(run.scenarios)) == ("pass", 8)


def test_only_prompts_that_are_really_close_are_paired(suite, bring):
    positives = ["Fill in the tax form for me", "Fill in the visa form", "Merge two scans"]
    done = bring(trigger_set(positives, ["Write a poem for me", "Explain the tax form for me"]))
    assert "the workspace will be empty in 5 scenarios" in done.out
    pairs = load(suite.root).pairs_in("scenarios", LevelId("", 2))
    assert [[each.prompt for each in pair.scenarios] for pair in pairs if not pair.unpaired] == [
        ["Fill in the tax form for me", "Explain the tax form for me"]
    ]
    assert len(pairs) == 4


def test_pairs_that_a_table_declares_are_kept(suite, bring):
    bring("positive,negative\nFill it in,Write a poem\nMerge scans,\n", name="t.csv")
    pairs = load(suite.root).pairs_in("scenarios", LevelId("", 2))
    assert sorted(len(pair.scenarios) for pair in pairs) == [1, 2]


def test_an_expected_skill_becomes_the_trigger(suite, bring):
    rows = trigger_set(["Fill it"], expected_skill="pdf") + trigger_set(
        ["Sum it"], expected_skill="xlsx"
    )
    done = bring(rows + trigger_set([], ["Sing"]))
    skills = {
        s.prompt: [getattr(c, "name", "any") for c in s.trigger.walk()] for s in imported(suite)
    }
    assert skills == {"Fill it": ["pdf"], "Sum it": ["xlsx"], "Sing": ["any", "pdf", "xlsx"]}
    assert "the wording has no skill pdf, xlsx" in done.out


@pytest.mark.parametrize("args", [(), ("--split", "0.5")])
def test_importing_twice_adds_nothing(suite, bring, args):
    rows = trigger_set(POSITIVES, NEGATIVES)
    bring(rows, *args)
    before = files_in(suite.root)
    again = bring(rows[::-1], "--fixture", "app", *args, name="renamed.json")
    assert (again.code, files_in(suite.root)) == (0, before)
    assert "already has 8 cases" in again.out


def test_every_row_left_out_is_listed_with_its_reason(suite, bring):
    text = "query,label\nKept,1\nKept ,1\nTorn,1\nTorn,0\n,1\nVague,maybe\nBare,\n"
    done = bring(
        text + "Change the spelling of the queue part.,1\n", "--json", name="t.csv", level=1
    )
    reasons = {each["place"][-1]: each["reason"] for each in done.json["skipped"]}
    assert [each.prompt for each in imported(suite)] == ["Kept"]
    assert sorted(reasons) == list("3456789")
    assert reasons["3"] == "it repeats t.csv, line 2"
    assert "contradicts queue/negative" in reasons["9"]


def test_a_set_with_no_negatives_is_imported_but_cannot_run(suite, server, bring):
    done = bring(trigger_set(POSITIVES), "--fixture", "app")
    assert (done.code, len(imported(suite))) == (0, 4)
    assert "cannot run until it has negatives" in done.out
    assert (suite.run("--level", 2).code, server.requests) == (2, [])


def test_a_split_holds_out_both_sides_and_prints_none_of_them(suite, bring, tmp_path):
    done = bring(trigger_set(POSITIVES, NEGATIVES, why="a private reason"), "--split")
    held = imported(suite, "reserve")
    assert sorted(each.side for each in held) == ["negative"] * 2 + ["positive"] * 2
    shown = done.text + bring(trigger_set(POSITIVES, NEGATIVES), "--json").text
    shown += " ".join(each.id for each in held)
    assert not any(each.prompt.split()[0].lower() in shown.lower() for each in held)
    assert suite.ladder("freeze").code == 0


@pytest.mark.parametrize(
    ("rows", "args"),
    [
        (trigger_set(POSITIVES, NEGATIVES), ("--split", "0.01")),
        (trigger_set(POSITIVES, NEGATIVES), ("--split", "1")),
        (trigger_set(POSITIVES, NEGATIVES[:1]), ("--split", "0.5")),
        (trigger_set(POSITIVES[1:], NEGATIVES) + trigger_set(POSITIVES[:1], split="holdout"), ()),
    ],
)
def test_a_split_that_leaves_a_set_empty_or_one_sided_is_refused(suite, bring, rows, args):
    before = files_in(suite.root)
    assert (bring(rows, *args).code, files_in(suite.root)) == (4, before)


def test_what_was_ever_in_the_run_set_is_never_held_out(suite, bring):
    bring(trigger_set(POSITIVES[:2], NEGATIVES[:2]))
    shutil.rmtree(suite.root / "scenarios/level-2")
    assert bring(trigger_set(POSITIVES[:2], NEGATIVES[:2]), "--split").code == 4
    assert bring(trigger_set(POSITIVES, NEGATIVES), "--split").code == 0
    assert {each.prompt for each in imported(suite, "reserve")} == {*POSITIVES[2:], *NEGATIVES[2:]}


def test_a_near_copy_of_a_reserve_prompt_does_not_join_the_run_set(suite, bring):
    suite.pair("cache", folder="reserve")
    done = bring(trigger_set(["Please change the architecture of the cache part!"]))
    assert (done.code, imported(suite)) == (2, [])
    assert "would spoil the reserve" in " ".join(done.out.split())


def test_skill_creator_cases_keep_their_files_and_expectations(suite, bring, tmp_path):
    files = {"a.md": b"first", "b.md": b"second", "c.pdf": b"%PDF\0\xff"}
    for name, data in files.items():
        saved(tmp_path / "pdf/evals/files" / name, data)
    cases = [
        {"prompt": "Help", "files": [f"evals/files/{n}"], "expectations": ["Kind"]} for n in files
    ]
    evals = {"skill_name": "pdf", "evals": cases}
    bring(evals, "--judge", "main", name="pdf/evals/evals.json")
    found = imported(suite)
    assert {file.data for each in found for file in each.start().values()} == set(files.values())
    assert [each.require[0].check.rubric for each in found] == ["Kind"] * 3
    assert "already has 3 cases" in bring(evals, name="pdf/evals/evals.json").out


def test_a_suite_with_no_trigger_takes_unlabelled_rows_with_their_data(suite, bring):
    suite.configure(behaviour={"trigger": None, "require": [{"matches": "Done"}]})
    bring("question,expected\nIs it late?,yes\n", name="t.csv")
    [scenario] = imported(suite)
    assert (scenario.side, scenario.data) == ("positive", {"expected": "yes"})


@pytest.mark.parametrize("args", [("--level", 7), ("--fixture", "ap"), ("--judge", "none")])
def test_a_name_that_the_suite_lacks_changes_nothing(suite, bring, args):
    before = files_in(suite.root)
    assert (bring(trigger_set(POSITIVES), *args).code, files_in(suite.root)) == (2, before)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.text().filter(str.strip) | st.sampled_from(["no", "1.10", "~", "a: b\n  c ", "- x"]))
def test_any_prompt_survives_its_pair_file(suite, prompt):
    batch = PairFiles(load(suite.root, inbox=True))
    draft = Draft(source="imported", unpaired="alone", positive=DraftSide(prompt))
    paths = {batch.add(draft, "scenarios", LevelId("", 1)) for _ in range(2)}
    found = [pair.scenarios[0].prompt for pair in batch.parsed().pairs if pair.path in paths]
    assert found == [prompt, prompt]


KILLED = """
import os, pathlib, signal, sys
from ladder.cli.main import main
left, replace = int(sys.argv.pop(1)), pathlib.Path.replace
def dying(self, target):
    global left
    left -= 1
    return replace(self, target) if left >= 0 else os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.replace = dying
main()
"""


def test_a_kill_at_any_write_leaves_the_old_suite_or_the_new(suite, tmp_path):
    source = saved(tmp_path / "set.json", trigger_set(POSITIVES[:1], NEGATIVES[:1]))
    states = []
    for writes in count():
        root = shutil.copytree(suite.root, tmp_path / str(writes))
        args = [str(writes), "--suite", root, "import", source, "--level", "1"]
        code = subprocess.run([sys.executable, "-c", KILLED, *args], capture_output=True).returncode
        seen = load(root).files
        with edits.editing(root):
            assert load(root).files == seen
        states.append(files_in(root))
        if code >= 0:
            break
    assert (code, writes) == (0, 4)
    # Until a file has changed, the journal cannot be told from one whose edit was undone.
    assert states[0] == states[1] == files_in(suite.root) != states[-1]
    assert all(state == states[-1] for state in states[2:])
