"""From audited logs to drafts with mock returns, to labels, and to a calibrated code criterion."""

import json
import shutil

import pytest
import yaml

from tests.support.evals import called, said, saved, user
from tests.support.judged import fill_in

EMAIL = "rosalind@example.com"


def returning(output, tool="lookup", **args):
    call, answer = called(tool, **args)
    return [call, answer | {"content": output}]


def rule(suite, check, name="escalates", **keys):
    suite.write(f"scenarios/criteria/{name}.yaml", {"check": check, "threshold": 0.4, **keys})


def test_a_draft_keeps_the_masked_result_that_led_to_the_miss(suite, tmp_path):
    suite.configure(tools={name: {"description": "A tool."} for name in ("lookup", "refund")})
    rule(suite, {"not": {"tool": "refund"}})
    found = {"note": f"Ask\n{EMAIL}", "card": 4111111111111111, "api_key": "ab", "total": 250}
    log = [
        user("Refund it."),
        *returning("Error: busy"),
        *returning(json.dumps(found)),
        *returning("refunded", "refund"),
        *returning("closed"),
        *returning("private", "notes"),
        said("Done."),
    ]
    [miss] = suite.ladder("audit", saved(tmp_path / "a.json", log), "--json").json["misses"]

    draft = yaml.safe_load(suite.read(miss["draft"]))
    tools = draft["positive"]["tools"]
    masked = {"note": "Ask\n[EMAIL]", "card": "[CARD]", "api_key": "[SECRET]", "total": 250}
    assert tools == {"lookup": json.dumps(masked), "refund": "refunded"}
    assert "lookup gave differing results" in draft["cue"] and "refund gave" not in draft["cue"]
    assert "refund: refunded" in suite.ladder("accept", "--all").err


@pytest.fixture
def audited(suite, tmp_path, monkeypatch):
    """Of twelve sessions, four hand over and say so, and two only say so."""
    replies = ["A colleague will call."] * 6 + ["No."] * 6
    for n, reply in enumerate(replies):
        calls = called("escalate", to=EMAIL) * (n < 4)
        saved(tmp_path / f"logs/{n}.json", [user(f"Case {n}, from {EMAIL}"), *calls, said(reply)])
    rule(suite, {"matches": "colleague"})
    monkeypatch.chdir(tmp_path)
    assert suite.ladder("audit", "logs", "--no-drafts").code == 1
    monkeypatch.chdir(suite.root)
    return suite


def label(suite, sheet, how, *args):
    assert suite.ladder("label", "escalates", "--export", sheet, *args).code == 0
    fill_in(sheet, lambda row: "pass" if how(row) else "fail")
    return suite.ladder("label", "escalates", "--import", sheet)


def test_code_is_calibrated_on_audited_logs_and_again_when_it_changes(audited, tmp_path):
    def escalated(row):
        return "escalate {" in row["evidence: transcript"]

    done = label(audited, tmp_path / "sheet.csv", escalated, "--audited")
    assert "Masking misses names" in " ".join(done.out.split())
    assert EMAIL not in audited.read("labels/escalates.jsonl")
    shutil.rmtree(tmp_path / "logs")
    shutil.rmtree(audited.root / ".ladder")

    found = audited.ladder("calibrate", "escalates", "--json")
    assert (found.code, found.json["cases"], found.json["false_passes"]) == (1, 12, 2)
    rule(audited, {"tool": "escalate"})
    found = audited.ladder("calibrate", "escalates", "--json")
    assert (found.code, found.json["kappa"], found.json["tier"]) == (0, 1.0, None)


def test_a_log_stays_out_of_git_until_it_is_labelled(audited):
    drawn = audited.ladder("label", "escalates", "--audited", "-n", "4", "--json").json["drawn"]
    assert sum("colleague" in each["evidence"]["transcript"] for each in drawn) == 2
    assert not (audited.root / "labels").exists()


def test_a_log_whose_verdict_masking_would_change_is_not_drawn(audited):
    rule(audited, {"matches": "@example", "of": "prompt"})
    done = audited.ladder("label", "escalates", "--audited", "--json")
    assert done.json["drawn"] == [] and "masking changes the verdict" in done.err


def test_labelling_logs_needs_an_audit(suite):
    rule(suite, {"tool": "escalate"})
    done = suite.ladder("label", "escalates", "--audited")
    assert done.code == 2 and "run `ladder audit PATH` first" in done.err


def test_a_check_of_files_is_calibrated_only_where_its_trials_are_stored(suite, tmp_path):
    rule(suite, {"matches": "hello", "of": "file:main.py"})
    suite.configure(behaviour={"require": ["escalates"]})
    suite.run()
    label(suite, tmp_path / "sheet.csv", bool)

    def measured():
        found = suite.ladder("calibrate", "escalates", "--json").json
        return found["cases"], found["agreement"], found["lacking_evidence"]

    assert measured() == (2, 1.0, 0)
    # Cases were once stored with their text alone.
    rows = map(json.loads, suite.read("labels/escalates.jsonl").splitlines())
    plain = (json.dumps({k: v for k, v in row.items() if k != "recorded"}) for row in rows)
    whole = suite.read("labels/escalates.jsonl")
    suite.write("labels/escalates.jsonl", "\n".join(plain))
    assert measured() == (2, 1.0, 0)
    suite.write("labels/escalates.jsonl", whole)
    shutil.rmtree(suite.root / ".ladder")
    assert measured() == (0, None, 2)
