"""A value that a tier takes from the user's environment is a secret, unless they say otherwise."""

import pytest

from ladder.suite.fingerprint import settings_digest
from ladder.suite.load import load
from tests.support.cli_model import Turn
from tests.support.suites import SuiteOnDisk

PAT, PASSWORD = "ghp_dummy0123456789", "pw7"
URL = f"postgres://shop:{PASSWORD}@db.example/shop"


def kept(suite):
    """All that is stored, and the page."""
    assert suite.ladder("report", "--html", suite.root / "page.html").code != 2
    return b"".join(p.read_bytes() for p in suite.root.rglob("*") if p.is_file()).decode("latin-1")


@pytest.mark.clis
def test_it_reaches_neither_the_shell_nor_the_model_nor_a_report(cli, monkeypatch):
    taken = {"GH": PAT, "DATABASE_URL": URL, "PIN": "4711", "REGION": "us-east-1"}
    for name, value in taken.items():
        monkeypatch.setenv(name, value)
    env = {name: f"${name}" for name in taken} | {"CACHE": "${HOME}/cache", "STAGE": "test"}
    tier = {"agent": cli.kind, "env": env, "public_env": ["REGION"], **cli.settings()}
    suite = SuiteOnDisk(cli.root, tier)
    suite.configure(levels={1: {"reps": 1}})
    look = cli.shell('echo "<$GH|$DATABASE_URL|$PIN|$REGION|$CACHE|$STAGE>"')
    cli.server.scripts["architecture of"] = [look, Turn("Done.")]

    suite.run()

    for text in (cli.server.seen, kept(suite)):
        assert f"|||us-east-1|{cli.home}/cache|test" in text
        assert PAT not in text and URL not in text


def said_by_a_program(suite, monkeypatch, value, says="$GIVEN", **tier):
    monkeypatch.setenv("MINE", value)
    tier = {"env": {"GIVEN": "$MINE"}} | tier
    suite.tier("own", agent="command", command=["sh", "-c", f'echo "<{says}>"'], **tier)
    suite.run("--tier", "own")
    return suite.ladder("show", "queue/negative", "--tier", "own").out


@pytest.mark.parametrize(
    ("value", "says", "shown"),
    [
        (PAT, "$GIVEN", "[secret]"),
        ("hunter2pass", "$GIVEN", "[secret]"),
        ("correct-horse-battery", "$GIVEN", "[secret]"),
        (URL, "$GIVEN", "[secret]"),
        (URL, "${GIVEN%/*}", "postgres://[secret]db.example"),
        ("redis://:Zq81-x0Lm@cache", "${GIVEN#*//:}", "[secret]@cache"),
        ("1", "$GIVEN of 10", "1 of 10"),
        ("us-east-1", "$GIVEN", "us-east-1"),
        ("production", "$GIVEN", "production"),
    ],
)
def test_it_is_masked_unless_it_could_be_an_ordinary_word(suite, monkeypatch, value, says, shown):
    assert f"<{shown}>" in said_by_a_program(suite, monkeypatch, value, says)


def test_a_password_in_an_address_is_masked_though_no_tier_names_it(suite, monkeypatch):
    shown = said_by_a_program(suite, monkeypatch, URL, "$MINE", env={})
    assert "<postgres://[secret]db.example/shop>" in shown


def test_a_public_value_is_shown_and_naming_it_makes_nothing_stale(suite, monkeypatch):
    value = "orders-staging-bucket-7"
    assert value not in said_by_a_program(suite, monkeypatch, value)
    before = settings_digest(load(suite.root).tier("own"))
    assert value in said_by_a_program(suite, monkeypatch, value, public_env=["GIVEN"])
    assert settings_digest(load(suite.root).tier("own")) == before


def test_a_public_name_that_env_lacks_is_a_mistake(suite):
    suite.tier("own", agent="command", command="true", env={"REGION": "x"}, public_env=["REGOIN"])
    done = suite.run("--tier", "own")
    assert (done.code, "REGION" in done.err) == (2, True)


@pytest.mark.parametrize(("name", "model"), [("MODEL_ID", "Qwen/Qwen3-8B"), ("LLM", "gpt-4o-mini")])
def test_a_models_name_is_not_masked(suite, monkeypatch, name, model):
    assert f"<{model}>" in said_by_a_program(
        suite, monkeypatch, model, "$MINE", env={name: "$MINE"}
    )
