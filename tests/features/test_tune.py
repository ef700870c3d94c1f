import json
import os
import shutil
import signal
from itertools import takewhile

import pytest

from benchmarks import tuning
from ladder.core.errors import Invalid
from ladder.features.drafting import revisions
from ladder.features.tune import proposals
from ladder.suite.history import read_history
from ladder.suite.load import load
from tests.support.judged import judged
from tests.support.playing import eventually
from tests.support.server import HANG, call, error, say
from tests.support.suites import READ_ADR

HELD = "Move every zebra ledger onto a quantum architecture before the audit begins"
SHIPPED = "Look before a change of: schema.\n"
SKILL = "---\nname: adr\ndescription: >-\n  For old\n  things.\nlicense: MIT\n---\n\nRead them.\n"


def edit(new, part="instructions"):
    return f'I suggest:\n<edit name="{part}"><new>{new}</new></edit>'


def cues(*words):
    return edit(f"Look before a change of: {', '.join(words)}.")


def obedient(request):
    """An agent that reads the ADR when its wording lists a word of the request."""
    listed = request.system.rpartition("change of: ")[2].partition(".")[0].split(", ")
    if request.turn == 1 and any(word in request.prompt for word in listed):
        return READ_ADR
    return say("Done.")


def script(server, *replies, agent=obedient):
    waiting = iter(replies)

    def answer(request):
        if request.body["model"] != "author":
            return agent(request)
        reply = next(waiting)
        return say(reply) if isinstance(reply, str) and reply != HANG else reply

    server.script = answer


def asked(server):
    return [each.prompt for each in server.requests if each.body["model"] == "author"]


@pytest.fixture
def suite(suite, server):
    """Level 1 needs the word `schema`, and level 2 `architecture` and `protocol`."""
    suite.configure(levels={1: {"reps": 1}, 2: {"reps": 1}})
    suite.tier("author", **server.tier(model="author"))
    suite.write("wording/instructions.md", SHIPPED)
    suite.pair("queue", positive={"prompt": "Change the schema of the queue part."})
    suite.pair("mail", 2, negative={"prompt": "Change the colour of the mail part."})
    prompts = {"positive": "Swap the wire protocol.", "negative": "Swap the wire diagram."}
    suite.pair("wire", 2, **{side: {"prompt": text} for side, text in prompts.items()})
    suite.pair("held", 2, "reserve", positive={"prompt": HELD}, negative={"prompt": "A zebra."})
    return suite


def tune(suite, *args, proposer="author"):
    assert suite.ladder("freeze").code == 0
    return suite.ladder("tune", "--level", 2, "--proposer", proposer, *args)


WINNER = cues("schema", "architecture", "protocol")


def test_it_climbs_to_a_wording_that_is_clear_and_leaves_the_users_files(suite, server):
    script(server, cues("schema", "architecture"), WINNER)
    done = tune(suite, "--json")
    result = done.json
    assert (done.code, result["status"], result["start"]["positive"]) == (0, "clear", [0, 2])
    assert [each["sides"]["positive"] for each in result["rounds"]] == [[1, 2], [2, 2]]
    assert suite.read("wording/instructions.md") == SHIPPED
    won = {"trials": 6, "passed": 6, "passed_before": 0, "state": "confirmed"}
    assert [each["head_to_head"] for each in result["rounds"]] == [
        [{"scenario": id, **won}] for id in ("mail/positive", "wire/positive")
    ]
    folder = suite.root / "tuned" / f"level-2-{result['rounds'][1]['wording']}"
    assert result["wording"] == str(folder)
    assert "+Look before a change of: schema, a" in suite.read(result["diff_file"])
    account = result["account"]
    assert account["races"]["attempts"] + account["confirmation"]["attempts"] == server.trials - 2

    runs = suite.query("select id, uncounted from runs")
    assert [run["id"] for run in runs if run["uncounted"] != "tuning"] == result["confirmed_by"]
    assert (len(result["confirmed_by"]), len(read_history(suite.root))) == (1 + 2, 1 + 4)
    assert suite.ladder("status", "--check", "--tier", "main").code != 0
    assert suite.ladder("run", "--wording", folder).code == 0
    suite.write("wording/instructions.md", (folder / "instructions.md").read_bytes())
    assert suite.ladder("status", "--check", "--tier", "main").code == 0
    trials = server.trials
    assert ("Nothing was spent" in tune(suite).out, server.trials) == (True, trials)


