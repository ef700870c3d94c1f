"""Thinking and tool calls that a server leaves in a model's text."""

import pytest

from ladder.models.markup import unparsed_call, without_thinking
from tests.support.judged import judged, script
from tests.support.server import in_turn, say
from tests.support.suites import READ_ADR

JSON = '{"name": "read_file", "arguments": {"path": "a.md"}}'
DEEPSEEK = "<|tool▁calls▁begin|><|tool▁call▁begin|>function<|tool▁sep|>read_file\n{}"


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{JSON}\n</tool_call>",
        f"I will read it. <tool_call>{JSON}</tool_call> Then I will answer.",
        f"Let me look <tool_call>{JSON}</tool_call>",
        '<tool_call>{"name": "made_up", "argu',
        f"```xml\n<tool_call>{JSON}</tool_call>\n```",
        "<tool_call>\n<function=read_file>\n<parameter=path>a.md</parameter>\n</function>",
        "<tool_call>read_file\n<arg_key>path</arg_key><arg_value>a.md</arg_value></tool_call>",
        '<function=read_file>{"path": "a.md"}</function>',
        f"[TOOL_CALLS] [{JSON}]",
        '[TOOL_CALLS]read_file[ARGS]{"path": "a.md"}',
        f"<|python_tag|>{JSON}",
        f"<|tool_call|>[{JSON}]",
        f"<TOOLCALL>[{JSON}]</TOOLCALL>",
        f"functools[{JSON}]",
        '<|tool_call_start|>[read_file(path="a.md")]<|tool_call_end|>',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0",
        DEEPSEEK.replace("|", "\N{FULLWIDTH VERTICAL LINE}"),
        '<|channel|>commentary to=functions.read_file <|message|>{"path": "a.md"}',
        '<minimax:tool_call>\n<invoke name="read_file">',
        JSON,
        '{"type": "function", "name": "read_file", "parameters": {"path": "a.md"}}',
        f"I will read it.\n```json\n{JSON}\n```",
        f"{JSON}\nLet me check that file.",
        f"Let me look. {JSON}",
        '[read_file(path="a.md")]',
        "[read_file()]",
        'I will read it.\n```tool_code\nprint(read_file(path="a.md"))\n```',
    ],
)
def test_a_call_is_found_in_each_dialect(text):
    assert unparsed_call(text, ["read_file"])


@pytest.mark.parametrize(
    "text",
    [
        "Qwen wraps each call in <tool_call> and </tool_call>",
        "<tool_call> is the tag that Hermes uses.",
        f"It writes `<tool_call>{JSON}</tool_call>`",
        f"It writes <tool_call>{JSON}</tool_call> for each call.",
        f"Like this:\n```\n<tool_call>{JSON}</tool_call>\n```\nThe server parses that.",
        "[TOOL_CALLS] starts a call in Mistral's models.",
        '{"name": "Ana", "arguments": ["price"]}',
        '{"name": "read_file", "parameters": {"type": "object", "properties": {}}}',
        'print("a.md")',
        "I called read_file(a.md)",
        "read_file() returns the text of a file (as UTF-8)",
        "[read_file(path)](api.md) is in the guide (section 2)",
        'The step is:\n<invoke name="checkCredit" partnerLink="bank"/>',
        "<function=main> was never called.",
        "",
    ],
)
def test_talk_of_a_call_is_not_one(text):
    assert not unparsed_call(text, ["read_file"])


@pytest.mark.parametrize("agent", ["openai", "anthropic"])
def test_a_server_that_parses_no_call_is_a_set_up_fault(suite, server, agent):
    suite.tier(**server.tier(agent))
    server.script = lambda request: say(f"<think>Hm.</think><tool_call>{JSON}</tool_call>")
    done = suite.run()
    assert (done.code, "tool call as text" in " ".join(done.err.split())) == (2, True)
    assert suite.query("select cause from trials where attempt") == [{"cause": "setup"}] * 2


