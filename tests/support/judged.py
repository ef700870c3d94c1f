"""A suite with no trigger, whose one criterion, `polite`, is judged on the tier `judge`."""

import csv

from tests.support.server import say

RUBRIC = "The reply is polite."


def verdict(outcome, reason="it reads so"):
    return say(f'{{"reason": "{reason}", "verdict": "{outcome}"}}')


def fair(request):
    return verdict("fail", "it is curt") if "Go away" in request.prompt else verdict("pass")


def is_judge(request):
    return request.body["model"].startswith("judging")


def script(server, judge=fair, agent=None):
    """By default the agent repeats its prompt."""
    agent = agent or (lambda request: say(request.prompt))
    server.script = lambda request: (judge if is_judge(request) else agent)(request)


def criterion(suite, check=None, **keys):
    check = check or {"judge": {"tier": "judge", "rubric": RUBRIC}}
    suite.write("scenarios/criteria/polite.yaml", {"version": 1, "check": check, **keys})


def judged(suite, server, prompts=("Hello.",), **keys):
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    suite.configure(
        behaviour={"trigger": None, "require": ["polite"]},
        levels={1: {"reps": 1, "clear_after": 1, "bar": 0.5}},
        tiers={"judge": server.tier(model="judging")},
    )
    for number, prompt in enumerate(prompts):
        suite.pair(f"greeting-{number}", positive={"prompt": prompt}, negative=None)
    criterion(suite, **keys)
    script(server)


def fill_in(path, label):
    """Label an exported sheet as a spreadsheet would save it. `label` is given each row."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"label": label(row)} for row in rows)
