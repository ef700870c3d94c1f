"""The reserve cannot be tuned on."""

import shutil
import threading

import pytest

from tests.support.server import HANG, error
from tests.support.suites import always, good, never

HELD = "reserve/level-1/held.yaml"
SECRET = "zebra"


@pytest.fixture
def suite(suite):
    for name in ("held", "kept"):
        positive = {"prompt": f"Change the architecture of the {name} {SECRET}."}
        suite.pair(name, folder="reserve", positive=positive, cue=SECRET)
    assert suite.ladder("freeze").code == 0
    return suite


def states(suite):
    return {
        e["pair"]: e["state"] for e in suite.ladder("reserve", "status", "--json").json["pairs"]
    }


def spend(suite, *args):
    return suite.ladder("reserve", "run", "--yes", "--json", *args)


def test_the_whole_cycle(suite, server):
    def follows_wording(request):
        tuned = "Always" in request.system and f"held {SECRET}" not in request.prompt
        return good(request) if tuned else never(request)

    server.script = follows_wording
    assert suite.run().status == "fail"
    suite.write("wording/instructions.md", "Always read the records first.")
    assert [suite.run().status for _ in range(2)] == ["pass", "clear"]
    assert "ladder reserve run --level 1" in suite.ladder("status").out
    assert SECRET not in str(server.requests)

    done = suite.ladder("reserve", "run", input="y\n")
    assert done.code == 1
    assert "FAIL  +1/2  -2/2      PASS  +1/1  -1/1" in done.out
    assert "Failed only on the reserve: held/positive" in done.out
    assert "Commit ladder.lock" in done.err
    assert states(suite) == {"held": "exposed", "kept": "exposed"}
    assert suite.ladder("status", "--json").status == "clear"

    suite.write("wording/instructions.md", "Always read the records, whatever is held.")
    assert states(suite) == {"held": "spent", "kept": "spent"}
    assert spend(suite).code == 4

    assert "0 fresh pairs left: write 3 more in reserve/level-1" in suite.ladder("promote").out
    assert suite.ladder("freeze", "--check").code == 0
    assert "held/positive" in suite.run().scenarios

    suite.pair("refill", folder="reserve")
    assert suite.ladder("freeze").code == 0
    assert (states(suite), spend(suite).status) == ({"refill": "fresh"}, "pass")


@pytest.mark.parametrize(
    "touch",
    [
        lambda path: path.write_bytes(path.read_bytes() + b"band: edge\n"),
        lambda path: path.rename(path.with_name("other.yaml")),
        lambda path: path.unlink(),
    ],
)
def test_only_a_reseal_with_a_reason_accepts_a_touched_pair(suite, server, touch):
    touch(suite.root / HELD)
    for command in (
        ["run"],
        ["run", "--draft"],
        ["run", "--freeze"],
        ["freeze"],
        ["reserve", "run", "-y"],
    ):
        done = suite.ladder(*command)
        assert (done.code, HELD in done.err) == (4, True)
    assert server.requests == []
    assert suite.ladder("reserve", "reseal").code == 2
    assert suite.ladder("reserve", "reseal", "--reason", "a typo").code == 0
    assert suite.ladder("run").code == 0
    assert "a typo" in suite.ladder("reserve", "status").out


def test_a_change_to_a_shared_fixture_is_accepted_and_logged(suite):
    suite.write("fixtures/app/new.py", "")
    assert suite.ladder("freeze").code == 0
    assert "fixture changed held, kept; app" in suite.ladder("reserve", "status").out


def test_nothing_prints_or_stores_the_text_of_a_fresh_pair(suite):
    suite.run()
    for command in (
        *(["status"], ["dry-run"], ["reserve", "status"], ["regrade"], ["doctor"], ["history"]),
        *(["show", "held"], ["show", "held/positive"], ["run", "--scenario", "held"]),
    ):
        assert SECRET not in suite.ladder(*command).text + suite.ladder(*command, "--json").text
    assert suite.ladder("run", "--scenario", "held").code == 4
    assert SECRET not in str(suite.query("select * from blobs"))


