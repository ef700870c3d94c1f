"""`init` on skills and rules as people write them: no answer leaks, and no case changes sides."""

from pathlib import Path

import pytest

from ladder.suite.load import load
from tests.support.evals import saved, trigger_set
from tests.support.skills import skill_file
from tests.support.suites import ladder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def skill(folder, *positives):
    saved(Path(folder, "SKILL.md"), skill_file(Path(folder).name))
    if positives:
        saved(Path(folder, "evals/triggers.json"), trigger_set(positives))


def prompts(side):
    return {each.prompt for each in load().scenarios() if each.side == side}


def test_a_plugin_is_delivered_without_its_eval_files_and_with_what_only_looks_like_one():
    needed = {
        ".claude-plugin/plugin.json": '{"name": "shop", "description": "It should trigger: yes"}',
        "skills/eval/SKILL.md": skill_file("eval"),
        "skills/eval/settings.json": '{"prompt": "Grade this."}',
        "skills/eval/triggers.json": '{"on_insert": "audit"}',
    }
    cases = {
        "skills/eval/references/cases.csv": "query,Should Trigger\nHire,yes\n",
        "skills/eval/trigger-set.csv": "prompt;label\nHire;yes\n",
        "skills/eval-workspace/iteration-1/answer.md": "Hired.",
        "testing/eval/evals.json": '{"evals": [{"prompt": "Hire"}]}',
        "tests/hire/prompt.md": "Hire",
        "tests/hire/graders/used.md": "It is used.",
    }
    for path, text in (needed | cases).items():
        saved(Path("shop", path), text)
    ladder("init", "--skills", "shop")
    assert set(load().wording.plugins["shop"]) == set(needed)
    with Path("ladder.toml").open("a", encoding="utf-8") as file:
        file.write('[files]\ninclude = ["shop/skills/eval/trigger-set.csv"]\n')
    assert set(load().wording.plugins["shop"]) == {*needed, "skills/eval/trigger-set.csv"}


@pytest.mark.parametrize(
    "path", ["hiring/trigger_eval.json", "hiring/tests/triggers.json", "hiring-workspace/eval.json"]
)
def test_one_skill_gets_its_eval_files_from_outside_evals(path):
    skill("skills/hiring")
    saved(Path("skills", path), trigger_set(["Hire"], ["Sing"]))
    ladder("init", "--skill", "skills/hiring")
    assert (prompts("positive"), prompts("negative")) == ({"Hire"}, {"Sing"})


@pytest.mark.parametrize("project", [True, False])
def test_the_evals_at_a_repositorys_root_are_found_from_its_hidden_skills_folder(project):
    skill(".claude/skills/hiring")
    saved(Path("evals/hiring.json"), trigger_set(["Hire"], ["Sing"]))
    if project:
        Path(".git").mkdir()
    ladder("init", "--skills", ".claude/skills")
    assert prompts("positive") == ({"Hire"} if project else set())


@pytest.mark.parametrize(
    "own", ["please refund a late parcel!", "Use the billing skill on the late parcel"]
)
def test_a_skill_does_not_borrow_a_negative_that_is_really_its_own(own):
    skill("skills/billing", "Refund the late parcel.")
    skill("skills/shipping", own, "Print a label")
    ladder("init", "--skills", "skills")
    [pair] = (each for each in load().pairs if each.behaviour == "billing")
    assert pair.scenarios[1].prompt == "Print a label"


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_forbidden_command_is_never_made_a_trigger(end):
    rules = """# Rules
- Never, ever run `make deploy`.
- Never edit generated files, or run `make nuke`.
- Do not edit the lock, use `make lock`.
- Only humans run `make release`. CI will run `make e2e`.
- \u274c Run `yarn add x`

**Do not:**
- run `make wipe`

## Never do these
- Run `make drop-db`

## Testing
If you are not sure, run `make test`.
"""
    ladder("init", "--instructions", saved(Path("CLAUDE.md"), rules.replace("\n", end)))
    assert set(load().behaviours) == {"never-run-make-deploy", "run-make-lock", "run-make-test"}


@pytest.mark.parametrize("name", ["bill-dir", "kit:billing", "shop:billing"])
def test_dry_run_refuses_a_name_under_which_a_plugins_skill_would_never_count(name):
    saved(Path("kit/.claude-plugin/plugin.json"), {"name": "shop"})
    saved(Path("kit/skills/bill-dir/SKILL.md"), skill_file("billing"))
    saved(Path("kit/evals/billing.json"), trigger_set(["Pay"], ["Sing"]))
    ladder("init", "--skills", "kit")
    config = Path("ladder.toml")
    saved(config, config.read_text("utf-8").replace('skill = "billing"', f'skill = "{name}"'))
    done = ladder("dry-run")
    wrong = name != "shop:billing"
    assert ("goes by shop:billing" in " ".join(done.out.split()), bool(done.code)) == (wrong, wrong)
