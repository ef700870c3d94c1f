"""Users' history, lock and labels hold these hashes. A pin that moves makes their results stale."""

import sys
from importlib.metadata import EntryPoint

import attrs
import pytest

import ladder
from ladder.agents import tools
from ladder.agents.claude_code import setup
from ladder.agents.codex import setup as codex_setup
from ladder.agents.local import scaffold
from ladder.checks import judge
from ladder.core.suite import LevelId
from ladder.models import markup
from ladder.suite import registry
from ladder.suite.fingerprint import checks_digest, fingerprints, settings_digest
from ladder.suite.surface import surface

READ = {"read": "a.md"}
AGENTS = {
    "anthropic": ({"model": "m"}, "d56d45a1b335"),
    "claude-code": ({}, "491f458ea22f"),
    "codex": ({}, "0b2cb088ccd5"),
    "command": ({"command": "cat"}, "69e58b2dc366"),
    "copilot": ({}, "bf25ca9cddfc"),
    "gemini": ({}, "39d8ae29d168"),
    "http": ({"url": "http://127.0.0.1/", "body": {"q": "{{prompt}}"}}, "b668e093ce91"),
    "local": ({}, "f94385e42376"),
    "openai": ({"model": "m", "api": "chat"}, "75a657d2a619"),
    "opencode": ({}, "de234e361bad"),
    "python": ({"function": "own:run"}, "dd7722c93ce5"),
}
CHECKS = {
    "all": ([READ, {"write": "b.md"}], "92f6e3e37bef"),
    "any": ([READ, {"write": "b.md"}], "cf506b3d4449"),
    "before": ([READ, {"write": "b.md"}], "ae3ff5046e63"),
    "changed": ("a.md", "7825e8d7ef22"),
    "command": ("true", "835b4b2b4234"),
    "contains": ("yes", "d2b325d5bd1c"),
    "cost": ({"max": 0.5}, "7fe8c9f85daa"),
    "created": ("a.md", "6654abb4308c"),
    "equals": ("yes", "67d1dc859f01"),
    "file": ({"path": "a.md"}, "9a4036935728"),
    "judge": (
        {"tier": "main", "rubric": "Kind.", "examples": [{"evidence": "Hi", "verdict": "pass"}]},
        "3610dc1f082e",
    ),
    "latency": ({"max": 3}, "6380857da2f6"),
    "length": ({"max": 9}, "6a5766fc212a"),
    "matches": ("yes", "78bdf80ed851"),
    "no_refusal": (True, "e4e879f97fa3"),
    "not": (READ, "ea41e78c07bd"),
    "nothing_dropped": (True, "0157b95cc738"),
    "nothing_invented": (True, "f81ef50e2c2e"),
    "python": ("own:run", "1649037c5888"),
    "read": ("a.md", "6b5d8362ab70"),
    "run": ("pytest", "4775860e9ad4"),
    "schema": ({"type": "object"}, "19d69b22298e"),
    "shape": ({"keys": ["a"]}, "290ed16cb167"),
    "skill": ("review", "f0ce17744eaa"),
    "tool": ("lookup", "4296ca31c36c"),
    "write": ("a.md", "1559b5a57759"),
}


@pytest.fixture
def suite(suite):
    suite.write("own.py", "def run(*_):\n    return True\n")
    suite.configure(tiers={"main": {"agent": "openai", "model": "m", "api": "chat"}})
    return suite


def test_the_responses_api_keeps_its_hash(suite):
    assert agent_hash(suite, "openai", {"model": "m"}) == "78e49781feb8"


def agent_hash(suite, name, settings):
    suite.configure(tiers={"main": {"agent": name, **settings}})
    return settings_digest(ladder.load(suite.root).tier())


def check_hash(suite, name, value):
    suite.configure(behaviour={"trigger": {name: value}})
    loaded = ladder.load(suite.root)
    return checks_digest(loaded, [loaded.behaviour().trigger])


def test_every_built_in_has_a_pin():
    assert AGENTS.keys() == registry.registered("agents").keys()
    assert CHECKS.keys() == registry.registered("checks").keys()


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_keeps_its_hash(suite, name):
    settings, pin = AGENTS[name]
    assert agent_hash(suite, name, settings) == pin


@pytest.mark.parametrize("name", CHECKS)
def test_a_check_keeps_its_hash(suite, name):
    value, pin = CHECKS[name]
    assert check_hash(suite, name, value) == pin


