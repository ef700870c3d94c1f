"""Whole outputs, so that a change in them is reviewed as output."""

import os
import pty
import re
import textwrap

import click
import pytest

from ladder.features import terminal
from tests.support.server import call, error, in_turn, say
from tests.support.suites import READ_ADR, always, good


def steady(out):
    return re.sub(r"\d\.\d s", "0.1 s", out)


def test_a_run_leads_with_the_answer_then_why_then_the_next_command(suite, server):
    suite.configure(levels={2: {"name": "ambiguous cue"}, 3: {"name": "edge case"}})
    suite.tier(model="gpt-4o", concurrency=1)
    suite.tier("small", **server.tier())
    suite.pair("events", 2)
    suite.run("--level", 1, "--tier", "main", "--tier", "small")
    suite.run("--level", 1)
    moods = iter([always, always, good])
    server.script = lambda r: (next(moods) if "spelling" in r.prompt and r.turn == 1 else good)(r)
    assert suite.ladder("run", "--level", 2).out == textwrap.dedent("""\
        On main, level 2 fails.
        consult · wording 7cf672 · run 3

        level            main               small
        3 edge case      not run            not run
        2 ambiguous cue  FAIL  +1/1  -0/1   not run
        1 clear cue      CLEAR  +1/1  -1/1  PASS  0 of 2 settled
        Scenarios that passed, of those that should trigger (+) and should not (-).
        A scenario is settled once it has passed often enough to rely on.

        main, level 2 (each trial: . passed, x failed)
          events/negative  x x .
              flaky, over-trigger: read docs/adr/0001-queue.md (step 2)

        main is clear up to level 1.

        6 trials, 0 unknown, $0.04.  Next: ladder show events/negative --tier main
        """)


def test_show_marks_the_deciding_step_and_gives_the_diff(suite, server):
    edit = call("edit_file", path="main.py", old="hello", new="bye")
    server.script = in_turn(say("Let me look.") + READ_ADR, edit, say("Changed it."))
    suite.run()
    assert steady(suite.ladder("show", "queue/negative").out) == textwrap.dedent("""\
        FAIL  over-trigger: read docs/adr/0001-queue.md (step 3, marked >)

        queue/negative · main · run 1 · rep 1 · trial 4
        All its trials: x x x (x failed). --rep N shows another.

           1 user  Change the spelling of the queue part.
           2 agent Let me look.
        >  3 call  read_file {"path": "docs/adr/0001-queue.md"}
                   | # 1. Queue
                   | Use the outbox table.
           4 call  edit_file {"path": "main.py", "old": "hello", "new": "bye"}
                   | Wrote main.py.
           5 agent Changed it.

        --- a/main.py
        +++ b/main.py
        @@ -1 +1 @@
        -print('hello')
        +print('bye')

        Ran to the end · scripted · 3,000 tokens in, 300 out · 0.1 s
        """)
    assert suite.ladder("show", 5, "--json").json["trial"]["rep"] == 2
    assert "did you mean 'queue/negative'" in suite.ladder("show", "queue/negatve").err


def test_a_pass_above_a_failure_is_called_out(suite, server):
    suite.configure(levels={2: {}})
    suite.pair("harder", 2)
    server.script = lambda r: good(r) if "harder" in r.prompt else always(r)
    assert (
        "main passes level 2 but fails level 1. Fix level 1 first."
        in suite.ladder("run", "--freeze").out
    )


def test_many_tiers_still_fit_80_columns(suite, server):
    names = [f"a-long-tier-name-{number}" for number in range(5)]
    suite.configure(tiers={name: server.tier() for name in names})
    out = suite.ladder("run", "--freeze", *(f"--tier={name}" for name in names)).out
    assert out.count("PASS  0 of 2 settled") == 5
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_a_bar_but_never_a_models_escape_codes(suite, server, no_color):
    hostile = "\x1b]0;title\x07[bold]x[/bold] \ud83d"
    server.script = lambda r: say(hostile) if "spelling" in r.prompt else error(500, hostile)
    ours, theirs = pty.openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    process = suite.spawn("run", "--freeze", "--canary", stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", 0) as screen, pytest.raises(OSError, match="Input/output"):
        while True:
            shown += screen.read(4096)
    assert process.wait() == 3
    assert b"\x1b]0;" not in shown and shown.count(rb"\x1b]0;title\x07[bold]x[/bold]") >= 2
    assert b"2/2" in shown
    assert bool(re.search(rb"\x1b\[3\dm", shown)) != bool(no_color)


def test_an_unknown_name_gets_a_short_remedy_of_its_own_kind(suite):
    assert "there is no trial 7;" in suite.ladder("show", 7).err
    assert suite.ladder("show", "nope").err.endswith("choose from queue\n")


def test_blank_lines_keep_their_margin_and_no_line_ends_in_a_space():
    assert terminal.wrap("a\n\nb", "  | ") == "  | a\n  |\n  | b"
    assert click.unstyle(terminal.table([["a", "b"]], ["name", ""])).startswith("name\n")


def test_many_reps_are_counted_and_the_first_failure_is_the_one_named(suite, server):
    suite.configure(levels={1: {"reps": 12}})
    suite.tier(concurrency=1)
    moods = iter([good, always, good, always] * 3)
    server.script = lambda r: (next(moods) if "spelling" in r.prompt and r.turn == 1 else good)(r)
    negative = suite.run().scenarios["queue/negative"]
    assert (negative["pass"], negative["fail"], negative["step"]) == (6, 6, 2)
    assert "queue/negative  6/12 trials passed" in suite.ladder("status").out
    assert '".x.x.x.x.x.x"' in suite.ladder("report", "--html", "-").out
