"""A `tool` check whose `args` no call would match is a mistake, since `not` would always pass."""

import pytest

import ladder

PROPERTIES = {"amount": {"type": "number"}, "where": {"type": "object"}, "note": {"type": "string"}}


def forbid(suite, name, args, properties=PROPERTIES):
    refund = {
        "description": "Pay back.",
        "parameters": {"type": "object", "properties": properties},
    }
    check = {"not": {"tool": {"name": name, "args": args}}}
    suite.configure(tools={"refund": refund}, behaviour={"require": [check]})


@pytest.mark.parametrize("name", ["refund", "undeclared"])
@pytest.mark.parametrize(
    "value",
    [{"gt": 200}, {"$gte": 200}, {">": 200}, {"min": 1, "max": 9}, {"greater_than": 2}, "> 200"],
)
def test_an_operator_is_a_mistake(suite, server, name, value):
    forbid(suite, name, {"amount": value})
    done = suite.run()
    assert (done.code, "take no operator" in " ".join(done.err.split())) == (2, True)
    assert server.requests == []


def test_an_operator_is_found_deep_in_a_criterion_that_no_pair_uses(suite):
    check = {"tool": {"name": "pay", "args": {"order": {"id": 1, "note": {"matches": "a"}}}}}
    suite.write("scenarios/criteria/small.yaml", {"check": {"any": [{"not": check}]}})
    with pytest.raises(ladder.SuiteError, match=r"small\.yaml"):
        ladder.load(suite.root)


@pytest.mark.parametrize(
    ("args", "said"), [({"amout": 200}, "amount"), ({"amount": {"bigger": 2}}, "no operator")]
)
def test_what_the_mock_tool_does_not_take_is_a_mistake(suite, args, said):
    forbid(suite, "refund", args)
    with pytest.raises(ladder.SuiteError, match=said):
        ladder.load(suite.root)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("refund", {"amount": 200, "where": {"age": {"gt": 3}}, "note": "> 200"}),
        ("undeclared", {"pattern": "a", "order": {"id": 7, "max": 2}, "options": {}}),
    ],
)
def test_a_value_that_a_call_could_have_is_no_mistake(suite, name, args):
    forbid(suite, name, args)
    assert ladder.load(suite.root).behaviour().require


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["number", "null"]},
        {"anyOf": [{"type": "number"}, {"type": "null"}]},
        {"description": "Of any type."},
        {"enum": ["a", "b"]},
        {"type": "array"},
    ],
)
def test_an_operator_is_a_mistake_however_the_type_is_written(suite, schema):
    forbid(suite, "refund", {"amount": {"gt": 200}}, {"amount": schema})
    with pytest.raises(ladder.SuiteError, match="no operator"):
        ladder.load(suite.root)


@pytest.mark.parametrize(
    "schema", [{"type": ["string", "null"]}, {"anyOf": [{"type": "string"}]}, {"enum": [">65"]}]
)
def test_text_that_looks_like_a_comparison_is_a_value_where_the_tool_takes_text(suite, schema):
    forbid(suite, "refund", {"age": ">65"}, {"age": schema})
    assert ladder.load(suite.root).behaviour().require
