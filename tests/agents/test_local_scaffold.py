"""The local agent's commands. A random model under llama.cpp's real grammar engine tries them."""

import asyncio
import re

import jsonschema
import pytest

from ladder.agents.local import scaffold
from ladder.agents.tools import Toolbox
from ladder.core.agent import Message, MockTool, Skill, Task, Wording
from ladder.core.files import File
from ladder.core.moves import Call
from ladder.models import llama
from ladder.workspace.overlay import Overlay
from tests.support.local import tiny_gguf

ASK = (Message("user", "Go."),)
ODD = ["a", "a.b", "a ", "a b", 'q"x', "back\\s", "new\nline", "한국/😀.md", "[x]|*", "\udcff.bin"]


def toolbox(paths=(), **task):
    return Toolbox(Task(ASK, **task), Overlay(dict.fromkeys(paths, File(b"text"))))


def random_calls(folder, commands, count):
    """Calls under the real grammar, less the three commands that take free text."""

    async def sample():
        async with llama.serve(tiny_gguf(folder / "tiny.gguf"), "tiny", 512) as server:
            request = {"messages": [{"role": "user", "content": "Go."}], "max_tokens": 400}
            calls = []
            for _ in range(count):
                grammar = commands.grammar().replace("reply | search | write | ", "")
                reply = await server.complete(request | {"grammar": grammar, "temperature": 2})
                assert reply.cause is None
                calls.append(commands.parse(reply.text, whole=True))
            return calls

    return asyncio.run(sample())


def test_every_file_folder_and_skill_can_be_named_once(tmp_path):
    box = toolbox(ODD, wording=Wording(skills=(Skill("pdf", "Fill forms.", "Body", {}),)))
    commands = scaffold.Commands(box)
    calls = random_calls(tmp_path, commands, len(ODD) + 3)
    assert {(call.tool, *call.args.values()) for call in calls} == {
        *(("read_file", path) for path in ODD),
        ("list_dir", "."),
        ("list_dir", "한국"),
        ("use_skill", "pdf"),
    }
    # With all of them spent, replying is still a choice.
    assert commands.grammar().startswith("root ::= reply | search | write\n")


def test_five_thousand_files_fit_the_grammar_and_stay_out_of_the_prompt(tmp_path):
    paths = [f"pkg{number % 50}/module_{number}.py" for number in range(5000)]
    box = toolbox(paths)
    commands = scaffold.Commands(box)
    for call in random_calls(tmp_path, commands, 3):
        assert box.call(Call(call.tool, call.args)).result == "ok"
    assert commands.system_prompt() == scaffold.Commands(toolbox(["a"])).system_prompt()


def test_a_mock_tool_gets_arguments_that_fit_its_schema(tmp_path):
    properties = {
        "urgent": {"type": "boolean"},
        'the "kind"': {"enum": ["a", 'a "b"', 3]},
        "count": {"type": "integer"},
    }
    schema = {"type": "object", "properties": properties, "required": ['the "kind"']}
    commands = scaffold.Commands(toolbox(tools=(MockTool("order", parameters=schema),)))
    calls = [call for call in random_calls(tmp_path, commands, 10) if call.tool != "list_dir"]
    assert len(calls) >= 9
    for call in calls:
        assert call.tool == "order"
        jsonschema.validate(call.args, schema)


@pytest.mark.parametrize(
    ("line", "tool", "args"),
    [
        (r'write a.txt "x\n\"y\""', "write_file", {"path": "a.txt", "content": 'x\n"y"'}),
        ('write "a b.txt" ""', "write_file", {"path": "a b.txt", "content": ""}),
        (r'search "a\\.b"', "search", {"pattern": r"a\.b"}),
        ('call lookup {"query": "a b"}', "lookup", {"query": "a b"}),
    ],
)
def test_a_command_becomes_the_call_that_an_api_agent_would_make(line, tool, args):
    call = scaffold.Commands(toolbox()).parse(line, whole=True)
    assert (call.tool, call.args) == (tool, args)


def test_a_cut_command_is_an_attempt_only_once_it_names_its_target():
    commands = scaffold.Commands(toolbox(["a", "a.b"]))
    commands.grammar()
    assert commands.parse('write a.txt "unfini', whole=False).args["path"] == "a.txt"
    assert commands.parse('call lookup {"que', whole=False).tool == "lookup"
    for line in ("write a.t", "call look", "read a", "rep"):
        assert commands.parse(line, whole=False) == ""
    assert commands.parse("reply So far", whole=False) == "So far"


@pytest.mark.parametrize("line", ["reply Done.", 'write a "new"'])
def test_a_file_can_be_read_again_after_a_reply_or_a_change(line):
    commands = scaffold.Commands(toolbox(["a"]))
    fresh = commands.grammar()
    commands.parse("read a", whole=True)
    assert commands.grammar() != fresh
    commands.parse(line, whole=True)
    assert commands.grammar() == fresh


def test_a_long_listing_says_how_much_is_left_out_and_a_file_is_shown_whole():
    box = toolbox([f"{number:03}" for number in range(100)])
    assert scaffold.result(box.call(Call("list_dir"))).endswith("019\n[and 80 more]")
    box.workspace.write("long", b"line\n" * 100)
    assert scaffold.result(box.call(Call("read_file", {"path": "long"}))).count("line") == 100


def test_only_a_task_with_nothing_to_act_on_is_plain_chat():
    assert scaffold.is_plain(toolbox(wording=Wording(instructions="Summarise.")))
    assert scaffold.is_plain(toolbox(["a"], bare=True))
    assert not scaffold.is_plain(toolbox(["a"]))
    assert not scaffold.is_plain(toolbox(tools=(MockTool("lookup"),)))
    assert not scaffold.is_plain(toolbox(wording=Wording(skills=(Skill("s", "", "", {}),))))


def test_the_scaffold_says_nothing_of_the_worked_example():
    commands = scaffold.Commands(toolbox(["docs/adr/0001.md"]))
    shown = commands.system_prompt() + " ".join(each.text for each in commands.examples())
    assert not re.search(r"(?i)adr|architect|decision|docs/", shown)
