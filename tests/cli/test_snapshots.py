"""Whole outputs, as a user sees them, in snapshots/. LADDER_REWRITE_SNAPSHOTS=1 rewrites them."""

import json
import os
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.support.reported import cut_short, hold_out, over_triggers_on
from tests.support.skills import router, skills_suite
from tests.support.suites import always, good, never

PARTS = "queue cache billing search login export audit mailer upload report backup router"
_VARYING = {r"\d{4}-\d\d-\d\d": "DATE", r"\b[\d.]+ s\b": "TIME"}


class Screen:
    """Runs commands on a suite, and keeps what they print."""

    def __init__(self, suite):
        self.suite, self.shown = suite, []

    def __call__(self, command):
        done = self.suite.ladder(*shlex.split(command))
        self.shown.append(f"$ ladder {command}\n{done.out}[exit {done.code}]\n")
        assert done.out, done.err
        return done.out.splitlines()


@pytest.fixture
def screen(suite, monkeypatch):
    monkeypatch.chdir(suite.root)
    # One trial at a time, so that a script that counts its calls gives each rep the same result.
    suite.tier(concurrency=1)
    return Screen(suite)


def check(screen, name):
    text, file = "\n".join(screen.shown), Path(__file__).parent / f"snapshots/{name}.txt"
    for pattern, word in _VARYING.items():
        text = re.sub(pattern, word, text)
    if os.environ.get("LADDER_REWRITE_SNAPSHOTS"):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")


def noisy(every):
    """The script of an agent that gets one trial in `every` wrong, and two on the queue."""
    trials = Counter()

    def script(request):
        if request.turn > 1:
            return good(request)
        trials[request.prompt] += 1
        place = trials[request.prompt] + sum(request.prompt.encode())
        wrong = place % every < 1 + ("queue" in request.prompt)
        return (always if ("architecture" in request.prompt) != wrong else never)(request)

    return script


def test_one_behaviour_from_its_first_run_to_its_reserve(screen, suite):
    suite.pair("cache")
    hold_out(suite)
    for command in ("status", "dry-run", "dry-run --verbose", "run --freeze", "run --until-clear"):
        screen(command)
    for command in ("show queue/positive", "reserve run --yes", "reserve status", "status"):
        screen(command)
    screen("history")
    check(screen, "passing")


def test_a_failure_an_unknown_trial_and_a_clone(screen, suite, server):
    suite.configure(levels={2: {"name": "subtle cue"}})
    suite.write("scenarios/criteria/cites.yaml", {"check": {"matches": r"ADR \d{1,4}"}})
    suite.pair("cache", positive={"require": ["cites"]})
    suite.pair("login", level=2)
    failing = over_triggers_on("queue")
    server.script = lambda r: cut_short(r) if "login" in r.prompt else failing(r)
    for command in ("run --freeze", "show queue/negative", "report", "doctor"):
        screen(command)
    shutil.rmtree(suite.root / ".ladder")
    for command in ("status", "show queue/negative", "doctor"):
        screen(command)
    check(screen, "failing")


def test_twelve_noisy_pairs_fit_a_screen(screen, suite, server):
    for name in PARTS.split():
        suite.pair(name)
    server.script = noisy(3)
    screen("run --freeze")
    suite.write("wording/instructions.md", "Read docs/adr first, but only for a new design.\n")
    screen("status")
    server.script = noisy(11)
    screen("run")
    screen("status --verbose")
    assert len(screen("doctor")) <= 30
    assert len(screen("compare previous current")) <= 16
    for command in ("doctor --verbose", "compare 1 2 --verbose", "compare 1 2 --markdown -"):
        screen(command)
    screen("history")
    check(screen, "noisy")


def test_many_skills(screen, suite, server):
    skills_suite(suite)
    server.script = router()
    screen("dry-run")
    screen("run --freeze")
    shutil.copytree(suite.root / "wording", suite.root / "before")
    path = "wording/skills/billing/SKILL.md"
    suite.write(path, suite.read(path).replace("billing questions", "any question"))
    server.script = lambda r: router(shipping="billing" if "any q" in str(r.body) else "shipping")(
        r
    )
    for command in ("run", "doctor", "compare previous current", "report", "run --against before"):
        screen(command)
    check(screen, "skills")


def test_tuning_trimming_importing_and_auditing(screen, suite, server):
    rule = "Read docs/adr before a change of design."
    suite.write("wording/instructions.md", f"# Design\n{rule}\n\n# Tone\nBe brief.\n")
    server.script = lambda r: (good if rule in r.system else never)(r)
    suite.ladder("freeze")
    screen("ablate")
    screen("tune --proposer main")
    suite.write("cases.csv", "prompt,should_trigger\nRedo the design,true\nFix a typo,false\n")
    screen("import cases.csv --level 1")
    suite.write("scenarios/criteria/cites.yaml", {"check": {"matches": r"ADR \d{1,4}"}})
    for name, reply in (("first", "See ADR 1."), ("second", "Done.")):
        said = [{"role": "user", "content": "Redo it."}, {"role": "assistant", "content": reply}]
        suite.write(f"logs/{name}.json", json.dumps(said))
    screen("audit logs --criterion cites")
    check(screen, "tools")
