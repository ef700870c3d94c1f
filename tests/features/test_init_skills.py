"""`init --skills`, `init --instructions`, and `import` in a suite of many behaviours."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from ladder.files import yaml
from ladder.suite.load import load
from ladder.suite.sharing import SharedTasks
from tests.support.evals import files_in, saved, trigger_set
from tests.support.skills import SKILLS, prompt, router, skill_file, statuses
from tests.support.suites import ladder

TOPICS = ("refunds", "invoices", "deadlines", "contracts", "parcels", "salaries")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def asks(name, count=2):
    return [
        f"{prompt(name, number)} It is on {topic}." for number, topic in enumerate(TOPICS[:count])
    ]


def skill(folder, rows=None):
    saved(Path(folder, "SKILL.md"), skill_file(Path(folder).name))
    if rows:
        saved(Path(folder, "evals/trigger_eval.json"), rows)


def shelf(names=SKILLS):
    for name in names:
        skill(f"skills/{name}", trigger_set(asks(name)))


def run_on(server):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.tier().items())
    with Path("ladder.toml").open("a", encoding="utf-8") as file:
        file.write(f"[tiers.scripted]\n{keys}")
    return ladder("run", "--freeze", "--tier", "scripted", "--json")


def prompts(side, folder="scenarios"):
    found = {}
    for each in (each for pair in load().pairs_in(folder) for each in pair.scenarios):
        if each.side == side:
            found.setdefault(each.level_id.behaviour, set()).add(each.prompt)
    return found


def delivered():
    return {each.name: each.plugin for each in load().wording.skills}


def test_two_commands_give_each_skill_a_status_and_play_each_prompt_once(server):
    shelf()
    assert ladder("init", "--skills", "skills").out.endswith("Next: ladder run --freeze\n")
    server.script = router(shipping=None)
    assert statuses(run_on(server)) == {"billing": "pass", "hiring": "pass", "shipping": "fail"}
    assert sum(request.turn == 1 for request in server.requests) == 6 * 3
    assert all(each.stop_when_decided for each in load().behaviours.values())


def test_a_lone_positive_borrows_the_nearest_positive_of_a_sibling():
    skill("s/billing", trigger_set(["Refund the late parcel", "Send this month's invoice"]))
    skill("s/hiring", trigger_set(["Draft an offer", "Refund the late parcel"]))
    skill("s/shipping", trigger_set(["Print a label", "Where is the late parcel?"]))
    ladder("init", "--skills", "s")
    pair = next(each for each in load().pairs if each.name == "billing/refund-late-parcel")
    negative = pair.scenarios[1]
    assert (negative.prompt, negative.belongs_to) == ("Where is the late parcel?", "shipping")
    assert not any(prompts("negative")[name] & own for name, own in prompts("positive").items())


def test_a_negative_that_is_a_siblings_positive_belongs_to_it_and_is_not_held_out_alone():
    own = trigger_set(["Pay my parcel"], ["Track  my parcel", "Sing"])
    skill("s/billing", own)
    held = trigger_set(["Track my parcel", "Weigh the box"], ["Dance"], split="test")
    skill("s/shipping", trigger_set(["Print a label"], ["Hum"]) + held)
    assert "1 held-out case joined the run-set" in ladder("init", "--skills", "s").out
    owners = {(s.prompt, s.belongs_to) for s in load().scenarios() if s.id.startswith("billing")}
    assert owners == {("Pay my parcel", ""), ("Track my parcel", "shipping"), ("Sing", "")}
    assert prompts("positive", "reserve") == {"shipping": {"Weigh the box"}}
    assert ladder("freeze").code == 0


@pytest.mark.parametrize("crossed", [False, True])
def test_a_split_keeps_each_task_on_one_side_in_short_chains(crossed):
    names = [*SKILLS, "legal"]
    for name in [*names, "rare"]:
        skill(f"skills/{name}")
    ladder("init", "--skills", "skills")
    saved(Path("sets/rare-triggers.json"), trigger_set(["Do a rare thing"]))
    for name, other in zip(names, [*names[1:], names[0]], strict=True):
        rows = trigger_set(asks(name, 6), asks(other, 6) * crossed)
        saved(Path(f"sets/{name}-triggers.json"), rows)
    done = ladder("import", "sets", "--level", 1, "--split")
    assert "too few cases to hold any out of rare" in done.out
    suite = load()
    held, sharing = suite.pairs_in("reserve"), SharedTasks(suite, "reserve")
    assert set(prompts("positive", "reserve")) == set(prompts("negative", "reserve")) == {*names}
    assert not any(sharing.with_(pair) for pair in suite.pairs_in("scenarios"))
    assert max(len(sharing.drawn_along([pair])) for pair in held) < len(held) / 2
    assert not any(topic in pair.name for pair in held for topic in TOPICS)
    assert ladder("freeze").code == 0


def test_again_it_adds_new_skills_and_changes_nothing_else():
    shelf()
    Path("skills/notes").mkdir()  # So that each skill is listed by itself.
    ladder("init", "--skills", "skills")
    config = Path("ladder.toml")
    text = config.read_text("utf-8").replace("reps = 3 ", "reps = 5 # Mine.\n#")
    text = text.replace('"skills/billing",', '"skills/billing", # Ours.\n')
    saved(config, text.replace("\n", "\r\n"))
    next(Path("scenarios/billing").rglob("*.yaml")).unlink()
    before = files_in(Path())
    assert "Nothing was changed" in ladder("init", "--skills", "skills").out
    assert files_in(Path()) == before
    shelf(["legal"])
    assert ladder("init", "--skills", "skills", "--json").json["behaviours"] == ["legal"]
    after = files_in(Path())
    changed = {path for path in after if after[path] != before.get(path) and "legal" not in path}
    assert changed == {"ladder.toml", "ladder.lock"}
    rest = iter(after["ladder.toml"])
    assert all(byte in rest for byte in before["ladder.toml"])
    assert ("legal" in delivered(), len(prompts("negative")["legal"])) == (True, 2)


def test_a_behaviour_that_was_renamed_or_commented_out_is_not_added_again():
    for name in SKILLS:
        skill(f"skills/{name}")
    ladder("init", "--skills", "skills")
    text = Path("ladder.toml").read_text("utf-8").replace("behaviours.billing", "behaviours.pay")
    saved(Path("ladder.toml"), text[: text.index("[behaviours.sh")] + "# [behaviours.shipping]\n")
    assert ladder("init", "--skills", "skills", "--json").json["written"] == []


def test_what_is_bad_is_named_and_the_rest_still_run(server):
    shelf()
    skill("skills/bare")
    saved(Path("skills/torn/SKILL.md"), "No front matter.")
    saved(Path("skills/lower/skill.md"), skill_file("lower"))
    saved(Path("skills/twin/SKILL.md"), skill_file("billing", "Another one."))
    manual = skill_file("deploy", "Ships.\ndisable-model-invocation: true")
    saved(Path("skills/deploy/SKILL.md"), manual)
    saved(Path("skills/deploy/evals/trigger.json"), trigger_set(["Ship it"]))
    saved(Path("skills/hiring/evals/evals.json"), '{"evals": [')
    said = " ".join(ladder("init", "--skills", ".").out.split())
    named = ["torn/SKILL.md: has no front", "lower: it needs", "twin: has the name of skills/bil"]
    named += ["skills/hiring/evals/evals.json: ", "does not invoke it", "yet: bare, deploy."]
    assert [each for each in named if each not in said] == []
    server.script = router()
    assert statuses(run_on(server)) == dict.fromkeys(SKILLS, "pass")


@pytest.mark.parametrize(
    "path",
    [
        "skills/hiring/trigger-eval.json",
        "skills/hiring/tests/triggers.yaml",
        "skills/hiring-workspace/trigger_eval.json",
        "evals/cases/hiring.json",
        "evals/hiring.trigger-eval.json",
        "testing/hiring/evals/evals.json",
    ],
)
def test_an_eval_file_goes_to_the_skill_that_it_lies_in_or_is_named_for(path):
    for name in SKILLS:
        skill(f"skills/{name}")
    saved(Path(path), trigger_set(["Hire"], ["Sing"]))
    ladder("init", "--skills", "skills")
    assert (prompts("positive"), prompts("negative")) == (
        {"hiring": {"Hire"}},
        {"hiring": {"Sing"}},
    )
    assert all(list(each.files) == ["SKILL.md"] for each in load().wording.skills)


def test_a_marketplace_delivers_what_it_lists_and_each_skill_once():
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("shop", "copy")]
    entries += [{"name": "loose", "source": "./", "skills": ["./skills/legal"]}]
    entries += [{"name": "far", "source": {"source": "github", "repo": "a/b"}}]
    saved(Path(".claude-plugin/marketplace.json"), {"plugins": entries})
    for folder in ("shop/skills/billing", "shop/skills/shipping", "copy/skills/billing"):
        skill(f"plugins/{folder}")
    for folder in ("plugins/copy/skills/hiring", "skills/legal", "template"):
        skill(folder)
    assert "from elsewhere: far" in ladder("init", "--skills", ".").out
    assert delivered() == {"billing": "shop", "shipping": "shop", "hiring": None, "legal": None}


@pytest.mark.parametrize("manifest", [False, True])
def test_the_suite_may_lie_among_the_skills_or_in_their_plugin(manifest):
    for name in SKILLS:
        skill(f"skills/{name}" if manifest else name, trigger_set(asks(name)))
    if manifest:
        saved(Path(".claude-plugin/plugin.json"), {"name": "shop"})
    ladder("init", "--skills", ".")
    assert (set(delivered()), all(delivered().values())) == ({*SKILLS}, manifest)
    assert not any(b"refunds" in file.data for file in load().wording.files.values())


def test_one_skill_is_tested_among_those_of_its_siblings_that_can_be_read():
    shelf()
    saved(Path("skills/torn/SKILL.md"), "No front matter.")
    assert "skills/torn/SKILL.md" in ladder("init", "--skill", "skills/billing").out
    assert (set(delivered()), load().many) == ({*SKILLS}, False)
    assert prompts("positive") == {"": {*asks("billing")}}


def test_import_gives_a_case_to_the_skill_it_names_or_else_to_the_behaviour():
    for name in SKILLS:
        skill(f"skills/{name}")
    ladder("init", "--skills", "skills")
    rows = "prompt,should_trigger,skill,owner\nPay,1,billing,\nHire,1,,\nSue,1,legal,\n"
    table = saved(Path("t.csv"), rows + "Post it,0,billing,shipping\n")
    reasons = [e["reason"] for e in ladder("import", table, "-l", 1, "--json").json["skipped"]]
    assert ["--behaviour" in reasons[0], "about legal" in reasons[1]] == [True, True]
    assert "already has 2 cases" in ladder("import", table, "-l", 1, "-b", "hiring").out
    assert prompts("positive") == {"billing": {"Pay"}, "hiring": {"Hire"}}
    assert {s.belongs_to for s in load().scenarios() if s.prompt == "Post it"} == {"shipping"}


def test_a_negative_of_every_skill_is_one_task_of_each():
    for name in SKILLS:
        skill(f"skills/{name}")
    saved(Path("evals/routing.csv"), "prompt,expected_skill\nPay,billing\nHire,hiring\nSing,none\n")
    ladder("init", "--skills", ".")
    assert prompts("negative") == {"billing": {"Hire", "Sing"}, "hiring": {"Pay", "Sing"}}


def test_a_deleted_pairs_number_is_not_given_to_a_reserve_pair(suite):
    rows = trigger_set(["첫째"], ["둘째"])
    suite.ladder("import", saved(Path("a.json"), rows), "--level", 1)
    for path in suite.root.glob("scenarios/level-1/case-*"):
        path.unlink()
    held = saved(Path("holdout.json"), trigger_set(["Fill it"], ["Sing"]))
    added = suite.ladder("import", held, "--level", 1, "--json").json["added"]
    assert [each["id"] for each in added] == ["case-03/positive", "case-04/negative"]
    assert suite.ladder("freeze").code == 0


def test_rules_that_say_what_to_check_become_behaviours():
    rules = """# Rules
