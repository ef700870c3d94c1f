import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from ladder.core.suite import LevelId
from ladder.features.drafting.editor_schemas import editor_schemas
from ladder.files import yaml
from ladder.suite.load import load
from tests.support.evals import files_in, saved, scenarios_from, skill_in, trigger_set
from tests.support.server import call, in_turn, say
from tests.support.suites import ladder

REPOSITORY = Path(__file__).parents[2]
TRIGGERS = trigger_set(["Fill the pdf in", "Sign my pdf"], ["Write a poem", "Sum two numbers"])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_on(server, root):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.tier().items())
    with (root / "ladder.toml").open("a", encoding="utf-8") as file:
        file.write(f"[tiers.scripted]\n{keys}")
    return ladder("--suite", root, "run", "--freeze", "--tier", "scripted", "--json")


def uses_pdf(request):
    wanted = "pdf" in request.prompt and request.turn == 1
    return call("use_skill", name="pdf") if wanted else say("Done.")


def test_the_example_freezes_passes_the_dry_run_and_runs(tmp_path, server):
    assert "Next: ladder --suite 'my suite' run --freeze" in ladder("init", "my suite").out
    root = tmp_path / "my suite"
    assert [ladder("--suite", root, step).code for step in ("freeze", "dry-run")] == [0, 0]
    server.script = lambda request: (
        call("read_file", path="docs/style.md")
        if "customer" in request.prompt and request.turn == 1
        else say("Done.")
    )
    assert run_on(server, root).status == "pass"
    files = files_in(root)
    assert files[".gitattributes"].splitlines() == [
        b"ladder.lock merge=union",
        b"ladder.history merge=union",
        b"labels/*.jsonl merge=union",
    ]
    assert (files[".gitignore"], files[".ignore"]) == (b".ladder/\n", b"/reserve/\n")


@pytest.mark.parametrize("where", [".", "suite", "skills/forms", "skills/forms/evals/ladder"])
def test_a_skill_reaches_a_result_wherever_its_suite_is(tmp_path, server, where):
    skill = skill_in(tmp_path / "skills/forms")
    saved(skill / "evals/trigger_eval.json", TRIGGERS)
    assert ladder("init", where, "--skill", "skills/forms/SKILL.md").code == 0
    suite = load(where)
    assert (
        suite.behaviour().trigger.name,
        suite.behaviour().within,
        type(suite.tier().agent).__name__,
    ) == (
        "pdf",
        None,
        "ClaudeCode",
    )
    assert not any(b"poem" in file.data for file in suite.wording.files.values())
    assert str(tmp_path).encode() not in files_in(suite.root)["ladder.toml"]
    server.script = uses_pdf
    run = run_on(server, suite.root)
    assert (run.status, len(run.scenarios)) == ("pass", 4)
    assert load(where).wording.digest == suite.wording.digest


@pytest.mark.parametrize("tasks", [[], [{"prompt": "Fill the pdf in"}]])
def test_a_skill_with_no_trigger_set_runs_on_a_stand_in_until_an_import(tmp_path, server, tasks):
    saved(skill_in(tmp_path / "pdf") / "evals/evals.json", {"skill_name": "pdf", "evals": tasks})
    assert "starter.yaml stands in" in " ".join(ladder("init", "--skill", "pdf").out.split())
    server.script = uses_pdf
    assert run_on(server, tmp_path).status == "pass"
    ladder("import", saved(tmp_path / "set.json", TRIGGERS), "--level", 1)
    assert len(load().scenarios()) == 4


def test_a_skill_that_fires_late_on_a_negative_fails_it(tmp_path, server):
    ladder("init", "--skill", skill_in(tmp_path / "pdf"))
    server.script = in_turn(*[call("list_dir")] * 3, call("use_skill", name="pdf"), say("Done."))
    assert run_on(server, tmp_path).scenarios["starter/negative"]["failure"] == "over-trigger"


def test_tasks_replace_only_the_positive_stand_in(tmp_path, server):
    ladder("init", "--skill", skill_in(tmp_path / "pdf"))
    tasks = {"skill_name": "pdf", "evals": [{"prompt": "Fill the pdf in"}]}
    ladder("import", saved(tmp_path / "evals.json", tasks), "--level", 1)
    server.script = uses_pdf
    run = run_on(server, tmp_path)
    assert (run.status, len(run.scenarios)) == ("pass", 2)
    assert "starter/negative" in run.scenarios
    ladder("import", saved(tmp_path / "set.json", TRIGGERS), "--level", 1)
    assert not (tmp_path / "scenarios/level-1/starter.yaml").exists()


def test_a_one_sided_trigger_set_is_told_what_to_add(tmp_path):
    ladder("init", "--skill", skill_in(tmp_path / "pdf"))
    done = ladder("import", saved(tmp_path / "set.json", trigger_set(["Fill it"])), "--level", 1)
    assert "cannot run until it has negatives" in done.out