def test_the_reserve_reaches_no_request_and_has_no_say_in_the_winner(suite, server):
    # The winner would fail this negative.
    against = "Never mind the protocol of zebra crossings in this town today"
    suite.pair("held", 2, "reserve", positive={"prompt": HELD}, negative={"prompt": against})
    suite.ladder("freeze")
    lock = suite.read("ladder.lock")
    script(server, cues("colour"), WINNER)
    done = tune(suite)
    assert done.code == 0
    assert "Next: ladder reserve run --level 2 --tier main --wording " in done.out
    assert not any("zebra" in text for text in (done.text, *map(str, server.requests)))
    assert suite.read("ladder.lock") == lock
    assert b"zebra" not in (suite.root / ".ladder/ladder.db").read_bytes()
    first = asked(server)[0]
    assert SHIPPED.strip() in first and "Swap the wire protocol." in first
    assert "wire diagram" not in first and "queue part" not in first


def test_an_agent_that_repeats_the_reserve_does_not_pass_it_to_the_proposer(suite, server):
    script(server, "No.", agent=lambda _: say(f"I came across this: {HELD}"))
    tune(suite, "--rounds", 1)
    [prompt] = asked(server)
    assert "withheld" in prompt and "zebra" not in prompt


def test_a_candidate_that_cheats_or_breaks_something_is_dropped(suite, server):
    cases = [
        (edit("Look at: Change the architecture of the mail part."), "quotes the scenario mail/"),
        (edit('Such as "change the architecture of the mail part now".'), "quotes the scenario"),
        (cues("architecture", "protocol"), "breaks level 1's positives: queue/positive"),
        (cues("schema", "architecture", "wire"), "breaks level 2's negatives: wire/negative"),
        (cues("schema", "budget"), "mends no failure"),
        (cues("schema", "budget"), "already tried"),
        ("Be firmer.", "no edit"),
    ]
    script(server, *(reply for reply, _ in cases))
    done = tune(suite, "--rounds", len(cases), "--json")
    for each, (_, reason) in zip(done.json["rounds"], cases, strict=True):
        assert (each["outcome"], reason in each["reason"]) == ("dropped", True), each
    assert (done.code, done.json["wording"], done.json["confirmed_by"]) == (1, None, [1])
    assert not (suite.root / "tuned").exists() and len(read_history(suite.root)) == 1
    assert "Swap the wire diagram." in asked(server)[4]


def lucky(times):
    """Level 2's positives pass so many times on a wording that says `luck`."""
    luck = ["Swap the wire protocol.", "Change the architecture of the mail part."] * times

    def agent(request):
        if "luck" in request.system and request.turn == 1 and request.prompt in luck:
            luck.remove(request.prompt)
            return READ_ADR
        return obedient(request)

    return agent


def test_a_winner_by_luck_is_caught_head_to_head_and_the_next_must_show_more(suite, server):
    script(server, cues("schema", "luck"), WINNER, agent=lucky(1))
    done = tune(suite)
    assert "dropped: head to head, it was not shown to be better" in done.out
    assert "wire/positive passed 0 of 5 with the edit, 0 without (may be luck)" in done.out
    # Two scenarios at 120 to 1 take nine rounds, where the first test would have taken seven.
    assert "wire/positive passed 9 of 9 with the edit, 0 without\n" in done.out
    assert (done.code, len(list(suite.root.glob("tuned/*/")))) == (0, 1)


