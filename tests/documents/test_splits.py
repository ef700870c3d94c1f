"""`ladder report --by data.NAME`."""

import ladder
from tests.support.reported import MARKUP, SECRET, over_triggers_on
from tests.support.skills import router, skills_suite


def counts(done):
    return [
        (e["level"], e["value"], e["changed"], e["pass"], e["fail"]) for e in done.json["splits"]
    ]


def test_each_level_is_split_by_itself(suite, server):
    suite.configure(levels={1: {"reps": 1}, 2: {"reps": 1}})
    suite.pair("tax", data={"topic": "money"})
    suite.pair("fee", data={"topic": ["money", MARKUP]})
    suite.pair("loan", level=2, data={"topic": "money"})
    held = {side: {"prompt": f"Repaint {side}"} for side in ("positive", "negative")}
    suite.pair("held", folder="reserve", data={"topic": SECRET, "zebra": 1}, **held)
    server.script = over_triggers_on("fee")
    suite.run("--level", 1, "--level", 2)

    def report(*args, by="data.topic"):
        done = suite.ladder("report", "--by", by, *args)
        assert SECRET not in done.text
        return done

    assert counts(report("--json")) == [
        (1, MARKUP, False, 1, 1),
        (1, "money", False, 3, 1),
        (1, None, False, 2, 0),
        (2, "money", False, 2, 0),
    ]
    assert ladder.report(suite.root, by="data.topic").splits[1].sides["negative"] == (1, 2)
    markdown = " ".join(report().out.split())
    assert "| money | 2 of 2 | 1 of 2 | 1 |" in markdown
    assert "| `=<img>@someone" in markdown
    assert '<th scope="row">=&lt;img&gt;' in report("--html", "-").out
    for by in ("topic", "data.zebr"):
        refused = report(by=by)
        assert (refused.code, "data.topic" in refused.err) == (2, True)
        assert "zebra" not in refused.err
    assert report("--csv", "-").code == 2

    suite.pair("loan", level=2, data={"topic": "law"}, negative={"prompt": "Another task."})
    old = counts(report("--json", "--run", 1, "--level", 2))
    assert old == [(2, "law", False, 1, 0), (2, None, True, 1, 0)]


def test_each_behaviour_is_split_by_itself(suite, server):
    skills_suite(suite, pairs=1)
    suite.configure(levels={1: {"reps": 1}})
    for path in suite.root.glob("scenarios/[bs]*/level-1/*.yaml"):
        suite.write(path, path.read_text("utf-8") + "data: {topic: money}\n")
    server.script = router(shipping="billing")
    suite.run()

    def rows(*args):
        done = suite.ladder("report", "--by", "data.topic", "--json", *args)
        splits = done.json["splits"]
        return sorted((e["behaviour"], e["value"], e["pass"], e["fail"]) for e in splits)

    shipping = ("shipping", "money", 1, 1)
    everything = [("billing", "money", 1, 1), ("hiring", None, 2, 0), shipping]
    assert rows() == rows("--run", 1) == everything
    assert rows("--behaviour", "shipping") == [shipping]


def test_a_reserve_run_is_not_split(suite):
    held = {"positive": {"prompt": "Redo its architecture"}, "negative": {"prompt": "Repaint"}}
    suite.pair("held", folder="reserve", data={"topic": SECRET}, **held)
    suite.run()
    suite.run()
    assert suite.ladder("reserve", "run", "--yes").code == 0
    done = suite.ladder("report", "--run", "latest", "--by", "data.topic")
    assert (done.code, SECRET in done.text) == (4, False)
