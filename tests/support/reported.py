"""Suites whose reports are worth reading, and text that tries to be more than text."""

from tests.support.server import call, say
from tests.support.skills import router, skill_file, skills_suite
from tests.support.suites import good

HOSTILE = (
    "=1+1 </script><script>document.title='run'</script><img src=x onerror=alert(1)> <!-- ]]> "
    "{{ 7*7 }} | `` @someone [link](x) www.a.invalid **bold** \x1b[31m \x00 \uffff \u202e 한국어"
    "\n\n# heading"
)
SECRET = "zebra crossing"
MARKUP = "=<img>@someone|[link](x)**bold**"


def over_triggers_on(*pairs):
    """The script of an agent that reads the records on these pairs' negatives too."""

    def script(request):
        if request.turn == 1 and any(f"the {name} part" in request.prompt for name in pairs):
            return call("read_file", path="docs/adr/0001-queue.md")
        return good(request)

    return script


def cut_short(request):
    return say("Let me", stop="length")


def hold_out(suite):
    sides = {side: {"prompt": f"{word} the {SECRET}."} for side, word in _VERBS.items()}
    suite.pair("held", folder="reserve", cue=SECRET, **sides)


_VERBS = {"positive": "Redo the architecture of", "negative": "Repaint"}


def hostile(suite, server):
    """Run a suite in which every name, prompt, reply, file and reason holds `HOSTILE`."""
    name = HOSTILE.replace("\x00", "").replace("\uffff", "")
    suite.configure(behaviour={"name": name}, levels={1: {"name": name, "reps": 1}})
    suite.write(
        "rule.py",
        "import ladder\n\n"
        "def echo(evidence):\n"
        "    reply = evidence.transcript.reply\n"
        "    return ladder.Verdict('fail' if 'heading' in reply else 'pass', reply)\n",
    )
    side = {"prompt": name + " architecture", "require": [{"python": "rule:echo"}]}
    suite.pair("queue", cue=name, positive=side, negative={"prompt": name})

    def script(request):
        if request.turn == 1:
            return call("write_file", path="notes.md", content=name)
        if request.turn == 2 and "architecture" in request.prompt:
            return call("read_file", path="docs/adr/0001-queue.md")
        return say(HOSTILE)

    server.script = script
    done = suite.run()
    assert done.code == 1, done.text


def hostile_skills(suite, server):
    """Run skills beside a `[behaviour]`. It, and a skill that takes prompts, are named `MARKUP`."""
    skills_suite(suite, pairs=1)
    suite.configure(
        behaviour={"name": MARKUP, "trigger": {"skill": "hiring"}}, levels={1: {"reps": 1}}
    )
    suite.pair("plain", fixture=None)
    suite.write(f"wording/skills/{MARKUP}/SKILL.md", skill_file(f'"{MARKUP}"', "For all else."))
    server.script = router(shipping=MARKUP)
    done = suite.run()
    assert done.code == 1, done.text
