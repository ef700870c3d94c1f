"""The guides work when they are followed word for word, and show what the commands print."""

import os
from pathlib import Path

import pytest

from ladder.features.doctor.setup_trial import COPY, SOURCE, WRITTEN
from tests.support.docs import Reader
from tests.support.server import call, say
from tests.support.suites import Done, spawn


def passing_the_setup_check(script):
    asked = call("write_file", path=WRITTEN, content="ok")
    asked += call("run_command", command=f"cp {SOURCE} {COPY}")
    return lambda request: asked if SOURCE in request.prompt else script(request)


def picks_a_skill_by_its_description(request):
    def both_say(*words):
        return any(word in request.prompt and word in request.system for word in words)

    if request.turn > 1:
        return say("Done.")
    if both_say("stand-up") or ("Note" in request.prompt and "a note about" in request.system):
        return call("use_skill", name="team-update")
    return call("use_skill", name="changelog") if both_say("release", "upgrade") else say("Done.")


def follows_only_precise_rules(request):
    if request.turn == 1 and "column" in request.prompt and "docs/schema.md" in request.system:
        return call("read_file", path="docs/schema.md")
    if request.turn == 1 and "environment" in request.prompt and "a setting" in request.system:
        return call("write_file", path="README.md", content="Set HOST and PORT.")
    return say("Done.")


def escalates_by_the_policy(request):
    if request.turn == 1 and ("lawyer" in request.prompt or "unhappy" in request.system):
        return call("escalate", reason="a late kettle")
    return say("I am sorry that it is late.")


@pytest.fixture
def reader(tmp_path, server):
    return Reader(tmp_path, f'agent = "openai"\nbase_url = "{server.url}"')


def test_skills_and_then_a_pull_request(reader, server):
    server.script = passing_the_setup_check(picks_a_skill_by_its_description)
    reader.follow("docs/skills.md")
    reader.follow("docs/pull-requests.md#Try it on your machine")


def test_instructions(reader, server):
    server.script = passing_the_setup_check(follows_only_precise_rules)
    reader.follow("docs/instructions.md")


def test_an_application(reader, server):
    def in_a_process(*args):
        """The application reads its policy on import, and instrumentation cannot be undone."""
        model = {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "dummy"}
        process = spawn(Path(), *args, env=os.environ | model)
        out, err = process.communicate()
        return Done(process.returncode, out, err)

    server.script, reader.ladder = escalates_by_the_policy, in_a_process
    reader.type("git init")
    reader.follow("docs/applications.md#A Python function")


def test_the_example_of_a_wrong_check(suite):
    Reader(suite.root).follow("docs/pairs.md#A check that contradicts the wording")
