"""promptfoo's tests. The replies that pass and fail here do so in promptfoo 0.121 too."""

import pytest

from ladder.core.errors import LadderError
from ladder.features.importing.cases import Hints
from ladder.features.importing.eval_files import read_cases
from ladder.suite.load import load
from tests.support.evals import saved, scenarios_from
from tests.support.server import say


def a(kind, value=None, **more):
    return {"type": kind, **({} if value is None else {"value": value}), **more}


def a_set(threshold, *assertions):
    return {"type": "assert-set", "threshold": threshold, "assert": list(assertions)}


X, Y, Z = (a("contains", letter) for letter in "xyz")
MEANINGS = [
    (a("contains", "Paris"), ["In Paris."], ["paris"]),
    (a("contains", 12.0), ["12"], ["1 2"]),
    (a("contains", " q "), ["x q y"], ["xqy"]),
    (a("contains", "{{city}}"), ["Oslo"], ["city"]),
    (a("contains", "{{odd}}"), ["{{data.city}}"], ["Oslo"]),
    (a("icontains", "É.b (c)"), ["é.B (C)"], ["éxb c"]),
    (a("contains-any", 'x, "y, z"'), ["x", "y, z"], ["y"]),
    (a("not-icontains-all", ["x", "y"]), ["X"], ["X Y"]),
    (a("starts-with", "a."), ["a.b"], ["b\na.", "ab"]),
    (a("equals", "yes"), ["yes"], ["yes\n", " yes", "Yes"]),
    (a("not-equals", 4), ["4.0"], ["4"]),
    (a("equals", {"of": 1}), ['{ "of": 1.0 }'], ['```json\n{"of": 1}\n```', '{"of": true}']),
    (a("is-json"), ['{"a": "`NaN\\""}', "null"], ["```\n{}\n```", '{"a": NaN}', "hi"]),
    (a("is-json", {"type": "object", "required": ["a"]}), ['{"a": 1}'], ["{}"]),
    (a("regex", r"^\d+$"), ["12"], ["12\n", "\u0661\u0662"]),
    (a("regex", r"caf\b"), ["café"], ["cafe"]),
    (a("regex", r"^[\w-.]+[^\W_]$"), ["a-.b"], ["é.b", "a_", "aé"]),
    (a("not-regex", r"a.b|c{,2}d|(?<n>e)[^]f"), ["a\rb", "d"], ["a b", "c{,2}d", "e\nf"]),
    (a_set(0.3, X, Y, Z), ["y"], ["w"]),
    (a_set(0.8, X, {**Y, "weight": 3}), ["xy"], ["y"]),
]
VARS = {"city": "Oslo", "odd": "{{data.city}}"}


def read(folder, content, name="promptfooconfig.json", **hints):
    return read_cases(saved(folder / name, content), Hints(triggered=False, **hints))


def test_each_check_passes_the_replies_that_promptfoo_passes(suite, server, tmp_path):
    trials = [
        (assertion, reply, status)
        for assertion, *replies in MEANINGS
        for status, own in zip(("pass", "fail"), replies, strict=True)
        for reply in own
    ]
    tests = [
        {"vars": {"n": number, **VARS}, "assert": [assertion]}
        for number, (assertion, _, _) in enumerate(trials)
    ]
    config = {"prompts": ["Say n{{n}}"], "providers": ["echo"], "tests": tests}
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    suite.configure(behaviour={"trigger": None}, levels={1: {"reps": 1}})
    server.script = lambda request: say(trials[int(request.prompt.rpartition("n")[2])][1])
    path = saved(tmp_path / "promptfooconfig.json", config)
    done = suite.ladder("import", path, "--level", 1, "--json").json
    assert (done["skipped"], [each for each in done["notes"] if "graded" in each]) == ([], [])
    found = suite.run().scenarios
    graded = [(*t[:2], found[f"say-n{n}/positive"]["status"]) for n, t in enumerate(trials)]
    assert graded == trials
    assert not suite.ladder("import", path, "--level", 1, "--json").json["added"]