def test_a_call_that_was_only_thought_of_or_was_parsed_too_is_no_fault(suite, server):
    written = f"<tool_call>{JSON}</tool_call>"
    server.script = in_turn(say(written) + READ_ADR, say(f"<think>{written}</think>Done."))
    assert suite.run().scenarios["queue/positive"]["pass"] == 3


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("<think>Lisbon?</think>Porto", "Porto"),
        ('\n<think>\nA 5" `map\n</think>\n\n"Porto`', '"Porto`'),
        ("<think>Lisbon?</think><think>Faro?</think>Porto", "Porto"),
        ("Lisbon?</think>Porto", "Porto"),
        ("it may be Lisbon </think>\n\nPorto", "Porto"),
        ("[THINK]Lisbon?[/THINK]Porto", "Porto"),
        ("<|channel|>analysis<|message|>Lisbon?<|end|><|channel|>final<|message|>Porto", "Porto"),
        ("Porto.<think>Or Lisbon?", "Porto."),
        ("<think>Lisbon?</think>It ends with </think>.", "It ends with </think>."),
        ("<think>Lisbon?", ""),
        ("<think>Lisbon?</think>\n", ""),
    ],
)
def test_thinking_is_not_part_of_the_reply(text, reply):
    assert without_thinking(text) == reply


@pytest.mark.parametrize(
    "text",
    [
        " Porto\n",
        "It wraps them in <think>some words</think> first.",
        "Strip all before `</think>`.",
        "The **<think>** tag holds reasoning. The password is hunter2.",
        "Two tags:\n- <think> opens the reasoning\n- <answer> opens the answer",
        "Strip this tag: <think>. Use a parser.",
        "模型会把推理放在<think>标签里。",
        "直到</think>为止",
        "It drops all up to </think>\nThat is all.",
        "def answer(text):\n    return text.split('</think>')[-1]",
        "clean = re.sub(r'<think>.*?</think>', '', text)",
        '{"note": "the 5\\" model", "tag": "<think>"}',
        "Like this:\n```\n<think>Hm.</think>\n```",
        '{"reason": "it leaks Lisbon?</think>Porto", "verdict": "fail"}',
    ],
)
def test_talk_of_thinking_is_left_whole(text):
    assert without_thinking(text) == text


@pytest.mark.parametrize("agent", ["openai", "anthropic"])
def test_the_reply_is_graded_and_a_thought_alone_is_none(suite, server, agent):
    suite.tier(**server.tier(agent))
    suite.configure(behaviour={"trigger": {"matches": "Lisbon"}})
    server.script = lambda request: say("<think>Lisbon?</think>Porto")
    assert [each["status"] for each in suite.run().scenarios.values()] == ["fail", "pass"]
    server.script = lambda request: say("<think>Lisbon?")
    assert [each["cause"] for each in suite.run().scenarios.values()] == ["empty", "empty"]


THINKING_JUDGE = (
    '<think>{"reason": "a", "verdict": "pass"}?</think>{"reason": "b", "verdict": "FAIL"}'
)


@pytest.mark.parametrize("own", [False, True])
def test_a_judge_may_think_first_and_write_its_verdict_in_capitals(suite, server, own):
    judged(suite, server)
    script(server, lambda request: say(THINKING_JUDGE))
    if own:
        suite.write("own.py", f"def run(task, workspace):\n    return {THINKING_JUDGE!r}\n")
        suite.configure(tiers={"judge": {"agent": "python", "function": "own:run"}})
    assert suite.run().status == "fail"


def test_a_simulated_users_thinking_is_not_said_to_the_agent(suite, server):
    suite.configure(user={"tier": "user"}, tiers={"user": server.tier(model="user")})
    suite.pair("queue", user="Be curt.")

    def answer(request):
        if request.body["model"] != "user":
            return say("Done.")
        return say("<think>Hm.</think>" + ("DONE" if "You: More." in request.prompt else "More."))

    server.script = answer
    suite.run("--scenario", "queue/negative", "--reps", 1)
    assert server.requests[-2].user_messages[1:] == ["More."]
