"""The dry run of many behaviours, and what it finds in the skills themselves."""

import shutil

import pytest

from ladder.engine.trial import TrialRunner
from tests.support.skills import router, skill_file, skills_suite, statuses

SOUND = "name: notes\ndescription: Takes minutes.\n"


@pytest.fixture
def skills(suite, server):
    server.script = router()
    return skills_suite(suite, reserve=1)


def write_skill(suite, front=SOUND, body="The steps.", folder="skills/notes"):
    suite.write(f"wording/{folder}/SKILL.md", f"---\n{front}---\n{body}\n")


def findings(suite, *args):
    done = suite.ladder("dry-run", "--json", *args)
    assert done.code == 0
    return done.json["findings"]


def negative(suite, path, **keys):
    sides = {"positive": {"prompt": "Send a bill."}, "negative": {"prompt": "Go.", **keys}}
    suite.write(path, sides)


@pytest.mark.parametrize(
    ("front", "said"),
    [
        ("description: Minutes.\n", "has no `name`"),
        ("name:\ndescription: Minutes.\n", "`name` must be text"),
        ("name: Notes\ndescription: Minutes.\n", "lower-case"),
        ("name: my--notes\ndescription: Minutes.\n", "single hyphens"),
        ("name: minutes\ndescription: Minutes.\n", "not that of its folder, notes"),
        (f"name: notes\ndescription: {'x' * 1025}\n", "`description` has 1,025 characters"),
        ("name: notes\ndescription: Use when: asked\n", "`description` is not valid YAML"),
        (f"{SOUND}compatibility: {'x' * 501}\n", "shorten it to 500"),
        (f"{SOUND}metadata: mine\n", "must be a map"),
    ],
    ids=lambda text: text[:30],
)
def test_a_breach_of_the_specification_is_a_finding(suite, front, said):
    write_skill(suite, front)
    [found] = findings(suite)
    assert found["rule"] == "specification" and said in found["message"]


def test_the_fields_that_clis_add_and_names_in_any_script_are_no_fault(suite):
    added = "argument-hint: [from] [to]\nallowed-tools: [Read]\nmodel: opus\nuser-invocable: true\n"
    write_skill(suite, f"{SOUND}{added}metadata:\n  short-description: Minutes\n")
    write_skill(suite, f"name: 議事録\ndescription: {'x' * 1024}\n", folder="skills/議事録")
    assert findings(suite) == []


def test_only_a_link_to_a_missing_file_of_the_skills_own_is_a_finding(suite):
    sound = (
        "[a](./guide/my%20notes.md#top) [b](guide/) [c](#top) [d](https://example.com/a.md) "
        "[e](url) [f](docs/api.md) [g](../other/SKILL.md) [h](guide/{name}.md) `[i](code.md)`\n"
        "```\n[j](fenced.md)\n```\n"
    )
    dead = "[a](FORMS.md) ![b](assets/logo.png) [c][ref] [d](FORMS.md#again)\n\n[ref]: guide/old.md"
    write_skill(suite, body=sound + dead)
    suite.write("wording/skills/notes/guide/my notes.md", "Text.")
    named = [each["message"].split()[3] for each in findings(suite)]
    assert named == ["FORMS.md,", "assets/logo.png,", "guide/old.md,"]


def test_twins_are_named_and_stop_no_other_behaviour(skills):
    words = "Use for any question about a bill, a charge or the tax on an order"
    skills.write("wording/skills/billing/SKILL.md", skill_file("billing", words))
    write_skill(skills, f"name: notes\ndescription: {words} today\n")
    write_skill(skills, "name: hiring\ndescription: Jobs.\n", folder="plugins/kit/skills/hiring")
    found = [(each["rule"], {each["skill"], each["other"]}) for each in findings(skills)]
    assert found == [("duplicate", {"hiring", "kit:hiring"}), ("similar", {"billing", "notes"})]
    assert [each["rule"] for each in findings(skills, "--behaviour", "billing")] == ["similar"]
    ran = {each["behaviour"]: each["status"] for each in skills.run("--reps", 1).json["levels"]}
    assert ran == {"billing": "pass", "shipping": "pass", "hiring": "not_run"}