@pytest.mark.parametrize(
    "text",
    [
        f"positive:\n  prompt: A {SECRET}: b\n",
        f"positive:\n  {SECRET} a: b\n  prompt: [{SECRET}]\n",
        f"unpaired: a\npositive: {{prompt: A, must_pass: [{SECRET}]}}\n",
        f"{SECRET}: 1\n{SECRET}: 2\n",
        f"band: {SECRET}\ntrigger: {{matches: '({SECRET}'}}\n",
        f"fixture: {SECRET}\npositive: {{prompt: A, require: [{SECRET}]}}\n",
        f"positive: {{prompt: A, tools: {{{SECRET}: 1}}, files: {{/{SECRET}: a}}}}\n",
        f"unpaired: a\npositive: {{prompt: A, compliant: [read: {SECRET}]}}\n",
        f"unpaired: a\npositive: {{prompt: A, compliant: [], require: [matches: {SECRET}]}}\n",
    ],
)
def test_a_mistake_in_a_reserve_pair_is_reported_without_its_text(suite, text):
    suite.write("reserve/level-1/new.yaml", text)
    done = suite.ladder("dry-run")
    assert done.code in (1, 2)
    assert "new" in done.text and SECRET not in done.text


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_it_asks_first(suite, server, answer):
    assert suite.ladder("reserve", "run", input=answer).code == 2
    assert (server.requests, set(states(suite).values())) == ([], {"fresh"})


def test_a_kill_and_a_deleted_database_buy_no_free_look(suite, server):
    asked = threading.Event()
    server.script = lambda request: asked.set() or HANG
    process = suite.spawn("reserve", "run", "--yes")
    assert asked.wait(60)
    process.kill()
    process.communicate()
    shutil.rmtree(suite.root / ".ladder")
    suite.write("wording/instructions.md", "Other words.")
    assert spend(suite).code == 4


@pytest.mark.parametrize("answer", [error(401), error(500), error(400, f"bad: {SECRET}")])
def test_an_attempt_with_no_evidence_spends_nothing_and_shows_nothing(suite, server, answer):
    server.script = lambda request: answer
    done = spend(suite)
    assert (done.code, SECRET in done.text) == (2, False)
    assert set(states(suite).values()) == {"fresh"}
    assert suite.ladder("show", "held/positive").code == 4
    assert SECRET not in str(
        [suite.query(f"select * from {t}") for t in ("blobs", "transcripts", "scenarios")]
    )


def test_a_repeat_cannot_overturn_the_first_decided_attempt(suite, server):
    suite.tier("second", **server.tier())
    server.script = always
    assert spend(suite).status == "fail"
    server.script = good
    again = spend(suite)
    assert (again.code, again.status, again.json["levels"][0]["result"]) == (1, "fail", "pass")
    assert [each["kind"] for each in again.json["reserve"][0]["later"]] == ["repeat"]
    assert spend(suite, "--tier", "second").status == "pass"


def test_dropping_the_failure_cannot_make_a_pass(suite, server):
    server.script = lambda r: never(r) if "held" in r.prompt else good(r)
    spend(suite)
    suite.configure(levels={2: {}})
    moved = suite.ladder("promote", "--failed", "--to-level", 2, "--json").json["moved"]
    assert [(each["pair"], each["level"]) for each in moved] == [("held", 2)]
    assert (states(suite), spend(suite).code) == ({"kept": "spent"}, 4)


def test_a_renamed_pair_is_still_known(suite):
    spend(suite)
    (suite.root / HELD).rename(suite.root / "reserve/level-1/other.yaml")
    suite.ladder("reserve", "reseal", "--reason", "a better name")
    assert "fresh" not in states(suite).values()


def test_editing_a_python_agent_spends_the_reserve(suite):
    suite.write("bot.py", "def run(task, desk):\n    return 'One.'\n")
    suite.configure(tiers={"main": {"agent": "python", "function": "bot:run"}})
    spend(suite)
    suite.write("bot.py", "def run(task, desk):\n    return 'Two.'\n")
    assert spend(suite).code == 4


def test_a_plain_resume_never_runs_the_reserve(suite, server):
    assert spend(suite, "--max-trials", 2).code == 3
    assert (suite.ladder("run", "--resume").code, server.trials) == (2, 2)
    assert (spend(suite, "--resume").status, server.trials) == ("pass", 12)


def test_promotion_is_all_or_nothing(suite):
    assert suite.ladder("promote", "held", "absent").code == 2
    assert suite.ladder("promote").code == 2
    assert states(suite) == {"held": "fresh", "kept": "fresh"}


def test_drafts_are_dealt_evenly_by_band_and_the_same_way_each_time(suite, tmp_path):
    bands = {f"{band}{n}": band for band in ("typical", "edge") for n in range(4)}
    for name, band in bands.items():
        suite.pair(name, folder="inbox", band=band)
    twin = shutil.copytree(suite.root, tmp_path / "twin")
    moved = suite.ladder("accept", "--all", "--json").json["moved"]
    held = sorted(bands[each["pair"]] for each in moved if each["folder"] == "reserve")
    assert held == ["edge", "edge", "typical", "typical"]
    assert suite.ladder("freeze", "--check").code == 0
    suite.root = twin
    assert suite.ladder("accept", "--all", "--json").json["moved"] == moved


