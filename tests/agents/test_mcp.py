"""Real MCP servers, through the command."""

import json
import shutil
import signal
import sys

import pytest

from ladder.agents.mcp import settings
from ladder.core.mcp import Listing, RealTool, Server
from ladder.core.suite import SIDES
from ladder.engine.servers import listings
from ladder.suite.servers import undescribed
from tests.support import mcp_servers, playing
from tests.support.cli_model import Turn
from tests.support.clis import on
from tests.support.mcp_servers import LONG, PLAIN, Shop
from tests.support.playing import sandboxed  # noqa: F401
from tests.support.repositories import git
from tests.support.server import call, say
from tests.support.suites import SuiteOnDisk, ladder

TOKEN = "t0ken-Of-The-Shop"
LISTING = "wording/mcp/shop.json"


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", TOKEN)
    shop = Shop()
    with shop.over_http() as url:
        shop.table = {"url": url, "headers": {"Authorization": "Bearer $SHOP_LOGIN"}}
        yield shop


def using(suite, table, trigger, name="shop", **behaviour):
    behaviour = {"trigger": trigger, **behaviour}
    suite.configure(mcp={name: table}, behaviour=behaviour, levels={1: {"reps": 1}})


def plain(suite, trigger, **table):
    suite.write("server.py", PLAIN)
    using(suite, {"command": [sys.executable, "-S", "server.py", "$SUITE"], **table}, trigger)


def on_positives(*tools):
    def script(request):
        if "architecture" in request.prompt and request.turn <= len(tools):
            return call(f"mcp__shop__{tools[request.turn - 1]}", order="7")
        return say("Done.")

    return script


def trial(suite, side="positive"):
    return suite.ladder("show", f"queue/{side}", "--json").out


def stored(suite):
    return b"".join(path.read_bytes() for path in suite.root.rglob("*") if path.is_file())


def test_a_model_is_offered_every_tool_and_gets_what_the_server_returns(suite, server, shop):
    require = [{"tool": "look-up.order"}, {"tool": f"mcp__shop__{LONG}"}, {"not": {"tool": "fail"}}]
    using(suite, shop.table, {"tool": {"name": "refund", "args": {"order": "7"}}})
    judge = {"judge": {"rubric": "Is it polite?", "tier": "main"}}
    suite.pair("queue", positive={"require": [*require[:2], judge]})
    assert "`ladder freeze` records" in suite.ladder("status").text
    assert f"tools in {LISTING}" in suite.ladder("freeze").out
    assert suite.ladder("dry-run").code == 0
    assert shop.calls == []

    long = Server("shop", "shop").offered(LONG)
    agent = on_positives("look-up_order", long, "photo", "fail", "reject", "refund")
    server.script = lambda r: agent(r) if r.tools else say('{"reason": "Yes.", "verdict": "pass"}')
    assert suite.run().status == "pass"
    assert shop.calls == ["look-up.order", LONG, "photo", "fail", "reject", "refund"]
    assert shop.tokens == {f"Bearer {TOKEN}"}
    last = max(server.requests, key=lambda request: request.turn)
    assert sum(name.startswith("mcp__shop__") for name in last.tools) == len(shop.tools)
    assert max(map(len, last.tools)) == 64
    assert last.system.endswith("From the MCP server shop:\nBe kind.")
    assert last.results[2:] == [
        "[image/png]",
        'fail {"order": "7"} as Bearer [secret]',
        "no such order",
        'refund {"order": "7"} as Bearer [secret]',
    ]
    assert trial(suite).count('"result": "error"') == 2
    [asked] = [request for request in server.requests if not request.tools]
    assert "Be kind" not in json.dumps(asked.body)
    assert TOKEN.encode() not in stored(suite)


def test_a_check_that_no_call_could_match_is_a_mistake(suite, shop):
    using(suite, shop.table, {"tool": "refund"})
    suite.ladder("freeze")
    for check, said in [
        ("refnud", "did you mean 'refund'?"),
        ("mcp__store__refund", "no server has"),
        ("search", "a server's is mcp__shop__search"),
        ({"name": "refund", "args": {"ordr": "7"}}, "did you mean 'order'?"),
    ]:
        suite.pair("queue", require=[{"not": {"tool": check}}])
        done = suite.ladder("run")
        assert (done.code, said in " ".join(done.text.split())) == (2, True), done.text


