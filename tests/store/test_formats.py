"""What users stored must keep opening. tests/data/format-1 is never regenerated or edited."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ladder.checks.actions import ActionCheck

FIRST = Path(__file__).parents[1] / "data" / "format-1"


@pytest.fixture
def stored(suite):
    shutil.rmtree(suite.root)
    shutil.copytree(FIRST, suite.root)
    (suite.root / ".ladder").mkdir()
    (suite.root / "ladder.db").rename(suite.root / ".ladder/ladder.db")
    return suite


def test_a_level_that_an_older_checker_cleared_is_stale_and_keeps_its_trials(stored):
    assert stored.ladder("freeze", "--check").code == 0
    [level] = stored.ladder("status", "--json").json["levels"]
    assert (level["status"], level["moved"]) == ("stale", ["checker"])
    assert "+Noted." in stored.ladder("show", "queue/negative").out
    assert "2 of 2 runs passed" in stored.ladder("history").out
    assert stored.ladder("regrade", "--all", "--json").json["flips"] == []


def test_a_suite_in_the_first_format_still_runs(stored):
    assert stored.ladder("run").code == 0


def test_a_suite_in_the_first_format_opens_whole(stored, monkeypatch):
    monkeypatch.setattr(ActionCheck, "revision", 1)  # As when it was stored.
    assert stored.ladder("freeze", "--check").code == 0
    status = stored.ladder("status", "--json", "--tier", "main")
    assert (status.status, status.scenarios["queue/positive"]["pass"]) == ("clear", 3)
    assert "+Noted." in stored.ladder("show", "queue/negative").out
    reserve = stored.ladder("reserve", "status", "--json").json
    assert (reserve["exposed"], reserve["results"][0]["reserve"]["status"]) == (1, "pass")
    assert stored.ladder("regrade", "--all", "--json").json["flips"] == []
    assert stored.query("select count(*) as n from trials where outcome = 'pass'") == [{"n": 18}]
    assert stored.ladder("show", "cites", "--json").json["version"] == 1
    assert stored.ladder("label", "cites", "--json", "--export", stored.root / "s.csv").code == 0
    assert stored.ladder("run", "--json").json["run"] == 4


@pytest.mark.parametrize("name", [".ladder/ladder.db", "ladder.lock", "ladder.history"])
def test_a_file_from_a_newer_release_is_refused_untouched(stored, name):
    path = stored.root / name
    if name.endswith(".db"):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("insert into _sqlite_migrations values (99, 'ladder', 'future', '')")
    else:
        stored.write(name, stored.read(name).replace('"format": 1', '"format": 3'))
    before = path.read_bytes()
    done = stored.ladder("run", "--freeze")
    assert (done.code, f"{path.name} is from a newer release" in done.err) == (2, True)
    assert path.read_bytes() == before


def test_an_older_database_that_cannot_be_written_is_read_as_it_is(stored, monkeypatch):
    database = stored.root / ".ladder/ladder.db"
    before = database.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "+Noted." in stored.ladder("show", "queue/negative").out
    assert database.read_bytes() == before


def test_a_migrated_database_keeps_its_rows_and_its_keys(stored):
    tables = ("cells", "slots", "attempts", "gradings", "trials", "steps")
    before = {name: stored.query(f"select * from {name}") for name in tables}
    stored.ladder("status")
    for name, rows in before.items():
        assert rows == stored.query(f"select {', '.join(rows[0])} from {name}")
    assert stored.query("pragma foreign_key_check") == []
    assert {row["table"] for row in stored.query("pragma foreign_key_list(slots)")} == {"cells"}


def test_a_damaged_database_is_named(stored):
    stored.write(".ladder/ladder.db", "not a database " * 100)
    done = stored.ladder("status")
    assert (done.code, "move it aside" in done.err) == (2, True)


def test_the_views_give_steps_and_judgments(stored):
    calls = stored.query("select tool, result from steps where trial = 1 and kind = 'call'")
    assert calls == [{"tool": "read_file", "result": "ok"}]
    judged = stored.query("select distinct criterion, action, outcome from judgments")
    assert judged == [{"criterion": "cites", "action": "block", "outcome": "pass"}]
    assert {row["passed"] for row in stored.query("select * from scenario_results")} == {3}
