import shutil

import ladder as api
from tests.support.docs import ROOT
from tests.support.server import call, say
from tests.support.suites import ladder


def test_the_skills_example_is_sound_and_shows_who_took_whose_prompt(tmp_path, server):
    ignored = shutil.ignore_patterns(".ladder", "ladder.history")
    root = shutil.copytree(ROOT / "examples/skills", tmp_path / "suite", ignore=ignored)
    assert ladder("--suite", root, "freeze", "--check").code == 0
    dry = ladder("--suite", root, "dry-run", "--json").json
    assert (dry["contradictions"], dry["notices"], dry["findings"]) == ([], [], [])

    with (root / "ladder.toml").open("a", encoding="utf-8") as config:
        config.write(f'[tiers.served]\nagent = "openai"\nmodel = "m"\nbase_url = "{server.url}"\n')
    positives = (each for each in api.load(root).scenarios() if each.side == "positive")
    owners = {each.prompt: each.trigger.name for each in positives}

    def invoice_takes_refunds(request):
        skill = owners.get(request.prompt, "").replace("refund", "invoice")
        return call("use_skill", name=skill) if skill and request.turn == 1 else say("Done.")

    server.script = invoice_takes_refunds
    done = ladder("--suite", root, "run", "--tier", "served", "--json")
    statuses = {(e["behaviour"], e["level"]): e["status"] for e in done.json["levels"]}
    assert statuses == {
        (name, level): "fail" if name in ("refund", "invoice") else "pass"
        for name in ("refund", "invoice", "shipping", "translate")
        for level in (1, 2)
    }
    taken = {"tier": "served", "expected": "refund", "used": "invoice", "trials": 6}
    assert taken in done.json["routing"]