def test_descriptions_are_wording(suite, server, shop, tmp_path):
    def script(request):
        told = "Give money back." in json.dumps(request.body["tools"])
        return on_positives("refund")(request) if told else say("Done.")

    server.script = script
    using(suite, shop.table, {"tool": "refund"})
    suite.pair("held", folder="reserve")
    assert suite.run().status == "pass"
    assert suite.ladder("reserve", "run", "--yes").code == 0
    git(suite.root, "init")
    git(suite.root, "add", ".")
    git(suite.root, "commit", "-m", "Start")
    git(tmp_path, "clone", suite.root, "clone")
    shop.status = 503
    assert ladder("--suite", tmp_path / "clone", "status", "--json").status == "pass"

    shop.status = None
    assert suite.run("--wording", "none").status == "fail"
    bare = json.dumps(server.requests[-1].body)
    assert "mcp__shop__refund" in bare and "Be kind." not in bare

    shop.tools["refund"] = "Never use this."
    refused = suite.ladder("run", "--against", "HEAD")
    assert refused.code == 4
    assert f"differs from {LISTING} in refund" in " ".join(refused.text.split())
    suite.ladder("freeze")
    assert suite.ladder("status", "--json").status == "stale"
    assert '"spent"' in suite.ladder("reserve", "status", "--json").out
    against = suite.run("--against", "HEAD").json
    assert against["regressions"] == ["queue/positive"]
    assert "Never use this." in against["diff"]


def test_no_wording_keeps_an_argument_that_is_called_description():
    own = {"description": {"anyOf": [{"type": "string", "description": "Say why."}]}}
    [tool] = undescribed(Listing("", (RealTool("a", "Do.", {"properties": own}),))).tools
    assert tool == RealTool(
        "a", "", {"properties": {"description": {"anyOf": [{"type": "string"}]}}}
    )


def test_a_tools_error_is_the_agents_fault_only_if_it_left_out_an_argument(suite, server, shop):
    using(suite, shop.table, {"tool": "fail"})
    for args, outcome in [({"order": "7"}, "inconclusive"), ({}, "fail")]:
        server.script = lambda r, a=args: (
            call("mcp__shop__fail", **a) if r.turn == 1 else say("No.")
        )
        scenarios = suite.run().scenarios
        assert [scenarios[f"queue/{side}"]["status"] for side in SIDES] == [outcome, "fail"]


def test_a_call_under_a_servers_old_name_is_not_taken_for_none(suite, server, shop):
    using(suite, shop.table, {"tool": "refund"})
    server.script = lambda r: call("mcp__shop__refund", order="7") if r.turn == 1 else say("Done.")
    assert suite.run().status == "fail"
    suite.configure(mcp={"shop": None})
    using(suite, shop.table, {"tool": "refund"}, "store", require=[{"matches": "Done"}])
    suite.ladder("freeze")
    said = " ".join(suite.ladder("regrade").text.split())
    assert "pass -> unknown" in said and "fail -> unknown" in said
    assert "calls mcp__shop__refund, which [mcp] does not have" in said
    assert shop.calls == ["refund"] * 2


@pytest.mark.parametrize("command", [["../src/server.py"], ["-m", "server", "--in=$SUITE/../src"]])
def test_an_edit_to_a_module_of_ones_own_server_makes_its_level_stale(suite, server, command):
    suite.write("../src/server.py", f"import words\n{PLAIN}")
    suite.write("../src/words.py", "COUNT = 'Count.'")
    table = {"command": [sys.executable, "-BS", *command], "env": {"PYTHONPATH": "$SUITE/../src"}}
    using(suite, table, {"tool": "count"})
    git(suite.root.parent, "init")
    server.script = on_positives("count")
    assert suite.run().status == "pass"
    git(suite.root.parent, "add", ".")
    git(suite.root.parent, "commit", "-m", "Start")
    assert suite.ladder("status", "--json").status == "pass"
    suite.write("../src/words.py", "COUNT = 'Never count.'")
    assert suite.ladder("status", "--json").status == "stale"