@pytest.mark.parametrize(
    ("assertion", "reason"),
    [
        (a("javascript", "output.length > 3"), "no check means the same"),
        (a("contains", "x", transform="output.a"), "`transform` is code"),
        (a("contains", "file://check.py"), "is code"),
        (a("contains", "x", weight=0), "weight of 0"),
        (a("contains", "{{ q | upper }}"), "filter"),
        (a("contains", "{{env.KEY}}"), "no variable `env`"),
        (a("regex", "(?i)x"), "not valid in JavaScript"),
        (a("regex", r"\Ax"), "something else in JavaScript"),
        (a("is-json", {"properties": {"a": {"format": "date-time"}}}), "`format`"),
        (a("equals", {"a": "{{data.q}}"}), "would fill in"),
        (a("llm-rubric", "Polite"), "--judge TIER"),
        (a_set(0.6, X, Y, Z), "make up for others"),
        (a_set(0.5, X, a("similar", "y")), "make up for others"),
    ],
)
def test_an_assertion_with_no_exact_check_is_named(tmp_path, assertion, reason):
    tests = [{"vars": {"q": "Hi"}, "assert": own} for own in ([Z, assertion], [assertion])]
    found = read(tmp_path, tests)
    [case], [skipped] = found.cases, found.skipped
    assert case.require == ({"contains": "z"},)
    assert case.waits == (assertion.get("weight") != 0)
    assert reason in found.notes[0]
    assert reason in skipped.reason


def test_a_test_with_an_unchecked_assertion_waits_until_it_is_edited(suite, tmp_path):
    def test(prompt, due, *assertions, **more):
        return {"vars": {"question": prompt, "should_trigger": due, **more}, "assert": assertions}

    code = a("javascript", "output.length > 3")
    tests = [
        test("Refund the late parcel", True, X, code),
        test("Refund the late parcel twice", False, X),
        test("Paint a fence", True, X, code, split="holdout"),
    ]
    path = saved(tmp_path / "tests.json", tests)
    done = suite.ladder("import", saved(tmp_path / "two.json", tests[:2]), "--level", 1, "--json")
    added = [(each["side"], each["folder"]) for each in done.json["added"]]
    assert added == [("negative", "scenarios"), ("positive", "inbox")]
    refused = suite.ladder("import", path, "--level", 1)
    assert (refused.code, "a held-out case cannot wait" in refused.err) == (4, True)
    tests += [test("Mow a lawn", True, X, split="holdout"), test("Sing", False, X, split="holdout")]
    again = suite.ladder("import", saved(path, tests), "--level", 1, "--json").json
    assert (len(again["known"]), "held-out" in again["skipped"][0]["reason"]) == (2, True)
    [draft] = load(suite.root, inbox=True).pairs_in("inbox")
    for args in (["--all"], [draft.name]):
        refused = suite.ladder("accept", *args)
        assert (refused.code, "not_graded" in refused.err) == (4, True)
    suite.pair("other", folder="inbox", pinned=True)
    assert [e["pair"] for e in suite.ladder("accept", "--all", "--json").json["moved"]] == ["other"]
    suite.write(draft.path, suite.read(draft.path).replace("not_graded", "checked_by_hand"))
    assert suite.ladder("accept", "--all").code == 0


def test_a_test_whose_checks_within_rules_out_waits_too(suite, tmp_path):
    suite.configure(behaviour={"within": 1})
    path = saved(tmp_path / "tests.json", [{"vars": {"q": "Hi"}, "assert": [X]}])
    suite.ladder("import", path, "--level", 1, "--side", "positive")
    [draft] = scenarios_from(suite.root, "imported", "inbox")
    assert draft.data["not_graded"] == ["contains"]


def test_checks_have_plain_names_and_may_quote_the_wording(suite, tmp_path):
    quoting = [a("icontains", "DESIGN"), a("regex", "design"), a("starts-with", "Read")]
    forms = [a("is-json"), a("is-json", {"type": "object"}), a("equals", "{}"), a("not-is-json")]
    tests = [{"vars": {"q": f"n{n}"}, "assert": [e]} for n, e in enumerate([*forms, *quoting])]
    path = saved(tmp_path / "t.json", tests)
    suite.ladder("import", path, "--level", 1, "--side", "positive", "--fixture", "app")
    assert [[e.name for e in s.require] for s in scenarios_from(suite.root, "imported")][:4] == [
        ["promptfoo-is-json"],
        ["schema", "promptfoo-is-json"],
        ["equals {}", "promptfoo-no-space-around"],
        ["promptfoo-not-is-json"],
    ]
    done = suite.ladder("dry-run")
    assert done.code == 0, done.text