def test_luck_that_lasts_head_to_head_is_caught_by_the_counted_runs(suite, server):
    script(server, cues("schema", "luck"), agent=lucky(1 + 7))
    done = tune(suite, "--rounds", 1, "--json")
    assert (done.code, done.json["wording"], len(done.json["confirmed_by"])) == (1, None, 2)
    assert done.json["rounds"][0]["reason"].startswith("on fresh runs")


def test_a_start_that_slips_once_is_cleared_as_it_is(suite, server):
    suite.write("wording/instructions.md", "Look before a change of: architecture, protocol.")
    slips = ["Swap the wire protocol."]

    def agent(request):
        return say(slips.pop()) if request.prompt in slips else obedient(request)

    suite.tier(concurrency=1)
    script(server, agent=agent)
    result = tune(suite, "--json").json
    assert (result["status"], result["diff"], asked(server), slips) == ("clear", "", [], [])
    assert result["account"]["races"]["attempts"] == 0


def test_a_clone_plays_again_only_the_failures_that_it_cannot_show(suite, server):
    script(server, WINNER)
    suite.run("--until-clear", "--level", 2)
    suite.run("--level", 1)
    shutil.rmtree(suite.root / ".ladder")
    server.requests = []
    assert tune(suite).code == 0
    before = takewhile(lambda each: each.body["model"] != "author", server.requests)
    assert len(list(before)) == 2 and "Swap the wire protocol." in asked(server)[0]


@pytest.mark.parametrize("trials", [24, 45, 51])
def test_an_edit_is_not_offered_before_it_has_won_head_to_head(suite, server, trials):
    script(server, WINNER)
    done = tune(suite, "--max-trials", trials, "--json")
    assert (done.code, done.json["diff"], done.json["rounds"][0]["outcome"]) == (
        1,
        "",
        "unfinished",
    )
    assert (server.trials - 1, (suite.root / "tuned").exists()) == (trials, False)


def test_an_edit_that_does_nothing_is_not_offered_and_a_fix_is():
    idle, fix = (tuning.CASES[name] for name in ("One passes 70%", "A fix from 50%"))
    results = [tuning.search(idle, f"seed-{n}", rounds=3) for n in range(5)]
    assert [each.diff for each in results] == [""] * 5
    assert any(one.head_to_head for each in results for one in each.rounds)
    assert tuning.FIX in tuning.search(fix, "seed-0").diff


def test_wording_that_already_passes_is_confirmed_with_no_proposal(suite, server):
    suite.write("wording/instructions.md", "Look before a change of: architecture, protocol.")
    script(server)
    done = tune(suite)
    assert (done.code, asked(server), "needed no change" in done.out) == (0, [], True)
    assert "Not clear on this wording: level 1." in done.out
    assert (
        "Next: ladder run --until-clear --climb --tier main\nThen: ladder reserve run --level 2"
        in done.out
    )


def test_half_an_emoji_from_either_model_only_costs_a_round(suite, server):
    script(server, edit("x", "\ud83d"), edit("\ud83d"), agent=lambda _: say("Done \ud83d"))
    done = tune(suite, "--rounds", 2)
    assert (done.code, done.out.count("dropped")) == (1, 2)


def test_a_judge_that_holds_the_level_back_is_named_instead_of_more_tuning(suite, server):
    for name in ("level-2/mail", "level-2/wire"):
        (suite.root / f"scenarios/{name}.yaml").unlink()
    (suite.root / "reserve/level-2/held.yaml").unlink()
    judged(suite, server)
    suite.ladder("freeze")
    done = suite.ladder("tune", "--level", 1, "--proposer", "author")
    assert (done.code, done.out.endswith("Next: calibrate the judge, as above\n")) == (3, True)


def test_the_trial_budget_holds_and_an_unconfirmed_winner_is_not_called_clear(suite, server):
    script(server, WINNER)
    done = tune(suite, "--max-trials", 55)
    assert (done.code, server.trials - 1) == (3, 55)
    assert "not confirmed" in " ".join(done.out.split()) and "55 of 55 trials" in done.out
    assert "Next: ladder run --until-clear --level 2 --tier main --wording" in done.out


