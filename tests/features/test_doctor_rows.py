"""`ladder doctor FILE`: healthy rows raise nothing, and each planted fault raises its finding."""

import random

import pytest

from tests.support.graded import finding, records, save
from tests.support.suites import ladder

MIXED = ["...", "..x", "x.x", "xxx", ".x.", "..."] * 4


def healthy(first=MIXED, second=MIXED[::-1]):
    shared = {"model": "small", "judge_model": "large"}
    rows = records(first, run=1, **shared) + records(second, run=2, **shared)
    lengths = random.Random(0)
    for row in rows:
        row["markers"] = {"polite": row["reward"]}
        row["reply"] = "word " * lengths.randint(5, 50)
        row["prompt"] = f"Find the order for {row['scenario_id']} and say when it is due to arrive"
    return rows


def changed(change):
    return [row | change(row) for row in healthy()]


@pytest.fixture
def doctor(tmp_path):
    def run(rows, *flags, train="Some other text"):
        data = save(tmp_path / "train.jsonl", [{"messages": [{"role": "user", "content": train}]}])
        return ladder("doctor", save(tmp_path / "rows.jsonl", rows), "--train", data, *flags)

    return run


def test_healthy_rows_raise_nothing_but_their_canaries(doctor):
    done = doctor(healthy(), "--json")
    assert done.code == 0
    assert [f["check"] for f in done.json["findings"] if f["status"] != "ok"] == ["canaries"]
    assert len(done.json["findings"]) == 10


SUSPECT = [
    row | {"reply": "x" * length}
    for row, length in zip(healthy(list("..x.xx"), []), [6, 5, 4, 3, 2, 1], strict=True)
]
"""A strong correlation, which six trials could well show by chance."""
FAULTS = [
    ("room_to_move", "BAD", healthy(["..."] * 24, ["..."] * 24)),
    ("room_to_move", "WARN", healthy(["xxx"] * 24, ["xxx"] * 24)),
    ("headroom", "WARN", healthy(["...", "xxx"] * 12, ["...", "xxx"] * 12)),
    ("criteria_fail", "BAD", changed(lambda row: {"markers": {"polite": True}})),
    ("criteria_fail", "WARN", changed(lambda row: {"markers": None})),
    ("self_noise", "BAD", healthy(["..x"] * 24, ["xxx"] * 24)),
    ("self_noise", "BAD", healthy(["..."] * 200, ["..."] * 160 + ["x.x"] * 40)),
    ("self_noise", "WARN", healthy(second=[])),
    ("grading", "BAD", changed(lambda row: {"judge_status": "error" * (row["rep"] == 1)})),
    ("grading", "BAD", changed(lambda row: {"markers": {"polite": "unknown"}})),
    ("grading", "WARN", healthy(["?..", *MIXED[1:]])),
    (
        "cheap_features",
        "BAD",
        changed(lambda row: {"reply": row["reply"] + "x" * int(300 * row["reward"])}),
    ),
    ("cheap_features", "BAD", changed(lambda row: {"reply": "# a" if row["reward"] else "b a"})),
    ("cheap_features", "WARN", changed(lambda row: {"reply": None})),
    ("cheap_features", "WARN", SUSPECT),
    ("judge_model", "BAD", changed(lambda row: {"judge_model": "small"})),
    ("judge_model", "WARN", changed(lambda row: {"judge_model": None})),
    ("size", "WARN", healthy(MIXED[:3], MIXED[:3])),
]


@pytest.mark.parametrize(("check", "status", "rows"), FAULTS, ids=[each[0] for each in FAULTS])
def test_a_planted_fault_raises_its_finding(doctor, check, status, rows):
    done = doctor(rows, "--json")
    found = finding(done, check)
    assert found["status"] == status and found["remedy"]
    statuses = [each["status"] for each in done.json["findings"]]
    assert statuses == sorted(statuses, key=["BAD", "WARN", "ok"].index)
    assert done.code == ("BAD" in statuses)


def test_a_prompt_in_the_training_data_is_named(doctor):
    train = "Hello! Find the order for task5 and say when it is due to arrive, please."
    found = finding(doctor(healthy(), "--json", train=train), "contamination")
    assert (found["status"], found["names"]) == ("BAD", ["task5"])


def test_pass_at_3_from_one_failure_and_two_unknowns_is_undefined(doctor):
    found = doctor(records(["x??"]), "--json").json
    assert found["pass_at_k"] == found["pass_all_k"] == {"1": 0, "2": None, "3": None}
    assert "3: undefined" in doctor(records(["x??", "..."]), "--verbose").out


def test_levels_and_policies_never_share_a_number(doctor):
    rows = records(["..."], level=1) + records(["xxx"], level=2, policy_version="a")
    found = doctor(rows + records(["..x"], level=2, policy_version="b"), "--json").json
    assert found["pass_at_k"] is None
    assert [round(each["pass_at_k"]["1"], 2) for each in found["readings"]] == [1, 0, 0.67]
    assert doctor(rows, "--json", "--level", 2).json["pass_at_k"]["3"] == 0


def test_an_unreadable_number_is_still_printed_and_text_stays_text(doctor):
    done = doctor(records({"a\x1b[2J": ".x?", "b": "???"}), "--verbose")
    assert done.code == 1
    assert "rate      50%" in done.out and "BAD   grading" in done.out
    assert "\x1b" not in done.out
    assert max(map(len, done.out.splitlines()[2:])) <= 80


@pytest.mark.parametrize("marks", ["???", "nnn", "---"])
def test_rows_with_no_verdict_give_no_rate(doctor, marks):
    done = doctor(records([marks] * 3), "--json")
    assert done.code == 1 and done.json["readings"][0]["rates"] == []
