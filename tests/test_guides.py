"""The guides work when they are followed word for word."""

import shlex
import shutil

from tests.support.docs import blocks, write_files
from tests.support.server import call, say


def test_the_tutorial(suite, server, monkeypatch):
    def keys_on_the_description(request):
        words = ("release", "upgrade")
        wanted = any(word in request.prompt and word in request.system for word in words)
        return call("use_skill", name="changelog") if wanted and request.turn == 1 else say("Done.")

    server.script = keys_on_the_description
    shutil.rmtree(suite.root)
    suite.root.mkdir()
    monkeypatch.chdir(suite.root)
    for _, path, body in blocks("docs/skills.md"):
        if path:
            suite.write(path, body)
        for line in () if path else body.splitlines():
            program, *args = shlex.split(line, comments=True)
            if program == "rm":
                (suite.root / args[0]).unlink()
                served = f'agent = "openai"\nbase_url = "{server.url}"'
                suite.write(
                    "ladder.toml",
                    suite.read("ladder.toml").replace('agent = "claude-code"', served),
                )
            else:
                done = suite.ladder(*args)
                assert done.code == int(line.partition("# exits ")[2] or 0), (line, done.text)


def test_the_dry_run_example_prints_what_the_page_shows(suite):
    page = "docs/pairs.md#The dry run"
    write_files(page, suite)
    [shown] = [body for language, _, body in blocks(page) if language == "console"]
    out = suite.ladder("dry-run").out
    assert all(part in out for part in shown.removeprefix("$ ladder dry-run\n").split("...\n"))
