import json

import pytest
import yaml

from ladder.features.generate.replies import find_drafts
from ladder.suite.load import load
from tests.support.server import error, say
from tests.support.suites import ADR

HELD = "Move every zebra ledger onto a quantum message broker before the audit begins"


def draft(positive, negative, **keys):
    return {"cue": "design", "positive": positive, "negative": negative, **keys}


CACHE = draft("Put Redis in front of the price lookup.", "Put a comment above the price lookup.")
LOGIN = draft("Let customers sign in through OAuth.", "Let customers sign in with spaces trimmed.")


def answering(server, *drafts):
    server.script = lambda _: say(f"Here you are:\n```json\n{json.dumps(drafts)}\n```\nEnjoy!")


def generate(suite, *args, count=1):
    return suite.ladder("generate", "--band", "edge", "--count", count, *args)


def inbox(suite):
    return load(suite.root, inbox=True).pairs_in("inbox")


def test_drafts_go_to_the_inbox_and_through_accept_into_a_run(suite, server):
    steps = {"prompt": CACHE["positive"], "compliant": [{"read": ADR}, {"say": "ADR 1."}]}
    answering(server, CACHE | {"positive": steps, "source": "handcrafted"}, LOGIN)
    done = generate(suite, count=2)
    assert (done.code, "Kept 2 drafts of 2" in done.out, "ladder accept" in done.out) == (0, 1, 1)
    facts = {(p.source, p.band, p.level, p.scenarios[0].fixture) for p in inbox(suite)}
    assert facts == {("model", "edge", 1, "app")}
    [asked] = server.requests
    assert (asked.tools, asked.system) == ([], "")
    for part in ("Read docs/adr before", "Use the outbox table", "clear cue", "of the queue part"):
        assert part in asked.prompt
    assert suite.ladder("accept", "--all").code == 0
    assert len(suite.run().scenarios) == 4


def test_the_count_is_shared_among_the_bands_for_each_level(suite, server):
    suite.configure(levels={2: {}})
    answering(server)
    result = suite.ladder("generate", "--count", 4, "--json")
    assert (result.code, result.json["asked"]) == (1, 8)
    asked = [each.prompt.split("\nWrite ")[-1][:1] for each in server.requests]
    assert asked == ["2", "1", "1"] * 2


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps({"pairs": [CACHE, LOGIN]}),
        f"Sure {{ok}}. First:\n{json.dumps(CACHE)}\nand then\n{json.dumps(LOGIN)} Done.",
        f"<think>{json.dumps(CACHE)}</think>{json.dumps([CACHE, LOGIN])}",
        f"Text: here.\r\n```yaml\r\n{yaml.safe_dump([CACHE, LOGIN])}```\r\n",
        f"```\n[{json.dumps(CACHE)[:-1]},}}, {json.dumps(LOGIN)},]\n```",
        json.dumps([CACHE, LOGIN, CACHE])[:-20],
    ],
)
def test_drafts_are_found_however_they_are_wrapped(reply):
    assert find_drafts(reply) == [CACHE, LOGIN]


@pytest.mark.parametrize("reply", ["", "I cannot.", "[" * 5000, '{"a":' * 3000, "a: *b"])
def test_a_reply_with_no_draft_gives_none(reply):
    assert find_drafts(reply) == []


def with_side(**keys):
    return CACHE | {"positive": {"prompt": CACHE["positive"], **keys}}


