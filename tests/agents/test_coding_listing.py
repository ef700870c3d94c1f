"""Both real CLIs against a scripted model: a description that was not sent is never tested."""

import re

import pytest

from ladder.agents import listing
from ladder.core import rules
from ladder.core.agent import Skill, Wording
from ladder.core.files import beneath
from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import on, skill
from tests.support.suites import SuiteOnDisk

pytestmark = pytest.mark.clis
LONG = "Use it for a change of design. " * 30 + "The last words."


@pytest.fixture
def suite(cli):
    """Its listing is over budget: `brief` is sent whole, and `wordy` is not."""
    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, "retries": 0, **cli.settings()})
    suite.configure(levels={1: {"reps": 1}})
    if cli.kind == "codex":
        suite.tier(config=cli.settings()["config"] | {"model_context_window": 25_000})
    else:
        suite.tier(model="claude-sonnet-4-6")
    described = {"brief": "Use it briefly.", "crowd": "Fills the list. " * 60, "wordy": LONG}
    for name, description in described.items():
        suite.write(
            f"wording/skills/{name}/SKILL.md", skill(name, description).files["SKILL.md"].data
        )
    return suite


def aim(suite, cli, name):
    suite.configure(behaviour={"trigger": {"skill": name}})
    cli.server.scripts["architecture of"] = [cli.use_skill(name), Turn("Done.")]


def test_a_listing_over_budget_stops_the_run_unpaid_and_names_a_budget_that_holds_it(suite, cli):
    aim(suite, cli, "wordy")
    said = " ".join(suite.ladder("run", "--freeze").text.split())

    assert cli.server.requests == []
    assert re.search(r"wordy was not sent whole: .* over budget by [1-9][\d,]+ characters", said)

    suite.tier(skill_budget=int(re.search(r"skill_budget = (\d+)", said)[1]))
    assert suite.run().status == "pass"
    assert LONG in cli.server.seen


def test_the_pairs_of_a_skill_that_was_sent_whole_still_run_and_record_what_was_lost(suite, cli):
    aim(suite, cli, "brief")
    prompts = {"positive": {"prompt": "Be wordy."}, "negative": {"prompt": "Be not wordy."}}
    suite.pair("a-lost", trigger={"skill": "wordy"}, **prompts)
    done = suite.ladder("run", "--freeze")

    outcomes = suite.query("select scenario, outcome, cause from trials order by scenario")
    assert [tuple(each.values()) for each in outcomes] == [
        ("a-lost/negative", "unknown", "not_loaded"),
        ("a-lost/positive", "unknown", "not_loaded"),
        ("queue/negative", "pass", None),
        ("queue/positive", "pass", None),
    ]
    assert (done.code, "over budget by" in " ".join(done.text.split())) == (3, True)
    assert "wordy." not in cli.server.seen and LONG not in cli.server.seen
    shown = " ".join(suite.ladder("show", "queue/positive").out.split())
    assert re.search(r"not sent whole: [\w, ]*wordy", shown)
    assert "skill wordy" not in shown


@on("claude")
def test_another_skills_lost_description_stops_nothing(suite, cli):
    aim(suite, cli, "brief")
    assert suite.run().status == "pass"


def test_a_trials_own_log_is_checked_when_nothing_was_foreseen(suite, cli, monkeypatch):
    monkeypatch.setattr(listing, "_ALWAYS_FITS", 10_000)
    aim(suite, cli, "wordy")
    assert "wordy was not sent whole" in " ".join(suite.ladder("run", "--freeze").text.split())


def test_a_description_over_the_cap_is_lost_and_one_with_markup_or_lines_is_not(cli):
    skills = (
        skill("long", "word " * 320),
        skill("marked", 'Use <b> & "é" for  C++.'),
        skill("later", front=f"when_to_use: {'word ' * 320}\nmetadata:\n  short-description: Hm\n"),
    )
    text = "---\nname: lines\ndescription: |\n  One line.\n  - two: lines\n---\nBody."
    lines = Skill("lines", "One line.\n- two: lines", "", playing.tree({"SKILL.md": text}))
    inner = skill("release", "word " * 320, plugin="kit")
    plugin = playing.tree({".claude-plugin/plugin.json": '{"name": "shop"}'})
    plugin |= beneath("skills/release", inner.files)
    transcript = cli.play(wording=Wording(skills=(*skills, lines, inner), plugins={"kit": plugin}))

    cap, long = ("1,024", {"long"}) if cli.kind == "codex" else ("1,536", {"long", "later"})
    lost = transcript.proof.lost
    assert {name.removeprefix("shop:") for name in lost} == {*long, "release"}
    assert all(f"at {cap} characters; shorten it" in why for why in lost.values())
    # A plugin's skill is checked by either name.
    for name in ("release", "shop:release"):
        assert "shorten it" in str(rules.invalid_trial(transcript, None, [name]))
    assert rules.invalid_trial(transcript, None, ["lease"]) is None


@on("codex")
def test_a_skill_that_codex_has_no_room_to_name_is_lost_and_not_broken(cli, monkeypatch):
    settings = cli.settings() | {"skill_budget": 200}
    monkeypatch.setattr(cli, "settings", lambda: settings)
    transcript = cli.play(wording=Wording(skills=(skill("release"),)))

    assert "release/SKILL.md" not in cli.server.seen
    assert transcript.ending.kind == "done"
    assert "over budget by" in transcript.proof.lost["release"]


@on("claude")
def test_a_trial_that_within_ended_says_so_and_one_of_cut_replies_is_unknown(suite, cli):
    aim(suite, cli, "brief")
    suite.configure(behaviour={"within": 3})
    cli.server.scripts["architecture of"] = [cli.use_skill("brief")]
    cli.server.scripts["spelling of"] = [Turn("I will", stop="max_tokens")]

    assert suite.run().status == "inconclusive"
    assert "Ended by `within`, after turn 3" in suite.ladder("show", "queue/positive").out
    assert "UNKNOWN" in suite.ladder("show", "queue/negative").out


@on("codex")
@pytest.mark.parametrize(("more", "said"), [(9, "skill_budget = 40000`"), (11, "no budget holds")])
def test_no_budget_above_the_highest_is_advised(suite, cli, more, said):
    # Codex is slow to find each skill. It counts bytes, so a few with wide letters fill its list.
    for each in (skill(f"s{number}", "𠀀" * 950) for number in range(more)):
        suite.write(f"wording/skills/{each.name}/SKILL.md", each.files["SKILL.md"].data)
    aim(suite, cli, "wordy")
    assert said in " ".join(suite.ladder("run", "--freeze").text.split())