def test_an_unreadable_skill_contradicts_only_its_own_behaviour(skills):
    skills.write("wording/skills/billing/SKILL.md", "No front matter.")
    done = skills.ladder("dry-run", "--json")
    counts = [(each["name"], len(each["contradictions"])) for each in done.json["behaviours"]]
    assert (done.code, counts) == (1, [("billing", 1), ("hiring", 0), ("shipping", 0)])
    assert [(e["skill"], e["rule"]) for e in done.json["findings"]] == [("billing", "unreadable")]
    played = statuses(skills.run("--reps", 1))
    assert (played["hiring"], played["shipping"]) == ("pass", "pass")


def test_skills_are_read_before_there_is_a_pair_and_one_fault_takes_one_line(skills):
    for folder in ("scenarios", "reserve"):
        shutil.rmtree(skills.root / folder)
    skills.write("wording/skills/draft/SKILL.md", "No front matter.")
    for name in ("notes", "maps"):
        write_skill(skills, f"description: All {name}.\n", folder=f"skills/{name}")
    done = skills.ladder("dry-run")
    assert done.code == 0
    assert "draft: skills/draft/SKILL.md: has no front matter" in done.out
    assert "maps, notes: the front matter has no `name`" in done.out
    assert "No pair to try: billing, shipping, hiring." in done.out


@pytest.mark.parametrize(("owner", "said"), [("shiping", "no such"), ("notes", "disable-model")])
def test_a_belongs_to_that_no_model_could_use_is_refused(skills, server, owner, said):
    write_skill(skills, f"{SOUND}disable-model-invocation: true\n")
    negative(skills, "scenarios/billing/level-1/odd.yaml", belongs_to=owner)
    [found] = skills.ladder("dry-run", "--json").json["contradictions"]
    assert found.startswith("billing/odd/negative: `belongs_to` names no skill") and said in found
    assert (skills.run().code, server.requests) == (4, [])


def test_a_reserve_pairs_belongs_to_is_not_printed(skills):
    negative(skills, "reserve/billing/level-1/odd.yaml", belongs_to="unheard-of")
    done = skills.ladder("dry-run", "--json")
    assert (done.code, "unheard-of" in done.text) == (1, False)


def test_a_skills_pairs_need_no_steps_unless_more_is_required(skills):
    negative(skills, "scenarios/billing/level-1/odd.yaml", require=[{"matches": "Gone"}])
    result = skills.ladder("dry-run", "--json").json
    outcomes = {
        row["id"]: [each["outcome"] for each in row["plays"] if each["agent"] == "compliant"]
        for row in result["scenarios"]
    }
    assert outcomes.pop("billing/odd/negative") == []
    assert list(outcomes.values()) == [["pass"]] * 19
    assert result["notices"] == ["No compliant transcript: billing/odd/negative."]


def test_written_steps_are_played_though_the_pair_is_like_others(skills):
    negative(skills, "scenarios/billing/level-1/odd.yaml", compliant=[{"read": "absent.md"}])
    [found] = skills.ladder("dry-run", "--json").json["contradictions"]
    assert "there is no file absent.md" in found


def test_many_skills_fit_a_screen_and_pairs_that_are_alike_are_played_once(suite, monkeypatch):
    skills_suite(suite, [f"skill-{number}" for number in range(20)], pairs=6)
    shutil.rmtree(suite.root / "wording/skills/skill-7")
    plays, play = [], TrialRunner.play
    monkeypatch.setattr(TrialRunner, "play", lambda *args: plays.append(1) or play(*args))
    lines = suite.ladder("dry-run").out.splitlines()
    assert lines[0].startswith("14 contradictions")
    assert lines[1].startswith("skill-7: ") and len(lines) < 20
    assert lines[-1] == "Next: ladder dry-run --behaviour skill-7"
    assert len(plays) == 20 * 5
