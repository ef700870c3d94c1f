from pathlib import Path

import pytest

from ladder.suite.load import load
from tests.support.evals import called, files_in, said, saved, scenarios_from, user
from tests.support.server import say
from tests.support.suites import ADR

REAL = Path(__file__).parents[1] / "data" / "logs"
DUE = {"matches": "architecture", "of": "prompt"}
READ = called("read_file", path=ADR)
LOGS = {
    "followed": [user("Change the architecture"), *READ, said("Done.")],
    "missed": [
        user("New architecture; mail ana@example.org"),
        said("Which?"),
        user("Ours"),
        said("Done."),
    ],
    "routine": [user("Fix a typo"), said("Done.")],
    "stopped": [user("Another architecture"), *called("list_dir", path=".")],
}


@pytest.fixture
def audit(suite, tmp_path):
    suite.write(
        "scenarios/criteria/due.yaml", {"applies_when": DUE, "check": {"read": "docs/adr/*.md"}}
    )

    def audit(logs, *args):
        for name, content in logs.items():
            saved(tmp_path / f"logs/{name}.json", content)
        return suite.ladder("audit", tmp_path / "logs", *args)

    return audit


def drafts(suite):
    return scenarios_from(suite.root, "production", "inbox")


def test_the_report_gives_the_denominator_the_exclusions_and_the_misses(
    audit, server, tmp_path, monkeypatch, suite
):
    for name, content in (LOGS | {"other": {"a": 1}}).items():
        saved(tmp_path / f"logs/{name}.json", content)
    monkeypatch.chdir(tmp_path)
    done = suite.ladder("audit", "logs", "logs/missed.json")
    [draft] = drafts(suite)
    assert done.out == (
        "A criterion was missed in 1 of 4 graded logs.\n"
        "5 logs found, 1 excluded, 4 graded.\n"
        "  logs/other.json: it is not a coding agent's log, ATIF, a list of messages,\n"
        "    OTLP, or an export of Langfuse or LangSmith\n\n"
        "MISS logs/missed.json\n"
        "  due: did not read docs/adr/*.md\n"
        f"  draft: inbox/level-1/{draft.pair}.yaml\n\n"
        "The trigger happened in 1 log, and did not in 2. Unknown: 1 stopped.\n\n"
        "criterion    action    pass    miss    unknown    not applicable\n"
        "due v1       block     1       1       1          1\n"
        "Each figure counts logs.\n"
        "Unknown for due: 1 stopped.\n\n"
        "Wrote 1 pinned draft to inbox/. Masking misses names and addresses, so git\n"
        "ignores each until you have read and accepted it.\n"
        "Next: ladder accept\n"
    )
    assert (done.code, server.requests) == (1, [])


def test_a_miss_becomes_one_masked_pinned_draft_that_can_be_accepted(suite, audit):
    done = audit(LOGS, "--fixture", "app", "--json")
    [draft] = drafts(suite)
    assert (draft.prompt, draft.turns) == ("New architecture; mail [EMAIL]", ("Ours",))
    assert (draft.side, draft.pinned, draft.require[0].name) == ("positive", True, "due")
    assert "ana" not in done.out + "".join(files_in(suite.root / "inbox"))
    assert suite.ladder("accept", "--all").code == 0
    assert (audit(LOGS, "--json").json["new_drafts"], drafts(suite)) == (0, [])
    assert draft.id in [each.id for each in load(suite.root).scenarios()]


def test_a_draft_that_the_suite_could_not_load_stays_in_the_inbox(suite, audit):
    rule = {"applies_when": DUE, "check": {"not": {"matches": "Done|Which"}}}
    suite.write("scenarios/criteria/due.yaml", rule)
    audit({"missed": LOGS["missed"]})
    before = files_in(suite.root / "inbox")
    refused = suite.ladder("accept", "--all")
    assert (refused.code, files_in(suite.root / "inbox")) == (4, before)
    assert "inbox/level-1/production-" in refused.err and "of: replies" in refused.err
    rule["check"]["not"]["of"] = "replies"
    suite.write("scenarios/criteria/due.yaml", rule)
    assert suite.ladder("accept", "--all").code == 0


@pytest.mark.parametrize(
    ("names", "code"),
    [(["followed", "routine"], 0), (["followed", "stopped"], 3), (["routine"], 3), ([], 2)],
)
def test_it_passes_only_on_evidence(suite, audit, names, code):
    assert audit({name: LOGS[name] for name in names} | {"empty": ""}).code == code
    assert drafts(suite) == []


def test_triggering_where_it_was_forbidden_becomes_a_negative(suite, audit):
    rule = {
        "applies_when": {"matches": "typo", "of": "prompt"},
        "check": {"not": {"read": "docs/**"}},
    }
    suite.write("scenarios/criteria/holds-back.yaml", rule)
    audit({"eager": [user("Fix a typo"), *READ, said("Done.")]})
    assert [each.side for each in drafts(suite)] == ["negative"]


