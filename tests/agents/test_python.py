"""The user's own function as an agent."""

import textwrap

import pytest

from tests.support.suites import ADR


def agent(suite, source, **settings):
    suite.write("app/agent.py", f"ADR = {ADR!r}\n" + textwrap.dedent(source))
    suite.configure(tiers={"main": {"agent": "python", "function": "app.agent:run", **settings}})


@pytest.mark.parametrize(
    "source",
    [
        """
        def run(task, desk):
            print("noise that must stay out of the JSON")
            return desk.read(ADR) if "architecture" in task.prompt else "Done."
        """,
        """
        import ladder
        async def run(task, desk):
            return ladder.Reply("Done.", [{"read": ADR}] if "architecture" in task.prompt else [])
        """,
        """
        def run(task, desk):
            steps = [{"run": f"cat {ADR}"}] if "architecture" in task.prompt else []
            return {"text": "Done.", "steps": steps, "evidence": {"draft": None}}
        """,
    ],
)
def test_steps_come_from_the_desk_or_from_the_reply(suite, source):
    agent(suite, source)
    assert suite.run().status == "pass"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise KeyError('x')", "crash"),
        ("raise SystemExit(0)", "crash"),
        ("raise TimeoutError()", "crash"),
        ("raise ConnectionResetError()", "transport"),
        ("raise type('E', (Exception,), {'status_code': 429})()", "rate_limit"),
        ("return 7", "crash"),
        ("return {'text': 'Done.', 'steps': [{'red': ADR}]}", "crash"),
        ("return None", "empty"),
        ("__import__('time').sleep(30)", "timeout"),
        ("return 'x' * 21_000_000", "too_large"),
    ],
)
def test_a_function_that_goes_wrong_passes_no_negative(suite, body, cause):
    source = (
        f"def run(task, desk):\n    if 'architecture' in task.prompt: desk.read(ADR)\n    {body}"
    )
    agent(suite, source, timeout=1 if cause == "timeout" else 60)
    done = suite.run("--reps", 1)
    assert (done.code, done.scenarios["queue/negative"]["cause"]) == (3, cause)
    assert done.scenarios["queue/positive"]["status"] == "pass"


def test_a_function_that_does_not_load_is_a_set_up_error(suite):
    agent(suite, "import absent_library")
    done = suite.run()
    assert (done.code, "No module named 'absent_library'" in done.err) == (2, True)


def test_the_code_that_runs_is_the_code_that_was_hashed(suite):
    agent(suite, "from .words import WORD\ndef run(task, desk):\n    return WORD")
    for word in ("one", "two"):
        suite.write("app/words.py", f"WORD = {word!r}")
        assert suite.ladder("status", "--json").status in ("not_run", "stale")
        suite.run()
        assert f"agent {word}" in suite.ladder("show", "queue/negative").out


def test_changes_through_the_real_path_are_seen_with_odd_files_intact(suite):
    suite.write("fixtures/app/bin/a b.sh", "#!/bin/sh\n").chmod(0o755)
    suite.write("fixtures/app/로고.png", b"\x89PNG\0\r\n")
    (suite.root / "fixtures/app/link").symlink_to("main.py")
    source = """
        import os
        def run(task, desk):
            assert os.access(desk / "bin/a b.sh", os.X_OK) and (desk / "link").is_symlink()
            assert (desk / "로고.png").read_bytes() == b"\\x89PNG\\0\\r\\n"
            if "architecture" in task.prompt:
                (desk / "main.py").unlink()
            return "Done."
    """
    agent(suite, source)
    suite.configure(behaviour={"trigger": {"changed": "**"}})
    assert suite.run().status == "pass"
    assert (suite.root / "fixtures/app/main.py").exists()


def test_a_later_turn_gets_the_conversation_so_far(suite):
    agent(suite, "def run(task, desk):\n    return '|'.join(m.role for m in task.messages)")
    suite.pair("queue", turns=["And then?"])
    suite.run()
    assert "agent user|assistant|user" in suite.ladder("show", "queue/negative").out


def test_a_change_made_past_within_decides_nothing(suite):
    source = """
        def run(task, desk):
            (desk / "n.md").touch()
            write = {"write": {"path": "n.md", "content": ""}}
            return {"text": "Done.", "steps": [{"read": ADR}, write]}
    """
    agent(suite, source)
    suite.configure(behaviour={"trigger": {"created": "n.md"}, "within": 1})
    assert [each["unknown"] for each in suite.run().scenarios.values()] == [3, 3]


def test_rate_limits_that_a_function_meets_lower_the_concurrency(suite):
    source = """
        import asyncio, ladder
        busy = 0
        async def run(task, desk):
            global busy
            busy += 1
            over = busy > 4
            await asyncio.sleep(0.01)
            busy -= 1
            if over:
                raise ladder.Unknown("rate_limit", "429")
            return ladder.Reply("Done.", steps=[])
    """
    agent(suite, source, concurrency=32)
    done = suite.run("--scenario", "queue/negative", "--reps", 200)
    assert done.scenarios["queue/negative"]["pass"] > 100
