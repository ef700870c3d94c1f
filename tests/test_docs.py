"""The docs cover the whole product, and their examples run."""

import asyncio
import os
import re
import shlex
import subprocess
import sys
from typing import get_args

import attrs
import click
import pytest

import ladder
from ladder.cli.main import cli
from ladder.core.transcript import Cause
from ladder.suite import schema
from ladder.suite.registry import extension, registered
from tests.support.docs import PAGES, ROOT, blocks, check_shown, prose, text_of, write_files
from tests.support.playing import sandboxed  # noqa: F401
from tests.support.server import call, say
from tests.support.skills import skill_file

MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
PAGE_OF_AGENT = {
    **dict.fromkeys(("claude-code", "codex", "gemini", "opencode", "copilot"), "coding-agents.md"),
    **dict.fromkeys(("openai", "anthropic"), "agents.md#`openai` and `anthropic`"),
    "python": "agents.md#`python`",
    "command": "agents.md#The `command` agent",
    "http": "applications.md",
    "local": "agents.md#The local model",
}


def undocumented(names, text=MANUAL):
    """The names that are nowhere in code font."""
    code = " ".join(re.findall(r"(?s:^```.*?^```$)|`[^`\n]+`", text, re.MULTILINE))
    return sorted(
        n for n in set(names) if not re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", code)
    )


def without_a_row(record, page, table=None):
    """The record's keys that head no row of a table on the page, or none of the rows of `table`."""
    headed, within = set(), None
    for line in text_of(f"docs/{page}").splitlines():
        first, second, *_ = [*line.split("|")[1:], "", ""]
        within = first.strip(" `") if first.startswith(" `[") else within
        if within == table or table is None:
            headed.update(re.findall(r"`(\w+)[`.]", second if table else first))
    return [field.name for field in attrs.fields(record) if field.name not in headed]