CONFIG = """
prompts: [file://chat.json]
providers: [echo]
shared: {quick: {type: latency, threshold: 1500}}
defaultTest:
  vars: {tone: kind}
  assert: [{$ref: '#/shared/quick'}]
tests:
  - file://cases/*.csv
  - description: Two towns
    vars: {q: [Oslo, file://town.txt]}
    options: {disableDefaultAsserts: true, suffix: '?'}
    assert: [{type: llm-rubric, value: 'Names {{q}}'}]
  - file://more.py:tests
scenarios:
  - config: [{vars: {tone: curt}}]
    tests: [{vars: {q: Rome}, assert: [{type: cost, threshold: 0.01}]}]
"""


def test_a_config_is_read_with_its_files_and_none_twice(tmp_path):
    chat = [{"role": "system", "content": "Help"}, {"role": "user", "content": "{{tone}}: {{q}}"}]
    saved(tmp_path / "chat.json", chat)
    saved(tmp_path / "town.txt", "Bern\n")
    rows = 'q,__Expected1,__expected2,__metadata:tags[]\nLima,contains: Peru,,"a, b"\n'
    saved(tmp_path / "cases/cases.csv", rows)
    saved(tmp_path / "promptfooconfig.yaml", CONFIG)
    found = read_cases(tmp_path, Hints(triggered=False, judge="main"))
    quick = {"latency": {"max": 1.5}}

    def judge(town):
        return ({"judge": {"tier": "main", "rubric": f"Names {town}", "of": ["reply"]}},)

    assert [(case.prompt, case.require) for case in found.cases] == [
        ("kind: Lima", (quick, {"contains": "Peru"})),
        ("kind: Oslo?", judge("Oslo")),
        ("kind: Bern?", judge("Bern")),
        ("curt: Rome", (quick, {"cost": {"max": 0.01}})),
    ]
    assert (found.cases[0].data["tags"], found.cases[1].cue) == (["a", "b"], "Two towns")
    assert [each.reason for each in found.skipped] == ["more.py:tests is code, which is not run"]
    assert "system message" in found.notes[0]


def test_several_prompts_need_the_variable_that_holds_the_message(tmp_path):
    tests = [{"vars": {"q": "Hi", "label": "no"}, "assert": [X]}]
    config = {"prompts": ["A {{q}}", "B {{q}}"], "providers": ["echo"], "tests": tests}
    with pytest.raises(LadderError, match=r"2 prompts.*--prompt-column"):
        read(tmp_path, config)
    [case] = read(tmp_path, config, prompt_column="q").cases
    assert (case.prompt, case.data["label"]) == ("Hi", "no")


def test_a_skill_assertion_gives_the_side(tmp_path):
    kinds = ("skill-used", "not-skill-used")
    tests = [{"vars": {"q": kind}, "assert": [a(kind, "pdf")]} for kind in kinds]
    found = read_cases(saved(tmp_path / "tests.json", tests), Hints())
    assert [(case.side, case.skills, case.require) for case in found.cases] == [
        ("positive", ("pdf",), ()),
        ("negative", ("pdf",), ()),
    ]


@pytest.mark.parametrize("name", ["../../mine.txt", ".env", "ignored.txt", "link.txt"])
def test_a_config_cannot_copy_in_the_users_other_files(tmp_path, name):
    home = tmp_path / "download/evals"
    for path in (tmp_path / "mine.txt", home / ".env", home / "ignored.txt"):
        saved(path, "private")
    saved(home / ".gitignore", "ignored.txt\n")
    (home / "link.txt").symlink_to(tmp_path / "mine.txt")
    found = read(home, [{"vars": {"q": f"file://{name}"}, "assert": [X]}])
    assert (found.cases, name in found.skipped[0].reason) == ([], True)