- Always run `make test` before you commit. Read `docs/style.md` first.
- Never run `git push --force`.
- Don't run `make deploy` without asking, and you can run `ls`.
- Use `attrs` for records.
```
run `example`
```
"""
    saved(Path("CLAUDE.md"), rules)
    assert "Next: ladder generate" in ladder("init", "--instructions", "CLAUDE.md").out
    suite = load()
    assert suite.wording.instructions == rules
    assert {key: bool(each.trigger) for key, each in suite.behaviours.items()} == {
        "run-make-test": True,
        "read-docs-style-md": True,
        "never-run-git-push-force": False,
    }
    shelf()
    ladder("init", "--skills", "skills", "--instructions", "CLAUDE.md")
    assert (len(load().behaviours), set(delivered())) == (6, {*SKILLS})
    assert ladder("init", "--instructions", saved(Path("AGENTS.md"), "Be kind.")).code == 2
    assert ladder("init", "other", "--instructions", "AGENTS.md").code == 0
    assert load("other").wording.instructions == "Be kind."


def test_schemas_are_short_and_renewed_and_each_pair_finds_its_own():
    shelf()
    ladder("init", "--skills", "skills")
    schemas = list(Path("scenarios/.schemas").iterdir())
    assert sum(len(each.read_bytes().splitlines()) for each in schemas) == 2
    saved(Path("scenarios/.schemas/pair.schema.json"), {"additionalProperties": False})
    ladder("import", saved(Path("t.json"), trigger_set(["Pay"])), "-l", 1, "-b", "billing")
    for pair in load().pairs:
        text = Path(pair.path).read_text("utf-8")
        linked = Path(pair.path).parent / text.splitlines()[0].partition("$schema=")[2]
        Draft7Validator(json.loads(linked.read_bytes())).validate(yaml.parse(text).value)
        assert "belongs_to" in text


@pytest.mark.parametrize("option", [("--skill", "skills/billing"), ("--skills", "skills")])
def test_a_sibling_that_breaks_later_holds_back_no_other_skill(server, option):
    shelf()
    saved(Path("skills/billing/evals/near.json"), trigger_set([], ["Sing"]))
    ladder("init", *option)
    saved(Path("skills/hiring/SKILL.md"), "No front matter.")
    saved(Path("skills/billing-workspace/notes.md"), "Left by skill-creator.")
    server.script = router(hiring=None)
    assert statuses(run_on(server))["billing"] == "pass"


def test_freeze_renews_the_schemas():
    ladder("init")
    old = saved(Path("scenarios/.schemas/pair.schema.json"), {"additionalProperties": False})
    assert (ladder("freeze").code, b"belongs_to" in old.read_bytes()) == (0, True)