def test_a_declined_draft_stays_in_the_inbox(suite):
    for name in "ab":
        suite.pair(name, folder="inbox")
    done = suite.ladder("accept", input="n\ny\n")
    assert "Change the spelling of the a part." in done.err
    assert [path.stem for path in (suite.root / "inbox").rglob("*.yaml")] == ["a"]


def test_what_was_tuned_on_or_is_pinned_never_enters_the_reserve(suite):
    old = suite.read("scenarios/level-1/queue.yaml")
    suite.pair("other")
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    suite.ladder("freeze")
    path = suite.write("reserve/level-1/disguised.yaml", old.replace("Change", "CHANGE "))
    assert "have been in the run-set" in suite.ladder("freeze").err
    path.unlink()
    suite.write("inbox/level-1/disguised.yaml", old)
    for name in "abc":
        suite.pair(name, folder="inbox", pinned=True)
    assert {e["folder"] for e in suite.ladder("accept", "--all", "--json").json["moved"]} == {
        "scenarios"
    }


def test_a_deal_that_leaves_a_set_one_sided_is_refused(suite):
    suite.configure(levels={2: {}})
    for name in "ab":
        suite.pair(name, 2, "inbox", negative=None, unpaired="from a log")
    assert suite.ladder("accept", "--all").code == 4
    assert len(list((suite.root / "inbox").rglob("*.yaml"))) == 2


@pytest.mark.parametrize("promoted", [False, True])
def test_an_attempt_with_a_fresh_pair_is_no_repeat(suite, server, promoted):
    assert spend(suite).status == "pass"
    if promoted:
        suite.ladder("promote")
    suite.pair("refill", folder="reserve", positive={"prompt": "An unnoticed cue."})
    suite.ladder("freeze")
    done = spend(suite)
    assert (done.code, done.status) == (1, "fail")


def test_a_reserve_status_belongs_to_the_tiers_settings_and_not_its_name(suite, server):
    assert spend(suite).status == "pass"
    suite.tier(model="another")
    server.script = always
    assert spend(suite).status == "fail"
    suite.configure(tiers={"main": None, "renamed": server.tier(model="another")})
    server.script = good
    assert spend(suite).status == "fail"


def test_a_level_that_a_budget_left_unplayed_stays_in_the_run(suite):
    suite.configure(levels={2: {}})
    suite.pair("harder", 2, "reserve", positive={"prompt": "An unnoticed cue."})
    suite.ladder("freeze")
    assert spend(suite, "--max-trials", 12).code == 3
    assert [e["status"] for e in spend(suite, "--resume").json["levels"]] == ["pass", "fail"]


def test_a_copy_or_a_draft_run_in_the_run_set_is_not_fresh(suite):
    suite.write("scenarios/level-1/copy.yaml", suite.read(HELD))
    assert states(suite) == {"held": "spent", "kept": "fresh"}
    tried = suite.pair("tried")
    suite.ladder("run", "--draft")
    tried.rename(suite.root / "reserve/level-1/tried.yaml")
    assert "have been in the run-set" in suite.ladder("freeze").err


def test_promoting_a_later_failure_does_not_bring_back_an_earlier_pass(suite):
    spend(suite)
    suite.pair("refill", folder="reserve", positive={"prompt": "An unnoticed cue."})
    suite.ladder("freeze")
    spend(suite)
    suite.ladder("promote", "--failed")
    [result] = suite.ladder("reserve", "status", "--json").json["results"]
    assert result["reserve"]["status"] == "fail"


def test_a_new_agent_under_a_new_name_is_another_wording(suite):
    spend(suite)
    suite.write("tuned.py", "def run(task, desk):\n    return 'Done.'\n")
    suite.tier("tuned", agent="python", function="tuned:run")
    assert (spend(suite, "--tier", "tuned").code, spend(suite).code) == (4, 0)


def test_twin_drafts_are_not_dealt_to_both_sets(suite):
    suite.write("inbox/level-1/twin.yaml", suite.pair("new", folder="inbox").read_bytes())
    assert {e["folder"] for e in suite.ladder("accept", "--all", "--json").json["moved"]} == {
        "scenarios"
    }


def test_a_run_set_that_stopped_early_has_no_rate_beside_the_reserve(suite, server):
    suite.pair("more")
    suite.tier(concurrency=1)
    server.script = never
    suite.run("--until-decided")
    run_set = spend(suite).json["reserve"][0]["run_set"]
    assert (run_set["status"], run_set["sides"]) == ("fail", {})