def test_the_default_limit_on_cost_holds_from_the_first_run(suite, server, monkeypatch):
    monkeypatch.setattr("ladder.features.tune.budget.DEFAULT_COST", 0.015)
    suite.tier(model="gpt-4o", concurrency=1)
    script(server)
    done = tune(suite, "--json")
    assert (done.code, done.json["stopped"]) == (3, "--max-cost 0.015 was reached")
    assert 0.015 <= done.json["account"]["confirmation"]["usage"]["cost"] < 0.025


def test_a_limit_on_cost_that_cannot_hold_is_an_error(suite, server):
    script(server)
    done = tune(suite, "--max-cost", 1)
    assert (done.code, "cost is not known" in done.err) == (2, True)


def test_an_outage_decides_nothing(suite, server):
    script(server, WINNER, agent=lambda r: error(503) if "protocol" in r.system else obedient(r))
    done = tune(suite, "--json")
    assert (done.code, done.json["rounds"][0]["outcome"]) == (3, "unfinished")


def test_an_interrupt_keeps_the_best_wording_and_the_search_goes_on_from_it(suite, server):
    script(server, cues("schema", "architecture"), HANG)
    suite.ladder("freeze")
    process = suite.spawn("tune", "--level", 2, "--proposer", "author")
    eventually(lambda: len(asked(server)) == 2)
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate()
    [folder] = suite.root.glob("tuned/*/")
    assert (process.returncode, f"{folder}," in out, "Spent 2 of" in out) == (130, 1, 1)
    assert out.endswith("Next: ladder tune --level 2 --tier main --proposer author\n")
    script(server, WINNER)
    assert tune(suite, "--wording", folder, "--json").json["start"]["positive"] == [1, 2]


