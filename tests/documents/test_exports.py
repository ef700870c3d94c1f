"""Graded rows and transcripts, as other programs and ladder itself read them back."""

import csv
import json

import pytest

import ladder
from ladder.agents.logs.reading import read_logs
from tests.support.reported import hostile, over_triggers_on
from tests.support.suites import ladder as command


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_doctor_reads_an_export_back_with_the_same_figures(suite, server, tmp_path, kind):
    suite.pair("cache")
    server.script = over_triggers_on("cache")
    suite.run()
    rows = tmp_path / f"rows.{kind}"
    assert suite.ladder("report", f"--{kind}", rows).code == 0
    [stored] = suite.ladder("doctor", "--json").json["readings"]
    assert command("doctor", rows, "--json").json["readings"] == [stored]
    assert [each["rate"] for each in stored["rates"]] == [1, 0.5]


def test_a_row_is_a_trial_of_the_run_that_the_level_rests_on(suite, server):
    suite.run()
    server.script = over_triggers_on("queue")
    suite.run()
    rows = [json.loads(line) for line in suite.ladder("report", "--jsonl", "-").out.splitlines()]
    assert [(row["run"], row["reward"]) for row in rows] == [(2, 1)] * 3 + [(2, 0)] * 3
    last = rows[-1]
    assert (last["failure"], last["reason"]) == ("over-trigger", "read docs/adr/0001-queue.md")
    assert last["prompt"] == "Change the spelling of the queue part."
    assert suite.ladder("show", last["trial_number"], "--json").json["trial"]["rep"] == 3


def test_no_cell_of_the_csv_is_a_formula(suite, server, tmp_path):
    hostile(suite, server)
    suite.ladder("report", "--csv", tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2 and "=1+1" in rows[0]["prompt"] and "=1+1" in rows[0]["reason"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


@pytest.mark.parametrize("name", ["folder", "all.jsonl", "all.json"])
def test_exported_transcripts_are_read_back_as_they_were_stored(suite, tmp_path, name):
    suite.run("--reps", 1)
    target = tmp_path / name
    assert suite.ladder("report", "--atif", target).code == 0
    files = sorted(target.iterdir()) if target.is_dir() else [target]
    read = [transcript for file in files for transcript in read_logs(file)]
    stored = [each.transcript for each in ladder.show(suite.root, "queue")]
    assert [each.text() for each in read] == [each.text() for each in stored]
    assert [each.usage for each in read] == [each.usage for each in stored]


def test_a_trajectory_names_its_version_and_its_trial(suite):
    suite.run()
    first = json.loads(suite.ladder("report", "--atif", "-").out.splitlines()[0])
    trial = first["extra"]["ladder"]["trial"]
    assert first["schema_version"] == "ATIF-v1.7"
    assert (trial["scenario"], trial["rep"], trial["outcome"]) == ("queue/positive", 1, "pass")