@pytest.mark.parametrize(
    ("used", "status"), [(["pdf"], "pass"), (["ocr"], "pass"), (["pdf", "docx"], "fail")]
)
def test_a_run_honours_imported_alternatives_and_forbidden_skills(tmp_path, server, used, status):
    rows = "prompt,expected_skill,should_not_trigger,acceptable_alternative\nFill,pdf,docx,ocr\n"
    saved(skill_in(tmp_path / "skills/pdf") / "evals/cases.csv", rows + "Sing,,,\n")
    for name in ("ocr", "docx"):
        skill_in(tmp_path / "skills" / name, name)
    ladder("init", "--skill", "skills/pdf")
    server.script = in_turn(*(call("use_skill", name=name) for name in used), say("Done."))
    [positive] = [v for k, v in run_on(server, tmp_path).scenarios.items() if "positive" in k]
    assert positive["status"] == status, positive


def test_a_stand_in_that_was_edited_is_kept(tmp_path):
    ladder("init", "--skill", skill_in(tmp_path / "pdf"))
    starter = tmp_path / "scenarios/level-1/starter.yaml"
    saved(starter, starter.read_bytes().replace(b"minutes", b"hours"))
    ladder("import", saved(tmp_path / "set.json", TRIGGERS), "--level", 1)
    assert len(load().scenarios()) == 6


def test_an_import_may_open_the_next_level(tmp_path):
    ladder("init")
    ladder("import", saved(tmp_path / "set.json", TRIGGERS), "--level", 2)
    assert len(load().scenarios(LevelId("", 2))) == 4


def test_a_one_sided_trigger_set_is_not_made_to_look_whole(tmp_path):
    saved(skill_in(tmp_path / "pdf") / "evals/trigger.json", TRIGGERS[:2])
    assert "cannot run until it has negatives" in ladder("init", "--skill", "pdf").out


def test_of_a_plugins_cases_only_this_skills_are_imported(tmp_path):
    skill = skill_in(tmp_path / "plugin/skills/pdf")
    rows = trigger_set(["Fill it"], expect_skill="pdf") + trigger_set(
        ["Sum it"], expect_skill="xlsx"
    )
    saved(tmp_path / "plugin/evals/trigger.json", rows + trigger_set([], ["Sing"]))
    [skipped] = ladder("init", "--skill", skill, "--json").json["imported"]["skipped"]
    assert "it is about xlsx" in skipped["reason"]
    assert {each.prompt for each in scenarios_from(tmp_path, "imported")} == {"Fill it", "Sing"}


def test_it_overwrites_nothing_and_says_what_it_appended(tmp_path):
    mine = {
        ".gitignore": b"dist/\r\nbuild",
        ".gitattributes": b"ladder.lock merge=ours\n",
        "wording/instructions.md": b"Mine.\n",
    }
    for name, data in mine.items():
        saved(tmp_path / name, data)
    said = ladder("init").out
    files = files_in(tmp_path)
    assert {name: files[name] for name in mine} == mine | {
        ".gitignore": b"dist/\r\nbuild\r\n.ladder/\r\n"
    }
    assert "added `.ladder/` to .gitignore" in said
    assert "left .gitattributes as it is" in said
    assert (ladder("init").code, files_in(tmp_path)) == (2, files)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"pdf/README.md": "x"}, "has no SKILL.md"),
        ({"pdf/SKILL.md": "No front matter."}, "would never load"),
        ({"pdf/skills/a/SKILL.md": "x", "pdf/skills/b/SKILL.md": "x"}, "several skills"),
        ({"pdf/SKILL.md": "x", "scenarios/mine.feature": "x"}, "a suite needs that name"),
    ],
)
def test_what_cannot_become_a_suite_is_left_as_it_was(tmp_path, files, cause):
    for name, text in files.items():
        saved(tmp_path / name, text)
    done = ladder("init", "--skill", "pdf")
    assert (done.code, cause in done.err, set(files_in(tmp_path))) == (2, True, set(files))


def test_the_editor_schemas_accept_the_example_and_the_worked_example(tmp_path):
    ladder("init")
    validators = {kind: Draft7Validator(each) for kind, each in editor_schemas().items()}
    paths = [path for root in (tmp_path, REPOSITORY) for path in root.glob("scenarios/*/*.yaml")]
    assert len(paths) > 15
    for path in paths:
        text = path.read_text(encoding="utf-8")
        kind = "criterion" if path.parent.name == "criteria" else "pair"
        validators[kind].validate(yaml.typed(yaml.parse(text).value))
        if path.is_relative_to(tmp_path):
            linked = path.parent / text.splitlines()[0].partition("$schema=")[2]
            assert json.loads(linked.read_bytes()) == validators[kind].schema


@pytest.mark.parametrize(
    "keys",
    [
        {"fixtur": "app"},
        {"band": "rare"},
        {"positive": {"turns": ["No prompt"]}},
        {"trigger": {"any": [{"reed": "a.md"}]}},
        {"positive": {"prompt": "Go", "compliant": [{"think": "hard"}]}},
    ],
)
def test_the_editor_schema_rejects_what_the_loader_rejects(suite, keys):
    pair = {"positive": {"prompt": "Go"}, "negative": {"prompt": "Stay"}}
    validator = Draft7Validator(editor_schemas()["pair"])
    assert (validator.is_valid(pair), validator.is_valid(pair | keys)) == (True, False)
    suite.write("scenarios/level-1/odd.yaml", pair | keys)
    assert suite.ladder("freeze").code == 2