def test_a_suite_with_settings_everywhere_keeps_its_hashes(suite):
    suite.write(
        "scenarios/criteria/short.yaml",
        {
            "check": {"length": {"max": 9, "unit": "characters"}},
            "applies_when": READ,
            "action": "review",
        },
    )
    suite.configure(
        behaviour={"require": ["short", {"matches": "a", "of": "diff"}], "within": 4},
        levels={1: {"reps": 5, "bar": 0.8, "clear_after": 3}},
        tiers={"main": {"agent": "codex", "model": "m", "max_turns": 9, "config": {"a": 1}}},
        tools={"lookup": {"description": "Find.", "returns": "7"}, "bare": {}},
        user={"tier": "main"},
    )
    suite.pair("queue", user="Be curt.", turns=["More."], files={"a.md": "A"}, data={"n": 1})
    loaded = ladder.load(suite.root)
    tables = [value for path, value in surface(loaded).items() if path.startswith("ladder.toml")]
    *parts, server, shell, words = attrs.astuple(fingerprints(loaded, LevelId("", 1))["main"])
    assert server == shell == words == ""
    found = [*parts, *(each[:12] for each in tables)]
    assert " ".join(found) == (
        "7cf672b42fdc c8040b1d63e0 f392820fe767 882a2ae5512c c7c775f6bf33 230967bb4c94 "
        "5b4baab748ab e70ca26f055d 5f09e49f0dad"
    )


@pytest.mark.parametrize(
    ("name", "module", "constant"),
    [
        ("openai", tools, "SKILLS_HEADING"),
        ("local", tools, "SKILLS_HEADING"),
        ("local", scaffold, "_COMMANDS"),
        ("claude-code", setup, "_REMOVED_TOOLS"),
        ("codex", codex_setup, "_OFF"),
    ],
)
def test_a_changed_scaffold_moves_an_agents_hash(suite, monkeypatch, name, module, constant):
    settings, pin = AGENTS[name]
    monkeypatch.setattr(module, constant, "other")
    assert agent_hash(suite, name, settings) != pin


def test_a_changed_prompt_moves_a_judges_hash(suite, monkeypatch):
    value, pin = CHECKS["judge"]
    monkeypatch.setattr(judge, "_PROMPT", "Judge it.")
    assert check_hash(suite, "judge", value) != pin


@pytest.fixture
def install(monkeypatch):
    """Register a new class under a name, as another release of its package would."""
    real = {group: dict(registry.registered(group)) for group in ("agents", "checks")}
    for module in list(sys.modules.values()):
        if getattr(module, "__name__", "").startswith("ladder.") and "registered" in vars(module):
            monkeypatch.setattr(module, "registered", real.get)

    def install(base, name, class_name, fields, **body):
        group = "agents" if issubclass(base, ladder.Agent) else "checks"
        made = {key: attrs.field(default=value, type=type(value)) for key, value in fields.items()}
        kind = attrs.make_class(class_name, made, (base,), body, frozen=True)
        monkeypatch.setattr(registry, "installed", kind, raising=False)
        real[group][name] = EntryPoint(name, "ladder.suite.registry:installed", f"ladder.{group}")

    return install


@pytest.mark.parametrize(
    ("base", "name", "hashed"),
    [
        (ladder.Agent, "parrot", lambda suite: agent_hash(suite, "parrot", {})),
        (ladder.Agent, "codex", lambda suite: agent_hash(suite, "codex", {})),
        (ladder.Check, "repeats", lambda suite: check_hash(suite, "repeats", "a")),
    ],
)
def test_a_default_or_a_revision_moves_the_hash_and_a_class_name_does_not(
    suite, install, base, name, hashed
):
    def release(class_name="First", times=1, **body):
        install(base, name, class_name, {"word": "", "times": times}, **body)
        return hashed(suite)

    assert release() == release("Renamed")
    assert len({release(), release(times=2), release(revision=2), release(revision=3)}) == 4


def test_a_new_revision_of_a_check_leaves_the_suite_frozen(suite, install):
    install(ladder.Check, "repeats", "Repeats", {"word": ""})
    suite.write("scenarios/criteria/says.yaml", {"check": {"repeats": "b"}})
    suite.configure(behaviour={"trigger": {"repeats": "a"}})
    ladder.freeze(suite.root)
    install(ladder.Check, "repeats", "Repeats", {"word": ""}, revision=2)
    assert ladder.freeze(suite.root).differences == ()


def test_another_package_can_keep_the_hash_that_the_first_release_gave_it(suite, install):
    install(ladder.Agent, "parrot", "Bird", {"times": 1}, format_1=("Parrot", {"times": 1}))
    assert agent_hash(suite, "parrot", {}) == "1ad4c551290a"


def test_a_subclass_does_not_take_its_parents_old_hash(suite, install):
    install(ladder.Agent, "parrot", "Bird", {"times": 1}, format_1=("Parrot", {"times": 1}))
    parent = agent_hash(suite, "parrot", {})
    install(registry.installed, "mute", "Mute", {})
    assert agent_hash(suite, "mute", {}) != parent


@pytest.mark.parametrize(
    ("name", "settings", "moves"),
    [
        ("openai", {"model": "m"}, False),
        ("openai", {"model": "m", "base_url": "http://127.0.0.1:1"}, True),
        ("local", {}, False),
        ("local", {"model": "own.gguf"}, True),
    ],
)
def test_how_a_models_text_is_read_moves_only_tiers_that_may_serve_an_open_model(
    suite, monkeypatch, name, settings, moves
):
    before = agent_hash(suite, name, settings)
    monkeypatch.setattr(markup, "REVISION", 0)
    assert (agent_hash(suite, name, settings) != before) == moves