def commands(group=cli, path="ladder"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def test_every_command_and_flag_is_documented():
    found = dict(commands())
    flags = [p.opts[0] for c in found.values() for p in c.params if isinstance(p, click.Option)]
    assert undocumented([*found, *flags]) == []


@pytest.mark.parametrize(
    ("record", "page", "table"),
    [
        (schema.BehaviourTable, "suite.md", "[behaviour]"),
        (schema.LevelTable, "suite.md", "[levels.N]"),
        (schema.ToolTable, "suite.md", "[tools.NAME]"),
        (schema.UserTable, "suite.md", "[user]"),
        (schema.WordingTable, "suite.md", "[wording]"),
        (schema.PairFile, "suite.md", None),
        (schema.SideTable, "suite.md", None),
        (schema.ServerTable, "agents.md#Real MCP servers", None),
        (schema.TierTable, "agents.md", None),
        (schema.CriterionFile, "criteria.md", None),
        *((extension("agents", name), PAGE_OF_AGENT[name], None) for name in registered("agents")),
    ],
)
def test_every_key_has_a_row_on_its_own_page(record, page, table):
    assert without_a_row(record, page, table) == []


def test_every_key_cause_and_public_name_is_documented():
    tables = [v for k, v in vars(schema).items() if k.endswith(("Table", "File"))]
    keys = [field.name for table in tables for field in attrs.fields(table)]
    for kind in (extension("checks", name) for name in registered("checks")):
        keys += [field.name for field in attrs.fields(kind)[0 if kind.spread else 1 :]]
    names = [*keys, *registered("agents"), *registered("checks"), *get_args(Cause)]
    assert undocumented(names) == []
    functions = [name for name in ladder.__all__ if name.islower()]
    assert undocumented(functions, (ROOT / "docs/python.md").read_text(encoding="utf-8")) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_command_lines_parse(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in anchors, f"{target}#{anchor}"
    known = dict(commands())
    for _, _, body in blocks(page):
        for line in re.findall(
            r"^(?:\$ )?(ladder [a-z][^|>&\n]*)", body.replace("\\\n", ""), re.MULTILINE
        ):
            words = shlex.split(line, comments=True)
            depth = 3 if " ".join(words[:3]) in known else 2
            known[" ".join(words[:depth])].make_context("ladder", words[depth:])


def test_each_promise_names_a_test_that_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", (ROOT / "docs/promises.md").read_text("utf-8"))
    assert len(named) > 20
    for path, name in named:
        assert f"def {name}(" in (ROOT / "tests" / path).read_text("utf-8"), name


def test_the_reference_examples_make_a_sound_suite(suite):
    for section in ("ladder.toml", "Pairs"):
        write_files(f"docs/suite.md#{section}", suite)
    assert suite.ladder("dry-run").code == 0


def test_the_example_of_many_skills_prints_what_the_page_shows(suite, server, tmp_path):
    suite.root = tmp_path / "evals"
    page = "docs/suite.md#Many skills and rules"
    write_files(page, suite)
    served = f'agent = "openai"\nbase_url = "{server.url}"'
    suite.write("ladder.toml", suite.read("ladder.toml").replace('agent = "claude-code"', served))
    for name in ("billing", "shipping"):
        suite.write(f"wording/skills/{name}/SKILL.md", skill_file(name))
    server.script = lambda r: call("use_skill", name="billing") if r.turn == 1 else say("Done.")
    suite.run()
    [shown] = [body for language, _, body in blocks(page) if language == "console"]
    check_shown(page, shown, suite.ladder("status").out)


def test_the_python_agent_and_check_examples_run(suite):
    for page in ("docs/agents.md#`python`", "docs/checks.md#Text and data"):
        write_files(page, suite)
    suite.configure(tiers={"main": {"agent": "python", "function": "app.agent:run"}})
    named = {"require": [{"python": "rules:names_the_customer"}], "data": {"customer": "outbox"}}
    suite.pair("queue", positive={"prompt": "Change the design.", **named})
    assert suite.run().status == "pass"


def test_the_api_example_runs_inside_a_running_event_loop(suite, monkeypatch, capsys):
    suite.write("scenarios/criteria/cites-decision.yaml", {"check": {"matches": r"ADR \d"}})
    monkeypatch.chdir(suite.root)

    async def notebook():
        exec(next(blocks("docs/python.md"))[2], {})

    asyncio.run(notebook())
    out = capsys.readouterr().out
    assert "PASS  0 of 2 settled" in out and 'the reply has "ADR 1"' in out


def test_the_query_on_the_store_page_runs(suite, server):
    server.script = lambda request: say("Done.")
    suite.run()
    assert len(suite.query(next(blocks("docs/reports.md#The results database"))[2])) == 3


POLLY = f"""#!{sys.executable}
import json, os, pathlib, subprocess, sys
print(json.dumps({{"system": pathlib.Path("AGENTS.md").read_text(), "skills": []}}))
if "architecture" in sys.stdin.read():
    command = "cat docs/adr/*.md"
    print(json.dumps({{"call": "1", "tool": "sh", "args": {{"command": command}}}}))
    output = subprocess.check_output([os.environ["POLLY_SHELL"], "-c", command], text=True)
    print(json.dumps({{"call": "1", "output": output}}))
print(json.dumps({{"reply": "Done."}}))
"""


@pytest.mark.usefixtures("sandboxed")
def test_an_agent_a_cli_and_a_check_install_from_another_package(suite, tmp_path):
    for _, path, body in blocks("docs/python.md"):
        if path:
            suite.write(f"../package/{path}", body)
            assert len(body.splitlines()) < 30
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*install, "--target", tmp_path / "site", tmp_path / "package"], check=True)
    suite.configure(
        behaviour={"trigger": {"repeats": "architecture", "at_least": 2}},
        tiers={"main": {"agent": "parrot", "times": 2}},
    )
    process = suite.spawn(
        "run", "--freeze", env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    )
    out, err = process.communicate()
    assert "PASS  0 of 2 settled" in out, err

    suite.write("../polly", POLLY)
    (suite.root / "../polly").chmod(0o755)
    polly = {"agent": "polly", "executable": "../polly"}
    suite.configure(behaviour={"trigger": {"read": "docs/adr/*.md"}}, tiers={"main": polly})
    process = suite.spawn(
        "run", "--freeze", env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    )
    out, err = process.communicate()
    assert "PASS  0 of 2 settled" in out, out + err