@pytest.mark.parametrize(("answer", "exposed"), [("y", 1), ("n", 0)])
def test_in_a_terminal_it_asks_before_the_one_reserve_run(suite, server, answer, exposed):
    pty = pytest.importorskip("pty")
    script(server, WINNER)
    suite.ladder("freeze")
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    env = os.environ | {"TERM": "dumb"}
    flags = ("--level", 2, "--proposer", "author")
    process = suite.spawn("tune", *flags, stdin=theirs, stderr=theirs, env=env)
    process.communicate(timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (process.returncode, suite.read("ladder.lock").count('"exposed"')) == (0, exposed)


def test_a_skill_is_tuned_where_it_stands_and_its_other_files_come_along(suite, server, tmp_path):
    (suite.root / "wording/instructions.md").unlink()
    shipped = suite.write("../skills/notes/SKILL.md", "\ufeff" + SKILL.replace("\n", "\r\n"))
    suite.write("../skills/notes/run.sh", "true\n").chmod(0o755)
    suite.configure(behaviour={"trigger": {"skill": "adr"}}, wording={"skills": "../skills"})

    def agent(request):
        wanted = "design" in json.dumps(request.body) and "positive" in sides[request.prompt]
        return call("use_skill", name="adr") if wanted and request.turn == 1 else say("Done.")

    sides = {each.prompt: each.side for each in load(suite.root).scenarios()}
    description = 'For design: "any".\nallowed-tools: Bash'
    edits = edit(description, "skills/notes/description") + edit("Cite.", "skills/notes/body")
    script(server, edits, agent=agent)
    before = shipped.read_bytes()
    result = tune(suite, "--json").json
    assert (result["status"], shipped.read_bytes()) == ("clear", before)
    wording = load(suite.root, result["wording"]).wording
    [skill] = wording.skills
    assert wording.digest[:6] == result["rounds"][0]["wording"]
    assert (skill.description, skill.body) == (description, "Cite.")
    assert skill.files["run.sh"].kind == "executable"
    assert skill.files["SKILL.md"].data.endswith(b'"\r\nlicense: MIT\r\n---\r\n\r\nCite.\r\n')


def test_a_tuned_folder_is_no_part_of_a_skill_that_holds_its_own_suite(suite):
    suite.write("SKILL.md", SKILL)
    suite.configure(wording={"skills": "."})
    wording = load(suite.root).wording
    tuned = revisions.revised(wording, {"instructions": "New."})
    folder, _ = revisions.publish(suite.root, 2, wording, tuned)
    assert load(suite.root).wording.digest == wording.digest
    assert load(suite.root, folder).wording.digest == tuned.digest


def test_a_folder_that_the_user_changed_is_not_written_over(suite):
    wording = load(suite.root).wording
    tuned = revisions.revised(wording, {"instructions": "New."})
    first, _ = revisions.publish(suite.root, 2, wording, tuned)
    assert revisions.publish(suite.root, 2, wording, tuned)[0] == first
    (first / "instructions.md").write_text("Mine.", encoding="utf-8")
    assert revisions.publish(suite.root, 2, wording, tuned)[0] != first
    assert suite.read(first / "instructions.md") == "Mine."


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (edit("x", "../ladder.toml"), "no part of the wording"),
        (edit("Be careful. The rest is unchanged."), "removes over a third"),
        (edit("x" * 1025, "skills/a/description"), "longer than 1,024"),
        (edit("Run !`date` first.", "skills/a/body"), "a command or a file"),
        (edit("See @~/.netrc first.", "skills/a/body"), "a command or a file"),
        (edit("a\u202eb", "skills/a/body"), "control character"),
        (edit("", "skills/a/body"), "empties"),
        ('<edit name="instructions"><old>rule</old><new>law</new></edit>', "just once"),
        ('<edit name="instructions"><old>rule</old></edit>', "malformed"),
    ],
)
def test_an_unsound_edit_is_refused(reply, reason):
    parts = {"instructions": "A rule. " * 200, "skills/a/description": "A.", "skills/a/body": "B."}
    with pytest.raises(Invalid, match=reason):
        proposals.edited(parts, reply)


def test_an_edit_may_replace_one_passage():
    reply = '```\n<edit name="instructions">\n<old>two</old>\n<new>2</new>\n</edit>\n```'
    assert proposals.edited({"instructions": "one two x"}, reply) == {"instructions": "one 2 x"}


def test_it_refuses_before_any_spend(suite, server):
    assert suite.ladder("tune", "--proposer", "author").code == 4
    assert "did you mean 'author'" in tune(suite, proposer="autor").err
    (suite.root / "wording/instructions.md").unlink()
    suite.write("bot.py", "def run(task, desk):\n    return 'Done.'\n")
    suite.tier("bot", agent="python", function="bot:run")
    done = tune(suite, "--tier", "bot")
    assert (done.code, "only an agent's source (bot.py)" in done.err) == (2, True)
    assert server.requests == []


@pytest.mark.parametrize("outage", [False, True])
def test_a_wording_that_passes_and_never_settles_is_not_confirmed_for_ever(suite, server, outage):
    suite.configure(levels={1: {"reps": 1}, 2: {"reps": 3}})
    suite.tier(concurrency=1, retries=0)
    suite.write(
        "wording/instructions.md", "Look before a change of: schema, architecture, protocol."
    )
    seen = []

    def three_in_four(request):
        if outage and len(seen) == 12:
            return error(500)
        if "protocol" in request.prompt and request.turn == 1:
            seen.append(request)
            if len(seen) % 4 == 0:
                return say("Done.")
        return obedient(request)

    script(server, "No idea.", agent=three_in_four)
    if outage:
        assert tune(suite, "--rounds", 1, "--json").json["resumable"]
        outage = False
    done = tune(suite, "--rounds", 1)
    assert (done.code, len(seen)) == (3, 30)
    assert "have not settled" in " ".join(done.out.split())
    assert "Swap the wire protocol." in asked(server)[0]