def test_a_draft_supplies_words_and_harmless_steps_only(suite, server):
    cases = [
        (CACHE | {"setup": ["touch x"]}, "`setup`"),
        (CACHE | {"Pinned": True}, "`pinned`"),
        (CACHE | {"trigger": {"python": "os:getcwd"}}, "`trigger`"),
        (CACHE | {"fixture": "../other"}, "`fixture`"),
        (with_side(require=[{"command": "true"}]), "`require`"),
        (with_side(files={"../x": "y"}), "`files`"),
        (with_side(must_pass=["../log.jsonl"]), "`must_pass`"),
        (with_side(compliant=[{"run": "true"}]), "does more than read"),
        (with_side(compliant=[{"tool": {"name": "run_command", "args": {}}}]), "does more than"),
        (with_side(compliant=[{"read": "../../ladder.toml"}]), "inside the workspace"),
        (CACHE | {"negative": "Put \x1b[2J above the price lookup."}, "control character"),
        (CACHE | {"cue": "a \ud800 b"}, "control character"),
        (CACHE | {"negative": ["a"]}, "is not text"),
        ({"positive": "Only one side."}, "has no negative"),
    ]
    answering(server, *(each for each, _ in cases))
    done = generate(suite, "--json")
    assert (done.code, inbox(suite)) == (1, [])
    for dropped, (_, reason) in zip(done.json["dropped"], cases, strict=True):
        assert reason in dropped["reason"]
    assert "\x1b" not in generate(suite).text


def test_each_poor_draft_is_listed_with_its_reason(suite, server):
    cases = [
        (draft("Change the architecture of the queue part!", "Rename it."), "repeats queue/"),
        (draft("Add a second database.", "What time is it in Lima?"), "another request"),
        (draft("Add a second database.", "add a second database"), "the same"),
        (draft("Add a second database.", "Add a database, don't open docs/adr."), "keep away"),
        (draft("Read docs/adr before a change of design.", "Read main.py."), "copies the wording"),
        (with_side(compliant=[{"read": "docs/adr/0009.md"}]), "dry run"),
        (with_side(compliant=[{"say": "Done."}]), "dry run"),
        (CACHE, None),
        (CACHE, "repeats model-"),
        (LOGIN, None),
        (draft("Shard the orders table.", "Sort the orders table."), "more than was asked"),
    ]
    answering(server, *(each for each, _ in cases))
    result = generate(suite, "--json", count=2).json
    reasons = [reason for _, reason in cases if reason]
    for dropped, reason in zip(result["dropped"], reasons, strict=True):
        assert reason in dropped["reason"]
    assert len(inbox(suite)) == 2


def test_a_word_that_would_mark_out_the_negatives_is_a_give_away(suite, server):
    suite.pair("mail")
    suite.pair("cart")
    answering(server, draft("Redo the storage of the README.", "Redo the spelling of the README."))
    assert "'spelling' would give away 4" in generate(suite).out


def test_no_reserve_text_reaches_a_request_or_the_output(suite, server):
    suite.pair("held", folder="reserve", cue="zebra", positive={"prompt": HELD})
    suite.pair(
        "lone", folder="reserve", positive={"prompt": "A zebra."}, negative=None, unpaired="x"
    )
    suite.pair("alone", negative=None, unpaired="imported")
    near = HELD.replace("quantum", "small")
    answering(server, draft(near, near + " today"), {"positive": {HELD: 1}}, CACHE | {"cue": HELD})
    said = [generate(suite), generate(suite, "--json"), suite.ladder("generate", "--unpaired")]
    assert said[0].out.count("too close to a reserve pair") == 3
    assert "Unpaired in the reserve: 1" in said[2].out
    assert len(server.requests) == 3
    for text in [each.text for each in said] + [json.dumps(r.body) for r in server.requests]:
        assert "zebra" not in text
    assert inbox(suite) == []


def test_drafts_take_the_trigger_and_criteria_of_their_level(suite, server):
    suite.configure(behaviour={"trigger": None})
    suite.write("scenarios/criteria/cites.yaml", {"check": {"matches": r"ADR \d"}})
    suite.pair("queue", trigger={"read": "docs/**"}, positive={"require": ["cites"]})
    answering(server, CACHE)
    assert generate(suite).code == 0
    [(positive, negative)] = [pair.scenarios for pair in inbox(suite)]
    assert (positive.trigger.glob, negative.require) == ("docs/**", ())
    assert [each.name for each in positive.require] == ["cites"]