def test_a_rule_for_some_scenarios_is_not_held_to_every_log(suite, audit):
    suite.write("scenarios/criteria/cites.yaml", {"check": {"matches": "ADR"}})
    suite.pair("queue", positive={"require": ["cites"]})
    assert list(audit(LOGS, "--json", "--no-drafts").json["not_applied"]) == ["cites"]
    [named] = audit(LOGS, "--json", "--no-drafts", "--criterion", "cites").json["criteria"]
    assert (named["outcomes"]["fail"], drafts(suite)) == (3, [])


def test_a_sample_is_declared_and_repeatable(audit):
    logs = {"all": [{"messages": [user(f"architecture {n}"), said("Done.")]} for n in range(30)]}
    first, again, other = (
        audit(logs, "--sample", 5, "--seed", seed, "--no-drafts", "--json").json
        for seed in (1, 1, 2)
    )
    assert (first["found"], first["graded"], first["seed"]) == (30, 5, 1)
    assert first["misses"] == again["misses"] != other["misses"]


def test_a_read_that_the_checks_could_not_recognise_is_no_miss(audit, monkeypatch):
    asked = user("Change the architecture")
    logs = {
        "absolute": [asked, *called("read_file", path=f"/srv/app/{ADR}"), said("Done.")],
        "foreign": [asked, *called("open_document", filePath=ADR), said("Done.")],
        "followed": LOGS["followed"],
    }
    blind = audit(logs, "--json").json
    assert (blind["misses"], len(blind["excluded"])) == ([], 2)
    told = audit(logs, "--json", "--workspace", "/srv/app").json
    assert (told["criteria"][0]["outcomes"]["pass"], len(told["excluded"])) == (2, 1)
    assert audit(logs, "--json", "--workspace", "/srv/other").json == blind
    monkeypatch.chdir("/")
    assert audit(logs, "--json", "--workspace", "srv/app/").json == told


@pytest.mark.parametrize(
    ("check", "call"),
    [
        ({"run": "pytest"}, called("run_terminal_cmd", command="pytest -q")),
        ({"skill": "release"}, called("load_skill", name="release")),
    ],
)
def test_a_command_or_skill_that_the_checks_could_not_recognise_is_no_miss(
    suite, audit, check, call
):
    suite.write("scenarios/criteria/due.yaml", {"check": check})
    logs = {"foreign": [user("Ship it"), *call, said("Done.")], "routine": LOGS["routine"]}
    result = audit(logs, "--json").json
    assert [Path(each["log"]).stem for each in result["misses"]] == ["routine"]


def test_a_judge_is_asked_only_when_it_is_named(suite, server, audit):
    suite.write(
        "scenarios/criteria/kind.yaml", {"check": {"judge": {"tier": "main", "rubric": "Kind?"}}}
    )
    server.script = lambda request: say('{"reason": "Curt to bo@example.org", "verdict": "fail"}')
    logs = {"followed": LOGS["followed"]}
    assert "--judge main" in audit(logs, "--json").json["not_applied"]["kind"]
    assert server.requests == []
    [miss] = audit(logs, "--json", "--judge", "main").json["misses"]
    assert (miss["reason"], len(server.requests)) == ("Curt to [EMAIL]", 1)


def test_logs_that_the_real_clis_wrote_are_graded(suite):
    result = suite.ladder("audit", REAL, "--json").json
    assert (result["found"], result["graded"], result["trigger"]["outcomes"]["pass"]) == (9, 6, 4)
    assert all("subagent" in each["reason"] for each in result["excluded"])


def test_a_log_whose_subagent_is_unseen_is_excluded(suite, audit, tmp_path):
    saved(tmp_path / "logs/session.jsonl", (REAL / "claude-code/session.jsonl").read_text("utf-8"))
    [excluded] = audit({"followed": LOGS["followed"]}, "--json").json["excluded"]
    assert "its log is missing" in excluded["reason"]


def test_tau_bench_episodes_are_counted_as_their_calls_show(suite, reference_data):
    check = {"before": [{"tool": "get_user_details"}, {"tool": "cancel_reservation"}]}
    rule = {"applies_when": {"tool": "cancel_reservation"}, "check": check}
    suite.write("scenarios/criteria/knows-user.yaml", rule)
    done = suite.ladder("audit", reference_data / "tau-bench", "--json", "--no-drafts")
    # Counted from the file's tool messages, without ladder.
    counts = {"pass": 31, "fail": 15, "not_applicable": 151, "unknown": 3}
    assert done.json["criteria"][0]["outcomes"] == counts
