"""Which variables are secrets: kept from an agent's shell, and masked in what is stored."""

import pytest

from ladder.agents.command import CommandAgent
from ladder.core.agent import Tier
from ladder.core.secrets import MASK, Secrets, is_secret
from ladder.suite.fingerprint import settings_digest

LONG = "dummy-0123456789abcdef"


def tier(**env):
    return Tier("main", CommandAgent("true", env))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_KEY_2", LONG),
        ("API_KEY_2", "dummy-012345"),
        ("GH_TOKEN", LONG),
        ("githubToken", LONG),
        ("SECRET_KEY_BASE", LONG),
        ("SECRETVALUE", LONG),
        ("SERVICE_CREDENTIALS", LONG),
        ("TOKENIZER_API_KEY", LONG),
        ("GATEWAY_HEADERS", f"X-Gateway: {LONG}"),
    ],
)
def test_a_secret_is_masked_whether_the_tier_or_the_environment_sets_it(monkeypatch, name, value):
    assert is_secret(name, value)
    assert Secrets([tier(**{name: value})]).scrub(f"It is {value}.") == f"It is {MASK}."
    monkeypatch.setenv(name, value)
    assert Secrets([]).scrub(f"It is {value}.") == f"It is {MASK}."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_TOKENS", "100"),
        ("API_KEY_HEADER", "Authorization"),
        ("TOKENIZER", "bert-base-uncased"),
        ("KEYWORDS", "refund, cancellation"),
        ("CREDENTIALS_FILE", "/etc/service/account.json"),
    ],
)
def test_an_ordinary_setting_is_hashed_and_not_masked(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert not is_secret(name, value)
    assert Secrets([tier(**{name: value})]).scrub(value) == value
    assert settings_digest(tier(**{name: value})) != settings_digest(tier(**{name: value + "0"}))


def test_a_password_that_is_a_word_is_a_secret_but_is_not_masked(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    assert is_secret("DB_PASSWORD", "postgres")
    assert Secrets([tier(DB_PASSWORD="postgres")]).scrub("Use postgres.") == "Use postgres."


@pytest.mark.parametrize("value", ["dummy-012345", "/dummy+0123456789"])
def test_a_tiers_own_secret_may_be_shorter_or_begin_with_a_slash(value):
    assert Secrets([tier(AWS_SECRET_ACCESS_KEY=value)]).scrub(value) == MASK


def test_a_files_path_is_no_secret_under_a_name_that_only_contains_key():
    assert not is_secret("KEY_DOCUMENT", "docs/adr/0002-cache.md")
    assert is_secret("KEY_DOCUMENT", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")