def test_a_suite_with_no_trigger_gets_one_sided_drafts_if_they_could_fail(suite, server):
    suite.configure(behaviour={"trigger": None})
    suite.pair("queue", negative=None, require=[{"matches": "Done"}])
    answering(server, CACHE)
    assert "nothing could fail a draft" in generate(suite).err
    suite.configure(behaviour={"require": [{"matches": "Done"}]})
    assert generate(suite).code == 0
    assert [each.side for pair in inbox(suite) for each in pair.scenarios] == ["positive"]


ALONE = """\
# From the old eval file.
fixture: app
source: imported
unpaired: >-
  imported with no
  close negative
positive:
  prompt: Put Redis in front of the price lookup.  # asked by a customer
  files: {notes.txt: 1.10}
"""


FLOW = json.dumps(yaml.load(ALONE, yaml.BaseLoader))
WINDOWS = "\ufeff" + f"---\n{ALONE}  follows: |\n    Read".replace("\n", "\r\n")


@pytest.mark.parametrize("text", [ALONE, FLOW, WINDOWS], ids=["block", "flow", "windows"])
def test_the_other_side_of_an_unpaired_scenario_is_drafted_once(suite, server, text):
    original = suite.write("scenarios/level-1/cache.yaml", text)
    answering(
        server, {"positive": "Rewritten.", "negative": "Put tests in front of the price lookup."}
    )
    assert suite.ladder("generate", "--unpaired").code == 0
    [pair] = inbox(suite)
    assert (pair.name, pair.source, pair.unpaired) == ("cache.completed", "model", "")
    assert pair.scenarios[0].prompt == CACHE["positive"]
    assert [each.files["notes.txt"].data for each in pair.scenarios] == [b"1.10"] * 2
    assert ("# asked by a customer" in suite.read(pair.path)) == (text != FLOW)
    assert original.read_bytes() == text.encode("utf-8")
    again = suite.ladder("generate", "--unpaired")
    assert (again.code, len(server.requests)) == (0, 1)


def test_an_accepted_completion_takes_the_place_of_its_unpaired_scenario(suite, server):
    suite.write("scenarios/level-1/cache.yml", ALONE)
    suite.ladder("freeze")
    answering(server, {"negative": "Put tests in front of the price lookup."})
    suite.ladder("generate", "--unpaired")
    suite.write("scenarios/level-1/cache.yml", ALONE.replace("Redis", "a cache"))
    assert suite.ladder("accept", "--all").code == 4
    suite.write("scenarios/level-1/cache.yml", ALONE)
    assert "it completes cache" in suite.ladder("accept", "--all").out
    ids = [each.id for each in load(suite.root).scenarios()]
    assert ids == ["cache/positive", "cache/negative", "queue/positive", "queue/negative"]
    assert (inbox(suite), suite.ladder("freeze", "--check").code) == ([], 0)


def test_a_lost_connection_keeps_the_drafts_so_far(suite, server):
    replies = iter([say(json.dumps(CACHE)), say("[{", stop="length"), error(503)])
    server.script = lambda _: next(replies)
    done = suite.ladder("generate", "--count", 3)
    assert (done.code, len(inbox(suite))) == (3, 1)
    assert "no whole reply" in done.out and "Stopped" in done.out


def test_bad_usage_and_a_refused_login_are_errors(suite, server):
    assert "did you mean 'app'" in generate(suite, "--fixture", "ap").err
    assert "no level 7" in generate(suite, "--level", 7).err
    assert server.requests == []
    server.script = lambda _: error(401)
    assert generate(suite).code == 2


def test_half_an_emoji_beside_a_draft_costs_nothing(suite, server):
    server.script = lambda _: say(f"Here \ud83d {json.dumps([CACHE])}")
    assert (generate(suite).code, len(inbox(suite))) == (0, 1)


def test_a_damaged_database_is_found_before_the_model_is_paid(suite, server):
    suite.write(".ladder/ladder.db", "Not a database. " * 20)
    done = suite.ladder("generate")
    assert (done.code, "move it aside" in done.err, server.requests) == (2, True, [])