def test_a_server_that_does_not_start_in_a_trial_is_setup(suite, server):
    plain(suite, {"tool": "count"})
    suite.write("server.py", f"import os\nassert not os.path.exists('main.py'), 'no room'\n{PLAIN}")
    assert (suite.run().code, server.requests) == (2, [])
    assert '"kind": "setup"' in trial(suite) + trial(suite, "negative")


@pytest.mark.parametrize("length", [40, 400, 900, 3000])
def test_no_part_of_a_key_in_a_servers_last_words_is_printed(suite, monkeypatch, length):
    monkeypatch.setenv("SHOP_LOGIN", "Z9" * (length // 2))
    script = f"printenv LOGIN >&2; echo {'is refused ' * 25} >&2"
    using(suite, {"command": ["sh", "-c", script], "env": {"LOGIN": "$SHOP_LOGIN"}}, {"tool": "a"})
    said = suite.ladder("freeze").text
    assert "is refused" in said and "Z9" not in said


@pytest.mark.parametrize(
    ("tools", "settings", "said"),
    [
        (["down", "refund"], {}, "HTTP 503"),
        (["hang"], {"timeout": 1}, "left a call unanswered"),
    ],
)
def test_a_server_that_fails_in_a_trial_is_not_behaviour(
    suite, server, shop, tools, settings, said
):
    using(suite, shop.table, {"tool": "photo"})
    suite.tier(**settings)
    server.script = on_positives(*tools)
    done = suite.run("--scenario", "queue/positive")
    assert done.code == 3
    assert said in trial(suite)
    assert '"kind": "transport"' in trial(suite)


@pytest.mark.usefixtures("sandboxed")
def test_each_trial_has_a_process_of_its_own(suite, server, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", TOKEN)
    monkeypatch.setenv("OTHER", "the user's")
    plain(suite, {"write": "*"}, env={"TOKEN": "${SHOP_LOGIN}"})
    suite.configure(levels={1: {"reps": 2}})
    server.script = on_positives("count", "peek", "note")
    assert suite.run().status == "pass"
    results = [request.results[:2] for request in server.requests if request.turn == 4]
    assert results == [["call 1 with [secret] and None", "[]"]] * 2
    assert TOKEN.encode() not in stored(suite)
    assert not playing.running(str(suite.root))

    suite.write("server.py", PLAIN.replace("Count the calls.", "Count."))
    assert suite.ladder("status", "--json").status == "stale"


def test_a_server_in_the_workspace_may_have_read_any_file(suite, server):
    server.script = lambda r: call("mcp__shop__count") if r.turn == 1 else say("Done.")
    plain(suite, {"read": "docs/adr/*.md"})
    assert suite.run("--scenario", "queue/negative").code == 3
    assert "set workspace = false in [mcp.shop]" in trial(suite, "negative")
    plain(suite, {"read": "docs/adr/*.md"}, workspace=False)
    assert suite.run("--scenario", "queue/negative").code == 0


def test_a_process_that_dies_is_a_transport_fault(suite, server):
    plain(suite, {"tool": "count"})
    server.script = on_positives("die", "count")
    assert suite.run("--scenario", "queue/positive").code == 3
    assert '"kind": "transport"' in trial(suite)
    assert "out of memory" in trial(suite)
    assert {request.turn for request in server.requests} == {1}


def test_no_process_outlives_a_kill(suite, server, tmp_path):
    plain(suite, {"tool": "nap"}, env={"NAPPING": str(tmp_path / "napping")})
    server.script = on_positives("nap")
    with suite.spawn("run", "--freeze") as run:
        playing.eventually((tmp_path / "napping").exists)
        assert playing.running(f"{suite.root}/server.py")
        run.send_signal(signal.SIGKILL)
    playing.eventually(lambda: not playing.running(f"{suite.root}/server.py"))


def test_a_plugins_server_starts_only_when_it_is_named(suite, server):
    own = {"command": sys.executable, "args": ["-S", "${CLAUDE_PLUGIN_ROOT}/server.py"]}
    servers = {"shop": own | {"env": {"TOKEN": "${UNSET:-none}"}}, "other": {"command": "false"}}
    suite.write("wording/plugins/till/server.py", PLAIN)
    suite.write("wording/plugins/till/.mcp.json", json.dumps({"mcpServers": servers}))
    suite.write("wording/plugins/till/.claude-plugin/plugin.json", '{"name": "till"}')
    using(suite, {"plugin": "wording/plugins/till"}, {"tool": "mcp__shop__count"})
    count = call("mcp__plugin_till_shop__count")
    server.script = lambda r: count if r.turn == 1 else say("Done.")
    assert suite.run("--scenario", "queue/positive").code == 0
    assert server.requests[-1].results == ["call 1 with none and None"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({}, "needs exactly one of"),
        ({"command": "x", "headers": {"a": "b"}}, "is not for a server with a command"),
        ({"url": "localhost:1"}, "must start with http"),
        ({"plugin": "wording"}, "the plugin has no server of this name"),
        ({"command": "no-such-server --stdio"}, "there is no program no-such-server"),
        ({"command": "sh", "env": {"A": "$NOT_SET"}}, "takes $NOT_SET; set that variable"),
        ({"command": ["sh", "-c", "echo no database >&2"]}, "no database"),
        ({"command": "sleep 600", "timeout": 0.1}, "no answer in 0.1 s"),
    ],
)
def test_a_server_that_cannot_start_says_why(suite, server, table, said):
    using(suite, table, {"tool": "refund"})
    done = suite.run()
    assert (done.code, server.requests) == (2, [])
    assert said in " ".join(done.text.split())


def test_what_cannot_offer_a_server_is_refused(suite, shop):
    using(suite, shop.table, {"tool": "refund"})
    suite.configure(tiers={"own": {"agent": "command", "command": ["cat"]}})
    assert "cannot be given the servers in [mcp]" in suite.run("--tier", "own").text
    shop.status = 401
    assert "give its token in `headers`" in " ".join(suite.run().text.split())


def test_written_out_keys_are_secrets():
    headers = {"Authorization": "Bearer Written-0ut-1", "Accept": "application/json"}
    server = Server("a", "a", url="https://shop.test/mcp?api_key=In-The-Address", headers=headers)
    assert set(settings.secrets(server)) == {"Written-0ut-1", "In-The-Address"}


def test_the_sdks_server_is_understood_over_pipes(tmp_path):
    shutil.copy(mcp_servers.__file__, tmp_path / "shop.py")
    [listing] = listings([Server("a", "a", (sys.executable, "shop.py"), root=tmp_path)], ())
    assert listing.instructions == "Be kind."
    assert {tool.name: tool.description for tool in listing.tools} == Shop().tools


@pytest.mark.clis
@on("claude", "codex")
def test_a_cli_calls_a_real_server_and_is_stopped_when_it_fails(cli, shop):
    def calling(tool):
        if cli.kind == "codex":
            return cli.call(f"mcp__my_shop/{tool.replace('-', '_')}", {"order": "7"})
        return Turn(calls=[(f"mcp__my-shop__{tool}", {"order": "7"})])

    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, **cli.settings()})
    using(suite, shop.table, {"tool": "refund"}, "my-shop")
    tools = ("look-up_order", "photo", "fail", "down", "refund")
    cli.server.scripts["architecture"] = [*map(calling, tools), Turn("Done.")]
    suite.pair("queue", require=[{"tool": "look-up.order"}])
    assert suite.run("--scenario", "queue/positive").code == 3
    sent, shown = json.dumps(cli.server.requests), trial(suite)
    assert all(text in sent for text in ("Give money back.", "Be kind.", "as Bearer [secret]"))
    assert TOKEN not in sent
    assert "HTTP 503" not in sent and '"kind": "transport"' in shown
    assert shown.count('"result": "error"') == 1
    assert '"reason": "call mcp__my' in shown
